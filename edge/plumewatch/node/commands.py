"""What an operator can ask of a camera."""

from functools import cache
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from plumewatch.errors import BadInput
from plumewatch.events import Kind
from plumewatch.validation import Checked, Fraction, Polygons, explain

MAX_COMMAND_BYTES = 100_000
MAX_SNOOZE_MINUTES = 12 * 60

Id: TypeAlias = Annotated[str, Field(min_length=1, max_length=100)]


class _Command(Checked):
    id: Id | None = Field(
        default=None, description="Repeated in the reply. An id that was seen before is not run"
    )


class SetSensitivity(_Command):
    command: Literal["sensitivity"]
    value: Fraction


class SetIgnore(_Command):
    """Replace one kind's polygons."""

    command: Literal["ignore"]
    kind: Kind
    polygons: Polygons


class Snooze(_Command):
    """Silence notifications. 0 minutes ends a snooze."""

    command: Literal["snooze"]
    minutes: float = Field(ge=0, le=MAX_SNOOZE_MINUTES, strict=True)


class TakeSnapshot(_Command):
    command: Literal["snapshot"]


class RunDrill(_Command):
    command: Literal["drill"]
    kind: Kind | None = Field(
        default=None, description="By default smoke, or fire when it is too dark for smoke"
    )


class SendFrames(_Command):
    """Send the ring of recent frames, or what is kept of one alarm."""

    command: Literal["frames"]
    alarm: Id | None = None


Command: TypeAlias = SetSensitivity | SetIgnore | Snooze | TakeSnapshot | RunDrill | SendFrames


class Heading(BaseModel, defer_build=True):
    """As much of a bad command as its reply repeats."""

    id: Id | None = None
    command: Id | None = None


@cache
def command_type() -> TypeAdapter[Command]:
    return TypeAdapter(Annotated[Command, Field(discriminator="command")])


def parse_command(payload: bytes) -> Command:
    if len(payload) > MAX_COMMAND_BYTES:
        raise BadInput(f"a command may have at most {MAX_COMMAND_BYTES:,} bytes")
    try:
        return command_type().validate_json(payload)
    except ValidationError as error:
        if error.errors()[0]["type"] == "union_tag_not_found":
            raise BadInput("command: missing") from None
        raise BadInput(explain(error)) from None


def heading_of(payload: bytes) -> Heading:
    try:
        return Heading.model_validate_json(payload[:MAX_COMMAND_BYTES])
    except ValidationError:
        return Heading()
