"""A table in DuckDB, from which columns come out as arrays."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pathkin._arrays import Floats
from pathkin._io import spelling
from pathkin._io.columns import Options
from pathkin._io.database import Database
from pathkin._io.labels import Labels
from pathkin._io.shapes import Shapes, of_cells, unreadable

_INTEGERS = {
    f"{sign}{size}" for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
}
_NUMBERS = _INTEGERS | {"FLOAT", "DOUBLE", "DECIMAL"}
_INTEGER_WITH_POINT = re.compile(r"(0|-?[1-9][0-9]{0,14})\.0")


class SqlTable:
    """The table or view `points`, whose columns are called c0, c1 and so on, by position.

    From a text file it is a table, and spaces around labels are dropped. Commas are decimal
    marks in all of the `numeric` columns or in none.
    """

    def __init__(
        self,
        database: Database,
        names: Sequence[str],
        options: Options,
        *,
        numeric: Sequence[int] | None = None,
        crs: Any = None,
        from_text_file: bool = False,
    ) -> None:
        self.names, self.crs, self.database = names, crs, database
        self.holds_objects = False
        self._options = options
        self._from_text_file = from_text_file
        described = database.execute("FROM points LIMIT 0").description
        self._types = {int(name[1:]): str(kind).split("(")[0] for name, kind, *_ in described}
        self._numeric = list(self._types) if numeric is None else numeric

    def numbers(self, column: int) -> Floats:
        if self._types[column] in _NUMBERS:
            return spelling.fetch_floats(self.database, f"c{column}", "points")
        return spelling.parse_numbers(self._text([column]), self._decimal_comma)

    def seconds(self, columns: Sequence[int]) -> Floats:
        kind = self._types[columns[0]] if len(columns) == 1 else "VARCHAR"
        if kind.startswith(("TIME", "DATE", "INTERVAL")):
            return spelling.fetch_floats(self.database, f"epoch(c{columns[0]})", "points")
        if len(columns) == 1 and self._is_numeric_time(columns[0]):
            return self.numbers(columns[0])
        return spelling.parse_dates(self._text(columns), self._options.time_format)

    def labels(self, column: int) -> Labels:
        execute = self.database.execute
        if self._types[column] in _NUMBERS - {"DECIMAL"}:
            return Labels.of_numbers(execute(f"SELECT c{column} v FROM points").fetchnumpy()["v"])
        text = f"coalesce(c{column}::VARCHAR, '')"
        if not self._from_text_file:
            labels = self._enumerated(text, f"SELECT DISTINCT {text} FROM points")
            return labels.renamed(value or None for value in labels.values)
        if integers := self._integers(f"c{column}"):
            return integers
        labels = self._spans(text) or self._enumerated(text, "SELECT v FROM spans")
        texts = [value.strip() or None for value in labels.values]
        # pandas saves a column of integers in this way once it has had a gap.
        if all(text is None or _INTEGER_WITH_POINT.fullmatch(text) for text in texts):
            return labels.renamed(text and int(text[:-2]) for text in texts)
        return labels.renamed(texts)

    def cells(self, column: int) -> list[Any]:
        cell, kind = f"c{column}", self._types[column]
        if kind == "GEOMETRY":
            cell = f"ST_AsWKB({cell})"
        elif kind.endswith("]"):
            cell = f"to_json({cell})"
        rows = self.database.execute(f"SELECT {cell} FROM points").fetchall()
        return [value for (value,) in rows]

    def row_labels(self) -> None:
        return None

    def shapes(self, column: int) -> Shapes:
        cell, kind = f"c{column}", self._types[column]
        if kind.endswith("]"):
            return self._polylines(cell, f"{cell}::DOUBLE[][]")
        if kind in ("VARCHAR", "JSON") and is_polyline(first := self._text([column]).first("true")):
            # Python prints a list of tuples with round brackets.
            text = f"translate({cell}, '()', '[]')" if "(" in str(first) else cell
            return self._polylines(cell, f"{text}::JSON::DOUBLE[][]")
        return of_cells(self.cells(column))

    def _polylines(self, cell: str, as_lists: str) -> Shapes:
        execute = self.database.execute
        execute(
            f"""CREATE TEMP TABLE lines AS
            SELECT line, coalesce(len(line), 0) size, narrowest,
                CASE WHEN narrowest < 2 THEN cell::VARCHAR
                    WHEN line IS NULL AND lower(trim(cell::VARCHAR)) NOT IN {spelling.MISSING_SQL}
                    THEN cell::VARCHAR END fault
            FROM (SELECT {cell} cell, try({as_lists}) line,
                list_min(list_transform(line, lambda point: len(point))) narrowest FROM points)"""
        )
        faults = "SELECT rowid, fault FROM lines WHERE fault NOT NULL ORDER BY rowid LIMIT 1"
        for row, fault in execute(faults).fetchall():
            raise unreadable(row, fault, "is not a list of points such as [[1, 2], [3, 4]]")
        width = execute("SELECT min(narrowest) FROM lines").fetchall()[0][0] or 2
        axes = (f"coalesce(point[{axis + 1}], 'nan'::DOUBLE) a{axis}" for axis in range(width))
        points = execute(f"SELECT {', '.join(axes)} FROM (SELECT unnest(line) point FROM lines)")
        columns = [np.asarray(axis, np.float64) for axis in points.fetchnumpy().values()]
        sizes = execute("SELECT size FROM lines").fetchnumpy()["size"]
        return Shapes.of_lines(np.asarray(sizes, np.intp), columns)

    def _integers(self, cell: str) -> Labels | None:
        """If every label is an integer that would be written back the same."""
        number = f"try_cast({cell} AS BIGINT)"
        query = f"SELECT CASE WHEN {number}::VARCHAR = {cell} THEN {number} END v FROM points"
        if self.database.execute(f"{query} LIMIT 1").fetchall() == [(None,)]:
            return None
        numbers = self.database.sql(query).fetchnumpy()["v"]
        return None if np.ma.is_masked(numbers) else Labels.of_numbers(numbers)

    def _spans(self, text: str) -> Labels | None:
        """If each label's rows stand together, their counts give the codes."""
        execute = self.database.execute
        execute(
            f"CREATE OR REPLACE TEMP TABLE spans AS SELECT {text} v, count(*) size, "
            "min(rowid) low, max(rowid) high FROM points GROUP BY v"
        )
        if execute("FROM spans WHERE high - low >= size LIMIT 1").fetchall():
            return None
        spans = execute("SELECT v, size FROM spans ORDER BY low").fetchnumpy()
        codes = np.repeat(np.arange(len(spans["v"])), np.asarray(spans["size"], np.intp))
        return Labels(list(spans["v"]), codes)

    def _enumerated(self, text: str, distinct: str) -> Labels:
        """An enumeration numbers the labels without making a Python string for every row."""
        execute = self.database.execute
        execute(f"CREATE OR REPLACE TYPE label AS ENUM ({distinct})")
        values = execute("SELECT enum_range(NULL::label)").fetchall()[0][0]
        codes = execute(f"SELECT enum_code({text}::label) v FROM points").fetchnumpy()["v"]
        return Labels(values, np.asarray(codes, np.intp))

    def _text(self, columns: Sequence[int]) -> spelling.Text:
        sql = " || ' ' || ".join(f"c{column}::VARCHAR" for column in columns)
        name = " + ".join(self.names[column] for column in columns)
        return spelling.Text(self.database, "points", sql, name)

    def _is_numeric_time(self, column: int) -> bool:
        if self._options.time_format is not None:
            return False
        if self._types[column] in _NUMBERS:
            return True
        return is_number(self._text([column]).first("true") or "0")

    @cached_property
    def _decimal_comma(self) -> bool:
        texts = [self._text([c]) for c in self._numeric if self._types[c] == "VARCHAR"]
        if self._options.decimal_comma is not None:
            return self._options.decimal_comma
        return spelling.has_decimal_commas(texts)

    def refuse_thousands_points(self, columns: Sequence[int]) -> None:
        spelling.refuse_thousands_points([self._text([column]) for column in columns])


def is_polyline(text: str | None) -> bool:
    """Whether `text` begins as a list of points does."""
    return text is not None and text.lstrip().startswith(("[", "("))


def is_number(text: str) -> bool:
    """Whether `text` is a number, with either decimal mark."""
    try:
        float(text.replace(",", "."))
    except ValueError:
        return False
    return True
