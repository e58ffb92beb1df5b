"""The steps that all rows pass, whatever they were read from."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Floats
from pathkin._job import start_job
from pathkin._read import ids
from pathkin._read.columns import Options
from pathkin._read.labels import Labels
from pathkin._read.notice import Notice, summary
from pathkin._read.rows import NoPoints, Rows, SharedId
from pathkin._read.source import refuse_gaps
from pathkin._read.space import lifted, settled
from pathkin._read.values import as_array
from pathkin._reference import Reference
from pathkin._wording import notify

# A national log always has a few ships that share a number. They must not stop the rest.
_MOST_ZIGZAGS = 0.01


@dataclass(frozen=True)
class Found:
    """Rows that are ready to be grouped. `ids` and `attributes` have one value a path."""

    rows: Rows
    ids: AnyArray
    reference: Reference
    attributes: dict[str, AnyArray]
    files: tuple[str, ...]


def finish(
    rows: Rows, options: Options, files: tuple[str, ...] = (), *, may_clash: bool = False
) -> Found:
    """Leave out what is no position, check ids and order, and warn once of all that was done."""
    rows = settled(ids.as_spelled(rows), options)
    by_id = {name: labels and labels.along(rows.ids) for name, labels in rows.attributes.items()}
    file_count = len(rows.files.values) if rows.files else 0
    rows = with_positions(rows)
    if rows.files:
        rows.notices[Notice.FILE] += file_count - len(rows.files.in_order())
    if rows.columns:
        ids.refuse_damaged_ids(rows.ids.values if "id" in rows.roles else [], options)
        ids.refuse_row_numbers(rows)
        ids.refuse_rivals(rows)
    if may_clash:
        ids.refuse_clashing_files(rows)
    codes = rows.ids.in_order().tolist()
    rows = in_path_order(rows, options, len(rows.ids.values))

    found = list(map(rows.ids.values.__getitem__, codes))
    rows.notices[Notice.PATH] += len(rows.ids.values) - rows.ids.values.count(None) - len(found)
    columns = {name: list(map(each.__getitem__, codes)) for name, each in by_id.items() if each}
    names, attributes = name_paths(found, columns, rows.notices)
    if message := summary(rows.notices):
        notify(message)
    rows, reference = placed(rows, options)
    return Found(rows, names, reference, attributes, files)


def name_paths(
    found: list[Any], columns: dict[str, list[Any]], notices: Counter[Notice]
) -> tuple[AnyArray, dict[str, AnyArray]]:
    """The paths' ids and attributes as arrays."""
    if SharedId in set(map(type, found)):
        found = [id.id if isinstance(id, SharedId) else id for id in found]
        notices[Notice.REPEATED_ID] = len(found) - len(set(found))
    attributes = {
        name: as_array(_of_one_number_type(each))
        for name, each in columns.items()
        if _has_values(each)
    }
    return as_array(found), attributes


def _of_one_number_type(values: list[Any]) -> list[Any]:
    """pandas saves integers as floats in those files where the column has a gap."""
    if set(map(type, values)) - {type(None)} != {int, float}:
        return values
    floats = [None if value is None else float(value) for value in values]
    return floats if floats == values else values


def placed(rows: Rows, options: Options) -> tuple[Rows, Reference]:
    """The rows in the space in which they are measured, and what their numbers then mean."""
    dates: Any = {} if rows.times is None else {"dated": rows.dated, "zone": rows.zone}
    return lifted(rows, Reference(rows.geographic, rows.crs, **dates), options)


def in_path_order(rows: Rows, options: Options, path_count: int) -> Rows:
    """Rows that grouping will put in order. They are whole paths, of a log that has so many."""
    return (
        _in_sequence(rows)
        if rows.times is None
        else _in_time(rows, rows.times, options, path_count)
    )


def _has_values(values: list[Any]) -> bool:
    return any(value is not None for value in values)


