"""Tables as Parquet, and layers as GeoParquet 1.1."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from pathkin._database import Database, connect, file_literal, literal
from pathkin._reference import zone_of
from pathkin._scratch import temporary_folder
from pathkin._write.columns import Columns, of_one_type
from pathkin._write.layer import Batch, Layer
from pathkin._write.note import note_of

# A group of rows is held in memory until it is written. DuckDB's default is the most.
_POINTS_A_GROUP = 1_000_000
_ROWS_A_GROUP = 122_880


def write_parquet(
    columns: Columns, layer: Layer | None, batches: Iterable[Batch] | None, path: Path
) -> None:
    """Each column in its own type, and the geometry after them if there is a layer."""
    metadata = []
    if layer is not None:
        geo, note = literal(json.dumps(_geo_metadata(layer))), literal(note_of(columns, layer))
        metadata = [f"KV_METADATA {{geo: {geo}, pathkin_layer: {note}}}"]
    if batches is None:
        _write_rows(columns, layer, path, metadata)
        return
    # DuckDB cannot add to a file, so each batch gets its own. All take the types of the first.
    with temporary_folder() as folder, connect(0) as database:
        files, most_rows = [Path(folder, "types.parquet")], 1
        _write_rows(columns, layer, files[0], [], "LIMIT 0")
        for batch in batches:
            files.append(Path(folder, f"{len(files)}.parquet"))
            _write_rows(batch.columns, None if layer is None else Layer.of(batch), files[-1], [])
            most_rows = max(most_rows, *map(len, batch.columns.values()))
        source = f"read_parquet([{', '.join(map(file_literal, files))}], hive_partitioning = false)"
        _copy(database, f"FROM {source}", path, most_rows, metadata)


def _write_rows(
    columns: Columns, layer: Layer | None, path: Path, options: list[str], limit: str = ""
) -> None:
    # Under plain names, so that DuckDB has no reason to change any.
    arrays = {f"c{i}": of_one_type(column) for i, column in enumerate(columns.values())}
    selected = {
        name: f"{key}::TIMESTAMPTZ" if array.dtype.kind == "M" and zone_of(array) else key
        for name, (key, array) in zip(columns, arrays.items(), strict=True)
    }
    # A layer gets the database of one thread, since on several DuckDB would hold all the lines
    # in memory to keep them in order.
    size = sum(array.nbytes for array in arrays.values()) if layer is None else 0
    rows = _ROWS_A_GROUP
    with connect(size) as database:
        if layer is not None:
            arrays["line"] = np.arange(len(layer))
            selected |= _line_columns(database, layer)
            rows = _POINTS_A_GROUP * len(layer) // max(len(layer.lines.points), 1)
        database.register("result", {k: np.require(a, None, "C") for k, a in arrays.items()})
        listed = ", ".join(f"{value} AS {_quoted(name)}" for name, value in selected.items())
        _copy(database, f"SELECT {listed} FROM result {limit}", path, rows, options)


def _copy(database: Database, query: str, path: Path, group_rows: int, options: list[str]) -> None:
    size = f"ROW_GROUP_SIZE {min(max(group_rows, 1), _ROWS_A_GROUP)}"
    listed = ", ".join(["FORMAT parquet", "USE_TMP_FILE false", size, *options])
    database.rows(f"COPY ({query}) TO {literal(str(path))} ({listed})")


def _line_columns(database: Database, layer: Layer) -> dict[str, str]:
    """Expressions that ask for each line only as its row is written."""
    columns = {}
    if layer.times is not None:
        times = database.define(lambda row: layer.as_json(layer.seconds(row)), "VARCHAR")
        date = "TIMESTAMP" if layer.reference.zone is None else "TIMESTAMPTZ"
        columns["times"] = f"{times}(line)::{date if layer.reference.dated else 'DOUBLE'}[]"
    return columns | {"geometry": f"{database.define(layer.wkb, 'BLOB')}(line)"}


def _geo_metadata(layer: Layer) -> dict[str, Any]:
    about: dict[str, Any] = {"encoding": "WKB", "geometry_types": [layer.kind]}
    # With no such member the system is lon and lat on WGS 84, and with null it is undefined.
    if layer.crs is None:
        about["crs"] = None
    elif not layer.reference.in_degrees:
        import pyproj

        about["crs"] = pyproj.CRS(layer.crs).to_json_dict()
    return {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": about}}


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
