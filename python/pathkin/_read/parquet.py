"""Parquet and GeoParquet."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

from pathkin._database import Database, connect, file_literal
from pathkin._read import geoarrow
from pathkin._read.columns import SAMPLE_ROWS, Options, find_columns
from pathkin._read.labels import Labels
from pathkin._read.lines import take_table
from pathkin._read.note import take_saved
from pathkin._read.rows import NoPoints, Rows, naming
from pathkin._read.shapes import shows_lines
from pathkin._read.sql_table import SqlTable

_INDEX, _TIME_INDEX = "__index_level_0__", "index timestamp"
_BYTES_A_POINT = 16


def read_parquet(
    files: Sequence[str], options: Options, names: Sequence[str], empty: list[NoPoints]
) -> Iterator[Rows]:
    """A row is a point or a line."""
    for file, name in zip(files, names, strict=True):
        with naming(file, empty):
            portions = _portions(Path(file), options.portion)
        for portion in portions:
            before = portion.start if portion else 0
            with naming(f"{file}, after its first {before:,} rows" if before else file, empty):
                rows = _read(Path(file), options, name, portion)
                sources = Labels.of_runs([file], [rows.ids.row_count])
                yield replace(rows, files=sources, rows_before=before)


def count_rows(file: Path) -> tuple[int, int]:
    """The number of rows, and about that of the fixes, of which a row may hold a whole line."""
    with connect(0) as database:
        ((rows,),) = database.rows(
            f"SELECT num_rows FROM parquet_file_metadata({file_literal(file)})"
        )
        sizes = f"greatest(sum(num_values), sum(total_uncompressed_size) // {_BYTES_A_POINT})"
        columns = f"parquet_metadata({file_literal(file)}) GROUP BY ALL"
        larger = f"SELECT path_in_schema, {sizes} AS size FROM {columns} HAVING size > {rows}"
        source = f"read_parquet({file_literal(file)}, hive_partitioning = false)"
        lines = [
            size for name, size in database.rows(larger) if _may_hold_lines(database, source, name)
        ]
        return rows, max([rows, *lines])


def _may_hold_lines(database: Database, source: str, name: str) -> bool:
    """Long ids and remarks are large too, but their first cells show that they are no lines."""
    if (name, "VARCHAR") not in (described := database.describe(source)):
        return True
    column = f"#{described.index((name, 'VARCHAR')) + 1}"
    cells = [
        cell
        for (cell,) in database.rows(f"SELECT {column} FROM {source} LIMIT {SAMPLE_ROWS}")
        if cell
    ]
    return not cells or shows_lines("".join(cells).encode(), len(cells))


def _portions(file: Path, most_fixes: int | None) -> list[range | None]:
    """Rows in equal shares. None stands for all."""
    rows, fixes = count_rows(file) if most_fixes else (0, 0)
    if not most_fixes or fixes <= most_fixes:
        return [None]
    step = math.ceil(rows / math.ceil(fixes / most_fixes))
    return [range(start, min(start + step, rows)) for start in range(0, rows, step)]


def _read(file: Path, options: Options, name: str, portion: range | None) -> Rows:
    with connect(file.stat().st_size) as database:
        source = f"read_parquet({file_literal(file)}, hive_partitioning = false)"
        table = SqlTable(database, source, options)
        # pandas saves an index that has no name under this one.
        if _INDEX in table.names:
            at = table.names.index(_INDEX)
            holds_times = table.types[at].startswith("TIMESTAMP") and "timestamp" not in table.names
            table.names[at] = _TIME_INDEX if holds_times else ""
        query = f"SELECT key, value FROM parquet_kv_metadata({file_literal(file)})"
        metadata, encodings, shapes = dict(database.rows(query)), {}, None
        table.zones = _zones(metadata.get(b"pandas", b""))
        if b"geo" in metadata:
            encodings = geoarrow.of_geoparquet(metadata[b"geo"])
            is_wkb = "geometry" in encodings and encodings["geometry"].name == "wkb"
            if b"pathkin_layer" in metadata and is_wkb and "geometry" in table.names:
                table.crs = encodings["geometry"].crs
                table.narrow(portion)
                return take_saved(table, metadata[b"pathkin_layer"], options, name)
            # GeoParquet keeps the box around each geometry under this name.
            if "bbox" in table.names and "STRUCT" in table.types[at := table.names.index("bbox")]:
                table.names[at] = ""
        elif any(kind.startswith("GEOMETRY") for kind in table.types):
            encodings = geoarrow.of_parquet_types(file)
        columns = find_columns(table, options, next(iter(encodings), None))
        table.narrow(portion)
        if columns.geometry is not None and (own := table.names[columns.geometry]) in encodings:
            table.crs = encodings[own].crs
            if encodings[own].name != "wkb":
                shapes = geoarrow.of_parquet_column(file, own, encodings[own], portion)
        return take_table(table, columns, options, name, shapes)


def _zones(note: bytes) -> dict[str, str]:
    """The named time zones of columns, as pandas notes them."""
    zones = {}
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        for column in json.loads(note)["columns"]:
            if "/" in (zone := (column["metadata"] or {}).get("timezone") or ""):
                zones[column["name"] or _TIME_INDEX] = ZoneInfo(zone).key
    return zones
