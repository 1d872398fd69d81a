"""Measurements of a thumbnail that tell whether a camera sees, and whether it sees what it used to.

Most are taken per cell and judged by a majority, because a camera's own clock and name stay sharp and
in place whatever happens to its lens.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from plumewatch.arrays import Array

SIZE = (160, 120)
CELLS = (8, 6)
DETAIL = 0.6
"""Grey levels of coarse contrast that make a cell worth judging: above noise and lens shading."""
WEAK_EDGE = 6.0
"""The Sobel response at which an edge counts half. Stronger ones count alike, however they are lit."""
SHAKE = 2
"""Pixels of the 80×60 edge map by which a camera may sway and still have its aim."""


def thumbnail(luma: Array) -> Array:
    while luma.shape[1] > 3 * SIZE[0] and luma.shape[0] > 3 * SIZE[1]:
        luma = cv2.pyrDown(luma)
    return cv2.resize(luma, SIZE)


def per_cell(picture: Array) -> Array:
    return cv2.resize(picture, CELLS, interpolation=cv2.INTER_AREA).ravel()


def rank(values: Array, share: float) -> float:
    """A quantile, at a tenth of NumPy's cost on so few values."""
    return float(np.sort(values)[int(share * (len(values) - 1) + 0.5)])


@dataclass(frozen=True)
class View:
    light: Array
    """Each cell's grey level."""
    fine: Array
    """Each cell's contrast at about 1% of the width, which blur removes."""
    coarse: Array
    """Each cell's contrast at about 4%. Fog and dusk take as much of this as of the fine."""
    shapes: Array
    """40×30: the picture at that coarse scale."""
    edges: Array
    """80×60×2: each edge's doubled angle, the same whichever side is lighter, as under infrared."""

    @classmethod
    def of(cls, small: Array) -> "View":
        half = cv2.pyrDown(small.astype(np.float32))
        quarter = cv2.pyrDown(half)
        shapes = quarter - cv2.GaussianBlur(quarter, (5, 5), 0)
        fine = cv2.absdiff(half, cv2.GaussianBlur(half, (3, 3), 0))
        x, y = cv2.Sobel(half, -1, 1, 0), cv2.Sobel(half, -1, 0, 1)
        xx, yy = x * x, y * y
        weight = 1 / (xx + yy + np.float32(WEAK_EDGE**2))
        edges = cv2.merge([(xx - yy) * weight, 2 * x * y * weight])
        # Without its local mean, or any two views with a horizon would match.
        edges = cv2.subtract(edges, cv2.blur(edges, (9, 9)))
        return cls(per_cell(quarter), per_cell(fine), per_cell(np.abs(shapes)), shapes, edges)

    def blended(self, new: "View", share: float) -> "View":
        pairs = zip(vars(self).values(), vars(new).values(), strict=True)
        return View(*(old + np.float32(share) * (now - old) for old, now in pairs))

    @property
    def detailed(self) -> Array:
        return self.coarse > DETAIL

    def sharpness(self, cells: Array) -> float:
        """Fine contrast for the coarse, in the sharper of these cells. It does not depend on the light."""
        return rank(self.fine[cells] / self.coarse[cells], 0.75)


def likeness(a: Array, b: Array) -> float:
    """The correlation of two maps whose means are zero."""
    return float(np.vdot(a, b)) / (cv2.norm(a) * cv2.norm(b) + 1e-6)


def shifted_likeness(a: Array, b: Array) -> tuple[float, float]:
    """The best likeness of two edge maps within the camera's sway, and the best at any shift."""
    product = cv2.mulSpectrums(cv2.dft(a), cv2.dft(b), 0, conjB=True)
    scores = cv2.idft(product, flags=cv2.DFT_SCALE)[..., 0] / (cv2.norm(a) * cv2.norm(b) + 1e-6)
    sway = np.arange(-SHAKE, SHAKE + 1)
    return float(scores[sway][:, sway].max()), float(scores.max())


def cell_likeness(a: Array, b: Array) -> Array:
    """The same correlation in each cell."""
    ab, aa, bb = (per_cell(np.atleast_3d(p).sum(axis=2)) for p in (a * b, a * a, b * b))
    return ab / np.sqrt(aa * bb + 1e-9)  # type: ignore[no-any-return]
