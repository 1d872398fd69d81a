"""Rendered smoke and flame, for training, tests, drills and the demo."""
