"""Clustering by density."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pathkin import _core
from pathkin._arrays import Indices
from pathkin._cluster import Source
from pathkin._clustering import Clustering
from pathkin._items import ItemsLike
from pathkin._job import Progress, start_job
from pathkin._measures import MeasureLike
from pathkin._search.neighbors import knn


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DenseClustering(Clustering):
    """The result of `dbscan`. Noise has the label -1 and a distance of NaN.

    Attributes:
        is_core: Whether each item has `min_samples` neighbours.
    """

    is_core: NDArray[np.bool_]
    _core_items: ItemsLike = field(default=None)

    def predict(
        self, Y: ItemsLike, *, threads: int | None = None, progress: Progress = None
    ) -> Indices:
        """For each of `Y`, the cluster of its nearest core item; -1 if none is within the radius.

        After a precomputed matrix, `Y` is the `(new, clustered)` matrix of distances.
        """
        cores = _core_positions(self.is_core)
        if self._core_items is None:
            to_cores = self._columns_of(Y, cores)
            distances, nearest = to_cores.min(axis=1), to_cores.argmin(axis=1)
        else:
            found = knn(
                Y, self._core_items, self.params["measure"], threads=threads, progress=progress
            )
            distances, nearest = (column[:, 0] for column in found)
        return np.where(distances <= self.params["radius"], self.labels[cores[nearest]], -1)


def dbscan(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    radius: float,
    min_samples: int = 5,
    threads: int | None = None,
    progress: Progress = None,
) -> DenseClustering:
    """Find clusters of any shape where items lie densely, and call the rest noise (-1).

    An item with `min_samples` items within `radius`, itself included, is a core item. Core items
    that are neighbours share a cluster, and any other item joins its nearest core neighbour.
    Memory is linear. With `measure="precomputed"`, `X` is a condensed or square matrix.
    """
    source = Source(X, measure, "float64")
    with start_job(threads, progress) as job:
        arrays, is_core = _core.dbscan(source.native, radius, min_samples, job)
    params = {"method": "dbscan", "radius": radius, "min_samples": min_samples}
    plain = source.clustering(arrays, params)
    cores = None if source.items is None else source.items[_core_positions(is_core)]
    return DenseClustering(**vars(plain), is_core=is_core, _core_items=cores)


def _core_positions(is_core: NDArray[np.bool_]) -> Indices:
    """With no core item all are noise, so any will do for checking new items against."""
    return np.flatnonzero(is_core) if is_core.any() else np.zeros(1, np.intp)
