"""Write the JSON Schemas in this folder from the classes that the node itself uses."""

import json
from pathlib import Path
from typing import Any

from plumewatch.node import commands, messages
from plumewatch.settings import Settings

PUBLISHED: dict[str, type[messages.Published]] = {
    "event": messages.AlarmEvent,
    "evidence": messages.Evidence,
    "label": messages.Label,
    "reply": messages.Reply,
    "state": messages.CameraState,
    "status": messages.Status,
}


def schemas() -> dict[str, dict[str, Any]]:
    found = {name: kind.model_json_schema(mode="serialization") for name, kind in PUBLISHED.items()}
    found["command"] = {"title": "Command", **commands.command_type().json_schema()}
    found["settings"] = Settings.model_json_schema()
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name}.schema.json": dialect | schema for name, schema in found.items()}


if __name__ == "__main__":
    for name, schema in schemas().items():
        text = json.dumps(schema, indent=2, ensure_ascii=False)
        Path(__file__).with_name(name).write_text(text + "\n", encoding="utf-8")
