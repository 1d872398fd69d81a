"""The bounds on an adaptation's say, with stages that are certain of everything."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch import load_model
from plumewatch.boxes import Box
from plumewatch.bundle import Bundle
from plumewatch.detection.network import HEADS, LOGIT_STEP, LOGIT_ZERO, Response
from plumewatch.detection.regions import find_regions
from plumewatch.detection.scene import View
from plumewatch.detection.site import MOST_GIVEN, MOST_TAKEN, SLOWEST, STRONG, Site
from plumewatch.detection.stages import Stages
from plumewatch.detection.verifier import Verifier
from plumewatch.errors import BadInput
from plumewatch.features.decisions import Bilinear, TwoLevelRule
from plumewatch_export.adaptation.fitting import place

MODEL = load_model()
HEAD = ("far", "smoke")
BASE = MODEL.reviewers[HEAD]
VIEW = View.of_photo(np.random.default_rng(0).integers(256, size=(3, 240, 320), dtype=np.uint8))
THERE, ELSEWHERE = (6, 8), (25, 35)
PLACE = place([Box(0.1, 0.1, 0.3, 0.3)], 0.1)


def site(screen, verifier):
    (rows, channels), one = MODEL.sizes.matrix, np.ones(1)
    labels = np.array([verifier] * 8 + [-verifier])
    rule = TwoLevelRule(one, one, np.ones((1, 1)), 0 * one, 9.0 * verifier, 1.0, np.ones((9, 1)), labels)
    judge = Verifier(np.zeros((1, MODEL.sizes.descriptor)), one, rule)
    return Site(Stages(Bilinear(np.zeros(rows), np.zeros(channels), 9.0 * screen), judge), PLACE, PLACE, 0.0)


def overlay(arrays):
    return Bundle({"purpose": "adaptation", "format": 1, "base": MODEL.digest}, arrays).to_bytes()


def reviewer(screen, verifier):
    return MODEL.adapted(overlay(site(screen, verifier).to_arrays("far.smoke"))).reviewers[HEAD]


DOUBTER, BELIEVER = reviewer(-1, -1), reviewer(1, 1)


def seen(blocks):
    scores = np.zeros((30, 40, len(HEADS)), np.uint8)
    for block, margin in blocks.items():
        scores[block] = LOGIT_ZERO + round(margin / LOGIT_STEP)
    response = Response(scores, np.zeros((30, 40, MODEL.sizes.matrix[1]), np.uint8))
    return response.logits(*HEAD), response


def judged(reviewer, blocks, verify=True):
    margins, response = seen(blocks)
    region = find_regions(margins, -1)[0]
    return region.margin + reviewer.opinion(region, VIEW, response, verify)


@given(st.floats(-0.8, 15), st.tuples(st.integers(0, 29), st.integers(0, 39)))
def test_say_is_bounded(margin, block):
    usual = judged(BASE, {block: margin})
    assert usual - MOST_TAKEN - 1e-4 <= judged(DOUBTER, {block: margin}) <= usual + 1e-4
    assert usual - 1e-4 <= judged(BELIEVER, {block: margin}) <= usual + MOST_GIVEN + 1e-4


@given(st.floats(STRONG, 15))
def test_strong_lasting_response_is_only_delayed(margin):
    evidence = BASE.rule.evidence(judged(DOUBTER, {THERE: margin}), SLOWEST * BASE.rule.haste)
    assert evidence >= 1 - 1e-6


@pytest.mark.parametrize("verify", [True, False])
def test_false_alarm_does_not_get_past_in_a_busy_frame(verify):
    assert judged(DOUBTER, {THERE: 2}, verify) == pytest.approx(judged(BASE, {THERE: 2}, verify) - MOST_TAKEN)


def test_nothing_changes_away_from_the_place():
    assert judged(DOUBTER, {ELSEWHERE: 1}) == judged(BELIEVER, {ELSEWHERE: 1}) == judged(BASE, {ELSEWHERE: 1})


@pytest.mark.parametrize("stages", [(1, -1), (-1, 1)])
def test_nothing_changes_where_screen_and_verifier_disagree(stages):
    assert judged(reviewer(*stages), {THERE: 1}) == judged(BASE, {THERE: 1})


def test_plume_that_joins_a_stronger_false_alarm_keeps_its_own_margin():
    blocks = {(6, column): 2.5 for column in range(9, 30)} | {THERE: 3}
    assert judged(DOUBTER, blocks) == pytest.approx(judged(BASE, blocks) - 0.5)


def test_faint_region_is_followed_only_where_a_fire_was_missed_and_only_if_like_one():
    def faint(reviewer, block):
        margins, response = seen({block: -1.5})
        return [region.peak for region in reviewer.faint_regions(margins, -1, VIEW, response)]

    assert faint(BELIEVER, THERE) == [THERE]
    assert faint(BELIEVER, ELSEWHERE) == faint(DOUBTER, THERE) == faint(BASE, THERE) == []


@pytest.mark.parametrize(
    "damage",
    [
        {"false_place": PLACE.astype(np.int32) * 9},
        {"missed_place": PLACE[:3]},
        {"caution": np.array([-9]), "caution.scale": np.ones(1)},
        {"projection": np.zeros((1, 5), np.int16)},
        {"screen.b.scale": np.array([np.nan])},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_overlay_cannot_widen_its_say_or_crash_a_node(damage):
    arrays = site(1, 1).to_arrays("far.smoke")
    with pytest.raises(BadInput, match=r"far\.smoke"):
        MODEL.adapted(overlay(arrays | {f"far.smoke.{name}": array for name, array in damage.items()}))
