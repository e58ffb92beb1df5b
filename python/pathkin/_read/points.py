"""From a table with one row a point to rows of points."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray, Floats
from pathkin._read.columns import Columns, Options
from pathkin._read.guessed_ids import refuse_damaged_ids, refuse_doubtful_id
from pathkin._read.labels import Labels
from pathkin._read.notice import Left, option
from pathkin._read.rows import NoPoints, Rows
from pathkin._read.source import Table, describe, joined_labels, refuse_gaps
from pathkin._wording import notify

_AIS_NO_FIX = (181, 91)


def take_rows(
    table: Table,
    columns: Columns,
    options: Options,
    default_id: Any,
    axes: list[Floats] | None = None,
) -> Rows:
    """Fetch and check the columns. With no id column, all rows get `default_id`."""
    axes = axes or [table.numbers(column) for column in columns.axes]
    roles = describe(table.names, columns)
    times = table.seconds(columns.t) if columns.t else None
    # A column that nobody asked for and that holds nothing is as good as absent.
    if len(axes) == 3 and options.z is None and _is_empty(axes[2]):
        axes.pop()
    if times is not None and options.t is None and _is_empty(times):
        times = None
    ids = Labels.constant(default_id, len(axes[0]))
    if columns.id:
        ids = joined_labels(table, columns.id)

    no_fix = _without_fix(axes, columns.geographic)
    if no_fix.all():
        raise NoPoints(f"no row has a position in {roles['points']}", len(no_fix))
    no_id = ids.missing()
    refuse_gaps(no_id & ~no_fix, "id", "fill it in, or remove the row")
    if times is not None and _has_gaps(times):
        advice = "fill it in, or keep the rows' order with t=False (--no-t)"
        refuse_gaps(np.isnan(times) & ~no_fix, "time", advice)

    left_out, kept = 0, None
    if no_fix.any():
        values = axes if times is None else [*axes, times]
        empty = reduce(np.logical_and, map(np.isnan, values)) & (no_id | (not columns.id))
        left_out, kept = int(np.count_nonzero(no_fix & ~empty)), ~no_fix
        ids, axes = ids.take(kept), [axis[kept] for axis in axes]
        times = None if times is None else times[kept]
    left, zoned = Counter({Left.ROW: left_out}), times is not None and table.is_zoned(columns.t[-1])
    rows = Rows(ids, axes, times, columns.geographic, left, roles=roles, zoned=zoned)
    refuse_damaged_ids(ids.values if columns.id else [], options)
    if options.id is None:
        refuse_doubtful_id(table, columns, rows, kept)
    for column in columns.unused_times[:1]:
        notify(
            f"points keep the order of their rows: if {table.names[column]!r} holds their times, "
            f"pass {option('t')}, and otherwise t=False (--no-t)"
        )
    return rows


def _without_fix(axes: Sequence[Floats], geographic: bool) -> AnyArray:
    """Which rows have no position. Mostly none, which the largest values show soonest."""
    no_fix = np.zeros(len(axes[0]), bool)
    largest = [axis.max(initial=0) for axis in axes]
    for axis in compress(axes, np.isnan(largest)):
        no_fix |= np.isnan(axis)
    if geographic and not largest[0] < _AIS_NO_FIX[0]:
        no_fix |= (axes[0] == _AIS_NO_FIX[0]) & (axes[1] == _AIS_NO_FIX[1])
    return no_fix


def _has_gaps(values: Floats) -> bool:
    return bool(np.isnan(values.max(initial=0)))


def _is_empty(values: Floats) -> bool:
    return bool(np.isnan(values[:1]).all() and np.isnan(values).all())
