"""Parquet and GeoParquet."""

from __future__ import annotations

import json
from pathlib import Path

from pathkin._database import Database, connect, file_literal
from pathkin._read.columns import Options, find_columns
from pathkin._read.lines import take_table
from pathkin._read.rows import Rows
from pathkin._read.sql_table import SqlTable
from pathkin._reference import LON_LAT

_INDEX = "__index_level_0__"


def read_parquet(file: Path, options: Options, name: str) -> Rows:
    """A row is a point or a line."""
    with connect(file.stat().st_size) as database:
        source = f"read_parquet({file_literal(file)}, hive_partitioning = false)"
        table = SqlTable(database, source, options)
        # pandas saves an index that has no name under this one.
        if _INDEX in table.names:
            at = table.names.index(_INDEX)
            holds_times = table.types[at].startswith("TIMESTAMP") and "timestamp" not in table.names
            table.names[at] = "index timestamp" if holds_times else ""
        primary, systems = _geoparquet_columns(database, file)
        columns = find_columns(table, options, primary)
        table.crs = None if columns.geometry is None else systems.get(table.names[columns.geometry])
        return take_table(table, columns, options, name)


def _geoparquet_columns(database: Database, file: Path) -> tuple[str | None, dict[str, object]]:
    """The primary geometry column, and the reference system of each."""
    query = f"SELECT value FROM parquet_kv_metadata({file_literal(file)}) WHERE key = 'geo'"
    for (value,) in database.rows(query):
        geo = json.loads(value)
        systems = {name: about.get("crs", LON_LAT) for name, about in geo["columns"].items()}
        return geo.get("primary_column"), systems
    return None, {}
