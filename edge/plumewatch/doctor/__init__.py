"""Checks a node's surroundings, without disturbing a node that is running."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from plumewatch.doctor import machine
from plumewatch.doctor.broker import check_broker
from plumewatch.doctor.cameras import check_camera
from plumewatch.doctor.finding import Finding
from plumewatch.errors import BadInput
from plumewatch.settings import SYSTEM_SETTINGS, load_settings

SERVICE_STATE = Path("/var/lib/plumewatch")
"""Where the service keeps its state. systemd tells the service so, but not a doctor run by hand."""


def examine(options: dict[str, Any]) -> Iterator[Finding]:
    """`options` are the keyword arguments of `load_settings`."""
    logging.getLogger("plumewatch.cameras").setLevel(logging.ERROR)  # The findings say the same.
    try:
        settings = load_settings(**options)
    except (BadInput, OSError) as error:
        yield Finding(
            "FAIL", "settings", str(error), "correct that, then run this again for the other checks"
        )
        yield machine.check_model(None)
        yield machine.check_clock()
        return
    file = options["path"] or (None if options["source"] else SYSTEM_SETTINGS)
    is_service = file == SYSTEM_SETTINGS
    state = SERVICE_STATE if is_service and not settings.state_dir else settings.state_folder
    yield Finding("ok", "settings", f"node {settings.node}, from {file or 'the command line'}")

    # Each of these may wait for a timeout, so they wait together.
    with ThreadPoolExecutor(len(settings.cameras) + 1) as pool:
        waiting = [pool.submit(list, check_camera(camera)) for camera in settings.cameras]
        announce = settings.home_assistant.discovery and not options["source"]
        waiting.append(pool.submit(list, check_broker(settings, announce)))
        for findings in waiting:
            yield from findings.result()
    yield from machine.check_permissions(settings, file, state, is_service)
    yield machine.check_model(settings.model)
    yield machine.check_trust(settings.trust)
    yield machine.check_clock()
    yield machine.check_disk(state, settings.limits.disk_mb)
