"""Feeds damaged input to the parsers, under caps on memory and CPU time. Anything but BadInput is a failure.

python tests/updates/fuzz.py [ROUNDS] [SEED]
"""

import contextlib
import io
import random
import resource
import sys
import time
import zipfile

import numpy as np
import onnx
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from plumewatch.bundle import Bundle
from plumewatch.errors import BadInput
from plumewatch.onnx_check import check_self_contained
from plumewatch.updates.download import Download
from plumewatch.updates.messages import Offer, parse
from plumewatch.updates.release import MAGIC, Seal, digest_of
from plumewatch_export.releases.fleet import prepare
from plumewatch_export.releases.signing import Release, seal_unchecked

SPARE_MEMORY = 128 * 2**20
CPU_SECONDS_AN_INPUT = 5
SPLINTERS = [
    b"\xff" * 4,
    b"\0" * 4,
    b"\xff\xff\xff\x7f",
    b"9" * 30,
    b"-",
    b"[" * 50,
    b"(" * 300,
    b"'O'",
    b"\x80",
]


def network(external):
    tensor = numpy_helper.from_array(np.ones(2, np.int8), "w")
    if external:
        tensor.data_location = onnx.TensorProto.EXTERNAL
    branch = helper.make_graph([helper.make_node("Constant", [], ["y"], value=tensor)], "b", [], [])
    choice = helper.make_node("If", ["x"], ["y"], then_branch=branch)
    return helper.make_model(helper.make_graph([choice], "g", [], [])).SerializeToString()


KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
PUBLIC = KEY.public_key().public_bytes_raw()
EXTERNAL = network(external=True)
BUNDLE = Bundle(
    {"a": [1, {"b": "c"}]}, {"u": np.ones((2, 3), np.int8)}, {"far": network(external=False)}
).to_bytes()
RELEASE = seal_unchecked(BUNDLE, KEY, 1)
OFFER = prepare(RELEASE, "node").offer.model_copy(update={"id": "1"})


def mutate(data):
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 6])):
        at = random.randrange(len(data) + 1)
        splinter = random.choice(SPLINTERS)
        length, insert = random.choice(
            [
                (1, random.randbytes(1)),
                (1, bytes([random.randrange(16)])),
                (len(splinter), splinter),
                (0, splinter),
                (random.randrange(20), b""),
                (0, data[random.randrange(len(data) + 1) :][:60]),
            ]
        )
        data[at : at + length] = insert
    return bytes(data if random.random() < 0.95 else data[: random.randrange(len(data) + 1)])


def archive():
    Bundle.from_bytes(mutate(BUNDLE))


def member():
    """Packed again, so that the damage gets past the archive's checksums."""
    with (
        zipfile.ZipFile(io.BytesIO(BUNDLE)) as source,
        zipfile.ZipFile(packed := io.BytesIO(), "w") as target,
    ):
        victim = random.choice(source.namelist())
        for name in source.namelist():
            target.writestr(name, mutate(source.read(name)) if name == victim else source.read(name))
    Bundle.from_bytes(packed.getvalue())


def external_data():
    """What is let through must have no external data in the eyes of ONNX's own parser either."""
    check_self_contained(data := mutate(EXTERNAL))
    with contextlib.suppress(DecodeError):
        assert "data_location: EXTERNAL" not in str(onnx.load_from_string(data))


def signed_file():
    assert Release.from_bytes(mutate(RELEASE.to_bytes())) == RELEASE


def offer():
    assert Seal.verify(parse(Offer, mutate(OFFER.to_bytes())).raw_seal, [PUBLIC]) == RELEASE.seal


def fetch(seal, pieces):
    download = Download(OFFER, seal, [], [])
    while download.missing:
        number = download.missing[0]
        download.add(number, pieces[number % len(pieces)])
    assert download.bundle() == BUNDLE


def piece():
    victim = random.randrange(len(RELEASE.pieces))
    fetch(RELEASE.seal, [mutate(data) if n == victim else data for n, data in enumerate(RELEASE.pieces)])


def signed_nonsense():
    """A faulty signing tool holds the key, so a good signature must not be enough."""
    header, index = RELEASE.seal.raw[96:], RELEASE.pieces[0]
    if random.random() < 0.5:
        header = mutate(header)
    else:
        index = mutate(index)
        header = header.replace(RELEASE.header.index.encode(), digest_of(index).encode())
    fetch(Seal.verify(PUBLIC + KEY.sign(MAGIC + header) + header, [PUBLIC]), [index, *RELEASE.pieces[1:]])


def main(rounds=1000, seed=0):
    with open("/proc/self/statm") as statm:  # noqa: PTH123
        cap = int(statm.read().split()[0]) * resource.getpagesize() + SPARE_MEMORY
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    random.seed(seed)
    for target in (archive, member, external_data, signed_file, offer, piece, signed_nonsense):
        refused, slowest = 0, 0.0
        for _ in range(rounds):
            began = time.process_time()
            resource.setrlimit(
                resource.RLIMIT_CPU, (int(began) + CPU_SECONDS_AN_INPUT, resource.RLIM_INFINITY)
            )
            try:
                target()
            except BadInput as error:
                assert "\n" not in str(error)
                refused += 1
            slowest = max(slowest, time.process_time() - began)
        assert refused
        print(f"{target.__name__}: {refused} of {rounds} refused, the slowest in {slowest * 1000:.0f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
