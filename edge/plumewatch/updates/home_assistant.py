"""Home Assistant's update entity. Its button installs what is staged, and can bring nothing new."""

import json
from typing import Any

from plumewatch.topics import NodeTopics
from plumewatch.updates.messages import Status
from plumewatch.updates.topics import BASE, UpdateTopics

INSTALL = "install"
_MAX_SUMMARY = 255


def component(node: str) -> dict[str, Any]:
    topics = UpdateTopics(node)
    return {
        "platform": "update",
        "unique_id": f"plumewatch/{node}/model",
        "availability": [{"topic": NodeTopics(node).availability}],
        "name": "Model",
        "entity_category": "config",
        "state_topic": topics.entity_state,
        "command_topic": topics.install,
        "payload_install": INSTALL,
    }


def entity_state(status: Status) -> bytes:
    base = status.slots[BASE]
    assert base.running
    notes = ["On probation."] if base.probation else []
    for name, slot in status.slots.items():
        if slot.report and slot.report.reason:
            notes.append(f"Update ({name}) {slot.report.state}: {slot.report.reason}.")
        if slot.retired:
            notes.append(f"The adaptation {name} is retired: it was made for another model.")
    # Home Assistant drops the whole message if it holds a key that it does not know.
    state = {
        "installed_version": base.running.label,
        "latest_version": (base.staged or base.running).label,
        "in_progress": base.report is not None and base.report.state in ("downloading", "vetting"),
        "release_summary": " ".join(notes)[:_MAX_SUMMARY],
    }
    return json.dumps(state).encode()
