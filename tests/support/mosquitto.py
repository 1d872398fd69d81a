"""A real Mosquitto on loopback, and a subscriber that keeps what it hears.

from support.mosquitto import mosquitto  # noqa: F401  (the fixture)

def test_x(mosquitto):
    heard = mosquitto.listen()
    ...
    event = heard.wait_json("plumewatch/+/+/event", lambda event: event["kind"] == "fire")
"""

import getpass
import json
import os
import shutil
import socket
import subprocess
import threading
import time
import uuid
from contextlib import contextmanager
from dataclasses import replace

import pytest
from paho.mqtt.client import topic_matches_sub

from plumewatch.broker import Broker
from plumewatch.connection import Session
from plumewatch.link import Link

PATIENCE = float(os.environ.get("PLUMEWATCH_TEST_PATIENCE", "90"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what="the condition", timeout=PATIENCE):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(name):
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/usr/local/sbin"]))
    return path or pytest.skip(f"needs {name}")


class Mosquitto:
    """`config` adds lines to mosquitto.conf; `users` maps names to passwords; `acl` is an ACL file's text.

    Change any of them and `restart()`: the port stays.
    """

    def __init__(self, folder, config="", *, users=None, acl=None, persistence=False):
        self.folder, self.config, self.users, self.acl = folder, config, users, acl
        self.persistence = persistence
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.broker = Broker.parse(self.url)
        self._process = None
        self._listeners = []

    def start(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        lines = [
            f"user {getpass.getuser()}",
            f"listener {self.port} 127.0.0.1",
            f"allow_anonymous {'false' if self.users else 'true'}",
            "set_tcp_nodelay true",
            self.config,
        ]
        if self.persistence:
            lines += ["persistence true", f"persistence_location {self.folder}/"]
        if self.users:
            passwords = self.folder / "passwords"
            passwords.write_text("".join(f"{name}:{word}\n" for name, word in self.users.items()))
            subprocess.run([program("mosquitto_passwd"), "-U", passwords], check=True, capture_output=True)
            lines.append(f"password_file {passwords}")
        if self.acl is not None:
            (self.folder / "acl").write_text(self.acl + "\n")
            lines.append(f"acl_file {self.folder / 'acl'}")
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        with (self.folder / "log").open("a") as log:
            command = [program("mosquitto"), "-c", self.folder / "mosquitto.conf"]
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_until(lambda: self._process.poll() is not None or is_listening(self.port), "Mosquitto")
        assert self._process.poll() is None, (self.folder / "log").read_text()
        return self

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    def restart(self):
        self.stop()
        self.start()

    def listen(self, *filters, user=None, persistent=False):
        """A `Listener` on those topic filters (all by default), already subscribed."""
        broker = replace(self.broker, username=user, password=self.users[user]) if user else self.broker
        self._listeners.append(Listener(broker, filters or ["#"], persistent))
        return self._listeners[-1]

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        for listener in self._listeners:
            listener.link.stop()
        self.stop()


class Listener:
    """Keeps every `Message` in `messages`, reconnects by itself, and can publish."""

    def __init__(self, broker, filters, persistent=False):
        self.messages = []
        self._arrival = threading.Condition()
        session = Session(f"test-{uuid.uuid4().hex[:12]}", filters, self._keep, persistent=persistent)
        self.link = Link(broker, session)
        self.link.start()
        # The broker answers in order, so any answer to this proves the subscription.
        wait_until(lambda: self.link.connection, "the broker").publish("$test", "").exception(PATIENCE)

    def _keep(self, message):
        with self._arrival:
            self.messages.append(message)
            self._arrival.notify_all()

    def publish(self, topic, payload, retain=False):
        content = json.dumps(payload) if isinstance(payload, dict) else payload
        wait_until(lambda: self.link.connection).publish(topic, content, retain=retain).result(PATIENCE)

    def payloads(self, topic):
        return [message.payload for message in list(self.messages) if topic_matches_sub(topic, message.topic)]

    def json(self, topic):
        return [json.loads(payload) for payload in self.payloads(topic) if payload]

    def wait(self, topic, test=lambda payload: True, timeout=PATIENCE):
        """The first payload on `topic`, past or future, that passes `test` (or equals it, if bytes)."""
        passes = test if callable(test) else lambda payload: payload == test
        with self._arrival:
            found = self._arrival.wait_for(lambda: list(filter(passes, self.payloads(topic))), timeout)
        assert found, f"nothing suitable on {topic}; heard {[p[:300] for p in self.payloads(topic)[-5:]]}"
        return found[0]

    def wait_json(self, topic, test=lambda message: True, timeout=PATIENCE):
        return json.loads(self.wait(topic, lambda payload: payload and test(json.loads(payload)), timeout))


def _certify(folder, name, *more):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    command = [program("openssl"), "req", "-x509", *key, "-out", f"{name}.pem", "-subj", f"/CN={name}", *more]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@contextmanager
def tls_mosquitto(folder):
    """A broker that wants a client certificate. Yields an address that has everything right."""
    for authority in ("ca", "stranger"):
        _certify(folder, authority, "-addext", "keyUsage=keyCertSign")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    _certify(folder, "server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    _certify(folder, "barn", *signed)
    lines = f"cafile {folder}/ca.pem\ncertfile {folder}/server.pem\nkeyfile {folder}/server.key"
    with Mosquitto(folder, lines + "\nrequire_certificate true") as broker:
        files = f"ca_file={folder}/ca.pem&cert_file={folder}/barn.pem&key_file={folder}/barn.key"
        yield f"mqtts://127.0.0.1:{broker.port}?{files}"


@pytest.fixture
def mosquitto(tmp_path):
    with Mosquitto(tmp_path / "mosquitto") as broker:
        yield broker
