"""The names of a node's MQTT topics. docs/mqtt.md gives their payloads."""

import re
from dataclasses import dataclass

from plumewatch.errors import BadInput
from plumewatch.events import Kind

ROOT = "plumewatch"
DISCOVERY_PREFIX = "homeassistant"
RESERVED_NAMES = frozenset({"availability", "status", "model", "update"})
"""Levels under a node that are not cameras."""

# What Home Assistant allows in a discovery topic; also safe in ACL files, file names and templates.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}")


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def check_name(text: str) -> str:
    """Return a node's or camera's name if it can stand as one level of a topic."""
    if not is_name(text):
        raise BadInput(
            f"{text[:80]!r} is not a usable name: use up to 63 letters, digits, '-' and '_', "
            "starting with a letter or digit"
        )
    return text


def birth(prefix: str = DISCOVERY_PREFIX) -> str:
    """Where Home Assistant says that it has started."""
    return f"{prefix}/status"


@dataclass(frozen=True)
class NodeTopics:
    """Pass "+" as a name to get a filter for every node or camera."""

    node: str

    def under(self, path: str) -> str:
        return f"{ROOT}/{self.node}/{path}"

    @property
    def availability(self) -> str:
        return self.under("availability")

    @property
    def status(self) -> str:
        return self.under("status")

    def discovery(self, prefix: str = DISCOVERY_PREFIX) -> str:
        return f"{prefix}/device/{self.node}/config"

    def camera(self, name: str) -> "CameraTopics":
        return CameraTopics(self.under(name))


@dataclass(frozen=True)
class CameraTopics:
    base: str

    def alarm(self, kind: Kind) -> str:
        return f"{self.base}/{kind}"

    def availability(self, kind: Kind) -> str:
        return f"{self.base}/{kind}/availability"

    @property
    def event(self) -> str:
        return f"{self.base}/event"

    @property
    def evidence(self) -> str:
        return f"{self.base}/evidence"

    @property
    def fault(self) -> str:
        return f"{self.base}/fault"

    @property
    def fault_reason(self) -> str:
        return f"{self.base}/fault/reason"

    @property
    def state(self) -> str:
        return f"{self.base}/state"

    @property
    def snapshot(self) -> str:
        return f"{self.base}/snapshot"

    @property
    def frame(self) -> str:
        return f"{self.base}/frame"

    @property
    def command(self) -> str:
        return f"{self.base}/command"

    @property
    def reply(self) -> str:
        return f"{self.base}/reply"
