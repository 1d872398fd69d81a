"""The node as a process: threads, memory, logging and signals."""

import logging
import os
import signal
import sys

from plumewatch.node import memory
from plumewatch.settings import Settings


def use_one_thread() -> None:
    """Call before NumPy loads. Each camera has a thread; pools would only spin and take memory."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    import cv2

    cv2.setNumThreads(0)


def run_node(settings: Settings) -> None:
    # The journal adds its own times.
    stamped = "%(message)s" if "JOURNAL_STREAM" in os.environ else "%(asctime)s %(message)s"
    logging.basicConfig(format=stamped, datefmt="%H:%M:%S")
    logging.getLogger("plumewatch").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    memory.tune_allocator()
    use_one_thread()
    from plumewatch.node.head_start import HeadStart

    with HeadStart(settings.cameras) as cameras:
        from plumewatch.node.node import Node

        node = Node(settings, cameras.open_camera)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: node.stop())
        memory.release_start_up_code()
        node.run()
