"""Video files, upright and at the times that the file gives."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import Interpolation, VideoReformatter

from plumewatch.arrays import Frame
from plumewatch.errors import BadInput
from plumewatch.media.shots import (
    MAX_PIXELS,
    OnError,
    Shot,
    Skips,
    check_file,
    never,
    refuse,
    shrink_factor,
)

_TEXT_FORMATS = {"tty", "bin", "adf", "idf", "xbin"}  # FFmpeg would play these as ANSI art.
_FORMATS_WITH_LENGTH = {"mov", "matroska", "avi", "flv"}  # Others only guess theirs.
_THREADED_FROM = 200_000  # Pixels. On smaller frames threads cost more than they save.
_THREADS = 4  # Each holds frames of its own, so memory must not follow the number of cores.
_REORDER_FRAMES = 16  # The furthest that H.264 moves a frame; a longer step back is a new clock.

# FFmpeg's fast conversions round differently on x86 and Arm, by up to five grey levels.
_EXACT_AREA = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.BITEXACT


def to_bgr(frame: av.VideoFrame, scaler: VideoReformatter, detail: int | None = None) -> Frame:
    """Convert and shrink in one pass of the decoder's scaler, then turn upright."""
    factor = shrink_factor(frame.width, frame.height, detail)
    picture = scaler.reformat(
        frame, frame.width // factor, frame.height // factor, "bgr24", interpolation=_EXACT_AREA, threads=1
    ).to_ndarray()
    return np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)))


def read_video(
    path: Path,
    interval: float | None = None,
    *,
    skips: Skips = never,
    detail: int | None = None,
    on_error: OnError = refuse,
) -> Iterator[Shot]:
    """Give every frame that can be decoded, and only then tell `on_error` of any damage."""
    check_file(path)
    scaler = VideoReformatter()
    try:
        # An absolute path, so that a name with a colon is not taken for a protocol.
        with av.open(str(path.absolute()), metadata_errors="ignore") as container:
            decoder = _Decoder(path, container)
            for index, (seconds, frame) in enumerate(decoder.frames()):
                t = round(index * interval if interval else seconds, 6)
                if not skips(t):
                    yield Shot(t, to_bgr(frame, scaler, detail), path)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise BadInput(f"{path}: not a video, or damaged or cut short ({error.strerror})") from error
    if decoder.damage:
        on_error(BadInput(f"{path}: {decoder.damage}"))


class _Clock:
    """Seconds from the first frame, always rising, whatever the file's stamps do."""

    def __init__(self, step: float) -> None:
        self.step = step
        self.now: float | None = None
        self._origin = 0.0

    def tick(self, stamp: float | None) -> float:
        if self.now is None:
            self._origin, self.now = stamp or 0.0, 0.0
        elif stamp is None:
            self.now += self.step
        else:
            if stamp - self._origin < self.now - _REORDER_FRAMES * self.step:
                self._origin = stamp - self.now - self.step  # Recordings joined end to end.
            self.now = max(stamp - self._origin, self.now + 1e-4)
        return self.now


class _Decoder:
    def __init__(self, path: Path, container: InputContainer) -> None:
        streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not streams or container.format.name in _TEXT_FORMATS:
            raise BadInput(f"{path}: there is no video in this file")
        self._path, self._container, self._stream = path, container, streams[0]
        codec = self._stream.codec_context
        if codec is None:
            raise BadInput(f"{path}: its video codec is not supported")
        if codec.width * codec.height > MAX_PIXELS:
            raise BadInput(f"{path}: frames larger than {MAX_PIXELS // 10**6} megapixels")
        codec.options = {"max_pixels": str(MAX_PIXELS)}
        codec.thread_type = "AUTO"
        codec.thread_count = _THREADS if codec.width * codec.height >= _THREADED_FROM else 1
        self._clock = _Clock(1 / float(self._stream.guessed_rate or 25))
        self._end = 0.0
        self.damage: str | None = None

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        for packet in self._packets():
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                self._note_damage()
                continue
            for frame in frames:
                seconds = self._clock.tick(frame.time)
                if frame.is_corrupt:
                    self._note_damage()
                yield seconds, frame
        if self._clock.now is None:
            raise BadInput(f"{self._path}: damaged or cut short: no frame can be decoded")
        # The slack is for a last frame whose duration the file does not state.
        if (length := self._stated_length()) > self._end + max(0.5, 2 * self._clock.step):
            self.damage = f"cut short: only {self._clock.now:.1f} s of {length:.1f} s could be read"

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        try:
            # Every stream, since the stated length may be that of the sound.
            for packet in self._container.demux():
                if not packet.size:
                    continue
                if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                    self._end = max(self._end, float((stamp + (packet.duration or 0)) * packet.time_base))
                if packet.stream_index == self._stream.index:
                    if packet.is_corrupt:
                        self._note_damage()
                    yield packet
        except (av.FFmpegError, IndexError):  # PyAV raises the latter when damage looks like a new stream.
            self._note_damage()
        flush = av.Packet()
        if self._stream.time_base:
            flush.time_base = self._stream.time_base  # The last frames take theirs from it.
        yield flush

    def _stated_length(self) -> float:
        name = self._container.format.name.split(",")[0]
        if name == "avi":  # FFmpeg shortens an AVI's duration to fit what is left of the file.
            return float(self._stream.frames * (self._stream.time_base or 0))
        return (self._container.duration or 0) / av.time_base if name in _FORMATS_WITH_LENGTH else 0.0

    def _note_damage(self) -> None:
        self.damage = self.damage or f"damaged at about {self._clock.now or 0:.1f} s; what was left was read"
