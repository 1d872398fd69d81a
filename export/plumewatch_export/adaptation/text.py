"""An adaptation's result, for a terminal."""

from plumewatch_export.adaptation.teaching import Adaptation


def as_text(result: Adaptation) -> str:
    lines = ["Before and after, on the footage that it learned from:"]
    for each in result.comparisons:
        before = sum(sighting.before > 0.5 for sighting in each.sightings)
        after = sum(sighting.after > 0.5 for sighting in each.sightings)
        alarms = f"alarms {len(each.before)} -> {len(each.after)}"
        lines.append(f"  {each.name}: {alarms}, suspect regions {before} -> {after}")
    checks = [f"  {kept} of {found}: {what}" for what, found, kept in result.checks if found]
    return "\n".join([*lines, "Fires still found:", *checks] if checks else lines)
