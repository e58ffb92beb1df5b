"""Collections in pieces on a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed
from dask.sizeof import sizeof
from distributed import Future, get_client

from pathkin import _core
from pathkin._arrays import Indices, as_path
from pathkin._items import ItemsLike, as_items
from pathkin._measures import Measure, MeasureLike, as_measure
from pathkin._reference import Reference
from pathkin._trajectories import Trajectories, as_collection
from pathkin.dask._tasks import submit

type Part = Trajectories | list[Any]

TILE = 2048


def _size_of_paths(paths: Trajectories) -> int:
    """The scheduler weighs this when it chooses between moving data and waiting."""
    return paths.points.nbytes


sizeof.register(Trajectories, _size_of_paths)


def partition(X: ItemsLike, measure: MeasureLike, *, size: int = TILE) -> list[Future[Any]]:
    """Send `X` to the cluster in partitions, for use in several calls.

    The scheduler keeps a copy, so that the partitions outlive any worker.

    Args:
        measure: A measure or its name. Here it only tells paths from sequences of tokens.
        size: The most items in a partition.

    Returns:
        A future for each partition. The other functions take the list in place of `X`.
    """
    (parts,) = spread(as_measure(measure), X, size=at_least(1, "size", size))
    return parts.futures


@dataclass(frozen=True)
class Partitions:
    """A collection on the cluster. No partition is empty, unless it is the only one."""

    futures: list[Future[Any]]
    lengths: list[int]

    def __len__(self) -> int:
        return sum(self.lengths)

    @property
    def starts(self) -> Indices:
        """The position of each partition's first item."""
        return np.cumsum([0, *self.lengths[:-1]])

    def heads(self) -> list[Future[Any]]:
        """Each partition, cut down to its first item."""
        return [submit(take, future, slice(1)) for future in self.futures]

    def as_paths(self, heads: list[Part], reference: Reference) -> Partitions:
        """The same items, with lists of plain arrays made into paths with this reference."""
        futures = [
            submit(_as_paths, future, start, reference) if isinstance(head, list) else future
            for future, head, start in zip(self.futures, heads, self.starts.tolist(), strict=True)
        ]
        return Partitions(futures, self.lengths)

    def cut(self, size: int) -> Partitions:
        """The same items, with partitions of over `size` split."""
        futures, lengths = [], []
        for future, length in zip(self.futures, self.lengths, strict=True):
            for rows in runs(length, size):
                futures.append(future if length <= size else submit(take, future, rows))
                lengths.append(rows.stop - rows.start)
        return Partitions(futures, lengths)

    def select(self, positions: Indices) -> Future[Any]:
        """The items at ascending `positions`, as one collection."""
        groups = np.split(positions, np.searchsorted(positions, self.starts[1:]))
        pieces = zip(self.futures, groups, self.starts, strict=True)
        return submit(join, [submit(take, part, rows - start) for part, rows, start in pieces])


def spread(measure: Measure, *collections: ItemsLike, size: int | None) -> list[Partitions]:
    """Each collection in partitions of at most `size`; with `None`, a few for each thread."""
    adopted = [_adopt(X) if _is_partitioned(X) else None for X in collections]
    # One item shows the space of a partition, which all bare arrays in the call then take.
    shown = [
        [X] if parts is None else get_client().gather(parts.heads())
        for X, parts in zip(collections, adopted, strict=True)
    ]
    converted = iter(as_items(measure, *chain.from_iterable(shown)))
    found = []
    for parts, given in zip(adopted, shown, strict=True):
        items, *_ = islice(converted, len(given))
        if parts is None:
            found.append(_send(items if isinstance(items, Trajectories) else items.items, size))
            continue
        typed = (
            parts.as_paths(given, items._reference) if isinstance(items, Trajectories) else parts
        )
        found.append(typed if size is None else typed.cut(size))
    return found


def _as_part(items: ItemsLike) -> Part:
    part = as_collection(items)
    return part if isinstance(part, Trajectories) else list(part)


def _as_paths(part: list[Any], start: int, reference: Reference) -> Trajectories:
    (native,) = _core.as_paths([part], reference, as_path)
    return Trajectories._wrap(native, range(start, start + len(part)), reference)


def _is_partitioned(X: ItemsLike) -> bool:
    if isinstance(X, Future | Delayed):
        raise TypeError("pass a list of partitions, even if there is only one")
    return isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Future | Delayed)


def _adopt(parts: Sequence[Any]) -> Partitions:
    client = get_client()
    futures = [submit(_as_part, part) for part in client.compute(list(parts))]
    lengths = client.gather([submit(len, future) for future in futures])
    kept = [index for index, length in enumerate(lengths) if length] or [0]
    return Partitions([futures[index] for index in kept], [lengths[index] for index in kept])


def _send(items: Part, size: int | None) -> Partitions:
    if size is None:
        size = max(TILE, -(-len(items) // max(1, 4 * sum(get_client().nthreads().values()))))
    cuts = runs(len(items), size)
    # Scattered data dies with its worker. As part of a task, it can be sent again.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        futures = [submit(_Parcel(items[rows]).open) for rows in cuts]
    return Partitions(futures, [rows.stop - rows.start for rows in cuts])


@dataclass(frozen=True)
class _Parcel:
    """Keeps Dask from searching a list of items for tasks and keys."""

    items: Part

    def open(self) -> Part:
        return self.items


def at_least(least: int, name: str, value: int) -> int:
    """Check an option that is used here, before any worker could."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)


def runs(length: int, size: int) -> list[slice]:
    """Slices of `size` that cover `length`; at least one."""
    return [slice(start, min(length, start + size)) for start in range(0, max(length, 1), size)]


def take(part: Part, rows: slice | Indices) -> Part:
    if isinstance(part, Trajectories) or isinstance(rows, slice):
        return part[rows]
    return [part[row] for row in rows]


def join(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    items = list(chain.from_iterable(parts))
    if not all(isinstance(part, Trajectories) for part in parts):
        return items
    return Trajectories(items)
