"""A card's system.toml: the networks that a node joins, and who may log in to it."""

import re
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Interface
from typing import Annotated, Any, Self

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_ssh_public_key
from pydantic import AfterValidator, Field, ValidationError, field_validator, model_validator

from plumewatch.errors import BadInput
from plumewatch.validation import Checked, explain

VERSION = 1


def _like(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"must be {expected}")
        return text

    return AfterValidator(check)


def _public_key(line: str) -> str:
    if "PRIVATE KEY" in line:
        raise ValueError("this is the secret key; give the file that ends in .pub")
    with suppress(ValueError, UnsupportedAlgorithm):
        if line.isprintable() and load_ssh_public_key(line.encode()):
            return line
    raise ValueError("not a whole OpenSSH public key, such as the line in id_ed25519.pub")


def _visible(text: str) -> str:
    if not text.isprintable():
        raise ValueError(
            "holds a line break, a no-break space or another invisible character; type it afresh"
        )
    return text


Line = Annotated[str, Field(min_length=1, max_length=255), AfterValidator(_visible)]
Passphrase = Annotated[
    str, _like("[ -~]{8,63}|[0-9A-Fa-f]{64}", "8 to 63 characters without accents, or 64 hexadecimal digits")
]
Country = Annotated[str, AfterValidator(str.upper), _like("[A-Z]{2}", "a country's two letters, such as FR")]


class Wifi(Checked):
    ssid: Line
    password: Passphrase | None = Field(default=None, repr=False)
    country: Country

    @field_validator("ssid")
    @classmethod
    def _fits(cls, ssid: str) -> str:
        if len(ssid.encode()) > 32:
            raise ValueError("a network's name has at most 32 bytes")
        return ssid

    @field_validator("country")
    @classmethod
    def _iso(cls, country: str) -> str:
        return "GB" if country == "UK" else country


class Cellular(Checked):
    apn: Annotated[str, _like("[A-Za-z0-9._-]{1,64}", "up to 64 letters, digits, '.', '-' and '_'")]
    username: Line | None = None
    password: Line | None = Field(default=None, repr=False)
    pin: Annotated[str, _like("[0-9]{4,8}", "4 to 8 digits; a spreadsheet may drop a leading 0")] | None = (
        Field(default=None, repr=False)
    )


class Ethernet(Checked):
    """A fixed address. Without one, the port asks for an address by DHCP."""

    address: IPv4Interface
    gateway: IPv4Address | None = None
    dns: list[IPv4Address] = Field(default=[], max_length=3)

    @model_validator(mode="after")
    def _has_neighbours(self) -> Self:
        if self.address.network.prefixlen == 32:
            raise ValueError(f"the address needs its network's length, as in {self.address.ip}/24")
        if self.gateway and (self.gateway not in self.address.network or self.gateway == self.address.ip):
            raise ValueError(f"the gateway must be another address in {self.address.network}")
        return self


class System(Checked):
    version: int = Field(default=VERSION, ge=1)
    ssh_keys: list[Annotated[str, AfterValidator(_public_key)]] = Field(default=[], max_length=32)
    wifi: Wifi | None = None
    cellular: Cellular | None = None
    ethernet: Ethernet | None = None


def parse_system(document: dict[str, Any]) -> System:
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise BadInput(f"version {version} needs a newer Plumewatch; this one reads version {VERSION}")
    try:
        return System.model_validate(document)
    except ValidationError as error:
        raise BadInput(explain(error)) from None
