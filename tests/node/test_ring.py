import numpy as np
from support.footage import texture

from plumewatch.node.ring import Ring


def lead_up_times(suspect_from):
    ring, frame = Ring(), texture()
    for t in np.arange(0, 600.5, 0.5):
        ring.add(frame, t, [np.zeros((3, 4)), np.eye(3, 4) * (0.4 if t >= suspect_from else 0.1)])
    return [past.t for past in ring.lead_up(frame, 600)], [past.t for past in ring.sparse]


def test_quick_alarm_has_every_look_at_its_cause_and_some_from_before():
    lead_up, minutes = lead_up_times(suspect_from=598)
    assert lead_up[-8:] == [592, 594, 596, 598, 598.5, 599, 599.5, 600]
    assert minutes == list(range(0, 601, 60))


def test_quiet_scene_costs_a_jpeg_only_every_two_seconds():
    assert lead_up_times(suspect_from=np.inf)[0][-8:] == list(range(586, 601, 2))