def with_positions(rows: Rows) -> Rows:
    """The rows that have a position. Each of those must have an id, and a time if any has."""
    rows = replace(rows, axes=[np.ascontiguousarray(axis, np.float64) for axis in rows.axes])
    lacking = _core.rows_without_position(rows.ids, rows.axes, rows.geographic)
    kept = np.ones(len(rows.axes[0]), bool)
    kept[lacking] = False
    if len(lacking) == len(kept):
        marked = " that is not marked as an outlier or not visible" * bool(
            rows.notices[Notice.OUTLIER]
        )
        raise NoPoints(f"no row has a position in {rows.roles['points']}{marked}")
    if None in rows.ids.values:
        no_id = rows.ids.missing()
        refuse_gaps(
            no_id & kept, "id", "fill it in, or remove the row", rows.files, rows.rows_before
        )
        # A frame's empty rows are not worth a word.
        rows.notices[Notice.ROW] -= int((no_id & np.isnan(np.asarray(rows.axes)).all(axis=0)).sum())
    for what, values in (("time", rows.times), ("number in the sequence", rows.sequence)):
        if values is not None and np.isnan(values.max()):
            advice = "fill it in, or keep the rows' order with t=False (--no-t)"
            refuse_gaps(np.isnan(values) & kept, what, advice, rows.files, rows.rows_before)
    rows.notices[Notice.ROW] += len(lacking)
    return _take(rows, kept) if len(lacking) else rows


def _take(rows: Rows, which: AnyArray) -> Rows:
    return replace(
        rows,
        ids=rows.ids.take(which),
        axes=[axis[which] for axis in rows.axes],
        times=None if rows.times is None else rows.times[which],
        sequence=None if rows.sequence is None else rows.sequence[which],
        rivals={name: labels.take(which) for name, labels in rows.rivals.items()},
        files=rows.files and rows.files.take(which),
    )


def _in_sequence(rows: Rows) -> Rows:
    if rows.sequence is None:
        return rows
    codes, places = rows.ids.in_order(), np.zeros(len(rows.ids.values), np.intp)
    places[codes] = np.arange(len(codes))
    order = np.lexsort((rows.sequence, places[rows.ids.codes]))
    # Numbers that mostly repeat within a path do not order it.
    if 4 * np.count_nonzero(np.diff(rows.sequence[order]) == 0) > len(order):
        return rows
    ids = Labels(rows.ids.values, rows.ids.codes[order])
    return replace(rows, ids=ids, axes=[axis[order] for axis in rows.axes])


def _in_time(rows: Rows, times: Floats, options: Options, path_count: int) -> Rows:
    """Rows that sorting by time will not scramble."""
    times = np.ascontiguousarray(times, np.float64)
    with start_job(None, False) as job:
        axes = rows.axes[:2] if rows.geographic else rows.axes
        review = _core.review_order(rows.ids, axes, rows.geographic, times, job)
    mended, new_times, found, repeats = review
    if rows.columns and repeats and "id" not in rows.roles:
        doubt = "there is no id column, but times repeat as if there were several paths"
        ids.refuse_guess(rows, doubt)
    # An id that the user named is given the benefit of the doubt.
    zigzags = [path for path, is_sure in found if rows.columns or (is_sure and options.id)]
    rows.notices[Notice.ZIGZAG] += len(zigzags)
    if rows.notices[Notice.ZIGZAG] > (_MOST_ZIGZAGS if rows.columns else 0.5) * path_count:
        id = rows.ids.values[zigzags[0]]
        doubt = f"in time order, {id!r} zigzags as if it were several movers"
        if rows.columns:
            ids.refuse_guess(rows, doubt)
        raise ValueError(
            f"{doubt}: add the column that tells them apart with id=[A, B] (--id A --id B), "
            "or keep the rows' order with t=False (--no-t)"
        )
    rows.notices[Notice.CLOCK] += len(mended)
    if mended:
        times = times.copy()
        times[mended] = new_times
    return replace(rows, times=times)
