"""Reading trajectories from data frames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from pathkin._arrays import AnyArray, Floats, as_seconds
from pathkin._io.columns import Columns, Options, find_columns
from pathkin._io.database import connect
from pathkin._io.labels import Labels, run_starts
from pathkin._io.rows import group, take_rows
from pathkin._io.sql_table import SqlTable
from pathkin._trajectories import Trajectories


def from_frame(df: Any, **given: Any) -> Trajectories:
    """Group a pandas, Polars or Arrow frame with one row a point."""
    options = Options(**given)
    table = _FrameTable(_as_frame(df), options)
    return group(take_rows(table, table.columns, options, 0), stacklevel=3)


def _as_frame(df: Any) -> nw.DataFrame[Any]:
    if nw.dependencies.is_pandas_dataframe(df):
        # Ids and times often live in the index.
        levels = [name for name in df.index.names if name is not None and name not in df.columns]
        if levels:
            df = df.reset_index(levels)
        elif df.index.dtype.kind == "M" and df.index.name is None and "timestamp" not in df.columns:
            df = df.reset_index(names="index timestamp")
    frame = nw.from_native(df, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(f"expected a pandas, Polars or Arrow frame, not {type(df).__name__}")
    return frame


class _FrameTable:
    def __init__(self, frame: nw.DataFrame[Any], options: Options) -> None:
        self._frame, self._options = frame, options
        self.names = [str(name) for name in frame.columns]
        self.columns: Columns = find_columns(self.names, options)

    def numbers(self, column: int) -> Floats:
        series = self._series(column)
        if series.dtype.is_numeric():
            return np.asarray(series.cast(nw.Float64).to_numpy(), np.float64)
        with self._as_text([column]) as table:
            return table.numbers(column)

    def seconds(self, columns: Sequence[int]) -> Floats:
        series = self._series(columns[0])
        if len(columns) == 1 and series.dtype.is_numeric() and not self._options.time_format:
            return self.numbers(columns[0])
        if len(columns) == 1 and isinstance(series.dtype, nw.Datetime | nw.Duration):
            if isinstance(series.dtype, nw.Datetime) and series.dtype.time_zone:
                series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
            times = series.to_numpy()
            if times.dtype.kind in "Mm":
                return as_seconds(times, "the time column")
        with self._as_text(columns) as table:
            return table.seconds(columns)

    def labels(self, column: int) -> Labels:
        series = self._series(column)
        present = ~series.is_null().to_numpy()
        # With its nulls in place, a column of integers would come out as floats.
        values = (series if present.all() else series.drop_nulls()).to_numpy()
        labels = Labels.of_numbers(values) if values.dtype.kind in "biuf" else _of_objects(values)
        if present.all():
            return labels
        codes = np.full(len(present), len(labels.values))
        codes[present] = labels.codes
        return Labels([], codes).renamed([*labels.values, None])

    def _series(self, column: int) -> nw.Series[Any]:
        return self._frame.get_column(self._frame.columns[column])

    @contextmanager
    def _as_text(self, columns: Sequence[int]) -> Iterator[SqlTable]:
        """These columns as text in DuckDB, to be read just as those of a file are."""
        arrays = {}
        for column in columns:
            labels = self.labels(column)
            texts = [_spelled(value) for value in labels.values]
            arrays[f"c{column}"] = np.array(texts, object)[labels.codes]
        roles = replace(self.columns, t=[t for t in self.columns.t if t in columns])
        with connect() as database:
            database.register("frame", arrays)
            database.execute("CREATE TABLE points AS SELECT COLUMNS(*)::VARCHAR FROM frame")
            yield SqlTable(database, self.names, roles, self._options)


def _spelled(value: Any) -> str:
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto"))
    return "" if value is None else str(value)


def _of_objects(values: AnyArray) -> Labels:
    try:
        starts = run_starts(values)
        heads = Labels.of_objects(list(values[starts]))
    except (TypeError, ValueError):
        # Cells that hold lists or arrays can be told apart only by how they print.
        return Labels.of_objects([str(value) for value in values])
    return Labels(heads.values, np.repeat(heads.codes, np.diff(starts, append=len(values))))
