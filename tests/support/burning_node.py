"""A node in a process of its own, whose camera sees one numbered fire after another.

Usage: python -m support.burning_node BROKER STATE LEDGER COUNT

A fire burns until the node has logged its alarm, as a real one would still be burning after a restart.
From then on it is never raised again, so only the node's own files can save it.
"""

import logging
import sys
import threading
import uuid
from pathlib import Path

from support import scripted

from plumewatch.events import KINDS, Event

url, state, ledger, count = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4])
logged = len(ledger.read_text().split())


class Ledger(logging.Handler):
    def emit(self, record):
        global logged
        if " started (" in record.getMessage():
            with ledger.open("a") as file:
                file.write(record.args[-1] + "\n")
            logged += 1


class Fires(scripted.WorldDetector):
    raised = logged

    def update(self, frame, t):
        # Each alarm is updated once and then ends, and overlaps the next one.
        after = {"started": "updated", "updated": "ended"}
        events = [Event(after[e.event], e.kind, e.id, t, e.box, e.score) for e in self.open_alarms]
        if self.raised == logged < count:
            alarm = f"{self.raised}-{uuid.uuid4().hex[:8]}"
            events.append(Event("started", KINDS[self.raised % 2], alarm, t, scripted.BOX, 0.9))
            self.raised += 1
        self.open_alarms = [event for event in events if event.event != "ended"]
        return events


log = logging.getLogger("plumewatch")
log.setLevel(logging.INFO)
log.addHandler(Ledger())
scripted.WorldDetector = Fires
with scripted.running(scripted.settings_for(url, state), scripted.World(size=(16, 16), pause=0.01)):
    threading.Event().wait()
