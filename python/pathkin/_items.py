"""Turning what users pass into the collections that a measure compares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Indices
from pathkin._measures import Measure
from pathkin._reference import Reference
from pathkin._trajectories import Trajectories, as_collection, common_reference, in_reference

# Trajectories; or a sequence of array-likes, strings, bytes or sequences of hashable tokens.
ItemsLike: TypeAlias = Any


@dataclass(slots=True)
class Sequences:
    """Strings or sequences of tokens, with the parts of `Trajectories` that callers need."""

    items: list[Any]
    _native: _core.Tokens

    @property
    def ids(self) -> AnyArray:
        return np.arange(len(self.items))

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, indices: Indices) -> list[Any]:
        return [self.items[index] for index in indices]


Items: TypeAlias = Trajectories | Sequences


def as_items(
    measure: Measure, *collections: ItemsLike, reference: Reference | None = None
) -> Sequence[Items]:
    """Collections of one kind. Plain arrays take `reference`, or that of the paths beside them."""
    native, groups = measure._native, [*map(as_collection, collections)]
    if native.takes_tokens and not (native.takes_paths and any(map(_holds_points, groups))):
        if reference or common_reference(*groups):
            raise TypeError(f"{measure} compares tokens, not points: use pk.symbolize(T, cell=...)")
        lists = [*map(list, groups)]
        return [*map(Sequences, lists, _core.encode(lists))]
    reference = common_reference(*groups) or reference
    return [in_reference(group, reference) for group in groups]


def _holds_points(group: Trajectories | Any) -> bool:
    """Whether the first element is a point. Whatever can be hashed can serve as a token."""
    if isinstance(group, Trajectories):
        return True
    for item in group:
        if isinstance(item, np.ndarray) and item.ndim > 1:
            return True
        if isinstance(item, Sequence) and item:
            return isinstance(item[0], list | np.ndarray)
    return False
