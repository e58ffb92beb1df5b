"""Files, arrays and iterables, as the core takes them."""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import ArrayLike

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, as_floats
from pathkin._job import Progress, start_job

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = FilePath | ArrayLike | Iterable[ArrayLike]
Columns: TypeAlias = Sequence[str | int] | None

_PIECE_VALUES = 1 << 21
# The system maps runs of pages up to this long around the one that is read.
_LONGEST_RUN = 2 << 20


def read_points(
    path: FilePath,
    *,
    columns: Columns = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Floats:
    """All the points of a file as an (n, d) array: the rows that `cluster_stream` reads."""
    with start_job(threads, progress) as job:
        return open_file(path, columns).read(job)


def is_path(source: object) -> TypeGuard[FilePath]:
    return isinstance(source, str | os.PathLike)


def open_file(path: FilePath, columns: Columns) -> _core.PointFile:
    if isinstance(columns, str | bytes) or not isinstance(columns, Iterable | None):
        raise TypeError(f"columns must be a list of names or positions, not {columns!r}")
    return _core.PointFile(path, [] if columns is None else [str(column) for column in columns])


def as_points(points: ArrayLike) -> Floats:
    array = as_floats(points, "points")
    _check_shape(array.shape)
    return array


def blocks_of(source: Any, columns: Columns) -> tuple[int, Iterator[Floats]]:
    """The number of points, or 0 if it is unknown, and the points in pieces of bounded size."""
    if columns is not None:
        raise TypeError("columns is for files; slice an array instead")
    is_rows = isinstance(source, list | tuple) and len(source) > 0 and np.ndim(source[0]) < 2
    if is_rows or hasattr(source, "__array__"):
        if not _is_lazy(source):
            source = _as_array(source)
        return source.shape[0], pieces(source)
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        kinds = "a path, an array or an iterable of arrays"
        raise TypeError(f"the source must be {kinds}, not {type(source).__name__}")
    return 0, (piece for block in source for piece in pieces(_as_array(block)))


def pieces(array: Any) -> Iterator[Floats]:
    """Runs of rows. Those of a C-ordered float64 array are views; others are converted singly."""
    _check_shape(array.shape)
    # A power of two is a whole batch at the default settings, which the core takes where it lies.
    step = max(1, _PIECE_VALUES >> (array.shape[1] - 1).bit_length())
    for start in range(0, array.shape[0], step):
        piece = array[start : start + step]
        yield as_floats(piece, "points")
        _release(piece)


def _is_lazy(source: Any) -> bool:
    """Whether this is an array on disk, such as HDF5 and Zarr have, which slices load in part."""
    return hasattr(source, "chunks") and hasattr(source, "dtype") and hasattr(source, "shape")


def _as_array(values: Any) -> AnyArray:
    return values if isinstance(values, np.ndarray) else as_floats(values, "points")


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"points must have shape (n, d), not {shape}; "
            "use [point] for one point, or x[:, None] for 1-D points"
        )


def _release(piece: Any) -> None:
    """Take a memmap's pages out of resident memory, unless they may hold private changes."""
    if not isinstance(piece, np.memmap) or piece.mode in (None, "c") or piece.size == 0:
        return
    mapping: Any = piece
    while isinstance(mapping, np.ndarray):
        mapping = mapping.base
    if isinstance(mapping, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        origin = np.frombuffer(mapping, np.uint8).ctypes.data
        low, high = (bound - origin for bound in byte_bounds(piece))
        start = max(0, low - _LONGEST_RUN) // mmap.PAGESIZE * mmap.PAGESIZE
        mapping.madvise(mmap.MADV_DONTNEED, start, high - start)
