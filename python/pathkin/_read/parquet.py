"""Parquet and GeoParquet."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from pathkin._database import connect, file_literal
from pathkin._read import geoarrow
from pathkin._read.columns import Options, find_columns
from pathkin._read.lines import take_table
from pathkin._read.rows import Rows
from pathkin._read.sql_table import SqlTable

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
        query = f"SELECT value FROM parquet_kv_metadata({file_literal(file)}) WHERE key = 'geo'"
        encodings, shapes = {}, None
        if described := database.rows(query):
            encodings = geoarrow.of_geoparquet(described[0][0])
            # Saved paths start with their id, which an attribute such as trip_id must not outrank.
            writer = f"SELECT created_by FROM parquet_file_metadata({file_literal(file)})"
            is_saved = table.names[0] == "id" and "DuckDB" in str(database.rows(writer))
            if is_saved and options.id is None and table.names[-1] == "geometry":
                once = "SELECT count(DISTINCT c0) = count(*) FROM points"
                has_lines = b"LineString" in described[0][0] and database.rows(once)[0][0]
                options = replace(options, id="id") if has_lines else options
            # GeoParquet keeps the box around each geometry under this name.
            table.names = ["" if each == "bbox" else each for each in table.names]
        elif any(kind.startswith("GEOMETRY") for kind in table.types):
            encodings = geoarrow.of_parquet_types(file)
        columns = find_columns(table, options, next(iter(encodings), None))
        if columns.geometry is not None and (own := table.names[columns.geometry]) in encodings:
            table.crs = encodings[own].crs
            if encodings[own].name != "wkb":
                shapes = geoarrow.of_parquet_column(file, own, encodings[own])
        return take_table(table, columns, options, name, shapes)
