"""Teaching one camera its false alarms and missed fires, without PyTorch.

footage = [Footage("steam", frames, [Mark()]), Footage("a quiet hour", more_frames)]
result = adapt(load_model(), footage, node="ridge", camera="north")
detector = Detector(load_model().adapted(result.overlay))
"""

from plumewatch_export.adaptation.comparison import Comparison, Sighting
from plumewatch_export.adaptation.footage import Footage, Mark, painted
from plumewatch_export.adaptation.guard import Check
from plumewatch_export.adaptation.teaching import Adaptation, LosesFires, adapt

__all__ = [
    "Adaptation",
    "Check",
    "Comparison",
    "Footage",
    "LosesFires",
    "Mark",
    "Sighting",
    "adapt",
    "painted",
]
