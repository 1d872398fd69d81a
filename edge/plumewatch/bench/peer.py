"""A YOLO-format ONNX model, run from frame to boxes as its users run it."""

from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from plumewatch.arrays import Array, Frame
from plumewatch.errors import BadInput

_USUAL_SIDE = 640
_PADDING = (114, 114, 114)
_CONFIDENCE, _OVERLAP = 0.25, 0.45


class Peer:
    def __init__(self, path: Path) -> None:
        graph = path.read_bytes()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            [self._input] = self._session.get_inputs()
            self._height, self._width = (
                side if isinstance(side, int) else _USUAL_SIDE for side in self._input.shape[2:]
            )
            # Also its warm-up: the first run plans memory.
            self.detect(np.zeros((48, 64, 3), np.uint8))
        except Exception as error:  # onnxruntime's errors share no narrower base.
            cause = str(error).partition("\n")[0][:160]
            raise BadInput(f"{path}: not an ONNX model in YOLO's format ({cause})") from error

    def detect(self, frame: Frame) -> Array:
        """Left, top, width and height of each box, in the frame's pixels."""
        scale = min(self._height / frame.shape[0], self._width / frame.shape[1])
        fitted = frame if scale == 1 else cv2.resize(frame, None, fx=scale, fy=scale)
        below, right = self._height - fitted.shape[0], self._width - fitted.shape[1]
        padded = cv2.copyMakeBorder(fitted, 0, below, 0, right, cv2.BORDER_CONSTANT, value=_PADDING)
        blob = cv2.dnn.blobFromImage(padded, 1 / 255, swapRB=True)
        output = self._session.run(None, {self._input.name: blob})[0][0]
        # From YOLOv8 on, a box is a column of class scores; in YOLOv5, a row with its confidence first.
        by_column = output.shape[0] < output.shape[1]
        scores = output[4:].max(axis=0) if by_column else output[:, 4]
        likely = scores > _CONFIDENCE
        boxes = (output.T if by_column else output)[likely, :4] / scale
        boxes[:, :2] -= boxes[:, 2:] / 2
        kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores[likely].tolist(), _CONFIDENCE, _OVERLAP)
        return np.asarray(boxes[list(kept)])
