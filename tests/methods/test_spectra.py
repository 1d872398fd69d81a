import numpy as np
import pytest

from plumewatch.errors import BadInput
from plumewatch.features.spectra import dct_statistics, wavelet_statistics


def statistics(bands):
    magnitude = [np.abs(band).mean() for band in bands]
    power = np.array([(band**2).mean() for band in bands])
    return np.log1p([*magnitude, *np.sqrt(power), *[(band**4).mean() for band in bands] / (power + 1) ** 2])


@pytest.fixture(params=[(32, 32), (60, 43), (8, 8)])
def block(request):
    return np.random.default_rng(0).integers(0, 256, request.param, dtype=np.uint8)


def trimmed(block):
    return block[: len(block) // 8 * 8, : block.shape[1] // 8 * 8].astype(float)


def test_dct_statistics_do_not_stray_from_the_cosine_sums(block):
    def cosines(n):
        basis = np.cos(np.pi * np.outer(np.arange(n), 2 * np.arange(n) + 1) / (2 * n))
        return basis / np.linalg.norm(basis, axis=1, keepdims=True)

    pixels = trimmed(block)
    low, bands = cosines(pixels.shape[0]) @ pixels @ cosines(pixels.shape[1]).T, []
    for _ in range(3):
        (low, across), (down, diagonal) = (np.hsplit(half, 2) for half in np.vsplit(low, 2))
        bands = [across, down, diagonal, *bands]
    np.testing.assert_allclose(dct_statistics(block), statistics([low, *bands]), atol=1e-3)


def test_wavelet_statistics_do_not_stray_from_haar_sums_and_differences(block):
    low, bands = trimmed(block), []
    for _ in range(3):
        a, b, c, d = low[::2, ::2], low[::2, 1::2], low[1::2, ::2], low[1::2, 1::2]
        low = (a + b + c + d) / 2
        bands = [(a - b + c - d) / 2, (a + b - c - d) / 2, (a - b - c + d) / 2, *bands]
    np.testing.assert_allclose(wavelet_statistics(block), statistics([low, *bands]), atol=1e-3)


@pytest.mark.parametrize("describe", [dct_statistics, wavelet_statistics])
def test_a_black_block_gives_no_nan_and_the_input_is_not_overwritten(describe):
    assert not describe(np.zeros((16, 16), np.uint8)).any()
    block = np.ones((16, 16), np.float32)
    describe(block)
    assert (block == 1).all()
    with pytest.raises(BadInput, match="8×8"):
        describe(block[:7])
