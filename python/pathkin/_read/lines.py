"""From a table with a geometry column to rows of points."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pathkin._arrays import Floats, Indices
from pathkin._read.array_table import ArrayTable
from pathkin._read.columns import (
    Columns,
    Options,
    find_beside_lines,
    find_beside_points,
    find_columns,
    name_column,
)
from pathkin._read.degrees import MOST_JUDGED, looks_like_degrees
from pathkin._read.ids import refuse_damaged_ids
from pathkin._read.labels import Labels
from pathkin._read.notice import Notice, option
from pathkin._read.points import take_rows
from pathkin._read.rows import NoPoints, Rows, SharedId
from pathkin._read.shapes import Shapes, unreadable
from pathkin._read.source import Table, Times, attributes_of, describe, joined_labels, refuse_gaps
from pathkin._read.space import Placed, place

GEOMETRY = "geometry"
_MOST_PROPERTIES = 1_000


def as_columns(properties: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The properties of each feature as columns, with None where a feature lacks one."""
    keys = dict.fromkeys(key for each in properties for key in each)
    if len(keys) > _MOST_PROPERTIES:
        raise ValueError(f"the features have more than {_MOST_PROPERTIES:,} properties")
    return {key: [each.get(key) for each in properties] for key in keys}


def take_features(
    columns: Mapping[str, Any], ids: Sequence[Any] | None, crs: Any, options: Options, name: str
) -> Rows:
    """The points of features, whose `columns` are their properties and their `GEOMETRY`."""
    table = ArrayTable(columns, options, crs=crs, row_ids=ids)
    found = find_columns(table, options, GEOMETRY)
    shapes = columns[GEOMETRY] if isinstance(columns[GEOMETRY], Shapes) else None
    return take_table(table, found, options, name, shapes)


def take_table(
    table: Table, columns: Columns, options: Options, default_id: Any, shapes: Shapes | None = None
) -> Rows:
    """The points of any table, whether a row is a point or a line."""
    geometry = columns.geometry
    if geometry is None:
        return take_rows(table, columns, options, default_id)
    shapes = shapes or table.shapes(geometry)
    crs = shapes.crs if table.crs is None else table.crs
    are_points = shapes.is_point[shapes.lengths > 0].all()
    geographic, guessed = options.geographic, False
    if crs is None and geographic is None and not table.holds_objects:
        ends = np.cumsum(shapes.lengths)
        paths = np.searchsorted(ends, np.arange(min(len(shapes.axes[0]), MOST_JUDGED)), "right")
        verdict = looks_like_degrees(shapes.axes, paths * ~are_points, None, named_planar=False)
        geographic, guessed = bool(verdict), verdict is not False
    placed = place(shapes.axes, crs, geographic)
    if are_points:
        axes = [np.full(len(shapes.lengths), np.nan) for _ in placed.axes]
        for axis, values in zip(axes, placed.axes, strict=True):
            axis[shapes.lengths > 0] = values
        columns = find_beside_points(table, options, geometry, placed.geographic)
        rows = replace(take_rows(table, columns, options, default_id, axes), crs=placed.crs)
    else:
        columns = find_beside_lines(table, options, geometry)
        rows = _take_lines(table, columns, options, shapes, placed)
    if guessed:
        rows.notices[Notice.GUESSED_DEGREES if placed.geographic else Notice.GUESSED_PLANE] += 1
    return rows


def line_rows(
    ids: Sequence[Any],
    lengths: Indices,
    placed: Placed,
    times: Floats | None,
    attributes: Mapping[str, Sequence[Any]] | None = None,
) -> Rows:
    """Each line is a path, even if its id is another's too. `attributes` have one value a line."""
    seen: set[Any] = set()
    distinct = []
    for id in ids:
        distinct.append(SharedId(id) if id in seen and id is not None else id)
        seen.add(id)
    filled = np.flatnonzero(lengths)
    labels, axes = Labels([], filled, lengths[filled]).renamed(distinct), placed.axes
    no_fix = np.isnan(axes[0]) | np.isnan(axes[1])
    if no_fix.all():
        raise NoPoints("there is no line with a position")
    notices = Counter({Notice.ROW: int(no_fix.sum())})
    if no_fix.any():
        labels, axes = labels.take(~no_fix), [axis[~no_fix] for axis in axes]
        times = None if times is None else times[~no_fix]
    if times is not None and (untimed := int(np.isnan(times).sum())):
        lacks_all = np.isnan(times).all()
        times = _filled_in(times, labels.codes)
        notices[Notice.UNTIMED if times is None else Notice.ESTIMATED] = 0 if lacks_all else untimed
    rows = Rows(labels, axes, times, placed.geographic, notices, crs=placed.crs, in_order=True)
    for name, values in (attributes or {}).items():
        by_id = dict(zip(distinct, values, strict=True))
        rows.attributes[name] = replace(labels, values=list(by_id.values()))
    return rows


