"""What a scan prints. Results go to standard output and everything else to standard error."""

import json
from collections.abc import Mapping

import click

from plumewatch.errors import BadInput
from plumewatch.events import Event, Kind


class Report:
    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self.errors = 0

    def event(self, source: str, event: Event) -> None:
        if self._as_json:
            click.echo(json.dumps(event.fields() | {"source": source, "t": round(event.t, 3)}))
        elif event.event != "updated":
            box = " ".join(f"{edge:.2f}" for edge in event.box)
            what = f"{event.kind} {event.event} at {clock_time(event.t)}"
            _say(f"{source}: {what}, score {event.score:.2f}, box {box}")

    def still(self, source: str, scores: Mapping[Kind, float]) -> None:
        if self._as_json:
            rounded = {kind: round(float(score), 4) for kind, score in scores.items()}
            click.echo(json.dumps({"event": "still", "source": source, **rounded}))
        else:
            _say(f"{source}: " + ", ".join(f"{kind} {score:.2f}" for kind, score in scores.items()))

    def summary(self, source: str, alarms: int, seconds: float) -> None:
        if not self._as_json:
            count = {0: "no alarm", 1: "1 alarm"}.get(alarms, f"{alarms} alarms")
            _say(f"{source}: {count} in {clock_time(seconds)}")

    def note(self, source: str, text: str) -> None:
        _say(f"Note: {source}: {text}", err=True)

    def error(self, error: BadInput) -> None:
        self.errors += 1
        _say(f"Error: {error}", err=True)


def clock_time(seconds: float) -> str:
    """As a video player shows it, to a tenth of a second."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{f'{hours}:{minutes:02}' if hours else minutes}:{tenths / 10:04.1f}"


def _say(line: str, *, err: bool = False) -> None:
    # File names can hold line breaks, terminal escapes and bytes that are not text.
    click.echo("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), err=err)
