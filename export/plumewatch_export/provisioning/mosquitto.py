"""Mosquitto's settings, password file and ACL for a fleet. They need Mosquitto 2.0 or later."""

import base64
import hashlib
import secrets
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError

from plumewatch import durable
from plumewatch.broker import Broker
from plumewatch.errors import BadInput
from plumewatch.text_files import read_text
from plumewatch.topics import DISCOVERY_PREFIX, ROOT, NodeTopics, birth
from plumewatch.updates.topics import UpdateTopics
from plumewatch.validation import Checked, Name, explain

LOGINS = "logins.json"
HOME = "/etc/mosquitto"
_ITERATIONS = 101  # As mosquitto_passwd. The broker hashes at every connection, on its only thread.

_ANY = NodeTopics("+")
_MODELS = UpdateTopics("+").models + "#"
_OPERATE = [f"read {ROOT}/#", f"write {_ANY.camera('+').command}", f"write {UpdateTopics('+').install}"]
_ROLES = {
    # The command filter also matches model/command, and a read of everything would pull every model.
    "dashboard": [*_OPERATE, f"readwrite {DISCOVERY_PREFIX}/#", f"deny {_MODELS}"],
    "publisher": [f"readwrite {_MODELS}", f"read {UpdateTopics('+').status}", f"read {_ANY.availability}"],
    "console": [*_OPERATE, f"readwrite {_MODELS}"],
}

_SETTINGS = f"""# Written by plumewatch provision. Put your own additions in {HOME}/conf.d.
allow_anonymous false
password_file {HOME}/passwords
acl_file {HOME}/acl

# Alarms' states and waiting model updates are retained messages, which must outlive a restart.
persistence true
persistence_location /var/lib/mosquitto/
autosave_interval 60
# For a console that was closed. The default is 1000.
max_queued_messages 20000
"""


class Logins(Checked):
    """Kept between runs, so that a new card leaves the other nodes' passwords as they are."""

    version: Literal[1] = 1
    passwords: dict[Name, str] = Field(default_factory=dict)
    addresses: dict[Name, str] = Field(default_factory=dict)
    """Where each node expects the broker, so that only those ports are opened."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / LOGINS).exists():
            for name in ("mosquitto.conf", "passwords", "acl"):
                if (folder / name).exists():
                    raise BadInput(
                        f"{folder / name} would be overwritten, and there is no {LOGINS} beside it"
                    )
            return cls()
        try:
            return cls.model_validate_json(read_text(folder / LOGINS))
        except ValidationError as error:
            raise BadInput(f"{folder / LOGINS}: {explain(error)}") from None

    def admit(self, node: str, broker: Broker) -> Broker:
        """The broker with the node's login: the password given, else the one it had, else a new one."""
        if node in _ROLES:
            raise BadInput(f"{node} is the name of an operator's login; give the node another")
        if broker.username not in (None, node):
            raise BadInput("with --mosquitto each node logs in under its own name; leave the user name out")
        self.addresses[node] = str(broker)
        self.passwords[node] = broker.password or self.passwords.get(node) or _new_password()
        return replace(broker, username=node, password=self.passwords[node])

    def write(self, folder: Path) -> None:
        used = {Broker.parse(url) for node, url in self.addresses.items() if node in self.passwords}
        ports = sorted({(broker.port, broker.tls) for broker in used})
        if len(dict(ports)) < len(ports):
            raise BadInput("some nodes use mqtt:// and others mqtts:// on the same port")
        for role in _ROLES:
            self.passwords.setdefault(role, _new_password())
        durable.write(folder / LOGINS, self.model_dump_json(indent=2).encode() + b"\n", mode=0o600)
        hashes = "".join(f"{user}:{_hashed(password)}\n" for user, password in self.passwords.items())
        durable.write(folder / "passwords", hashes.encode(), mode=0o600)
        durable.write(folder / "acl", "\n".join(map(_rights, self.passwords)).encode(), mode=0o600)
        listeners = [_listener(port, tls) for port, tls in ports]
        text = "\n".join([_SETTINGS, *listeners, f"include_dir {HOME}/conf.d\n"])
        durable.write(folder / "mosquitto.conf", text.encode())


def _new_password() -> str:
    return secrets.token_hex(16)


def _hashed(password: str) -> str:
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _ITERATIONS)
    return f"$7${_ITERATIONS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def _rights(user: str) -> str:
    topics = NodeTopics(user)
    of_node = [f"readwrite {topics.under('#')}", f"write {topics.discovery()}", f"read {birth()}"]
    return f"user {user}\n" + "".join(f"topic {rule}\n" for rule in _ROLES.get(user, of_node))


def _listener(port: int, tls: bool) -> str:
    certificate = f"certfile {HOME}/certs/server.pem\nkeyfile {HOME}/certs/server.key\n"
    return f"listener {port}\n{certificate if tls else ''}"
