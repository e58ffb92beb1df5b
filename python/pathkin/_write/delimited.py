"""Tables as CSV and TSV."""

import csv
import gzip
import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from pathkin._arrays import AnyArray
from pathkin._formulas import escape
from pathkin._wording import count_of, notify
from pathkin._write.columns import Columns, as_texts, unmasked

_ROWS_AT_ONCE = 65_536


def write_delimited(
    names: list[str], tables: Iterable[Columns], separator: str, gzipped: bool, path: Path
) -> None:
    """Write a text file."""
    with path.open("wb") as file:
        # With no name and no date in the gzip header, equal tables give equal files.
        stream = gzip.GzipFile("", "wb", 6, file, mtime=0) if gzipped else file
        with io.TextIOWrapper(stream, "utf-8", newline="") as text:
            print_delimited(names, tables, separator, text)


def print_delimited(
    names: list[str], tables: Iterable[Columns], separator: str, out: TextIO
) -> None:
    """Write all tables' rows, and say if any text had to be kept from running as a formula."""
    writer = csv.writer(out, delimiter=separator, lineterminator="\n")
    escaped: set[str] = set()

    def inert(texts: list[str | None]) -> list[str]:
        cells = {text: escape(text or "") for text in set(texts)}
        escaped.update(text for text, cell in cells.items() if text and text != cell)
        return [cells[text] for text in texts]

    writer.writerow(inert(list(names)))
    for columns in tables:
        for start in range(0, max(map(len, columns.values())), _ROWS_AT_ONCE):
            cells = [
                _cells(each[start : start + _ROWS_AT_ONCE], inert) for each in columns.values()
            ]
            writer.writerows(zip(*cells, strict=True))
    out.flush()
    if escaped:
        notify(
            f"put an apostrophe before {count_of(len(escaped), 'text')} that a spreadsheet would "
            f"run as a formula, such as {min(escaped)[:40]!r}; pathkin takes it off on reading"
        )


def _cells(column: AnyArray, inert: Callable[[list[str | None]], list[str]]) -> list[Any]:
    column = unmasked(column)
    if column.dtype.kind == "b":
        column = np.where(column, "true", "false")
    elif column.dtype.kind == "M":
        return [text or "" for text in as_texts(column)]
    elif column.dtype.kind not in "iuf":
        return inert(as_texts(column))
    return list(column.tolist())
