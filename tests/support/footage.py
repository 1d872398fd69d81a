"""Small pictures and videos for tests."""

from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image


def texture(seed=0, size=(64, 48)):
    """A smooth colour picture that no other seed resembles."""
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def save_picture(path, frame=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame = texture() if frame is None else frame
    Image.fromarray(frame[..., ::-1] if frame.ndim == 3 else frame).save(path, **options)
    return path


def save_video(path, frames, rate=10, times=None, codec="h264", options=None):
    """`times`, in seconds, make the rate variable. `options` are the container's."""
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate, {"g": "10"})
        stream.pix_fmt = "yuv420p"
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        for index, picture in enumerate(frames):
            if index == 0:
                stream.height, stream.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts = round(times[index] * 1000) if times else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def difference(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(float) - other).mean()
