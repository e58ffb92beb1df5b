"""What every source of columns offers, be it a file or a frame."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple, Protocol

from pathkin._arrays import AnyArray, Floats
from pathkin._read.labels import Labels
from pathkin._read.shapes import Shapes
from pathkin._wording import count_of


class Times(NamedTuple):
    """A column of times. `dated` and `zone` are those of a `Reference`."""

    seconds: Floats
    dated: bool = False
    zone: str | None = None


class Table(Protocol):
    """Columns by position. A missing number is NaN."""

    @property
    def names(self) -> Sequence[str]: ...
    @property
    def crs(self) -> Any: ...
    @property
    def rows_before(self) -> int:
        """How many rows of its file came in earlier portions."""

    @property
    def holds_objects(self) -> bool:
        """Whether `shapes` found shapely's objects, which are planar unless they have a CRS."""

    def numbers(self, column: int) -> Floats: ...
    def times(self, columns: Sequence[int]) -> Times: ...
    def labels(self, column: int) -> Labels: ...
    def attribute(self, column: int, ids: Labels | None = None) -> Labels | None:
        """The column's values in their own type, or None if it is seen to vary along a path."""

    def texts(self, column: int, rows: int | None = None) -> list[str]:
        """The cells as text, or the first `rows` of them. A missing cell is empty."""

    def cells(self, column: int) -> list[Any]: ...
    def shapes(self, column: int) -> Shapes: ...
    def row_labels(self) -> Sequence[Any] | None: ...


def joined_labels(table: Table, columns: Sequence[int]) -> Labels:
    """The labels of one column, or of several together."""
    return reduce(Labels.joined, map(table.labels, columns))


def refuse_gaps(
    gaps: AnyArray, what: str, advice: str, files: Labels | None = None, rows_before: int = 0
) -> None:
    """Name the first row that lacks something, and the file among `files` that it is in."""
    if gaps.any():
        row, place = int(gaps.argmax()), ""
        if files is not None:
            place = f"{files.values[files.codes[row]]}: "
            rows_before *= int(files.codes[row] == 0)
            row -= int((files.codes == files.codes[row]).argmax())
        where = "in this stretch of the file" if rows_before else "in all"
        raise ValueError(
            f"{place}data row {rows_before + row + 1:,} has a position but no {what} "
            f"({count_of(int(gaps.sum()), 'such row')} {where}): {advice}"
        )
