"""An HTTP camera on loopback: /snapshot, /stream (MJPEG), and ways to misbehave."""

import base64
import hashlib
import itertools
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list

import cv2
import numpy as np
import pytest

USER, PASSWORD = "viewer", "s3cret#@pw"


def numbered_card(number, size=(640, 480)):
    """Blue on the left, with the number as the grey level on the right."""
    picture = np.full((size[1], size[0], 3), number % 256, np.uint8)
    picture[:, : size[0] // 2] = (200, 30, 30)
    return picture


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        camera.logins.append(self.headers["Authorization"])
        if not self._logged_in():
            challenge = f'{camera.login} realm="cam", nonce="n", qop="auth"'
            return self._answer(401, {"WWW-Authenticate": challenge})
        match self.path.partition("?")[0]:
            case "/snapshot":
                picture = camera.picture()
                headers = {"Content-Type": "image/jpeg", "Content-Length": len(picture)}
                self._answer(200, headers, picture[: camera.cut_at])
            case "/stream":
                self._answer(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
                while not camera.closed.wait(0.04):
                    picture = camera.picture()
                    length = f"Content-Length: {len(picture)}\r\n" if camera.states_length else ""
                    head = f"--frame\r\nContent-Type: image/jpeg\r\n{length}\r\n"
                    self.wfile.write(head.encode() + picture + b"\r\n")
            case "/page":
                self._answer(200, {"Content-Type": "text/html"}, b"<html>Please log in</html>")
            case "/elsewhere":
                self._answer(302, {"Location": camera.elsewhere})
            case _:
                self._answer(404, {})
        return None

    def _logged_in(self):
        scheme, _, given = self.headers.get("Authorization", "").partition(" ")
        if scheme != self.server.login:
            return self.server.login is None
        if scheme == "Basic":
            return base64.b64decode(given).decode() == f"{USER}:{PASSWORD}"
        said = parse_keqv_list(parse_http_list(given))
        secret, request = _md5(USER, "cam", PASSWORD), _md5("GET", self.path)
        return said["response"] == _md5(secret, "n", said["nc"], said["cnonce"], "auth", request)

    def _answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class Webcam(ThreadingHTTPServer):
    """Set `login` to "Basic" or "Digest", or replace `picture` with another function giving bytes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.login = self.cut_at = self.elsewhere = None
        self.states_length = True
        self.size = (640, 480)
        self.logins = []
        self.closed = threading.Event()
        self._numbers = itertools.count()

    def picture(self):
        return cv2.imencode(".jpg", numbered_card(next(self._numbers), self.size))[1].tobytes()

    def url(self, path, password=PASSWORD):
        return f"http://{USER}:{password}@127.0.0.1:{self.server_port}/{path}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def webcam():
    with Webcam() as server:
        yield server
