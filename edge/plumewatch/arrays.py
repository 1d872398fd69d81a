"""Names for the arrays that are passed around."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# OpenCV's stubs do not keep element types, so neither can these.
Array: TypeAlias = NDArray[Any]
Frame: TypeAlias = NDArray[Any]
"""A picture as OpenCV gives it: uint8, height × width × (blue, green, red)."""
