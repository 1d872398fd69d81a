"""Where two cameras' bearings cross, on a spherical Earth."""

import math
from typing import NamedTuple, TypeAlias

EARTH_RADIUS_KM = 6371.0
BEARING_ERROR = 2.0
"""Degrees: a heading set by compass, and a plume that leans."""
NARROWEST_ANGLE = 5.0
FARTHEST_KM = 60.0
_NEAREST_KM = 0.005
_WIDEST_BASE = math.degrees(2 * FARTHEST_KM / EARTH_RADIUS_KM)

Vector: TypeAlias = tuple[float, float, float]


class Ray(NamedTuple):
    latitude: float
    longitude: float
    bearing: float


class Crossing(NamedTuple):
    latitude: float
    longitude: float
    radius_km: float
    """How far off it is if each bearing is `BEARING_ERROR` off."""
    distances_km: tuple[float, float]


def crossing(one: Ray, other: Ray) -> Crossing | None:
    """None unless they cross in front of both cameras, within sight, and at an angle that fixes a place."""
    if abs(one.latitude - other.latitude) > _WIDEST_BASE:
        return None
    frames = _vectors(one), _vectors(other)
    line = _cross(_cross(*frames[0]), _cross(*frames[1]))
    sine = math.hypot(*line)  # Of the angle at which the two great circles meet.
    if sine < math.sin(math.radians(NARROWEST_ANGLE)):
        return None
    x, y, z = point = line if _dot(line, frames[0][0]) > 0 else (-line[0], -line[1], -line[2])
    near, far = (EARTH_RADIUS_KM * math.atan2(_dot(point, ahead), _dot(point, up)) for up, ahead in frames)
    if min(near, far) < _NEAREST_KM or max(near, far) > FARTHEST_KM:
        return None
    latitude, longitude = math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))
    return Crossing(latitude, longitude, math.radians(BEARING_ERROR) * (near + far) / sine, (near, far))


def _vectors(ray: Ray) -> tuple[Vector, Vector]:
    """Unit vectors to the camera from the Earth's centre, and along its line of sight."""
    sin_lat, sin_lon, east = (math.sin(math.radians(angle)) for angle in ray)
    cos_lat, cos_lon, north = (math.cos(math.radians(angle)) for angle in ray)
    inward = north * sin_lat
    ahead = -inward * cos_lon - east * sin_lon, -inward * sin_lon + east * cos_lon, north * cos_lat
    return (cos_lat * cos_lon, cos_lat * sin_lon, sin_lat), ahead


def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
