"""The float network as an ONNX graph of eight-bit integers.

Every map is uint8 with a step of its own for each channel. Those steps are folded into the next
layer's weights, so joining and enlarging maps needs no arithmetic.
"""

from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from plumewatch.arrays import Array
from plumewatch.detection.network import LOGIT_STEP, LOGIT_ZERO
from plumewatch_export.training.network import (
    GABOR_PADDING,
    GABOR_STRIDE,
    INPUT_GAINS,
    INPUT_STEP,
    INPUT_ZERO,
    GaborNetwork,
    Layer,
    centred,
)

_KEPT_SHARE = 0.99
"""A channel's range is this quantile of the samples' maxima, with `_HEADROOM`; rarer values saturate."""
_HEADROOM = 1.15
_LARGEST_WEIGHT = 64
"""Larger ones can overflow x86's fast sums; to agree with Arm, onnxruntime then takes twice as long."""


class _Maps(NamedTuple):
    name: str
    steps: Array
    zero: int = 0


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | Array | np.generic, name: str = "", **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        name = name or f"m{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    # onnxruntime runs integer convolutions channels-last, and cancels these transposes.
    def channels_first(self, maps: str) -> str:
        return self.add("Transpose", maps, perm=(0, 3, 1, 2))

    def channels_last(self, maps: str, name: str = "") -> str:
        return self.add("Transpose", maps, name=name, perm=(0, 2, 3, 1))

    def convolve(
        self, maps: _Maps, kernels: Array, bias: Array, steps: Array, zero: int = 0, **shape: Any
    ) -> _Maps:
        """With `zero` at 0, saturation does the work of the ReLU."""
        kernels = kernels * maps.steps[:, None, None] / steps[:, None, None, None]
        scales = np.maximum(np.abs(kernels).max(axis=(1, 2, 3)) / (_LARGEST_WEIGHT - 1), 1e-7)
        # Rounding running sums keeps each kernel's total, so an edge filter stays blind to brightness.
        totals = np.cumsum(kernels.reshape(*kernels.shape[:2], -1), axis=2) / scales[:, None, None]
        weights = np.diff(np.round(totals), axis=2, prepend=0).reshape(kernels.shape).astype(np.int8)
        one, offsets = np.float32(1), np.round(bias / steps / scales).astype(np.int32)
        weighting = weights, scales.astype(np.float32), np.zeros(len(scales), np.int8)
        inputs = maps.name, one, np.uint8(maps.zero), *weighting, one, np.uint8(zero), offsets
        return _Maps(self.add("QLinearConv", *inputs, **shape), steps, zero)

    def join(self, *parts: _Maps) -> _Maps:
        steps = np.concatenate([part.steps for part in parts])
        return _Maps(self.add("Concat", *(part.name for part in parts), axis=1), steps)


def _steps(maps: Tensor) -> Array:
    tops = torch.quantile(maps.amax((2, 3)), _KEPT_SHARE, dim=0)
    return (tops.clamp(min=0.2 * float(tops.median()) + 1e-6) * _HEADROOM / 255).numpy()


@torch.no_grad()
def quantise(network: GaborNetwork, views: Tensor) -> bytes:
    """`network` is on the CPU in evaluation mode; `views` are samples that show the range of each map."""
    steps: dict[nn.Module, Array] = {}
    hooks = [
        layer.register_forward_hook(lambda layer, _, maps: steps.update({layer: _steps(maps)}))
        for layer in network.modules()
        if isinstance(layer, Layer) or layer is network.front
    ]
    network(views)
    for hook in hooks:
        hook.remove()
    graph = _Graph()

    def through(layers: nn.Sequential, maps: _Maps) -> _Maps:
        for layer in layers:
            assert isinstance(layer, Layer)
            norm = layer.norm
            assert norm.running_mean is not None and norm.running_var is not None
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            kernels, bias = layer.kernels * gain[:, None, None, None], norm.bias - norm.running_mean * gain
            shape: dict[str, Any] = {
                "strides": [layer.stride] * 2,
                "dilations": [layer.dilation] * 2,
                "pads": [layer.padding] * 4,
            }
            maps = graph.convolve(maps, kernels.numpy(), bias.numpy(), steps[layer], **shape)
        return maps

    planes = _Maps(graph.channels_first("view"), INPUT_STEP * np.array(INPUT_GAINS), INPUT_ZERO)
    fixed = _gabor_front(graph, network, views, steps[network.front])
    blocks = through(network.blocks, graph.join(through(network.stem, planes), *fixed))
    context = through(network.context, blocks)
    doubling = np.array([1, 1, 2, 2], np.float32)
    enlarged = graph.add(
        "Resize",
        context.name,
        "",
        doubling,
        coordinate_transformation_mode="asymmetric",
        nearest_mode="floor",
    )
    features = through(network.fusion, graph.join(blocks, context._replace(name=enlarged)))
    assert network.heads.bias is not None
    weights, bias = network.heads.weight.numpy(), network.heads.bias.numpy()
    scores = graph.convolve(features, weights, bias, np.full(len(bias), LOGIT_STEP), LOGIT_ZERO)
    graph.channels_last(scores.name, "scores")
    graph.channels_last(features.name, "features")

    def declared(name: str, columns: str, channels: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.UINT8, [1, f"{name}_rows", columns, channels])

    inputs = [declared("view", "columns", len(INPUT_GAINS)), declared("luma", "quads", GABOR_STRIDE)]
    outputs = [declared("scores", "blocks", len(bias)), declared("features", "blocks", len(features.steps))]
    proto = helper.make_graph(graph.nodes, "gabor_network", inputs, outputs, graph.constants)
    serialised: bytes = helper.make_model(
        proto, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
    ).SerializeToString()
    return serialised


def _gabor_front(graph: _Graph, network: GaborNetwork, views: Tensor, steps: Array) -> tuple[_Maps, _Maps]:
    front = network.front
    # Maxima are taken across channels, so here all must share one step.
    step = _steps(front.condensed(centred(views)[:, :1])[0]).max()
    bank = np.pad(front.bank.numpy()[:, 0], ((0, 0), (0, 0), (0, 1)))
    quads = bank.reshape(*bank.shape[:2], -1, GABOR_STRIDE).transpose(0, 3, 1, 2)
    luma = _Maps(graph.channels_first("luma"), np.full(GABOR_STRIDE, INPUT_STEP), INPUT_ZERO)
    shape: dict[str, Any] = {"strides": [GABOR_STRIDE, 1], "pads": [GABOR_PADDING, 1] * 2}
    responses = graph.convolve(luma, quads, np.zeros(len(bank)), np.full(len(bank), step), **shape)
    by_pixel = graph.channels_last(responses.name)

    def condensed(maps: str, rivals: int, kept: int) -> _Maps:
        """The maximum over rivals, by pooling a picture in which they lie side by side."""
        spread = graph.channels_first(graph.add("Reshape", maps, np.array([0, 0, -1, kept])))
        pooled = graph.add("MaxPool", spread, kernel_shape=(1, rivals), strides=(1, rivals))
        return _Maps(pooled, np.full(kept, step))

    orientations = condensed(by_pixel, 4, 8)
    regrouped = graph.add(
        "Transpose", graph.add("Reshape", by_pixel, np.array([0, 0, 0, 4, 8])), perm=(0, 1, 2, 4, 3)
    )
    scales = condensed(regrouped, 8, 4)
    coded = graph.convolve(scales, front.lda_kernels.numpy(), front.lda_bias.numpy(), steps[8:], pads=[1] * 4)
    return orientations, coded
