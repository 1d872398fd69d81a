"""From each clip's events to the figures. No I/O; docs/eval.md states the rules."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from plumewatch.events import Event
from plumewatch_export.datasets.clips import Clip
from plumewatch_export.evaluation.uncertainty import Rate, Share, rate, share


@dataclass(frozen=True)
class ClipScore:
    """A delay is infinite for a miss, and None where the clip has nothing of that sort to find."""

    name: str
    scene: str
    light: str
    is_lookout: bool
    found: bool | None
    delay_s: float | None
    delay_from_first_box_s: float | None
    flame_delay_s: float | None
    alarms: int
    false_alarms: int | None
    """None if no part of the clip is known to be clear."""
    first_false_alarm_s: float | None
    clear_s: float


@dataclass(frozen=True)
class ClipFigures:
    lookout_found: Share
    lookout_delay_s: float | None
    """This and the other delays are medians."""
    lookout_delay_from_first_box_s: float | None
    lookout_false: Share
    close_found: Share
    close_delay_s: float | None
    flame_delay_s: float | None
    clear_false: Share
    clear_false_events: int
    false_alarm_rates: dict[str, Rate]
    """Under "day", "night", any other light that the clips have, and "all"."""
    clips: list[ClipScore]


def score_clips(
    clips: Sequence[Clip], events: Sequence[Iterable[Event]], seconds: Sequence[float] | None = None
) -> ClipFigures:
    """Score one list of events for each clip. The rates need the `seconds` that each was watched for."""
    lengths = [0.0] * len(clips) if seconds is None else seconds
    scores = [score_clip(*watched) for watched in zip(clips, events, lengths, strict=True)]
    lookouts = [score for score in scores if score.is_lookout]
    others = [score for score in scores if not score.is_lookout]
    lights = dict.fromkeys(["day", "night", *sorted(score.light for score in scores if score.clear_s)])
    rates = {light: _rate([score for score in scores if score.light == light]) for light in lights}
    return ClipFigures(
        lookout_found=_share(score.found for score in lookouts),
        lookout_delay_s=_median(score.delay_s for score in lookouts),
        lookout_delay_from_first_box_s=_median(score.delay_from_first_box_s for score in lookouts),
        lookout_false=_share(score.false_alarms for score in lookouts),
        close_found=_share(score.found for score in others),
        close_delay_s=_median(score.delay_s for score in others),
        flame_delay_s=_median(score.flame_delay_s for score in others),
        clear_false=_share(score.false_alarms for score in others),
        clear_false_events=sum(score.false_alarms or 0 for score in others),
        false_alarm_rates=rates | {"all": _rate(scores)},
        clips=scores,
    )


def score_clip(clip: Clip, events: Iterable[Event], seconds: float = 0.0) -> ClipScore:
    alarms = sorted((event for event in events if event.event == "started"), key=lambda event: event.t)
    false = [alarm for alarm in alarms if clip.clear_at(alarm.t)]
    onset = clip.onset_s or 0.0
    later = alarms[len(false) :]
    flames = [alarm for alarm in later if alarm.kind == "fire"]
    hits = None
    if clip.is_lookout and clip.smoke == "yes":
        plume = clip.union
        hits = [alarm for alarm in later if alarm.kind == "smoke" and not (plume and plume.gap(alarm.box))]
    elif clip.smoke == "yes":
        hits = later
    elif clip.fire == "yes":
        hits = flames
    return ClipScore(
        name=clip.name,
        scene=clip.scene,
        light=clip.light,
        is_lookout=clip.is_lookout,
        found=None if hits is None else bool(hits),
        delay_s=_delay(hits, onset),
        delay_from_first_box_s=_delay(hits, clip.first_box_s),
        flame_delay_s=_delay(flames if clip.fire == "yes" else None, onset),
        alarms=len(alarms),
        false_alarms=len(false) if clip.clear_at(0) else None,
        first_false_alarm_s=false[0].t if false else None,
        clear_s=seconds if clip.is_clear else min(onset, seconds),
    )


def _delay(alarms: list[Event] | None, since: float | None) -> float | None:
    if alarms is None or since is None:
        return None
    return alarms[0].t - since if alarms else math.inf


def _share(outcomes: Iterable[int | None]) -> Share:
    return share(outcome for outcome in outcomes if outcome is not None)


def _median(delays: Iterable[float | None]) -> float | None:
    known = [delay for delay in delays if delay is not None]
    return statistics.median(known) if known else None


def _rate(scores: list[ClipScore]) -> Rate:
    return rate(sum(score.false_alarms or 0 for score in scores), sum(s.clear_s for s in scores) / 3600)
