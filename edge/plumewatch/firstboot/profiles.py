"""NetworkManager's profiles, in the format of nm-settings-keyfile(5)."""

import configparser
import uuid
from collections.abc import Mapping

from plumewatch.errors import BadInput
from plumewatch.firstboot.system import Ethernet, System, Wifi

SUFFIX = ".nmconnection"
ADDED = "plumewatch-added-"
"""Starts the file name of a profile that the user made."""

_Sections = Mapping[str, Mapping[str, str | None]]


def render_profiles(system: System) -> dict[str, bytes]:
    """By file name."""
    made = {}
    if system.wifi:
        made["wifi"] = _wifi(system.wifi)
    if system.cellular:
        made["gsm"] = {"gsm": system.cellular.model_dump()}
    if system.ethernet:
        made["ethernet"] = _ethernet(system.ethernet)
    return {f"plumewatch-{kind}{SUFFIX}": _keyfile(kind, sections) for kind, sections in made.items()}


def check_profile(text: str) -> None:
    """A rough check of a profile that the user made. NetworkManager has the last word."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, delimiters="=")
    try:
        parser.read_string(text)
        parser.get("connection", "type")
    except configparser.Error:  # Its message quotes the line, which may hold a key.
        raise BadInput("not a NetworkManager profile with a type under [connection]") from None


def _wifi(wifi: Wifi) -> _Sections:
    sections: dict[str, Mapping[str, str | None]] = {
        "wifi": {
            # As numbers, since a name such as "12;34;" would be read as numbers.
            "ssid": "".join(f"{byte};" for byte in wifi.ssid.encode()),
            "hidden": "true",  # Asks for the network by name, which finds visible ones too.
            "powersave": "2",  # Off: a dozing radio delays alarms and drops links.
        }
    }
    if wifi.password:
        sections["wifi-security"] = {"key-mgmt": "wpa-psk", "psk": wifi.password}
    return sections


def _ethernet(ethernet: Ethernet) -> _Sections:
    servers = ethernet.dns or filter(None, [ethernet.gateway])
    return {
        "ipv4": {
            "method": "manual",
            "address1": str(ethernet.address),
            "gateway": str(ethernet.gateway or ""),
            "dns": "".join(f"{server};" for server in servers),
        }
    }


def _keyfile(kind: str, sections: _Sections) -> bytes:
    name = f"plumewatch-{kind}"
    connection = {
        "id": name,
        "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, name)),
        "type": kind,
        # A USB modem may look like a second Ethernet port, which must keep its own address.
        "interface-name": "eth0" if kind == "ethernet" else None,
        # 0 is for ever. By default a few failures make it wait for a person.
        "autoconnect-retries": "0",
        "auth-retries": "0",
        "autoconnect-priority": "10",
    }
    lines = []
    for section, values in {"connection": connection, **sections}.items():
        lines.append(f"[{section}]")
        lines += [f"{key}={_escaped(value)}" for key, value in values.items() if value]
        lines.append("")
    return "\n".join(lines).encode()


def _escaped(value: str) -> str:
    return value.replace("\\", r"\\").replace(" ", r"\s")
