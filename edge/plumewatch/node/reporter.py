"""Turns what one camera finds into its events and retained states."""

import logging

from plumewatch.boxes import Box
from plumewatch.events import KINDS, Event
from plumewatch.node.clock import Stamp
from plumewatch.node.controls import Controls
from plumewatch.node.evidence import bearing
from plumewatch.node.messages import AlarmEvent, CameraState, DrillState, Reminder
from plumewatch.node.sender import Sender
from plumewatch.node.watcher import Attachments, Finding, View
from plumewatch.settings import CameraSettings
from plumewatch.topics import CameraTopics, NodeTopics

log = logging.getLogger(__name__)


def retained_topics(topics: CameraTopics) -> list[str]:
    by_kind = [topic for kind in KINDS for topic in (topics.alarm(kind), topics.availability(kind))]
    return [*by_kind, topics.state, topics.snapshot, topics.fault_reason, topics.fault]


class Reporter:
    def __init__(
        self, node: str, camera: CameraSettings, controls: Controls, sender: Sender, now: Stamp
    ) -> None:
        self.topics = NodeTopics(node).camera(camera.name)
        self._node = node
        self._camera = camera
        self._controls = controls
        self._sender = sender
        self._was_snoozed = controls.has_snooze
        self._fault: str | None = None
        for event in sender.outbox.open_events(camera.name):
            if event.drill:  # The node was killed between its two events.
                sender.queue_event(event.model_copy(update={"event": "ended", "notify": False}), now)

    def open_alarms(self) -> list[Event]:
        """For a new detector to carry on with."""
        return [Event(e.event, e.kind, e.id, 0.0, Box(*e.box), e.score) for e in self._open()]

    def report(self, finding: Finding) -> None:
        event, stamp, camera = finding.event, finding.stamp, self._camera
        snoozed = not finding.drill and self._controls.snoozed_until(stamp) is not None
        message = AlarmEvent(
            **event.fields(),
            node=self._node,
            camera=camera.name,
            time=stamp.iso,
            time_trusted=stamp.trusted,
            model=finding.model,
            drill=finding.drill,
            snoozed=snoozed,
            notify=event.event == "started" and not snoozed,
            bearing=bearing(event.box, camera),
            latitude=camera.latitude,
            longitude=camera.longitude,
        )
        self._sender.queue_event(message, stamp)
        if event.event != "updated":
            log.info("%s: %s %s (%s)", camera.name, event.kind, event.event, event.id)
        if event.event == "started" and not finding.drill:
            self._controls.note_alarm(stamp)

    def attach(self, attachments: Attachments) -> None:
        for leaf, content in attachments.items:
            self._sender.album.add(self._camera.name, leaf, content, attachments.alarm)
        self._controls.save()

    def remind(self, why: Reminder, now: Stamp) -> None:
        """Announce each open alarm again."""
        snoozed = self._controls.snoozed_until(now) is not None
        notify = not snoozed and why != "reconnected"
        for event in self._open():
            if notify or not self._sender.outbox.has_waiting(event):
                news = {"event": "updated", "reminder": why, "snoozed": snoozed, "notify": notify}
                self._sender.queue_event(event.model_copy(update=news), now)

    def update_states(self, view: View, drill: DrillState, now: Stamp) -> None:
        until = self._follow_snooze(now)
        alarms, retain, topics = self._open(), self._sender.retain, self.topics
        for kind in KINDS:
            burning = any(alarm.kind == kind for alarm in alarms)
            visible = view.seeing and not (kind == "smoke" and view.too_dark_for_smoke)
            retain(topics.availability(kind), b"online" if burning or visible else b"offline")
            retain(topics.alarm(kind), b"ON" if burning else b"OFF")
        state = CameraState(
            fault=view.fault,
            too_dark_for_smoke=view.too_dark_for_smoke,
            open_alarms=[alarm.id for alarm in alarms],
            last_alarm=self._controls.last_alarm,
            sensitivity=self._controls.sensitivity,
            ignore=self._controls.ignore,
            snoozed=until is not None,
            snoozed_until=until.iso if until else None,
            drill=drill,
            **self._camera.model_dump(include={"latitude", "longitude", "heading", "field_of_view"}),
        )
        retain(topics.state, state.to_json())
        # A camera that is still starting is not known to be well, and a restart should ring no phone.
        if view.seeing or view.fault:
            retain(topics.fault_reason, (view.fault or "none").encode())
            retain(topics.fault, b"ON" if view.fault else b"OFF")
            if view.fault != self._fault:
                log.info(
                    "%s: %s", self._camera.name, f"fault: {view.fault}" if view.fault else "fault cleared"
                )
            self._fault = view.fault

    def _follow_snooze(self, now: Stamp) -> Stamp | None:
        until = self._controls.snoozed_until(now)
        if self._was_snoozed and not until:
            self.remind("snooze ended", now)
        self._was_snoozed = until is not None
        self._controls.forget_spent_snooze(now)
        return until

    def _open(self) -> list[AlarmEvent]:
        return [event for event in self._sender.outbox.open_events(self._camera.name) if not event.drill]
