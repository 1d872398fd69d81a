import logging
import subprocess
import traceback

import pytest
from support.mosquitto import PATIENCE, program, wait_until
from support.rtsp import PASSWORD

from plumewatch.cameras import Wanted, failures, open_camera, parse_source, streams
from plumewatch.errors import Unreachable


def make_clip(path, codec="libx264", size="320x240"):
    picture = ["-f", "lavfi", "-i", f"testsrc2=size={size}:rate=10:duration=2"]
    encoding = ["-c:v", codec, "-preset", "ultrafast", "-g", "10", "-pix_fmt", "yuv420p"]
    subprocess.run([program("ffmpeg"), *picture, *encoding, path], check=True, capture_output=True)
    return path


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("clip") / "clip.mp4")


def drained(camera):
    """True once the frames that were on their way have stopped coming."""
    return camera.take(1.5) is None


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_large_stream_comes_at_the_working_size(rtsp, tmp_path, codec):
    url = rtsp.serve(make_clip(tmp_path / "hd.mp4", codec, "1920x1080"))
    with open_camera(parse_source(url)) as camera:
        frames = [camera.take(PATIENCE).frame for _ in range(3)]
        assert camera.problem is None
    assert all(frame.shape == (540, 960, 3) and frame.std() > 50 for frame in frames)
    assert (frames[0] != frames[1]).any()


def test_a_camera_that_restarts_is_picked_up_again(rtsp, clip):
    with open_camera(parse_source(rtsp.serve(clip))) as camera:
        before = camera.take(PATIENCE)
        rtsp.stop()
        wait_until(lambda: drained(camera))
        rtsp.start()
        assert camera.take(PATIENCE).t > before.t


def test_a_camera_that_hangs_is_given_up_on_and_reopened(rtsp, clip, monkeypatch, caplog):
    monkeypatch.setattr(failures, "READ_TIMEOUT", 2.0)
    with open_camera(parse_source(rtsp.serve(clip))) as camera:
        assert camera.take(PATIENCE)
        with rtsp.hung():
            wait_until(lambda: failures.NO_ANSWER in caplog.text)
            camera.take(0)
        assert camera.take(PATIENCE)
        assert camera.problem is None


def test_no_failure_shows_the_password(rtsp, clip, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    rtsp.serve(clip)
    shown = []

    def failure(url):
        with pytest.raises(Unreachable) as caught:
            next(streams.rtsp_feed(parse_source(url), Wanted(640, 0.5)))
        assert caught.value.__context__ is None
        shown.extend(traceback.format_exception(caught.value))
        return str(caught.value)

    assert failure(rtsp.url(password="s3cret-wrong")) == failures.WRONG_LOGIN
    assert failure(rtsp.url("typo")) == failures.WRONG_PATH
    rtsp.stop()
    assert "refused the connection" in failure(rtsp.url())
    assert "s3cret" in PASSWORD
    assert "s3cret" not in "".join([*shown, caplog.text, *capfd.readouterr()])


def test_an_absent_usb_camera_says_so():
    with open_camera(parse_source("usb:199")) as camera:
        assert "no such device" in wait_until(lambda: camera.problem)
