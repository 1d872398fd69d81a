"""The NumPy stages behind one of the network's outputs, and how a bundle stores them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from plumewatch.arrays import Array
from plumewatch.detection.verifier import Verifier
from plumewatch.features.decisions import Bilinear, TwoLevelRule


def quantised(name: str, values: Array | float, dtype: type[np.signedinteger] = np.int16) -> dict[str, Array]:
    """An integer array and its scale."""
    values = np.atleast_1d(values)
    scale = max(float(np.abs(values).max(initial=0)), 1e-12) / np.iinfo(dtype).max
    return {name: np.round(values / scale).astype(dtype), f"{name}.scale": np.array([scale], np.float32)}


def restored(arrays: Mapping[str, Array], name: str) -> Array:
    values: Array = arrays[name].astype(np.float32) * arrays[f"{name}.scale"]
    return values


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
    def from_arrays(cls, arrays: Mapping[str, Array], head: str) -> "Stages":
        def read(name: str) -> Array:
            return restored(arrays, f"{head}.{name}")

        mean, scale, support, weights, bias, gamma = (read(f"probit.{name}") for name in _PROBIT)
        labels = arrays[f"{head}.labels"]
        rule = TwoLevelRule(
            mean, scale, support, weights, bias.item(), gamma.item(), read("neighbours"), labels
        )
        screen = Bilinear(read("screen.u"), read("screen.v"), read("screen.b").item())
        return cls(screen, Verifier(read("projection"), read("offset"), rule))


_PROBIT = ("mean", "scale", "support", "weights", "bias", "gamma")
