"""The JSON that publishers and nodes exchange. Unknown keys are ignored, so later versions can add some."""

import base64
from typing import Annotated, Literal, TypeAlias, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from plumewatch.errors import BadInput
from plumewatch.validation import explain

MAX_MESSAGE_BYTES = 64 * 1024
MAX_LINE = 300
MAX_SEQUENCE = 2**53 - 1  # The last whole number that every JSON reader keeps exact.

Digest: TypeAlias = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Token: TypeAlias = Annotated[str, Field(pattern="^[0-9a-f]{1,32}$")]
# What a node says is shown in the operator's terminal, where a control character would be obeyed.
Line: TypeAlias = Annotated[
    str, AfterValidator(lambda text: "".join(c if c.isprintable() else " " for c in text[:MAX_LINE]))
]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def to_bytes(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()


class Offer(Record):
    """Tells a node of a release. Only `seal` is signed, and only it decides what may run."""

    id: Token
    """New for each sending, so that an answer to an earlier one is not taken for this one's."""
    seal: str = Field(max_length=4096)
    """In base 64."""
    stage: bool = False
    """Hold the release until `update/install` asks for it."""
    url: str | None = Field(default=None, max_length=2048)
    """Where the signed file is, if its pieces are not on the broker."""

    @property
    def raw_seal(self) -> bytes:
        try:
            return base64.b64decode(self.seal, validate=True)
        except ValueError:
            raise BadInput("it is not signed: its seal is not base 64") from None


class Rollback(Record):
    release: Token
    """The release to leave. Naming it makes a repeated or replayed request harmless."""


class Entry(Record):
    """A model or an adaptation that a node holds."""

    release: Token | None = None
    """None for the shipped model."""
    sequence: int = 0
    digest: Digest
    version: Line
    base: Digest | None = None
    """For an adaptation, the model that it was made for."""

    @property
    def label(self) -> str:
        return f"{self.version} ({f'sequence {self.sequence}' if self.release else 'shipped'})"


class Report(Record):
    """How far an offer has come, or why it went no further."""

    state: Literal["downloading", "vetting", "refused", "rolled back"]
    offer: Token | None = None
    release: Token | None = None
    percent: int | None = None
    reason: Line | None = None


class SlotStatus(Record):
    floor: int = 0
    """The highest sequence number ever accepted."""
    running: Entry | None = None
    probation: bool = False
    staged: Entry | None = None
    retired: Entry | None = None
    """An adaptation that is not used, because the base model has changed."""
    report: Report | None = None


class Status(Record):
    keys: list[str]
    """The fingerprints of the trusted keys."""
    slots: dict[Line, SlotStatus]


AnyRecord = TypeVar("AnyRecord", bound=Record)


def parse(kind: type[AnyRecord], payload: bytes) -> AnyRecord:
    what = kind.__name__.lower().strip("_")
    if len(payload) > MAX_MESSAGE_BYTES:
        raise BadInput(f"the {what} is larger than {MAX_MESSAGE_BYTES >> 10} KiB")
    try:
        return kind.model_validate_json(payload)
    except ValidationError as error:
        raise BadInput(f"the {what} is malformed: {explain(error)}") from None
