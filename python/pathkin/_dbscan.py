"""Clustering by density."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pathkin import _core
from pathkin._clustering import Clustering
from pathkin._distances import Source
from pathkin._items import ItemsLike
from pathkin._job import Progress, start_job
from pathkin._measures import MeasureLike


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DenseClustering(Clustering):
    """The result of `dbscan`. Noise has the label -1 and a distance of NaN.

    `predict` gives the cluster of the nearest core item, or -1 if none is within the radius.

    Attributes:
        is_core: Whether each item has `min_samples` items within the radius, of shape `(n,)`.
    """

    is_core: NDArray[np.bool_]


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

    Core items that are neighbours share a cluster, and any other item joins its nearest core
    neighbour. Memory is linear in the number of items.

    Args:
        X, measure: As in `kmedoids`.
        radius: Items at this distance or nearer are neighbours. It is in the measure's unit.
        min_samples: An item with this many items within `radius`, itself included, is a core item.
    """
    source = Source(X, measure, "float64")
    with start_job(threads, progress) as job:
        arrays, is_core = _core.dbscan(source.native, radius, min_samples, job)
    params = {"method": "dbscan", "radius": radius, "min_samples": min_samples}
    # With no core item all are noise, so any will do for checking new items against.
    cores = np.flatnonzero(is_core) if is_core.any() else np.zeros(1, np.intp)
    near = source.exemplars(cores, np.full(len(cores), float(radius)))
    return DenseClustering(
        **vars(source.clustering(arrays, params, _exemplars=near)), is_core=is_core
    )
