"""Runs a model's examination in another process."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

from plumewatch.errors import BadInput

Vet: TypeAlias = Callable[[Sequence[Path], threading.Event], None]

PASSED = "passed"
DEADLINE = 300.0  # Only for a model that hangs: a slow one fails on CPU time, which load does not change.
COMMAND = [sys.executable, "-P", "-m", "plumewatch.updates.examination"]


class Interrupted(Exception):
    """The node is stopping, which says nothing about the model."""


def vet(files: Sequence[Path], stopping: threading.Event) -> None:
    """Raise `BadInput` unless the model, with its adaptation if that is the second file, passes."""
    # NumPy's idle threads would count against the budget.
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        [*COMMAND, *files],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
    ) as process:
        try:
            output = _wait(process, stopping)
        finally:
            process.kill()
    # Ctrl-C and systemd signal the child too.
    if process.returncode in (-signal.SIGINT, -signal.SIGTERM) and stopping.wait(5):
        raise Interrupted
    if process.returncode < 0:
        raise BadInput(f"it crashed in its examination: {signal.strsignal(-process.returncode)}")
    verdict = output.decode(errors="replace").strip().rpartition("\n")[2]
    if verdict != PASSED:
        raise BadInput(verdict or f"its examination ended with status {process.returncode}")


def _wait(process: subprocess.Popen[bytes], stopping: threading.Event) -> bytes:
    deadline = time.monotonic() + DEADLINE
    while not stopping.is_set():
        try:
            return process.communicate(timeout=0.25)[0]
        except subprocess.TimeoutExpired:
            if time.monotonic() > deadline:
                raise BadInput(f"it did not finish its examination in {DEADLINE:.0f} s") from None
    raise Interrupted
