from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.cameras import Wanted, decoding
from plumewatch.cameras.decoding import LazyDecoder
from plumewatch.cameras.timing import Schedule, StreamClock
from plumewatch.errors import Unreachable

RATE = 20
TEXTURE = np.random.default_rng(0).integers(0, 255, (64, 400), np.uint8)


def encoded(parameters, codec="libx264", seconds=8):
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 96, 64, "yuv420p", Fraction(1, RATE)
    encoder.options = {f"{codec[3:]}-params": f"scenecut=0:log-level=none:{parameters}"}
    packets = []
    for index in range(seconds * RATE):
        frame = av.VideoFrame.from_ndarray(TEXTURE[:, index : index + 96].copy(), "gray")
        frame.pts = index
        packets += encoder.encode(frame)
    return packets + encoder.encode(None)


class CountingCodec:
    def __init__(self, name="h264"):
        self.__dict__.update(codec=av.CodecContext.create(name, "r"), decoded=0)

    def decode(self, packet):
        self.__dict__["decoded"] += 1
        return self.codec.decode(packet)

    def __getattr__(self, name):
        return getattr(self.codec, name)

    def __setattr__(self, name, value):
        setattr(self.codec, name, value)


def picked(packets, codec, period=0.5, hurry=False):
    decoder = LazyDecoder(codec, period)
    return [frame for n, packet in enumerate(packets) if (frame := decoder.feed(packet, n / RATE, hurry))]


@pytest.mark.parametrize(
    ("encoder", "name", "parameters"),
    [
        ("libx264", "h264", "keyint=40:bframes=0"),
        ("libx264", "h264", "keyint=40:bframes=3:b-adapt=0"),
        ("libx264", "h264", "keyint=30:bframes=3:b-adapt=0:open-gop=1"),
        ("libx264", "h264", "keyint=20:bframes=0:intra-refresh=1"),
        ("libx264", "h264", "keyint=1000:bframes=0"),
        ("libx264", "h264", "keyint=10:bframes=2:b-adapt=0"),
        ("libx265", "hevc", "keyint=40:bframes=0"),
        ("libx265", "hevc", "keyint=30:bframes=3"),
    ],
)
def test_skipping_work_changes_no_pixel_and_keeps_the_rate(encoder, name, parameters):
    packets = encoded(parameters, encoder)
    whole = av.CodecContext.create(name, "r")
    truth = {f.pts: f.to_ndarray() for packet in [*packets, None] for f in whole.decode(packet)}
    frames = picked(packets, CountingCodec(name))
    assert 14 <= len(frames) <= 17
    assert all(0 < later.pts - earlier.pts <= 1.3 * RATE for earlier, later in pairwise(frames))
    assert all((frame.to_ndarray() == truth[frame.pts]).all() for frame in frames)


@pytest.mark.parametrize(("keys", "period", "share"), [(10, 0.5, 0.1), (20, 0.5, 0.55), (40, 2, 0.025)])
def test_frames_that_no_picked_frame_needs_are_not_decoded(keys, period, share):
    packets, codec = encoded(f"keyint={keys}:bframes=0"), CountingCodec()
    assert len(picked(packets, codec, period)) == 8 / period
    assert codec.decoded <= share * len(packets) + keys  # The first group is decoded whole.


def test_joining_between_key_frames_shows_no_broken_picture():
    assert picked(encoded("keyint=40:bframes=0")[5:], CountingCodec())[0].pts == 40


def test_a_machine_that_falls_behind_decodes_key_frames_only():
    codec = CountingCodec()
    frames = picked(encoded("keyint=40:bframes=0"), codec, hurry=True)
    assert [frame.pts for frame in frames if frame.pts >= 40] == [40, 80, 120]
    assert codec.decoded == 40 + 3


def test_a_damaged_packet_does_not_end_the_stream():
    packets = encoded("keyint=40:bframes=0")
    packets[13] = av.Packet(b"\0\0\0\1" + bytes(range(1, 200)))
    assert picked(packets, CountingCodec())[-1].pts >= 150


def test_a_stream_that_keeps_falling_behind_is_dropped(tmp_path, monkeypatch):
    with av.open(tmp_path / "clip.ts", "w") as output:
        stream = output.add_stream("libx264", RATE, width=96, height=64)
        for _ in range(60):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(TEXTURE[:, :96].copy(), "gray")))
        output.mux(stream.encode(None))
    seconds = iter(range(1000))
    monkeypatch.setattr(decoding, "time", type("Slow", (), {"monotonic": lambda: next(seconds)}))
    with av.open(tmp_path / "clip.ts") as container, pytest.raises(Unreachable, match="behind"):
        list(decoding.decode_live(container, Wanted(640, 0.5), stamped=True))


@given(st.integers(1, 60), st.integers(1, 300), st.sampled_from([0.5, 1, 2, 10]))
def test_no_rate_or_key_interval_starves_or_floods_the_detector(rate, keys, period):
    schedule = Schedule(period)
    picks = [n / rate for n in range(60 * rate) if schedule.picks(n / rate, n % keys == 0)]
    assert len(picks) <= 60 / period + 2
    assert max(np.diff(picks)) <= 2 * period + 1 / rate + 1e-6


@pytest.mark.parametrize(
    "stamp",
    [lambda t: None, lambda t: 7.0, lambda t: t % 100, lambda t: t + 1e6 * (t > 50), lambda t: t * 0.999],
    ids=["absent", "stuck", "wrapping", "leaping", "drifting"],
)
def test_a_cameras_odd_clock_is_not_taken_for_lag(stamp):
    clock = StreamClock()
    for t in np.arange(0, 20_000, 0.5):
        clock.advance(stamp(t), t)
        assert clock.lag < 0.1
    assert clock.t == pytest.approx(20_000, rel=0.01)
