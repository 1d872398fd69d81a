"""What can happen to a camera's picture, as functions of a grey frame and the seconds since it began."""

from fractions import Fraction

import av
import cv2
import numpy as np

from plumewatch.detection.sight import SightMonitor

_NOISE = np.random.default_rng(0).normal(0, 1, (1500, 1000)).astype(np.float32)


def yard(seed):
    rng = np.random.default_rng(seed)
    picture = np.full((240, 320), 120, np.uint8)
    for size in np.linspace(70, 4, 250).astype(int):
        x, y = rng.integers(-20, 320), rng.integers(-20, 240)
        picture[max(y, 0) : max(y + size, 0), max(x, 0) : max(x + size, 0)] = rng.integers(40, 200)
    return picture


def noisy(picture, t, sigma=2.0):
    row, column = divmod(round(t * 30) * 104729 % (900 * 300), 300)
    height, width = picture.shape
    noise = sigma * _NOISE[row : row + height, column : column + width]
    return np.clip(picture + noise + 0.5, 0, 255).astype(np.uint8)


def with_clock(picture, t):
    picture = picture.copy()
    clock = f"2027-01-02 12:{int(t) // 60 % 60:02}:{int(t) % 60:02}"
    for text, place in [(clock, (6, 16)), ("Barn", (picture.shape[1] - 50, picture.shape[0] - 8))]:
        cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.4, 0, 3)
        cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.4, 255, 1)
    return picture


def through_h264(picture_at, key_seconds, rate=2):
    """The pictures as they come out of a camera's encoder. Ask for them in order."""
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, rate), 1
    encoder.height, encoder.width = picture_at(0).shape
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "g": f"{rate * key_seconds}", "crf": "26"}
    encoder.framerate, sent = rate, 0

    def decoded_at(t):
        nonlocal sent
        while sent <= t * rate:
            (packet,) = encoder.encode(av.VideoFrame.from_ndarray(picture_at(sent / rate), "gray"))
            (frame,) = decoder.decode(packet)
            sent += 1
        return frame.to_ndarray(format="gray")

    return decoded_at


def _warp(picture, right=0.0, down=0.0, degrees=0.0):
    height, width = picture.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    matrix[:, 2] += (right * width, down * height)
    return cv2.warpAffine(picture, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def _cloth(picture, _):
    folds = cv2.resize(_NOISE[:3, :4], picture.shape[::-1], interpolation=cv2.INTER_CUBIC)
    return 110 + 15 * folds


def _fog(picture, share):
    return picture + np.float32(min(1, share)) * (180 - picture.astype(np.float32))


def _infrared(picture, _):
    """Tones change order, as foliage turns white, and the lamp lights the middle and the foreground."""
    tones = np.interp(np.arange(256), [0, 60, 130, 200, 255], [20, 190, 90, 130, 40]).astype(np.float32)
    y, x = np.ogrid[-1.4 : 0.6 : picture.shape[0] * 1j, -1 : 1 : picture.shape[1] * 1j]
    return cv2.GaussianBlur(tones[picture], (0, 0), 1) * (1.3 * np.exp(-0.7 * (x * x + y * y)))


FAULTS = {
    "black tape": ("covered", lambda picture, _: np.full(picture.shape, 6.0)),
    "cloth": ("covered", _cloth),
    "blur of 1.5%": ("blurred", lambda picture, _: cv2.GaussianBlur(picture, (0, 0), 4.8)),
    "blur of 4%": ("blurred", lambda picture, _: cv2.GaussianBlur(picture, (0, 0), 12.8)),
    "pan of 10%": ("moved", lambda picture, _: _warp(picture, right=0.1)),
    "tilt of 25%": ("moved", lambda picture, _: _warp(picture, down=0.25)),
    "roll of 20 degrees": ("moved", lambda picture, _: _warp(picture, degrees=20)),
}

HARMLESS = {
    "dusk": lambda picture, age: picture * np.float32(0.5 ** (age / 30)),
    "lights off": lambda picture, _: picture * np.float32(0.04),
    "exposure jump": lambda picture, _: picture * np.float32(1.8),
    "infrared": _infrared,
    "fog": lambda picture, age: _fog(picture, age / 120),
    "sway": lambda picture, age: _warp(picture, 0.015 * np.sin(age), 0.015 * np.cos(1.7 * age)),
}


def watch(picture_at, seconds, step=0.5, smoke=False, monitor=None, start=0.0):
    """Each look's time and sight."""
    monitor = monitor or SightMonitor()
    return [(t, monitor.update(picture_at(t), t, smoke)) for t in np.arange(start, start + seconds, step)]


def first_fault(sights):
    return next(((t, sight.fault) for t, sight in sights if sight.fault), None)
