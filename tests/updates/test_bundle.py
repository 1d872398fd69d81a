import io
import struct
import tracemalloc
import warnings
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from onnx import TensorProto, helper, numpy_helper

from plumewatch import BadInput
from plumewatch.bundle import MAX_BYTES, MAX_MEMBERS, MAX_UNPACKED_BYTES, Bundle


def archive(*members, manifest=b"{}", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, content in [("manifest.json", manifest), *members]:
            file.writestr(name, content)
    return packed.getvalue()


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def npy_claiming(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue() + bytes(8)


def graph(nodes=(), **tensors):
    return helper.make_graph(nodes, "graph", [], [], **tensors)


def constant(tensor):
    return helper.make_node("Constant", [], ["y"], value=tensor)


HIDING_PLACES = {
    "initializer": lambda tensor: helper.make_model(graph(initializer=[tensor])),
    "constant": lambda tensor: helper.make_model(graph([constant(tensor)])),
    "sparse": lambda tensor: helper.make_model(
        graph(sparse_initializer=[helper.make_sparse_tensor(tensor, tensor, [2])])
    ),
    "branch": lambda tensor: helper.make_model(
        graph([helper.make_node("If", ["x"], ["y"], then_branch=graph(initializer=[tensor]))])
    ),
    "function": lambda tensor: helper.make_model(
        graph(), functions=[helper.make_function("local", "f", [], ["y"], [constant(tensor)], [])]
    ),
}

REFUSED = {
    "empty": (lambda: b"", "not a model bundle"),
    "truncated": (lambda: archive()[:-30], "not a model bundle"),
    "oversized": (lambda: bytes(MAX_BYTES + 1), "larger than 8 MiB"),
    "bomb": (lambda: archive(("a.npy", bytes(MAX_UNPACKED_BYTES))), "unpacks to more"),
    "bzip2": (lambda: archive(method=zipfile.ZIP_BZIP2), "other than deflate"),
    "crowd": (lambda: archive(*[(f"{n}.npy", b"") for n in range(MAX_MEMBERS)]), "more than 512 members"),
    "parent": (lambda: archive(("../a.npy", b"")), "may not be named"),
    "inner parent": (lambda: archive(("a/../../b.npy", b"")), "may not be named"),
    "absolute": (lambda: archive(("/a.npy", b"")), "may not be named"),
    "backslash": (lambda: archive(("a\\..\\b.npy", b"")), "may not be named"),
    "script": (lambda: archive(("run.py", b"")), "may not be named"),
    "twins": (lambda: archive(("manifest.json", b"{}")), "same name"),
    "pickle": (lambda: archive(("a.npy", npy(np.array([{}])))), "pickled"),
    "text array": (lambda: archive(("a.npy", npy(np.array(["a"])))), "plain numbers"),
    "terabyte array": (lambda: archive(("a.npy", npy_claiming((2**37,)))), "not what its header declares"),
    "negative shape": (lambda: archive(("a.npy", npy_claiming((-1, -1)))), "cannot be used"),
    "deep JSON": (lambda: archive(manifest=b'{"a":' + b"[" * 40 + b"]" * 40 + b"}"), "nested"),
    "bottomless JSON": (lambda: archive(manifest=b"[" * 500_000), "nested"),
    "JSON list": (lambda: archive(manifest=b"[]"), "not a JSON object"),
    "long manifest": (lambda: archive(manifest=b" " * 2**21), "larger than 1 MiB"),
    "not ONNX": (lambda: archive(("network.onnx", b"\xff" * 20)), "well-formed"),
    "second not ONNX": (lambda: archive(("near.onnx", b"\xff" * 20)), "well-formed"),
    "ORT format": (lambda: archive(("network.onnx", b"\x12\x06..ORTM")), "well-formed"),
    "endless ONNX": (lambda: archive(("network.onnx", b"\x08\x01" * 2**20)), "too many parts"),
}


def test_content_survives_packing():
    network = HIDING_PLACES["branch"](numpy_helper.from_array(np.ones(2))).SerializeToString()
    arrays = {"screen.smoke/u": np.arange(6, dtype=np.int8).reshape(2, 3), "none": np.zeros((0, 3))}
    packed = Bundle(
        {"format": 1, "notes": [{"é": None}]}, arrays, {"far": network, "near": network}
    ).to_bytes()
    bundle = Bundle.from_bytes(packed)
    assert bundle.to_bytes() == packed
    assert bundle.arrays["screen.smoke/u"].tolist() == [[0, 1, 2], [3, 4, 5]]


@given(
    hnp.arrays(
        st.sampled_from(["?", "i1", "u1", "i2", "u4", "i8", "f2", "f4", "f8"]),
        hnp.array_shapes(min_dims=0, min_side=0),
    ),
    st.booleans(),
)
def test_arrays_read_as_numpy_wrote_them(array, transposed):
    array = array.T if transposed else array
    read = Bundle.from_bytes(archive(("a.npy", npy(array)))).arrays["a"]
    np.testing.assert_array_equal(read, array, strict=True)


@pytest.mark.parametrize("case", REFUSED)
def test_bad_bundle_is_refused_with_its_cause(case):
    make, cause = REFUSED[case]
    with pytest.raises(BadInput, match=cause):
        Bundle.from_bytes(make())


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_external_data_is_found_wherever_a_tensor_can_be(place):
    tensor = numpy_helper.from_array(np.ones(2), "weights")
    Bundle.from_bytes(archive(("network.onnx", HIDING_PLACES[place](tensor).SerializeToString())))
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")
    with pytest.raises(BadInput, match="external data"):
        Bundle.from_bytes(archive(("network.onnx", HIDING_PLACES[place](tensor).SerializeToString())))


def test_member_that_understates_its_size_is_not_unpacked():
    size = 2 * MAX_UNPACKED_BYTES
    lying = archive(("a.npy", bytes(size))).replace(struct.pack("<I", size), struct.pack("<I", 100))
    tracemalloc.start()
    try:
        with pytest.raises(BadInput):
            Bundle.from_bytes(lying)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()
