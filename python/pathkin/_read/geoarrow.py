"""Arrow's geometry columns: GeoArrow's extension types, and those that GeoParquet describes."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pathkin._extras import require
from pathkin._read.damage import as_damage
from pathkin._read.shapes import Shapes, of_cells
from pathkin._read.space import PLANE
from pathkin._reference import LON_LAT

_EXTENSION_KEYS = (b"ARROW:extension:name", b"ARROW:extension:metadata")
_NESTING = {"point": 0, "linestring": 1, "multilinestring": 2}
_BAD_DESCRIPTION = "the file's description of its geometry is damaged"
_BAD_PARQUET = "this is not a whole Parquet file"


@dataclass(frozen=True)
class Encoding:
    """How a column holds its geometries, such as "wkb" or "linestring", and their system."""

    name: str
    crs: Any


def of_geoparquet(metadata: str | bytes) -> dict[str, Encoding]:
    """The columns that the `geo` entry of a file describes, the primary one first."""
    with as_damage(_BAD_DESCRIPTION):
        geo = json.loads(metadata)
        columns: Any = {geo["primary_column"]: None, **geo["columns"]}
        return {
            name: Encoding(about["encoding"].lower(), about.get("crs", LON_LAT) or PLANE)
            for name, about in columns.items()
        }


def of_parquet_types(file: Path) -> dict[str, Encoding]:
    """The columns of Parquet's own GEOMETRY and GEOGRAPHY types. DuckDB drops their systems."""
    require("pyarrow", "geo")
    import pyarrow.parquet

    with as_damage(_BAD_PARQUET):
        about, encodings = pyarrow.parquet.read_metadata(file), {}
    for column in about.schema:
        kind = json.loads(column.logical_type.to_json())
        if kind["Type"] in ("Geometry", "Geography"):
            crs = kind.get("crs") or LON_LAT
            if crs.startswith("projjson:"):
                crs = (about.metadata or {}).get(crs.partition(":")[2].encode(), b"").decode()
            crs = PLANE if crs == "srid:0" else crs.replace("srid:", "EPSG:")
            encodings[column.name] = Encoding("wkb", crs)
    return encodings


def of_parquet_column(file: Path, name: str, encoding: Encoding, rows: range | None) -> Shapes:
    """The points in a column of a GeoParquet file: in some of its rows, or in all."""
    require("pyarrow", "geo")
    import pyarrow.parquet

    with as_damage(_BAD_PARQUET), pyarrow.parquet.ParquetFile(file) as parquet:
        rows = rows or range(parquet.metadata.num_rows)
        sizes = (parquet.metadata.row_group(at).num_rows for at in range(parquet.num_row_groups))
        starts = np.cumsum([0, *sizes])
        first, stop = np.searchsorted(starts, [rows.start + 1, rows.stop])
        column = parquet.read_row_groups(range(first - 1, stop), [name])[name]
    return of_column(column.slice(rows.start - starts[first - 1], len(rows)), encoding)


def of_schema(schema: Any) -> dict[str, Encoding]:
    """The geometry columns of one of pyarrow's tables."""
    if b"geo" in (schema.metadata or {}):
        described = of_geoparquet(schema.metadata[b"geo"])
        return {name: each for name, each in described.items() if name in schema.names}
    encodings = {}
    for field in schema:
        kind, about = ((field.metadata or {}).get(key, b"") for key in _EXTENSION_KEYS)
        # A library that registers the types with pyarrow moves both into the type.
        if hasattr(field.type, "__arrow_ext_serialize__"):
            kind, about = field.type.extension_name.encode(), field.type.__arrow_ext_serialize__()
        if kind.startswith(b"geoarrow."):
            with as_damage(_BAD_DESCRIPTION):
                crs = json.loads(about or "{}").get("crs")
                encodings[field.name] = Encoding(kind.decode().removeprefix("geoarrow."), crs)
    return encodings


def of_column(column: Any, encoding: Encoding) -> Shapes:
    """The points in one of pyarrow's chunked arrays."""
    array = column.combine_chunks()
    array = getattr(array, "storage", array)
    if encoding.name in ("wkb", "wkt"):
        return replace(of_cells(array.to_pylist()), crs=encoding.crs)
    if encoding.name not in _NESTING:
        raise ValueError(f"the geometries are {encoding.name}s, not lines or points")
    with as_damage(f"the geometries are not the {encoding.name}s that they are said to be"):
        return _of_nested(array, encoding)


def _of_nested(array: Any, encoding: Encoding) -> Shapes:
    ends = np.cumsum(np.asarray(array.is_valid()))
    array = array.drop_null()
    for _ in range(_NESTING[encoding.name]):
        ends = np.append(0, np.cumsum(np.asarray(array.value_lengths(), np.intp)))[ends]
        array = array.flatten()
    if hasattr(array.type, "list_size"):
        names = "xym" if array.type.value_field.name == "xym" else "xyzm"
        axes = dict(
            zip(
                names, np.asarray(array.flatten()).reshape(-1, array.type.list_size).T, strict=False
            )
        )
    else:
        axes = {
            field.name: np.asarray(axis)
            for field, axis in zip(array.type, array.flatten(), strict=True)
        }
    is_point = np.full(len(ends), encoding.name == "point")
    points = [axes[name].astype(np.float64) for name in "xyz" if name in axes]
    return Shapes(np.diff(ends, prepend=0), points, is_point, encoding.crs)
