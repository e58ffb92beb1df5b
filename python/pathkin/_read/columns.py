"""Which column holds what: as the user says, or by the usual names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from pathkin._arrays import Floats
from pathkin._read.notice import option

ColumnNames: TypeAlias = str | Sequence[str] | Literal[False] | None

# Patterns for a name in lower case without punctuation or units. Earlier ones are preferred.
_TRIP = "(trajectory|traj|trip|track|path|journey|trace)(id|no|number)?"
_MOVER = (
    "mmsi|icao24|individuallocalidentifier|"
    "(vehicle|vessel|ship|taxi|user|person|pedestrian|ped|agent|object|animal|individual|device)id"
)
_LINE = "polyline|linestring"
_USUAL = {
    "id": [_TRIP, "id", _MOVER, "taglocalidentifier|tagid|uid|tid|particle"],
    "t": [
        "t|(time|timestamp|datetime)(utc|s|ms)?|basedatetime",
        "ts|epoch|unixtime|(utc|gps|local)time|seconds|.+timestamp|.+datetime|"
        "(recorded|measured|observed|captured|logged)at",
        "frame(id|no|number)?",
        "date",
    ],
    "x": ["x", "posx|xpos|positionx|xcoord|xcoordinate|easting"],
    "y": ["y", "posy|ypos|positiony|ycoord|ycoordinate|northing"],
    "z": ["z", "posz|zpos|positionz|zcoord|zcoordinate"],
    "lon": ["(location|gps|decimal)?(lon|lng|longitude)(deg)?|locationlong", "long"],
    "lat": ["(location|gps|decimal)?(lat|latitude)(deg)?"],
    "geometry": [_LINE, "geometry|(the|wkt|wkb)?geom|wk[tb](geometry)?|geojson|coordinates|coords"],
}
_MAYBE_TIME = "when|(?!timezone).*(time|(?<!up)date).*"
_POINT_TIMES = "coordtimes|times|timestamps|coordinateproperties"
_MEASUREMENT = (
    "z|alt|altitude|ele|elevation|height|depth|speed|velocity|sog|cog|course|heading|bearing|"
    "accuracy|[hvp]dop|sats?|satellites|battery|temp|temperature|hr|heartrate|cadence|power"
)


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
    geometry: str | None = None
    layer: str | None = None
    geographic: bool | None = None
    time_format: str | None = None
    decimal_comma: bool | None = None
    # Numeric times are divided by this. Dates are not.
    ticks_a_second: float = 1

    def __post_init__(self) -> None:
        check_flag("geographic", self.geographic)
        check_flag("decimal_comma", self.decimal_comma)
        for name in ("layer", "time_format"):
            if not isinstance(text := getattr(self, name), str | None):
                raise TypeError(f"{name} must be text or None, not {text!r}")
        has_degrees = self.lon is not None or self.lat is not None
        if has_degrees and (self.x is not None or self.y is not None):
            raise ValueError("name either x and y, or lon and lat, but not both")
        if self.z is not None and (has_degrees or self.geographic):
            raise ValueError(_NO_ALTITUDE)
        if self.geometry is not None and self.names_axes:
            raise ValueError("name either a geometry column or the coordinates, but not both")

    def in_seconds(self, ticks: Floats) -> Floats:
        """Numeric times in seconds."""
        return ticks if self.ticks_a_second == 1 else ticks / self.ticks_a_second

    @property
    def names_axes(self) -> bool:
        """Whether the user named a column of coordinates."""
        return any(name is not None for name in (self.x, self.y, self.z, self.lon, self.lat))


def check_flag(name: str, value: object) -> None:
    """Refuse such as "no", which would count as true."""
    if value not in (None, True, False):
        raise TypeError(f"{name} must be True, False or None, not {value!r}")


_NO_ALTITUDE = "geographic points are (lon, lat), so z cannot be used; project them to x and y"


@dataclass(frozen=True)
class Columns:
    """The positions of the columns to read."""

    id: list[int] = field(default_factory=list)
    t: list[int] = field(default_factory=list)
    axes: list[int] = field(default_factory=list)
    geographic: bool = False
    # When the id is a guess, the other columns that might tell paths apart.
    rivals: list[int] = field(default_factory=list)
    # When there is no time column, those whose names suggest one.
    unused_times: list[int] = field(default_factory=list)
    # Instead of axes. The other roles wait until it is known to hold points or lines.
    geometry: int | None = None


def listing(names: Sequence[str]) -> str:
    """The end of a message that asks for a column."""
    shown = ", ".join(repr(name[:40]) for name in names[:60])
    return f"The columns are {shown}{' and more' if len(names) > 60 else ''}"


def could_head(name: str, roles: Sequence[str], options: Options) -> bool:
    """Whether a cell could be the heading of a column with one of these roles."""
    given = [str(getattr(options, role)).casefold() for role in roles if getattr(options, role)]
    usual = "|".join(pattern for role in roles for pattern in _USUAL[role])
    return name.casefold() in given or bool(re.fullmatch(usual, _plain(name)))


def find_columns(names: Sequence[str], options: Options, geometry: str | None = None) -> Columns:
    """Give each role its column, or say which option would settle it.

    `geometry` is the column that the table itself calls its geometry.
    """
    finder = _Finder(names, options)
    if not options.names_axes and (column := finder.geometry(geometry)) is not None:
        return Columns(geometry=column)
    return _with_id_and_time(finder, *finder.coordinates())


def find_beside_points(
    names: Sequence[str], options: Options, geometry: int, geographic: bool
) -> Columns:
    """The roles in a table with a column of points."""
    finder = _Finder(names, options)
    # Such a table often keeps the coordinates that its points were made from.
    axes = (pattern for role in ("x", "y", "lon", "lat") for pattern in _USUAL[role])
    finder.taken.update([geometry, *finder.matching("|".join(axes))])
    return replace(_with_id_and_time(finder, [], geographic), geometry=geometry)


def find_beside_lines(names: Sequence[str], options: Options, geometry: int) -> Columns:
    """The roles in a table with a column of lines. Times, if any, are a list for each line."""
    finder = _Finder(names, options)
    finder.taken.add(geometry)
    t = finder.given.get("t", finder.matching(_POINT_TIMES)[:1])
    if len(t) > 1:
        raise finder.error("the times of lines must be in one column, with a list in each cell")
    return Columns(finder.find("id"), t, geometry=geometry)


def name_column(names: Sequence[str]) -> int | None:
    """The column in which map tools keep the names of features."""
    return next((i for i, name in enumerate(names) if _plain(name) == "name"), None)


def _with_id_and_time(finder: _Finder, axes: list[int], geographic: bool) -> Columns:
    names, options = finder.names, finder.options
    t = finder.find("t")
    if options.t is None and t and _plain(names[t[0]]).startswith("time"):
        # A time of day alone would put each morning before the previous evening.
        t = finder.matching("date")[:1] + t if "stamp" not in _plain(names[t[0]]) else t
    finder.taken.update(t)
    id = finder.find("id")
    rivals = []
    if options.id is None and id:
        rivals = finder.matching(f"id|{_MOVER}")
    elif options.id is None:
        measurements = finder.matching("|".join([_MEASUREMENT, *_USUAL["t"]]))
        rivals = [column for column in finder.matching(".*") if column not in measurements]
    unused_times = finder.matching(_MAYBE_TIME) if options.t is None and not t else []
    return Columns(id, t, axes, geographic, rivals, unused_times)


def _plain(name: str) -> str:
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", name.casefold())


class _Finder:
    """Hands out columns, each to one role."""

    def __init__(self, names: Sequence[str], options: Options) -> None:
        self.names, self.options = names, options
        self.plain = [_plain(name) for name in names]
        self.given = {
            role: [self.named(role, name) for name in _as_list(value)]
            for role in _USUAL
            if (value := getattr(options, role)) is not None
        }
        self.taken = {column for columns in self.given.values() for column in columns}

    def error(self, problem: str) -> ValueError:
        return ValueError(f"{problem}. {listing(self.names)}")

    def named(self, role: str, wanted: object) -> int:
        name = str(wanted)
        found = [i for i, other in enumerate(self.names) if other == name] or [
            i for i, other in enumerate(self.names) if other.casefold() == name.strip().casefold()
        ]
        if len(found) != 1:
            raise self.error(f"{len(found) or 'no'} columns are named {name!r}, given as {role}")
        return found[0]

    def matching(self, pattern: str) -> list[int]:
        matches = re.compile(pattern).fullmatch
        return [i for i, name in enumerate(self.plain) if i not in self.taken and matches(name)]

    def candidates(self, role: str) -> list[int]:
        return next(filter(None, map(self.matching, _USUAL[role])), [])

    def find(self, role: str) -> list[int]:
        if role in self.given:
            return self.given[role]
        found = self.candidates(role)
        if len(found) > 1:
            choices = " or ".join(repr(self.names[column]) for column in found)
            raise self.error(f"{role} could be {choices}: choose with {option(role)}")
        self.taken.update(found)
        return found

    def geometry(self, own: str | None) -> int | None:
        if "geometry" in self.given:
            return self.given["geometry"][0]
        if own is not None:
            return self.named("geometry", own)
        pairs = (("x", "y"), ("lon", "lat"))
        if not any(self.candidates(a) and self.candidates(b) for a, b in pairs):
            return next(iter(self.find("geometry")), None)
        if self.matching(_LINE):
            raise self.error(
                f"there are both lines and coordinates: choose with {option('geometry')}, "
                "or name the coordinates"
            )
        return None

    def coordinates(self) -> tuple[list[int], bool]:
        degrees = self.uses_degrees()
        roles = ["lon", "lat"] if degrees else ["x", "y"]
        found = [self.find(role) for role in roles]
        if any(len(columns) != 1 for columns in found):
            raise self.error(
                "cannot find both coordinates: name them with x= and y= (--x, --y), "
                f"lon= and lat= (--lon, --lat), or a column of lines with {option('geometry')}"
            )
        axes = found[0] + found[1]
        if axes[0] == axes[1]:
            raise self.error(f"{roles[0]} and {roles[1]} are the same column")
        geographic = degrees if self.options.geographic is None else bool(self.options.geographic)
        if geographic and "z" in self.given:
            raise ValueError(_NO_ALTITUDE)
        if "z" in self.given or not (degrees or geographic or self.given.keys() & {"x", "y"}):
            axes += self.find("z")
        return axes, geographic

    def uses_degrees(self) -> bool:
        if self.given.keys() & {"x", "y", "lon", "lat"}:
            return bool(self.given.keys() & {"lon", "lat"})
        degrees = bool(self.candidates("lon") and self.candidates("lat"))
        if not (degrees and self.candidates("x") and self.candidates("y")):
            return degrees
        if self.options.geographic is None and "z" not in self.given:
            raise self.error(
                "there are both lon/lat and x/y columns: choose with geographic=True "
                "(--geographic) or geographic=False (--planar)"
            )
        return bool(self.options.geographic)


def _as_list(value: object) -> Sequence[object]:
    if value is False:
        return []
    return value if isinstance(value, list | tuple) else [value]
