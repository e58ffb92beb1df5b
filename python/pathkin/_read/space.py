"""The space in which points are measured, from their reference system."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pathkin._arrays import Floats
from pathkin._reference import LON_LAT, reference_system, to_lon_lat

# Stands for the reference system of a file that says that it has none, which needs no guess.
PLANE = "no reference system"
# These need no pyproj.
_LON_LAT_NAMES = (
    LON_LAT,
    "EPSG:4326",
    "urn:ogc:def:crs:OGC:1.3:CRS84",
    "urn:ogc:def:crs:EPSG::4326",
)
# National and continental grids stay within this in their own areas.
_MOST_DISTORTION = 0.02
_PLACES_MEASURED = 100


@dataclass(frozen=True)
class Placed:
    """Coordinates, and the space they are in. `crs` is that of planar ones."""

    axes: list[Floats]
    geographic: bool
    crs: str | None = None


def place(axes: list[Floats], crs: Any, geographic: bool | None) -> Placed:
    """Follow the user, and then the reference system. Degrees are always those of WGS 84."""
    if isinstance(crs, str) and crs in _LON_LAT_NAMES:
        return Placed(axes[:2], geographic is not False)
    system = None if crs is None or crs is PLANE else reference_system(crs)
    if system is None or system.is_engineering:
        return Placed(axes[:2] if geographic else axes, bool(geographic))
    if geographic is None:
        geographic = system.is_geographic or (system.is_projected and _distorts(system, axes))
    if geographic:
        return Placed(to_lon_lat(axes, system)[:2], True)
    if system.is_geographic:
        return Placed(axes[:2], False)
    # A compound system may give heights in metres beside eastings in feet.
    units = [axis.unit_conversion_factor for axis in system.axis_info]
    axes = [*axes[:2], *(z * (units[-1] / units[0]) for z in axes[2:3])]
    return Placed(axes, False, (system if system.is_geocentric else system.to_2d()).to_string())


def _distorts(system: Any, axes: list[Floats]) -> bool:
    """Whether lengths on the map are far from true, in any direction, where the points lie."""
    import pyproj

    x, y = (axis[:: len(axis) // _PLACES_MEASURED + 1, None] for axis in axes[:2])
    unproject = pyproj.Transformer.from_crs(system, system.geodetic_crs, always_xy=True).transform
    in_degrees = np.degrees(system.geodetic_crs.axis_info[0].unit_conversion_factor)
    directions = np.radians([0, 45, 90, 135])
    steps = np.outer([0, 1], np.exp(1j * directions)) / system.axis_info[0].unit_conversion_factor
    ends = np.array([unproject(x + step.real, y + step.imag) for step in steps]) * in_degrees
    errors = abs(system.get_geod().inv(*ends[0], *ends[1])[2] - 1).max(axis=1)
    errors = errors[np.isfinite(errors)]
    # Not the largest, so that a stray fix decides nothing.
    return bool(len(errors) and np.quantile(errors, 0.9) > _MOST_DISTORTION)
