"""A simulated 24 hours from noon: cloud shadows, dusk, a night in infrared with moths, and dawn."""

from collections import Counter

from plumewatch.arrays import Frame
from plumewatch_export.trials.cases import Case, Outcome, moments, told
from plumewatch_export.trials.lens import moths
from plumewatch_export.trials.lighting import cloud_shadows, evening
from plumewatch_export.trials.optics import in_infrared, ramp
from plumewatch_export.trials.reels import Footage

HOUR = 3600
DAY = 24 * HOUR
_DARK, _LIGHT = 7 * HOUR + 120, 17 * HOUR + 120
"""When the camera switches to infrared and back: each falls in a live spell."""
_LIVE_SECONDS, _LIVE_EVERY = 300, HOUR
_WEBCAM_GAP = 900
_FLOOD = 3
"""Alarms in a day."""


def _light(t: float) -> str:
    return "night" if _DARK <= t < _LIGHT else "day"


def _whole_day(clear: Footage, seed: int) -> Footage:
    def frame(t: float) -> Frame:
        if _light(t) == "night":
            return moths(in_infrared(clear(t)), t, seed)
        lateness = ramp(t, _DARK - HOUR, _DARK) - ramp(t, _LIGHT, _LIGHT + HOUR)
        return evening(cloud_shadows(clear(t), t), 0.9 * lateness, 0.8 if t < _DARK else 0.2)

    return frame


def _condition(t: float) -> str:
    return f"{_light(t)}, {'2 frames a second' if t % _LIVE_EVERY < _LIVE_SECONDS else '1 frame a minute'}"


def quiet_day(case: Case) -> Outcome:
    """Live for five minutes in each hour and one frame a minute between: a twelfth of the work."""
    times = [t for t in moments(DAY)[:-1] if t % _LIVE_EVERY < _LIVE_SECONDS or t % 60 == 0]
    alarms = list(case.alarms(_whole_day(case.clear, case.seed), times))
    counts = Counter(_condition(alarm.t) for alarm in alarms)
    minutes = Counter(map(_condition, range(0, DAY, 60)))
    return Outcome(
        not alarms, told(*alarms), None, {key: (counts[key], minutes[key] / 60) for key in minutes}
    )


def slow_webcam(case: Case) -> Outcome:
    alarms = list(case.alarms(_whole_day(case.clear, case.seed), moments(DAY, _WEBCAM_GAP)))
    return Outcome(len(alarms) < _FLOOD, told(*alarms), None, {"1 frame in 15 minutes": (len(alarms), 24)})
