"""The MQTT topics of updates.

Only a publisher of models writes under `model/`, so that an ACL can keep dashboards out of it.
"""

from plumewatch.topics import NodeTopics

BASE = "base"
"""The slot of the model that all cameras share. Each camera's adaptation has a slot of its own."""


def slot_of(camera: str | None) -> str:
    return BASE if camera is None else f"site-{camera}"


class UpdateTopics:
    def __init__(self, node: str) -> None:
        topics = NodeTopics(node)
        self.models = topics.under("model/")
        self.status = topics.under("update/status")
        self.entity_state = topics.under("update/state")
        self.install = topics.under("update/install")

    def offer(self, slot: str) -> str:
        return f"{self.models}{slot}/offer"

    def piece(self, slot: str, number: int) -> str:
        return f"{self.models}{slot}/piece/{number}"

    def rollback(self, slot: str) -> str:
        return f"{self.models}{slot}/rollback"
