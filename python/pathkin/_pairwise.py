"""Matrices of distances."""

import os
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from pathkin import _core
from pathkin._arrays import AnyArray, precision_name
from pathkin._ids import naming_paths
from pathkin._items import ItemsLike, as_items
from pathkin._job import Progress, start_job
from pathkin._measures import MeasureLike, as_measure
from pathkin._trajectories import Trajectories

type Precision = Literal["double", "single"]


def pdist(
    X: ItemsLike,
    measure: MeasureLike,
    *,
    precision: Precision = "double",
    dtype: DTypeLike = "float64",
    out: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> AnyArray:
    """Measure the distance between every two of n items.

    Args:
        out: A .npy file to write the matrix to. It appears only once it is whole, and comes back as
            a read-only memory map. It can be larger than memory. After an interruption, the same
            call continues from the `.pathkin-partial` file beside it.

    Returns:
        The n (n - 1) / 2 distances in SciPy's condensed order, which
        `scipy.spatial.distance.squareform` turns into an `(n, n)` matrix.
    """
    return _matrix([X], measure, precision, dtype, out, threads, progress)


def cdist(
    X: ItemsLike,
    Y: ItemsLike,
    measure: MeasureLike,
    *,
    precision: Precision = "double",
    dtype: DTypeLike = "float64",
    out: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> AnyArray:
    """Measure the distance from each item of `X` to each item of `Y`.

    Args:
        Y: Items of the same kind and space as `X`.
        out: As in `pdist`.

    Returns:
        The distances, of shape `(len(X), len(Y))`.
    """
    return _matrix([X, Y], measure, precision, dtype, out, threads, progress)


def _matrix(
    collections: list[ItemsLike],
    measure: MeasureLike,
    precision: Precision,
    dtype: DTypeLike,
    out: str | os.PathLike[str] | None,
    threads: int | None,
    progress: Progress,
) -> AnyArray:
    if out is not None and not os.fsdecode(out).lower().endswith(".npy"):
        raise ValueError(f"out must name a .npy file, not {os.fsdecode(out)!r}")
    measure = as_measure(measure)
    x, *others = as_items(measure, *collections)
    y = others[0]._native if others else None
    if out is not None:
        from pathkin._write import check_outputs

        inputs = [each._files for each in (x, *others) if isinstance(each, Trajectories)]
        check_outputs(sum(inputs, ()), (out, None))
    file = None if out is None else (out, repr(measure))
    with start_job(threads, progress) as job, naming_paths(None if others else x.ids):
        matrix = _core.matrix(
            x._native, y, measure._native, precision_name(dtype), file, job, precision
        )
    result: AnyArray = matrix if out is None else np.load(out, mmap_mode="r")
    return result
