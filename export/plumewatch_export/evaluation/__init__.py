"""Measuring a detector on labelled clips and photos."""
