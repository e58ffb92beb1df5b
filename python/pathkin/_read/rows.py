"""What a reader gives, and how it becomes trajectories."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pathkin._arrays import Floats
from pathkin._read.labels import Labels
from pathkin._read.notice import Left, summary
from pathkin._reference import Reference
from pathkin._trajectories import Trajectories
from pathkin._wording import notify


@dataclass(eq=False)
class Again:
    """The id of a line that shares it with an earlier line, and yet is a path of its own."""

    id: Any

    def __str__(self) -> str:
        return str(self.id)


@dataclass(frozen=True)
class Rows:
    """The rows of a table that have a fix."""

    ids: Labels
    axes: list[Floats]
    times: Floats | None
    geographic: bool
    left: Counter[Left]
    crs: str | None = None
    # Where the id, the time and the points came from, in words.
    roles: dict[str, str] = field(default_factory=dict)
    # Whether points are in path order even without their times.
    in_order: bool = False
    # Whether ids only tell apart the paths of one file, as row numbers do.
    local_ids: bool = False
    # Whether the times carried a zone.
    zoned: bool = False

    def renamed(self, rename: Callable[[Any], Any]) -> Rows:
        """The same rows with other ids."""

        def new(id: Any) -> Any:
            if isinstance(id, Again):
                return Again(rename(id.id))
            return None if id is None else rename(id)

        return replace(self, ids=self.ids.renamed(map(new, self.ids.values)))


class NoPoints(ValueError):
    """A table in which no row has a fix."""

    def __init__(self, message: str, rows: int = 0) -> None:
        super().__init__(message)
        self.rows = rows


def group(rows: Rows) -> Trajectories:
    """Group rows into paths, and say in one warning what was left out or assumed."""
    ids, left = rows.ids.in_order(), rows.left.copy()
    left[Left.PATH] += len(rows.ids.values) - rows.ids.values.count(None) - len(ids)
    if Again in set(map(type, ids)):
        ids = [id.id if isinstance(id, Again) else id for id in ids]
        left[Left.REPEATED_ID] = len(ids) - len(set(ids))
    array = np.array(ids, np.int64) if fit_int64(ids) else np.fromiter(ids, object, len(ids))
    reference = Reference(rows.geographic, rows.crs, zone="UTC" if rows.zoned else None)
    paths = Trajectories._from_rows(
        array, rows.ids.heads, rows.axes, rows.times, reference, rows.ids.lengths
    )
    if message := summary(left):
        notify(message)
    return paths


def fit_int64(ids: Sequence[Any]) -> bool:
    """Whether all ids are integers that an int64 holds."""
    return set(map(type, ids)) == {int} and bool(min(ids) >= -(2**63) and max(ids) < 2**63)
