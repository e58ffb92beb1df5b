"""Whether the coordinates of a geometry are degrees, and moving them to degrees."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pathkin._arrays import Floats
from pathkin._reference import LON_LAT, reference_system, to_lon_lat

# About a kilometre: fixes are closer than this in degrees, and hardly ever in another unit.
_LONGEST_USUAL_STEP = 0.01
_MOST_JUDGED = 100_000


@dataclass(frozen=True)
class Placed:
    """Coordinates, and the space they are in. `crs` is that of projected ones."""

    axes: list[Floats]
    geographic: bool
    crs: str | None = None
    guessed: bool = False


def place(axes: list[Floats], crs: Any, geographic: bool | None, *, guess: bool) -> Placed:
    """Follow the user, then the reference system, then the look of the numbers.

    On a map the third coordinate is an altitude, which is dropped.
    """
    if crs is None:
        guessed = False
        if geographic is None and guess:
            geographic, guessed = _looks_like_degrees(axes)
        return Placed(axes[:2] if geographic else axes, bool(geographic), guessed=guessed)
    if isinstance(crs, str) and crs == LON_LAT:
        return Placed(axes[:2], geographic is not False)
    system = reference_system(crs)
    if not (system.is_geographic if geographic is None else geographic):
        return Placed(axes[:2], False, system.to_string() if system.is_projected else None)
    in_degrees = math.isclose(system.axis_info[0].unit_conversion_factor, math.radians(1))
    if system.is_geographic and in_degrees and system.prime_meridian.longitude == 0:
        return Placed(axes[:2], True)
    return Placed(to_lon_lat(axes[0], axes[1], system), True)


def _looks_like_degrees(axes: list[Floats]) -> tuple[bool, bool]:
    """The verdict, and whether the other one was possible."""
    points = np.column_stack([axis[:_MOST_JUDGED] for axis in axes[:2]])
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return False, False
    # Medians, so that a stray fix decides nothing.
    reach = np.median(np.abs(points), axis=0).max()
    steps = np.abs(np.diff(points, axis=0)).max(axis=1)
    steps = steps[steps > 0]
    if 1 < reach <= 180 and len(steps) and np.median(steps) < _LONGEST_USUAL_STEP:
        return True, True
    return False, bool((np.abs(points) <= (360, 90)).all())
