"""What a scan has to do: which files are photos, which are footage, and where annotations go."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from plumewatch.errors import BadInput
from plumewatch.media.folders import natural_key
from plumewatch.media.images import is_image
from plumewatch.media.recording import PICTURE_OUTPUTS, VIDEO_OUTPUTS
from plumewatch.media.shots import OnError

# Only for picking videos out of a folder. A file that is named is tried whatever its suffix.
_VIDEO_SUFFIXES = {
    *(".3gp", ".avi", ".dav", ".flv", ".gif", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mjpg"),
    *(".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"),
}


class Job(NamedTuple):
    source: str
    """As the user wrote it."""
    is_photo: bool
    output: Path | None = None

    @property
    def path(self) -> Path:
        return Path(self.source)


def find_jobs(sources: Iterable[str], *, stills: bool, on_error: OnError) -> list[Job]:
    jobs = []
    for source in sources:
        try:
            jobs += _jobs(source, stills)
        except BadInput as error:
            on_error(error)
        except OSError as error:
            on_error(BadInput(f"{source}: {error.strerror}"))
    return jobs


def _jobs(source: str, stills: bool) -> list[Job]:
    path = Path(source)
    if "://" in source:
        # Not repeated in full, since an address may hold a password.
        raise BadInput(f"{source.split(':')[0]}://...: scan reads files; use 'plumewatch run' for a camera")
    if not source or not path.exists():
        raise BadInput(f"{source}: no such file or folder")
    if not path.is_dir():
        return [Job(source, is_image(Path(f"named{path.suffix}")))]
    files = sorted((file for file in path.iterdir() if not file.name.startswith(".")), key=natural_key)
    photos = [Job(str(file), is_photo=True) for file in files if is_image(file)]
    videos = [Job(str(file), is_photo=False) for file in files if file.suffix.lower() in _VIDEO_SUFFIXES]
    if not photos and not videos:
        raise BadInput(f"{source}: no pictures or videos directly in this folder")
    # A lone picture is no sequence, and would otherwise pass without a verdict.
    return (photos if stills or len(photos) < 2 else [Job(source, is_photo=False)]) + videos


def with_outputs(jobs: Sequence[Job], out: Path) -> list[Job]:
    """Send one job's annotation to the file `out`, or each job's to the folder `out`."""
    if out.suffix and not out.is_dir():
        if len(jobs) > 1:
            raise BadInput(f"{out}: there are {len(jobs)} things to annotate, so --annotate needs a folder")
        folder, outputs = out.parent, [_checked(out, job) for job in jobs]
    else:
        folder, outputs = out, _named_in(out, jobs)
    sources = {_identity(job.path) for job in jobs}
    for output in outputs:
        if output.exists() and _identity(output) in sources:
            raise BadInput(f"{output}: --annotate would overwrite a file that is being scanned")
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder}: not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    return [job._replace(output=output) for job, output in zip(jobs, outputs, strict=True)]


def _checked(out: Path, job: Job) -> Path:
    suffixes = PICTURE_OUTPUTS if job.is_photo else VIDEO_OUTPUTS
    if out.suffix.lower() not in suffixes:
        raise BadInput(f"{out}: the annotation of {job.source} must end in one of {', '.join(suffixes)}")
    return out


def _named_in(folder: Path, jobs: Sequence[Job]) -> list[Path]:
    outputs = []
    uses: dict[str, int] = {}
    for job in jobs:
        stem = job.path.resolve().name if job.path.is_dir() else job.path.stem
        count = uses[stem.casefold()] = uses.get(stem.casefold(), 0) + 1
        number = f"-{count}" if count > 1 else ""
        outputs.append(folder / f"{stem}-annotated{number}{'.jpg' if job.is_photo else '.mp4'}")
    return outputs


def _identity(path: Path) -> tuple[int, int] | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_dev, status.st_ino
