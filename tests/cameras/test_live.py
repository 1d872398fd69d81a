import queue
import threading
import time
from itertools import pairwise

import numpy as np
import pytest
from support.mosquitto import PATIENCE, wait_until

from plumewatch.cameras.live import MAX_HUNG_ATTEMPTS, LiveCamera, Patience
from plumewatch.errors import Unreachable

QUICK = Patience(silence=0.2, hang=0.3, first_retry=0.01, last_retry=0.04)


def steady():
    while True:
        yield lambda: np.zeros((2, 2, 3), np.uint8)
        time.sleep(0.01)


@pytest.fixture
def release():
    event = threading.Event()
    yield event
    event.set()


def test_a_slow_reader_gets_the_newest_frame_and_no_other_is_converted(release):
    converted, sent = [], threading.Event()

    def feed():
        for number in range(5):
            yield lambda number=number: converted.append(number) or np.full(1, number)
        sent.set()
        release.wait()

    with LiveCamera("test", feed, 0) as camera:
        assert sent.wait(PATIENCE)
        shot = camera.take(0)
        assert shot.frame[0] == shot.frame[0] == 4
        assert converted == [4]
        assert camera.take(0) is None


def test_a_fault_gives_its_reason_and_clears_by_itself(release):
    def feed():
        if not release.is_set():
            raise Unreachable("unplugged")
        yield from steady()

    with LiveCamera("test", feed, 0, QUICK) as camera:
        wait_until(lambda: camera.problem == "unplugged")
        release.set()
        wait_until(lambda: camera.take(1) and camera.problem is None)


def test_a_short_drop_is_no_fault():
    attempts = []

    def feed():
        attempts.append(1)
        yield lambda: np.zeros(1)
        raise Unreachable("dropped")

    with LiveCamera("test", feed, 0, Patience(silence=600, first_retry=0.01)) as camera:
        wait_until(lambda: len(attempts) > 2)
        assert camera.problem is None


def test_retries_back_off_to_a_ceiling():
    waits = queue.Queue()

    def feed():
        started.wait()
        raise Unreachable("absent")

    started = threading.Event()
    with LiveCamera("test", feed, 0) as camera:
        camera._closed.wait = waits.put
        started.set()
        seen = [waits.get(timeout=PATIENCE) for _ in range(9)]
    assert all(later == min(30, 2 * earlier) for earlier, later in pairwise(seen))
    assert seen[-1] == 30


def test_a_driver_that_hangs_is_abandoned_for_a_new_attempt(release):
    feeds = iter([lambda: release.wait() and steady()])
    with LiveCamera("test", lambda: next(feeds, steady)(), 0, QUICK) as camera:
        assert camera.take(PATIENCE)
        assert not camera.stuck


def test_a_connection_that_lives_but_sends_no_picture_is_reopened():
    def mute():
        while True:
            yield time.sleep(0.01)

    feeds = iter([mute])
    with LiveCamera("test", lambda: next(feeds, steady)(), 0, QUICK) as camera:
        assert camera.take(PATIENCE)


def test_endless_hangs_hold_up_no_other_camera_and_pile_up_no_threads(release):
    attempts = []

    def hang():
        attempts.append(1)
        release.wait()
        yield from steady()

    with LiveCamera("hung", hang, 0, QUICK) as hung, LiveCamera("well", steady, 0) as well:
        wait_until(lambda: hung.stuck)
        assert all(well.take(PATIENCE) for _ in range(20))
        assert hung.problem == "the camera sends no pictures"
        assert len(attempts) == MAX_HUNG_ATTEMPTS
        release.set()
        assert hung.take(PATIENCE)


def test_an_unforeseen_error_is_survived_and_its_text_not_shown(caplog):
    def feed():
        raise KeyError("rtsp://admin:hunter2@camera")

    with LiveCamera("test", feed, 0) as camera:
        assert "KeyError" in wait_until(lambda: camera.problem)
        assert "hunter2" not in camera.problem + caplog.text


def test_closing_wakes_the_reader_and_releases_the_camera():
    released = threading.Event()

    def feed():
        try:
            while True:
                yield time.sleep(0.01)
        finally:
            released.set()

    camera = LiveCamera("test", feed, 0)
    threading.Timer(0.2, camera.close).start()
    assert camera.take(10_000) is None
    assert camera.ended
    assert released.wait(PATIENCE)
