"""CSV and its kin.

DuckDB's sniffer is not used: to make a file fit, it may skip rows or take them for comments.
The header is the first line that names the coordinates, and every later line must fit it.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from itertools import groupby, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

import duckdb

from pathkin._io.array_table import ArrayTable
from pathkin._io.columns import Columns, Options, could_head, find_columns
from pathkin._io.database import Database, file_literal, literal
from pathkin._io.gzipped import is_gzipped, opened
from pathkin._io.rows import NoPoints, Table
from pathkin._io.spelling import PLAIN_INTEGER, WHOLE_WITH_POINTS
from pathkin._io.sql_table import SqlTable, is_number

_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 100
_HEADER_WITHIN_CHARACTERS = 1 << 20
_MOST_COLUMNS = 10_000
_LONGEST_NAME = 1_000
# A row may hold a whole line of points.
_LONGEST_ROW = 8_000_000
_SHAPE_OR_BLANK = re.compile(r"(?i)$|[\[({]|(multi)?(point|linestring) ?[(zme]|0[01][0-9a-f]{8}")
_MISFITS = (duckdb.ConversionException, duckdb.InvalidInputException, duckdb.IOException)


@dataclass(frozen=True)
class _Header:
    names: list[str]
    separator: str
    # The lines up to and including the header.
    lines: list[str]
    first_row: list[str]

    def can_be_skipped(self) -> bool:
        """Whether DuckDB, which heeds quotes and one kind of line end, counts these lines alike."""
        ends = {line[len(line.rstrip("\r\n")) :] for line in self.lines}
        return len(ends) == 1 and all(line.count('"') % 2 == 0 for line in self.lines)


def open_delimited(database: Database, path: Path, options: Options) -> tuple[Table, Columns]:
    """Load the columns that matter: as arrays if all are plain numbers, or else into `points`."""
    header = _find_header(path, options)
    columns = find_columns(header.names, options)
    labels = columns.id + columns.rivals
    wanted = sorted({*columns.axes, *columns.t, *labels})
    if columns.geometry is not None:
        wanted = list(range(len(header.names)))
    numeric = set(columns.axes)
    if len(columns.t) == 1 and options.time_format is None:
        numeric.update(t for t in columns.t if is_number("".join(header.first_row[t : t + 1])))

    may_group = options.decimal_comma is None and _may_group_thousands(header, columns.axes)

    # The quickest way comes first. Each is strict, so a file that needs the next one fails.
    doubles = set() if options.decimal_comma or may_group else numeric - set(labels)
    whole = {i for i in columns.id if PLAIN_INTEGER.fullmatch("".join(header.first_row[i : i + 1]))}
    exact = dict.fromkeys(doubles, "DOUBLE")
    attempts = [exact | dict.fromkeys(whole - numeric, "BIGINT"), exact, {}]
    for types, _ in groupby(attempts if header.can_be_skipped() else []):
        with suppress(*_MISFITS):
            query = _query(path, header, wanted, types)
            if columns.geometry is None and types.keys() >= set(wanted):
                return _fetch(database, query, header.names, types, options), columns
            _load(database, query)
            break
    else:
        with TemporaryDirectory(prefix="pathkin-") as folder:
            tidy = Path(folder, "tidy.csv")
            _write_tidy_copy(path, header, tidy)
            _load(database, _query(tidy, _Header(header.names, ",", [], []), wanted, {}))
    numbers = columns.axes + columns.t
    table = SqlTable(database, header.names, options, numeric=numbers, from_text_file=True)
    if may_group:
        table.refuse_thousands_points(columns.axes)
    return table, columns


def _may_group_thousands(header: _Header, axes: Sequence[int]) -> bool:
    """Where points mark thousands, commas mark decimals, and so do not separate fields."""
    cells = (cell for axis in axes for cell in header.first_row[axis : axis + 1] if cell)
    return header.separator in ";\t" and all(re.fullmatch(WHOLE_WITH_POINTS, c) for c in cells)


def _open_text(path: Path) -> AbstractContextManager[TextIO]:
    return opened(path, "rt", encoding="utf-8-sig", newline="")


def _find_header(path: Path, options: Options) -> _Header:
    with _open_text(path) as file:
        read_line = lambda: file.readline(_HEADER_WITHIN_CHARACTERS)  # noqa: E731
        lines = list(islice(iter(read_line, ""), _HEADER_WITHIN_LINES))
    if not any(map(str.strip, lines)):
        raise NoPoints("the file is empty")

    def header_at(index: int, separator: str) -> _Header:
        following = next(filter(str.strip, lines[index + 1 :]), "")
        names, first_row = _split(lines[index], separator), _split(following, separator)
        return _Header(names, separator, lines[: index + 1], first_row)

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


def _names_coordinates(header: _Header, options: Options) -> bool:
    here, below = (
        len(_headings(row, ("x", "y", "lon", "lat"), options))
        for row in (header.names, header.first_row)
    )
    # A title may mention "x, y" too.
    return here >= 2 > below


def _names_a_geometry(header: _Header, options: Options) -> bool:
    # A title may be the one word "Coordinates".
    columns = _headings(header.names, ["geometry"], options)
    return any(_SHAPE_OR_BLANK.match("".join(header.first_row[i : i + 1])) for i in columns)


def _split(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        return [cell.strip() for cell in cells]
    return []


def _fetch(
    database: Database, query: str, names: list[str], kinds: Mapping[int, str], options: Options
) -> ArrayTable:
    values = (
        f"coalesce(c{i}, 'nan'::DOUBLE)" if kind == "DOUBLE" else f"c{i}"
        for i, kind in kinds.items()
    )
    fetched = database.sql(f"SELECT {', '.join(values)} FROM ({query})").fetchnumpy()
    arrays = dict(zip(kinds, fetched.values(), strict=True))
    table = ArrayTable({str(i): arrays.get(i) for i in range(len(names))}, options)
    table.names = names
    return table


def _load(database: Database, query: str) -> None:
    database.execute(f"CREATE TEMP TABLE points AS {query}")


def _query(path: Path, header: _Header, wanted: Sequence[int], kinds: Mapping[int, str]) -> str:
    def value(i: int) -> str:
        # DuckDB's own reading of integers would turn the id 007 into 7.
        checked = f"if(n{i}::VARCHAR <> c{i}, error(''), n{i}) c{i}"
        return checked if kinds.get(i) == "BIGINT" else f"c{i}"

    integers = "".join(f", c{i}::BIGINT n{i}" for i in wanted if kinds.get(i) == "BIGINT")
    types = (
        f"c{i}: '{'DOUBLE' if kinds.get(i) == 'DOUBLE' else 'VARCHAR'}'"
        for i in range(len(header.names))
    )
    return f"""SELECT {", ".join(map(value, wanted))} FROM (SELECT *{integers}
        FROM read_csv({file_literal(path)}, columns = {{{", ".join(types)}}},
            delim = {literal(header.separator)}, quote = '"', escape = '"', comment = '',
            skip = {len(header.lines)}, header = false, auto_detect = false, strict_mode = true,
            max_line_size = {_LONGEST_ROW}, buffer_size = {4 * _LONGEST_ROW},
            compression = '{"gzip" if is_gzipped(path) else "none"}', hive_partitioning = false))"""


def _write_tidy_copy(path: Path, header: _Header, copy: Path) -> None:
    """Mend line ends, blank lines and trailing separators, and name a line that is past mending."""
    width = len(header.names)
    named = max(i for i, name in enumerate(header.names) if name) + 1
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))
    with _open_text(path) as file, copy.open("w", encoding="utf-8", newline="") as out:
        lines = islice(file, len(header.lines), None)
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
        writer = csv.writer(out)
        try:
            for row in reader:
                if len(row) != width:
                    if not "".join(row).strip():
                        continue
                    if len(row) < named or "".join(row[width:]).strip():
                        text = header.separator.join(row)[:60]
                        raise csv.Error(f"{text!r} has {len(row)} fields, but the header {width}")
                    row = (row + [""] * width)[:width]
                writer.writerow(row)
        except csv.Error as error:
            raise ValueError(f"line {len(header.lines) + reader.line_num:,}: {error}") from error
