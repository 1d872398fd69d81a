"""Runs the detector over one photo, video or folder of frames at a time."""

from contextlib import closing, nullcontext
from dataclasses import dataclass

from plumewatch.arrays import Frame
from plumewatch.detection.detector import Detector
from plumewatch.detection.options import Options
from plumewatch.detection.photo import score_photo
from plumewatch.drawing import annotate
from plumewatch.errors import BadInput
from plumewatch.media.folders import DEFAULT_INTERVAL, list_images, names_give_times
from plumewatch.media.footage import read_footage
from plumewatch.media.images import read_image
from plumewatch.media.recording import Recording, write_picture
from plumewatch.model import Model
from plumewatch.scanning.jobs import Job
from plumewatch.scanning.report import Report, clock_time

_ANNOTATED_PHOTO_DETAIL = 1920


@dataclass(frozen=True)
class Scanner:
    model: Model
    options: Options
    interval: float | None
    report: Report

    def scan(self, job: Job) -> None:
        """A source that cannot be read is reported, not raised, so that the next is still scanned."""
        try:
            if job.is_photo:
                self._photo(job)
            else:
                self._footage(job)
        except BadInput as error:
            self.report.error(error)

    def _photo(self, job: Job) -> None:
        photo = score_photo(self.model, read_image(job.path, self.options.reach))
        self.report.still(job.source, photo.scores)
        if job.output:
            caption = "  ".join(f"{kind} {score:.2f}" for kind, score in photo.scores.items())
            picture = read_image(job.path, _ANNOTATED_PHOTO_DETAIL)
            write_picture(job.output, annotate(picture, photo.boxes, photo.block_scores, caption))

    def _footage(self, job: Job) -> None:
        self._note_timing(job)
        detector = Detector(self.model, self.options)
        frames, alarms, seconds, looks = 0, 0, 0.0, False
        troubles: set[str | None] = {None}

        def skips(t: float) -> bool:
            nonlocal frames, seconds, looks
            frames, seconds, looks = frames + 1, t, not detector.skips(t)
            return not looks and job.output is None  # An annotated video keeps every frame.

        shots = read_footage(
            job.path, self.interval, skips=skips, detail=self.options.reach, on_error=self.report.error
        )
        frame = None
        with closing(Recording(job.output)) if job.output else nullcontext() as recording:
            for t, frame, _ in shots:
                for event in detector.update(frame, t) if looks else ():
                    alarms += event.event == "started"
                    self.report.event(job.source, event)
                if (trouble := _trouble(detector)) not in troubles:
                    troubles.add(trouble)
                    self.report.note(job.source, f"at {clock_time(t)}, {trouble}")
                if recording:
                    recording.write(t, _annotated(frame, t, detector))
        if frame is not None and frames == 1:  # A photo under another suffix, such as a GIF.
            self.report.still(job.source, score_photo(self.model, frame).scores)
        elif frame is not None:
            self.report.summary(job.source, alarms, seconds)

    def _note_timing(self, job: Job) -> None:
        if not job.path.is_dir():
            return
        timed = names_give_times(list_images(job.path))
        if timed and self.interval:
            self.report.note(job.source, "the file names give the times, so --interval is not used")
        elif not timed and not self.interval:
            self.report.note(
                job.source,
                f"the file names give no times, so frames are taken as {DEFAULT_INTERVAL:g} s apart; "
                "set --interval, or --stills for unrelated photos",
            )


def _trouble(detector: Detector) -> str | None:
    if detector.sight.fault:
        return f"the detector cannot trust the picture: {detector.sight.fault}"
    return "it is too dark to see smoke" if detector.sight.too_dark_for_smoke else None


def _annotated(frame: Frame, t: float, detector: Detector) -> Frame:
    marks = [(alarm.kind, alarm.box, alarm.score) for alarm in detector.open_alarms]
    caption = f"{clock_time(t)} {detector.sight.fault or ''}".strip()
    return annotate(frame, marks, detector.block_scores, caption)
