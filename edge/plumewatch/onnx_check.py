"""Refuses an ONNX model that names other files, which onnxruntime would read.

A node has no `onnx` package, so this follows Protocol Buffers' wire format to every tensor.
"""

from collections.abc import Iterator

from plumewatch.errors import BadInput

MAX_DEPTH = 32
MAX_FIELDS = 500_000

# From onnx.proto: for each message, the numbers and types of the fields that can lead to a tensor.
_PATHS: dict[str, dict[int, str]] = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "training": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "tensor": {},
}
_EXTERNAL_DATA, _DATA_LOCATION = 13, 14
_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_DAMAGED = "the network is not a well-formed ONNX model"


def check_self_contained(network: bytes) -> None:
    # This mark makes onnxruntime read the bytes in a format of its own, which is not checked here.
    if network[4:8] == b"ORTM":
        raise BadInput(_DAMAGED)
    pending = [("model", memoryview(network), 0)]
    count = 0
    while pending:
        kind, message, depth = pending.pop()
        for number, value in _fields(message):
            count += 1
            if count > MAX_FIELDS or depth > MAX_DEPTH:
                raise BadInput("the network has too many parts, or they are nested too deeply")
            if kind == "tensor" and (number == _EXTERNAL_DATA or (number == _DATA_LOCATION and value != 0)):
                raise BadInput("the network refers to external data; export it as one file")
            if number in _PATHS[kind] and isinstance(value, memoryview):
                pending.append((_PATHS[kind][number], value, depth + 1))


def _fields(message: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        number, wire_type = divmod(tag, 8)
        # A longer tag would be cut to 32 bits by the real parser, and so name another field.
        if not 0 < number < 2**29:
            raise BadInput(_DAMAGED)
        if wire_type == _VARINT:
            value, position = _varint(message, position)
            yield number, value
            continue
        if wire_type == _DELIMITED:
            size, position = _varint(message, position)
        elif wire_type in _FIXED_SIZES:
            size = _FIXED_SIZES[wire_type]
        else:
            raise BadInput(_DAMAGED)
        if position + size > len(message):
            raise BadInput(_DAMAGED)
        yield number, message[position : position + size]
        position += size


def _varint(message: memoryview, position: int) -> tuple[int, int]:
    """The number at `position`, and the position after it."""
    value = 0
    for length, byte in enumerate(message[position : position + 10]):
        value |= (byte & 0x7F) << 7 * length
        if byte < 0x80:
            return value, position + length + 1
    raise BadInput(_DAMAGED)
