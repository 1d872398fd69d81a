"""The container of models and adaptations: a ZIP of one manifest, NumPy arrays and at most two networks.

Reading one takes bounded time and memory, touches no file, and fails only with `BadInput`.
"""

import io
import json
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plumewatch.arrays import Array
from plumewatch.errors import BadInput
from plumewatch.onnx_check import check_self_contained

MANIFEST = "manifest.json"
NETWORKS = {"far": "network.onnx", "near": "near.onnx"}

# A real bundle is under a megabyte, and the smallest node has 512 MB.
MAX_BYTES = 8 * 2**20
MAX_UNPACKED_BYTES = 32 * 2**20
MAX_MEMBERS = 512
MAX_MANIFEST_BYTES = 2**20
MAX_MANIFEST_DEPTH = 32

_ARRAY_NAME = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*\.npy", re.ASCII)
_DIRECTORY_ENTRY = b"PK\x01\x02"
_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)
_ARRAY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '(?P<type>[^']{2,8})', 'fortran_order': (?P<fortran>True|False), "
    rb"'shape': \((?P<shape>[\d, ]{0,200})\), \} *\n",
    re.DOTALL,
)
_PLAIN_NUMBERS = re.compile(rb"\|[biu]1|<[iuf][248]")


@dataclass(frozen=True)
class Bundle:
    manifest: dict[str, Any]
    arrays: dict[str, Array] = field(default_factory=dict)
    networks: dict[str, bytes] = field(default_factory=dict)
    """ONNX graphs, by the name of the pace."""

    def to_bytes(self) -> bytes:
        """The same content always gives the same bytes."""
        members = {MANIFEST: json.dumps(self.manifest, indent=1, sort_keys=True).encode()}
        members |= {NETWORKS[pace]: graph for pace, graph in sorted(self.networks.items())}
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
            members = _unpack(data)
        except _DAMAGED_ZIP as error:
            raise BadInput(f"not a model bundle: {str(error) or 'it is cut short'}") from error
        manifest = _read_manifest(members.pop(MANIFEST))
        networks = {pace: members.pop(name) for pace, name in NETWORKS.items() if name in members}
        for graph in networks.values():
            check_self_contained(graph)
        arrays = {name.removesuffix(".npy"): _read_array(name, content) for name, content in members.items()}
        return cls(manifest, arrays, networks)


def _unpack(data: bytes) -> dict[str, bytes]:
    if len(data) > MAX_BYTES:
        raise BadInput(f"it is larger than {MAX_BYTES >> 20} MiB")
    # Counted first, since opening an archive reads its whole directory.
    if data.count(_DIRECTORY_ENTRY) > MAX_MEMBERS:
        raise BadInput(f"it has more than {MAX_MEMBERS} members")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = archive.infolist()
        _check_directory(entries)
        # Asking for the declared size keeps a member that understates it from unpacking in full.
        return {entry.filename: archive.open(entry).read(entry.file_size) for entry in entries}


def _check_directory(entries: list[zipfile.ZipInfo]) -> None:
    for entry in entries:
        name = entry.orig_filename
        if name not in (MANIFEST, *NETWORKS.values()) and not _ARRAY_NAME.fullmatch(name):
            raise BadInput(f"a member may not be named {name[:60]!r}")
        # For other methods, zipfile puts no bound on the output.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput(f"{name[:60]} is compressed with something other than deflate")
    names = {entry.filename for entry in entries}
    if len(names) < len(entries):
        raise BadInput("two members have the same name")
    if MANIFEST not in names:
        raise BadInput(f"it has no {MANIFEST}")
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        raise BadInput(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB")


def _read_manifest(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_MANIFEST_BYTES:
        raise BadInput(f"{MANIFEST} is larger than {MAX_MANIFEST_BYTES >> 20} MiB")
    too_deep = BadInput(f"{MANIFEST} is nested more than {MAX_MANIFEST_DEPTH} deep")
    try:
        manifest = json.loads(content)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise BadInput(f"{MANIFEST} is not JSON: {error}") from error
    if not isinstance(manifest, dict):
        raise BadInput(f"{MANIFEST} is not a JSON object")
    level: list[Any] = [manifest]
    for _ in range(MAX_MANIFEST_DEPTH):
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        level = [child for child in children if isinstance(child, dict | list)]
    if level:
        raise too_deep
    return manifest


def _read_array(name: str, content: bytes) -> Array:
    # Not `np.load`: that allocates whatever the header claims, and hands the header to Python's parser,
    # which in 3.11 fails when two threads use it at once.
    problem = f"array {name[:60]} cannot be used"
    if not (header := _ARRAY_HEADER.match(content)):
        raise BadInput(f"{problem}: it is not a plain array in version 1.0 of NumPy's format")
    if header["type"] == b"|O":
        raise BadInput(f"{problem}: it holds pickled objects")
    if not _PLAIN_NUMBERS.fullmatch(header["type"]):
        raise BadInput(f"{problem}: it holds something other than plain numbers")
    shape = [int(length) for length in header["shape"].replace(b",", b" ").split()]
    try:
        values = np.frombuffer(bytearray(content[header.end() :]), header["type"].decode())
        return values.reshape(shape, order="F" if header["fortran"] == b"True" else "C")
    except ValueError:
        raise BadInput(f"{problem}: its size is not what its header declares") from None
