"""Figures pooled over folds, for the whole detector and with parts of it switched off."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from plumewatch.arrays import Array
from plumewatch.detection.detector import Detector
from plumewatch.detection.network import Network
from plumewatch.detection.scene import NO_CHANGE, View
from plumewatch.errors import BadInput
from plumewatch.model import Model
from plumewatch_export.datasets import Clip, Data
from plumewatch_export.datasets.folds import fold
from plumewatch_export.evaluation.clip_scores import ClipFigures, score_clips
from plumewatch_export.evaluation.text import as_duration, as_table
from plumewatch_export.evaluation.watching import Watched, cached_model, in_parallel, watch_clip

WHOLE = "whole detector"
ABLATIONS = {
    "network alone": ("screen", "verifier", "motion"),
    "+ screen (Semi-MHKS)": ("verifier", "motion"),
    "+ verifier (SNSPDA, STLCA)": ("motion",),
    WHOLE: (),
    "whole, Gabor maps blanked": ("gabor",),
}


class _WithoutGabor(Network):
    def _gabor_input(self, view: View) -> Array:
        return np.full_like(super()._gabor_input(view), NO_CHANGE)


def cross_validate(data: Data, models: Sequence[Path], variants: Sequence[str]) -> dict[str, ClipFigures]:
    """Each model watches the clips of its own fold."""
    jobs = []
    for number, model in enumerate(models):
        held_out = fold(data, number).only("val").clips
        trained_on = cached_model(model).bundle.manifest.get("provenance", {}).get("scenes", ())
        if seen := {clip.scene for clip in held_out} & set(trained_on):
            raise BadInput(f"{model}: it was trained on {min(seen)}, which fold {number} holds out")
        jobs += [(model, clip) for clip in held_out]
    watched = []
    for result in in_parallel(partial(_watch, variants), jobs, "clip", 1):
        if isinstance(result, BadInput):
            raise result
        watched.append(result)
    clips = [clip for _, clip in jobs]
    return {
        name: score_clips(clips, [run.events for run in runs], [run.seconds for run in runs])
        for name, runs in zip(variants, zip(*watched, strict=True), strict=True)
    }


def _watch(variants: Sequence[str], job: tuple[Path, Clip]) -> list[Watched]:
    return [
        watch_clip(Detector(_without(cached_model(job[0]), ABLATIONS[name])), job[1]) for name in variants
    ]


def _without(model: Model, parts: Sequence[str]) -> Model:
    if "gabor" in parts:
        graphs = model.bundle.networks
        return replace(model, networks={pace: _WithoutGabor(graph) for pace, graph in graphs.items()})
    silenced = dict.fromkeys(parts, 0.0)
    reviewers = {
        head: replace(each, rule=replace(each.rule, **silenced)) for head, each in model.reviewers.items()
    }
    return replace(model, reviewers=reviewers)


def ablation_table(figures: dict[str, ClipFigures]) -> str:
    header = [
        "",
        "Plumes",
        "Delay",
        "Lookout false",
        "Close fires",
        "Flame delay",
        "Clear false",
        "False events",
    ]
    rows = [
        [
            name,
            str(each.lookout_found),
            as_duration(each.lookout_delay_s),
            str(each.lookout_false),
            str(each.close_found),
            as_duration(each.flame_delay_s),
            str(each.clear_false),
            str(each.false_alarm_rates["all"].events),
        ]
        for name, each in figures.items()
    ]
    return as_table([header, *rows])
