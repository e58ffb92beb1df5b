"""Writing lines as GeoJSON (RFC 7946)."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._reference import Reference
from pathkin._write.atomic import replacing

if TYPE_CHECKING:
    from pathkin._trajectories import Trajectories

ENDINGS = (".geojson", ".json")


def line_features(
    points: Floats, lengths: Indices, properties: Mapping[str, AnyArray], space: Trajectories
) -> Iterator[dict[str, Any]]:
    """One feature for each run of `lengths` points, which are in the space of those paths."""
    if points.shape[1] not in (2, 3):
        raise ValueError(f"GeoJSON holds points of 2 or 3 coordinates, not {points.shape[1]}")
    on_earth = space.geographic or space.crs is not None
    if space.crs is not None:
        points = Reference(crs=space.crs).degrees(points)
    if on_earth:
        points = points.copy()
        points[:, 0] -= 360 * np.round(points[:, 0] / 360)
    ends = np.cumsum(lengths)
    jumps = np.flatnonzero(on_earth & (np.abs(np.diff(points[:, 0])) > 180))
    may_cross = set(np.searchsorted(ends, jumps, "right").tolist())
    columns = [_values(name, column) for name, column in properties.items()]
    for index, values in enumerate(zip(*columns, strict=True)):
        line = points[ends[index] - lengths[index] : ends[index]].tolist()
        # A line needs two positions.
        line = line if line[1:] else line * 2
        parts = _cut_at_antimeridian(line) if index in may_cross else [line]
        kind, coordinates = ("MultiLineString", parts) if parts[1:] else ("LineString", parts[0])
        yield {
            "type": "Feature",
            "geometry": {"type": kind, "coordinates": coordinates},
            "properties": dict(zip(properties, values, strict=True)),
        }


def save(features: Iterable[dict[str, Any]], path: str | PathLike[str]) -> None:
    """Write a FeatureCollection, whole or not at all."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        # A feature a line: one call for them all would not answer Ctrl-C.
        file.write('{"type": "FeatureCollection", "features": [')
        for index, feature in enumerate(features):
            file.write((",\n" if index else "\n") + json.dumps(feature, allow_nan=False))
        file.write("\n]}\n")


def _values(name: str, column: AnyArray) -> list[Any]:
    # Ids are text, since most readers of JSON would round a long number.
    if name == "id":
        return [str(id) for id in column]
    if column.dtype.kind == "f":
        return [value if math.isfinite(value) else None for value in column.tolist()]
    return list(column.tolist())


def _cut_at_antimeridian(line: list[list[float]]) -> list[list[list[float]]]:
    """Parts that do not cross it, which a map would otherwise draw the long way round."""
    parts = [line[:1]]
    for (lon, lat), (next_lon, next_lat) in pairwise(line):
        if abs(next_lon - lon) > 180:
            edge = math.copysign(180, lon)
            width = next_lon + 2 * edge - lon
            crossing = lat + (next_lat - lat) * (edge - lon) / width if width else lat
            parts[-1].append([edge, crossing])
            parts.append([[-edge, crossing]])
        parts[-1].append([next_lon, next_lat])
    return parts
