"""A table in DuckDB, from which columns come out as arrays."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray, Floats
from pathkin._database import Database
from pathkin._read import spelling
from pathkin._read.columns import Options
from pathkin._read.labels import Labels
from pathkin._read.shapes import Shapes, of_cells, unreadable
from pathkin._read.spelling import is_number, is_polyline

_INTEGERS = {
    f"{sign}{size}" for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
}
_NUMBERS = _INTEGERS | {"FLOAT", "DOUBLE", "DECIMAL"}
_TIMES_OF_DAY = ("TIME", "TIME_NS", "TIME WITH TIME ZONE")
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
        described = database.describe("points")
        self._types = {int(name[1:]): kind.split("(")[0] for name, kind in described}
        self._numeric = list(self._types) if numeric is None else numeric

    def numbers(self, column: int) -> Floats:
        if self._types[column] in _NUMBERS:
            return spelling.fetch_floats(self.database, f"c{column}", "points")
        return spelling.parse_numbers(self._text([column]), self._decimal_comma)

    def seconds(self, columns: Sequence[int]) -> Floats:
        kind = self._types[columns[0]] if len(columns) == 1 else "VARCHAR"
        if kind.startswith(("TIME", "DATE", "INTERVAL")):
            seconds = spelling.fetch_floats(self.database, f"epoch(c{columns[0]})", "points")
            if kind in _TIMES_OF_DAY and self._options.time_format is None:
                spelling.refuse_midnight(self.names[columns[0]], seconds)
            return seconds
        if len(columns) == 1 and self._is_numeric_time(columns[0]):
            return self._options.in_seconds(self.numbers(columns[0]))
        return spelling.parse_dates(self._text(columns), self._options.time_format)

    def is_zoned(self, column: int) -> bool:
        if self._types[column] == "VARCHAR":
            return spelling.has_zone(self._text([column]).first("true") or "")
        return self._types[column].endswith("WITH TIME ZONE")

    def labels(self, column: int) -> Labels:
        if self._types[column] in _NUMBERS - {"DECIMAL"}:
            return Labels.of_numbers(self.database.arrays(f"SELECT c{column} FROM points")[0])
        text = f"coalesce(c{column}::VARCHAR, '')"
        if not self._from_text_file:
            labels = self._enumerated(text, f"SELECT DISTINCT {text} FROM points")
            return labels.renamed(value or None for value in labels.values)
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
        rows = self.database.rows(f"SELECT {cell} FROM points")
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
            return self._polylines(cell, f"""from_json_strict({text}, '[["DOUBLE"]]')""")
        return of_cells(self.cells(column))

    def _polylines(self, cell: str, as_lists: str) -> Shapes:
        # A cell that cannot be read becomes one point with no coordinates.
        blank = f"{cell} IS NULL OR lower(trim({cell}::VARCHAR)) IN {spelling.MISSING_SQL}"
        line = f"coalesce(try({as_lists}), CASE WHEN {blank} THEN [] ELSE [[]] END)"
        number = "rowid" if self._from_text_file else "row_number() OVER () - 1"
        points = f"(SELECT {number} AS number, unnest({line}) AS point FROM points)"

        def fetch(axes: range, *more: str) -> list[AnyArray]:
            values = [*(f"coalesce(point[{axis + 1}], 'nan'::DOUBLE)" for axis in axes), *more]
            query = f"SELECT {', '.join(values)} FROM {points}"
            return list(map(np.asarray, self.database.arrays(query)))

        *axes, rows, widths = fetch(range(2), "number", "coalesce(len(point), 0)::INTEGER")
        width = int(widths.min()) if len(widths) else 2
        if width < 2:
            row = int(rows[np.argmax(widths < 2)])
            found = self.database.rows(f"SELECT {cell} FROM points LIMIT 1 OFFSET {row}")
            problem = "is not a list of points such as [[1, 2], [3, 4]]"
            raise unreadable(row, found[0][0], problem)
        if width > 2 and not self._options.geographic:
            axes += fetch(range(2, width))
        count = self.database.rows("SELECT count(*) FROM points")[0][0]
        return Shapes.of_lines(np.diff(np.searchsorted(rows, np.arange(count + 1))), axes)

    def _spans(self, text: str) -> Labels | None:
        """If each label's rows stand together, their counts give the codes."""
        self.database.rows(
            f"CREATE OR REPLACE TEMP TABLE spans AS SELECT {text} v, count(*) size, "
            "min(rowid) low, max(rowid) high FROM points GROUP BY v"
        )
        if self.database.rows("FROM spans WHERE high - low >= size LIMIT 1"):
            return None
        values, sizes = self.database.arrays("SELECT v, size FROM spans ORDER BY low")
        return Labels(list(values), np.arange(len(sizes)), np.asarray(sizes, np.intp))

    def _enumerated(self, text: str, distinct: str) -> Labels:
        """An enumeration numbers the labels without making a Python string for every row."""
        self.database.rows(f"CREATE OR REPLACE TEMP TYPE label AS ENUM ({distinct})")
        values = self.database.rows("SELECT enum_range(NULL::label)")[0][0]
        (codes,) = self.database.arrays(f"SELECT enum_code({text}::label) FROM points")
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
