"""A table whose columns are arrays. The other tables differ only in how they come by those."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, as_seconds
from pathkin._job import start_job
from pathkin._read.columns import SAMPLE_ROWS, Options
from pathkin._read.labels import Labels
from pathkin._read.shapes import Shapes, of_cells
from pathkin._read.source import Times
from pathkin._read.values import in_zone, spelled

# A measurement has mostly shown by the first of these rows that it is no attribute, or among
# interleaved paths by the second.
_FIRST_ROWS = (SAMPLE_ROWS, 1 << 18)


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
        self.holds_objects, self.rows_before = False, 0
        self._columns, self._options = list(columns.values()), options

    def numbers(self, column: int) -> Floats:
        if self._array(column, 1).dtype.kind in "iuf":
            return np.asarray(self._array(column), np.float64)
        texts, decimal_comma = self.texts(column), self._options.decimal_comma
        return _core.parse_numbers(self.names[column], texts, decimal_comma)

    def times(self, columns: Sequence[int]) -> Times:
        kind = self._array(columns[0], 1).dtype.kind if len(columns) == 1 else "O"
        if kind in "Mm":
            seconds = as_seconds(self._array(columns[0]), "the time column")
            return Times(seconds, kind == "M", self._zone(columns[0]))
        if kind in "iuf" and self._options.time_format is None:
            return self._as_times(self.numbers(columns[0]), True, False, None)
        texts, *more = map(self.texts, columns)
        texts = list(map(" ".join, zip(texts, *more, strict=True))) if more else texts
        name = " + ".join(self.names[column] for column in columns)
        return self._as_times(*_core.parse_times(name, texts, self._options.time_format))

    def labels(self, column: int, rows: int | None = None) -> Labels:
        labels = Labels.of_array(self._array(column, rows))
        zone = self._zone(column)
        return labels.renamed(in_zone(date, zone) for date in labels.values) if zone else labels

    def attribute(self, column: int, ids: Labels | None = None) -> Labels | None:
        for rows in _FIRST_ROWS:
            if ids is None or 8 * rows > ids.row_count:
                break
            if self.labels(column, rows).along(head := ids.head(rows)) is None:
                return None
            if 2 * len(head.in_order()) < rows:
                break
        return self.labels(column)

    def texts(self, column: int, rows: int | None = None) -> list[str]:
        if self._array(column, 1).dtype == object:
            return [c if type(c) is str else spelled(c) for c in self._array(column, rows).tolist()]
        labels = self.labels(column, rows)
        return labels.renamed(map(spelled, labels.values)).each()

    def cells(self, column: int) -> list[Any]:
        return list(self._columns[column])

    def row_labels(self) -> Sequence[Any] | None:
        return self._row_ids

    def shapes(self, column: int) -> Shapes:
        cells = self.cells(column)
        filled = (
            c
            for c in cells
            if c is not None and not (type(c) is str and c.lower() in _core.MISSING)
        )
        first = next(filled, None)
        self.holds_objects = hasattr(first, "geom_type")
        if not (isinstance(first, str) and first.lstrip().startswith(("[", "("))):
            return of_cells(cells)
        with start_job(None, False) as job:
            return Shapes.of_lines(*_core.parse_polylines(list(map(spelled, cells)), job))

    def _array(self, column: int, rows: int | None = None) -> AnyArray:
        """The column, or its first `rows`. Dates with a zone are in UTC."""
        values = self._columns[column][:rows]
        return values if isinstance(values, np.ndarray) else np.fromiter(values, object)

    def _zone(self, column: int) -> str | None:
        return None

    def _as_times(self, values: Floats, numeric: bool, dated: bool, zone: str | None) -> Times:
        ticks = self._options.ticks_a_second if numeric else 1
        return Times(values if ticks == 1 else values / ticks, dated, zone)
