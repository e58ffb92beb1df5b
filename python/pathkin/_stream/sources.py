"""Files, arrays and iterables, as the core takes them."""

import mmap
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import ArrayLike

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, as_floats
from pathkin._job import Progress, start_job

type FilePath = str | os.PathLike[str]
type Files = FilePath | Sequence[FilePath]
type Source = Files | ArrayLike | Iterable[ArrayLike]
type Columns = Sequence[str | int] | None
type Where = Mapping[str, float | str | Iterable[float]] | str | Sequence[str] | None
type Weights = Mapping[Any, float] | Sequence[float] | None

_PIECE_VALUES = 1 << 21
# The system maps runs of pages up to this long around the one that is read.
_LONGEST_RUN = 2 << 20


def read_points(
    path: Files,
    *,
    columns: Columns = None,
    where: Where = None,
    skip_invalid: bool | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Floats:
    """Read the points of a cloud into memory, as an array of shape `(n, d)`.

    These are the rows that `cluster_stream` numbers, and one that it leaves out is all NaN. With
    `where` or `skip_invalid=True`, the array has only the rows that stay.

    Args:
        path: A file of points, or a folder, pattern or list of tiles.
        columns: The coordinates or attributes to read, by name or position. The default is x, y and
            z.
        where, skip_invalid: As in `cluster_stream`.
    """
    with start_job(threads, progress) as job:
        points = open_file(path, columns, where, skip_invalid).read(job)
    return points[~np.isnan(points[:, 0])] if where or skip_invalid else points


def is_path(source: object) -> TypeGuard[FilePath]:
    return isinstance(source, str | os.PathLike)


def is_files(source: object) -> TypeGuard[Files]:
    is_list = isinstance(source, list | tuple) and len(source) > 0 and is_path(source[0])
    return is_list or is_path(source)


def open_file(
    files: Files,
    columns: Columns = None,
    where: Where = None,
    skip_invalid: bool | None = None,
    column_weights: Weights = None,
) -> _core.PointFile:
    if column_weights is not None and not isinstance(column_weights, Mapping):
        column_weights = _by_name(column_weights, open_file(files, columns).describe()[0])
    paths = [files] if isinstance(files, str | os.PathLike) else list(files)
    return _core.PointFile(paths, _settings(columns, where, skip_invalid, column_weights))


def measured(
    clusterer: _core.Clusterer,
    blocks: Iterable[Floats],
    where: Where,
    skip_invalid: bool | None,
    column_weights: Weights,
) -> Iterator[Floats]:
    """The blocks of an array, for a clusterer that is first told how to measure them."""
    for number, block in enumerate(kept_blocks(blocks, where, skip_invalid)):
        if number == 0:
            if column_weights is not None and not isinstance(column_weights, Mapping):
                column_weights = _by_name(column_weights, range(block.shape[1]))
            clusterer.measure(_settings(None, None, skip_invalid, column_weights), block.shape[1])
        yield block


def kept_blocks(
    blocks: Iterable[Floats], where: Where, skip_invalid: bool | None
) -> Iterable[Floats]:
    """The blocks of an array, in which a row that is left out is all NaN."""
    if where is not None:
        raise TypeError("where is for files; index an array with a mask instead")
    return map(_without_invalid, blocks) if skip_invalid else blocks


def _without_invalid(block: Floats) -> Floats:
    return np.where(np.isfinite(block).all(axis=1, keepdims=True), block, np.nan)


def _by_name(weights: Sequence[float], names: Sequence[Any]) -> dict[Any, float]:
    if np.shape(weights) != (len(names),):
        raise ValueError(
            f"column_weights must be a dict, or a list of {len(names)} numbers, not {weights!r}"
        )
    return dict(zip(names, weights, strict=True))


def _settings(
    columns: Columns, where: Where, skip_invalid: bool | None, weights: Mapping[Any, float] | None
) -> dict[str, Any]:
    if isinstance(columns, str | bytes) or not isinstance(columns, Iterable | None):
        raise TypeError(f"columns must be a list of names or positions, not {columns!r}")
    return {
        "columns": [] if columns is None else [str(column) for column in columns],
        "where": _conditions(where),
        "skip_invalid": skip_invalid,
        "column_weights": [(str(name), weight) for name, weight in (weights or {}).items()],
    }


def _conditions(where: Where) -> list[tuple[str | None, str]]:
    """Each attribute and its test. A text that holds both has no attribute beside it."""
    if isinstance(where, Mapping):
        return [(str(name), _test(values)) for name, values in where.items()]
    texts = [] if where is None else list(where) if isinstance(where, list | tuple) else [where]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"where must be a dict such as {{'classification': [2, 6]}}, not {where!r}")
    return [(None, str(text)) for text in texts]


def _test(values: object) -> str:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return ",".join(map(_test, values))
    return str(int(values) if isinstance(values, bool | np.bool_) else values)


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
