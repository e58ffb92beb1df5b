"""Clustering by k-medoids and by agglomeration, and judging the number of clusters."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, Indices, as_floats, precision_name
from pathkin._choice import Criterion, KChoice
from pathkin._clustering import Clustering
from pathkin._items import Items, ItemsLike, as_items
from pathkin._job import Progress, start_job
from pathkin._measures import MeasureLike, as_measure
from pathkin._trajectories import Trajectories
from pathkin._transform import resample

Linkage: TypeAlias = Literal[
    "single", "complete", "average", "centroid", "ward", "weighted", "median"
]

PRECOMPUTED = "precomputed"
_MOST_CANDIDATES = 1_000_000


def cluster(
    X: ItemsLike,
    *,
    k: int | None = None,
    criterion: Criterion = "eigengap",
    measure: MeasureLike = "dtw",
    points: int | None = _core.RECIPE_POINTS,
    method: Literal["kmedoids"] | Linkage | None = None,
    threshold: float | None = None,
    sample_size: int | None = None,
    dtype: DTypeLike = "float64",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Clustering:
    """Cluster paths by route, with the recommended recipe: resample, DTW, k-medoids.

    Resampling each path to `points` by length (`None`: not at all) removes the effect of speed
    and sampling rate. The result's distances are between the resampled paths, and its `params`
    record the recipe. `method` can also be a linkage, which is cut by `k` or by `threshold`; a
    threshold alone means average linkage.

    With neither, `choose_k` picks k by `criterion`. The result's `choice` then has the runners-up,
    which are worth a look: no criterion is right on all data.

    Past `sample_size` paths, k-medoids and the choice of k need no full matrix: see `kmedoids`.
    """
    if method is None:
        method = "kmedoids" if threshold is None else "average"
    if method == "kmedoids" and threshold is not None:
        raise ValueError('a threshold needs a linkage as its method, such as "average"')
    paths = None
    if measure != PRECOMPUTED:
        (items,) = as_items(as_measure(measure), X)
        paths = items if isinstance(items, Trajectories) else None
        X = items if isinstance(items, Trajectories) else items.items
    if paths is None:
        points = None
    elif points is not None:
        X = resample(paths, points, threads=threads, progress=False)

    options: dict[str, Any] = {"k": k, "dtype": dtype, "threads": threads, "progress": progress}
    choice = None
    if k is None and threshold is None:
        source, cut = Source(X, measure, dtype), None if method == "kmedoids" else method
        with start_job(threads, progress) as job:
            choice, result = _choose(source, None, criterion, None, seed, sample_size, cut, job)
    elif method == "kmedoids":
        result = kmedoids(X, measure, sample_size=sample_size, seed=seed, **options)
    else:
        result = agglomerative(X, measure, method=method, threshold=threshold, **options)
    return replace(result, params={**result.params, "points": points}, choice=choice, _paths=paths)


def choose_k(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    ks: Iterable[int] | None = None,
    criterion: Criterion = "eigengap",
    p: int | None = None,
    sample_size: int | None = None,
    dtype: DTypeLike = "float64",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> KChoice:
    """Rank candidates for the number of clusters, all on one matrix of distances.

    `ks` is 2 to 30 by default; those not below the number of items are left out. `criterion` is
    "eigengap", "silhouette", "kl" (Krzanowski-Lai) or "scree". "kl" needs `p`, the number of
    coordinates in an item, unless `X` is paths of one length. The scores do not depend on `seed`,
    which is for the result's `clustering`. `X`, `measure` and `dtype` are as in `kmedoids`.

    Of more than `sample_size` items (by default 10,000), a uniform sample is scored. The
    `clustering` is still of all items.
    """
    source = Source(X, measure, dtype)
    with start_job(threads, progress) as job:
        return _choose(source, as_candidates(ks), criterion, p, seed, sample_size, None, job)[0]


def _choose(
    source: Source,
    ks: list[int] | None,
    criterion: Criterion,
    p: int | None,
    seed: int,
    sample_size: int | None,
    method: Linkage | None,
    job: _core.Job,
) -> tuple[KChoice, Clustering]:
    """The choice, and the clustering at its k: by `method`, or else by k-medoids."""
    p = source.coordinate_count if p is None else p
    chosen, cut = _core.choose_k(source.native, ks, criterion, p, seed, sample_size, method, job)
    ranked, scree, arrays = chosen
    k = ranked[0][0]
    found = source.clustering(arrays, method="kmedoids", k=k, criterion=criterion, seed=seed)
    choice = KChoice._of(criterion, ranked, scree, found)
    if cut is not None:
        found = source.clustering(*cut, method=method, k=k, threshold=None)
    return choice, found


def as_candidates(ks: Iterable[int] | None) -> list[int] | None:
    """The candidates for k as a list."""
    if ks is not None and not isinstance(ks, Iterable):
        raise TypeError(f"ks must be the candidates for k, such as range(2, 11), not {ks!r}")
    candidates = None if ks is None else list(islice(ks, _MOST_CANDIDATES + 1))
    if candidates and len(candidates) > _MOST_CANDIDATES:
        raise ValueError(f"ks has more than {_MOST_CANDIDATES:,} candidates")
    return candidates


def silhouette(
    X: ItemsLike,
    measure: MeasureLike,
    labels: ArrayLike,
    *,
    dtype: DTypeLike = "float64",
    threads: int | None = None,
    progress: Progress = None,
) -> Floats:
    """How well each item fits its cluster, from -1 (nearer to another) to 1.

    `labels` are numbers or text. A negative number is noise: it is in no cluster and gets NaN, so
    average with `np.nanmean`. An item alone in its cluster gets 0. `X`, `measure` and `dtype` are
    as in `kmedoids`.
    """
    codes, source = _label_codes(labels), Source(X, measure, dtype)
    with start_job(threads, progress) as job:
        return _core.silhouette(source.native, codes, job)


def _label_codes(labels: ArrayLike) -> Indices:
    """A number for each label, which is negative for noise."""
    array = np.asarray(labels)
    if array.ndim != 1:
        raise ValueError(f"labels must be one-dimensional, not of shape {array.shape}")
    if array.dtype.kind == "i" and not isinstance(labels, np.ma.MaskedArray):
        return array.astype(np.intp)
    if array.dtype == object and all(isinstance(label, Real) for label in array):
        array = np.array(array.tolist())
    try:
        codes = np.unique(array, return_inverse=True)[1]
    except TypeError as error:
        raise TypeError("labels must be all numbers or all text, with none missing") from error
    if array.dtype.kind in "if":
        codes[~(array >= 0)] = -1
    if isinstance(labels, np.ma.MaskedArray):
        codes[labels.mask] = -1
    return codes


def kmedoids(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    k: int,
    restarts: int = 5,
    sample_size: int | None = None,
    dtype: DTypeLike = "float64",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Clustering:
    """Find `k` items to which the summed distance from all items is low.

    Each of `restarts` searches swaps medoids until no swap helps enough, and the best is kept. It
    holds n (n - 1) / 2 distances of `dtype`. With `measure="precomputed"`, `X` is a condensed or
    square matrix, which is always searched whole.

    Of more than `sample_size` items (by default 10,000, or 5 k if that is more), it holds only the
    distances within a weighted sample of that size. The medoids found there are refined on their
    members, every item goes to its nearest, and the result's `sampled` is true.
    """
    source = Source(X, measure, dtype)
    with start_job(threads, progress) as job:
        arrays = _core.kmedoids(source.native, k, restarts, seed, sample_size, job)
    return source.clustering(arrays, method="kmedoids", k=k, restarts=restarts, seed=seed)


def linkage(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    method: Linkage = "average",
    dtype: DTypeLike = "float64",
    threads: int | None = None,
    progress: Progress = None,
) -> Floats:
    """The hierarchy of merges, as SciPy's `(n - 1, 4)` linkage matrix.

    `X`, `measure` and `dtype` are as in `kmedoids`. Past 10,000 items, single linkage holds no
    matrix. A precomputed one, which may be float32 or mapped, is neither copied nor changed.
    """
    source = Source(X, measure, dtype)
    with start_job(threads, progress) as job:
        return _core.linkage(source.native, method, job)


def agglomerative(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    k: int | None = None,
    threshold: float | None = None,
    method: Linkage = "average",
    dtype: DTypeLike = "float64",
    threads: int | None = None,
    progress: Progress = None,
) -> Clustering:
    """Cut the hierarchy of `linkage` into exactly `k` clusters, or at the height `threshold`."""
    if (k is None) == (threshold is None):
        raise ValueError("pass either k or threshold")
    source = Source(X, measure, dtype)
    with start_job(threads, progress) as job:
        cut = _core.agglomerative(source.native, method, k, threshold, job)
    return source.clustering(*cut, method=method, k=k, threshold=threshold)


class Source:
    """What is clustered: items under a measure, or a precomputed matrix."""

    native: _core.Source
    items: Items | None = None

    def __init__(self, X: ItemsLike, measure: MeasureLike, dtype: DTypeLike) -> None:
        if measure == PRECOMPUTED:
            self.native = _as_matrix(X)
        else:
            measure = as_measure(measure)
            (self.items,) = as_items(measure, X)
            self.native = (self.items._native, measure._native, precision_name(dtype))
        self._measure = measure

    @property
    def coordinate_count(self) -> int | None:
        """The number of coordinates in an item, if the items are paths of one length."""
        paths = self.items
        if isinstance(paths, Trajectories) and len(np.unique(paths.lengths)) == 1:
            return paths.points.size // len(paths)
        return None

    def clustering(
        self, arrays: _core.Clusters, merges: Floats | None = None, **params: Any
    ) -> Clustering:
        labels, medoids, distances, sample_size = arrays
        items = self.items
        return Clustering(
            labels,
            medoids,
            distances,
            np.arange(len(labels)) if items is None else items.ids,
            {"measure": self._measure, **params},
            items if isinstance(items, Trajectories) else None,
            None if items is None else items[medoids],
            linkage=merges,
            sample_size=sample_size,
        )


def _as_matrix(X: ItemsLike) -> AnyArray:
    if isinstance(X, Trajectories):
        raise TypeError('with measure="precomputed", pass a matrix of distances, not paths')
    if hasattr(X, "nnz"):
        raise TypeError(
            "a sparse graph lacks most distances: pass the items with a measure, or a full matrix"
        )
    matrix = np.asanyarray(X)
    if (matrix.ndim != 1 and matrix.shape != matrix.shape[:1] * 2) or matrix.ndim == 0:
        raise ValueError(f"a precomputed matrix is condensed or square, not {matrix.shape}")
    if matrix.ndim == 2 and matrix.flags.f_contiguous:
        matrix = matrix.T  # The same numbers, if it is symmetric, and no copy.
    if matrix.dtype == np.float32 and not hasattr(matrix, "mask"):
        return np.require(matrix, np.float32, ("C", "A", "E"))
    return as_floats(matrix, "a precomputed matrix")
