"""The message from which Home Assistant makes a node's entities."""

import json
import re
from typing import Any

from plumewatch.events import KINDS
from plumewatch.node.commands import MAX_SNOOZE_MINUTES
from plumewatch.topics import NodeTopics
from plumewatch.updates.home_assistant import component as update_component

SILENT_AFTER = 720
"""Seconds: two status messages were missed."""
SWITCH_SNOOZE_MINUTES = 60

Entities = dict[str, dict[str, Any]]


def discovery(node: str, cameras: list[str], version: str) -> bytes:
    topics = NodeTopics(node)
    entities = _node_entities(topics)
    for camera in cameras:
        for key, entity in _camera_entities(topics, camera).items():
            entities[f"{camera}/{key}"] = {**entity, "name": f"{camera} {entity['name']}"}
    online = [{"topic": topics.availability}]
    components = {"update": update_component(node)}
    for key, entity in entities.items():
        components[key] = {
            "unique_id": f"plumewatch/{node}/{key}",
            "default_entity_id": f"{entity['platform']}.{_slug(f'plumewatch_{node}_{key}')}",
            "availability": online,
            **entity,
        }
    message = {
        "device": {"identifiers": [f"plumewatch/{node}"], "name": node, "model": "Plumewatch", "sw": version},
        "origin": {"name": "Plumewatch", "sw": version},
        "components": components,
    }
    return json.dumps(message, separators=(",", ":")).encode()


def _node_entities(topics: NodeTopics) -> Entities:
    def health(platform: str, name: str, value: str, **more: Any) -> dict[str, Any]:
        return _reading(platform, name, topics.status, value, entity_category="diagnostic", **more)

    def sensor(name: str, key: str, **more: Any) -> dict[str, Any]:
        return health("sensor", name, f"value_json.{key}", **more)

    def problem(name: str, test: str) -> dict[str, Any]:
        return health("binary_sensor", name, _on_if(test), device_class="problem")

    megabytes = {"device_class": "data_size", "unit_of_measurement": "MB"}
    return {
        "contact": health(
            "binary_sensor",
            "Contact",
            "'ON'",
            device_class="connectivity",
            expire_after=SILENT_AFTER,
            json_attributes_topic=topics.status,
        ),
        "temperature": sensor("CPU", "cpu_temperature", device_class="temperature", unit_of_measurement="°C"),
        "disk": sensor("Free disk", "disk_free_mb", **megabytes),
        "data": sensor("Data today", "data_today_mb", **megabytes),
        "queue": sensor("Unsent events", "queued_events"),
        "throttled": problem("Throttled", "value_json.throttled"),
        "storage": problem("Storage", "value_json.storage_problem"),
        "clock": problem("Clock", "not value_json.time_trusted"),
    }


def _camera_entities(node: NodeTopics, camera: str) -> Entities:
    topics = node.camera(camera)

    def state(platform: str, name: str, value: str, **more: Any) -> dict[str, Any]:
        return _reading(platform, name, topics.state, value, **more)

    def button(name: str, command: dict[str, Any]) -> dict[str, Any]:
        press = json.dumps(command)
        return {"platform": "button", "name": name, "command_topic": topics.command, "payload_press": press}

    alarms: Entities = {
        kind: {
            "platform": "binary_sensor",
            "name": kind,
            "state_topic": topics.alarm(kind),
            # Home Assistant has no class for fire; "safety" reads as safe or unsafe.
            **(
                {"device_class": "smoke"}
                if kind == "smoke"
                else {"device_class": "safety", "icon": "mdi:fire"}
            ),
            "availability": [{"topic": node.availability}, {"topic": topics.availability(kind)}],
            "availability_mode": "all",
        }
        for kind in KINDS
    }
    return {
        **alarms,
        "fault": {
            "platform": "binary_sensor",
            "name": "fault",
            "state_topic": topics.fault,
            "device_class": "problem",
        },
        "sight": state(
            "sensor",
            "sight",
            "value_json.fault or ('too dark for smoke' if value_json.too_dark_for_smoke else 'no fault')",
        ),
        "snapshot": {"platform": "image", "name": "snapshot", "image_topic": topics.snapshot},
        "event": _reading(
            "event",
            "event",
            topics.event,
            "dict(value_json, event_type='drill' if value_json.drill else value_json.event) | to_json",
            event_types=["started", "updated", "ended", "drill"],
        ),
        "last_alarm": state("sensor", "last alarm", "value_json.last_alarm", device_class="timestamp"),
        "sensitivity": state(
            "number",
            "sensitivity",
            "value_json.sensitivity",
            command_topic=topics.command,
            command_template='{"command": "sensitivity", "value": {{ value }} }',
            min=0,
            max=1,
            step=0.05,
            entity_category="config",
        ),
        "snooze": state(
            "switch",
            "snooze",
            _on_if("value_json.snoozed"),
            command_topic=topics.command,
            payload_on=json.dumps({"command": "snooze", "minutes": SWITCH_SNOOZE_MINUTES}),
            payload_off=json.dumps({"command": "snooze", "minutes": 0}),
            state_on="ON",
            state_off="OFF",
            icon="mdi:bell-sleep",
        ),
        "long_snooze": button("snooze 12 hours", {"command": "snooze", "minutes": MAX_SNOOZE_MINUTES}),
        "drill": button("drill", {"command": "drill"}),
        "drill_result": state("sensor", "drill result", "value_json.drill"),
        "take_snapshot": button("take snapshot", {"command": "snapshot"}),
        "frame_rate": _reading(
            "sensor",
            "frame rate",
            node.status,
            f"value_json.cameras['{camera}'].fps",
            unit_of_measurement="fps",
            entity_category="diagnostic",
        ),
    }


def _reading(platform: str, name: str, topic: str, value: str, **more: Any) -> dict[str, Any]:
    return {
        "platform": platform,
        "name": name,
        "state_topic": topic,
        "value_template": f"{{{{ {value} }}}}",
        **more,
    }


def _on_if(test: str) -> str:
    return f"'ON' if {test} else 'OFF'"


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")
