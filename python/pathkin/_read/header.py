"""Finding the header of a text file: the first line that names the coordinates."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import TextIO

from pathkin._read.columns import Options, could_head
from pathkin._read.gzipped import opened
from pathkin._read.rows import NoPoints
from pathkin._read.spelling import is_number

_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 100
_HEADER_WITHIN_CHARACTERS = 1 << 20
_MOST_COLUMNS = 10_000
_LONGEST_NAME = 1_000
_SHAPE_OR_BLANK = re.compile(
    r"(?i)$|[\[({]|(multi)?(point|linestring) ?[(zme]|srid=|0[01][0-9a-f]{8}"
)


@dataclass(frozen=True)
class Header:
    """The names of the columns, and what stands around them."""

    names: list[str]
    separator: str
    # The lines up to and including the header.
    lines: list[str]
    first_row: list[str]

    def example(self, column: int) -> str:
        """The column's cell in the first row, which may be short."""
        return "".join(self.first_row[column : column + 1])

    def can_be_skipped(self) -> bool:
        """Whether DuckDB, which heeds quotes and one kind of line end, counts these lines alike."""
        ends = {line[len(line.rstrip("\r\n")) :] for line in self.lines}
        return len(ends) == 1 and all(line.count('"') % 2 == 0 for line in self.lines)


def open_text(path: Path) -> AbstractContextManager[TextIO]:
    """The file's lines, with their own ends."""
    return opened(path, "rt", encoding="utf-8-sig", newline="")


def find_header(path: Path, options: Options) -> Header:
    """The header, or else the likeliest line."""
    with open_text(path) as file:
        read_line = lambda: file.readline(_HEADER_WITHIN_CHARACTERS)  # noqa: E731
        lines = list(islice(iter(read_line, ""), _HEADER_WITHIN_LINES))
    if not any(map(str.strip, lines)):
        raise NoPoints("the file is empty")

    def header_at(index: int, separator: str) -> Header:
        following = next(filter(str.strip, lines[index + 1 :]), "")
        names, first_row = _split(lines[index], separator), _split(following, separator)
        return Header(names, separator, lines[: index + 1], first_row)

    # Spaces come last, since they also separate the words of a title.
    for separators in (_SEPARATORS[:-1], _SEPARATORS[-1]):
        for fits in (_names_coordinates, _names_a_geometry):
            for index, mark in product(range(len(lines)), separators):
                if fits(header := header_at(index, mark), options):
                    return header
    # The likeliest line, so that the error can list its columns.
    headers = (header_at(i, mark) for i in range(len(lines)) for mark in _SEPARATORS[:-1])
    header = max(headers, key=lambda header: len(header.names))
    if sum(map(is_number, header.names)) >= 2 and len(header.lines) == 1:
        raise ValueError("there is no header: add a first line of column names, such as id,t,x,y")
    return header


def _headings(row: list[str], roles: Sequence[str], options: Options) -> list[int]:
    cells = enumerate(row[:_MOST_COLUMNS])
    return [
        i for i, cell in cells if len(cell) < _LONGEST_NAME and could_head(cell, roles, options)
    ]


def _names_coordinates(header: Header, options: Options) -> bool:
    here, below = (
        len(_headings(row, ("x", "y", "lon", "lat"), options))
        for row in (header.names, header.first_row)
    )
    # A title may mention "x, y" too.
    return here >= 2 > below


def _names_a_geometry(header: Header, options: Options) -> bool:
    # A title may be the one word "Coordinates".
    columns = _headings(header.names, ["geometry"], options)
    return any(_SHAPE_OR_BLANK.match(header.example(i)) for i in columns)


def _split(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        return [cell.strip() for cell in cells]
    return []
