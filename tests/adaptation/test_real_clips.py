"""The figures of docs/adapt.md: pytest -m heavy -s tests/adaptation/test_real_clips.py

The clear stretch of each lookout and each val clip is cut in two. The first half teaches; the rest, with any
plume, is the test. PLUMEWATCH_MODEL names a bundle that has not seen the val clips.
"""

import math
import os
import time
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest

from plumewatch import Detector, Options, load_model
from plumewatch.drawing import fit
from plumewatch.errors import PlumewatchError
from plumewatch.node.ring import Ring
from plumewatch_export.adaptation import Footage, Mark, adapt
from plumewatch_export.adaptation.comparison import alarms
from plumewatch_export.adaptation.footage import DENSE_FRAMES
from plumewatch_export.adaptation.looks import looks
from plumewatch_export.datasets import load_datasets

# The shipped model raises too few false alarms at the default sensitivity to measure anything.
OPTIONS = Options(sensitivity=1.0)
FEWEST_SUSPECTS = 3


def shots_of(clip):
    shots = []
    for t, frame, _ in clip.frames(lambda t: bool(shots) and t - shots[-1][0] < 0.48, 640):
        shots.append((t, fit(frame, 640)))
    return shots


def whole_clip(model, early):
    """As `adapt --false` is told."""
    return [Footage("early", early, [Mark()])] if len(suspects(model, early)) >= FEWEST_SUSPECTS else []


def lead_ups(model, early):
    """As the console is told: the JPEGs that a node keeps of each alarm, and its ring."""

    def decoded(kept):
        return [(t, cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)) for t, jpeg in kept]

    detector, ring, footage = Detector(model, OPTIONS), Ring(), []
    for t, frame in early:
        events = detector.update(frame, t)
        ring.add(frame, t, detector.block_scores.values())
        for event in events:
            if event.event == "started":
                mark = Mark(event.kind, boxes=[event.box])
                footage.append(Footage("alarm", decoded(ring.lead_up(frame, t)), [mark]))
    return footage and [*footage, Footage("ring", decoded(ring.sparse))]


def suspects(model, shots):
    """Every region that gathers evidence."""
    return [
        (look.head, example)
        for look in looks(model, shots, OPTIONS)
        for region in look.regions()
        if (example := look.example(region)).judged(model.reviewers[look.head]) > 0
    ]


def at_taught_place(adapted, kind, box):
    sites = [each.site for head, each in adapted.reviewers.items() if each.site and head[1] == kind]
    return any(site.false_place[box.slices(*site.false_place.shape)].min() == 255 for site in sites)


def taught_everywhere(adapted):
    """The worst case for a plume: that it rises just where the false alarms were."""
    reviewers = {
        head: replace(each, site=replace(each.site, false_place=np.full_like(each.site.false_place, 255)))
        for head, each in adapted.reviewers.items()
        if each.site
    }
    return replace(adapted, reviewers={**adapted.reviewers, **reviewers})


def plume_delay(model, clip, later):
    """Minutes. By the box nearest in time, since a grown plume's box also takes in false alarms on cloud."""

    def touches(event):
        nearest = min((t for t in clip.boxes if clip.boxes[t]), key=lambda t: abs(t - event.t))
        return any(box.gap(event.box) <= 0.02 for box in clip.boxes[nearest])

    events = (event for event in alarms(model, later, OPTIONS) if event.t >= clip.onset_s)
    found = (event.t for event in events if event.kind == "smoke" and touches(event))
    return (next(found, math.inf) - clip.onset_s) / 60


def measure(model, adapted, clip, clear, later):
    figures = Counter(clips=1)
    regions = suspects(model, clear)
    for when, each in (("before", model), ("after", adapted)):
        for event in alarms(each, clear, OPTIONS):
            figures[f"alarms {when}"] += 1
            figures[f"alarms there {when}"] += at_taught_place(adapted, event.kind, event.box)
        for head, example in regions:
            if example.judged(each.reviewers[head]) > 0:
                figures[f"regions {when}"] += 1
                figures[f"regions there {when}"] += at_taught_place(adapted, head[1], example.region.box)
    models = (model, adapted, taught_everywhere(adapted))
    return figures, [plume_delay(each, clip, later) for each in models] if clip.union else None


def changes(figures):
    names = ("alarms", "alarms there", "regions", "regions there")
    return ", ".join(f"{name} {figures[f'{name} before']} -> {figures[f'{name} after']}" for name in names)


@pytest.mark.heavy
@pytest.mark.timeout(1800)
def test_taught_false_alarms_go_from_later_footage_and_plumes_stay(real_data):
    cv2.setNumThreads(1)
    model = load_model(os.environ.get("PLUMEWATCH_MODEL"))
    totals, plumes, costs = {way: Counter() for way in (whole_clip, lead_ups)}, [], []
    print(f"\nModel {model.version} at sensitivity {OPTIONS.sensitivity}; 'there' is at a taught place")
    for clip in load_datasets([real_data / "clips"]).clips:
        if clip.camera != "fixed" or not clip.clear_at(0) or not (clip.split == "val" or clip.is_lookout):
            continue
        shots = shots_of(clip)
        onset = math.inf if clip.is_clear else clip.onset_s
        cut = min(sum(t < onset for t, _ in shots) // 2, 2 * DENSE_FRAMES)
        early, later = shots[:cut], shots[cut:]
        for way, total in totals.items():
            if not (footage := way(model, early)):
                continue
            began = time.process_time()
            try:
                result = adapt(model, footage, node="node", camera="camera", options=OPTIONS)
            except PlumewatchError as error:
                print(f"{clip.name} ({clip.split}), {way.__name__}: {error}")
                total["refused"] += 1
                continue
            costs.append((time.process_time() - began, len(result.overlay)))
            clear = [shot for shot in later if shot[0] < onset]
            figures, delays = measure(model, model.adapted(result.overlay), clip, clear, later)
            total.update(figures)
            plumes += [delays] if delays and math.isfinite(delays[0]) else []
            plume = f"; plume after {np.round(delays, 1)} min" if delays else ""
            print(f"{clip.name} ({clip.split}), {way.__name__}: {changes(figures)}{plume}", flush=True)

    for way, total in totals.items():
        print(f"ALL, {way.__name__}: {total['clips']} clips, {total['refused']} refused, {changes(total)}")
    before, after, worst = np.array(plumes).T
    for name, delays in (("as taught", after), ("were it taught everywhere", worst)):
        found, late = np.isfinite(delays), delays > before
        lateness = np.round(np.sort((delays - before)[late & found]), 1)
        print(f"PLUMES, {name}: {found.sum()} of {len(before)} still found; later by {lateness} min")
    seconds, sizes = np.array(costs).T
    print(f"COST: median {np.median(seconds):.0f} s, most {seconds.max():.0f} s; {sizes.max() / 1000:.0f} KB")

    assert np.isfinite(after).all()
    for total in totals.values():
        assert total["regions there after"] <= total["regions there before"] / 2
        assert total["alarms after"] <= total["alarms before"]
