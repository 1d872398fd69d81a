"""Folders of frames: their order, and their times from their names."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from plumewatch.errors import BadInput
from plumewatch.media.images import is_image, read_image
from plumewatch.media.shots import OnError, Shot, Skips, never, refuse

DEFAULT_INTERVAL = 1.0

# Seconds from 2001 to 2065, with a fraction or as milli-, micro- or nanoseconds.
_UNIX = re.compile(r"(?<!\d)([12]\d{9})(?:\.(\d+)|((?:\d{3}){1,3}))?(?!\d)")
_DATE = re.compile(
    r"""(?<!\d) ((?:19|20)\d\d) [-_.]? (\d\d) [-_.]? (\d\d) (?: (?P<iso>T) | [-_.\ ]{0,3} | \ at\ )
    (?P<hour>\d\d | \d(?=[.:h])) [-_.:h]? (?P<minute>\d\d)
    (?: [-_.:m]? (?P<second>\d\d) (?P<fraction>[.,]\d+ | \d{3})? )? (?!\d)
    (?(iso) (?: (?P<sign>[+-]) (?P<zone_hours>[01]\d) :? (?P<zone_minutes>00|30|45) (?!\d) )? )
    (?: \ ? (?P<half>[AP]M) \b )?""",
    re.IGNORECASE | re.VERBOSE,
)
_DATE_AND_NUMBER = re.compile(r"\d{4}[-_.]?\d\d[-_.]?\d\d[-_. ](\d+)$")


def natural_key(path: Path) -> tuple[list[str | int], str]:
    """Sorts `frame2` before `frame10`."""
    parts = re.split(r"(\d+)", str(path.with_suffix("")).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def list_images(folder: Path) -> list[Path]:
    """The pictures directly in a folder, in natural order."""
    return sorted((path for path in folder.iterdir() if is_image(path)), key=natural_key)


def time_in_name(stem: str) -> float | None:
    """The first time that a file name gives, in seconds. Nothing after that time is read."""
    if unix := _UNIX.search(stem):
        return float(f"{unix[1]}.{unix[2] or unix[3] or 0}")
    if not (date := _DATE.search(stem)):
        return None
    year, month, day = map(int, date.group(1, 2, 3))
    hour, minute, second = (int(part or 0) for part in date.group("hour", "minute", "second"))
    if date["half"]:
        hour = hour % 12 + 12 * (date["half"].upper() == "PM")
    try:
        time = datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    except ValueError:
        return None
    if date["sign"]:
        time -= int(f"{date['sign']}60") * (60 * int(date["zone_hours"]) + int(date["zone_minutes"]))
    return time + float("0." + (date["fraction"] or "0").lstrip(".,"))


def names_give_times(paths: list[Path]) -> bool:
    """Whether most names hold a time. `20240612_1405_frame7` and `20240612_0007` only seem to."""
    numbers = sorted(int(match[1]) for path in paths if (match := _DATE_AND_NUMBER.search(path.stem)))
    if numbers and numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(paths))):
        return False
    times = [time for path in paths if (time := time_in_name(path.stem)) is not None]
    return 2 * len(times) > len(paths) and (len(set(times)) > 1 or len(paths) == 1)


def timed_frames(
    folder: Path, interval: float | None = None, on_error: OnError = refuse
) -> list[tuple[float, Path]]:
    """Each frame with its seconds from the first: from the names, else `interval` apart."""
    paths = list_images(folder)
    if not paths:
        raise BadInput(f"{folder}: no pictures in this folder")
    if not names_give_times(paths):
        return [(index * (interval or DEFAULT_INTERVAL), path) for index, path in enumerate(paths)]
    named = []
    for path in paths:
        if (time := time_in_name(path.stem)) is None:
            on_error(BadInput(f"{path}: unlike the other frames, it has no time in its name"))
        else:
            named.append((time, path))
    named.sort(key=lambda frame: frame[0])
    frames = []
    for time, group in groupby(named, key=lambda frame: frame[0]):
        # Cameras that save several frames a second number them after the time.
        tied = [path for _, path in group]
        step = (1.0 if time.is_integer() else 0.001) / len(tied)
        frames += [(round(time - named[0][0] + rank * step, 6), path) for rank, path in enumerate(tied)]
    return frames


def read_folder(
    folder: Path,
    interval: float | None = None,
    *,
    skips: Skips = never,
    detail: int | None = None,
    on_error: OnError = refuse,
) -> Iterator[Shot]:
    for t, path in timed_frames(folder, interval, on_error):
        if skips(t):
            continue
        try:
            frame = read_image(path, detail)
        except BadInput as error:
            on_error(error)
        else:
            yield Shot(t, frame, path)
