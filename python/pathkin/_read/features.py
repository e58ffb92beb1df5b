"""Files of features, each a geometry with properties: GeoJSON, GeoPackage and their kin."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from pathkin._extras import require
from pathkin._read.array_table import ArrayTable
from pathkin._read.columns import Options, find_columns
from pathkin._read.gzipped import opened
from pathkin._read.lines import take_table
from pathkin._read.notice import option
from pathkin._read.rows import NoPoints, Rows
from pathkin._reference import LON_LAT

_GEOMETRY = "geometry"
_MOST_PROPERTIES = 1_000
_LON_LAT_NAMES = ("urn:ogc:def:crs:OGC:1.3:CRS84", "urn:ogc:def:crs:EPSG::4326", "EPSG:4326")


def read_geojson(file: Path, options: Options, name: str) -> Rows:
    """A collection of features, one feature, or a bare geometry.

    GDAL is not used, as it drops a line with one bad position without a word.
    """
    with opened(file, "rb") as stream:
        try:
            document = json.load(stream, object_hook=_packed)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"this is not a whole JSON file: {error}") from error
    try:
        features = _features(document)
        properties = [feature.get("properties") or {} for feature in features]
        keys = dict.fromkeys(key for each in properties for key in each)
        if len(keys) > _MOST_PROPERTIES:
            raise ValueError(f"the features have more than {_MOST_PROPERTIES:,} properties")
        columns = {key: [each.get(key) for each in properties] for key in keys}
        columns[_GEOMETRY] = [feature["geometry"] for feature in features]
        ids = [id if isinstance(id := f.get("id"), str | int | float) else None for f in features]
        # The first edition of GeoJSON could name a reference system.
        crs = document["crs"]["properties"]["name"] if document.get("crs") else LON_LAT
    except (TypeError, KeyError, AttributeError) as error:
        raise ValueError("this is JSON, but not GeoJSON features or a geometry") from error
    crs = LON_LAT if crs in _LON_LAT_NAMES else crs
    return _take(columns, ids, crs, options, name)


def read_layer(file: Path, options: Options, name: str) -> Rows:
    """One layer of a GeoPackage, a shapefile or a FlatGeobuf file."""
    require("pyogrio", "geo")
    import pyogrio

    path = file.absolute()
    if "!" in str(path):
        raise ValueError("GDAL takes '!' in a path for a step into an archive: rename it")
    try:
        layer = _choose_layer(pyogrio.list_layers(path), options.layer)
        about, ids, geometries, fields = pyogrio.raw.read(
            path, layer=layer, return_fids=True, datetime_as_string=True
        )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise ValueError(f"this is not a whole {file.suffix} file: {error}") from error
    columns = {**dict(zip(about["fields"], fields, strict=True)), _GEOMETRY: geometries}
    return _take(columns, ids.tolist(), about["crs"], options, name)


def _packed(member: dict[str, Any]) -> dict[str, Any]:
    """Lists of a line's positions take eight times its array. Ctrl-C is heard here, too."""
    if member.get("type") == "LineString":
        # What fails here is named later, with its row.
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            member["coordinates"] = np.array(member["coordinates"], np.float64)
    return member


def _features(document: Any) -> list[Any]:
    if document["type"] == "FeatureCollection":
        return list(document["features"])
    return [document if document["type"] == "Feature" else {"geometry": document}]


def _choose_layer(layers: Any, wanted: str | None) -> str:
    names = [str(name) for name, kind in layers if kind is not None]
    if wanted in names or (wanted is None and len(names) == 1):
        return wanted or names[0]
    if not names:
        raise NoPoints("no layer has a geometry")
    raise ValueError(
        f"choose a layer with {option('layer', 'NAME')}. They are {', '.join(map(repr, names))}"
    )


def _take(
    columns: dict[str, Any], ids: Sequence[Any], crs: Any, options: Options, name: str
) -> Rows:
    table = ArrayTable(columns, options, crs=crs, row_ids=ids)
    return take_table(table, find_columns(table.names, options, _GEOMETRY), options, name)
