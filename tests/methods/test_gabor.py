"""The Gabor network against its equations, written out pixel by pixel."""

import itertools
import math

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate2d

from plumewatch.errors import BadInput
from plumewatch.features.codes import fold, lbp_histograms, mapping_table
from plumewatch.features.descriptor import LdaFilters, gabor_descriptor
from plumewatch.features.gabor import gabor_bank, gabor_responses, scale_maps
from plumewatch_export.learners.lda_kernels import LdaKernels


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def respond(plane):
    return np.array([[correlate2d(plane.astype(float), k, "valid") for k in row] for row in gabor_bank()])


def shares(codes, bins):
    return [codes.count(code) / len(codes) for code in range(bins)]


def hash_codes(maps):
    pixels = maps.reshape(len(maps), -1).T
    return [sum(2**bit for bit, value in enumerate(pixel) if value >= 0) for pixel in pixels]


def lbp_codes(plane):
    ring = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    return [
        sum(2**bit for bit, (dy, dx) in enumerate(ring) if plane[y, x] >= plane[y + dy, x + dx])
        for y in range(1, plane.shape[0] - 1)
        for x in range(1, plane.shape[1] - 1)
    ]


def winners(responses):
    counts = np.array([(channel == responses.max(axis=0)).sum() for channel in responses])
    return list(counts / counts.sum())


def least_rotation(code):
    bits = f"{code:08b}"
    return min(int(bits[turn:] + bits[:turn], 2) for turn in range(8))


@pytest.mark.parametrize(("scales", "window"), [(4, 11), (2, 5)])
def test_bank_does_not_stray_from_the_zero_mean_cosine(scales, window):
    bank, steps = gabor_bank(scales, window), range(-(window // 2), window // 2 + 1)
    for v, u in itertools.product(range(scales), range(8)):
        sigma, theta = 2 ** (v / 2), u * math.pi / 8
        direct = np.zeros((window, window))
        for (row, y), (column, x) in itertools.product(enumerate(steps), repeat=2):
            wave = math.cos(2 * math.pi * (x * math.cos(theta) + y * math.sin(theta)) / (4 * sigma))
            direct[row, column] = (
                wave * math.exp(-(x * x + y * y) / 2 / sigma**2) / (2 * math.pi) ** 0.5 / sigma
            )
        np.testing.assert_allclose(bank[v, u], direct - direct.mean(), atol=0.01)
        assert np.abs(bank[v, u] - direct + direct.mean()).mean() < 3e-4


@given(st.integers(0, 2**32), st.integers(11, 24), st.integers(11, 24))
def test_responses_do_not_depend_on_rounding(seed, height, width):
    patch = noise(height, width, seed=seed)
    np.testing.assert_array_equal(gabor_responses(patch), respond(patch))


def test_brightness_does_not_change_the_descriptor():
    patch = noise(32, 32) // 2
    np.testing.assert_array_equal(gabor_descriptor(patch), gabor_descriptor(patch + 100))
    assert not gabor_responses(np.full((16, 16), 255, np.uint8)).any()


@pytest.mark.parametrize("learned", [False, True])
def test_descriptor_does_not_stray_from_its_equations(learned):
    patch, random = noise(30, 27), np.random.default_rng(1)
    lda = LdaFilters(random.normal(size=(8, 3, 3, 4)).astype(np.float32), random.normal(size=8) * 50)
    responses = respond(patch)
    by_scale, by_orientation = responses.max(axis=1), responses.max(axis=0)
    projected = [
        sum(correlate2d(by_scale[c], kernel[:, :, c], "valid") for c in range(4)) + bias
        for kernel, bias in zip(*lda, strict=True)
    ]
    direct = shares(hash_codes(np.array(projected)), 256) if learned else shares(hash_codes(by_scale), 16)
    for plane in by_scale:
        direct += shares(lbp_codes(plane), 256)
    direct += shares(hash_codes(by_orientation), 256)
    for group in [*responses, *responses.swapaxes(0, 1)]:
        direct += winners(group)
    units = [respond(plane) for plane in [*by_scale, *by_orientation]]
    for unit in units:
        direct += shares(hash_codes(unit.max(axis=1)), 16)
    classes = sorted({least_rotation(code) for code in range(256)})
    for unit in units:
        direct += shares([classes.index(least_rotation(code)) for code in hash_codes(unit.max(axis=0))], 36)

    found = gabor_descriptor(patch, lda if learned else None, two_layers=True)
    assert len(found) == (2224 if learned else 1984)
    np.testing.assert_allclose(found, direct, atol=1e-6)


def test_mappings_do_not_merge_the_wrong_codes():
    def uniform(code):
        bits = f"{code:08b}"
        return sum(a != b for a, b in zip(bits, bits[1:] + bits[0], strict=True)) <= 2

    definitions = {
        "ri": (36, least_rotation),
        "u2": (59, lambda code: code if uniform(code) else None),
        "riu2": (10, lambda code: code.bit_count() if uniform(code) else None),
    }
    for mapping, (bins, key) in definitions.items():
        table = mapping_table(mapping)
        assert set(table) == set(range(bins))
        assert len({(key(code), table[code]) for code in range(256)}) == bins
        assert len({key(code) for code in range(256)}) == bins


@pytest.mark.parametrize("mapping", ["ri", "riu2"])
def test_turning_the_picture_does_not_change_invariant_patterns(mapping):
    patch = noise(20, 15)
    upright, turned = (fold(lbp_histograms(p[None]), mapping) for p in (patch, np.rot90(patch)))
    np.testing.assert_allclose(upright, turned, atol=1e-9)


def test_lda_kernels_do_not_stray_from_the_scatters_summed_over_positions():
    random = np.random.default_rng(0)
    labels = np.arange(30) % 3 == 0
    maps = random.normal(5, 1, (30, 7, 6, 4)) + labels[:, None, None, None] * random.normal(size=(7, 6, 4))
    within, between = np.zeros((2, 36, 36))
    for y, x in itertools.product(range(5), range(4)):
        windows = maps[:, y : y + 3, x : x + 3].reshape(30, 36)
        for members in (windows[labels], windows[~labels]):
            offset = members.mean(axis=0) - windows.mean(axis=0)
            between += len(members) * np.outer(offset, offset)
            within += sum(np.outer(row, row) for row in members - members.mean(axis=0))
    best = scipy.linalg.eigvalsh(between, within)[::-1][:8]

    learner = LdaKernels().fit(maps, labels)
    kernels = learner.filters_.kernels.reshape(8, 36)
    np.testing.assert_allclose([w @ between @ w / (w @ within @ w) for w in kernels], best, rtol=1e-4)
    np.testing.assert_allclose(learner.transform(maps).mean(axis=(0, 1, 2)), 0, atol=1e-4)


def test_no_lda_bit_is_constant_on_positive_scale_maps():
    maps = np.array([scale_maps(noise(24, 24, seed=seed) // (1 + seed % 2)) for seed in range(20)])
    ones = (LdaKernels().fit(maps, np.arange(20) % 2).transform(maps) >= 0).mean(axis=(0, 1, 2))
    assert ((ones > 0.25) & (ones < 0.75)).all()


def test_flat_maps_do_not_break_lda():
    assert np.isfinite(LdaKernels().fit(np.zeros((4, 5, 5, 4)), np.arange(4) % 2).filters_.kernels).all()


@pytest.mark.parametrize("shape", [(10, 40), (12, 12), (32, 32, 3)])
def test_a_small_or_colour_patch_is_not_described(shape):
    with pytest.raises(BadInput):
        gabor_descriptor(noise(*shape))
