"""JSON records: an array of objects, or one object a line."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from pathkin._database import Database, connect, file_literal, literal
from pathkin._read.columns import Options, find_columns
from pathkin._read.features import MOST_PROPERTIES
from pathkin._read.gzipped import is_gzipped, opened
from pathkin._read.lines import take_table
from pathkin._read.rows import NoPoints, Rows
from pathkin._read.sql_table import SqlTable

_RECORDS = re.compile(rb"\A[\s\xef\xbb\xbf]*\[|\}\s*\n\s*\{")
_PIECE_BYTES = 1 << 20
# JSON has no dates. JavaScript and pandas write them as milliseconds, which span this from 1973 on.
_MILLISECONDS = (1e11, 4.1e12)


def holds_records(file: Path) -> bool:
    """Whether a JSON file is anything but the one object that GeoJSON is."""
    with opened(file, "rb") as stream:
        start = stream.read(_PIECE_BYTES)
    if not start.strip(b"\xef\xbb\xbf[] \t\r\n") and len(start) < _PIECE_BYTES:
        raise NoPoints("the file is empty")
    has_lines = file.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))
    return has_lines or bool(_RECORDS.search(start))


def read_records(file: Path, options: Options, name: str) -> Rows:
    """A record is a point or a line. The members of an object inside it are columns too."""
    # DuckDB does not check a gzip file's checksum.
    with opened(file, "rb") as stream:
        while is_gzipped(file) and stream.read(_PIECE_BYTES):
            pass
    compression = literal("gzip" if is_gzipped(file) else "uncompressed")
    source = f"{file_literal(file)}, compression = {compression}, hive_partitioning = false"
    with connect(file.stat().st_size) as database:
        described = _described(database, source)
        # Dates stay text, since DuckDB would guess the order of day and month, and drop zones.
        as_text = re.compile(r"\b(TIMESTAMP( WITH TIME ZONE|_NS)?|DATE|TIME|UUID)(?=[,)\[]|$)")
        types = (f"{literal(n)}: {literal(as_text.sub('VARCHAR', kind))}" for n, kind in described)
        opened_up = (_opened_up(at, *column) for at, column in enumerate(described, 1))
        database.rows(
            f"CREATE TEMP TABLE records AS SELECT {', '.join(opened_up)} "
            f"FROM read_json({source}, records = true, columns = {{{', '.join(types)}}})"
        )
        table = SqlTable(database, "records", options)
        rows = take_table(table, find_columns(table, options), options, name)
    if rows.times is not None and _MILLISECONDS[0] < np.nanmedian(rows.times) < _MILLISECONDS[1]:
        return replace(rows, times=rows.times / 1000, dated=True, zone="UTC")
    return rows


def _described(database: Database, source: str) -> list[tuple[str, str]]:
    """The columns of all records. Each key costs time in every record, so a sample goes first."""
    guess = "records = true, map_inference_threshold = -1, field_appearance_threshold = 0"
    for sample in (2 * MOST_PROPERTIES, -1):
        described = database.describe(f"read_json({source}, {guess}, sample_size = {sample})")
        if sum(1 + kind.count(", ") for _, kind in described) > MOST_PROPERTIES:
            raise ValueError(f"the records have more than {MOST_PROPERTIES:,} different keys")
    return described


def _opened_up(position: int, name: str, kind: str) -> str:
    """SQL for a column: an object's members, or text without surrounding spaces, or as it is."""
    if kind.startswith("STRUCT") and kind.endswith(")") and name != "geometry":
        return f"unnest(#{position})"
    quoted = name.replace('"', '""')
    return f'trim(#{position}) AS "{quoted}"' if kind == "VARCHAR" else f"#{position}"
