"""Turning what users pass into the collections that a measure compares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Indices
from pathkin._measures import Measure
from pathkin._trajectories import Trajectories, as_collection, as_trajectories, common_reference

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


def as_items(measure: Measure, *collections: ItemsLike) -> Sequence[Items]:
    """Collections of one kind. Bare arrays take the space of the paths beside them."""
    native = measure._native
    if not native.takes_tokens and all(map(_core.is_bare, collections)):
        return list(map(Trajectories, collections))
    groups = [
        each if not native.takes_tokens and _core.is_bare(each) else as_collection(each)
        for each in collections
    ]
    if native.takes_tokens and not (native.takes_paths and any(map(_holds_points, groups))):
        lists = [group for group in groups if isinstance(group, list)]
        if len(lists) < len(groups):
            raise TypeError(f"{measure} compares tokens, not points: use pk.symbolize(T, cell=...)")
        return list(map(Sequences, lists, _core.encode(lists)))
    reference = common_reference(*groups) if len(groups) > 1 else None
    return [as_trajectories(group, reference) for group in groups]


def _holds_points(group: Trajectories | list[Any]) -> bool:
    """Whether the first element is a point. Whatever can be hashed can serve as a token."""
    if isinstance(group, Trajectories):
        return True
    for item in group:
        if isinstance(item, np.ndarray) and item.ndim > 1:
            return True
        if isinstance(item, Sequence) and item:
            return isinstance(item[0], list | np.ndarray)
    return False
