"""What a reader gives."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pathkin._arrays import Floats
from pathkin._read.labels import Labels
from pathkin._read.notice import Notice


@dataclass(eq=False)
class SharedId:
    """The id of a line that shares it with an earlier line, and yet is a path of its own."""

    id: Any

    def __str__(self) -> str:
        return str(self.id)


@dataclass(frozen=True)
class Rows:
    """One row a point, not yet checked. A row with no position may be among them."""

    ids: Labels
    # A third axis beside lon and lat is an altitude that is to count.
    axes: list[Floats]
    times: Floats | None
    geographic: bool
    notices: Counter[Notice] = field(default_factory=Counter)
    crs: str | None = None
    # The scale of the altitudes, if their file gives it.
    altitude_scale: float | None = None
    # If nothing says what the coordinates are, where they came from. Their numbers then decide.
    unplaced: Literal["columns", "geometries"] | None = None
    dated: bool = False
    zone: str | None = None
    # Where the id, the time and the points came from, in words.
    roles: dict[str, str] = field(default_factory=dict)
    # Whether points are in path order even without their times.
    in_order: bool = False
    # What orders the points, where there are no times.
    sequence: Floats | None = None
    # Whether ids only tell apart the paths of one file, as row numbers do.
    local_ids: bool = False
    # The other columns. None stands for one that is known to vary along a path.
    attributes: dict[str, Labels | None] = field(default_factory=dict)
    # If the id of a table of points was guessed: all its columns, and those that might be the id.
    columns: Sequence[str] = ()
    rivals: dict[str, Labels] = field(default_factory=dict)
    # The file of each row.
    files: Labels | None = None
    # If these are a portion: how many rows of its first file came before.
    rows_before: int = 0

    def renamed(self, rename: Callable[[Any], Any]) -> Rows:
        """The same rows with other ids."""

        def new(id: Any) -> Any:
            if isinstance(id, SharedId):
                return SharedId(rename(id.id))
            return None if id is None else rename(id)

        return replace(self, ids=self.ids.renamed(map(new, self.ids.values)))


class NoPoints(ValueError):
    """A table in which no row has a fix."""

    def __init__(self, message: str, rows: int = 0) -> None:
        super().__init__(message)
        self.rows = rows


@contextmanager
def naming(file: str, empty: list[NoPoints]) -> Iterator[None]:
    """Put the file's name before an error. That it has no points is only noted in `empty`."""
    try:
        yield
    except NoPoints as error:
        empty.append(NoPoints(f"{file}: {error}", error.rows))
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from error.__cause__