def _filled_in(times: Floats, paths: Indices) -> Floats | None:
    """Each missing time from its neighbours in its path; None if a path lacks most of its own."""
    missing = np.isnan(times)
    if (2 * np.bincount(paths, missing) > np.bincount(paths)).any():
        return None
    known, gaps = np.flatnonzero(~missing), np.flatnonzero(missing)
    # A gap at either end of a path must not borrow from the next path.
    first, last = (np.searchsorted(paths[known], paths[gaps], side) for side in ("left", "right"))
    filled = times.copy()
    filled[gaps] = np.interp(gaps.clip(known[first], known[last - 1]), known, times[known])
    return filled


def are_names(labels: Sequence[Any]) -> bool:
    """Whether each line has a label of its own."""
    return None not in labels and "" not in labels and len(set(labels)) == len(labels)


def _take_lines(
    table: Table, columns: Columns, options: Options, shapes: Shapes, placed: Placed
) -> Rows:
    roles = describe(table.names, columns)
    # Points among lines are waypoints, not paths.
    is_line = ~shapes.is_point
    if columns.id:
        labels = joined_labels(table, columns.id)
        advice = "fill it in, or number the lines with id=False (--no-id)"
        refuse_gaps(labels.missing() & is_line & (shapes.lengths > 0), "id", advice)
        refuse_damaged_ids(labels.values, options)
        ids = labels.take(is_line).each()
    else:
        ids, roles["id"] = _fallback_ids(table, options, is_line)
    times, dated, zone = None if options.t is False else shapes.times, True, None
    if columns.t:
        times, dated, zone = _point_times(table, columns.t[0], shapes, options)
    if not is_line.all():
        kept = np.repeat(is_line, shapes.lengths)
        placed = replace(placed, axes=[axis[kept] for axis in placed.axes])
        times = None if times is None else times[kept]
    others = attributes_of(table, columns, None).items()
    attributes = {k: v.take(is_line).each() for k, v in others if v and repr(k) != roles["id"]}
    rows = line_rows(ids, shapes.lengths[is_line], placed, times, attributes)
    rows.notices[Notice.WAYPOINT] = int(shapes.is_point.sum())
    return replace(rows, roles=roles, local_ids=not columns.id, dated=dated, zone=zone)


def _fallback_ids(table: Table, options: Options, is_line: Any) -> tuple[list[Any], str]:
    """With no id column: names, the rows' own labels, or their numbers."""
    if options.id is None:
        column = name_column(table.names)
        if column is not None and are_names(names := table.labels(column).take(is_line).each()):
            return names, repr(table.names[column])
        if (every := table.row_labels()) is not None:
            labels = [every[row] for row in np.flatnonzero(is_line).tolist()]
            if are_names(labels):
                return labels, "each row's own label"
    return np.flatnonzero(is_line).tolist(), "the number of each row, from 0"


def _point_times(table: Table, column: int, shapes: Shapes, options: Options) -> Times:
    """A column with a list of times in each cell."""
    flat: list[Any] = []
    cells = zip(table.cells(column), shapes.lengths.tolist(), shapes.is_point, strict=True)
    for row, (cell, length, is_point) in enumerate(cells):
        try:
            times = None if is_point else _as_times(cell)
        except (ValueError, TypeError, RecursionError):
            times = []
        if times is not None and len(times) != length:
            raise unreadable(
                row,
                cell,
                f"is not a list of {length:,} times, one for each point of its line: choose "
                f"another column with {option('t')}, or none with t=False (--no-t)",
            )
        flat += [None] * length if times is None else times
    name = table.names[column]
    return ArrayTable({name: flat}, options).times([0])


def _as_times(cell: Any) -> list[Any] | None:
    if isinstance(cell, str):
        cell = json.loads(cell.replace("'", '"'))
    if isinstance(cell, Mapping):
        cell = cell.get("times")
    if cell is None:
        return None
    # A multi-line has a list for each part.
    parts = (part if isinstance(part, list | np.ndarray) else [part] for part in cell)
    return [time for part in parts for time in part]
