"""Searching under any measure."""

from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from pathkin import _core
from pathkin._arrays import Floats, Indices
from pathkin._extras import require
from pathkin._items import ItemsLike, as_items
from pathkin._job import Progress, start_job
from pathkin._measures import Measure, MeasureLike, as_measure
from pathkin._trajectories import Trajectories

_SKETCHES: WeakKeyDictionary[Trajectories, tuple[Measure, _core.Index]] = WeakKeyDictionary()


class Neighbors(NamedTuple):
    """Each query's neighbours as compressed sparse rows, and how many distances they took."""

    offsets: Indices
    indices: Indices
    distances: Floats
    evaluated: int

    def as_tables(self, k: int) -> tuple[Floats, Indices]:
        return self.distances.reshape(-1, k), self.indices.reshape(-1, k)

    def as_lists(self) -> tuple[list[Floats], list[Indices]]:
        rows = [slice(*ends) for ends in pairwise(self.offsets.tolist())]
        return [self.distances[row] for row in rows], [self.indices[row] for row in rows]


def knn(
    Q: ItemsLike,
    X: ItemsLike,
    measure: MeasureLike,
    *,
    k: int = 1,
    threads: int | None = None,
    progress: Progress = None,
) -> tuple[Floats, Indices]:
    """Find the `k` items of `X` that are nearest to each query, exactly, under any measure.

    Cheap lower bounds rule out most of `X`, and no matrix is held. To search one collection many
    times under a metric, keep a `VPTree`.

    Args:
        Q: The queries, which are items of the same kind and space as `X`. For one, pass `[q]`.
        k: The number of neighbours of each query.

    Returns:
        The distances, and the positions in `X`, each of shape `(len(Q), k)`. The nearest comes
        first, and ties go by position.
    """
    return find(Q, X, measure, required(k), None, threads, progress).as_tables(k)


def neighbor_graph(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    k: int | None = None,
    radius: float | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Any:
    """Find each item's neighbours among the others. Pass either `k` or `radius`.

    An item is not its own neighbour. Its copies are, and their distance of 0 is stored.

    Args:
        k: The number of nearest neighbours of each item.
        radius: All items at this distance or nearer are neighbours. It is in the measure's unit.

    Returns:
        A SciPy CSR matrix of distances, of shape `(n, n)`. Each row is in order of distance, as
        scikit-learn wants a precomputed graph.
    """
    if (k is None) == (radius is None):
        raise ValueError("pass either k or radius")
    require("scipy", "plot")
    from scipy.sparse import csr_matrix

    found = find(None, X, measure, k, radius, threads, progress)
    size = len(found.offsets) - 1
    return csr_matrix((found.distances, found.indices, found.offsets), shape=(size, size))


def find(
    Q: ItemsLike | None,
    X: ItemsLike,
    measure: MeasureLike,
    k: int | None,
    radius: float | None,
    threads: int | None = None,
    progress: Progress = None,
) -> Neighbors:
    """The `k` nearest, or all within `radius` if `k` is None. With no `Q`, `X` queries itself."""
    measure = as_measure(measure)
    items, *others = as_items(measure, X, *([] if Q is None else [Q]))
    queries = others[0]._native if others else None
    with start_job(threads, progress) as job:
        if (
            isinstance(X, Trajectories)
            and len(X)
            and others
            and 0 < len(others[0]) < _core.TREE_QUERIES
        ):
            return Neighbors(*_sketched(X, measure, job).query(others[0]._native, k, radius, job))
        return Neighbors(*_core.search(queries, items._native, measure._native, k, radius, job))


def _sketched(paths: Trajectories, measure: Measure, job: _core.Job) -> _core.Index:
    """Sketching takes about as long as a query, so a collection keeps its last sketches."""
    known = _SKETCHES.get(paths)
    if known is None or known[0] != measure:
        known = _SKETCHES[paths] = measure, _core.Index(paths._native, measure._native, False, job)
    return known[1]


def required(k: int | None) -> int:
    """The core takes a `k` of None to mean a search by radius."""
    if k is None:
        raise TypeError("k must be an integer, not None")
    return k
