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


def read_parquet(file: Path, options: Options, name: str) -> Rows:
    """A row is a point or a line."""
    with connect(file.stat().st_size) as database:
        source = f"read_parquet({file_literal(file)}, hive_partitioning = false)"
        names = [name for name, _ in database.describe(source)]
        positions = ", ".join(f"c{i}" for i in range(len(names)))
        database.rows(f"CREATE TEMP VIEW points({positions}) AS FROM {source}")
        primary, systems = _geoparquet_columns(database, file)
        columns = find_columns(names, options, primary)
        crs = None if columns.geometry is None else systems.get(names[columns.geometry])
        table = SqlTable(database, names, options, numeric=columns.axes + columns.t, crs=crs)
        return take_table(table, columns, options, name)


def _geoparquet_columns(database: Database, file: Path) -> tuple[str | None, dict[str, object]]:
    """The primary geometry column, and the reference system of each."""
    query = f"SELECT value FROM parquet_kv_metadata({file_literal(file)}) WHERE key = 'geo'"
    for (value,) in database.rows(query):
        geo = json.loads(value)
        systems = {name: about.get("crs", LON_LAT) for name, about in geo["columns"].items()}
        return geo.get("primary_column"), systems
    return None, {}
