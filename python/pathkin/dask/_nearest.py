"""Nearest neighbours, and nearest medoids, over partitions."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from distributed import get_client
from numpy.typing import DTypeLike

from pathkin import _cluster
from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._clustering import Clustering
from pathkin._items import ItemsLike
from pathkin._measures import Measure, MeasureLike, as_measure
from pathkin._search import neighbors
from pathkin._trajectories import Trajectories, as_ids
from pathkin.dask._partitions import Part, Partitions, on_this_worker, spread, submit


def knn(Q: ItemsLike, X: ItemsLike, measure: MeasureLike, *, k: int = 1) -> tuple[Floats, Indices]:
    """The result of `pathkin.knn`. Each partition of `X` is searched apart, and the best kept."""
    measure = as_measure(measure)
    queries, items = spread(measure, Q, X, size=None)
    if not 1 <= neighbors.required(k) <= len(items):
        expected = f"from 1 to the number of possible neighbours, {len(items)}"
        raise ValueError(f"k must be {expected}, not {k}")
    return _search(queries, items, measure, k)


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
) -> Clustering:
    """Find medoids on one worker, and let all workers put each item with its nearest.

    The medoids are those of `pathkin.kmedoids`, whose options these are, for a uniform sample of
    `pool` items. With no more items than that, so is the whole result.
    """
    measure = as_measure(measure)
    (items,) = spread(measure, X, size=None)
    if pool < max(k, 1):
        raise ValueError(f"pool must be at least k, {k}, not {pool}")
    drawn = np.random.default_rng(seed).choice(len(items), min(pool, len(items)), replace=False)
    drawn.sort()
    options = {"k": k, "restarts": restarts, "sample_size": sample_size, "dtype": dtype}
    found: Clustering = submit(_find, items.select(drawn), measure, seed=seed, **options).result()
    if len(drawn) < len(items):
        (centers,) = spread(measure, found._medoid_items, size=k)
        distances, labels = _search(items, centers, measure, 1)
        distances, labels = distances[:, 0], labels[:, 0]
        medoids = drawn[found.medoids]
        # A medoid may have a copy among the others.
        labels[medoids], distances[medoids] = np.arange(k), 0.0
        found = replace(found, labels=labels, medoids=medoids, distances=distances)
        found = replace(found, sample_size=found.sample_size or pool)
    starts = zip(items.futures, items.starts, strict=True)
    ids = get_client().gather([submit(_ids, part, start) for part, start in starts])
    paths = X if isinstance(X, Trajectories) else None
    return replace(found, ids=_join_ids(ids), _paths=paths)


def _find(sample: Part, measure: Measure, **options: Any) -> Clustering:
    return replace(_cluster.kmedoids(sample, measure, **options, **on_this_worker()), _paths=None)


def _ids(part: Part, start: int) -> AnyArray:
    return part.ids if isinstance(part, Trajectories) else np.arange(start, start + len(part))


def _join_ids(ids: list[AnyArray]) -> AnyArray:
    """NumPy would turn numbers that meet text into text."""
    mixed = len({part.dtype.kind for part in ids}) > 1
    return as_ids(np.concatenate(ids, dtype=object if mixed else None))


def _search(
    queries: Partitions, items: Partitions, measure: Measure, k: int
) -> tuple[Floats, Indices]:
    parts = list(zip(items.futures, items.starts.tolist(), strict=True))
    bands = [
        submit(_best, [submit(_within, band, *part, measure, k) for part in parts], k)
        for band in queries.futures
    ]
    distances, indices = zip(*get_client().gather(bands), strict=True)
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
