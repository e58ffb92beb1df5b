"""The index for metrics."""

from __future__ import annotations

import json
import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._items import ItemsLike, as_items
from pathkin._job import Progress, start_job
from pathkin._measures import MEASURES, Measure, MeasureLike, as_measure
from pathkin._reference import Reference
from pathkin._search.neighbors import Neighbors, required
from pathkin._trajectories import Trajectories, as_item_list, naming_paths

# What the core's symbols stand for: code points, bytes, or positions in a list of tokens.
Alphabet: TypeAlias = Literal["str", "bytes"] | list[Hashable]


class VPTree:
    """An index for exact search under a metric: ERP, edit, either Fréchet or lock-step distance.

    Args:
        X: The items, as for `pdist`. A `Trajectories` is shared, not copied.
        measure: A measure whose `is_metric` is true. `knn` takes the others.

    Attributes:
        measure: The metric.
        paths: The indexed paths, or None for strings and tokens.
    """

    measure: Measure
    paths: Trajectories | None = None
    _alphabet: Alphabet = "str"

    def __init__(
        self,
        X: ItemsLike,
        measure: MeasureLike,
        *,
        threads: int | None = None,
        progress: Progress = None,
    ) -> None:
        self.measure = as_measure(measure)
        (items,) = as_items(self.measure, X)
        if isinstance(items, Trajectories):
            self.paths = items
        else:
            self._alphabet = _plain_kind(items.items) or list(dict.fromkeys(chain(*items.items)))
        with start_job(threads, progress) as job, naming_paths(items.ids):
            self._native = _core.Index(items._native, self.measure._native, True, job)

    @property
    def ids(self) -> AnyArray:
        """One label an item, so that `tree.ids[indices]` names the neighbours."""
        return np.arange(len(self)) if self.paths is None else self.paths.ids

    def query(
        self, Q: ItemsLike, *, k: int = 1, threads: int | None = None, progress: Progress = None
    ) -> tuple[Floats, Indices]:
        """The distances and positions of the `k` nearest items, each `(len(Q), k)`.

        The nearest comes first, and ties go by position. For one query, pass `[q]`.
        """
        return self._find(Q, required(k), None, threads, progress).as_tables(k)

    def query_radius(
        self, Q: ItemsLike, *, radius: float, threads: int | None = None, progress: Progress = None
    ) -> tuple[list[Floats], list[Indices]]:
        """For each query, the distances and positions of the items at `radius` or nearer."""
        return self._find(Q, None, radius, threads, progress).as_lists()

    def _find(
        self,
        Q: ItemsLike,
        k: int | None,
        radius: float | None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> Neighbors:
        if self.paths is not None:
            queries = as_items(self.measure, Q, self.paths)[0]._native
        elif isinstance(self._alphabet, list):
            # Leading with the alphabet gives each of its tokens the number that it has in the tree.
            queries = as_items(self.measure, [self._alphabet], Q)[1]._native
        elif (texts := as_item_list(Q)) and _plain_kind(texts) != self._alphabet:
            raise TypeError(f"this tree holds {self._alphabet}, so each query must be that too")
        else:
            queries = as_items(self.measure, texts)[0]._native
        with start_job(threads, progress) as job:
            return Neighbors(*self._native.query(queries, k, radius, job))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the tree, its items and their ids to a file, which appears only once it is whole.

        Ids and tokens must be strings, numbers or tuples of those. Pickling takes any.
        """
        # As a list, some dates would pass for integers.
        ids = list(self.ids) if self.ids.dtype.kind in "mM" else self.ids.tolist()
        self._native.save(path, json.dumps(self._labels(ids), default=_plain_label))

    def _labels(self, ids: Any) -> dict[str, Any]:
        """What the core does not know of the items."""
        if self.paths is None:
            return {"tokens": self._alphabet}
        return {"ids": ids, "crs": self.paths.crs}

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, threads: int | None = None) -> VPTree:
        """Check and map a saved tree. The file may be replaced while in use, but not edited."""
        return cls._open(Path(path), {}, threads)

    @classmethod
    def _open(cls, origin: Path | bytes, labels: dict[str, Any], threads: int | None) -> VPTree:
        tree, name = cls.__new__(cls), origin if isinstance(origin, Path) else "the pickle"

        def named(metric: str) -> _core.Measure:
            with _describing(name):
                tree.measure = _metric_named(metric)
            return tree.measure._native

        with start_job(threads, False) as job:
            tree._native, paths, about = _core.Index.load(origin, named, job)
        with _describing(name):
            labels = labels or {key: _hashable(value) for key, value in json.loads(about).items()}
            if paths is None:
                tree._alphabet = _as_alphabet(labels.get("tokens", "str"))
            else:
                tree.paths = _labelled(paths, labels.get("ids"), labels.get("crs"))
        return tree

    def __reduce__(self) -> tuple[Any, ...]:
        return VPTree._open, (self._native.to_bytes("{}"), self._labels(self.ids), None)

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        kind = "sequences" if self.paths is None else "paths"
        return f"<VPTree: {len(self):,} {kind} under {self.measure}>"


def _plain_kind(items: list[Any]) -> Literal["str", "bytes"] | None:
    if all(isinstance(item, str) for item in items):
        return "str"
    return "bytes" if all(isinstance(item, bytes) for item in items) else None


def _plain_label(label: Any) -> Any:
    if isinstance(label, np.generic) and label.dtype.kind in "biuf":
        return label.item()
    raise TypeError(
        f"cannot save the id or token {label!r}: use strings, numbers or tuples, or pickle the tree"
    )


@contextmanager
def _describing(origin: Path | str) -> Iterator[None]:
    """Blame the file for whatever goes wrong in reading its description."""
    try:
        yield
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{origin}: the index's description cannot be used: {error}") from error


def _hashable(value: Any) -> Any:
    """JSON has lists alone, and a label can be hashed."""
    if not isinstance(value, list):
        return value
    return tuple(map(_hashable, value) if list in set(map(type, value)) else value)


def _labelled(paths: _core.Paths, ids: Any, crs: Any) -> Trajectories:
    if not isinstance(crs, str | None):
        raise TypeError("the reference system is not text")
    ids = range(len(paths)) if ids is None else ids
    return Trajectories._wrap(paths, ids, Reference(paths.reference[0], crs))


def _as_alphabet(tokens: Any) -> Alphabet:
    if tokens in ("str", "bytes"):
        return "str" if tokens == "str" else "bytes"
    if not isinstance(tokens, list | tuple) or len(set(tokens)) < len(tokens):
        raise ValueError("the tokens are not a list without repeats")
    return list(tokens)


def _metric_named(name: str) -> Measure:
    """A name in a saved tree is the measure's, and then any option of its as JSON."""
    kind, *options = name.split(" ", 1)
    measure = MEASURES[kind](*map(json.loads, options)) if kind in MEASURES else None
    if measure is None or not measure.is_metric:
        raise ValueError(f"it was built under {name!r}, which is not one of pathkin's metrics")
    return measure
