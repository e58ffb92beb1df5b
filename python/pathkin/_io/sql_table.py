"""A table in DuckDB, from which columns come out as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pathkin._arrays import Floats
from pathkin._io import spelling
from pathkin._io.columns import Columns, Options
from pathkin._io.database import Database
from pathkin._io.labels import Labels

_INTEGERS = {
    f"{sign}{size}" for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
}
_NUMBERS = _INTEGERS | {"FLOAT", "DOUBLE", "DECIMAL"}


class SqlTable:
    """The table or view `points`, whose columns are called c0, c1 and so on, by position.

    From a text file it is a table, and spaces around labels are dropped.
    """

    def __init__(
        self,
        database: Database,
        names: Sequence[str],
        columns: Columns,
        options: Options,
        *,
        from_text_file: bool = False,
    ) -> None:
        self.names = names
        self._database, self._columns, self._options = database, columns, options
        self._from_text_file = from_text_file
        described = database.execute("FROM points LIMIT 0").description
        self._types = {int(name[1:]): str(kind).split("(")[0] for name, kind, *_ in described}

    def numbers(self, column: int) -> Floats:
        if self._types[column] in _NUMBERS:
            return spelling.fetch_floats(self._database, f"c{column}", "points")
        return spelling.parse_numbers(self._text([column]), self._decimal_comma)

    def seconds(self, columns: Sequence[int]) -> Floats:
        kind = self._types[columns[0]] if len(columns) == 1 else "VARCHAR"
        if kind.startswith(("TIME", "DATE", "INTERVAL")):
            return spelling.fetch_floats(self._database, f"epoch(c{columns[0]})", "points")
        if len(columns) == 1 and self._is_numeric_time(columns[0]):
            return self.numbers(columns[0])
        return spelling.parse_dates(self._text(columns), self._options.time_format)

    def labels(self, column: int) -> Labels:
        execute = self._database.execute
        if self._types[column] in _NUMBERS - {"DECIMAL"}:
            return Labels.of_numbers(execute(f"SELECT c{column} v FROM points").fetchnumpy()["v"])
        text = f"coalesce(c{column}::VARCHAR, '')"
        if not self._from_text_file:
            labels = self._enumerated(text, f"SELECT DISTINCT {text} FROM points")
            return labels.renamed(value or None for value in labels.values)
        labels = self._spans(text) or self._enumerated(text, "SELECT v FROM spans")
        return labels.renamed(value.strip() or None for value in labels.values)

    def _spans(self, text: str) -> Labels | None:
        """If each label's rows stand together, their counts give the codes."""
        execute = self._database.execute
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
        execute = self._database.execute
        execute(f"CREATE OR REPLACE TYPE label AS ENUM ({distinct})")
        values = execute("SELECT enum_range(NULL::label)").fetchall()[0][0]
        codes = execute(f"SELECT enum_code({text}::label) v FROM points").fetchnumpy()["v"]
        return Labels(values, np.asarray(codes, np.intp))

    def _text(self, columns: Sequence[int]) -> spelling.Text:
        sql = " || ' ' || ".join(f"c{column}::VARCHAR" for column in columns)
        name = " + ".join(self.names[column] for column in columns)
        return spelling.Text(self._database, "points", sql, name)

    def _is_numeric_time(self, column: int) -> bool:
        if self._options.time_format is not None:
            return False
        if self._types[column] in _NUMBERS:
            return True
        return is_number(self._text([column]).first("true") or "0")

    @cached_property
    def _decimal_comma(self) -> bool:
        numeric = self._columns.axes + [c for c in self._columns.t if self._is_numeric_time(c)]
        texts = [self._text([c]) for c in numeric if self._types.get(c) == "VARCHAR"]
        return self._options.decimal_comma or spelling.has_decimal_commas(texts)


def is_number(text: str) -> bool:
    """Whether `text` is a number, with either decimal mark."""
    try:
        float(text.replace(",", "."))
    except ValueError:
        return False
    return True
