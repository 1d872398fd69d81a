"""Decodes as little of a live stream as its picked frames need.

Packets wait undecoded until a frame is picked, and a key frame discards those that wait. So the end of
each group of pictures is never decoded, nor is a dropped MJPEG frame, and a camera with a key frame
every period costs only those. The picked frames are exactly what a full decode gives.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import av
from av.container import InputContainer
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

from plumewatch.cameras.camera import Wanted
from plumewatch.cameras.live import Feed
from plumewatch.cameras.timing import Schedule, StreamClock
from plumewatch.errors import BadInput, Unreachable
from plumewatch.media.shots import shrink_factor
from plumewatch.media.videos import to_bgr

CATCH_UP_LAG = 2.0
"""Seconds behind at which only key frames are decoded, until the stream is caught up with."""
MAX_LAG = 10.0
MAX_WAITING_BYTES = 8_000_000
MAX_PIXELS = 8192 * 4320

QUICK_PROBE = {"probesize": "32", "analyzeduration": "1", "fpsprobesize": "0", "max_pixels": str(MAX_PIXELS)}
"""FFmpeg would otherwise decode seconds of the stream to learn what its first key frame tells."""


class LazyDecoder:
    def __init__(self, codec: av.VideoCodecContext, period: float) -> None:
        codec.thread_count = 1
        self._codec = codec
        self._schedule = Schedule(period)
        self._waiting: list[av.Packet[Any]] = []
        self._waiting_bytes = 0
        self._needs_key = True
        self._owed = False
        self._whole_keys = 0

    @property
    def _keys_stand_alone(self) -> bool:
        # After one whole picture, a camera with gradual refresh marks frames as key that need earlier ones.
        return self._whole_keys >= 2

    def feed(self, packet: "av.Packet[Any]", t: float, hurry: bool = False) -> av.VideoFrame | None:
        """Take the next packet, and return a frame if it is time for one."""
        if packet.is_keyframe:
            if self._keys_stand_alone and (self._waiting or self._needs_key):
                self._waiting, self._waiting_bytes = [], 0
                self._codec.flush_buffers()
            self._needs_key = False
        elif hurry and self._keys_stand_alone and not self._owed:
            self._needs_key = True
        if self._needs_key:
            return None
        self._waiting.append(packet)
        self._waiting_bytes += packet.size
        self._owed |= self._schedule.picks(t, packet.is_keyframe)
        if not self._owed:
            if self._waiting_bytes > MAX_WAITING_BYTES:
                self._decode_waiting()
            return None
        frame = self._decode_waiting()
        self._owed = frame is None  # A decoder that reorders frames gives this one a few packets later.
        return frame

    def _decode_waiting(self) -> av.VideoFrame | None:
        newest = None
        for packet in self._waiting:
            self._codec.skip_frame = "DEFAULT" if packet is self._waiting[-1] else "NONREF"
            with suppress(av.InvalidDataError):
                for frame in self._codec.decode(packet):
                    if frame.key_frame:
                        self._whole_keys = self._whole_keys + 1 if frame.pict_type == PictureType.I else 0
                    newest = None if frame.is_corrupt else frame
        self._waiting, self._waiting_bytes = [], 0
        return newest


def decode_live(container: InputContainer, wanted: Wanted, stamped: bool) -> Feed:
    """`stamped`: whether the packets' times come from the camera, and are not made up by FFmpeg."""
    if not container.streams.video or container.streams.video[0].codec_context is None:
        raise BadInput("the stream has no video that can be decoded")
    stream = container.streams.video[0]
    codec = stream.codec_context
    codec.options = decoder_options(codec.name, codec.width, codec.height, wanted.reach)
    decoder = LazyDecoder(codec, wanted.period)
    scaler = VideoReformatter()
    width = 0
    for packet, clock in _timed(container.demux(stream), float(stream.time_base or 0) if stamped else 0):
        if clock.lag > MAX_LAG:
            raise Unreachable(
                f"the stream fell {MAX_LAG:.0f} s behind: the link or this machine is too slow for it"
            )
        frame = decoder.feed(packet, clock.t, hurry=clock.lag > CATCH_UP_LAG)
        if frame and frame.width < width and codec.name == "mjpeg":
            raise Unreachable("the picture changed size")  # The decoder's shrinking is set as it opens.
        width = frame.width if frame else width
        yield partial(to_bgr, frame, scaler, wanted.reach) if frame else None


def _timed(
    packets: Iterable["av.Packet[Any]"], tick: float
) -> Iterator[tuple["av.Packet[Any]", StreamClock]]:
    clock = StreamClock()
    for packet in packets:
        if packet.size:
            stamp = packet.pts if packet.dts is None else packet.dts
            clock.advance(stamp * tick if tick and stamp is not None else None, time.monotonic())
            yield packet, clock


def decoder_options(codec: str, width: int, height: int, reach: int) -> dict[str, str]:
    options = {"max_pixels": str(MAX_PIXELS)}
    if codec == "mjpeg" and width and height:
        # JPEG decodes straight to a half, a quarter or an eighth, for less.
        options["lowres"] = str(min(3, shrink_factor(width, height, reach).bit_length() - 1))
    return options
