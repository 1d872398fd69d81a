import re
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.mosquitto import program, wait_until
from support.updating import BenchNode, release

from plumewatch import BadInput
from plumewatch.updates import carriers
from plumewatch.updates.https import check_url


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        body = site.file[first : last + 1] if site.status == 206 else site.file
        self.send_response(site.status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", f"http://127.0.0.1:{site.server_port}/")
        self.end_headers()
        # The index is the first request, so this cuts the second.
        site.sent.append(body[: len(body) // 2] if site.cut and len(site.sent) == 1 else body)
        with suppress(OSError):  # The node hangs up once it has what it needs.
            self.wfile.write(site.sent[-1])

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    options = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split()  # noqa: SIM905
    subprocess.run(
        [program("openssl"), *options, "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setattr(carriers, "FIRST_RETRY", 0.05)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.release = release("new", 1)
        server.file, server.status, server.cut, server.sent = server.release.to_bytes(), 206, False, []
        server.url = f"https://127.0.0.1:{server.server_port}/model?token=secret"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture
def node(tmp_path):
    with BenchNode(tmp_path / "models") as node:
        yield node


def test_only_changed_pieces_are_fetched(site, node):
    assert node.take(site.release, url=site.url).runs
    assert b"".join(site.sent) == b"".join([*site.release.pieces[:2], site.release.pieces[-1]])
    assert node.pieces == []


@pytest.mark.parametrize("status", [206, 200])
def test_cut_connection_is_resumed_with_or_without_ranges(site, node, status):
    site.cut, site.status = True, status
    assert node.take(site.release, url=site.url).runs


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"status": 404}, "answered 404"),
        ({"status": 200, "file": b"<html>Please log in</html>"}, "truncated"),
        ({"file": bytes(10**6)}, "altered"),
    ],
)
def test_wrong_file_is_refused(site, node, change, reason):
    vars(site).update(change)
    assert reason in node.take(site.release, url=site.url).reason


def test_unknown_certificate_is_reported_without_the_address_and_tried_again(site, node, monkeypatch):
    with monkeypatch.context() as untrusting:
        untrusting.delenv("SSL_CERT_FILE")
        delivery = node.offer(site.release, url=site.url)
        reason = wait_until(lambda: node.progress(delivery).reason)
    assert "certificate" in reason
    assert "secret" not in reason
    wait_until(lambda: node.progress(delivery).runs)


def test_redirect_away_from_https_is_not_followed(site, node):
    site.status = 302
    delivery = node.offer(site.release, url=site.url)
    assert "unknown url type: http" in wait_until(lambda: node.progress(delivery).reason)


@pytest.mark.parametrize(
    "url", ["http://127.0.0.1/m", "file:///m", "https://me:secret@127.0.0.1/m", "https://", ""]
)
def test_other_addresses_are_refused(url):
    with pytest.raises(BadInput, match="must be https"):
        check_url(url)
