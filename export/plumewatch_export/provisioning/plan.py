"""What the user wants of one node, from the command line or from a fleet's table."""

from dataclasses import dataclass, field
from typing import Any

from plumewatch.errors import BadInput

NO_PASSWORD = "none"
"""Too short for a Wi-Fi password, so it can say that a network is open."""

FILE_FIELDS = ("ca_file", "cert_file", "key_file")
LIST_FIELDS = ("trust", "ssh_key", "profile")
TEXT_FIELDS = (
    *("broker", "broker_user", "broker_password"),
    *("wifi", "wifi_password", "country"),
    *("apn", "apn_user", "apn_password", "sim_pin"),
    *("address", "gateway", "dns"),
)
DETAILS = {
    "wifi_password": "wifi",
    **dict.fromkeys(("apn_user", "apn_password", "sim_pin"), "apn"),
    **dict.fromkeys(("gateway", "dns"), "address"),
}
"""Fields that mean nothing without another. One that stands alone shows that the other was forgotten."""


@dataclass(repr=False)
class Plan:
    node: str
    values: dict[str, Any]
    """By option or column name; what was not given is absent. Files are named as from the working folder."""
    cameras: list[dict[str, Any]] = field(default_factory=list)
    origin: str = ""
    """The file and line to name in an error."""

    def error(self, cause: object) -> BadInput:
        return BadInput(f"{self.origin}, node {self.node}: {cause}" if self.origin else str(cause))
