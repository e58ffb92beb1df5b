"""The recipe and the methods of clustering, and choosing the number of clusters."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, Literal, cast

from numpy.typing import DTypeLike

from pathkin import _core
from pathkin._arrays import Floats
from pathkin._clustering import Clustering, Criterion, KChoice
from pathkin._distances import LINKAGES, METHODS, Linkage, Method, Source
from pathkin._items import ItemsLike
from pathkin._job import Progress, start_job
from pathkin._measures import MeasureLike, as_measure

RESTARTS = 5
_MOST_CANDIDATES = 1_000_000


def cluster(
    X: ItemsLike,
    *,
    k: int | None = None,
    by: Literal["route", "shape"] = "route",
    directed: bool = True,
    criterion: Criterion = "eigengap",
    measure: MeasureLike = "dtw",
    points: int | None = _core.RECIPE_POINTS,
    method: Method | Linkage | None = None,
    threshold: float | None = None,
    sample_size: int | None = None,
    dtype: DTypeLike = "float64",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Clustering:
    """Cluster paths with the recommended recipe, which cuts the graph of their nearest neighbours.

    Each path is first resampled by length, which removes the effect of speed, sampling rate and
    jitter while standing. Neighbours are found by DTW on positions and headings. The result's
    distances are `measure` between the resampled paths, and its `params` record what ran. To leave
    one-off trips out of every group, use `routes` instead.

    Args:
        k: The number of clusters. Without it one is chosen by `criterion`, and the result's
            `choice` has the runners-up and says whether the data supports it.
        by: With "route", paths are alike if they go the same way through the same places. With
            "shape", place and size are ignored.
        directed: Whether a path differs from its reverse.
        criterion: As in `choose_k`.
        measure: A measure or its name. With any other than plain DTW, neighbours are found by that
            measure, without headings.
        points: The number of points to which each path is resampled. `None` leaves the paths as
            they are, and so does a measure that reads times.
        method: "kmedoids", "spectral", "hdbscan" or a method of `linkage`, to run in place of the
            recipe.
        threshold: The distance at which a linkage is cut, in place of `k`. The linkage is "average"
            unless `method` names another.
        sample_size: Of more paths than this (by default 10,000), a sample is clustered, and the
            others go with the nearest in it.
    """
    source = Source(X, measure, dtype)
    options: dict[str, Any] = {"points": None, "by": by, "directed": directed, "method": method}
    if source.paths is None and (by, directed) != ("route", True):
        raise ValueError("by and directed are for paths, not for strings or a matrix")
    if source.paths is not None and not as_measure(measure)._native.reads_times:
        options["points"] = points
    options |= {"criterion": criterion} if k is None and threshold is None else _cut(k, threshold)
    options |= {"restarts": RESTARTS, "seed": seed}
    return source.cluster(options, threads, progress, sample_size=sample_size)


def _cut(k: int | None, threshold: float | None) -> dict[str, Any]:
    if (k is None) == (threshold is None):
        raise ValueError("pass either k or threshold")
    return {"k": k} if threshold is None else {"threshold": threshold}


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

    The scores do not depend on `seed`, which is only for the result's `clustering`.

    Args:
        X, measure: As in `kmedoids`.
        ks: The numbers of clusters to try. Those that are not below the number of items are left
            out. By default the eigengap finds its own candidates, parsimony tries 1 to 30, and the
            other criteria try 2 to 30.
        criterion: How a number of clusters is scored: "eigengap", "parsimony", "silhouette", "kl"
            (Krzanowski and Lai's index) or "scree".
        p: The number of coordinates in an item, such as 202 for 101 points in a plane. "kl" needs
            it, unless `X` is paths that all have the same number of points.
        sample_size: Of more items than this (by default 10,000), a uniform sample is scored. The
            result's `clustering` is still of all items.
    """
    options = {"method": "kmedoids", "criterion": criterion, "seed": seed}
    rest = {"ks": as_candidates(ks), "p": p, "sample_size": sample_size}
    found = Source(X, measure, dtype).cluster(options, threads, progress, **rest)
    return cast(KChoice, found.choice)


