"""From a table with a geometry column to rows of points."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._read.array_table import ArrayTable
from pathkin._read.columns import (
    Columns,
    Options,
    find_beside_lines,
    find_beside_points,
    name_column,
)
from pathkin._read.ids import refuse_damaged_ids
from pathkin._read.labels import Labels
from pathkin._read.notice import Notice, option
from pathkin._read.points import attributes_of, describe, take_rows
from pathkin._read.rows import NoPoints, Rows, SharedId
from pathkin._read.shapes import Shapes, unreadable
from pathkin._read.source import Table, Times, joined_labels, refuse_gaps
from pathkin._read.space import Placed, place, wants_elevation


def take_table(
    table: Table, columns: Columns, options: Options, default_id: Any, shapes: Shapes | None = None
) -> Rows:
    """The points of any table, whether a row is a point or a line."""
    geometry = columns.geometry
    if geometry is None:
        return take_rows(table, columns, options, default_id)
    shapes = shapes or table.shapes(geometry)
    crs = shapes.crs if table.crs is None else table.crs
    if columns.altitude is None:
        wants_elevation(options)
    placed = place(shapes.axes, crs, options)
    if shapes.is_point[shapes.lengths > 0].all():
        axes = [np.full(len(shapes.lengths), np.nan) for _ in placed.axes]
        for axis, values in zip(axes, placed.axes, strict=True):
            axis[shapes.lengths > 0] = values
        columns = find_beside_points(table, options, geometry, placed.geographic)
        rows = take_rows(table, columns, options, default_id, axes)
    else:
        columns = find_beside_lines(table, options, geometry)
        rows = _take_lines(table, columns, options, shapes, placed)
    is_open = crs is None and options.geographic is None and not table.holds_objects
    return replace(rows, crs=placed.crs, unplaced="geometries" if is_open else None)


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
    if not lengths.any():
        raise NoPoints("there is no line with a position")
    labels = Labels.of_runs(distinct, lengths.tolist())
    rows = Rows(labels, placed.axes, times, placed.geographic, in_order=True)
    if times is not None and (gaps := np.isnan(times) & ~np.isnan(placed.axes[0])).any():
        rows = replace(rows, times=_filled_in(times, gaps, labels.codes))
        if not np.isnan(times).all():
            rows.notices[Notice.UNTIMED if rows.times is None else Notice.ESTIMATED] = int(
                gaps.sum()
            )
    for name, values in (attributes or {}).items():
        rows.attributes[name] = replace(labels, values=list(values))
    return rows


def _filled_in(times: Floats, gaps: AnyArray, paths: Indices) -> Floats | None:
    """Each missing time from its neighbours in its path; None if a path lacks most of its own."""
    is_known = ~np.isnan(times)
    if (np.bincount(paths, gaps) > np.bincount(paths, is_known)).any():
        return None
    known, gaps = np.flatnonzero(is_known), np.flatnonzero(gaps)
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
        refuse_gaps(
            labels.missing() & is_line & (shapes.lengths > 0), "id", advice, None, table.rows_before
        )
        refuse_damaged_ids(labels.values, options)
        ids = labels.take(is_line).each()
    else:
        ids, roles["id"] = _fallback_ids(table, options, is_line)
    times, dated, zone = None if options.t is False else shapes.times, True, None
    if columns.t:
        times, dated, zone = _point_times(table, columns.t[0], shapes, options)
    axes, lengths = placed.axes, shapes.lengths
    if columns.altitude is not None:
        axes = [*axes[:2], np.repeat(table.numbers(columns.altitude), lengths)]
    cuts = _antimeridian_cuts(axes, lengths) if placed.geographic else np.empty(0, np.intp)
    if options.doubled:
        seconds = lengths.cumsum()[lengths == 2] - 1
        values = axes if times is None else [*axes, times]
        is_copy = np.all([each[seconds] == each[seconds - 1] for each in values], axis=0)
        cuts = np.append(cuts, seconds[is_copy])
    if len(cuts) or not is_line.all():
        kept = np.repeat(is_line, lengths)
        kept[cuts] = False
        axes, times = [axis[kept] for axis in axes], None if times is None else times[kept]
        lengths = np.diff(np.append(0, kept.cumsum())[lengths.cumsum()], prepend=0)
    others = attributes_of(table, columns, None).items()
    attributes = {name: labels.take(is_line).each() for name, labels in others if labels}
    rows = line_rows(ids, lengths[is_line], replace(placed, axes=axes), times, attributes)
    rows.notices[Notice.WAYPOINT] = int(shapes.is_point.sum())
    return replace(rows, roles=roles, local_ids=not columns.id, dated=dated, zone=zone)


def _antimeridian_cuts(axes: list[Floats], lengths: Indices) -> Indices:
    """The pairs of points that a writer added, on a straight step, to cut a line in two."""
    lon, lat = axes[:2]
    at = np.flatnonzero(abs(lon[1:-2]) == 180) + 1
    before, after = 180 - abs(lon[at - 1]), 180 - abs(lon[at + 2])
    is_cut = (lon[at + 1] == -lon[at]) & (lat[at + 1] == lat[at])
    is_cut &= np.isclose((lat[at] - lat[at - 1]) * after, (lat[at + 2] - lat[at]) * before)
    first, last = np.searchsorted(lengths.cumsum(), [at - 1, at + 2], "right")
    at = at[is_cut & (first == last)]
    return np.append(at, at + 1)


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
    return (table.rows_before + np.flatnonzero(is_line)).tolist(), "the number of each row, from 0"


def _point_times(table: Table, column: int, shapes: Shapes, options: Options) -> Times:
    """A column with a list of times in each cell."""
    flat: list[Any] = []
    cells = zip(table.cells(column), shapes.lengths.tolist(), shapes.is_point, strict=True)
    for row, (cell, length, is_point) in enumerate(cells):
        try:
            times = None if is_point else _as_times(cell)
        except ValueError, TypeError, RecursionError:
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
