"""Who may use the console."""

import functools
import http.server
import re
import stat
import subprocess
import threading

import pytest
from support.console import COMMAND, raise_alarm, retain, retained

from plumewatch_export.console.routes import alarms, cameras, teaching


def test_nothing_is_served_without_the_token_or_to_another_site(publisher, console, tmp_path):
    retain(publisher, retained("barn"))
    raise_alarm(publisher, "a")
    console.alarms(1)
    routes = [(route.method, route.path) for route in (*alarms.routes, *cameras.routes, *teaching.routes)]
    for method, pattern in [("GET", "/"), *routes]:
        path = re.sub(r"\{number.*\}", "1", pattern).format(node="barn", camera="yard")
        body = {"command": "snapshot"} if method == "POST" else None
        for token in ("", console.token[:-1], "%FF%C3%A9"):
            assert console.request(path, body, token=token)[0] == 403, path
        for header in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "rebound.test"}):
            assert console.request(path, body, header)[0] == 403, path
    assert not publisher.messages
    assert console.request("/static/../server.py", token="")[0] in (403, 404)
    assert console.request("/static/main.js", token="")[0] == 200

    for body in (b"{", b"[" * 100_000, {"verdict": "maybe"}):
        assert console.request("/api/alarms/1/verdict", body)[0] == 400
    assert console.request("/api/cameras/%23/yard/command", {"command": "snapshot"})[0] == 400
    assert console.request("/api/acknowledge", b" " * 300_000)[0] == 413
    assert console.token not in console.log.read_text()
    assert all(stat.S_IMODE(file.stat().st_mode) == 0o600 for file in (tmp_path / "console").iterdir())

    old = console.token
    console.stop()
    console.command.append("--new-token")
    assert console.start().request("/", token=old)[0] == 403


def test_another_sites_page_cannot_drive_it_even_with_the_token(publisher, console, browser, tmp_path):
    raise_alarm(publisher, "a")
    console.alarms(1)
    (site := tmp_path / "site").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        browser.new_context() as context,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        outcome = page.evaluate(
            """async ([root, token]) => {
                const request = {method: "POST", mode: "no-cors", body: '{"numbers": [1]}'};
                await fetch(`${root}/api/acknowledge?token=${token}`, request).catch(() => null);
                const socket = new WebSocket(`${root.replace("http", "ws")}/api/live?token=${token}`);
                return new Promise((done) => (socket.onopen = socket.onerror = (event) => done(event.type)));
            }""",
            [console.root, console.token],
        )
        server.shutdown()
    assert outcome == "error"
    assert console.alarms(1)[0]["acknowledged"] is None


@pytest.mark.parametrize(
    "option, cause", [("--key", "signing key"), ("--model", "No such file"), ("--port", "in use")]
)
def test_a_bad_option_gives_one_line(broker, tmp_path, option, cause):
    value = broker.port if option == "--port" else tmp_path / "missing"
    url = f"mqtt://me:hunter2@127.0.0.1:{broker.port}"
    options = ["--broker", url, "--state-dir", tmp_path / "console", "--port", 0, option, value]
    result = subprocess.run([*COMMAND, *map(str, options)], capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert cause in result.stderr and "hunter2" not in result.stderr
