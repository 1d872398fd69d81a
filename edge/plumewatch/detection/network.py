"""The Gabor network, in eight-bit integers."""

from typing import NamedTuple

import numpy as np
import onnxruntime

from plumewatch.arrays import Array
from plumewatch.detection.scene import View
from plumewatch.errors import BadInput
from plumewatch.events import KINDS, Kind

SENSES = ("near", "far", "photo")
HEADS: tuple[tuple[str, Kind], ...] = tuple((sense, kind) for sense in SENSES for kind in KINDS)
"""The network's outputs: each kind, as seen at each pace and with no background."""
LOGIT_STEP = 1 / 8
LOGIT_ZERO = 128


class Response(NamedTuple):
    scores: Array
    """Uint8, block rows × block columns × heads."""
    features: Array
    """Uint8, block rows × block columns × channels."""

    def logits(self, sense: str, kind: Kind) -> Array:
        return (self.scores[..., HEADS.index((sense, kind))] - np.float32(LOGIT_ZERO)) * np.float32(
            LOGIT_STEP
        )


class Network:
    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        # The changed region differs at every look; plans kept for each size would grow without end.
        options.enable_mem_pattern = False
        # Without this, x86 processors that lack VNNI saturate sums and disagree with Arm.
        options.add_session_config_entry("session.x64quantprecision", "1")
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise BadInput(f"its network does not load: {str(error).splitlines()[0]}") from error

    def respond(self, view: View) -> Response:
        scores, features = self._session.run(
            ["scores", "features"], {"view": view.stacked()[None], "luma": self._gabor_input(view)}
        )
        return Response(scores[0], features[0])

    def _gabor_input(self, view: View) -> Array:
        # Four pixels side by side pass as four channels, which the integer kernels are fast at.
        return np.ascontiguousarray(view.luma).reshape(1, len(view.luma), -1, 4)


def probability(logit: Array | float) -> Array:
    chance: Array = 1 / (1 + np.exp(-logit))
    return chance
