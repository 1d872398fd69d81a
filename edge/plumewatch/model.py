"""A trained model, as the detector uses it."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from plumewatch.arrays import Array
from plumewatch.bundle import MAX_BYTES, Bundle
from plumewatch.detection.network import HEADS, Network
from plumewatch.detection.pace import PACES
from plumewatch.detection.review import Reviewer
from plumewatch.detection.scene import View
from plumewatch.detection.site import Site
from plumewatch.detection.stages import Sizes, Stages, restored
from plumewatch.errors import BadInput
from plumewatch.events import Kind
from plumewatch.features.descriptor import LdaFilters
from plumewatch.model_checks import check_preprocessing, checked_rule, checked_version, probed_sizes

SHIPPED_MODEL = Path(__file__).with_name("default.pwm")
FORMAT = 1

Head: TypeAlias = tuple[str, Kind]


@dataclass(frozen=True)
class Model:
    bundle: Bundle
    digest: str
    """SHA-256 of the bundle's bytes."""
    version: str
    networks: Mapping[str, Network]
    """By the name of the pace. The far one also scores photos."""
    reviewers: Mapping[Head, Reviewer]
    sizes: Sizes
    adaptation: str | None = None

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        bundle = Bundle.from_bytes(data)
        manifest, arrays = bundle.manifest, bundle.arrays
        with _understood(bundle, "model"):
            version = checked_version(manifest)
            check_preprocessing(manifest)
            lda = LdaFilters(
                restored(arrays, "lda.kernels", (8, -1, -1, -1)), restored(arrays, "lda.bias", (8,))
            )
            if missing := PACES.keys() - bundle.networks.keys():
                raise BadInput(f"it has no network for the {min(missing)} pace")
            networks = {pace: Network(graph) for pace, graph in bundle.networks.items()}
            sizes = probed_sizes(networks.values(), lda)
            stages = {head: Stages.from_arrays(arrays, name, sizes) for head, name in _heads_in(arrays)}
            reviewers = {
                head: Reviewer(head, checked_rule(manifest, ".".join(head)), stages.get(head), lda)
                for head in HEADS
            }
            return cls(bundle, hashlib.sha256(data).hexdigest(), version, networks, reviewers, sizes)

    def adapted(self, overlay: bytes) -> "Model":
        """The base with this adaptation, in place of any that it has."""
        bundle = Bundle.from_bytes(overlay)
        with _understood(bundle, "adaptation"):
            if bundle.manifest["base"] != self.digest:
                raise BadInput(f"the adaptation was made for another model than {self.version}")
            arrays = bundle.arrays
            sites = {head: Site.from_arrays(arrays, name, self.sizes) for head, name in _heads_in(arrays)}
        reviewers = {head: replace(each, site=sites.get(head)) for head, each in self.reviewers.items()}
        return replace(self, reviewers=reviewers, adaptation=hashlib.sha256(overlay).hexdigest()[:8])

    def self_test(self) -> None:
        """Check that this machine gets the answers that the exporting one got."""
        with _understood(self.bundle, "model"):
            view = View(*self.bundle.arrays["self_test.view"])
            scores = np.stack([self.networks[pace].respond(view).scores for pace in PACES])
            error = np.abs(scores.astype(int) - self.bundle.arrays["self_test.scores"]).max()
            if not error <= self.bundle.manifest["self_test"]["tolerance"]:
                raise BadInput(f"it fails its self-test: a score is {error} steps off")


def load_model(
    path: str | os.PathLike[str] | None = None, adaptation: str | os.PathLike[str] | None = None
) -> Model:
    """Read a bundle, by default the shipped one, and perhaps a site's adaptation of it."""
    model = _read(SHIPPED_MODEL if path is None else Path(path), Model.from_bytes)
    return model if adaptation is None else _read(Path(adaptation), model.adapted)


def _read(file: Path, parse: Callable[[bytes], Model]) -> Model:
    try:
        with file.open("rb") as stream:
            return parse(stream.read(MAX_BYTES + 1))
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}") from error
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from error


def _heads_in(arrays: Mapping[str, Array]) -> Iterator[tuple[Head, str]]:
    for head in HEADS:
        name = ".".join(head)
        if any(key.startswith(f"{name}.") and not key.startswith(f"{name}.kept.") for key in arrays):
            yield head, name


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
