"""Every trial: its name, its clips and its check. docs/trials.md describes them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from plumewatch.errors import BadInput
from plumewatch_export.datasets.clips import Clip
from plumewatch_export.trials import checks, day, fires, lens, lighting, lookalikes, reels
from plumewatch_export.trials.cases import Case, Outcome
from plumewatch_export.trials.checks import IGNITION, finds, stays_quiet
from plumewatch_export.trials.reels import Footage, backdrops, close_fires, lit, lookouts, near, outdoors

Choice: TypeAlias = Callable[[Sequence[Clip]], list[Clip]]

_NUISANCE_CASES = 6
_LONG_AGO = -60.0


@dataclass(frozen=True)
class Trial:
    clips: Choice
    check: Callable[[Case], Outcome]
    slow: bool = False
    """Run only when named."""


def _some(choice: Choice, most: int, first: int = 0) -> Choice:
    """At most `most` clips, evenly spread. Trials begin at different ones, so that every scene is used."""

    def chosen(clips: Sequence[Clip]) -> list[Clip]:
        found = choice(clips)
        count = min(most, len(found))
        return [found[(first + step * len(found) // count) % len(found)] for step in range(count)]

    return chosen


def _twice(choice: Choice) -> Choice:
    return lambda clips: choice(clips) * 2


def _nuisance(alter: Callable[[Footage, int], Footage], choice: Choice, first: int = 0) -> Trial:
    return Trial(
        _some(choice, _NUISANCE_CASES, first), lambda case: stays_quiet(case, alter(case.clear, case.seed))
    )


def _small_flame(light: str) -> Trial:
    return Trial(lit, lambda c: finds(c, fires.flame(c.clear, c.seed, IGNITION, light=light), "fire", 15))


def _screens(case: Case) -> Outcome:
    programmes = [reels.Reel.of(clip, until=10, gap=0.4) for clip in case.others[:4]]
    return stays_quiet(case, lookalikes.screens(case.clear, case.seed, programmes))


def _indoors(clips: Sequence[Clip]) -> list[Clip]:
    """What moves in these is taken to be people."""
    return [clip for clip in near(clips) if clip.light == "indoor"]


def _with_people(clips: Sequence[Clip]) -> list[Clip]:
    return _some(near, _NUISANCE_CASES, 1)(clips) if _indoors(clips) else []


def _people(case: Case) -> Outcome:
    rooms = [reels.clear_reel(clip) for clip in _indoors(case.others)[:4]]
    return stays_quiet(case, lookalikes.people_in_orange(case.clear, case.seed, rooms))


def _burning(clips: Sequence[Clip]) -> list[Clip]:
    return close_fires(clips) + [clip for clip in lookouts(clips) if clip.smoke == "yes"]


def _daylit_clear(clips: Sequence[Clip]) -> list[Clip]:
    return [c for c in clips if c.light == "day" and c.camera == "fixed" and c.clear_at(0)]


TRIALS: dict[str, Trial] = {
    "lookout-live": Trial(lookouts, checks.blended_lookout, slow=True),
    "frame-rate": Trial(lambda clips: list(filter(reels.is_close, clips)), checks.alike_at_any_rate),
    "slow-webcam": Trial(_daylit_clear, day.slow_webcam),
    "near-smoke": Trial(
        _twice(near), lambda c: finds(c, fires.smoke(c.clear, c.seed, IGNITION), "smoke", 15)
    ),
    "soft-smoke": Trial(
        _twice(near), lambda c: finds(c, fires.soft_smoke(c.clear, c.seed, IGNITION), "smoke", 15)
    ),
    "filling-smoke": Trial(
        near, lambda c: finds(c, fires.filling_smoke(c.clear, c.seed, IGNITION), "smoke", 40)
    ),
    "start-up-real": Trial(_burning, checks.real_fire_at_start),
    "start-up-smoke": Trial(
        near, lambda c: finds(c, fires.smoke(c.clear, c.seed, _LONG_AGO), "smoke", 15, 0)
    ),
    "start-up-flame": Trial(
        near, lambda c: finds(c, fires.flame(c.clear, c.seed, _LONG_AGO, share=0.05), "fire", 15, 0)
    ),
    "small-flame-day": _small_flame("day"),
    "small-flame-night": _small_flame("night"),
    "small-flame-infrared": _small_flame("infrared"),
    "unaltered": Trial(backdrops, lambda case: stays_quiet(case, case.clear)),
    "exposure": _nuisance(lighting.exposure_jumps, backdrops),
    "lights": _nuisance(lighting.lights_switching, near),
    "dusk": _nuisance(lighting.dusk, outdoors),
    "infrared": _nuisance(lighting.infrared_switch, lit, 1),
    "shake": _nuisance(lens.shake, backdrops, 1),
    "knocked": _nuisance(lens.knocked, lit, 2),
    "rain": _nuisance(lens.rain, outdoors, 1),
    "insects": _nuisance(lens.insects, lit),
    "cobwebs": _nuisance(lens.cobwebs, lit, 2),
    "headlights": _nuisance(lighting.headlights, outdoors, 2),
    "heat-lamps": _nuisance(lighting.heat_lamps, near, 1),
    "dust": _nuisance(lookalikes.dust, outdoors),
    "exhaust": _nuisance(lookalikes.exhaust, outdoors, 1),
    "signs": Trial(_twice(_some(near, 4, 2)), lambda c: stays_quiet(c, lookalikes.signs(c.clear, c.seed))),
    "screens": Trial(_some(near, _NUISANCE_CASES, 3), _screens),
    "orange-people": Trial(_with_people, _people),
    "one-event-real": Trial(
        _some(lambda clips: reels.one_a_scene(close_fires(clips)), 4), checks.one_real_fire
    ),
    "one-event-staged": Trial(_some(near, 2, 3), checks.one_staged_fire),
    "24-hours": Trial(_some(outdoors, 4, 1), day.quiet_day, slow=True),
}


def named(text: str) -> list[str]:
    """The trials in a comma-separated list, where `quick` and `all` stand for several."""
    groups = {"quick": [name for name, trial in TRIALS.items() if not trial.slow], "all": list(TRIALS)}
    words = text.casefold().replace(",", " ").split() or ["quick"]
    if unknown := [word for word in words if word not in TRIALS and word not in groups]:
        raise BadInput(f"there is no trial '{unknown[0]}'; choose from {', '.join([*groups, *TRIALS])}")
    return list(dict.fromkeys(name for word in words for name in groups.get(word, [word])))