def as_candidates(ks: Iterable[int] | None) -> list[int] | None:
    """The candidates for k as a list."""
    if ks is not None and not isinstance(ks, Iterable):
        raise TypeError(f"ks must be the candidates for k, such as range(2, 11), not {ks!r}")
    candidates = None if ks is None else list(islice(ks, _MOST_CANDIDATES + 1))
    if candidates and len(candidates) > _MOST_CANDIDATES:
        raise ValueError(f"ks has more than {_MOST_CANDIDATES:,} candidates")
    return candidates


def kmedoids(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    k: int,
    restarts: int = RESTARTS,
    sample_size: int | None = None,
    dtype: DTypeLike = "float64",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Clustering:
    """Find `k` items, the medoids, to which the summed distance from all items is low.

    It holds the n (n - 1) / 2 distances between n items in memory, up to `sample_size` items.

    Args:
        X: The items, or with `measure="precomputed"` their distances, as a condensed matrix of
            shape `(n (n - 1) / 2,)` or a square one of shape `(n, n)`.
        measure: A measure, the name of one, or "precomputed".
        k: The number of clusters.
        restarts: The number of searches, of which the best is kept. Each swaps medoids until no
            swap helps enough.
        sample_size: Of more items than this (by default 10,000, or 5 k if that is more), only a
            weighted sample of this size is searched. The medoids found there are refined on their
            members, every item goes to its nearest, and the result's `sampled` is true. A
            precomputed matrix is always searched whole.
    """
    options = {"method": "kmedoids", "k": k, "restarts": restarts, "seed": seed}
    return Source(X, measure, dtype).cluster(options, threads, progress, sample_size=sample_size)


def spectral(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    k: int | None = None,
    sample_size: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Clustering:
    """Find clusters of any form, by cutting the graph of nearest neighbours where it is thin.

    It holds no matrix. Its time grows steeply with `k`, so for more than a few hundred clusters use
    `kmedoids`.

    Args:
        X, measure: As in `kmedoids`.
        k: The number of clusters. Without it one is chosen, and the result has a `choice`.
        sample_size: Of more items than this (by default 10,000), the graph is of a uniform sample.
            The other items, like those given to `predict`, go with the nearest in the sample.
    """
    options: dict[str, Any] = {"method": "spectral", "seed": seed}
    options |= {"criterion": "eigengap"} if k is None else {"k": k}
    return Source(X, measure, "float64").cluster(
        options, threads, progress, sample_size=sample_size
    )


def hdbscan(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    min_cluster_size: int = 5,
    min_samples: int | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Clustering:
    """Find clusters of unlike densities, with no radius to choose, and call the rest noise (-1).

    It is exact and holds no matrix, and its options mean what they do in scikit-learn. In
    `predict`, a new item takes the label of the nearest old one, unless it is as far from that item
    as the item's cluster is from the next. Then it is noise.

    Args:
        X, measure: As in `kmedoids`.
        min_cluster_size: The fewest items that make a cluster.
        min_samples: The number of nearest items, counting the item itself, that measure the density
            around it. More gives more noise. By default it is `min_cluster_size`.
    """
    options = {
        "method": "hdbscan",
        "min_cluster_size": min_cluster_size,
        "min_samples": min_samples,
    }
    return Source(X, measure, "float64").cluster(options, threads, progress)


def linkage(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    method: Linkage = "average",
    dtype: DTypeLike = "float64",
    threads: int | None = None,
    progress: Progress = None,
) -> Floats:
    """Merge the two nearest clusters again and again, and return the hierarchy of those merges.

    It holds the n (n - 1) / 2 distances between n items, except for single linkage past 10,000
    items. A precomputed matrix, which may be float32 or mapped, is neither copied nor changed.

    Args:
        X, measure: As in `kmedoids`.
        method: How far apart two clusters are: "single", "complete", "average", "weighted", "ward",
            "centroid" or "median", as in SciPy.

    Returns:
        SciPy's linkage matrix, of shape `(n - 1, 4)`. Each row has the two clusters that merge, the
        distance between them, and the number of items in the merged cluster.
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
    """Cut the hierarchy of `linkage` into clusters. Pass either `k` or `threshold`.

    Args:
        X, measure: As in `kmedoids`.
        k: The exact number of clusters.
        threshold: Clusters at this distance or nearer are merged. It is in the measure's unit.
        method: As in `linkage`.
    """
    if method in METHODS:
        raise ValueError(f"method must be one of {LINKAGES}, not {method!r}")
    options = {"method": method, **_cut(k, threshold)}
    return Source(X, measure, dtype).cluster(options, threads, progress)
