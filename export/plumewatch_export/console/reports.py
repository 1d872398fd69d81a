"""An alarm together with what the rest of the fleet says about it."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from plumewatch_export.console.board import Board
from plumewatch_export.console.geography import Crossing, Ray, crossing
from plumewatch_export.console.history import Alarm, History
from plumewatch_export.console.places import Place

SAME_FIRE_SECONDS = 3600
"""A ridge can hide a plume from the second camera for a long time."""
_GAP_SECONDS = 600
_MOST_WITNESSES = 1000


class Fix(NamedTuple):
    other: Alarm
    crossing: Crossing


@dataclass(frozen=True)
class Report:
    alarm: Alarm
    open: bool
    fixes: list[Fix]
    """One for each other camera whose bearing crosses this one's, the tightest first."""


def is_open(alarm: Alarm, board: Board) -> bool:
    """The camera's retained state decides, since the last event may have been lost with a broker."""
    if alarm.ended is not None or alarm.first.drill:
        return False
    state = board.state(alarm.place)
    return state is None or alarm.first.id in state.open_alarms


def reports(alarms: list[Alarm], history: History, board: Board) -> Iterator[Report]:
    starts = [alarm.started for alarm in alarms]
    span = min(starts, default=0) - SAME_FIRE_SECONDS, max(starts, default=0) + SAME_FIRE_SECONDS
    witnesses = [
        (other, ray)
        for other in history.started_between(*span)
        if other.verdict != "false"
        if (ray := _ray(other))
    ][::-1]
    times = [other.started for other, _ in witnesses]
    for alarm in alarms:
        first = bisect_left(times, alarm.started - SAME_FIRE_SECONDS)
        last = min(bisect_right(times, alarm.started + SAME_FIRE_SECONDS), first + _MOST_WITNESSES)
        yield Report(alarm, is_open(alarm, board), _fixes(alarm, witnesses[first:last], board))


def overlap(one: Alarm, other: Alarm, board: Board) -> bool:
    """Whether the two were open at once, give or take ten minutes."""
    ends = (math.inf if is_open(alarm, board) else alarm.ended or alarm.started for alarm in (one, other))
    return max(one.started, other.started) <= min(ends) + _GAP_SECONDS


def _fixes(alarm: Alarm, witnesses: list[tuple[Alarm, Ray]], board: Board) -> list[Fix]:
    if alarm.first.drill or alarm.verdict == "false" or not (ray := _ray(alarm)):
        return []
    by_camera: dict[Place, Fix] = {}
    for other, other_ray in witnesses:
        if overlap(alarm, other, board) and (found := crossing(ray, other_ray)):
            by_camera.setdefault(other.place, Fix(other, found))
    by_camera.pop(alarm.place, None)
    return sorted(by_camera.values(), key=lambda fix: fix.crossing.radius_km)


def _ray(alarm: Alarm) -> Ray | None:
    event = alarm.first
    if event.latitude is None or event.longitude is None or event.bearing is None:
        return None
    return Ray(event.latitude, event.longitude, event.bearing)
