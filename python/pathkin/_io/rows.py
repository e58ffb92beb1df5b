"""From any table with one row a point to trajectories, refusing guesses that make no sense."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import compress
from typing import Any, Protocol

import numpy as np

from pathkin._arrays import AnyArray, Floats
from pathkin._io.columns import Columns, Options, listing, option
from pathkin._io.database import Database
from pathkin._io.labels import Labels, run_starts
from pathkin._io.notice import Left, count_of, notify, summary
from pathkin._io.shapes import Shapes
from pathkin._trajectories import Trajectories

_AIS_NO_FIX = (181, 91)
_ROUNDED_ID = re.compile(r"[0-9][.,][0-9]+[eE]\+[0-9]{2}")
_TOTALS = {"total", "totals", "grand total"}
_FRACTION = re.compile(r"-?[0-9]*[.,][0-9]*[1-9][0-9]*")


class Table(Protocol):
    """Columns by position. A missing number is NaN."""

    @property
    def names(self) -> Sequence[str]: ...
    @property
    def database(self) -> Database | None: ...
    @property
    def crs(self) -> Any: ...
    @property
    def holds_objects(self) -> bool:
        """Whether `shapes` found shapely's objects, which are planar unless they have a CRS."""

    def numbers(self, column: int) -> Floats: ...
    def seconds(self, columns: Sequence[int]) -> Floats: ...
    def labels(self, column: int) -> Labels: ...
    def cells(self, column: int) -> list[Any]: ...
    def shapes(self, column: int) -> Shapes: ...
    def row_labels(self) -> Sequence[Any] | None: ...


@dataclass(eq=False)
class Again:
    """The id of a line that shares it with an earlier line, and yet is a path of its own."""

    id: Any

    def __str__(self) -> str:
        return str(self.id)


@dataclass(frozen=True)
class Rows:
    """The rows of a table that have a fix."""

    ids: Labels
    axes: list[Floats]
    times: Floats | None
    geographic: bool
    left: Counter[Left]
    crs: str | None = None
    # Where the id, the time and the points came from, in words.
    roles: dict[str, str] = field(default_factory=dict)
    # Whether points are in path order even without their times.
    in_order: bool = False
    # Whether ids only tell apart the paths of one file, as row numbers do.
    local_ids: bool = False

    def renamed(self, rename: Callable[[Any], Any]) -> Rows:
        """The same rows with other ids."""

        def new(id: Any) -> Any:
            if isinstance(id, Again):
                return Again(rename(id.id))
            return None if id is None else rename(id)

        return replace(self, ids=self.ids.renamed(map(new, self.ids.values)))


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
    rows = Rows(ids, axes, times, columns.geographic, Counter({Left.ROW: left_out}), roles=roles)
    refuse_damaged_ids(ids.values if columns.id else [], options)
    if options.id is None and (doubt := _doubt_about_id(table, columns, rows, kept)):
        raise ValueError(
            f"{doubt}: name the paths' column with {option('id')}, or several with id=[A, B] "
            f"(--id A --id B), or read one path with id=False (--no-id). {listing(table.names)}"
        )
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


def joined_labels(table: Table, columns: Sequence[int]) -> Labels:
    """The labels of one column, or of several joined with slashes."""
    return reduce(lambda left, right: left.joined(right, "/"), map(table.labels, columns))


def describe(names: Sequence[str], columns: Columns) -> dict[str, str]:
    """The names of the columns that have a role."""
    points = columns.axes if columns.geometry is None else [columns.geometry]
    roles = {"id": columns.id, "t": columns.t, "points": points}
    return {role: ", ".join(repr(names[i]) for i in used) for role, used in roles.items() if used}


class NoPoints(ValueError):
    """A table in which no row has a fix."""

    def __init__(self, message: str, rows: int = 0) -> None:
        super().__init__(message)
        self.rows = rows


def group(rows: Rows) -> Trajectories:
    """Group rows into paths, and say in one warning what was left out or assumed."""
    ids, left = rows.ids.in_order(), rows.left.copy()
    left[Left.PATH] += len(rows.ids.values) - rows.ids.values.count(None) - len(ids)
    if Again in set(map(type, ids)):
        ids = [id.id if isinstance(id, Again) else id for id in ids]
        left[Left.REPEATED_ID] = len(ids) - len(set(ids))
    array = np.array(ids, np.int64) if fit_int64(ids) else np.fromiter(ids, object, len(ids))
    paths = Trajectories._from_rows(
        array, rows.ids.heads, rows.axes, rows.times, rows.geographic, rows.crs, rows.ids.lengths
    )
    if message := summary(left):
        notify(message)
    return paths


def fit_int64(ids: Sequence[Any]) -> bool:
    """Whether all ids are integers that an int64 holds."""
    return set(map(type, ids)) == {int} and bool(min(ids) >= -(2**63) and max(ids) < 2**63)


def refuse_gaps(gaps: AnyArray, what: str, advice: str) -> None:
    """Name the first row that lacks something."""
    if gaps.any():
        raise ValueError(
            f"data row {gaps.argmax() + 1:,} has a position but no {what} "
            f"({count_of(int(gaps.sum()), 'such row')} in all): {advice}"
        )


def refuse_damaged_ids(ids: Sequence[Any], options: Options) -> None:
    """Refuse a guessed id column that shows a spreadsheet's work."""
    if options.id is not None or set(map(type, ids)) == {int}:
        return
    for id in ids:
        if isinstance(id, str) and id.casefold() in _TOTALS:
            problem = "looks like a row of totals: remove it"
        elif (isinstance(id, str) and _ROUNDED_ID.fullmatch(id)) or (
            isinstance(id, float) and abs(id) >= 2**53
        ):
            problem = "was rounded to a float, which may have merged paths: save ids as text"
        else:
            continue
        raise ValueError(f"the id {id!r} {problem}, or accept it with {option('id')}")


def _doubt_about_id(
    table: Table, columns: Columns, rows: Rows, kept: AnyArray | None
) -> str | None:
    """Why the id that was guessed, or the lack of one, could be a misreading."""
    count = rows.ids.row_count
    name = repr(table.names[columns.id[0]]) if columns.id else None
    if name and count > 1 and len(rows.ids.values) >= count == len(rows.ids.in_order()):
        return f"{name} differs in every row, like a row number"
    for column in columns.rivals:
        rival = table.labels(column)
        has_label = ~rival.missing() if kept is None else ~rival.missing()[kept]
        rival = (rival if kept is None else rival.take(kept)).take(has_label)
        if _splits_paths(rival, rows.ids.take(has_label)):
            other = repr(table.names[column])
            if name:
                return f"rows with one {name} have more than one {other}"
            return f"no column has a usual name for an id, but {other} could be one"
    if not name and rows.times is not None:
        distinct = len(run_starts(np.sort(rows.times)))
        starts_again = (np.diff(rows.times) < 0)[rows.times[1:] == rows.times[0]].any()
        if starts_again or 3 * distinct < 2 * count:
            return "there is no id column, but times repeat as if there were several paths"
    return None


def _splits_paths(rival: Labels, ids: Labels) -> bool:
    """Whether `rival` labels groups of rows, and changes within a path."""
    one_label = np.zeros(len(ids.values), np.intp)
    one_label[ids.codes] = rival.codes
    if np.array_equal(one_label[ids.codes], rival.codes):
        return False
    if np.count_nonzero(np.bincount(rival.codes)) > 0.75 * len(rival.codes):
        return False
    return not any(_FRACTION.fullmatch(str(value)) for value in rival.values)
