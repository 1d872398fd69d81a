"""The verifier: hand-built descriptors of one region, fused by SNSPDA and judged by STLCA."""

from dataclasses import dataclass

import cv2
import numpy as np

from plumewatch.arrays import Array
from plumewatch.boxes import Box
from plumewatch.detection.scene import View
from plumewatch.features.codes import fold
from plumewatch.features.decisions import TwoLevelRule
from plumewatch.features.descriptor import LdaFilters, gabor_descriptor
from plumewatch.features.fhog import fhog
from plumewatch.features.spectra import dct_statistics, wavelet_statistics

PATCH = 32
_SURROUNDINGS = 1.3
_SURE_MARGIN = 2.0
"""The probit's margin at which its opinion counts in full."""


def patches(view: View, box: Box) -> tuple[Array, Array]:
    """The picture and its change around the box, as squares of `PATCH` pixels."""
    height, width = view.luma.shape
    side = min(max(round(_SURROUNDINGS * max(box.width * width, box.height * height)), PATCH), height, width)
    left, top = (
        min(max(round(centre * length - side / 2), 0), length - side)
        for centre, length in zip(box.centre, (width, height), strict=True)
    )
    picture, change = (
        cv2.resize(plane[top : top + side, left : left + side], (PATCH, PATCH))
        for plane in (view.luma, view.luma_change)
    )
    return picture, change


def describe(picture: Array, change: Array, matrix: Array, lda: LdaFilters) -> Array:
    """One uint8 vector; the factors bring each family of features to that range."""
    gabor = gabor_descriptor(change, lda)
    hashed, patterns, indices = gabor[:256], gabor[256:1536].reshape(5, 256), gabor[1536:]
    parts = (
        255 * np.sqrt(np.concatenate([hashed, fold(patterns, "ri").ravel(), indices])),
        *(
            25 * measure(patch)
            for patch in (picture, change)
            for measure in (dct_statistics, wavelet_statistics)
        ),
        *(400 * fhog(patch).reshape(2, 3, 2, 3, -1).mean(axis=(1, 3)).ravel() for patch in (picture, change)),
        matrix[4],
        matrix.mean(axis=0),
    )
    descriptor: Array = np.clip(np.concatenate(parts) + 0.5, 0, 255).astype(np.uint8)
    return descriptor


@dataclass(frozen=True)
class Verifier:
    projection: Array
    """Directions × descriptor."""
    offset: Array
    rule: TwoLevelRule

    def project(self, descriptors: Array) -> Array:
        projected: Array = descriptors.astype(np.float32) @ self.projection.T + self.offset
        return projected

    def opinion(self, descriptors: Array) -> Array:
        """From -1 (no fire) to 1 for each row: half the probit's score, half the neighbours' vote."""
        verdict = self.rule.decide(self.project(descriptors))
        opinion: Array = (np.clip(verdict.margin / _SURE_MARGIN, -1, 1) + verdict.vote) / 2
        return opinion
