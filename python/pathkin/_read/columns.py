"""What the user said about a table, and which column holds what. The crate decides that."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Literal

from pathkin import _core
from pathkin._read.notice import option

if TYPE_CHECKING:
    from pathkin._read.source import Table

type ColumnNames = str | Sequence[str] | Literal[False] | None

ROLES = ("id", "t", "x", "y", "z", "lon", "lat", "altitude", "geometry")
SAMPLE_ROWS = 1_000


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the user said about a table. `pathkin.read` describes each."""

    id: ColumnNames = None
    t: ColumnNames = None
    x: str | None = None
    y: str | None = None
    z: str | None = None
    lon: str | None = None
    lat: str | None = None
    altitude: str | Literal[False] | None = None
    altitude_scale: float = 1
    geometry: str | None = None
    layer: str | None = None
    geographic: bool | None = None
    time_format: str | None = None
    decimal_comma: bool | None = None
    names: Sequence[str] | None = None
    skip: int | None = None
    # Numeric times are divided by this. Dates are not.
    ticks_a_second: float = 1
    # Whether paths of one point were saved with it twice, as a line needs two.
    doubled: bool = False
    # Whether the z of lon and lat counted when they were saved.
    keeps_heights: bool = False
    # About how many fixes to read at a time, if not all.
    portion: int | None = None

    def __post_init__(self) -> None:
        check_flag("geographic", self.geographic)
        check_flag("decimal_comma", self.decimal_comma)
        for name in ("layer", "time_format"):
            if not isinstance(text := getattr(self, name), str | None):
                raise TypeError(f"{name} must be text or None, not {text!r}")
        if self.names is not None and (
            isinstance(self.names, str) or {type(name) for name in self.names} != {str}
        ):
            raise TypeError(f"names must be a list of texts, not {self.names!r}")
        if self.skip is not None and (type(self.skip) is not int or not 0 <= self.skip < 2**63):
            raise ValueError(f"skip must be a number of lines, not {self.skip!r}")
        if self.altitude is not False and not isinstance(self.altitude, str | None):
            raise TypeError(f"altitude must be a name, False or None, not {self.altitude!r}")
        if not (isinstance(self.altitude_scale, Real) and 0 < self.altitude_scale < math.inf):
            raise ValueError(f"altitude_scale must be above 0, not {self.altitude_scale!r}")
        if self.altitude_scale != 1 and not self.altitude:
            raise ValueError(f"altitude_scale has no effect without {option('altitude')}")
        has_degrees = self.lon is not None or self.lat is not None
        if has_degrees and (self.x is not None or self.y is not None):
            raise ValueError("name either x and y, or lon and lat, but not both")
        if self.z is not None and (has_degrees or self.geographic or self.altitude):
            raise ValueError(NO_ALTITUDE)
        if self.geometry is not None and self.columns.keys() & {"x", "y", "z", "lon", "lat"}:
            raise ValueError("name either a geometry column or the coordinates, but not both")

    @property
    def columns(self) -> dict[str, list[str]]:
        """The names that were given for each role."""

        def listed(given: object) -> Sequence[object]:
            return given if isinstance(given, list | tuple) else [] if given is False else [given]

        given = {role: getattr(self, role) for role in ROLES}
        return {role: list(map(str, listed(v))) for role, v in given.items() if v is not None}


def check_flag(name: str, value: object) -> None:
    """Refuse such as "no", which would count as true."""
    if value not in (None, True, False):
        raise TypeError(f"{name} must be True, False or None, not {value!r}")


NO_ALTITUDE = (
    f"z cannot be used with lon, lat, as it would be weighed against degrees: pass "
    f"{option('altitude')} instead, or geographic=False (--planar) if these are no degrees"
)


@dataclass(frozen=True)
class Columns:
    """The positions of the columns that have a role. The crate's `Roles` describes each."""

    id: list[int]
    t: list[int]
    axes: list[int]
    geographic: bool
    altitude: int | None
    geometry: int | None
    position: int | None
    sequence: int | None
    flags: list[int]
    rivals: list[int]
    unused_time: int | None

    @property
    def used(self) -> set[int | None]:
        """The columns that are not left over as attributes."""
        single = (self.altitude, self.geometry, self.position, self.sequence)
        return {*self.id, *self.t, *self.axes, *self.flags, *single}


def find_columns(table: Table, options: Options, geometry: str | None = None) -> Columns:
    """Give each role its column. `geometry` is the one that the table itself calls so."""
    return _find(table, options, table.names.index(geometry) if geometry in table.names else None)


def find_beside_points(table: Table, options: Options, geometry: int, geographic: bool) -> Columns:
    """The roles in a table with a column of points."""
    return _find(table, replace(options, geographic=geographic), geometry, "points")


def find_beside_lines(table: Table, options: Options, geometry: int) -> Columns:
    """The roles in a table with a column of lines. Times, if any, are a list for each line."""
    return _find(table, options, geometry, "lines")


def name_column(names: Sequence[str]) -> int | None:
    """The column in which map tools keep the names of features."""
    return next((i for i, name in enumerate(names) if name.strip().casefold() == "name"), None)


def _find(
    table: Table, options: Options, geometry: int | None, holds: str | None = None
) -> Columns:
    def sample(column: int) -> list[str]:
        return table.texts(column, SAMPLE_ROWS)

    return Columns(*_core.find_roles(table.names, sample, options, geometry, holds))
