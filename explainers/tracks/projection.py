"""Between longitude and latitude and a flat map. Mercator's projection keeps headings true."""

import numpy as np

_EARTH_RADIUS_M = 6_371_000.0
_MAX_LATITUDE_DEG = 89.9


def to_metres(
    longitude_deg: np.ndarray,
    latitude_deg: np.ndarray,
    origin_deg: tuple[float, float],
    true_scale_latitude_deg: float,
) -> tuple[np.ndarray, np.ndarray]:
    """East and north of an origin (longitude, latitude), for successive points of one track."""
    origin_longitude_deg, origin_latitude_deg = origin_deg
    radius_m = _EARTH_RADIUS_M * np.cos(np.radians(true_scale_latitude_deg))
    east_rad = np.unwrap(np.radians(longitude_deg - origin_longitude_deg))
    return radius_m * east_rad, radius_m * (_stretch(latitude_deg) - _stretch(origin_latitude_deg))


def to_degrees(east_m: np.ndarray, north_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Longitude and latitude, with the origin on the equator, where the map is truest."""
    latitude_rad = np.arctan(np.sinh(north_m / _EARTH_RADIUS_M))
    return np.degrees(east_m / _EARTH_RADIUS_M), np.degrees(latitude_rad)


def _stretch(latitude_deg: np.ndarray | float) -> np.ndarray:
    off_pole_deg = np.clip(latitude_deg, -_MAX_LATITUDE_DEG, _MAX_LATITUDE_DEG)
    return np.arcsinh(np.tan(np.radians(off_pole_deg)))
