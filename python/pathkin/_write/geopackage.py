"""Layers as GeoPackage."""

import shutil
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray, Indices
from pathkin._reference import zone_of
from pathkin._write.columns import Columns, as_texts, objects, of_one_type
from pathkin._write.layer import Batch, Layer
from pathkin._write.note import note_of

# Between two groups of rows, their memory is freed and Ctrl-C is heard.
_POINTS_AT_ONCE = 1_000_000
_GDAL_UTC = 100
# The specification's number for an undefined Cartesian system.
_UNDEFINED = -1


def write_geopackage(
    columns: Columns, layer: Layer, batches: Iterable[Batch] | None, name: str, path: Path
) -> None:
    """One layer of that name. GeoPackage has no lists, so times are JSON text."""
    if set(str(path.parent)) & set("!?"):
        # pyogrio would take the path for a URL, and write somewhere else.
        with tempfile.TemporaryDirectory() as folder:
            (plain := Path(folder, path.name)).touch()
            _write_layer(columns, layer, batches, name, plain)
            shutil.copyfile(plain, path)
    else:
        _write_layer(columns, layer, batches, name, path)


def _write_layer(
    columns: Columns, layer: Layer, batches: Iterable[Batch] | None, name: str, path: Path
) -> None:
    import pyogrio

    note = {"pathkin_layer": note_of(columns, layer)}

    def append(columns: Columns, layer: Layer, groups: list[Indices]) -> None:
        fields = {key: _field(column) for key, column in columns.items()}
        for rows in groups:
            group = {key: column[rows] for key, column in fields.items()}
            if layer.times is not None:
                group["times"] = objects(layer.as_json(layer.seconds(row)) for row in rows.tolist())
            pyogrio.raw.write(
                path,
                objects(map(layer.wkb, rows.tolist())),
                layer=name,
                layer_metadata=note,
                append=path.stat().st_size > 0,
                **_arguments(group, layer),
            )

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            # Examples only give the fields their types.
            append(columns, layer, _row_groups(layer) if batches is None else [np.arange(0)])
            for batch in batches or ():
                append(batch.columns, own := Layer.of(batch), _row_groups(own))
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(f"cannot write the layer {name}: {error}") from error


def _row_groups(layer: Layer) -> list[Indices]:
    groups = np.cumsum(layer.lines.lengths) // _POINTS_AT_ONCE
    return np.split(np.arange(len(layer)), np.flatnonzero(np.diff(groups)) + 1)


def _arguments(fields: Mapping[str, AnyArray], layer: Layer) -> dict[str, Any]:
    zoned = [key for key, each in fields.items() if each.dtype.kind == "M" and zone_of(each)]
    return {
        "fields": list(fields),
        "field_data": list(map(np.ma.getdata, fields.values())),
        "field_mask": list(map(np.ma.getmaskarray, fields.values())),
        "gdal_tz_offsets": {key: np.full(len(fields[key]), _GDAL_UTC) for key in zoned},
        "driver": "GPKG",
        "geometry_type": layer.kind,
        "crs": layer.crs,
        "layer_options": {"GEOMETRY_NAME": "geometry"}
        | ({} if layer.crs else {"SRID": _UNDEFINED}),
    }


def _field(column: AnyArray) -> AnyArray:
    """The column in a type that GeoPackage has, or else as text, which loses no digit."""
    column = of_one_type(column)
    kind = column.dtype.kind
    if kind == "u" and np.ma.getdata(column).max(initial=0) < 2**63:
        return column.astype(np.int64)
    if kind in "bifM":
        return column
    first = next((value for value in column if value is not None), None)
    if isinstance(first, bool | float):
        return np.ma.array(column.astype(type(first)), mask=np.equal(column, np.array(None)))
    if isinstance(first, date) and not isinstance(first, datetime):
        return column.astype("datetime64[D]")
    return objects(as_texts(column))
