"""The Gabor network's descriptor: histograms of hash, LBP, index and LDA codes, in one or two layers.

Every histogram sums to 1, so patches of different sizes compare. Reconstructed: each channel of a condensed
map enters the next layer on its own, which is the reading that gives the paper's 1,920 basic dimensions.
"""

from typing import NamedTuple

import numpy as np

from plumewatch.arrays import Array
from plumewatch.features.codes import Mapping, fold, hash_histogram, lbp_histograms
from plumewatch.features.gabor import Condensed, condense, correlate, gabor_responses


class LdaFilters(NamedTuple):
    kernels: Array
    """8 × a × a × scales."""
    bias: Array
    """Added to the eight responses to centre them."""

    def respond(self, scale_maps: Array) -> Array:
        """8 × height × width, from scale maps with their channels first."""
        responses: Array = correlate(scale_maps, self.kernels.transpose(0, 3, 1, 2))
        responses += self.bias[:, None, None]
        return responses


class FirstLayer(NamedTuple):
    """The histograms, in the order in which the descriptor joins them."""

    scale_hash: Array
    """256 bins with LDA kernels, else 16."""
    lbp: Array
    """4 × 256."""
    orientation_hash: Array
    """256."""
    orientation_index: Array
    """4 × 8: which orientation won at each scale."""
    scale_index: Array
    """8 × 4: which scale won at each orientation."""


class SecondLayer(NamedTuple):
    scale_hash: Array
    """12 × 16: a row for each of the four scale maps, then for each of the eight orientation maps."""
    orientation_hash: Array
    """12 × the mapping's bins."""


def first_layer(responses: Array, maps: Condensed, lda: LdaFilters | None = None) -> FirstLayer:
    return FirstLayer(
        hash_histogram(maps.scale_maps if lda is None else lda.respond(maps.scale_maps)),
        lbp_histograms(maps.scale_maps),
        hash_histogram(maps.orientation_maps),
        _wins(responses, maps.scale_maps),
        _wins(responses.swapaxes(0, 1), maps.orientation_maps),
    )


def second_layer(maps: Condensed, mapping: Mapping | None = "ri", bank: Array | None = None) -> SecondLayer:
    channels = [*maps.scale_maps, *maps.orientation_maps]
    units = [condense(gabor_responses(channel, bank)) for channel in channels]
    by_orientation = np.array([hash_histogram(unit.orientation_maps) for unit in units])
    return SecondLayer(
        np.array([hash_histogram(unit.scale_maps) for unit in units]),
        by_orientation if mapping is None else fold(by_orientation, mapping),
    )


def gabor_descriptor(
    grey: Array,
    lda: LdaFilters | None = None,
    *,
    two_layers: bool = False,
    mapping: Mapping | None = "ri",
    bank: Array | None = None,
) -> Array:
    """A float32 vector: 1,600 values with LDA kernels, 1,360 without; an RI second layer adds 624."""
    responses = gabor_responses(grey, bank)
    maps = condense(responses)
    histograms = [*first_layer(responses, maps, lda)]
    if two_layers:
        histograms += second_layer(maps, mapping, bank)
    return np.concatenate([histogram.reshape(-1) for histogram in histograms], dtype=np.float32)


def _wins(responses: Array, maxima: Array) -> Array:
    # A tie counts for all who share it, so that a flat patch favours no orientation or scale.
    won = (responses == maxima[:, None]).astype(np.float32)
    won = won.reshape(*won.shape[:2], -1)
    counts = won @ np.ones(won.shape[2], np.float32)
    shares: Array = counts / counts.sum(axis=1, keepdims=True)
    return shares
