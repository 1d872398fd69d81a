"""JPEGs that say what they show. MQTT 3.1.1 has no headers, and dashboards want the bare picture."""

from pydantic import ValidationError

from plumewatch.node.messages import Label

MAX_LABEL_BYTES = 1000
_COMMENT = b"\xff\xfe"
_JFIF = b"\xff\xd8\xff\xe0"


def with_label(jpeg: bytes, label: Label) -> bytes:
    text, at = label.to_json(), _after_header(jpeg)
    return jpeg[:at] + _COMMENT + (len(text) + 2).to_bytes(2) + text + jpeg[at:]


def read_label(jpeg: bytes) -> Label | None:
    at = _after_header(jpeg)
    if jpeg[at : at + 2] != _COMMENT:
        return None
    try:
        return Label.model_validate_json(jpeg[at + 4 : at + 2 + int.from_bytes(jpeg[at + 2 : at + 4])])
    except ValidationError:
        return None


def _after_header(jpeg: bytes) -> int:
    # JFIF's own segment has to stay first.
    return 4 + int.from_bytes(jpeg[4:6]) if jpeg.startswith(_JFIF) else 2
