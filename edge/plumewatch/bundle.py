"""The container of models and adaptations: a ZIP of one manifest, NumPy arrays and at most one network."""

import io
import json
import zipfile
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plumewatch.arrays import Array
from plumewatch.errors import BadInput

MANIFEST = "manifest.json"
NETWORK = "network.onnx"


@dataclass(frozen=True)
class Bundle:
    manifest: dict[str, Any]
    arrays: dict[str, Array] = field(default_factory=dict)
    network: bytes = b""

    def to_bytes(self) -> bytes:
        """The same content always gives the same bytes."""
        members = {MANIFEST: json.dumps(self.manifest, indent=1, sort_keys=True).encode()}
        if self.network:
            members[NETWORK] = self.network
        for name, array in sorted(self.arrays.items()):
            np.save(buffer := io.BytesIO(), np.ascontiguousarray(array), allow_pickle=False)
            members[f"{name}.npy"] = buffer.getvalue()
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Bundle":
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                members = {name: archive.read(name) for name in archive.namelist()}
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(content), allow_pickle=False)
                for name, content in members.items()
                if name.endswith(".npy")
            }
            return cls(json.loads(members[MANIFEST]), arrays, members.get(NETWORK, b""))
        except (zipfile.BadZipFile, KeyError, ValueError) as error:
            raise BadInput(f"not a model bundle: {error}") from error
