"""The way from a frame to an event. Nothing here does I/O or reads a clock."""
