"""Checks on the machine itself: permissions, model, keys, clock and disk."""

import getpass
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from plumewatch.cameras import parse_source
from plumewatch.doctor.finding import Finding
from plumewatch.errors import BadInput
from plumewatch.model import load_model
from plumewatch.node.clock import synchronised
from plumewatch.settings import Settings
from plumewatch.updates.trust import fingerprint, read_keys

MOUNTS = Path("/proc/self/mounts")


def check_permissions(settings: Settings, file: Path | None, state: Path, service: bool) -> Iterator[Finding]:
    user = getpass.getuser()
    if service and os.geteuid() == 0:
        fix = "run sudo -u plumewatch plumewatch doctor"
        yield Finding("warn", "permissions", "checked as root, who may do more than the service", fix)
    try:
        with tempfile.TemporaryFile(dir=_nearest(state), buffering=0) as probe:
            probe.write(b"probe")
        yield Finding("ok", "permissions", f"{user} may write to {state}")
    except OSError as error:
        yield Finding(
            "FAIL",
            "permissions",
            f"{state}: {error.strerror}, so unsent alarms would not survive a restart",
            f"make it a writable folder that {user} owns, or name another with state_dir",
        )
    secrets = [
        settings.broker.password_file,
        settings.broker.key_file,
        file if _has_secret(settings) else None,
    ]
    for secret in filter(None, secrets):
        with suppress(OSError):  # The broker's check reports a file that is missing.
            if secret.stat().st_mode & stat.S_IROTH:
                text = f"every user of this machine can read the secret in {secret}"
                yield Finding("warn", "permissions", text, f"run chmod o-rwx on {secret}")


def _has_secret(settings: Settings) -> bool:
    for camera in settings.cameras:
        with suppress(BadInput):
            source = parse_source(camera.source)
            if source.password or "=" in source.tail:
                return True
    return bool(settings.broker.password) or "@" in settings.broker.url


def check_model(path: Path | None) -> Finding:
    try:
        model = load_model(path)
        model.self_test()
    except BadInput as error:
        fix = "copy it again, or remove model from the settings" if path else "install Plumewatch again"
        return Finding("FAIL", "model", str(error), fix)
    return Finding("ok", "model", f"{model.version} passed its self-test")


def check_trust(trust: list[str]) -> Finding:
    try:
        keys = ", ".join(map(fingerprint, read_keys(trust)))
    except BadInput as error:
        return Finding("FAIL", "updates", str(error), "set trust to the signing.pub from plumewatch keygen")
    return Finding("ok", "updates", f"accepted from key {keys}" if keys else "off, as no key is trusted")


def check_clock() -> Finding:
    now = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    if synchronised():
        return Finding("ok", "clock", f"{now}, synchronised")
    return Finding(
        "warn",
        "clock",
        f"{now}, not synchronised: detection works, but events' times are not trusted and TLS may fail",
        "run sudo timedatectl set-ntp true, and let the node reach UDP port 123",
    )


def check_disk(state: Path, wanted_mb: float) -> Finding:
    folder = _nearest(state)
    free_mb = shutil.disk_usage(folder).free / 1e6
    text = f"{free_mb:,.0f} MB free for {state}"
    if free_mb < wanted_mb:
        fix = "free some space, or lower disk_mb under [limits]"
        return Finding("FAIL" if free_mb < 1 else "warn", "disk", f"{text}, of {wanted_mb:g} MB wanted", fix)
    if _in_memory(folder.resolve()):
        fix = "set state_dir to a folder on a partition that is kept"
        return Finding("warn", "disk", f"{state} is in RAM: a power cut loses unsent alarms and updates", fix)
    return Finding("ok", "disk", text)


def _nearest(path: Path) -> Path:
    """The folder itself or, if the node has yet to make it, the one that it would be made in."""
    # Unlike Path.exists, this does not raise under a folder that may not be entered.
    return next(place for place in (path, *path.absolute().parents) if os.path.exists(place))  # noqa: PTH110


def _in_memory(folder: Path) -> bool:
    mounts = [line.split() for line in MOUNTS.read_text().splitlines()] if MOUNTS.exists() else []
    above = [mount for mount in reversed(mounts) if folder.is_relative_to(mount[1])]
    device, _, kind, *_ = max(above, key=lambda mount: len(mount[1]), default=["", "", ""])
    return kind in ("tmpfs", "ramfs") or device == "overlayroot"
