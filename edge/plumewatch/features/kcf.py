"""A kernelised correlation filter on the 31 fHOG channels.

Ridge regression over all cyclic shifts of a template x, solved in the Fourier domain:

    k(x, z) = exp(−(‖x‖² + ‖z‖² − 2 F⁻¹ Σ_c conj(x̂_c) ẑ_c) / (σ² N)),    α̂ = ŷ / (k̂(x, x) + λ),

and the response to a patch z is F⁻¹(k̂(x, z) α̂). N is the number of values in x and y is a Gaussian
peak. The text that this follows prints the cross term with a plus sign, which is a misprint.
"""

from typing import NamedTuple

import cv2
import numpy as np

from plumewatch.arrays import Array
from plumewatch.boxes import Box
from plumewatch.features.fhog import CELL, CHANNELS, fhog

CELLS = 12
"""The template's side. Every box is resampled to it, so the cost does not grow with the box."""
CONTEXT = 2.5
"""The searched window, in box sizes. A move of more than about half a box between looks is lost."""
KERNEL_SIGMA = 0.5
RIDGE = 1e-4
LEARNING_RATE = 0.1  # High for a KCF, because looks come twice a second at most.

_PATCH = (CELLS + 2) * CELL
_SHIFTS = (np.arange(CELLS) + CELLS // 2) % CELLS - CELLS // 2
_TARGET_SIGMA = 0.125 * CELLS / CONTEXT
TARGET = np.exp(-(_SHIFTS[:, None] ** 2 + _SHIFTS**2) / (2 * _TARGET_SIGMA**2))
_TAPER = np.outer(*[np.hanning(CELLS + 2)[1:-1]] * 2).astype(np.float32)[:, :, None]
# At this size a product with the DFT matrix is several times faster than a call to an FFT.
_DFT = np.fft.fft(np.eye(CELLS)).astype(np.complex64)
_INVERSE_DFT = _DFT.conj() / np.float32(CELLS)
_TARGET_SPECTRUM = np.fft.fft2(TARGET).real.astype(np.float32)


class Match(NamedTuple):
    box: Box
    peak: float
    """Near 1 for an unchanged target, and lower the more it has changed."""


class CorrelationFilter(NamedTuple):
    template: Array
    """x̂: rows × columns × channels."""
    alpha: Array
    """α̂: rows × columns."""

    @classmethod
    def fit(cls, features: Array) -> "CorrelationFilter":
        template = _spectra(features)
        return cls(template, _TARGET_SPECTRUM / (_kernel_spectrum(template, template) + RIDGE))

    def respond(self, features: Array) -> Array:
        """The response at each cyclic shift of the template."""
        product = _kernel_spectrum(self.template, _spectra(features)) * self.alpha
        response: Array = (_INVERSE_DFT @ product @ _INVERSE_DFT).real
        return response


class KcfTracker:
    """Follows a box of fixed size through uint8 grey frames. Its state is `box` and `filter`."""

    def __init__(self, grey: Array, box: Box) -> None:
        self.box = box
        self.filter = CorrelationFilter.fit(_features(grey, box))

    def locate(self, grey: Array) -> Match:
        """Where the target is now. Changes nothing."""
        features = _features(grey, self.box)
        if not (features.any() and self.filter.template.any()):
            return Match(self.box, 0.0)  # With no gradient the response is flat but for rounding.
        response = self.filter.respond(features)
        row, column = divmod(int(response.argmax()), CELLS)
        box = self.box
        dx = _refined(response[row], column) * box.width * CONTEXT / CELLS
        dy = _refined(response[:, column], row) * box.height * CONTEXT / CELLS
        x, y = box.centre
        dx, dy = min(max(dx, -x), 1 - x), min(max(dy, -y), 1 - y)
        moved = Box(box.left + dx, box.top + dy, box.right + dx, box.bottom + dy)
        return Match(moved, float(response[row, column]))

    def learn(self, grey: Array, box: Box, rate: float = LEARNING_RATE) -> None:
        """Move to the box, and blend what it holds into the filter."""
        self.box = box
        features = _features(grey, box)
        if not features.any():
            return  # A blank template has α̂ = ŷ / λ, which would swamp all that was learned.
        old, new = self.filter, CorrelationFilter.fit(features)
        if old.template.any():
            new = CorrelationFilter(*(was + rate * (now - was) for was, now in zip(old, new, strict=True)))
        self.filter = new

    def update(self, grey: Array) -> Match:
        match = self.locate(grey)
        self.learn(grey, match.box)
        return match


def _features(grey: Array, box: Box) -> Array:
    height, width = grey.shape[:2]
    step_x = box.width * width * CONTEXT / (CELLS * CELL)
    step_y = box.height * height * CONTEXT / (CELLS * CELL)
    x, y = box.centre
    middle = (_PATCH - 1) / 2
    to_frame = np.array(
        [[step_x, 0, x * width - 0.5 - step_x * middle], [0, step_y, y * height - 0.5 - step_y * middle]]
    )
    patch = cv2.warpAffine(
        grey,
        to_frame,
        (_PATCH, _PATCH),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    tapered: Array = fhog(patch) * _TAPER
    return tapered


def _spectra(features: Array) -> Array:
    spectra: Array = _DFT @ (_DFT @ features.reshape(CELLS, -1)).reshape(features.shape)
    return spectra


def _kernel_spectrum(x: Array, z: Array) -> Array:
    cross = (_INVERSE_DFT @ (x.conj() * z).sum(axis=2) @ _INVERSE_DFT).real
    norms = float(np.vdot(x, x).real + np.vdot(z, z).real) / CELLS**2
    kernel = np.exp(np.minimum(2 * cross - norms, 0) / (KERNEL_SIGMA**2 * CELLS**2 * CHANNELS))
    spectrum: Array = _DFT @ kernel @ _DFT
    return spectrum


def _refined(line: Array, peak: int) -> float:
    """The shift in cells at the top of a parabola through the peak and its neighbours."""
    before, at, after = float(line[peak - 1]), float(line[peak]), float(line[(peak + 1) % CELLS])
    curvature = before - 2 * at + after
    return int(_SHIFTS[peak]) + (0.5 * (before - after) / curvature if curvature < 0 else 0.0)
