"""A table in DuckDB, from which columns come out as arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray, Floats
from pathkin._database import Database
from pathkin._read.array_table import ArrayTable
from pathkin._read.columns import SAMPLE_ROWS, Options
from pathkin._read.labels import Labels
from pathkin._read.shapes import Shapes
from pathkin._read.source import Times

_SIZES = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
_NUMBERS = (*_SIZES, *(f"U{size}" for size in _SIZES), "FLOAT", "DOUBLE")
_DATES = ("DATE", "TIMESTAMP", "INTERVAL")
_OBJECTS = ("DECIMAL", "BLOB", "UUID", "HUGEINT")


class SqlTable(ArrayTable):
    """A table or a table function, as the view `points` with the columns c0, c1 and so on."""

    def __init__(self, database: Database, source: str, options: Options) -> None:
        super().__init__({}, options)
        described = database.describe(source)
        self.names, self.types = [name for name, _ in described], [kind for _, kind in described]
        self.database = database
        # Parquet's own types say only that a column has a zone, not which.
        self.zones: dict[str, str] = {}
        self._heads: dict[int, AnyArray] = {}
        positions = ", ".join(f"c{i}" for i in range(len(described)))
        self._view = f"CREATE OR REPLACE TEMP VIEW points({positions}) AS FROM {source}"
        database.rows(self._view)

    def narrow(self, rows: range | None) -> None:
        """From now on, show only these rows of a Parquet file. None leaves all."""
        if rows is None:
            return
        # DuckDB skips to a row's number at once, unless a column of the file has taken its name.
        only = f"WHERE file_row_number BETWEEN {rows.start} AND {rows.stop - 1}"
        if "file_row_number" in map(str.lower, self.names):
            only = f"LIMIT {len(rows)} OFFSET {rows.start}"
        self.database.rows(f"{self._view} {only}")
        self.rows_before, self._heads = rows.start, {}

    def numbers(self, column: int) -> Floats:
        is_numeric = self._is(column, (*_NUMBERS, "DECIMAL"))
        return self._floats(f"c{column}") if is_numeric else super().numbers(column)

    def times(self, columns: Sequence[int]) -> Times:
        if len(columns) > 1 or not self._is(column := columns[0], _DATES):
            return super().times(columns)
        dated = self.types[column] != "INTERVAL"
        return Times(self._floats(f"epoch(c{column})"), dated, self._zone(column))

    def labels(self, column: int, rows: int | None = None) -> Labels:
        if rows is not None or self._is(column, (*_NUMBERS, *_DATES, "BOOLEAN")):
            return super().labels(column, rows)
        # An enumeration numbers the labels without making a Python object for every row. Unlike
        # a cast, try_cast looks at each entry of a Parquet dictionary only once.
        text = self._text(column)
        distinct = f"SELECT DISTINCT coalesce({text}, '') FROM points"
        self.database.rows(f"CREATE OR REPLACE TEMP TYPE label AS ENUM ({distinct})")
        listed = "enum_range(NULL::label)"
        if self._is(column, _OBJECTS):
            listed = f"list_transform({listed}, lambda v: nullif(v, '')::{self.types[column]})"
        values = [None if v == "" else v for v in self.database.rows(f"SELECT {listed}")[0][0]]
        (codes,) = self.database.arrays(f"SELECT enum_code(try_cast({text} AS label)) FROM points")
        runs = Labels.of_numbers(np.ma.filled(codes, values.index(None) if None in values else 0))
        return replace(runs, values=list(map(values.__getitem__, runs.values)))

    def cells(self, column: int) -> list[Any]:
        cell, kind = f"c{column}", self.types[column]
        if kind.startswith("GEOMETRY"):
            cell = f"ST_AsWKB({cell})"
        elif kind.endswith("]"):
            cell = f"to_json({cell})"
        return [value for (value,) in self.database.rows(f"SELECT {cell} FROM points")]

    def shapes(self, column: int) -> Shapes:
        if self.types[column].count("[") != 2 or not self.types[column].endswith("]"):
            return super().shapes(column)
        points = f"(SELECT unnest(c{column}::DOUBLE[][]) AS point FROM points)"
        width = self.database.rows(f"SELECT min(len(point)) FROM {points}")[0][0]
        if width is not None and width < 2:
            return super().shapes(column)
        axes = [self._floats(f"point[{axis + 1}]", points) for axis in range(width or 2)]
        return Shapes.of_lines(self._floats(f"coalesce(len(c{column}), 0)").astype(np.intp), axes)

    def _is(self, column: int, kinds: tuple[str, ...]) -> bool:
        return self.types[column].startswith(kinds) and not self.types[column].endswith("]")

    def _text(self, column: int) -> str:
        # A column that mixes numbers and text has the type JSON.
        cast = " ->> '$'" if self.types[column] == "JSON" else "::VARCHAR"
        return f"(c{column}{cast})"

    def _floats(self, expression: str, table: str = "points") -> Floats:
        query = f"SELECT coalesce(({expression})::DOUBLE, 'nan'::DOUBLE) FROM {table}"
        return np.asarray(self.database.arrays(query)[0], np.float64)

    def _array(self, column: int, rows: int | None = None) -> AnyArray:
        if rows is None or rows > SAMPLE_ROWS:
            return self._fetch(column, rows)
        # Even one row costs a whole page of a Parquet file.
        if column not in self._heads:
            self._heads[column] = self._fetch(column, SAMPLE_ROWS)
        return self._heads[column][:rows]

    def _fetch(self, column: int, rows: int | None) -> AnyArray:
        is_plain = self._is(column, (*_NUMBERS, *_DATES, "BOOLEAN"))
        cell = f"c{column}" if is_plain else f"coalesce({self._text(column)}, '')"
        limit = "" if rows is None else f"LIMIT {rows}"
        (values,) = self.database.arrays(f"SELECT {cell} FROM points {limit}")
        return values.astype("datetime64[D]") if self.types[column] == "DATE" else values

    def _zone(self, column: int) -> str | None:
        return (
            self.zones.get(self.names[column], "UTC")
            if self.types[column] == "TIMESTAMP WITH TIME ZONE"
            else None
        )
