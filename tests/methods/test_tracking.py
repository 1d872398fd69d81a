"""fHOG and KCF against their equations, and on moving targets."""

import copy
import itertools
import math
import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.boxes import Box
from plumewatch.errors import BadInput
from plumewatch.features import kcf
from plumewatch.features.fhog import fhog
from plumewatch.features.kcf import CorrelationFilter, KcfTracker

BOX = Box(0.4, 0.4, 0.5, 0.55)


def texture(height=240, width=320, seed=0):
    blurred = cv2.GaussianBlur(np.random.default_rng(seed).random((height, width)), (0, 0), 2)
    return cv2.normalize(blurred, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


def direct_fhog(patch):
    padded = np.pad(patch.astype(float), 1, mode="reflect")
    rows, columns = patch.shape[0] // 4, patch.shape[1] // 4
    cells = np.zeros((rows, columns, 18))
    for y, x in np.ndindex(patch.shape):
        dx, dy = padded[y + 1, x + 2] - padded[y + 1, x], padded[y + 2, x + 1] - padded[y, x + 1]
        along = [round(dx * math.cos(k * math.pi / 9) + dy * math.sin(k * math.pi / 9), 9) for k in range(9)]
        best = max(range(9), key=lambda k: abs(along[k]))
        for row, column in np.ndindex(rows, columns):
            share = max(0, 1 - abs(y - 1.5 - 4 * row) / 4) * max(0, 1 - abs(x - 1.5 - 4 * column) / 4)
            cells[row, column, best + 9 * (along[best] < 0)] += share * math.hypot(dx, dy)
    unsigned = cells[..., :9] + cells[..., 9:]
    features = np.zeros((rows - 2, columns - 2, 31))
    for row, column in np.ndindex(rows - 2, columns - 2):
        for block, (top, left) in enumerate(itertools.product((row, row + 1), (column, column + 1))):
            norm = math.sqrt((unsigned[top : top + 2, left : left + 2] ** 2).sum() + 1e-4)
            signed = np.minimum(cells[row + 1, column + 1] / norm, 0.2)
            features[row, column, :18] += signed / 2
            features[row, column, 18:27] += np.minimum(unsigned[row + 1, column + 1] / norm, 0.2) / 2
            features[row, column, 27 + block] = signed.sum() / math.sqrt(18)
    return features


@pytest.mark.parametrize(
    "patch",
    [texture(24, 32), texture(22, 17), (texture(16, 16) > 128) * np.uint8(255), np.zeros((12, 12), np.uint8)],
)
def test_fhog_does_not_stray_from_its_equations(patch):
    np.testing.assert_allclose(fhog(patch), direct_fhog(patch), atol=1e-5)


@pytest.mark.parametrize("patch", [np.zeros((11, 32), np.uint8), np.zeros((32, 32)), np.zeros((32, 32, 3))])
def test_fhog_does_not_take_a_small_float_or_colour_patch(patch):
    with pytest.raises(BadInput, match="uint8 grey"):
        fhog(patch)


def test_kcf_does_not_stray_from_ridge_regression_over_all_shifts():
    x, other = np.random.default_rng(0).random((2, kcf.CELLS, kcf.CELLS, 31), dtype=np.float32) * 0.4
    z = np.roll(x, (2, -3), (0, 1)) + other / 4

    def shifts(features, sign):
        moves = np.ndindex(kcf.CELLS, kcf.CELLS)
        return np.array([np.roll(features, (-sign * y, -sign * x), (0, 1)).ravel() for y, x in moves], float)

    def kernel(a, b):
        distances = np.array([((row - b) ** 2).sum(axis=1) for row in a])
        return np.exp(-distances / (kcf.KERNEL_SIGMA**2 * x.size))

    train = shifts(x, 1)
    alpha = np.linalg.solve(kernel(train, train) + kcf.RIDGE * np.eye(len(train)), kcf.TARGET.ravel())
    response = CorrelationFilter.fit(x).respond(z)
    np.testing.assert_allclose(response.ravel(), kernel(shifts(z, 1), train) @ alpha, atol=1e-3)
    assert divmod(response.argmax(), kcf.CELLS) == (2, kcf.CELLS - 3)


@given(st.integers(-12, 12), st.integers(-12, 12))
def test_a_shift_is_not_misread(dx, dy):
    scene = texture()
    match = KcfTracker(scene, BOX).update(np.roll(scene, (dy, dx), (0, 1)))
    assert (match.box.left - BOX.left) * 320 == pytest.approx(dx, abs=2)
    assert (match.box.top - BOX.top) * 240 == pytest.approx(dy, abs=2)


def test_a_target_is_not_lost_over_a_still_background():
    def frame(step):
        scene = texture() // 4
        scene[100:132, 40 + 5 * step : 72 + 5 * step] = texture(32, 32, seed=1)
        return scene

    tracker = KcfTracker(frame(0), Box(40 / 320, 100 / 240, 72 / 320, 132 / 240))
    for step in range(1, 41):
        tracker.update(frame(step))
    assert tracker.box.left * 320 == pytest.approx(240, abs=8)
    assert tracker.box.top * 240 == pytest.approx(100, abs=8)


def test_another_scene_does_not_peak_like_the_target():
    tracker = KcfTracker(texture(), BOX)
    assert tracker.locate(texture()).peak > 0.95
    assert tracker.locate(texture(seed=1)).peak < 0.35


def test_a_blank_frame_does_not_move_or_spoil_the_track():
    blank, scene = np.zeros((240, 320), np.uint8), texture()
    for tracker in (KcfTracker(scene, BOX), KcfTracker(blank, BOX)):
        assert tracker.update(blank) == (BOX, 0)
        tracker.update(scene)
        assert tracker.update(scene).peak == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("box", [Box(0, 0, 1, 1), Box(0, 0, 0.05, 0.05), Box(0.999, 0.999, 1, 1)])
def test_a_track_does_not_leave_the_frame(box):
    tracker = KcfTracker(texture(), box)
    for seed in range(8):
        match = tracker.update(texture(120, 160, seed))
        assert math.isfinite(match.peak)
        assert all(-1e-9 <= value <= 1 + 1e-9 for value in match.box.centre)


def test_a_copy_does_not_share_state():
    tracker, moved = KcfTracker(texture(), BOX), np.roll(texture(), 6, 1)
    copies = [copy.copy(tracker), pickle.loads(pickle.dumps(tracker))]
    match = tracker.update(moved)
    assert [other.update(moved) for other in copies] == [match, match]
