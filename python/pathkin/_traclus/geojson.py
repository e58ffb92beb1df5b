"""Corridors as GeoJSON features."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pathkin._write.geojson import line_features

if TYPE_CHECKING:
    from pathkin._traclus.corridors import Corridors


def feature_collection(found: Corridors, *, segments: bool) -> dict[str, Any]:
    paths = found._parts._paths
    lengths = np.array([len(path) for path in found.representatives], np.intp)
    points = np.concatenate([np.empty((0, paths.dimension)), *found.representatives])
    properties = {
        "kind": np.full(len(lengths), "representative"),
        "cluster": np.arange(len(lengths)),
        "segments": found.sizes,
        "paths": found.support,
    }
    features = list(line_features(points, lengths, properties, paths))
    if segments:
        properties = {
            "kind": np.full(len(found.labels), "segment"),
            "cluster": found.labels,
            "id": found.ids,
            "first_point": found.ranges[:, 0],
            "last_point": found.ranges[:, 1],
        }
        points = found.segments.reshape(-1, paths.dimension)
        features += line_features(points, np.full(len(found.labels), 2), properties, paths)
    return {"type": "FeatureCollection", "features": features}
