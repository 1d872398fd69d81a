"""The training footage, decoded once and held in memory with its labels."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from tqdm import tqdm

from plumewatch.arrays import Array, Frame
from plumewatch.boxes import Box
from plumewatch.detection.matching import exposure_change
from plumewatch.detection.pace import NEAR_LONGEST_GAP
from plumewatch.detection.picture import WORK_AREA, shrink
from plumewatch.events import KINDS
from plumewatch_export.datasets import Clip, Data, Mask, Still
from plumewatch_export.training.samples.labels import CLEAR, SOMEWHERE, SURE, UNKNOWN, flame_coloured

_SHORTEST_STEP = 0.16
_MOST_FRAMES = 600
"""Of one clip: about 100 s of video, at most half of it from before the fire starts."""
_EARLY_LOOKS = 14
_SETTLED_LOOKS = 4


@dataclass
class Reel:
    """Frames of one view in time order. A photo is a reel of one frame."""

    group: str
    frames: list[Frame]
    times: list[float]
    labels: list[Array | None]
    """Per frame: height × width × kinds, or None if all is clear."""
    sparse: bool = False
    """Frames are too far apart to show flicker."""

    @cached_property
    def horizon(self) -> Array:
        """For each column, the row where the picture darkens most from above to below."""
        height, width = self.frames[0].shape[:2]
        blue = cv2.resize(self.frames[0][..., 0], (16, 120), interpolation=cv2.INTER_AREA).astype(np.float32)
        drop = cv2.blur(blue[:-6] - blue[6:], (3, 3))[20:100]
        rows = cv2.medianBlur((drop.argmax(axis=0) + 23).astype(np.uint8)[None], 5)
        return np.ravel(cv2.resize(rows.astype(np.float32) * height / 120, (width, 1)))


@dataclass
class Corpus:
    clear_lookouts: list[Reel] = field(default_factory=list)
    plumes: list[Reel] = field(default_factory=list)
    clear_clips: list[Reel] = field(default_factory=list)
    fire_clips: list[Reel] = field(default_factory=list)
    clear_photos: list[Reel] = field(default_factory=list)
    smoke_photos: list[Reel] = field(default_factory=list)
    flame_photos: list[Reel] = field(default_factory=list)
    young_plumes: list[tuple[str, list[Array]]] = field(default_factory=list)
    """By group: what a real plume added to its background in each of its first frames."""

    @property
    def backdrops(self) -> list[Reel]:
        return self.clear_photos or self.clear_clips or self.clear_lookouts

    def only(self, wanted: Callable[[str], bool]) -> "Corpus":
        """The part whose groups are wanted."""
        shelves = {name: shelf for name, shelf in vars(self).items() if name != "young_plumes"}
        return Corpus(
            **{name: [reel for reel in shelf if wanted(reel.group)] for name, shelf in shelves.items()},
            young_plumes=[plume for plume in self.young_plumes if wanted(plume[0])],
        )


def load_corpus(data: Data) -> Corpus:
    corpus = Corpus()
    for clip in tqdm(data.clips, "Reading clips", unit="clip"):
        _shelve_clip(corpus, clip)
    for still in tqdm(data.stills, "Reading photos", unit="photo", mininterval=1):
        shelf = (
            corpus.flame_photos
            if still.shows("fire")
            else corpus.smoke_photos
            if still.shows("smoke")
            else corpus.clear_photos
        )
        # A photo without one kind, and unlabelled for the other, is no use as a backdrop.
        if shelf is not corpus.clear_photos or still.is_clear:
            shelf.append(_photo(still))
    return corpus


def _at_most(frame: Frame, area: float) -> Frame:
    scale = min(1.0, math.sqrt(area / (frame.shape[0] * frame.shape[1])))
    return shrink(frame, (max(round(frame.shape[1] * scale), 1), max(round(frame.shape[0] * scale), 1)))


def _photo(still: Still) -> Reel:
    frame = _at_most(still.read(), 1.5 * WORK_AREA)
    if still.is_clear:
        return Reel(still.group, [frame], [0.0], [None])
    label = np.full((*frame.shape[:2], len(KINDS)), UNKNOWN, np.uint8)
    for index, kind in enumerate(KINDS):
        marked = still.mask(kind, *frame.shape[:2])
        if marked is None:
            continue
        label[..., index] = np.where(marked, SOMEWHERE, CLEAR)
        if kind == "fire" or isinstance(still.labels[kind], Mask):
            inside = marked & (flame_coloured(frame) > 0.5) if kind == "fire" else marked
            side = 5 if kind == "fire" else 17
            label[cv2.erode(inside.astype(np.uint8), np.ones((side, side), np.uint8)) > 0, index] = SURE
    return Reel(still.group, [frame], [0.0], [label])


def _shelve_clip(corpus: Corpus, clip: Clip) -> None:
    times: list[float] = []
    frames: list[Frame] = []
    boxes: list[list[Box] | None] = []
    for t, frame, marked in clip.frames(skips=lambda t: bool(times) and t - times[-1] < _SHORTEST_STEP):
        size = frames[0].shape[1::-1] if frames else _at_most(frame, 4 * WORK_AREA).shape[1::-1]
        times.append(t)
        frames.append(shrink(frame, size))
        boxes.append(marked)
        if marked == [] and not clip.is_clear and len(frames) > _MOST_FRAMES // 2:
            del times[0], frames[0], boxes[0]
        if len(frames) >= _MOST_FRAMES:
            break
    if len(frames) < 2:
        return
    sparse = (times[-1] - times[0]) / (len(times) - 1) > NEAR_LONGEST_GAP
    onset = next((index for index, marked in enumerate(boxes) if marked != []), len(frames))
    if onset >= _SETTLED_LOOKS:
        clear = Reel(clip.scene, frames[:onset], times[:onset], [None] * onset, sparse)
        (corpus.clear_lookouts if sparse else corpus.clear_clips).append(clear)
    if onset == len(frames):
        return
    if clip.union and clip.smoke == "yes":
        _shelve_plume(corpus, Reel(clip.scene, frames, times, [], sparse), boxes, onset, clip.union)
    elif not sparse and len(frames) - onset > 1 and "yes" in (clip.smoke, clip.fire):
        burning = frames[onset:]
        corpus.fire_clips.append(Reel(clip.scene, burning, times[onset:], _unboxed_labels(clip, burning)))


def _shelve_plume(corpus: Corpus, reel: Reel, boxes: list[list[Box] | None], onset: int, union: Box) -> None:
    shape = reel.frames[0].shape[:2]
    for marked in boxes:
        label = np.full((*shape, len(KINDS)), CLEAR if marked else UNKNOWN, np.uint8)
        # Boxes leave out thin smoke downwind, and say nothing of flame at the root.
        label[_grown(union, 0.08).slices(*shape)] = UNKNOWN
        for box in marked or ():
            label[(*box.slices(*shape), 0)] = SOMEWHERE
        reel.labels.append(None if marked == [] else label)
    corpus.plumes.append(reel)

    early = [box for marked in boxes[: onset + _EARLY_LOOKS] for box in marked or ()]
    if onset >= _SETTLED_LOOKS and early:
        corpus.young_plumes.append((reel.group, _lift_plume(reel, onset, early)))


def _lift_plume(reel: Reel, onset: int, boxes: list[Box]) -> list[Array]:
    """Cut the plume from its background, and label the frames where it shows before its first box."""
    shape = reel.frames[0].shape[:2]
    extent = boxes[0]
    for box in boxes:
        extent = extent.union(box)
    place = _grown(extent, 0.015).slices(*shape)
    around = _grown(extent, 0.1).slices(*shape)
    before: Array = np.stack(reel.frames[onset - _SETTLED_LOOKS : onset]).astype(np.float32).mean(axis=0)
    first = np.zeros(shape, bool)
    first[boxes[0].slices(*shape)] = True
    added = []
    for index in range(onset, min(onset + _EARLY_LOOKS, len(reel.frames))):
        frame = reel.frames[index]
        gain, _ = exposure_change(before[around][None, ..., 1], frame[around][None, ..., 1])
        change = frame[place] / np.float32(gain) - before[place]
        change -= np.median(frame[around] / np.float32(gain) - before[around], axis=(0, 1))
        contrast = np.abs(cv2.GaussianBlur(change.mean(axis=2), (0, 0), 2))
        window = cv2.blur(np.pad(np.ones(np.maximum(np.array(contrast.shape) - 8, 0), np.float32), 4), (7, 7))
        window = cv2.resize(window, contrast.shape[::-1])
        added.append(change * (np.clip(contrast / 2 - 1, 0, 1) * window)[..., None])
        label = reel.labels[index]
        if label is not None and np.count_nonzero((contrast > 5) & first[place]) >= 30:
            label[first, 0] = SOMEWHERE
    return added


def _grown(box: Box, margin: float) -> Box:
    return Box(box.left - margin, box.top - margin, box.right + margin, box.bottom + margin)


def _unboxed_labels(clip: Clip, frames: list[Frame]) -> list[Array | None]:
    """Labels from a clip's yes or no alone: flame is somewhere among the warm pixels that flicker."""
    labels: list[Array | None] = []
    for frame, other in zip(frames, frames[1:] + frames[-2:-1], strict=False):
        label = np.full((*frame.shape[:2], len(KINDS)), UNKNOWN, np.uint8)
        flickers = cv2.blur(cv2.absdiff(frame, other)[..., 1], (9, 9)) > 6
        flame = ((flame_coloured(frame) > 0.4) & flickers & (clip.fire == "yes")).astype(np.uint8)
        if clip.smoke == "yes":
            label[cv2.dilate(flame, np.ones((25, 25), np.uint8)) == 0, 0] = SOMEWHERE
        if np.count_nonzero(flame) >= 20:
            label[flame > 0, 1] = SOMEWHERE
        elif clip.fire == "no":
            label[..., 1] = CLEAR
        labels.append(label)
    return labels
