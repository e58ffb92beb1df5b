"""Columns whose cells are whole lines or points: lists, JSON, WKT, WKB or shapely's objects."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._core import MISSING
from pathkin._extras import require
from pathkin._read.wkb import is_shallow

_KINDS = ("Point", "LineString", "LinearRing", "MultiLineString")
# shapely's numbers for those, and for a missing geometry.
_TYPE_IDS = (0, 1, 2, 5, -1)
# PostGIS puts this before WKT.
_SRID = re.compile(r"(?i)\s*SRID=([0-9]{1,9});")
# These are no lines, and GEOS overflows its stack on deeply nested ones.
_WKT_COLLECTION = re.compile(
    r"(?i)\s*(geometrycollection|compoundcurve|curvepolygon|multi[cs])[^(]*\("
)
_LINE = re.compile(rb"(?i)[\])], ?[\[(]|linestring")
_LONGEST_FIX_BYTES = 1000


def shows_lines(text: bytes, rows: int) -> bool:
    """Whether so many rows of text seem to hold whole lines: they show one, or are long."""
    return rows * _LONGEST_FIX_BYTES < len(text) or bool(_LINE.search(text))


@dataclass(frozen=True)
class Shapes:
    """The points of all cells, one after another. The parts of a multi-line follow each other."""

    lengths: Indices
    axes: list[Floats]
    is_point: AnyArray
    # The reference system that the cells themselves name, as those of PostGIS do.
    crs: Any = None
    # One a point, where the format keeps them with the positions.
    times: Floats | None = None

    @classmethod
    def of_lines(cls, lengths: Indices, axes: list[Floats]) -> Shapes:
        return cls(lengths, axes, np.zeros(len(lengths), bool))


def unreadable(row: int, cell: object, problem: str = "is not a line or a point") -> ValueError:
    """The error for one cell."""
    return ValueError(f"data row {row + 1:,} has {str(cell)[:60]!r}, which {problem}")


def of_cells(cells: Sequence[Any]) -> Shapes:
    """Read a column in the way that its first value is written. A missing cell is None."""
    cells = [None if _is_blank(cell) else cell for cell in cells]
    first: Any = next((cell for cell in cells if cell is not None), [])
    if isinstance(first, str) and first.lstrip().startswith("{"):
        return _of_geojson(_each(json.loads, cells))
    if isinstance(first, Mapping):
        return _of_geojson(cells)
    if isinstance(first, list | tuple | np.ndarray):
        return Shapes.of_lines(*_flatten(_each(_as_points, cells)))
    return _of_geometries(cells, first)


def _is_blank(cell: object) -> bool:
    return isinstance(cell, str) and cell[:20].strip().lower() in MISSING


def _each(convert: Callable[[Any], Any], cells: Sequence[Any]) -> list[Any]:
    converted = []
    for row, cell in enumerate(cells):
        try:
            converted.append(None if cell is None else convert(cell))
        except ValueError, TypeError, KeyError, OverflowError, RecursionError:
            raise unreadable(row, cell) from None
    return converted


def _as_points(line: Any) -> Floats:
    positions = line if getattr(line, "ndim", 1) > 1 else list(line)
    try:
        points = np.asarray(positions, np.float64)
    except ValueError:
        # A receiver may give the altitude of only some points.
        if min(map(len, positions)) < 2:
            raise
        points = np.asarray([(*position, np.nan)[:3] for position in positions], np.float64)
    if len(points) and (points.ndim != 2 or points.shape[1] < 2):
        raise ValueError
    return points


def _flatten(lines: Sequence[Floats | None]) -> tuple[Indices, list[Floats]]:
    lengths = np.array([0 if line is None else len(line) for line in lines], np.intp)
    filled = [line for line in lines if line is not None and len(line)] or [np.empty((0, 2))]
    if len({line.shape[1] for line in filled}) > 1:
        filled = [np.pad(line, [(0, 0), (0, 1)], constant_values=np.nan)[:, :3] for line in filled]
    return lengths, list(np.concatenate(filled).T)


def _of_geojson(cells: Sequence[Any]) -> Shapes:
    kinds = _each(lambda geometry: geometry["type"], cells)
    for row, kind in enumerate(kinds):
        if kind is not None and kind not in _KINDS:
            raise unreadable(row, kind)

    def points(geometry: Mapping[str, Any]) -> Floats:
        positions = geometry["coordinates"]
        if geometry["type"] == "MultiLineString":
            positions = chain.from_iterable(positions)
        return _as_points([positions] if geometry["type"] == "Point" and positions else positions)

    is_point = np.array([kind == "Point" for kind in kinds], bool)
    return Shapes(*_flatten(_each(points, cells)), is_point)


def _of_geometries(cells: Sequence[Any], first: object) -> Shapes:
    require("shapely", "geo")
    import shapely

    given = np.fromiter(cells, object, len(cells))
    is_spelled = isinstance(first, str | bytes)
    geometries = _parsed(cells, first) if is_spelled else given
    broken = ~shapely.is_geometry(geometries) & np.array([cell is not None for cell in cells])
    if broken.any():
        problem = "is not a point, or a line of two points or more, in JSON, WKT or WKB"
        raise unreadable(broken.argmax(), given[broken.argmax()], problem)
    kinds = shapely.get_type_id(geometries)
    lengths = shapely.get_num_coordinates(geometries).astype(np.intp)
    if (others := ~np.isin(kinds, _TYPE_IDS) & (lengths > 0)).any():
        raise unreadable(others.argmax(), geometries[others.argmax()])
    points = shapely.get_coordinates(geometries, include_z=shapely.has_z(geometries).any())
    systems: Any = np.unique(shapely.get_srid(geometries[lengths > 0])) if is_spelled else []
    if len(systems) > 1:
        raise ValueError(f"the geometries mix the SRIDs {systems[0]} and {systems[1]}")
    crs = next((f"EPSG:{system}" for system in systems if system > 0), None)
    return Shapes(lengths, list(points.T), kinds == 0, crs)


def _parsed(cells: Sequence[Any], first: object) -> AnyArray:
    """WKT or WKB as shapely's objects, with None for a cell that is not as the first is."""
    import shapely

    # WKB in hexadecimal, as PostGIS exports it, begins with its byte order.
    is_wkt = isinstance(first, str) and not first.startswith(("00", "01"))

    def fits(cell: object) -> bool:
        if is_wkt:
            return isinstance(cell, str) and cell.isascii() and not _WKT_COLLECTION.match(cell)
        return isinstance(cell, str | bytes) and is_shallow(cell)

    marks = [_SRID.match(cell) if is_wkt and isinstance(cell, str) else None for cell in cells]
    cells = [cell[mark.end() :] if mark else cell for cell, mark in zip(cells, marks, strict=True)]
    texts = np.array([cell if fits(cell) else None for cell in cells], object)
    try:
        with np.errstate(invalid="ignore"):
            parse = shapely.from_wkt if is_wkt else shapely.from_wkb
            geometries = parse(texts, on_invalid="ignore")
    except NotImplementedError:
        raise ValueError("there are curved geometries: turn them into lines first") from None
    if any(marks):
        geometries = shapely.set_srid(geometries, [int(mark[1]) if mark else 0 for mark in marks])
    return np.asarray(geometries)


def line_points(lines: list[Any]) -> list[Floats]:
    """The points of each of shapely's geometries."""
    shapes = of_cells(lines)
    axes = shapes.axes[:2] if np.isnan(shapes.axes[-1]).any() else shapes.axes
    return np.split(np.column_stack(axes), np.cumsum(shapes.lengths)[:-1])
