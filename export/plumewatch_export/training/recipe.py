"""The rules that go into the bundle."""

from plumewatch.detection.rule import Rule
from plumewatch.model import Head

# Chosen on sites that the network had not seen; docs/accuracy.md has the method.
RULES: dict[Head, Rule] = {
    ("near", "smoke"): Rule(threshold=1.0, cap=2.0, haste=4.0, screen=0.3, verifier=0.3, motion=1.0),
    ("near", "fire"): Rule(threshold=1.0, cap=2.0, haste=2.0, screen=0.3, verifier=0.3, motion=1.0),
    ("far", "smoke"): Rule(threshold=0.5, cap=2.0, haste=90.0, screen=0.3, verifier=0.3),
    ("far", "fire"): Rule(threshold=2.0, cap=2.0, haste=120.0, screen=0.3, verifier=0.3),
    ("photo", "smoke"): Rule(threshold=0.0),
    ("photo", "fire"): Rule(threshold=0.0),
}
