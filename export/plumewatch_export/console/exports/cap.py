"""Alarms in the Common Alerting Protocol 1.2. Its schema fixes the order of the elements."""

import zlib
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from plumewatch_export.console.exports.table import printable
from plumewatch_export.console.reports import Report
from plumewatch_export.console.times import iso

NAMESPACE = "urn:oasis:names:tc:emergency:cap:1.2"
_CERTAINTY = {"real": "Observed", "false": "Unlikely", None: "Possible"}


def cap_files(reports: Iterable[Report]) -> Iterator[tuple[str, bytes]]:
    """A CAP document holds one alert."""
    for report in reports:
        event = report.alarm.first
        yield f"{event.node}.{event.camera}.{event.id}.xml", as_cap(report)


def as_cap(report: Report) -> bytes:
    alarm, event = report.alarm, report.alarm.first
    info = _info(report)
    alert = Element("alert", xmlns=NAMESPACE)
    _add(
        alert,
        # Receivers drop an identifier that they have seen, so it must change when the verdict or place does.
        identifier=f"{event.node}.{event.camera}.{event.id}.{zlib.crc32(tostring(info)):08x}",
        sender=f"plumewatch.{event.node}",
        sent=_time(alarm.started),
        status="Exercise" if event.drill else "Actual",
        msgType="Alert",
        scope="Restricted",
        restriction="For the camera's operator and the fire service",
        incidents=event.id,
    )
    alert.append(info)
    indent(alert)
    return bytes(tostring(alert, "utf-8", xml_declaration=True))


def _info(report: Report) -> Element:
    alarm, event = report.alarm, report.alarm.first
    false = alarm.verdict == "false"
    prefix = "Drill: " if event.drill else "False alarm: " if false else ""
    judged = f"An operator marked it {alarm.verdict}." if alarm.verdict else "No operator has confirmed it."
    info = Element("info")
    _add(
        info,
        category="Fire",
        event=f"{event.kind.capitalize()} detected",
        urgency="Immediate" if report.open and not false else "Past",
        severity="Unknown",
        certainty=_CERTAINTY[alarm.verdict],
        onset=_time(alarm.started),
        headline=f"{prefix}{event.kind.capitalize()} seen by camera {alarm.place}"[:160],
        description=f"Detected by a camera, with a score of {event.score:.2f}. {judged}",
    )
    ended = alarm.ended and _time(alarm.ended)
    for name, value in {"model": event.model, "bearing": event.bearing, "ended": ended}.items():
        if value is not None:
            _add(SubElement(info, "parameter"), valueName=name, value=str(value))
    info.append(_area(report))
    return info


def _area(report: Report) -> Element:
    alarm, event, area = report.alarm, report.alarm.first, Element("area")
    if report.fixes:
        other, fix = report.fixes[0]
        _add(
            area,
            areaDesc=f"Where the bearings from cameras {alarm.place} and {other.place} cross",
            circle=f"{fix.latitude:.5f},{fix.longitude:.5f} {fix.radius_km:.3f}",
        )
        return area
    # No circle: one around the camera would send a crew to the mast.
    text = f"In view of camera {alarm.place}"
    if event.latitude is not None and event.longitude is not None:
        text += f", which stands at {event.latitude:.5f},{event.longitude:.5f}"
    if event.bearing is not None:
        text += f", on a true bearing of {event.bearing:g} degrees"
    _add(area, areaDesc=text)
    return area


def _add(parent: Element, **children: str) -> None:
    for name, text in children.items():
        SubElement(parent, name).text = printable(text)


def _time(seconds: float) -> str:
    return iso(seconds).replace("+00:00", "-00:00")  # CAP's spelling of UTC.
