"""Cross-validation by site."""

from collections import Counter
from dataclasses import replace

from plumewatch_export.datasets import Clip, Data

FOLDS = 3


def fold(data: Data, number: int) -> Data:
    """The data with another third of its scenes as `val`. Fold 0 is its own split; photos keep theirs."""
    folds: dict[str, int] = {clip.scene: 0 for clip in data.clips if clip.split == "val"}
    dealt: Counter[tuple[str, int]] = Counter()
    scenes: dict[str, list[Clip]] = {}
    for clip in data.clips:
        scenes.setdefault(clip.scene, []).append(clip)
    # Largest scenes first, each to the fold that has the fewest clips of its sort.
    for scene, clips in sorted(scenes.items(), key=lambda item: (-len(item[1]), item[0])):
        if scene not in folds:
            sort = "lookout" if clips[0].is_lookout else "clear" if clips[0].is_clear else "close"
            folds[scene] = min(range(1, FOLDS), key=lambda other: dealt[sort, other])
            dealt[sort, folds[scene]] += len(clips)
    clips = [replace(clip, split="val" if folds[clip.scene] == number else "train") for clip in data.clips]
    return replace(data, clips=clips)
