"""The JSON that a node publishes. The schemas in integrations/schemas are made from these classes."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from plumewatch.events import Kind, Phase

Reminder: TypeAlias = Literal["reconnected", "snooze ended", "dashboard started"]
DrillState: TypeAlias = Literal["idle", "running", "passed", "failed"]


class Published(BaseModel):
    # Unknown keys are let through, so that an older reader understands a newer node.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    def to_json(self) -> bytes:
        return self.model_dump_json().encode()


class AlarmEvent(Published):
    """One step in the life of an alarm. It may arrive twice: `id` and `step` identify it."""

    event: Phase
    kind: Kind
    id: str
    step: int = Field(default=0, ge=0, description="Rises with each event of one id")
    node: str
    camera: str
    time: str = Field(description="When it happened, in ISO 8601")
    time_trusted: bool = Field(description="False if the node's clock had not been set")
    model: str
    box: tuple[float, float, float, float] = Field(description="Left, top, right, bottom, as fractions")
    score: float = Field(ge=0, le=1)
    late: bool = Field(default=False, description="It waited more than ten seconds to be sent")
    open: bool = Field(
        default=False, description="The alarm was still open when this was sent; never for a drill"
    )
    drill: bool = False
    snoozed: bool = False
    notify: bool = Field(default=False, description="Whether a person should be told")
    reminder: Reminder | None = Field(default=None, description="Why an open alarm is announced again")
    bearing: float | None = Field(
        default=None, description="Degrees from true north, from the camera to the box"
    )
    latitude: float | None = Field(default=None, description="The camera's")
    longitude: float | None = Field(default=None, description="The camera's")


class Evidence(Published):
    """Why an alarm started."""

    id: str
    kind: Kind
    history: list[tuple[float, float]] = Field(description="[seconds before the alarm, score], oldest first")
    block_scores: list[list[int]] = Field(description="Rows of percentages that cover the whole frame")
    frames: int = Field(description="How many lead-up frames the alarm has")


class Label(Published):
    """What a JPEG shows. It travels in the JPEG's comment segment."""

    purpose: Literal["alarm", "lead-up", "ring", "request"]
    alarm: str | None = Field(default=None, description="The alarm's id")
    request: str | None = Field(default=None, description="The id of the command that asked for it")
    time: str
    seconds_before: float = Field(
        default=0, description="Before the alarm, or before the ring's newest frame"
    )
    index: int = 0
    count: int = 1


class CameraState(Published):
    """A camera's condition, and the settings that are in force."""

    fault: str | None
    too_dark_for_smoke: bool
    open_alarms: list[str]
    last_alarm: str | None = Field(description="When the latest alarm started, in ISO 8601")
    sensitivity: float
    ignore: dict[Kind, list[list[tuple[float, float]]]]
    snoozed: bool
    snoozed_until: str | None
    drill: DrillState
    latitude: float | None
    longitude: float | None
    heading: float | None
    field_of_view: float | None


class Reply(Published):
    """The answer to a command."""

    id: str | None = None
    command: str | None = None
    ok: bool = True
    error: str | None = None
    warning: str | None = Field(default=None, description="It was done, with this reservation")
    focus: float | None = Field(
        default=None, description="Of a snapshot: higher is sharper, for the same scene"
    )
    frames: int | None = Field(default=None, description="How many pictures will follow")


class CameraHealth(Published):
    fps: float | None = Field(description="Frames looked at in a second")
    fault: str | None


class Status(Published):
    """A node's health."""

    node: str
    time: str
    time_trusted: bool
    version: str = Field(description="Of the software")
    model: str
    sequence: int = Field(default=0, description="Of the signed model; 0 for the shipped one")
    adaptations: dict[str, str] = Field(default={}, description="Versions, by camera")
    uptime_s: int
    cpu_temperature: float | None = Field(description="°C")
    throttled: list[str] | None = Field(description="What limits a Raspberry Pi now; null on other machines")
    disk_free_mb: int | None
    storage_problem: str | None = Field(description="Why alarms are held in memory only")
    queued_events: int
    queued_pictures: int
    dropped_events: int = Field(description="Lost to the disk limit since the node started")
    data_today_mb: float
    cameras: dict[str, CameraHealth]
