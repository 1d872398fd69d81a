import time

import cv2
import numpy as np
import pytest

from plumewatch.cameras import open_camera, parse_source
from plumewatch.errors import BadInput


@pytest.fixture
def folder(tmp_path):
    for number in range(12):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), np.full((24, 32, 3), number, np.uint8))
    return tmp_path


def played(folder, pause=0.0, **options):
    shots = []
    with open_camera(parse_source(str(folder)), **options) as camera:
        while not camera.ended:
            if shot := camera.take(0.01):
                shots.append((shot.t, int(shot.frame[0, 0, 0])))
                time.sleep(pause)
        assert camera.problem is None
    return shots


def test_a_slow_machine_loses_no_frame_and_no_time_changes(folder):
    assert played(folder, pause=0.03, interval=0.005) == [(pytest.approx(n * 0.005), n) for n in range(12)]


def test_no_frame_comes_before_its_time(folder):
    with open_camera(parse_source(str(folder)), interval=3600) as camera:
        assert camera.take(0).t == 0
        assert camera.take(0.05) is None
        assert not camera.ended
        assert camera.problem is None


def test_frames_that_the_detector_skips_are_not_handed_over(folder):
    shots = played(folder, interval=0.02, skips=lambda t: round(t / 0.02) % 4 != 0)
    assert [number for _, number in shots] == [0, 4, 8]


def test_one_bad_frame_is_reported_and_passed_over(folder, caplog):
    (folder / "frame3.png").write_bytes(b"not a picture")
    assert len(played(folder, interval=0.001)) == 11
    assert "frame3.png" in caplog.text


def test_a_missing_file_is_refused_at_once(tmp_path):
    with pytest.raises(BadInput, match=r"absent\.mp4"):
        open_camera(parse_source(str(tmp_path / "absent.mp4")))
