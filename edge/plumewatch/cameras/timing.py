"""When a stream's packets were taken, how late they are, and which are worth a look. No I/O."""

from math import inf

MAX_STEP_BACK = 1.0
"""Seconds. Reordered frames step back a little; more is a camera that has reset its clock."""
MAX_LEAP = 5.0
CLOCK_TOLERANCE = 0.02
"""A camera's clock may run this much slower than ours without counting as lag."""
EARLY = 0.1
"""Seconds by which a key frame may come before its turn."""


class StreamClock:
    """Follows a stream's time stamps while they make sense, and the arrival times when they do not."""

    def __init__(self) -> None:
        self.t = 0.0
        self.lag = 0.0
        """How much later packets arrive now than they did at best."""
        self._stamp: float | None = None
        self._arrival: float | None = None

    def advance(self, stamp: float | None, arrival: float) -> None:
        step = waited = 0.0 if self._arrival is None else arrival - self._arrival
        if stamp is not None and self._stamp is not None:
            stamped = stamp - self._stamp
            if stamped and -MAX_STEP_BACK < stamped < waited + MAX_LEAP:
                step = stamped
        self.t += step
        self.lag = max(0.0, self.lag + waited * (1 - CLOCK_TOLERANCE) - step)
        self._stamp, self._arrival = stamp, arrival


class Schedule:
    """Picks one frame a period, leaning towards key frames, which need no other frame decoded.

    Two picks are never more than two periods and a frame apart.
    """

    def __init__(self, period: float) -> None:
        self._period = period
        self._turn = -inf
        self._last_key = -inf
        self._next_key = -inf

    def picks(self, t: float, key: bool) -> bool:
        if key:
            self._last_key, self._next_key = t, 2 * t - self._last_key
            if t < self._turn - EARLY:
                return False
            self._turn = max(t, self._turn) + self._period
            return True
        key_before_next_turn = t < self._next_key + EARLY < self._turn + self._period
        if t < self._turn - 1e-3 or key_before_next_turn:
            return False
        self._turn = max(self._turn, t - EARLY) + self._period
        return True
