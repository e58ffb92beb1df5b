"""Matrices of distances as Dask arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
from dask.array.core import slices_from_chunks
from distributed import get_client
from numpy.typing import DTypeLike

from pathkin import _pairwise
from pathkin._arrays import AnyArray
from pathkin._items import ItemsLike
from pathkin._job import Progress, start_job
from pathkin._measures import Measure, MeasureLike, as_measure
from pathkin._pairwise import Precision
from pathkin.dask._partitions import TILE, Part, at_least, runs, spread
from pathkin.dask._tasks import finished, on_this_worker, releasing

# Fewer rows than this would not repay packing the columns into lanes.
_LEAST_BAND = 32


def cdist(
    X: ItemsLike,
    Y: ItemsLike,
    measure: MeasureLike,
    *,
    precision: Precision = "double",
    dtype: DTypeLike = "float64",
    tile: int = TILE,
) -> da.Array:
    """Make the matrix of `pathkin.cdist`, of shape `(len(X), len(Y))`, as a lazy array.

    Args:
        Y: Items of the same kind and space as `X`.
        tile: The most rows, and the most columns, in a chunk.
    """
    kernel = _Kernel(as_measure(measure), precision, dtype)
    x, y = spread(kernel.measure, X, Y, size=at_least(1, "tile", tile))
    name = _new_name()
    graph = {
        (name, i, j): (kernel.between, rows, columns)
        for i, rows in enumerate(x.futures)
        for j, columns in enumerate(y.futures)
    }
    return kernel.array(graph, name, x.lengths, y.lengths)


def pdist(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    square: bool = False,
    precision: Precision = "double",
    dtype: DTypeLike = "float64",
    tile: int = TILE,
) -> da.Array:
    """Make the matrix of `pathkin.pdist` as a lazy array. Each pair is measured once.

    Args:
        square: With False, the array is condensed and a chunk is a band of rows, so every worker
            holds all of `X`. With True, its shape is `(n, n)`, and a chunk needs two partitions
            only.
        tile: A chunk has about `tile`² values.
    """
    kernel = _Kernel(as_measure(measure), precision, dtype)
    tile = at_least(1, "tile", tile)
    (x,) = spread(kernel.measure, X, size=tile)
    name = _new_name()
    graph: dict[Any, tuple[Any, ...]] = {}
    if square:
        for i, rows in enumerate(x.futures):
            graph[name, i, i] = (kernel.square, rows)
            for j, columns in enumerate(x.futures[i + 1 :], i + 1):
                graph[name, i, j] = (kernel.between, rows, columns)
                graph[name, j, i] = (np.transpose, (name, i, j))
        return kernel.array(graph, name, x.lengths, x.lengths)

    sizes: list[int] = []
    for i, (start, length) in enumerate(zip(x.starts.tolist(), x.lengths, strict=True)):
        left = len(x) - start
        for band in runs(length, max(_LEAST_BAND, tile * tile // max(left, 1))):
            graph[name, len(sizes)] = (partial(kernel.band, band), *x.futures[i:])
            sizes.append(sum(range(left - band.stop, left - band.start)))
    return kernel.array(graph, name, sizes)


def gather(matrix: da.Array, *, progress: Progress = None) -> AnyArray:
    """Compute a lazy array into this process's memory.

    Each chunk is fetched as it is finished and then dropped, where `compute` would first join them
    all on one worker.

    Args:
        matrix: A Dask array of known shape, such as `pdist` and `cdist` give.
    """
    if not isinstance(matrix, da.Array) or np.isnan(matrix.size):
        raise TypeError("matrix must be a Dask array of known shape")
    with start_job(None, progress) as job:
        whole = np.empty(matrix.shape, matrix.dtype)
        futures = get_client().compute(matrix.to_delayed().ravel().tolist())
        places = dict(zip(futures, slices_from_chunks(matrix.chunks), strict=True))
        with releasing(futures):
            for future in finished(futures, job):
                whole[places[future]] = future.result()
                future.release()
        return whole


def _new_name() -> str:
    return f"distances-{uuid4().hex}"


class _Kernel:
    """What a worker does for each kind of chunk."""

    def __init__(self, measure: Measure, precision: Precision, dtype: DTypeLike) -> None:
        self.measure, self.precision = measure, precision
        # An empty matrix checks the options now, where a task would fail only once it is computed.
        self.dtype = _pairwise.pdist([], measure, precision=precision, dtype=dtype).dtype

    def array(self, graph: dict[Any, Any], name: str, *chunks: list[int]) -> da.Array:
        return da.Array(graph, name, tuple(map(tuple, chunks)), dtype=self.dtype)

    def between(self, rows: Part, columns: Part) -> AnyArray:
        return self._run(_pairwise.cdist, rows, columns)

    def square(self, part: Part) -> AnyArray:
        matrix = self._upper_triangle(part)
        return np.asarray(matrix + matrix.T)

    def band(self, band: slice, part: Part, *later: Part) -> AnyArray:
        """The condensed rows of `part[band]`."""
        rows = part[band]
        blocks = [self.between(rows, columns) for columns in (part[band.stop :], *later)]
        pieces = []
        for i, row in enumerate(self._upper_triangle(rows)):
            pieces += [row[i + 1 :], *(block[i] for block in blocks)]
        return np.concatenate(pieces or [np.empty(0, self.dtype)])

    def _upper_triangle(self, part: Part) -> AnyArray:
        matrix = np.zeros((len(part), len(part)), self.dtype)
        matrix[~np.tri(len(part), dtype=bool)] = self._run(_pairwise.pdist, part)
        return matrix

    def _run(self, function: Callable[..., AnyArray], *parts: Part) -> AnyArray:
        return function(
            *parts, self.measure, precision=self.precision, dtype=self.dtype, **on_this_worker()
        )
