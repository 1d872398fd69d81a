"""Field types and error wording that settings, commands and stored state share."""

from typing import Annotated, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from plumewatch.topics import check_name

MAX_POLYGONS = 32
MAX_CORNERS = 64

Name: TypeAlias = Annotated[str, AfterValidator(check_name)]
Fraction: TypeAlias = Annotated[float, Field(ge=0, le=1, strict=True)]
Corners: TypeAlias = Annotated[list[tuple[Fraction, Fraction]], Field(min_length=3, max_length=MAX_CORNERS)]
Polygons: TypeAlias = Annotated[list[Corners], Field(max_length=MAX_POLYGONS)]


class Checked(BaseModel):
    """Refuses unknown keys, and never quotes a value, which may be a password."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )


def explain(error: ValidationError) -> str:
    """The first problem, in one line. Items of a list are counted from 1."""
    # A misspelt key is also a missing one, and the misspelling is the cause.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step[:40]}" for step in problem["loc"])
    place = "".join(steps).lstrip(".")
    wording = {"extra_forbidden": "unknown key", "missing": "missing"}
    cause = wording.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return " ".join((f"{place}: {cause}" if place else cause).split())[:300]
