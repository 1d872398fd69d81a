"""The last resort for a lost link: the operator's own command, such as a modem reset."""

import logging
import os
import signal
import subprocess
from contextlib import suppress

from plumewatch.settings import RecoverySettings

log = logging.getLogger(__name__)

TIME_LIMIT = 180.0


class Recovery:
    """Never waits for the command. Times are uptime."""

    def __init__(self, settings: RecoverySettings, uptime: float) -> None:
        self._settings = settings
        self._last_reached = uptime
        self._last_run = float("-inf")
        self._process: subprocess.Popen[bytes] | None = None

    def update(self, reachable: bool, uptime: float) -> None:
        settings = self._settings
        if reachable:
            self._last_reached = uptime
        if self._process:
            self._follow(self._process, uptime)
        elif (
            settings.command
            and uptime - self._last_reached >= settings.after_minutes * 60
            and uptime - self._last_run >= settings.every_minutes * 60
        ):
            self._run(uptime)

    def _run(self, uptime: float) -> None:
        command, self._last_run = self._settings.command, uptime
        # Its arguments may hold a SIM's PIN or a router's password.
        log.warning("No link for %d minutes; running %s", (uptime - self._last_reached) / 60, command[0])
        try:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
        except (OSError, ValueError) as error:
            log.error("The recovery command did not start: %s", error)

    def _follow(self, process: subprocess.Popen[bytes], uptime: float) -> None:
        if (status := process.poll()) is not None:
            self._process = None
            if status:
                log.error("The recovery command ended with status %d", status)
        elif uptime - self._last_run > TIME_LIMIT:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
