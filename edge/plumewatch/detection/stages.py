"""The NumPy stages behind one of the network's outputs, and how a bundle stores them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from plumewatch.arrays import Array
from plumewatch.detection.verifier import Verifier
from plumewatch.errors import BadInput
from plumewatch.features.decisions import Bilinear, TwoLevelRule

MOST_SAMPLES = 10_000
"""Of neighbours or kernels. Each costs time at every verification."""
_MOST_DIRECTIONS = 64
_LARGEST = 1e9
"""Products of larger values would overflow float32."""
_PROBIT = ("mean", "scale", "support", "weights", "bias", "gamma")


def quantised(name: str, values: Array | float, dtype: type[np.signedinteger] = np.int16) -> dict[str, Array]:
    """An integer array and its scale."""
    values = np.atleast_1d(values)
    scale = max(float(np.abs(values).max(initial=0)), 1e-12) / np.iinfo(dtype).max
    return {name: np.round(values / scale).astype(dtype), f"{name}.scale": np.array([scale], np.float32)}


def stored(arrays: Mapping[str, Array], name: str, shape: tuple[int, ...] | None = None) -> Array:
    """One of a bundle's integer arrays. A length of -1 in `shape` allows any up to `MOST_SAMPLES`."""
    if name not in arrays:
        raise BadInput(f"its array {name} is missing")
    array = arrays[name]
    if array.dtype.kind not in "iu":
        raise BadInput(f"its array {name} does not hold integers")
    if shape is not None and not (
        len(shape) == array.ndim
        and all(n <= MOST_SAMPLES if m < 0 else n == m for m, n in zip(shape, array.shape, strict=True))
    ):
        raise BadInput(f"its array {name} has the shape {array.shape}, which does not fit the others")
    return array


def restored(arrays: Mapping[str, Array], name: str, shape: tuple[int, ...] | None = None) -> Array:
    values, scale = stored(arrays, name, shape).astype(np.float32), arrays.get(f"{name}.scale")
    if (
        scale is None
        or scale.shape != (1,)
        or not 0 < scale.item() * float(abs(values).max(initial=1)) < _LARGEST
    ):
        raise BadInput(f"its array {name} has no usable scale")
    values *= scale
    return values


@dataclass(frozen=True)
class Sizes:
    """What the stages are given for one region."""

    matrix: tuple[int, int]
    descriptor: int


@dataclass(frozen=True)
class Stages:
    screen: Bilinear
    verifier: Verifier

    def to_arrays(self, head: str) -> dict[str, Array]:
        rule = self.verifier.rule
        exact = {f"screen.{name}": getattr(self.screen, name) for name in ("u", "v", "b")}
        exact |= {f"probit.{name}": getattr(rule, name) for name in _PROBIT}
        exact |= {"projection": self.verifier.projection, "offset": self.verifier.offset}
        arrays = quantised(f"{head}.neighbours", rule.neighbours, np.int8)
        arrays[f"{head}.labels"] = rule.labels.astype(np.int8)
        for name, values in exact.items():
            arrays |= quantised(f"{head}.{name}", values)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], head: str, sizes: Sizes) -> "Stages":
        def read(name: str, *shape: int) -> Array:
            return restored(arrays, f"{head}.{name}", shape)

        projection, weights = read("projection", -1, sizes.descriptor), read("probit.weights", -1)
        labels, directions = stored(arrays, f"{head}.labels", (-1,)), len(projection)
        rule = TwoLevelRule(
            read("probit.mean", directions),
            read("probit.scale", directions),
            read("probit.support", len(weights), directions),
            weights,
            read("probit.bias", 1).item(),
            read("probit.gamma", 1).item(),
            read("neighbours", len(labels), directions),
            labels,
        )
        if not (
            0 < directions <= _MOST_DIRECTIONS
            and set(labels.tolist()) == {-1, 1}
            and rule.gamma > 0
            and rule.scale.min() > 1 / _LARGEST
        ):
            raise BadInput(f"its verifier for {head} is out of range")
        rows, channels = sizes.matrix
        screen = Bilinear(read("screen.u", rows), read("screen.v", channels), read("screen.b", 1).item())
        return cls(screen, Verifier(projection, read("offset", directions), rule))
