"""What a user wrote to name a camera. Printing a Source never shows a secret."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote

from plumewatch.errors import BadInput

MAX_LENGTH = 4096

_FORMS = "use rtsp://…, http://…, picamera, usb, /dev/video0, a video file or a folder of frames"
_LOCAL = re.compile(r"(?P<kind>picamera|usb)(?::(?P<number>[0-9]{1,3}))?", re.IGNORECASE)
# Unlike urlsplit, this lets a password hold @, # and brackets as it was typed into the camera.
_ADDRESS = re.compile(
    r"(?P<scheme>rtsps?|https?)://(?:(?P<login>[^/?]*)@)?"
    r"(?P<host>(?:[\w.-]+|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?)(?P<tail>[/?][^@]*)?",
    re.IGNORECASE,
)
_MEANT_AS_ADDRESS = re.compile(r"^(rtsp|http)s?\W|://|:.*@|[?=]", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    kind: Literal["picamera", "usb", "rtsp", "http", "file"]
    place: str
    """The part that may be shown: a camera's number, a path, or a scheme, host and port."""
    # Many cameras take their password or a token in the path or query, so those are secret too.
    tail: str = field(default="", repr=False)
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    def __str__(self) -> str:
        return f"picamera:{self.place}" if self.kind == "picamera" else self.place

    @property
    def path(self) -> Path:
        return Path(self.place)

    def secret_url(self) -> str:
        login = f"{quote(self.user, safe='')}:{quote(self.password, safe='')}@"
        return self.place.replace("://", "://" + login if self.user or self.password else "://") + self.tail


def parse_source(text: str) -> Source:
    """Raises BadInput, whose message does not repeat the text."""
    text = text.strip()
    if not text or len(text) > MAX_LENGTH or re.search(r"[\x00-\x1f]", text):
        raise BadInput(f"a camera's source must be one line of up to {MAX_LENGTH} characters: {_FORMS}")
    if local := _LOCAL.fullmatch(text):
        number = int(local["number"] or 0)
        if local["kind"].lower() == "usb":
            return Source("usb", f"/dev/video{number}")
        return Source("picamera", str(number))
    if re.fullmatch("[0-9]{1,3}", text) and not _exists(text):
        return Source("usb", f"/dev/video{int(text)}")
    if text.startswith(("/dev/video", "/dev/v4l/")):
        return Source("usb", text)
    if address := _ADDRESS.fullmatch(text):
        return _network_source(address)
    if _MEANT_AS_ADDRESS.search(text) and not _exists(text):
        raise BadInput(
            f"a camera's source is neither a file nor a valid address: {_FORMS}. In a password write "
            "/ as %2F and ? as %3F; after the host write @ as %40"
        )
    return Source("file", text)


def _network_source(address: re.Match[str]) -> Source:
    if address["port"] and not 0 < int(address["port"]) < 65536:
        raise BadInput("a camera's port must be from 1 to 65535")
    scheme = address["scheme"].lower()
    user, _, password = (address["login"] or "").partition(":")
    return Source(
        "rtsp" if scheme.startswith("rtsp") else "http",
        f"{scheme}://{address['host']}",
        quote(address["tail"] or "", safe="%/?&=:;,+$!*'()[]~"),
        unquote(user),
        unquote(password),
    )


def _exists(text: str) -> bool:
    try:
        return Path(text).exists()
    except OSError:  # Its message would repeat the text.
        return False
