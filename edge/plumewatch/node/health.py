"""The board's vital signs."""

from pathlib import Path

TEMPERATURE = Path("/sys/class/thermal/thermal_zone0/temp")
THROTTLED = Path("/sys/devices/platform/soc/soc:firmware/get_throttled")
HARDWARE_MONITORS = Path("/sys/class/hwmon")
_THROTTLE_BITS = ("under-voltage", "frequency capped", "throttled", "soft temperature limit")


def cpu_temperature() -> float | None:
    millidegrees = _number(TEMPERATURE)
    return None if millidegrees is None else round(millidegrees / 1000, 1)


def throttling() -> list[str] | None:
    """What limits a Raspberry Pi now, or None where the firmware does not say."""
    if (flags := _number(THROTTLED, base=16)) is not None:
        return [name for bit, name in enumerate(_THROTTLE_BITS) if flags >> bit & 1]
    # Kernels without that file still report low voltage, through the rpi_volt driver.
    for alarm in HARDWARE_MONITORS.glob("*/in0_lcrit_alarm"):
        if (low := _number(alarm)) is not None:
            return [_THROTTLE_BITS[0]] if low else []
    return None


def _number(path: Path, base: int = 10) -> int | None:
    try:
        return int(path.read_text(), base)
    except (OSError, ValueError):
        return None
