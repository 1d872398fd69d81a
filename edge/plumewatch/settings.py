"""A node's settings: one TOML file. docs/settings.md is the reference."""

import os
import re
import socket
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from plumewatch.broker import Broker
from plumewatch.detection.options import DEFAULT_REACH, DEFAULT_SENSITIVITY, MAX_REACH
from plumewatch.errors import BadInput
from plumewatch.events import Kind
from plumewatch.text_files import read_text
from plumewatch.topics import DISCOVERY_PREFIX, RESERVED_NAMES
from plumewatch.validation import Checked, Fraction, Name, Polygons, explain

VERSION = 1
SYSTEM_SETTINGS = Path("/etc/plumewatch/plumewatch.toml")
DEFAULT_CAMERA = "camera"
MAX_CAMERAS = 16
MAX_FILE_BYTES = 1_000_000


def _beside_settings(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context or Path()
    return folder / path.expanduser()


FilePath: TypeAlias = Annotated[Path, AfterValidator(_beside_settings)]


class BrokerSettings(Checked):
    url: str = Field(
        default="mqtt://localhost", repr=False, description="mqtt://HOST[:PORT], or mqtts:// for TLS"
    )
    username: str | None = None
    password: str | None = Field(default=None, repr=False)
    password_file: FilePath | None = Field(default=None, description="A file that holds only the password")
    ca_file: FilePath | None = Field(default=None, description="Trusted in place of the system's roots")
    cert_file: FilePath | None = Field(default=None, description="The node's client certificate")
    key_file: FilePath | None = Field(default=None, description="Its key, unencrypted")

    @field_validator("url")
    @classmethod
    def _parses(cls, url: str) -> str:
        Broker.parse(url)
        return url

    def resolve(self) -> Broker:
        """The address with its credentials. Reads `password_file`."""
        given = self.model_dump(exclude={"url", "password_file"}, exclude_none=True)
        if self.password_file:
            given["password"] = read_text(self.password_file, MAX_FILE_BYTES).rstrip("\r\n")
        return replace(Broker.parse(self.url), **given)


class CameraSettings(Checked):
    name: Name = DEFAULT_CAMERA
    source: str = Field(min_length=1, repr=False, description="A camera, stream address, video or folder")
    interval: float | None = Field(
        default=None, ge=0.5, le=3600, description="Seconds between a slow source's frames"
    )
    sensitivity: Fraction = Field(
        default=DEFAULT_SENSITIVITY, description="0: fewest false alarms; 1: earliest"
    )
    reach: int = Field(
        default=DEFAULT_REACH, ge=DEFAULT_REACH, le=MAX_REACH, description="Distant pass's width"
    )
    ignore: dict[Kind, Polygons] = Field(default={}, description="Places where a kind starts no alarm")
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)
    heading: float | None = Field(
        default=None, ge=0, le=360, description="Of the picture's centre, from true north"
    )
    field_of_view: float | None = Field(default=None, gt=0, lt=180, description="Degrees across the picture")

    @field_validator("name")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name in RESERVED_NAMES:
            raise ValueError(f"{name!r} is one of the node's own topics; choose another name")
        return name

    @field_validator("source", mode="before")
    @classmethod
    def _locate(cls, source: object, info: ValidationInfo) -> object:
        if type(source) is int:  # A USB camera's number, written without quotes.
            return str(source)
        if info.context and isinstance(source, str) and source and "://" not in source:
            beside = info.context / source
            return str(beside) if os.path.lexists(beside) else source
        return source

    @model_validator(mode="after")
    def _in_pairs(self) -> Self:
        for one, other in (("latitude", "longitude"), ("heading", "field_of_view")):
            if (getattr(self, one) is None) != (getattr(self, other) is None):
                raise ValueError(f"give both {one} and {other}, or neither")
        return self


class Limits(Checked):
    disk_mb: float = Field(default=64, ge=1, le=1024, description="For unsent alarms and alarms' pictures")
    daily_data_mb: float = Field(default=50, ge=0, description="Past this, pictures are not sent; alarms are")


class RecoverySettings(Checked):
    command: list[str] = Field(default=[], description="Run, without a shell, when the link stays down")
    after_minutes: float = Field(default=10, ge=1, description="Time without a link before the first run")
    every_minutes: float = Field(default=60, ge=5, description="Time between runs")


