"""What the page is told, as JSON."""

import time
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, TypeAlias

from plumewatch.updates.topics import BASE, slot_of
from plumewatch_export.console.board import CameraCard, NodeCard
from plumewatch_export.console.geography import BEARING_ERROR
from plumewatch_export.console.history import Alarm
from plumewatch_export.console.hub import Hub
from plumewatch_export.console.places import Place
from plumewatch_export.console.reports import Report, is_open

Json: TypeAlias = dict[str, Any]

_ALARMS_ON_A_CARD = 3
_FIXES_SHOWN = 5


def news(hub: Hub, nodes: Iterable[str]) -> Json:
    """A node that is gone is null."""
    uplink, cards = hub.uplink, hub.board.nodes
    return {
        "now": time.time(),
        "broker": {"address": str(uplink.broker), "connected": uplink.connected, "problem": uplink.problem},
        "label": hub.label,
        "storage_problem": hub.storage_problem,
        "unreadable": hub.unreadable,
        "new_alarms": hub.history.count("new"),
        "nodes": {name: _node(hub, name, cards[name]) if name in cards else None for name in nodes},
    }


def summary(hub: Hub, alarm: Alarm) -> Json:
    return {
        **alarm.first.model_dump(include={"node", "camera", "kind", "score", "drill", "bearing"}),
        "number": alarm.number,
        "started": alarm.started,
        "ended": alarm.ended,
        "open": is_open(alarm, hub.board),
        "acknowledged": alarm.acknowledged,
        "verdict": alarm.verdict,
        "snapshot": _first_picture(hub, alarm.place, alarm.first.id),
    }


def details(hub: Hub, report: Report) -> Json:
    alarm = report.alarm
    evidence = hub.gallery.evidence(alarm.place, alarm.first.id)
    earlier = [(-before, score) for before, score in evidence.history] if evidence else []
    return {
        **alarm.first.model_dump(mode="json"),
        **summary(hub, alarm),
        "frames": [asdict(frame) for frame in hub.gallery.pictures(alarm.place, "lead-up", alarm.first.id)],
        "block_scores": evidence.block_scores if evidence else None,
        "scores": (earlier or [(0, alarm.first.score)]) + alarm.later_scores,
        "bearing_error": BEARING_ERROR,
        "fixes": [
            {**crossing._asdict(), "other": summary(hub, other)}
            for other, crossing in report.fixes[:_FIXES_SHOWN]
        ],
    }


def _node(hub: Hub, name: str, node: NodeCard) -> Json:
    slots = node.models.slots if node.models else {}
    return {
        "online": node.online,
        "contact": node.contact,
        "status": node.status.model_dump(exclude={"cameras"}) if node.status else None,
        "base": slots[BASE].model_dump() if BASE in slots else None,
        "cameras": {
            camera: {
                **_camera(hub, Place(name, camera), card),
                "site": site.model_dump() if (site := slots.get(slot_of(camera))) else None,
            }
            for camera, card in node.cameras.items()
        },
    }


def _camera(hub: Hub, place: Place, card: CameraCard) -> Json:
    burning = hub.history.with_ids(place, card.state.open_alarms) if card.state else []
    alarms = {alarm.number: alarm for alarm in burning + hub.history.select("new", place, _ALARMS_ON_A_CARD)}
    latest = hub.gallery.pictures(place, "latest")
    return {
        "state": card.state.model_dump() if card.state else None,
        "burning": sorted(card.burning),
        "seeing": card.seeing,
        "alarms": [summary(hub, alarm) for alarm in alarms.values()],
        "picture": {"number": latest[0].number, "time": latest[0].time} if latest else None,
    }


def _first_picture(hub: Hub, place: Place, alarm: str) -> int | None:
    return next((picture.number for picture in hub.gallery.pictures(place, "alarm", alarm)), None)
