"""CSV and its kin.

DuckDB's sniffer is not used: to make a file fit, it may skip rows or take them for comments.
Every line after the header must fit it.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from pathkin._database import Database, connect, file_literal, literal
from pathkin._read.array_table import ArrayTable
from pathkin._read.columns import Columns, Options, find_columns
from pathkin._read.gzipped import is_gzipped
from pathkin._read.header import Header, find_header, open_text
from pathkin._read.lines import take_table
from pathkin._read.rows import Rows
from pathkin._read.source import Table
from pathkin._read.spelling import PLAIN_INTEGER, WHOLE_WITH_POINTS, is_number
from pathkin._read.sql_table import SqlTable

# A row may hold a whole line of points.
_LONGEST_ROW = 8_000_000


def read_delimited(path: Path, options: Options, name: str) -> Rows:
    """A row is a point or a line."""
    header = find_header(path, options)
    columns = find_columns(header.names, options)
    with connect(path.stat().st_size) as database:
        return take_table(_open(database, path, header, columns, options), columns, options, name)


def _open(
    database: Database, path: Path, header: Header, columns: Columns, options: Options
) -> Table:
    """Load the columns that matter: as arrays if all are plain numbers, or else into `points`."""
    from duckdb import ConversionException, InvalidInputException, IOException

    labels = columns.id + columns.rivals
    wanted = sorted({*columns.axes, *columns.t, *labels})
    if columns.geometry is not None:
        wanted = list(range(len(header.names)))
    numeric = set(columns.axes)
    if len(columns.t) == 1 and options.time_format is None:
        numeric.update(t for t in columns.t if is_number(header.example(t)))

    may_group = options.decimal_comma is None and _may_group_thousands(header, columns.axes)

    # The quickest way comes first. Each is strict, so a file that needs the next one fails.
    doubles = set() if options.decimal_comma or may_group else numeric - set(labels)
    whole = {i for i in columns.id if PLAIN_INTEGER.fullmatch(header.example(i))}
    exact = dict.fromkeys(doubles, "DOUBLE")
    attempts = [exact | dict.fromkeys(whole - numeric, "BIGINT"), exact, {}]
    for types, _ in groupby(attempts if header.can_be_skipped() else []):
        with suppress(ConversionException, InvalidInputException, IOException):
            query = _query(path, header, wanted, types)
            if columns.geometry is None and types.keys() >= set(wanted):
                return _fetch(database, query, header.names, types, options)
            _load(database, query)
            break
    else:
        with TemporaryDirectory(prefix="pathkin-") as folder:
            tidy = Path(folder, "tidy.csv")
            _write_tidy_copy(path, header, tidy)
            _load(database, _query(tidy, Header(header.names, ",", [], []), wanted, {}))
    numbers = columns.axes + columns.t
    table = SqlTable(database, header.names, options, numeric=numbers, from_text_file=True)
    if may_group:
        table.refuse_thousands_points(columns.axes)
    return table


def _may_group_thousands(header: Header, axes: Sequence[int]) -> bool:
    """Where points mark thousands, commas mark decimals, and so do not separate fields."""
    cells = filter(None, map(header.example, axes))
    return header.separator in ";\t" and all(re.fullmatch(WHOLE_WITH_POINTS, c) for c in cells)


def _fetch(
    database: Database, query: str, names: list[str], kinds: Mapping[int, str], options: Options
) -> ArrayTable:
    values = (
        f"coalesce(c{i}, 'nan'::DOUBLE)" if kind == "DOUBLE" else f"c{i}"
        for i, kind in kinds.items()
    )
    fetched = database.arrays(f"SELECT {', '.join(values)} FROM ({query})")
    arrays = dict(zip(kinds, fetched, strict=True))
    table = ArrayTable({str(i): arrays.get(i) for i in range(len(names))}, options)
    table.names = names
    return table


def _load(database: Database, query: str) -> None:
    database.rows(f"CREATE TEMP TABLE points AS {query}")


def _query(path: Path, header: Header, wanted: Sequence[int], kinds: Mapping[int, str]) -> str:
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


def _write_tidy_copy(path: Path, header: Header, copy: Path) -> None:
    """Mend line ends, blank lines and trailing separators, and name a line that is past mending."""
    width = len(header.names)
    named = max(i for i, name in enumerate(header.names) if name) + 1
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))
    with open_text(path) as file, copy.open("w", encoding="utf-8", newline="") as out:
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
