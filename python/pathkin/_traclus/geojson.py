"""Corridors as GeoJSON (RFC 7946)."""

from __future__ import annotations

import json
import math
from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from pathkin._arrays import Floats

if TYPE_CHECKING:
    from pathkin._traclus.corridors import Corridors


def feature_collection(found: Corridors, *, segments: bool) -> dict[str, Any]:
    def positions(points: Floats) -> Any:
        if found.geographic:
            points = points.copy()
            points[..., 0] -= 360 * np.round(points[..., 0] / 360)
        return points.tolist()

    def feature(line: list[list[float]], **properties: Any) -> dict[str, Any]:
        parts = _cut_at_antimeridian(line) if found.geographic else [line]
        kind, coordinates = ("MultiLineString", parts) if parts[1:] else ("LineString", parts[0])
        geometry = {"type": kind, "coordinates": coordinates}
        return {"type": "Feature", "geometry": geometry, "properties": properties}

    clusters = zip(found.representatives, found.sizes.tolist(), found.support.tolist(), strict=True)
    features = [
        feature(positions(path), kind="representative", cluster=label, segments=size, paths=paths)
        for label, (path, size, paths) in enumerate(clusters)
    ]
    if segments:
        # Ids are text, since most readers of JSON would round a long number.
        columns = (found.labels.tolist(), map(str, found.ids), *found.ranges.T.tolist())
        features += [
            feature(line, kind="segment", cluster=label, id=id, first_point=first, last_point=last)
            for line, label, id, first, last in zip(
                positions(found.segments), *columns, strict=True
            )
        ]
    return {"type": "FeatureCollection", "features": features}


def save(collection: dict[str, Any], path: str | PathLike[str]) -> None:
    from pathkin._io.atomic import replacing

    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        # A feature a line: one call for them all would not answer Ctrl-C.
        file.write('{"type": "FeatureCollection", "features": [')
        for index, feature in enumerate(collection["features"]):
            file.write((",\n" if index else "\n") + json.dumps(feature))
        file.write("\n]}\n")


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
