"""A trained model, as the detector uses it."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from plumewatch.arrays import Array
from plumewatch.bundle import Bundle
from plumewatch.detection.network import HEADS, Network
from plumewatch.detection.review import Reviewer
from plumewatch.detection.rule import Rule
from plumewatch.detection.scene import View
from plumewatch.detection.stages import Stages, restored
from plumewatch.errors import BadInput
from plumewatch.events import Kind
from plumewatch.features.descriptor import LdaFilters

SHIPPED_MODEL = Path(__file__).with_name("default.pwm")
FORMAT = 1

Head: TypeAlias = tuple[str, Kind]


@dataclass(frozen=True)
class Model:
    bundle: Bundle
    digest: str
    """SHA-256 of the bundle's bytes."""
    version: str
    network: Network
    reviewers: Mapping[Head, Reviewer]
    adaptation: str | None = None

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        bundle = Bundle.from_bytes(data)
        with _understood(bundle, "model"):
            lda = LdaFilters(restored(bundle.arrays, "lda.kernels"), restored(bundle.arrays, "lda.bias"))
            rules, stages = bundle.manifest["rules"], _stages(bundle.arrays)
            reviewers = {
                head: Reviewer(Rule(**rules[".".join(head)]), stages.get(head), lda) for head in HEADS
            }
            digest, version = hashlib.sha256(data).hexdigest(), str(bundle.manifest["version"])
            return cls(bundle, digest, version, Network(bundle.network), reviewers)

    def adapted(self, overlay: bytes) -> "Model":
        bundle = Bundle.from_bytes(overlay)
        with _understood(bundle, "adaptation"):
            if bundle.manifest["base"] != self.digest:
                raise BadInput(f"the adaptation was made for another model than {self.version}")
            refitted = {
                head: replace(self.reviewers[head], stages=stages)
                for head, stages in _stages(bundle.arrays).items()
            }
            return replace(
                self,
                reviewers={**self.reviewers, **refitted},
                adaptation=hashlib.sha256(overlay).hexdigest()[:8],
            )

    def self_test(self) -> None:
        """Check that this machine gets the answers that the exporting one got."""
        with _understood(self.bundle, "model"):
            scores = self.network.respond(View(*self.bundle.arrays["self_test.view"])).scores
            error = np.abs(scores.astype(int) - self.bundle.arrays["self_test.scores"]).max()
            if error > self.bundle.manifest["self_test"]["tolerance"]:
                raise BadInput(f"it fails its self-test: a score is {error} steps off")


def load_model(path: str | os.PathLike[str] | None = None) -> Model:
    """Read a bundle, by default the shipped one."""
    file = SHIPPED_MODEL if path is None else Path(path)
    try:
        return Model.from_bytes(file.read_bytes())
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}") from error
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from error


def _stages(arrays: Mapping[str, Array]) -> dict[Head, Stages]:
    names = {head: ".".join(head) for head in HEADS}
    return {
        head: Stages.from_arrays(arrays, name) for head, name in names.items() if f"{name}.labels" in arrays
    }


@contextmanager
def _understood(bundle: Bundle, purpose: str) -> Iterator[None]:
    manifest: dict[str, Any] = bundle.manifest
    if manifest.get("purpose") != purpose:
        raise BadInput(f"it holds no {purpose}")
    if manifest.get("format") != FORMAT:
        raise BadInput(f"its format is not version {FORMAT}, the one that this Plumewatch reads")
    try:
        yield
    except BadInput:
        raise
    except Exception as error:  # A wrong key, type or shape anywhere, onnxruntime included.
        raise BadInput(f"a damaged {purpose} ({type(error).__name__}: {str(error)[:80]!r})") from error
