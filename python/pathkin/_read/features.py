"""GeoJSON: features, each a geometry with properties."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from pathkin._read.columns import Options
from pathkin._read.gzipped import opened
from pathkin._read.lines import GEOMETRY, as_columns, take_features
from pathkin._read.rows import Rows
from pathkin._read.space import PLANE
from pathkin._reference import LON_LAT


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
        columns = as_columns(properties)
        columns[GEOMETRY] = [feature["geometry"] for feature in features]
        ids = [id if isinstance(id := f.get("id"), str | int | float) else None for f in features]
        # The first edition of GeoJSON could name a reference system, or say null for none.
        crs = LON_LAT
        if "crs" in document:
            crs = document["crs"]["properties"]["name"] if document["crs"] else PLANE
    except (TypeError, KeyError, AttributeError) as error:
        raise ValueError("this is JSON, but not GeoJSON features or a geometry") from error
    return take_features(columns, ids, crs, options, name)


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
