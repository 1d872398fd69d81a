"""Labelled photos and footage in the common formats. What is not labelled is unknown, never clear."""

from plumewatch_export.datasets.clips import Clip
from plumewatch_export.datasets.discovery import Data, load_datasets
from plumewatch_export.datasets.stills import Mask, Still

__all__ = ["Clip", "Data", "Mask", "Still", "load_datasets"]
