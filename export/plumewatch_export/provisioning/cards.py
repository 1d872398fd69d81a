"""The files of one node's card."""

import re
import tempfile
from pathlib import Path
from typing import Any

import tomli_w

from plumewatch import durable, settings
from plumewatch.broker import Broker
from plumewatch.errors import BadInput
from plumewatch.firstboot import profiles, system
from plumewatch.firstboot.card import SETTINGS, SYSTEM, read_card
from plumewatch.firstboot.partition import BootPartition, erase
from plumewatch.text_files import read_text
from plumewatch.updates.trust import key_text, read_keys
from plumewatch_export.provisioning.plan import NO_PASSWORD, Plan

_CERTIFICATES = {"ca_file": "ca.pem", "cert_file": "client.pem", "key_file": "client.key"}
_RESET_MODEM = ["touch", "/run/plumewatch/recover"]  # See systemd/plumewatch-recover.path.


def make_card(plan: Plan, broker: Broker) -> dict[str, bytes]:
    """The card's files by name, after the checks that the node will make."""
    files = {}
    login = {"url": str(broker), "username": broker.username, "password": broker.password}
    for key, name in _CERTIFICATES.items():
        if path := getattr(broker, key):
            login[key], files[name] = name, _read(path).encode()
    for path in map(Path, plan.values.get("profile", ())):
        name = re.sub(r"[^\w-]", "-", path.stem) + profiles.SUFFIX
        if name in files:
            raise BadInput(f"two network profiles are named {name}")
        files[name] = _read(path).encode()
    files[SYSTEM] = _toml(_system(plan.values))
    files[SETTINGS] = _toml(_settings(plan, login))
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        try:
            read_card(Path(folder))
        except BadInput as error:  # The user has not seen these files, so their names would puzzle.
            cause = str(error).removeprefix(f"{SETTINGS}: ").removeprefix(f"{SYSTEM}: ")
            raise BadInput(cause.replace(f"{folder}/", "")) from None
    return files


def check_replaceable(folder: Path) -> None:
    """A folder named plumewatch may be anything, such as a checkout. Only an earlier card is replaced."""
    card = BootPartition(folder).card
    ours = {SETTINGS, SYSTEM, *_CERTIFICATES.values()}
    for path in card.iterdir() if card.exists() else ():
        made_here = path.name in ours or path.suffix in (profiles.SUFFIX, durable.UNFINISHED)
        if not (path.is_file() and (made_here or path.name.startswith(("._", ".DS_Store")))):
            raise BadInput(f"{card} holds {path.name}, which provision did not write; move it away first")


def write_card(folder: Path, files: dict[str, bytes]) -> None:
    boot = BootPartition(folder)
    if boot.card.exists():
        erase(boot.card)
    # The settings come last, so that a card pulled out too soon is refused, not taken in part.
    for name in sorted(files, key=lambda name: name == SETTINGS):
        durable.write(boot.card / name, files[name], mode=0o600)
    boot.clear_report()


def _settings(plan: Plan, login: dict[str, str | None]) -> dict[str, Any]:
    return {
        "version": settings.VERSION,
        "node": plan.node,
        "trust": [key_text(key) for key in read_keys(plan.values.get("trust", ()))],
        "broker": _given(login),
        "limits": _given({"daily_data_mb": plan.values.get("daily_data_mb")}),
        "recovery": {"command": _RESET_MODEM} if "apn" in plan.values else None,
        "cameras": plan.cameras,
    }


def _system(values: dict[str, Any]) -> dict[str, Any]:
    def table(leading: str, **keys: str) -> dict[str, Any] | None:
        """An option for the whole fleet, such as its country, applies only where `leading` is given."""
        return _given({key: values.get(name) for key, name in keys.items()}) if leading in values else None

    wifi = table("wifi", ssid="wifi", password="wifi_password", country="country")
    if wifi:
        if "country" not in wifi:
            raise BadInput("Wi-Fi needs the country, which sets the channels that it may use")
        if "password" not in wifi:
            raise BadInput(f"Wi-Fi needs its password, or the word {NO_PASSWORD} for an open network")
        if wifi["password"].lower() == NO_PASSWORD:
            del wifi["password"]
    if ethernet := table("address", address="address", gateway="gateway"):
        ethernet["dns"] = re.findall(r"[^\s,;]+", values.get("dns", ""))
    return {
        "version": system.VERSION,
        "ssh_keys": [line for key in values.get("ssh_key", ()) for line in _ssh_keys(key)],
        "wifi": wifi,
        "cellular": table("apn", apn="apn", username="apn_user", password="apn_password", pin="sim_pin"),
        "ethernet": ethernet,
    }


def _ssh_keys(text_or_path: str) -> list[str]:
    is_text = re.search(r"^\S+ AAAA|PRIVATE KEY", text_or_path)
    lines = (text_or_path if is_text else _read(Path(text_or_path))).splitlines()
    keys = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    if not keys:
        raise BadInput(f"{text_or_path}: holds no SSH key")
    return keys[:1] if "PRIVATE KEY" in keys[0] else keys


def _read(path: Path) -> str:
    return read_text(path.expanduser(), settings.MAX_FILE_BYTES)


def _given(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value not in (None, {}, [])}


def _toml(document: dict[str, Any]) -> bytes:
    try:
        return tomli_w.dumps(_given(document)).encode()
    except UnicodeEncodeError:
        raise BadInput("an option is not UTF-8 text") from None
