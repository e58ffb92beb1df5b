"""Reading 10 million rows, beside DuckDB's bare read of the same file into arrays.

A ratio of 0.67 means 1.5 times the bare read's time.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import pathkin as pk
from harness import compare, heading

PATHS, POINTS = 100_000, 100
# For each side. The first runs are slow while the system finds them memory.
SECONDS = 6
ROWS = f"""SELECT i // {POINTS} AS number, i % {POINTS} AS step,
    round(-8.6 + (hash(i) % 100000) / 1e6, 6) AS lon,
    round(41.1 + (hash(-i) % 100000) / 1e6, 6) AS lat
    FROM range({PATHS * POINTS}) r(i)"""
PLAIN = "SELECT number AS id, 1700000000 + 15 * step AS t, lon, lat FROM rows"
SPELLED = (
    "SELECT 'trip-' || number AS id, TIMESTAMP '2024-01-31' + to_seconds(15 * step) AS t, "
    "lon, lat FROM rows"
)
LINES = (
    "SELECT number AS id, to_json(list([lon, lat] ORDER BY step)) AS polyline FROM rows "
    "GROUP BY id ORDER BY id"
)
FILES = {
    "CSV, numbers": ("plain.csv", PLAIN),
    "CSV, interleaved ids": ("interleaved.csv", f"{PLAIN} ORDER BY step, number"),
    "CSV, text ids and dates": ("spelled.csv", SPELLED),
    "Parquet, numbers": ("plain.parquet", PLAIN),
    "Parquet, text ids and dates": ("spelled.parquet", SPELLED),
    "CSV, JSON polylines": ("lines.csv", LINES),
}


def run() -> None:
    heading(f"read, {PATHS * POINTS:,} rows")
    for work, (name, query) in FILES.items():
        with TemporaryDirectory() as folder:
            file = Path(folder, name)
            duckdb.execute(f"COPY (WITH rows AS ({ROWS}) {query}) TO '{file}'")
            peers = {"DuckDB": partial(bare_read, file)}
            compare(
                work,
                partial(pk.read, file, geographic=True),
                peers,
                floor=0.67,
                check=has_the_same_rows,
                seconds=SECONDS,
            )


def bare_read(file: Path) -> Any:
    query = f"FROM '{file}'"
    if file.stem == "lines":
        points = f"SELECT id, unnest(polyline::JSON::DOUBLE[][]) AS point {query}"
        query = f"SELECT id, point[1] AS lon, point[2] AS lat FROM ({points})"
    with duckdb.connect() as database:
        return database.sql(query).fetchnumpy()


def has_the_same_rows(paths: pk.Trajectories, peers: Mapping[str, Any]) -> None:
    columns = peers["DuckDB"]
    assert paths.lengths.tolist() == [POINTS] * PATHS
    rows = columns["id"] == paths.ids[-1]
    assert np.array_equal(paths[-1], np.column_stack([columns["lon"][rows], columns["lat"][rows]]))
