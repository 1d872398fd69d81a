"""Lives through one update again and again, killed one step later each time.

python tests/updates/cut_power.py START OUT

Each life begins with a copy of the folder START, and leaves its card as OUT/<step>. A step is anything that
makes, syncs, renames or removes a file. The last life is not killed.
"""

import itertools
import os
import shutil
import signal
import sys
import traceback
from pathlib import Path

from support.updating import BenchNode, adaptation, release, variant

BASE, ADAPTATION = release("new", 2), adaptation(variant("new"), 1)


def live(folder):
    with BenchNode(folder) as node:
        assert node.take(BASE).runs
        node.pass_probation()
        assert node.take(ADAPTATION).runs
        node.roll_back(BASE)


def die_at(last_step):
    steps = itertools.count()

    def step():
        if next(steps) == last_step:
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, arguments):
        writes = event == "open" and arguments[2] & os.O_CREAT
        if writes or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir"):
            step()

    sys.addaudithook(audit)
    os.fsync = lambda descriptor: step()


def main(start, out):
    sys.dont_write_bytecode = True
    for step in itertools.count():
        folder = shutil.copytree(start, Path(out) / f"{step:03}")
        if (child := os.fork()) == 0:
            try:
                die_at(step)
                live(folder)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            sys.exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
