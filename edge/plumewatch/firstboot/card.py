"""The folder that carries one node's settings to it, and the checks that they must pass.

`plumewatch provision` and the node run the same checks.
"""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from plumewatch.broker import Broker
from plumewatch.cameras.source import parse_source
from plumewatch.errors import BadInput
from plumewatch.firstboot import profiles
from plumewatch.firstboot.system import System, parse_system
from plumewatch.settings import MAX_FILE_BYTES, SYSTEM_SETTINGS, Settings, parse_settings
from plumewatch.updates.trust import read_keys

FOLDER = "plumewatch"
SETTINGS = SYSTEM_SETTINGS.name
SYSTEM = "system.toml"
LOGIN_KEYS = "authorized_keys"
MAX_FILES = 32


@dataclass(frozen=True, repr=False)
class Card:
    node: str
    broker: Broker
    node_files: dict[str, bytes]
    """For the service: its settings and the files that they name."""
    system_files: dict[str, bytes] | None
    """For root: what the `activate` script reads. None leaves the node's own as they are."""


def read_card(folder: Path) -> Card:
    """Raises BadInput, which names the file and the cause, and holds no secret."""
    files = _read_files(folder)
    if SETTINGS not in files:
        raise BadInput(f"{SETTINGS} is missing from {folder}")
    with _about(SETTINGS):
        text = files[SETTINGS].decode("utf-8-sig")
        if f"{folder}/" in text:
            raise BadInput("name the files beside it without their folder, since they will be moved")
        settings = parse_settings(tomllib.loads(text), folder.absolute())
        broker = _check(settings)

    added = {name: files.pop(name) for name in list(files) if name.endswith(profiles.SUFFIX)}
    if SYSTEM not in files:
        if added:
            raise BadInput(f"{SYSTEM} is missing, and network profiles are taken only with it")
        return Card(settings.node, broker, files, None)
    with _about(SYSTEM):
        system = parse_system(tomllib.loads(files.pop(SYSTEM).decode("utf-8-sig")))
    return Card(settings.node, broker, files, _render(settings.node, system, added))


def _read_files(folder: Path) -> dict[str, bytes]:
    # macOS and Windows leave files of their own on every card.
    paths = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")]
    if len(paths) > MAX_FILES:
        raise BadInput(f"{folder} holds more than {MAX_FILES} files")
    for path in paths:
        # Notepad saves system.toml.txt, and the node has folders of its own by these names.
        if path.name != SYSTEM and path.name.lower().startswith(("system", "incoming", "scratch")):
            raise BadInput(f"{path.name}: rename it; the network's settings belong in {SYSTEM}")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path.name}: larger than {MAX_FILE_BYTES:,} bytes")
    return {path.name: path.read_bytes() for path in paths}


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{name}: not valid TOML: {error}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{name}: not UTF-8 text; save it as UTF-8") from None


def _check(settings: Settings) -> Broker:
    """All that would stop the node at start-up, and can be known without a network."""
    if "node" not in settings.model_fields_set:
        raise BadInput("node: missing")
    for camera in settings.cameras:
        with _about(f"camera {camera.name}"):
            source = parse_source(camera.source)
            if source.kind == "file" and not source.path.is_absolute():
                raise BadInput(
                    "the source must be picamera, usb, an rtsp:// or http:// address, or a full path"
                )
    read_keys(settings.trust)
    broker = settings.broker.resolve()
    if broker.ca_file or broker.cert_file:  # The system's roots take long to load.
        broker.tls_context()
    return broker


def _render(node: str, system: System, added: dict[str, bytes]) -> dict[str, bytes]:
    files = profiles.render_profiles(system)
    for name, content in added.items():
        with _about(name):
            text = content.decode("utf-8-sig")
            profiles.check_profile(text)
        files[profiles.ADDED + name] = text.encode()
    files["hostname"] = re.sub("[_-]+", "-", node).strip("-").encode() + b"\n"
    if system.wifi:
        files["country"] = system.wifi.country.encode() + b"\n"
    if system.ssh_keys:
        files[LOGIN_KEYS] = "".join(f"{key}\n" for key in system.ssh_keys).encode()
    return files
