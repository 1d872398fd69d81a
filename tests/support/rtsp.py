"""A real MediaMTX on loopback, serving clips in real time."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.mosquitto import free_port, is_listening, program, wait_until

USER, PASSWORD = "viewer", "s3cret#@pw"

_CONFIG = """
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
- {{user: any, permissions: [{{action: publish}}]}}
- {{user: {user}, pass: "{password}", permissions: [{{action: read}}]}}
paths:
  all_others:
"""


def _mediamtx():
    beside = Path(__file__).parents[2] / ".tools/mediamtx/bin/mediamtx"
    found = os.environ.get("MEDIAMTX") or shutil.which(beside) or shutil.which("mediamtx")
    return found or pytest.skip("needs MediaMTX (set MEDIAMTX)")


class RtspServer:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self._clips, self._processes = {}, []

    def url(self, name="cam", password=PASSWORD):
        return f"rtsp://{USER}:{password}@127.0.0.1:{self.port}/{name}"

    def start(self):
        config = self.folder / "mediamtx.yml"
        config.write_text(_CONFIG.format(port=self.port, user=USER, password=PASSWORD))
        with self._log.open("w") as log:
            self._processes = [subprocess.Popen([_mediamtx(), config], stdout=log, cwd=self.folder)]
        wait_until(lambda: is_listening(self.port), "MediaMTX")
        for name, clip in self._clips.items():
            self.serve(clip, name)

    def serve(self, clip, name="cam"):
        """Loop an H.264 or H.265 clip, and return its address."""
        self._clips[name] = clip
        command = [program("ffmpeg"), "-nostdin", "-v", "fatal", "-re", "-stream_loop", "-1", "-i", clip]
        target = ["-f", "rtsp", "-rtsp_transport", "tcp", f"rtsp://127.0.0.1:{self.port}/{name}"]
        self._processes.append(subprocess.Popen([*command, "-c", "copy", *target]))
        wait_until(lambda: f"is publishing to path '{name}'" in self._log.read_text(), "the stream")
        return self.url(name)

    def stop(self):
        for process in self._processes:
            process.kill()
            process.wait()

    @contextmanager
    def hung(self):
        """Its connections stay open and say nothing."""
        self._processes[0].send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._processes[0].send_signal(signal.SIGCONT)

    @property
    def _log(self):
        return self.folder / "mediamtx.log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


@pytest.fixture
def rtsp(tmp_path):
    with RtspServer(tmp_path) as server:
        yield server
