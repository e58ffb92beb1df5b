"""The space in which points are measured, from their reference system or their numbers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pathkin._arrays import Floats
from pathkin._read.columns import NO_ALTITUDE, Options
from pathkin._read.degrees import MOST_JUDGED, looks_like_degrees
from pathkin._read.notice import Notice, option
from pathkin._read.rows import Rows
from pathkin._reference import LON_LAT, Reference, from_centre, reference_system, to_lon_lat

# Stands for the reference system of a file that says that it has none, which needs no guess.
PLANE = "no reference system"
# These need no pyproj.
_LON_LAT_NAMES = (
    LON_LAT,
    "EPSG:4326",
    "urn:ogc:def:crs:OGC:1.3:CRS84",
    "urn:ogc:def:crs:EPSG::4326",
)
_ELEVATIONS = ("z", "ele", "elevation", "alt", "altitude")
# National and continental grids stay within this in their own areas.
_MOST_DISTORTION = 0.02
_PLACES_MEASURED = 100


@dataclass(frozen=True)
class Placed:
    """Coordinates, and the space they are in. `crs` is that of planar ones."""

    axes: list[Floats]
    geographic: bool
    crs: str | None = None


def wants_elevation(options: Options) -> bool:
    """Whether the user asks for the altitude that positions carry, where no column has it."""
    if options.altitude and options.altitude.lower() not in _ELEVATIONS:
        raise ValueError(
            f"no column is named {options.altitude!r}: for the altitude that is stored with each "
            f"position, pass {option('altitude', repr('z'))}"
        )
    return bool(options.altitude)


def place(axes: list[Floats], crs: Any, options: Options) -> Placed:
    """Follow the user, and then the reference system. Degrees are always those of WGS 84."""
    geographic, has_z = options.geographic, len(axes) > 2 and options.altitude is not False
    has_z = has_z and not (np.isnan(axes[2]) & ~np.isnan(axes[0])).any()
    on_globe = 3 if options.altitude or options.keeps_heights else 2
    if isinstance(crs, str) and crs in _LON_LAT_NAMES:
        return Placed(axes[:on_globe], geographic is not False)
    system = None if crs is None or crs is PLANE else reference_system(crs)
    if system is None or system.is_engineering:
        return Placed(axes[: on_globe if geographic else None if has_z else 2], bool(geographic))
    if system.is_geocentric and len(axes) < 3:
        raise ValueError(f"points in {system.name!r}, which is geocentric, need a z")
    if geographic is None and (system.is_geographic or options.altitude):
        geographic = True
    if geographic is None and system.is_projected and _distorts(system, axes):
        # Heights count on any map.
        geographic, on_globe = True, 3 if has_z and axes[2].any() else 2
    if geographic:
        return Placed(to_lon_lat(axes, system)[:on_globe], True)
    if system.is_geocentric:
        return Placed(axes[:3], False, system.to_string())
    if system.is_geographic:
        return Placed(axes[:2], False)
    # A compound system may give heights in metres beside eastings in feet.
    units = [axis.unit_conversion_factor for axis in system.axis_info]
    heights = [axes[2] * (units[-1] / units[0])] if has_z else []
    return Placed([*axes[:2], *heights], False, system.to_2d().to_string())


def settled(rows: Rows, options: Options, verdict: bool | None = None) -> Rows:
    """Judge coordinates that nothing describes, and check that an altitude has its lon and lat.

    `verdict` says whether they are degrees, if earlier rows have shown that.
    """
    if rows.unplaced:
        if verdict is None:
            paths = rows.ids.head(MOST_JUDGED).codes
            named_planar = rows.unplaced == "columns" and not options.altitude
            verdict = looks_like_degrees(rows.axes, paths, rows.times, named_planar=named_planar)
        if verdict and options.z is not None:
            raise ValueError(NO_ALTITUDE)
        if verdict:
            rows = replace(rows, axes=rows.axes[: 3 if options.altitude else 2], geographic=True)
        if verdict is not False:
            rows.notices[Notice.GUESSED_DEGREES if verdict else Notice.GUESSED_PLANE] = 1
    if options.altitude and not rows.geographic:
        raise ValueError(
            f"altitude goes with lon and lat: pass geographic=True (--geographic) if the points "
            f"are degrees, and otherwise name their third coordinate with {option('z')}"
        )
    if options.altitude and (len(rows.axes) < 3 or np.isnan(rows.axes[2]).all()):
        raise ValueError("the points have no altitude")
    return rows


def lifted(rows: Rows, reference: Reference, options: Options) -> tuple[Rows, Reference]:
    """Points with an altitude as metres from the centre of the Earth, and others as they are."""
    if not rows.geographic or len(rows.axes) < 3:
        return rows, reference
    (lon, lat, altitude), scale = rows.axes, float(rows.altitude_scale or options.altitude_scale)
    if abs(lat).max() > 90 or abs(lon).max() > 360:
        raise ValueError("most points are outside the range of lon, lat: are the axes swapped?")
    rows = replace(rows, axes=from_centre(lon, lat, scale * altitude), geographic=False)
    return rows, replace(reference, geographic=False, altitude_scale=scale)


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
