"""The rules that go into a bundle."""

from plumewatch.detection.rule import Rule
from plumewatch.model import Head

# Chosen over three folds of held-out sites; docs/model-card.md has the figures.
RULES: dict[Head, Rule] = {
    ("near", "smoke"): Rule(threshold=0.5, cap=2.5, haste=7.0, screen=0.1, verifier=0.2, motion=1.0),
    ("near", "fire"): Rule(threshold=0.7, cap=3.0, haste=2.0, screen=0.3, verifier=0.4, motion=1.0),
    ("far", "smoke"): Rule(threshold=1.1, cap=3.0, haste=75.0, screen=0.2, verifier=0.3),
    ("far", "fire"): Rule(threshold=1.5, cap=2.0, haste=120.0, screen=0.3, verifier=0.3),
    ("photo", "smoke"): Rule(threshold=0.0),
    ("photo", "fire"): Rule(threshold=0.0),
}
