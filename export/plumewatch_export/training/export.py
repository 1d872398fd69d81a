"""Checking the integer network against the float one, and packing the bundle."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from plumewatch.arrays import Array
from plumewatch.bundle import Bundle
from plumewatch.detection.emphasis import emphasised
from plumewatch.detection.network import LOGIT_STEP, LOGIT_ZERO, Network
from plumewatch.detection.pace import FAR, NEAR, PACES
from plumewatch.detection.picture import work_picture
from plumewatch.detection.scene import Scene, View
from plumewatch.errors import PlumewatchError
from plumewatch.model import FORMAT
from plumewatch.model_checks import PREPROCESSING
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch_export.training.network import GaborNetwork
from plumewatch_export.training.recipe import RULES
from plumewatch_export.training.samples.corpus import Corpus

MOST_MEAN_ERROR = 0.35
"""In logits, over each frame's best block for each output."""
MOST_FLIPS = 0.01
"""The share of those on which the two networks plainly disagree."""
_PLAIN = 0.5
_FRAMES_PER_SHELF = 20


def real_views(corpus: Corpus) -> Iterator[View]:
    """Whole, unaltered frames from every kind of footage."""
    for shelf in (corpus.clear_photos, corpus.smoke_photos, corpus.flame_photos):
        for reel in shelf[:: len(shelf) // _FRAMES_PER_SHELF + 1]:
            yield View.of_photo(work_picture(reel.frames[0]))
    for shelf in (corpus.clear_lookouts, corpus.plumes, corpus.clear_clips, corpus.fire_clips):
        for reel in shelf[:: len(shelf) // _FRAMES_PER_SHELF + 1]:
            pace = FAR if reel.sparse else NEAR
            earlier, later = (work_picture(reel.frames[at]) for at in (max(-4, -len(reel.frames)), -1))
            view = Scene(pace, earlier, 0).look(later, pace.period)
            yield emphasised(view) if pace is FAR else view


@torch.no_grad()
def check_agreement(exact: GaborNetwork, integer: Network, views: list[View]) -> dict[str, float]:
    wanted = np.array(
        [exact(torch.from_numpy(view.stacked()[None]))[0].amax((1, 2)).numpy() for view in views]
    )
    got = (
        np.array([integer.respond(view).scores.max(axis=(0, 1)) for view in views], float) - LOGIT_ZERO
    ) * LOGIT_STEP
    # Far from zero, an error changes no decision.
    error = float(np.abs(got.clip(-6, 6) - wanted.clip(-6, 6)).mean())
    flips = float(((got * wanted < 0) & (np.abs(got - wanted) > 2 * _PLAIN)).mean())
    if not (error <= MOST_MEAN_ERROR and flips <= MOST_FLIPS):
        raise PlumewatchError(
            f"the int8 network is not the float one: on {len(views)} frames its logits are {error:.2f} off "
            f"(at most {MOST_MEAN_ERROR}) and {flips:.1%} of decisions differ (at most {MOST_FLIPS:.0%}); "
            "no bundle was written"
        )
    return {"frames": len(views), "mean_logit_error": round(error, 4), "flipped_share": round(flips, 4)}


def pack(graphs: Mapping[str, bytes], arrays: Mapping[str, Array], provenance: Mapping[str, Any]) -> bytes:
    scenery = SyntheticScene(smoke_at=0, fire_at=0, size=(96, 64))
    before, after = (work_picture(scenery.frame(t), area=96 * 64) for t in (2, 3))
    view = Scene(NEAR, before, 2).look(after, 3)
    scores = np.stack([Network(graphs[pace]).respond(view).scores for pace in PACES])
    self_test = {"self_test.view": np.stack(view), "self_test.scores": scores}
    weights = [graphs[pace] for pace in PACES] + [arrays[name].tobytes() for name in sorted(arrays)]
    learned = hashlib.sha256(b"".join(weights) + repr(RULES).encode())
    manifest = {
        "purpose": "model",
        "format": FORMAT,
        "version": learned.hexdigest()[:10],
        "preprocessing": PREPROCESSING,
        "rules": {".".join(head): asdict(rule) for head, rule in RULES.items()},
        "self_test": {"tolerance": 3},
        "provenance": dict(provenance),
    }
    return Bundle(manifest, {**arrays, **self_test}, dict(graphs)).to_bytes()
