"""Features, each a geometry with properties, and GeoJSON, which is a list of them."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from pathkin._read.array_table import ArrayTable
from pathkin._read.columns import Options, find_columns
from pathkin._read.gzipped import opened
from pathkin._read.lines import take_table
from pathkin._read.note import take_saved
from pathkin._read.rows import Rows
from pathkin._read.shapes import Shapes
from pathkin._read.space import PLANE
from pathkin._read.values import attributes_of_text
from pathkin._reference import LON_LAT

GEOMETRY = "geometry"
MOST_PROPERTIES = 1_000


def as_columns(properties: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The properties of each feature as columns, with None where a feature lacks one."""
    keys = dict.fromkeys(key for each in properties for key in each)
    if len(keys) > MOST_PROPERTIES:
        raise ValueError(f"the features have more than {MOST_PROPERTIES:,} properties")
    return {key: [each.get(key) for each in properties] for key in keys}


def take_features(
    columns: Mapping[str, Any],
    ids: Sequence[Any] | None,
    crs: Any,
    options: Options,
    name: str,
    note: str | None = None,
) -> Rows:
    """The points of features, whose `columns` are their properties and their `GEOMETRY`."""
    table = ArrayTable(columns, options, crs=crs, row_ids=ids)
    if note is not None:
        return take_saved(table, note, options, name)
    shapes = columns[GEOMETRY] if isinstance(columns[GEOMETRY], Shapes) else None
    rows = take_table(table, find_columns(table, options, GEOMETRY), options, name, shapes)
    # These formats give dates as text.
    for key, labels in rows.attributes.items():
        if labels and set(map(type, labels.values)) <= {str, type(None)}:
            typed = attributes_of_text([text or "" for text in labels.values])
            if any(isinstance(value, date) for value in typed):
                rows.attributes[key] = replace(labels, values=typed)
    return rows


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
    note = json.dumps(document["pathkin_layer"]) if "pathkin_layer" in document else None
    return take_features(columns, ids, crs, options, name, note)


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
