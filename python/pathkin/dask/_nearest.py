"""Nearest neighbours, and nearest medoids, over partitions."""

from dataclasses import replace
from typing import Any

import numpy as np
from distributed import get_client
from numpy.typing import DTypeLike

from pathkin import _cluster, _core
from pathkin._arrays import Floats, Indices
from pathkin._clustering import Clustering
from pathkin._ids import as_ids
from pathkin._items import ItemsLike
from pathkin._job import Progress, start_job
from pathkin._measures import Measure, MeasureLike, as_measure
from pathkin._reference import Reference
from pathkin._search import neighbors
from pathkin._trajectories import Trajectories
from pathkin._trajectory import Origin, joined
from pathkin.dask._partitions import Part, Partitions, at_least, spread
from pathkin.dask._tasks import on_this_worker, results, submit


def knn(
    Q: ItemsLike, X: ItemsLike, measure: MeasureLike, *, k: int = 1, progress: Progress = None
) -> tuple[Floats, Indices]:
    """Find what `pathkin.knn` does, by searching each partition of `X` and keeping the best.

    Args:
        Q, k: As in `pathkin.knn`.

    Returns:
        The distances, and the positions in `X`, each of shape `(len(Q), k)`.
    """
    measure, k = as_measure(measure), at_least(1, "k", k)
    with start_job(None, progress) as job:
        queries, items = spread(measure, Q, X, size=None)
        if k > len(items):
            expected = f"from 1 to the number of possible neighbours, {len(items)}"
            raise ValueError(f"k must be {expected}, not {k}")
        return _search(queries, items, measure, k, job)


def kmedoids(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    k: int,
    pool: int = 100_000,
    restarts: int = 5,
    sample_size: int | None = None,
    dtype: DTypeLike = "float64",
    seed: int = 0,
    progress: Progress = None,
) -> Clustering:
    """Find medoids on one worker, and let all workers put each item with its nearest.

    Args:
        k, restarts, sample_size: As in `pathkin.kmedoids`.
        pool: The medoids are those that `pathkin.kmedoids` finds in a uniform sample of this many
            items. With no more items than that, so is the whole result.
    """
    measure, pool = as_measure(measure), at_least(at_least(1, "k", k), "pool", pool)
    random = np.random.default_rng(at_least(0, "seed", seed))
    options = {"restarts": restarts, "sample_size": sample_size, "dtype": dtype, "seed": seed}
    with start_job(None, progress) as job:
        (items,) = spread(measure, X, size=None)
        drawn = np.sort(random.choice(len(items), min(pool, len(items)), replace=False))
        (found,) = results([submit(_find, items.select(drawn), measure, k=k, **options)], job)
        if len(drawn) < len(items):
            found = _extended(found, drawn, items, measure, job)
    starts = zip(items.futures, items.starts, strict=True)
    origin = joined(get_client().gather([submit(_origin, part, start) for part, start in starts]))
    paths = X if isinstance(X, Trajectories) else None
    whole: Clustering = replace(found, ids=as_ids(origin.ids), _paths=paths, _origin=origin)
    return whole


def _find(sample: Part, measure: Measure, **options: Any) -> Clustering:
    return replace(_cluster.kmedoids(sample, measure, **options, **on_this_worker()), _paths=None)


def _extended(
    found: Clustering, drawn: Indices, items: Partitions, measure: Measure, job: _core.Job
) -> Clustering:
    """The clustering of the items at `drawn`, with every item put with its nearest medoid."""
    (centers,) = spread(measure, found._medoid_items, size=found.k)
    distances, labels = _search(items, centers, measure, 1, job)
    distances, labels = distances[:, 0], labels[:, 0]
    medoids, size = drawn[found.medoids], found.sample_size or len(drawn)
    # A medoid may have a copy among the others.
    labels[medoids], distances[medoids] = np.arange(found.k), 0.0
    return replace(found, labels=labels, medoids=medoids, distances=distances, sample_size=size)


def _origin(part: Part, start: int) -> Origin:
    if isinstance(part, Trajectories):
        return Origin(part._reference, part.ids, part.attributes, part._files)
    return Origin(Reference(), np.arange(start, start + len(part)), {}, ())


def _search(
    queries: Partitions, items: Partitions, measure: Measure, k: int, job: _core.Job
) -> tuple[Floats, Indices]:
    parts = list(zip(items.futures, items.starts.tolist(), strict=True))
    bands = [
        submit(_best, [submit(_within, band, *part, measure, k) for part in parts], k)
        for band in queries.futures
    ]
    distances, indices = zip(*results(bands, job), strict=True)
    return np.concatenate(distances), np.concatenate(indices)


def _within(
    queries: Part, part: Part, start: int, measure: Measure, k: int
) -> tuple[Floats, Indices]:
    found = neighbors.knn(queries, part, measure, k=min(k, len(part)), **on_this_worker())
    return found[0], found[1] + start


def _best(found: list[tuple[Floats, Indices]], k: int) -> tuple[Floats, Indices]:
    distances, indices = (np.hstack(tables) for tables in zip(*found, strict=True))
    # The partitions are in order, so a stable sort leaves ties in order of position.
    best = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, best, 1), np.take_along_axis(indices, best, 1)