class HomeAssistantSettings(Checked):
    discovery: bool = True
    prefix: Name = DISCOVERY_PREFIX


def _host_name() -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "-", socket.gethostname().split(".")[0]).strip("_-")[:63] or "node"


class Settings(Checked):
    version: int = Field(default=VERSION, ge=1, description="The format of this file")
    node: Name = Field(default_factory=_host_name, description="Unique on the broker; the host's by default")
    state_dir: FilePath | None = None
    model: FilePath | None = Field(default=None, description="A bundle to run in place of the shipped one")
    trust: list[str] = Field(
        default=[], description="Public keys, or their files, that may sign model updates"
    )
    broker: BrokerSettings = Field(default_factory=BrokerSettings)
    cameras: list[CameraSettings] = Field(min_length=1, max_length=MAX_CAMERAS)
    limits: Limits = Field(default_factory=Limits)
    recovery: RecoverySettings = Field(default_factory=RecoverySettings)
    home_assistant: HomeAssistantSettings = Field(default_factory=HomeAssistantSettings)

    @field_validator("cameras", mode="before")
    @classmethod
    def _listed(cls, cameras: object) -> object:
        if isinstance(cameras, dict):
            raise ValueError("start each camera with [[cameras]], in double brackets")
        return cameras

    @field_validator("cameras")
    @classmethod
    def _distinct(cls, cameras: list[CameraSettings]) -> list[CameraSettings]:
        names = [camera.name.lower() for camera in cameras]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two cameras are named {repeated!r}; give each its own name")
        return cameras

    @field_validator("trust")
    @classmethod
    def _locate_keys(cls, keys: list[str], info: ValidationInfo) -> list[str]:
        folder = info.context or Path()
        return [str(folder / key) if os.path.lexists(folder / key) else key for key in keys]

    @property
    def state_folder(self) -> Path:
        """`state_dir`, else the one that systemd made, else one for this user and node."""
        if folder := self.state_dir or os.environ.get("STATE_DIRECTORY"):
            return Path(folder)
        return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "plumewatch", self.node)


def parse_settings(document: dict[str, Any], folder: Path | None = None) -> Settings:
    """Check settings that are already read. Relative paths start from `folder`."""
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise BadInput(f"version {version} needs a newer Plumewatch; this one reads version {VERSION}")
    try:
        return Settings.model_validate(document, context=folder)
    except ValidationError as error:
        raise BadInput(explain(error)) from None


def load_settings(
    path: Path | None = None,
    *,
    source: str | None = None,
    broker: str | None = None,
    node: str | None = None,
    state_dir: Path | None = None,
    trust: Sequence[str] = (),
) -> Settings:
    """Read a file and lay the command line's options over it. With neither, read the system's file."""
    if path is None and source is None:
        if not SYSTEM_SETTINGS.exists():
            raise BadInput(f"nothing to watch: give --source or --config, or write {SYSTEM_SETTINGS}")
        path = SYSTEM_SETTINGS
    document = _read_toml(path) if path else {}
    if source is not None:
        document["cameras"] = [{**_only_camera(document, path), "source": _from_here(source)}]
    if broker is not None:
        Broker.parse(broker)
        document["broker"] = {"url": broker}  # The file's password is not for another broker.
    if node is not None:
        document["node"] = node
    if state_dir is not None:
        document["state_dir"] = state_dir.absolute()
    if trust:
        document["trust"] = [_from_here(key) for key in trust]
    try:
        return parse_settings(document, path.absolute().parent if path else None)
    except BadInput as error:
        raise BadInput(f"{path}: {error}" if path else str(error)) from None


def _only_camera(document: dict[str, Any], path: Path | None) -> dict[str, Any]:
    match document.get("cameras", [{}]):
        case [dict() as camera]:
            return camera
    raise BadInput(f"{path}: --source can replace the source of one camera only, not of a list")


def _from_here(name: str) -> str:
    return str(Path(name).absolute()) if os.path.lexists(name) else name


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(read_text(path, MAX_FILE_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path}: not valid TOML: {error}") from None
    if not document:
        raise BadInput(f"{path}: is empty; it needs at least [[cameras]] with a source")
    return document
