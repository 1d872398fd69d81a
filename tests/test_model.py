import copy
from dataclasses import replace

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper

from plumewatch import Detector, Model, load_model
from plumewatch.bundle import Bundle
from plumewatch.detection.pace import PACES
from plumewatch.errors import BadInput
from plumewatch.model import FORMAT, SHIPPED_MODEL
from plumewatch.synthetic.scenery import SyntheticScene

SHIPPED = Bundle.from_bytes(SHIPPED_MODEL.read_bytes())
STAGED = next(name for name in sorted(SHIPPED.arrays) if name.endswith(".labels")).removesuffix(".labels")
LOADED_ARRAYS = sorted(
    name for name in SHIPPED.arrays if name.startswith((STAGED, "lda")) and "kept" not in name
)


def load(**changes):
    return Model.from_bytes(replace(SHIPPED, **changes).to_bytes())


def with_entry(*path, value):
    manifest = place = copy.deepcopy(SHIPPED.manifest)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    return manifest


def test_shipped_model_passes_its_self_test_and_is_small():
    load_model().self_test()
    assert SHIPPED_MODEL.stat().st_size < 1_000_000


@pytest.mark.parametrize("tolerance", [-1, float("nan")])
def test_self_test_can_fail(tolerance):
    with pytest.raises(BadInput, match="self-test"):
        load(manifest=with_entry("self_test", "tolerance", value=tolerance)).self_test()


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("threshold", float("nan")),
        ("threshold", float("inf")),
        ("threshold", 1e6),
        ("threshold", "1"),
        ("threshold", None),
        ("cap", 0),
        ("cap", True),
        ("haste", 0),
        ("haste", -1),
        ("haste", 1e9),
        ("screen", -0.1),
        ("verifier", 50),
        ("motion", [1]),
        ("unheard_of", 1),
    ],
)
def test_rule_that_would_blind_or_crash_a_node_is_refused(field, value):
    with pytest.raises(BadInput, match=r"rule for near\.fire"):
        load(manifest=with_entry("rules", "near.fire", field, value=value))


@pytest.mark.parametrize("rules", [{}, [], None, {"near.smoke": 3}])
def test_missing_rules_are_refused(rules):
    with pytest.raises(BadInput, match="rule for"):
        load(manifest=with_entry("rules", value=rules))


@pytest.mark.parametrize(
    "version", ["", "v" * 41, "1\n", "\x1b[2J", "<b>1</b>", "=1+1", "a/b", 7, None, ["1"]]
)
def test_version_that_is_not_short_plain_text_is_refused(version):
    with pytest.raises(BadInput, match="its version"):
        load(manifest=with_entry("version", value=version))


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("block", 16, "block"),
        ("work_area", 640 * 480, "work_area"),
        ("planes", SHIPPED.manifest["preprocessing"]["planes"][::-1], "planes"),
        ("gamma", 2.2, "unknown step"),
    ],
)
def test_model_trained_on_other_preprocessing_is_refused(key, value, named):
    with pytest.raises(BadInput, match=f"preprocessing.*{named}"):
        load(manifest=with_entry("preprocessing", key, value=value))


def renamed_input(graph):
    for node in graph.node:
        node.input[:] = ["picture" if name == "view" else name for name in node.input]
    next(each for each in graph.input if each.name == "view").name = "picture"


def no_features(graph):
    graph.output.remove(next(each for each in graph.output if each.name == "features"))


def scores_from(graph, node, element):
    for each in graph.node:
        for names in (each.input, each.output):
            names[:] = ["old_scores" if name == "scores" else name for name in names]
    graph.node.append(node)
    output = next(each for each in graph.output if each.name == "scores")
    output.CopyFrom(helper.make_tensor_value_info("scores", element, [None] * 4))


def float_scores(graph):
    scores_from(graph, helper.make_node("Cast", ["old_scores"], ["scores"], to=1), TensorProto.FLOAT)


def too_many_scores(graph):
    scores_from(graph, helper.make_node("Concat", ["old_scores"] * 2, ["scores"], axis=3), TensorProto.UINT8)


@pytest.mark.parametrize("spoil", [renamed_input, no_features, float_scores, too_many_scores])
@pytest.mark.parametrize("pace", PACES)
def test_network_with_other_inputs_or_outputs_is_refused(spoil, pace):
    spoil((network := onnx.load_from_string(SHIPPED.networks[pace])).graph)
    with pytest.raises(BadInput, match="inputs and outputs"):
        load(networks=SHIPPED.networks | {pace: network.SerializeToString()})


@pytest.mark.parametrize("pace", PACES)
def test_bundle_that_lacks_a_network_is_refused(pace):
    with pytest.raises(BadInput, match=f"no network for the {pace} pace"):
        load(networks={other: graph for other, graph in SHIPPED.networks.items() if other != pace})


@pytest.mark.parametrize(("pace", "other"), [("near", "far"), ("far", "near")])
def test_self_test_covers_both_networks(pace, other):
    with pytest.raises(BadInput, match="self-test"):
        load(networks=SHIPPED.networks | {pace: SHIPPED.networks[other]}).self_test()


DAMAGE = {
    "missing": None,
    "longer": lambda array: np.concatenate([array, array[:1]]),
    "wider": lambda array: np.concatenate([array, array[..., :1]], axis=-1),
    "another axis": lambda array: array[None],
    "not a number": lambda array: np.full(array.shape, np.nan),
    "huge": lambda array: np.full(array.shape, 1e38, np.float32),
}


@given(st.sampled_from(LOADED_ARRAYS), st.sampled_from(sorted(DAMAGE)))
def test_damaged_array_is_refused_at_load_and_not_at_the_first_fire(name, damage):
    arrays = dict(SHIPPED.arrays)
    array = arrays.pop(name)
    with pytest.raises(BadInput):
        load(arrays=arrays | ({name: DAMAGE[damage](array)} if DAMAGE[damage] else {}))


def test_model_without_second_stages_still_alarms():
    arrays = {name: array for name, array in SHIPPED.arrays.items() if name.startswith(("lda", "self_test"))}
    detector, scene = Detector(load(arrays=arrays)), SyntheticScene(fire_at=2, size=(320, 240))
    assert any(detector.update(scene.frame(step / 2), step / 2) for step in range(60))


def test_later_format_is_refused():
    with pytest.raises(BadInput, match="format"):
        load(manifest=with_entry("format", value=FORMAT + 1))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not a model bundle"),
        (SHIPPED_MODEL.read_bytes(), "holds no adaptation"),
        (Bundle({"purpose": "adaptation", "format": FORMAT, "base": "0" * 64}).to_bytes(), "another model"),
    ],
    ids=["missing", "empty", "a model", "another base"],
)
def test_unusable_adaptation_is_named_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "site.pwa").write_bytes(content)
    with pytest.raises(BadInput, match=f"site.pwa: .*{cause}"):
        load_model(adaptation=tmp_path / "site.pwa")
