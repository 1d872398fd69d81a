"""From marked footage to an overlay that loses no fire."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from plumewatch.arrays import Array
from plumewatch.bundle import Bundle
from plumewatch.detection.options import DEFAULT_REACH, Options
from plumewatch.detection.site import MOST_TAKEN, Site
from plumewatch.errors import BadInput, PlumewatchError
from plumewatch.model import FORMAT, Head, Model
from plumewatch.topics import check_name
from plumewatch.updates.release import MAX_ADAPTATION_BYTES
from plumewatch_export.adaptation.comparison import Comparison
from plumewatch_export.adaptation.fitting import FALSE_REACH, MISSED_REACH, fit_stages, place
from plumewatch_export.adaptation.footage import Footage, loaded
from plumewatch_export.adaptation.guard import Check, Guard, KeptFires, synthetic_trials
from plumewatch_export.adaptation.lessons import Case, Lesson, survey

_CAUTIONS = (0.0, 0.15, 0.3, 0.45)
"""Tried in turn until no fire is lost. With more, a lesson would hardly act."""
_ATTEMPTS = 2
"""The second learns from the synthetic fires that the first held back, and faces new ones."""
_FEWEST_FIRES = 3
"""With fewer to check against, losing none shows nothing."""


class LosesFires(PlumewatchError):
    """The lesson cannot be taught without the risk of missing a fire."""


@dataclass(frozen=True)
class Adaptation:
    overlay: bytes
    checks: list[Check]
    comparisons: list[Comparison]
    notes: list[str]


def adapt(
    model: Model,
    footages: Sequence[Footage],
    *,
    node: str,
    camera: str,
    options: Options | None = None,
    progress: Callable[[str], object] = lambda _: None,
) -> Adaptation:
    """Teach one camera. `options` are that camera's; any adaptation that `model` has is left out."""
    target = {"node": check_name(node), "camera": check_name(camera), "base": model.digest}
    if not any(footage.marks for footage in footages):
        raise BadInput("there is nothing to teach: mark a false alarm or a missed fire")
    options, notes = replace(options or Options(), reach=DEFAULT_REACH), list[str]()
    base = replace(
        model, reviewers={head: replace(each, site=None) for head, each in model.reviewers.items()}
    )
    progress("Reading the footage")
    footages = loaded(footages, notes)
    found = survey(base, footages, options)

    arrays, checks = dict[str, Array](), list[Check]()
    for head, lesson in found.lessons.items():
        if any(not case.mark.real or _was_missed(case, base, head) for case in lesson.cases):
            progress(f"Learning {' '.join(head)}")
            # Spinning BLAS threads cost more than they gain on matrices this small.
            with threadpool_limits(1):
                site, passed = _learn(base, head, lesson, options)
            arrays |= site
            checks += passed
            if not len(KeptFires.of(base, head, options).margins):
                notes.append(f"the bundle carries no real {' '.join(head)} to check the result against")
    if not arrays:
        raise BadInput(
            found.notes[0] if found.notes else "there is nothing to teach: the model finds every marked fire"
        )
    overlay = Bundle({"purpose": "adaptation", "format": FORMAT, **target}, arrays).to_bytes()
    if len(overlay) > MAX_ADAPTATION_BYTES:
        raise PlumewatchError(f"the adaptation takes {len(overlay)} bytes, more than a node accepts")

    progress("Comparing before and after")
    adapted = base.adapted(overlay)
    comparisons = [
        Comparison.of(footage, seen, (base, adapted), options)
        for footage, seen in zip(footages, found.seen, strict=True)
    ]
    notes += [*found.notes, *_unlearned(found.lessons, adapted)]
    for footage, comparison in zip(footages, comparisons, strict=True):
        burning = [box for mark in footage.marks if mark.real for box in mark.boxes]
        notes += [
            f"{footage.name}: a new {event.kind} alarm at {event.t:g} s; if it is false, mark it so"
            for event in comparison.gained
            if not any(box.gap(event.box) == 0 for box in burning)
        ]
    return Adaptation(overlay, checks, comparisons, list(dict.fromkeys(notes)))


def _was_missed(case: Case, model: Model, head: Head) -> bool:
    """Whether the base gathers evidence of the fire at less than the full rate."""
    reviewer = model.reviewers[head]
    return case.mark.real and all(each.judged(reviewer) < reviewer.rule.cap for each in case.examples[:2])


def _learn(
    model: Model, head: Head, lesson: Lesson, options: Options
) -> tuple[dict[str, Array], list[Check]]:
    base, name, what = model.reviewers[head], ".".join(head), " ".join(head)
    false = [case for case in lesson.cases if not case.mark.real]
    real = [case for case in lesson.cases if case.mark.real]
    missed = [case for case in real if _was_missed(case, model, head)]
    places = (
        place((box for case in false for box in case.boxes), FALSE_REACH),
        place((box for case in missed for box in case.mark.boxes), MISSED_REACH),
    )
    guard = Guard(base, KeptFires.of(model, head, options), [], real)
    for attempt in range(_ATTEMPTS):
        learned = [replace(trial, held_back=False) for trial in guard.trials]
        fresh = synthetic_trials(model, head, false, options, seed=attempt) if false else []
        guard = replace(guard, trials=learned + fresh)
        if not (stages := fit_stages(lesson, guard, places[0])):
            raise BadInput(f"there are too few examples to tell {what} from the rest; add more footage")
        for caution in _CAUTIONS:
            arrays = Site(stages, *places, caution).to_arrays(name)
            # Judge the integers that the node will get.
            checks = guard.checks(replace(base, site=Site.from_arrays(arrays, name, model.sizes)))
            if false and sum(check.found for check in checks) < _FEWEST_FIRES:
                raise LosesFires(
                    f"refused: the model finds too little {what} there to check a result against"
                )
            if all(check.kept == check.found for check in checks):
                return arrays, checks
    lost = [f"{found - kept} of {found} cases of {sort}" for sort, found, kept in checks if kept < found]
    raise LosesFires(
        f"refused: the result would lose {' and '.join(lost)}. Check that nothing marked false is a fire"
    )


def _unlearned(lessons: dict[Head, Lesson], adapted: Model) -> Iterator[str]:
    for head, lesson in lessons.items():
        for case in lesson.cases:
            margins = [each.judged(adapted.reviewers[head]) for each in case.examples or case.varied]
            where = f"{case.footage.name}: the {case.mark}"
            if case.mark.real:
                if max(margins) <= 0:
                    yield f"{where} is still not found; only training can teach it"
            elif sum(margin > 0 for margin in margins) > len(margins) / 2:
                strong = case.strongest.region.margin > MOST_TAKEN
                cause = "too strong" if strong else "too like a fire"
                yield f"{where} is {cause} to remove; an ignore polygon can silence its place"
