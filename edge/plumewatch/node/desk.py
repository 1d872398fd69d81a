"""Carries out one camera's commands, and words the replies."""

from collections import deque
from typing import Any

import cv2

from plumewatch.connection import Message
from plumewatch.detection.sight import focus
from plumewatch.drawing import snapshot
from plumewatch.errors import BadInput, PlumewatchError
from plumewatch.events import Kind
from plumewatch.node import commands
from plumewatch.node.album import Leaf
from plumewatch.node.clock import Stamp
from plumewatch.node.controls import Controls
from plumewatch.node.evidence import labelled
from plumewatch.node.messages import Label, Reply
from plumewatch.node.pictures import with_label
from plumewatch.node.ring import MAX_JPEG_BYTES, Past, encode
from plumewatch.node.sender import Sender
from plumewatch.node.watcher import Look, Watcher

MAX_A_MINUTE = 120


def refusal(message: Message, cause: str) -> Reply:
    return Reply(**commands.heading_of(message.payload).model_dump(), ok=False, error=cause)


class Desk:
    def __init__(self, watcher: Watcher, controls: Controls, sender: Sender) -> None:
        self._watcher = watcher
        self._controls = controls
        self._sender = sender
        self._recent: deque[float] = deque(maxlen=MAX_A_MINUTE)

    def answer(self, message: Message, now: Stamp) -> Reply:
        try:
            if message.retained:
                raise BadInput("a retained command is never run; clear it, and send it without retain")
            command = commands.parse_command(message.payload)
            if self._controls.has_run(command.id):
                return Reply(id=command.id, command=command.command, warning="already run; not run again")
            if len(self._recent) == MAX_A_MINUTE and now.uptime - self._recent[0] < 60:
                raise PlumewatchError(f"more than {MAX_A_MINUTE} commands in a minute")
            self._recent.append(now.uptime)
            results = self._run(command, now)
        except PlumewatchError as error:
            return refusal(message, str(error))
        self._controls.note_run(command.id)
        if not self._controls.save():
            results["warning"] = "the state folder cannot be written, so a restart will forget this"
        return Reply(id=command.id, command=command.command, **results)

    def _run(self, command: commands.Command, now: Stamp) -> dict[str, Any]:
        match command:
            case commands.SetSensitivity():
                self._controls.set_sensitivity(command.value)
                self._watcher.options = self._controls.options
            case commands.SetIgnore():
                self._controls.set_ignore(command.kind, command.polygons)
                self._watcher.options = self._controls.options
            case commands.Snooze():
                self._controls.snooze(command.minutes * 60, now)
            case commands.RunDrill():
                self._drill(command.kind)
            case commands.TakeSnapshot():
                return self._snapshot(command.id, now)
            case commands.SendFrames(alarm=str(alarm)):
                return self._alarm_frames(alarm, now)
            case commands.SendFrames():
                return self._ring(command.id, now)
        return {}

    def _drill(self, kind: Kind | None) -> None:
        view = self._watcher.view
        if not view.seeing:
            raise PlumewatchError(f"the camera cannot see: {view.fault or 'it has given no frame yet'}")
        if self._watcher.drill == "running":
            raise PlumewatchError("a drill is already running")
        self._watcher.start_drill(kind or ("fire" if view.too_dark_for_smoke else "smoke"))

    def _snapshot(self, request: str | None, now: Stamp) -> dict[str, Any]:
        # A blurred or covered picture is just what the operator wants to see; an old one would mislead.
        if (fault := self._watcher.view.fault) and fault.startswith("no frames"):
            raise PlumewatchError(fault)
        look = self._latest()
        label = Label(purpose="request", request=request, time=look.stamp.corrected(now).iso)
        self._queue([("snapshot", with_label(snapshot(look.frame, max_bytes=MAX_JPEG_BYTES), label))], now)
        grey = look.frame if look.frame.ndim == 2 else cv2.cvtColor(look.frame, cv2.COLOR_BGR2GRAY)
        return {"focus": round(focus(grey), 3), "frames": 1}

    def _ring(self, request: str | None, now: Stamp) -> dict[str, Any]:
        look = self._latest()
        frames = [past for past in self._watcher.ring.sparse if past.t < look.t]
        frames.append(Past(look.t, encode(look.frame)))
        jpegs = labelled(frames, Label(purpose="ring", request=request, time=""), look.stamp.corrected(now))
        self._queue([("frame", jpeg) for jpeg in jpegs], now)
        return {"frames": len(jpegs)}

    def _alarm_frames(self, alarm: str, now: Stamp) -> dict[str, Any]:
        if not (kept := self._sender.album.of_alarm(self._watcher.name, alarm)):
            raise PlumewatchError("nothing is kept of that alarm")
        # An old snapshot must not replace the retained one.
        self._queue([("frame" if leaf == "snapshot" else leaf, content) for leaf, content in kept], now)
        return {"frames": sum(leaf != "evidence" for leaf, _ in kept)}

    def _latest(self) -> Look:
        if not (look := self._watcher.latest):
            raise PlumewatchError("the camera has given no frame yet")
        return look

    def _queue(self, pictures: list[tuple[Leaf, bytes]], now: Stamp) -> None:
        size = sum(len(content) for _, content in pictures)
        if not self._sender.budget.allows(size, now, frames=pictures[0][0] != "snapshot"):
            raise PlumewatchError("the day's data budget is spent; see limits.daily_data_mb")
        if not self._sender.album.has_room_in_memory(size):
            raise PlumewatchError("earlier pictures are still being sent; try again soon")
        for leaf, content in pictures:
            self._sender.album.add(self._watcher.name, leaf, content)
