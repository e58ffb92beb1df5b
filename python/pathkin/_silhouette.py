"""How well each item fits its cluster."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pathkin import _core
from pathkin._arrays import Floats, Indices
from pathkin._distances import Source
from pathkin._items import ItemsLike
from pathkin._job import Progress, start_job
from pathkin._measures import MeasureLike


def silhouette(
    X: ItemsLike,
    measure: MeasureLike,
    labels: ArrayLike,
    *,
    dtype: DTypeLike = "float64",
    threads: int | None = None,
    progress: Progress = None,
) -> Floats:
    """Score how well each item fits its cluster, from -1 (nearer to another) to 1.

    Args:
        X, measure: As in `kmedoids`.
        labels: Each item's cluster as a number or as text, of shape `(n,)`. A negative number is
            noise, which is in no cluster.

    Returns:
        The scores, of shape `(n,)`. An item that is alone in its cluster gets 0. Noise gets NaN, so
        average the scores with `np.nanmean`.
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
