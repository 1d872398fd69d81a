"""Footage that is short enough to emulate, and what this machine finds in it."""

import shutil
from itertools import takewhile

import av
import pytest
from support.footage import save_video
from support.mosquitto import mosquitto  # noqa: F401

from plumewatch.model import SHIPPED_MODEL
from plumewatch.synthetic.scenery import SyntheticScene


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("arm")


@pytest.fixture(scope="session")
def model(folder):
    return shutil.copy(SHIPPED_MODEL, folder)


@pytest.fixture(scope="session")
def rendered(folder):
    """Smoke and flame for 15 s, then sparse clear frames until their alarms have ended."""
    burning, clear = SyntheticScene(smoke_at=1, fire_at=6), SyntheticScene()
    times = [*(step / 2 for step in range(30)), *range(15, 160, 8)]
    frames = ((burning if t < 15 else clear).frame(t) for t in times)
    return save_video(folder / "rendered.mp4", frames, times=times)


@pytest.fixture(scope="session")
def ignition(folder):
    """Eight seconds, for playing in real time."""
    scene = SyntheticScene(fire_at=0.5)
    return save_video(folder / "ignition.mp4", (scene.frame(step / 2) for step in range(16)), rate=2)


@pytest.fixture(scope="session")
def real_fire(real_data, folder):
    """A clip's first 10 s, not encoded again."""
    path = folder / "fire.mp4"
    with av.open(real_data / "clips/furg_house6.mp4") as whole, av.open(path, "w") as part:
        stream = part.add_stream_from_template(whole.streams.video[0])
        for packet in takewhile(lambda p: p.size and p.dts * p.time_base < 10, whole.demux(video=0)):
            packet.stream = stream
            part.mux(packet)
    return path


@pytest.fixture(scope="session")
def real_lookout(real_data, folder):
    """From 5 minutes before a plume to 20 minutes after, at a frame a minute."""
    (path := folder / "lookout").mkdir()
    for frame in sorted((real_data / "clips/figlib_20170708_Whittier_syp-n-mobo-c").glob("*.jpg"))[35:60]:
        shutil.copy(frame, path)
    return path
