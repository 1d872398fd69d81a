"""Where a broker is, and how to log in to it."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from plumewatch.errors import BadInput

PASSWORD_VARIABLE = "PLUMEWATCH_BROKER_PASSWORD"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_FILES = ("ca_file", "cert_file", "key_file")
# The address itself is never quoted: a mistyped one can hold the password anywhere.
_EXPECTED = "expected mqtt://[USER:PASSWORD@]HOST[:PORT], or mqtts:// for TLS"


@dataclass(frozen=True)
class Broker:
    host: str
    port: int = 1883
    tls: bool = False
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None

    def __post_init__(self) -> None:
        if not self.tls and (self.ca_file or self.cert_file or self.key_file):
            raise BadInput("certificates are given, so the broker's address must start with mqtts://")
        if self.key_file and not self.cert_file:
            raise BadInput("the broker's key_file needs a cert_file")

    @classmethod
    def parse(cls, url: str) -> "Broker":
        """Read `[mqtt[s]://][USER[:PASSWORD]@]HOST[:PORT][?ca_file=F&cert_file=F&key_file=F]`."""
        url = url.strip()
        try:
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            port, host = parts.port, parts.hostname or ""
            host.encode("idna")
            files = dict(parse_qsl(parts.query, strict_parsing=True)) if parts.query else {}
            if parts.path.strip("/") or parts.fragment or port == 0 or files.keys() - _FILES:
                raise ValueError
        except ValueError:
            raise BadInput(
                f"bad broker address: {_EXPECTED}; in a password write / as %2F, ? as %3F and # as %23"
            ) from None
        if parts.scheme not in _PORTS or not host:
            raise BadInput(f"bad broker address: {_EXPECTED}")
        return cls(
            host,
            port or _PORTS[parts.scheme],
            parts.scheme == "mqtts",
            unquote(parts.username) if parts.username else None,
            unquote(parts.password) if parts.password else os.environ.get(PASSWORD_VARIABLE),
            *(Path(files[name]) if name in files else None for name in _FILES),
        )

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"

    def tls_context(self) -> ssl.SSLContext | None:
        """Verifies the certificate and the host name, against the system's roots unless given a CA."""
        if not self.tls:
            return None
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise BadInput(f"{self.ca_file}: not a usable CA certificate: {error.strerror}") from error
        if self.cert_file:
            try:
                # Without a password, OpenSSL would wait at a prompt for an encrypted key's.
                context.load_cert_chain(self.cert_file, self.key_file, password="")
            except OSError as error:
                files = " and ".join(str(file) for file in (self.cert_file, self.key_file) if file)
                raise BadInput(f"{files}: not a usable certificate and key: {error.strerror}") from error
        return context
