"""A table whose columns are in memory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray, Floats, as_seconds
from pathkin._database import connect
from pathkin._read.columns import Options
from pathkin._read.labels import Labels
from pathkin._read.shapes import Shapes, of_cells
from pathkin._read.spelling import has_zone, is_polyline
from pathkin._read.sql_table import SqlTable


class ArrayTable:
    """Arrays, or lists of Python's values, by name. Text is read just as that of a file is."""

    def __init__(
        self,
        columns: Mapping[str, Any],
        options: Options,
        *,
        crs: Any = None,
        row_ids: Sequence[Any] | None = None,
    ) -> None:
        self.names = [str(name) for name in columns]
        self.crs, self._row_ids = crs, row_ids
        self.holds_objects = False
        self._columns, self._options = list(columns.values()), options

    def numbers(self, column: int) -> Floats:
        values = self._array(column)
        if values.dtype.kind in "iuf":
            return np.asarray(values, np.float64)
        with self._as_text([column]) as table:
            return table.numbers(column)

    def seconds(self, columns: Sequence[int]) -> Floats:
        if len(columns) == 1:
            values = self._array(columns[0])
            if values.dtype.kind in "iuf" and self._options.time_format is None:
                return self._options.in_seconds(self.numbers(columns[0]))
            if values.dtype.kind in "Mm":
                return as_seconds(values, "the time column")
        with self._as_text(columns) as table:
            return table.seconds(columns)

    def is_zoned(self, column: int) -> bool:
        values = self._array(column)
        return values.dtype.kind in "OUT" and has_zone(str(next(filter(None, values), "")))

    def labels(self, column: int) -> Labels:
        return Labels.of_array(self._array(column))

    def cells(self, column: int) -> list[Any]:
        return list(self._columns[column])

    def row_labels(self) -> Sequence[Any] | None:
        return self._row_ids

    def shapes(self, column: int) -> Shapes:
        cells = self.cells(column)
        first = next((cell for cell in cells if cell is not None), None)
        self.holds_objects = hasattr(first, "geom_type")
        if isinstance(first, str) and is_polyline(first):
            with self._as_text([column]) as table:
                return table.shapes(column)
        return of_cells(cells)

    def _array(self, column: int) -> AnyArray:
        values = self._columns[column]
        return values if isinstance(values, np.ndarray) else np.fromiter(values, object)

    @contextmanager
    def _as_text(self, columns: Sequence[int]) -> Iterator[SqlTable]:
        arrays = {}
        for column in columns:
            labels = self.labels(column)
            texts = [_spelled(value) for value in labels.values]
            arrays[f"c{column}"] = np.array(texts, object)[labels.codes]
        with connect(sum(array.nbytes for array in arrays.values())) as database:
            database.register("frame", arrays)
            database.rows("CREATE TEMP TABLE points AS SELECT COLUMNS(*)::VARCHAR FROM frame")
            yield SqlTable(database, self.names, self._options)


def _spelled(value: Any) -> str:
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto"))
    return "" if value is None else str(value).strip()
