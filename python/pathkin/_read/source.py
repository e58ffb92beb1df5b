"""What every source of columns offers, be it a file or a frame."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, Protocol

from pathkin._arrays import AnyArray, Floats
from pathkin._read.columns import Columns
from pathkin._read.labels import Labels
from pathkin._read.shapes import Shapes
from pathkin._wording import count_of


class Table(Protocol):
    """Columns by position. A missing number is NaN."""

    @property
    def names(self) -> Sequence[str]: ...
    @property
    def crs(self) -> Any: ...
    @property
    def holds_objects(self) -> bool:
        """Whether `shapes` found shapely's objects, which are planar unless they have a CRS."""

    def numbers(self, column: int) -> Floats: ...
    def seconds(self, columns: Sequence[int]) -> Floats: ...
    def is_zoned(self, column: int) -> bool:
        """Whether the times carry a zone, so that their seconds no longer show the local clock."""

    def labels(self, column: int) -> Labels: ...
    def cells(self, column: int) -> list[Any]: ...
    def shapes(self, column: int) -> Shapes: ...
    def row_labels(self) -> Sequence[Any] | None: ...


def joined_labels(table: Table, columns: Sequence[int]) -> Labels:
    """The labels of one column, or of several joined with slashes."""
    return reduce(lambda left, right: left.joined(right, "/"), map(table.labels, columns))


def describe(names: Sequence[str], columns: Columns) -> dict[str, str]:
    """The names of the columns that have a role."""
    points = columns.axes if columns.geometry is None else [columns.geometry]
    roles = {"id": columns.id, "t": columns.t, "points": points}
    return {role: ", ".join(repr(names[i]) for i in used) for role, used in roles.items() if used}


def refuse_gaps(gaps: AnyArray, what: str, advice: str) -> None:
    """Name the first row that lacks something."""
    if gaps.any():
        raise ValueError(
            f"data row {gaps.argmax() + 1:,} has a position but no {what} "
            f"({count_of(int(gaps.sum()), 'such row')} in all): {advice}"
        )
