"""Timing the detector on this machine, beside another detector."""
