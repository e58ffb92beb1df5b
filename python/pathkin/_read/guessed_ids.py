"""Refusing an id column that was guessed, where the guess makes no sense."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray
from pathkin._read.columns import Columns, Options, listing
from pathkin._read.labels import Labels, run_starts
from pathkin._read.notice import option
from pathkin._read.rows import Rows
from pathkin._read.source import Table

_ROUNDED_ID = re.compile(r"[0-9][.,][0-9]+[eE]\+[0-9]{2}")
_TOTALS = {"total", "totals", "grand total"}
_FRACTION = re.compile(r"-?[0-9]*[.,][0-9]*[1-9][0-9]*")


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


def refuse_doubtful_id(table: Table, columns: Columns, rows: Rows, kept: AnyArray | None) -> None:
    """`kept` tells which of the table's rows are among `rows`, unless all are."""
    if doubt := _doubt_about_id(table, columns, rows, kept):
        raise ValueError(
            f"{doubt}: name the paths' column with {option('id')}, or several with id=[A, B] "
            f"(--id A --id B), or read one path with id=False (--no-id). {listing(table.names)}"
        )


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
