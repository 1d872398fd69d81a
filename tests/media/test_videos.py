import contextlib
import struct
import subprocess
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.footage import difference, save_video, texture

from plumewatch.errors import BadInput, PlumewatchError
from plumewatch.media.recording import VIDEO_OUTPUTS, Recording
from plumewatch.media.videos import read_video

FRAMES = [texture(seed) for seed in range(60)]


def times(path, **options):
    return [shot.t for shot in read_video(path, **options)]


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


@pytest.mark.parametrize("name", ["a.mp4", "видео 1: 100%d.MP4", "a.mkv", "a.ts", "a.flv", "a.h264"])
def test_no_frame_is_lost_and_time_starts_at_zero(tmp_path, name):
    shots = list(read_video(save_video(tmp_path / name, FRAMES)))
    assert [shot.t for shot in shots] == pytest.approx(np.arange(60) / 10)
    assert difference(shots[-1].frame, FRAMES[-1]) < 15


def test_an_avi_with_reordered_frames_does_not_run_backwards(tmp_path):
    found = times(save_video(tmp_path / "a.avi", [texture()] * 60))
    assert (np.diff(found) > 0).all()
    assert found == pytest.approx(np.arange(60) / 10, abs=0.4)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_rate_is_not_evened_out(tmp_path, name):
    stamps = [0, 0.1, 0.2, 5, 5.5, 60]
    path = save_video(tmp_path / name, FRAMES[:6], times=stamps)
    assert times(path) == pytest.approx(stamps)
    assert times(path, interval=60) == [0, 60, 120, 180, 240, 300]


def test_joined_recordings_do_not_run_backwards(tmp_path):
    path = save_video(tmp_path / "a.ts", FRAMES)
    path.write_bytes(path.read_bytes() * 2)
    assert times(path, on_error=lambda error: None) == pytest.approx(np.arange(120) / 10)


def test_a_phone_video_is_turned_as_players_turn_it(tmp_path):
    turned, played = tmp_path / "turned.mp4", tmp_path / "played.mp4"
    data = bytearray(save_video(turned, FRAMES[:3]).read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, 0, 65536, 0, -65536, 0)  # The display matrix.
    turned.write_bytes(data)
    ffmpeg("-i", turned, played)
    frame = next(read_video(turned)).frame
    assert frame.shape == (64, 48, 3)
    assert difference(frame, next(read_video(played)).frame) < 10


def test_longer_sound_is_not_taken_for_a_cut(tmp_path):
    video = save_video(tmp_path / "a.mp4", FRAMES[:10])
    ffmpeg("-i", video, "-f", "lavfi", "-i", "sine=d=4", "-c:v", "copy", "-c:a", "aac", tmp_path / "b.mkv")
    assert len(times(tmp_path / "b.mkv")) == 10


def test_skipped_frames_are_asked_about_but_not_given(tmp_path):
    asked = []
    path = save_video(tmp_path / "a.mp4", FRAMES)
    assert times(path, skips=lambda t: asked.append(t) or t % 1 > 0) == [0, 1, 2, 3, 4, 5]
    assert len(asked) == 60


def test_large_frames_are_shrunk(tmp_path):
    path = save_video(tmp_path / "a.mp4", [texture(size=(1920, 1080))] * 3)
    assert [shot.frame.shape for shot in read_video(path, detail=640)] == [(540, 960, 3)] * 3


def test_memory_does_not_follow_the_length(tmp_path):
    def peak(repeats):
        path = save_video(tmp_path / f"{repeats}.mp4", FRAMES * repeats)
        tracemalloc.start()
        for _ in read_video(path):
            pass
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(1) + 50_000 > peak(20)


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {}), ("a.flv", {})]
)
def test_a_video_cut_short_is_read_as_far_as_it_goes_and_reported(tmp_path, capfd, name, options):
    path = save_video(tmp_path / name, FRAMES, options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    errors = []
    assert 20 < len(times(path, on_error=errors.append)) < 50
    assert len(errors) == 1
    assert f"{name}: cut short" in str(errors[0])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("size", [(64, 48), (640, 360)], ids=["one thread", "threaded"])
def test_frames_after_damage_are_still_read(tmp_path, capfd, size):
    path = save_video(tmp_path / "a.mp4", [texture(seed // 5, size) for seed in range(60)])
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 2000] = bytes(2000)
    path.write_bytes(data)
    errors = []
    assert times(path, on_error=errors.append)[-1] == 5.9
    assert "a.mp4: damaged" in str(errors[0])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"", "empty"),
        ("a.mp4", b"junk" * 500, "not a video"),
        ("a.txt", b"plain words\n" * 500, "no video"),
        ("a.srt", b"1\n00:00:01,000 --> 00:00:02,000\nwords\n", "no video"),
    ],
)
def test_what_is_no_video_names_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=f"{name}: .*{cause}"):
        times(tmp_path / name)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    return [save_video(folder / f"a.{suffix}", FRAMES[:8]) for suffix in ("mp4", "mkv", "avi", "ts")]


@given(st.integers(0, 3), st.dictionaries(st.integers(0, 10_000), st.integers(0, 255), max_size=30))
def test_damaged_bytes_never_escape_as_another_error(originals, which, changes):
    data = bytearray(originals[which].read_bytes())
    for place, value in changes.items():
        data[place % len(data)] = value
    path = originals[which].with_stem("fuzz")
    path.write_bytes(data)
    try:
        assert (np.diff(times(path, on_error=lambda error: None)) > 0).all()
    except BadInput as error:
        assert path.name in str(error)


@pytest.mark.parametrize("suffix", VIDEO_OUTPUTS)
def test_a_recording_survives_odd_and_changing_sizes_and_shortens_long_waits(tmp_path, suffix):
    recording = Recording(path := tmp_path / f"a{suffix}")
    for t, size in [(0, (65, 49)), (0.5, (65, 49)), (60, (32, 32))]:
        recording.write(t, texture(size=size))
    recording.close()
    shots = list(read_video(path))
    assert len(shots) == 3
    if suffix != ".avi":  # It stores no time for a frame to be shown at.
        assert [shot.t for shot in shots] == pytest.approx([0, 0.5, 0.75], abs=0.01)
    assert shots[-1].frame.shape == (50, 66, 3)


@pytest.mark.parametrize("count", [1, 60])
@pytest.mark.parametrize("suffix", VIDEO_OUTPUTS)
def test_a_full_disk_is_an_error_not_a_crash(tmp_path, suffix, count):
    (path := tmp_path / f"full{suffix}").symlink_to("/dev/full")
    with (
        pytest.raises(PlumewatchError, match=f"{path.name}: .*No space"),
        contextlib.closing(Recording(path)) as video,
    ):
        for t in range(count):
            video.write(t, texture(t, (320, 240)))
