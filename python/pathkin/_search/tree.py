"""The index for metrics."""

import json
import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from threading import RLock
from typing import Any, Literal

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._ids import naming_paths
from pathkin._items import Items, ItemsLike, as_items
from pathkin._job import Progress, start_job
from pathkin._measures import MEASURES, Measure, MeasureLike, as_measure
from pathkin._reference import Reference
from pathkin._search.labels import column_from_json, column_to_json, from_json, to_json
from pathkin._search.neighbors import Neighbors, required
from pathkin._trajectories import Trajectories, as_collection, as_item_list
from pathkin._trajectory import Origin, joined

# What the core's symbols stand for: code points, bytes, or positions in a list of tokens.
type Alphabet = Literal["str", "bytes"] | list[Hashable]


class VPTree:
    """An index for exact search under a metric: ERP, TWED, edit, either Fréchet or Euclidean.

    Args:
        X: The items to index. A `Trajectories` is shared, not copied.
        measure: A measure whose `is_metric` is true. `knn` takes the others.

    Attributes:
        measure: The metric.
    """

    measure: Measure
    _alphabet: Alphabet = "str"
    # A tree of paths has its first path, whose reference plain arrays take, and the labels of each
    # batch. It has the whole collection only if nothing was added since that was last asked for.
    _first: Trajectories | None = None
    _origins: list[Origin]
    _paths: Trajectories | None = None

    def __init__(
        self,
        X: ItemsLike,
        measure: MeasureLike,
        *,
        threads: int | None = None,
        progress: Progress = None,
    ) -> None:
        self.measure, self._adding = as_measure(measure), RLock()
        (items,) = as_items(self.measure, X)
        if isinstance(items, Trajectories):
            self._hold(items)
        else:
            known = self.measure._tokens
            plain = None if known else _plain_kind(items.items)
            self._alphabet = plain or list(dict.fromkeys(chain(known, *items.items)))
        with start_job(threads, progress) as job, naming_paths(items.ids):
            self._native = _core.Index(items._native, self.measure._native, True, job)

    def _hold(self, paths: Trajectories) -> None:
        self._paths, self._first = paths, paths[:1]
        self._origins = [_origin_of(paths, paths.ids)]

    def _origin(self) -> Origin:
        if len(self._origins) > 1:
            self._origins = [joined(self._origins)]
            self._origins[0].ids.flags.writeable = False
        return self._origins[0]

    @property
    def paths(self) -> Trajectories | None:
        """The indexed paths, or None for strings and tokens. After `add`, they are copied once."""
        if self._paths is None and self._first is not None:
            native, (_, ids, attributes, files) = self._native.paths(), self._origin()
            reference = Reference(*native.reference)
            self._paths = Trajectories._wrap(native, ids, reference, attributes, files)
        return self._paths

    @property
    def ids(self) -> AnyArray:
        """One label an item, so that `tree.ids[indices]` names the neighbours."""
        return np.arange(len(self)) if self._first is None else self._origin().ids

    def add(self, X: ItemsLike, *, threads: int | None = None, progress: Progress = None) -> None:
        """Append items to the tree, where they take the next positions.

        Paths from a collection keep their ids and attributes, and plain arrays get their positions
        as ids. If any item is refused, none is added. No other thread may search meanwhile.

        Args:
            X: Items of the same kind and space as those in the tree. For one, pass `[x]`.
        """
        # The labels must take the same turn as their items.
        with self._adding:
            self._append(as_collection(X), threads, progress)

    def _append(self, X: ItemsLike, threads: int | None, progress: Progress) -> None:
        items, before = self._as_items(X), len(self)
        if isinstance(self._alphabet, list) and not isinstance(items, Trajectories):
            self._alphabet = list(dict.fromkeys(chain(self._alphabet, *items.items)))
        ids = X.ids if isinstance(X, Trajectories) else np.arange(before, before + len(items))
        try:
            with start_job(threads, progress) as job, naming_paths(items.ids):
                self._native.add(items._native, job)
        finally:
            # Ctrl-C can come once the items are in.
            if isinstance(items, Trajectories) and len(self) > before:
                self._origins.append(_origin_of(items, ids))
                self._paths = None

    def query(
        self, Q: ItemsLike, *, k: int = 1, threads: int | None = None, progress: Progress = None
    ) -> tuple[Floats, Indices]:
        """Find the `k` items that are nearest to each query.

        Args:
            Q, k: As in `knn`.

        Returns:
            The distances, and the positions in the tree, each of shape `(len(Q), k)`. The nearest
            comes first, and ties go by position.
        """
        return self._find(Q, required(k), None, threads, progress).as_tables(k)

    def query_radius(
        self, Q: ItemsLike, *, radius: float, threads: int | None = None, progress: Progress = None
    ) -> tuple[list[Floats], list[Indices]]:
        """Find all items within a distance of each query.

        Args:
            Q: As in `knn`.
            radius: Items at this distance or nearer are found. It is in the measure's unit.

        Returns:
            The distances and the positions, as two lists that have an array for each query.
        """
        return self._find(Q, None, radius, threads, progress).as_lists()

    def _find(
        self,
        Q: ItemsLike,
        k: int | None,
        radius: float | None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> Neighbors:
        queries = self._as_items(Q)._native
        with start_job(threads, progress) as job:
            return Neighbors(*self._native.query(queries, k, radius, job))

    def _as_items(self, X: ItemsLike) -> Items:
        """`X` in the same terms as the tree's own items."""
        if self._first is not None:
            return as_items(self.measure, X, self._first)[0]
        if isinstance(self._alphabet, list):
            # Leading with the alphabet gives each of its tokens the number that it has in the tree.
            return as_items(self.measure, [self._alphabet], X)[1]
        if (texts := as_item_list(X)) and _plain_kind(texts) != self._alphabet:
            raise TypeError(f"this tree holds {self._alphabet}, so each item must be that too")
        return as_items(self.measure, texts)[0]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the tree and its items to a file, which appears only once it is whole.

        Ids and tokens can be text, bytes, numbers, dates or tuples of those. Pickling takes any.

        Args:
            path: The file to write, whose name usually ends in .vptree.
        """
        if self._first is None:
            about = {"tokens": to_json(self._alphabet)}
        else:
            from pathkin._write import check_outputs

            origin = self._origin()
            check_outputs(origin.files, (path, None))
            ids, columns = column_to_json(origin.ids), origin.attributes.items()
            attributes = {name: column_to_json(column, str) for name, column in columns}
            about = {"ids": ids.pop("values"), "id_column": ids, "attributes": attributes}
        self._native.save(path, json.dumps(about))

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, threads: int | None = None) -> VPTree:
        """Check and read a saved tree, which then no longer needs the file.

        Args:
            path: A file that `save` wrote.
        """
        return cls._open(Path(path), None, threads)

    @classmethod
    def _open(cls, origin: Path | bytes, labels: Any, threads: int | None) -> VPTree:
        tree, name = cls.__new__(cls), origin if isinstance(origin, Path) else "the pickle"
        tree._adding = RLock()

        def named(kind: str, numbers: list[float] | None) -> _core.Measure:
            with _describing(name):
                tree.measure = _metric_named(kind, numbers)
            return tree.measure._native

        with start_job(threads, False) as job:
            tree._native, paths, about = _core.Index.load(origin, named, job)
        with _describing(name):
            if paths is None:
                tree._alphabet = labels or _as_alphabet(json.loads(about).get("tokens", "str"))
                tree.measure = tree.measure._with_tokens(tree._alphabet)
            else:
                ids, *rest = labels or _labels_in(json.loads(about), len(paths))
                tree._hold(Trajectories._wrap(paths, ids, Reference(*paths.reference), *rest))
        return tree

    def __reduce__(self) -> tuple[Any, ...]:
        labels = self._alphabet if self._first is None else self._origin()[1:]
        return VPTree._open, (self._native.to_bytes("{}"), labels, None)

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        kind = "sequences" if self._first is None else "paths"
        return f"<VPTree: {len(self):,} {kind} under {self.measure}>"


def _origin_of(paths: Trajectories, ids: AnyArray) -> Origin:
    return Origin(paths._reference, ids, paths.attributes, paths._files)


def _plain_kind(items: list[Any]) -> Literal["str", "bytes"] | None:
    if all(isinstance(item, str) for item in items):
        return "str"
    return "bytes" if all(isinstance(item, bytes) for item in items) else None


@contextmanager
def _describing(origin: Path | str) -> Iterator[None]:
    """Blame the file for whatever goes wrong in reading its description."""
    try:
        yield
    except (
        ValueError,
        TypeError,
        ArithmeticError,
        KeyError,
        AttributeError,
        RecursionError,
    ) as error:
        raise ValueError(f"{origin}: the index's description cannot be used: {error}") from error


def _labels_in(about: dict[str, Any], length: int) -> tuple[Any, dict[str, AnyArray]]:
    """The ids and the attributes in a file's description."""
    ids: Any = range(length)
    if about.get("ids") is not None:
        ids = column_from_json({**about.get("id_column", {}), "values": about["ids"]}, length)
        ids = ids if "id_column" in about else ids.tolist()
    columns = about.get("attributes", {}).items()
    return ids, {name: column_from_json(column, length) for name, column in columns}


def _as_alphabet(tokens: Any) -> Alphabet:
    tokens = from_json(tokens)
    if tokens in ("str", "bytes"):
        return "str" if tokens == "str" else "bytes"
    if not isinstance(tokens, tuple) or len(set(tokens)) < len(tokens):
        raise ValueError("the tokens are not a list without repeats")
    return list(tokens)


def _metric_named(kind: str, numbers: list[float] | None) -> Measure:
    measure = MEASURES[kind]._from_numbers(numbers) if kind in MEASURES else None
    if measure is None or not measure.is_metric:
        raise ValueError(f"it was built under {kind!r}, which is not one of pathkin's metrics")
    return measure
