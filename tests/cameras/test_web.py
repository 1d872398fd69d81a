import threading

import cv2
import pytest
from support.mosquitto import PATIENCE, free_port, wait_until
from support.webcam import PASSWORD, Webcam, numbered_card

from plumewatch.cameras import failures, open_camera, parse_source, web


def problem_of(url):
    with open_camera(parse_source(url)) as camera:
        problem = wait_until(lambda: camera.problem)
        assert camera.take(0) is None
    return problem


@pytest.mark.parametrize("path", ["snapshot", "stream"])
@pytest.mark.parametrize("login", [None, "Basic", "Digest"])
def test_frames_come_in_blue_green_red_and_move_on(webcam, path, login):
    webcam.login = login
    with open_camera(parse_source(webcam.url(path))) as camera:
        first, second = camera.take(PATIENCE), camera.take(PATIENCE)
    assert first.frame[240, 100].tolist() == pytest.approx([200, 30, 30], abs=4)
    assert second.t > first.t
    assert second.frame[240, 500, 1] != first.frame[240, 500, 1]


def test_a_stream_whose_parts_state_no_length_is_read(webcam):
    webcam.states_length = False
    with open_camera(parse_source(webcam.url("stream"))) as camera:
        assert camera.take(PATIENCE).frame.shape == (480, 640, 3)


@pytest.mark.parametrize("path", ["snapshot", "stream"])
def test_large_pictures_stay_at_the_working_size_and_follow_a_change(webcam, path):
    webcam.size = (1920, 1080)
    with open_camera(parse_source(webcam.url(path))) as camera:
        assert [camera.take(PATIENCE).frame.shape for _ in range(3)] == [(540, 960, 3)] * 3
        webcam.size = (640, 480)
        wait_until(lambda: camera.take(PATIENCE).frame.shape == (480, 640, 3), timeout=20)


def test_a_stream_that_stalls_is_reopened_quietly(webcam, monkeypatch, caplog, capfd):
    monkeypatch.setattr(failures, "READ_TIMEOUT", 1.0)
    picture, resumed = webcam.picture, threading.Event()
    with open_camera(parse_source(webcam.url("stream"))) as camera:
        assert camera.take(PATIENCE)
        webcam.picture = lambda: resumed.wait(PATIENCE) and picture()
        wait_until(lambda: failures.NO_ANSWER in caplog.text, timeout=30)
        camera.take(0)
        resumed.set()
        assert camera.take(PATIENCE)
    assert "Traceback" not in capfd.readouterr().err


def test_a_png_snapshot_is_read(webcam):
    webcam.picture = lambda: cv2.imencode(".png", numbered_card(7))[1].tobytes()
    with open_camera(parse_source(webcam.url("snapshot"))) as camera:
        assert (camera.take(PATIENCE).frame == numbered_card(7)).all()


@pytest.mark.parametrize("login", ["Basic", "Digest"])
def test_a_wrong_password_is_named_but_not_shown(webcam, login, caplog):
    webcam.login = login
    problem = problem_of(webcam.url("snapshot?token=hunter2", password="hunter2"))
    assert "user name or password" in problem
    assert "hunter2" not in problem + caplog.text


@pytest.mark.parametrize(("path", "reason"), [("page", "not a picture"), ("typo", "nothing at that path")])
def test_a_wrong_address_says_what_is_wrong(webcam, path, reason):
    assert reason in problem_of(webcam.url(path))


def test_a_closed_port_says_so():
    assert "refused the connection" in problem_of(f"http://127.0.0.1:{free_port()}/")


def test_a_download_that_breaks_off_is_not_shown_half_grey(webcam):
    webcam.cut_at = 2000
    assert "dropped" in problem_of(webcam.url("snapshot"))


def test_a_half_written_picture_is_not_shown_half_grey(webcam):
    half = webcam.picture()[:2500]
    webcam.picture = lambda: half
    assert "not a picture" in problem_of(webcam.url("snapshot"))


def test_an_oversized_download_is_refused(webcam, monkeypatch):
    monkeypatch.setattr(web, "MAX_PICTURE_BYTES", 1000)
    assert "larger than" in problem_of(webcam.url("snapshot"))


def test_the_password_does_not_follow_a_redirect_to_another_server(webcam):
    with Webcam() as other:
        webcam.login = other.login = "Basic"
        webcam.elsewhere = f"http://127.0.0.1:{other.server_port}/snapshot"
        assert "user name or password" in problem_of(webcam.url("elsewhere", PASSWORD))
        assert set(other.logins) == {None}


def test_a_redirect_cannot_make_the_node_read_a_file(webcam, tmp_path):
    (tmp_path / "photo.jpg").write_bytes(webcam.picture())
    webcam.elsewhere = (tmp_path / "photo.jpg").as_uri()
    assert "error 302" in problem_of(webcam.url("elsewhere"))
