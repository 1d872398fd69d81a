"""What a case must do to pass."""

import itertools
import math
from collections.abc import Callable

from plumewatch.events import KINDS, Event, Kind
from plumewatch_export.evaluation.clip_scores import score_clip
from plumewatch_export.evaluation.watching import watch_clip
from plumewatch_export.trials import fires
from plumewatch_export.trials.cases import Case, Outcome, moments, told
from plumewatch_export.trials.reels import Footage, Reel

NUISANCE_SECONDS = 240
IGNITION = 20.0
"""Seconds of clear footage before a staged fire."""
BURNING_SECONDS = 600
_LONGEST_END = 900
_SAME_MINUTE = 5.0
"""Lookout frames come a few seconds off the minute; an alarm that much later is the same look."""
_SAME_MOMENT = 2.0
_LATE_START = 900
_LATE_START_LIMIT = 600


def stays_quiet(case: Case, footage: Footage) -> Outcome:
    alarms = list(itertools.islice(case.alarms(footage, moments(NUISANCE_SECONDS)), 1))
    return Outcome(not alarms, told(*alarms))


def finds(case: Case, fire: fires.Staged, kind: Kind, limit: float, start: float = IGNITION) -> Outcome:
    """Watches for three times the limit, to tell a late alarm from a miss."""
    others = []
    for alarm in case.alarms(fire.footage, moments(start + 3 * limit)):
        if alarm.kind == kind and alarm.t >= start and not fire.place.gap(alarm.box):
            return Outcome(alarm.t - start <= limit, f"{kind} after {alarm.t - start:g} s", alarm.t - start)
        others.append(alarm)
    return Outcome(False, f"missed; other alarms: {told(*others)}" if others else "missed", math.inf)


def real_fire_at_start(case: Case) -> Outcome:
    reel, onset = Reel.of(case.clip), case.clip.onset_s or 0.0
    start = min((onset + reel.seconds) / 2, onset + _LATE_START)
    if case.clip.is_lookout:
        limit, times = _LATE_START_LIMIT, [t for t in reel.times if t >= start]
    else:
        limit, times = 15, moments(start + 15, start=start)
    delay = score_clip(case.clip, case.alarms(reel, times)).delay_s
    delay = math.inf if delay is None else delay + onset - start
    return Outcome(delay <= limit, f"after {delay:.0f} s" if delay < math.inf else "missed", delay)


def blended_lookout(case: Case) -> Outcome:
    reel = Reel.of(case.clip)
    slow = score_clip(case.clip, watch_clip(case.new_detector(), case.clip).events)
    alarms: list[Event] = []
    for alarm in case.alarms(reel, moments(reel.seconds)):
        alarms.append(alarm)
        if score_clip(case.clip, alarms).found:
            break
    live = score_clip(case.clip, alarms)
    passed = (live.false_alarms or 0) <= (slow.false_alarms or 0)
    detail = f"false alarms {live.false_alarms or 0} against {slow.false_alarms or 0}"
    if live.delay_s is not None and slow.delay_s is not None:
        passed &= live.delay_s <= slow.delay_s + _SAME_MINUTE
        detail += f", delay {live.delay_s:.0f} s against {slow.delay_s:.0f} s"
    return Outcome(passed, detail, live.delay_s)


def alike_at_any_rate(case: Case) -> Outcome:
    reel = Reel.of(case.clip)
    seconds = max(reel.seconds, 15)
    # Out of step, or the detector would pick the very same frames from both.
    slow, fast = (
        list(case.alarms(reel, times))
        for times in (moments(seconds, start=0.25), moments(seconds + 0.25, 1 / 30))
    )
    pairs = [[[alarm.t for alarm in run if alarm.kind == kind] for run in (slow, fast)] for kind in KINDS]
    passed = all(len(a) == len(b) and (not a or abs(a[0] - b[0]) <= _SAME_MOMENT) for a, b in pairs)
    return Outcome(passed, f"at 2: {told(*slow)}; at 30: {told(*fast)}")


def _news(case: Case, footage: Footage, seconds: float, enough: Callable[[list[Event]], bool]) -> list[Event]:
    news: list[Event] = []
    for event in case.watch(footage, moments(seconds)):
        if event.event != "updated":
            news.append(event)
            if enough(news):
                break
    return news


def one_real_fire(case: Case) -> Outcome:
    news = _news(case, Reel.of(case.clip, gap=0.19), BURNING_SECONDS, lambda news: len(news) > len(KINDS))
    # An end, or a second start, repeats a kind.
    return Outcome(0 < len(news) == len({event.kind for event in news}), told(*news))


def one_staged_fire(case: Case) -> Outcome:
    out = IGNITION + BURNING_SECONDS
    smoking = fires.smoke(case.clear, case.seed, IGNITION, out).footage
    burning = fires.flame(smoking, case.seed, IGNITION, out, share=0.07).footage
    news = _news(case, burning, out + _LONGEST_END, lambda news: len(news) == 2 * len(KINDS))
    seen = sorted((event.kind, event.event, IGNITION <= event.t < out) for event in news)
    wanted = sorted((kind, phase, phase == "started") for kind in KINDS for phase in ("started", "ended"))
    return Outcome(seen == wanted, f"out at {out:g} s; {told(*news)}")
