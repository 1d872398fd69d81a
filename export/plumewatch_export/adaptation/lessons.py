"""Sorting the regions in a camera's footage by what its marks say of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from plumewatch.arrays import Array, Frame
from plumewatch.boxes import Box
from plumewatch.detection.options import Options
from plumewatch.detection.pace import PACES
from plumewatch.detection.regions import Region
from plumewatch.detection.site import FAINT_FLOOR, STRONG
from plumewatch.model import Head, Model
from plumewatch_export.adaptation.footage import Footage, Mark
from plumewatch_export.adaptation.looks import Example, Look, looks
from plumewatch_export.adaptation.variations import variations

_VARIED_FRAMES = 400
_TROUBLESOME = -0.5
"""The margin from which a false region is worth teaching, if its mark has any such."""
_BACKDROP_LOOKS = 12
_UNNOTICED_LOOKS = 20
"""For so many before its mark, a fire may be burning already."""


@dataclass
class Case:
    """What one mark says about one of the network's outputs."""

    footage: Footage
    mark: Mark
    examples: list[Example] = field(default_factory=list)
    varied: list[Example] = field(default_factory=list)
    """From variations on the footage."""

    @property
    def strongest(self) -> Example:
        return max(self.examples + self.varied, key=lambda example: example.region.margin)

    @property
    def too_strong(self) -> bool:
        """Whether it is a false alarm that no lesson could remove. Most such are real fires."""
        margins = [each.region.margin for each in self.examples if each.region.margin > 0]
        return not self.mark.real and sum(margin >= STRONG for margin in margins) > len(margins) / 2

    @property
    def boxes(self) -> list[Box]:
        least = min(_TROUBLESOME, self.strongest.region.margin)
        seen = [each.region.box for each in self.examples + self.varied if each.region.margin >= least]
        return [*seen, *self.mark.boxes]

    def backdrop(self, head: Head) -> list[Frame]:
        """The frames that led up to the strongest example, one for each look."""
        pace, end = PACES[head[0]], self.strongest.t
        frames: list[Frame] = []
        due = end
        for t, frame in reversed(list(self.footage.frames)):
            if end - 2 * pace.memory <= t <= due and (not frames or frame.shape == frames[0].shape):
                frames.append(frame)
                due = t - 0.7 * pace.period
        return frames[:_BACKDROP_LOOKS][::-1]


@dataclass
class Lesson:
    cases: list[Case] = field(default_factory=list)
    unlabelled: list[Example] = field(default_factory=list)
    everyday: list[Example] = field(default_factory=list)
    """The unlabelled regions that cannot be part of a later fire in a marked footage."""
    quiet: list[Example] = field(default_factory=list)
    """Weak regions far from any real fire: what a missed one has to be told from."""

    def examples(self, real: bool) -> list[Example]:
        return [each for case in self.cases if case.mark.real == real for each in case.examples + case.varied]


@dataclass
class Survey:
    lessons: dict[Head, Lesson]
    """For the outputs that respond at a mark."""
    seen: list[list[tuple[Head, Example]]]
    """For each footage, every region that a node would review, and those at real marks."""
    notes: list[str]
    """On the marks that can teach nothing."""


def survey(model: Model, footages: Sequence[Footage], options: Options) -> Survey:
    lessons, result = defaultdict[Head, Lesson](Lesson), Survey({}, [], [])
    marked_frames = sum(len(list(footage.frames)) for footage in footages if footage.marks)
    repeats = _VARIED_FRAMES // max(marked_frames, 1)
    real = [mark for footage in footages for mark in footage.marks if mark.real]
    for footage in footages:
        cases: list[dict[Head, Case]] = [{} for _ in footage.marks]
        result.seen.append(seen := [])
        for look in looks(model, footage.frames, options):
            examples = {region: look.example(region) for region in look.regions()}
            unclaimed = dict(examples)
            for case, region in _claims(look, footage, cases):
                case.examples.append(example := examples.get(region) or look.example(region))
                unclaimed.pop(region, None)
                if case.mark.real:
                    examples[region] = example
            seen += [(look.head, example) for example in examples.values()]
            # The fit takes what is unlabelled for no fire, and a fire outlasts its mark.
            burning = _blocks(real, look.margins.shape)
            unlabelled = [example for region, example in unclaimed.items() if not burning[region.peak]]
            lessons[look.head].unlabelled += unlabelled
            if all(mark.t is not None and look.t < mark.t and not mark.real for mark in footage.marks):
                lessons[look.head].everyday += unlabelled
            lessons[look.head].quiet += _quiet(look, footage, real)
        for look in variations(model, footage, options, repeats):
            for case, region in _claims(look, footage, cases):
                case.varied.append(look.example(region))
        for mark, by_head in zip(footage.marks, cases, strict=True):
            if obstacle := _obstacle(mark, list(by_head.values())):
                result.notes.append(f"{footage.name}: the {mark} {obstacle}")
                continue
            best = max(case.strongest.region.margin for case in by_head.values())
            for head, case in by_head.items():
                if case.strongest.region.margin >= min(_TROUBLESOME, best):
                    lessons[head].cases.append(case)
    result.lessons = {head: lesson for head, lesson in lessons.items() if lesson.cases}
    return result


def _obstacle(mark: Mark, cases: list[Case]) -> str | None:
    if any(case.too_strong for case in cases):
        return "is too strong to remove; if it is surely no fire, an ignore polygon can silence its place"
    if cases:
        return None
    if mark.real:
        return "gets no response from the network, so only training can teach it"
    return "gets no response from the network at this sensitivity, so there is nothing to remove"


def _claims(look: Look, footage: Footage, cases: list[dict[Head, Case]]) -> Iterator[tuple[Case, Region]]:
    """The regions that each mark speaks of. Where a real and a false mark overlap, the real one counts."""
    pace, kind, grid = PACES[look.head[0]], look.head[1], look.margins.shape
    speaking = [pair for pair in zip(footage.marks, cases, strict=True) if pair[0].covers(pace, kind, look.t)]
    burning = _blocks([mark for mark, _ in speaking if mark.real], grid)
    regions = look.regions()
    for mark, by_head in speaking:
        blocks = mark.blocks(grid) if mark.real else mark.blocks(grid) & ~burning
        claimed = [region for region in regions if blocks[region.peak]]
        if not claimed and (weak := look.best(blocks)) and weak.margin > FAINT_FLOOR:
            claimed = [weak]
        for region in claimed:
            yield by_head.setdefault(look.head, Case(footage, mark)), region


def _quiet(look: Look, footage: Footage, real: list[Mark]) -> list[Example]:
    if not (marks := [mark for mark in real if mark.kind == look.head[1]]):
        return []
    burning = _blocks(marks, look.margins.shape)
    around = cv2.dilate(burning.view(np.uint8), np.ones((7, 7), np.uint8)) > 0
    weak = [(look.best(~around), 0.0)]
    unlit_before = look.t + _UNNOTICED_LOOKS * PACES[look.head[0]].period
    if not any(mark.real and (mark.t or 0) < unlit_before for mark in footage.marks):
        weak.append((look.best(burning), FAINT_FLOOR - 1))
    return [look.example(region) for region, limit in weak if region and region.margin < limit]


def _blocks(marks: list[Mark], grid: tuple[int, ...]) -> Array:
    blocks: Array = np.any([np.zeros(grid, bool), *(mark.blocks(grid) for mark in marks)], axis=0)
    return blocks
