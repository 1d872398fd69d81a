"""When a node reports its health, and what it says."""

from importlib.metadata import version
from typing import Any

from plumewatch.node import health
from plumewatch.node.clock import Stamp
from plumewatch.node.messages import CameraHealth, Status
from plumewatch.node.sender import Sender
from plumewatch.node.storage import Storage

PERIOD = 300.0
"""Three are sent in the 15 minutes after which a node counts as silent."""
FIRST_PERIOD = 15.0
"""The status at start-up has no frame rate yet."""


class StatusKeeper:
    def __init__(self, node: str, storage: Storage, sender: Sender, now: Stamp) -> None:
        self.version = version("plumewatch")
        self._node = node
        self._storage = storage
        self._sender = sender
        self._started = now.uptime
        self._due = now.uptime
        self._news: object = None
        self._had_queue = False

    def refresh(self) -> None:
        self._news = None

    def update(self, cameras: dict[str, CameraHealth], models: dict[str, Any], now: Stamp) -> Status | None:
        """A new status if one is due, or if the last one has become misleading."""
        storage, outbox, album = self._storage, self._sender.outbox, self._sender.album
        news = [camera.fault for camera in cameras.values()], models, storage.problem, now.trusted
        has_queue = bool(outbox.waiting or album.waiting)
        if now.uptime < self._due and news == self._news and (has_queue or not self._had_queue):
            return None
        settled = self._started + FIRST_PERIOD
        self._due = settled if now.uptime < settled else now.uptime + PERIOD
        self._news, self._had_queue = news, has_queue
        free = storage.free_bytes()
        return Status(
            node=self._node,
            time=now.iso,
            time_trusted=now.trusted,
            version=self.version,
            **models,
            uptime_s=int(now.uptime - self._started),
            cpu_temperature=health.cpu_temperature(),
            throttled=health.throttling(),
            disk_free_mb=None if free is None else free // 1_000_000,
            storage_problem=storage.problem,
            queued_events=outbox.waiting,
            queued_pictures=album.waiting,
            dropped_events=outbox.dropped,
            data_today_mb=round(self._sender.budget.spent(now) / 1e6, 2),
            cameras=cameras,
        )
