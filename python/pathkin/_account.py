"""What the paths that were made from a log share: their names, and the account of its fixes."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from pathkin._arrays import AnyArray, Indices
from pathkin._trajectories import Trajectories


class Accounted(Trajectories):
    """Trajectories that say how they came from a log, in the fields that a subclass declares."""

    @classmethod
    def _of(cls, paths: Trajectories, account: dict[str, Any]) -> Self:
        made = cls.__new__(cls)
        vars(made).update(vars(paths), **account)
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        account = {name: getattr(self, name) for name in type(self).__annotations__}
        return type(self)._of, (self._derive(self._native), account)


def numbered(ids: AnyArray, owners: Indices, parts: Indices | None = None) -> AnyArray:
    """`a/1`, `a/2` and so on for the parts of the path `a`: for all, or for those at `parts`.

    The owners are in order.
    """
    parts = np.arange(len(owners)) if parts is None else parts
    named = zip(ids[owners[parts]], parts - np.searchsorted(owners, owners[parts]) + 1, strict=True)
    return np.array([f"{id}/{number}" for id, number in named], object)


def left_out(removed: Mapping[str, tuple[int, int]], wording: Mapping[str, str]) -> str:
    """The fixes that each rule took, in words."""
    losses = [f"{fixes:,} {wording[rule]}" for rule, (fixes, _) in removed.items() if fixes]
    return f"fixes left out: {', '.join(losses) or 'none'}"
