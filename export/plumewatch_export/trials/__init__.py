"""Trials on real clips that are altered or overlaid, for what no real footage shows.

The nuisances here share no code with those that training draws, so passing them is evidence.
"""
