"""The stretches that a search inside paths or sequences finds."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._foreign import is_frame
from pathkin._items import Items, ItemsLike, as_items
from pathkin._measures import Measure
from pathkin._trajectories import Trajectories
from pathkin._wording import count_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# How much of what follows a stretch is drawn, in lengths of the stretch.
_SHOWN_AHEAD = 3


@dataclass(frozen=True, eq=False)
class Hits:
    """Stretches that match a part or a line, nearest first.

    Each of the arrays has one value for each stretch, so its shape is `(len(hits),)`.

    Attributes:
        indices: The position in the collection of the path that each stretch lies in.
        starts: The position in that path of the stretch's first point.
        ends: The position of its last point, so the stretch is `X[i][start:end + 1]`.
        distances: How far each stretch is from what was looked for.
        reversed: Whether it runs the other way, which only `directed=False` allows.
    """

    indices: Indices
    starts: Indices
    ends: Indices
    distances: Floats
    reversed: AnyArray
    _items: Items = field(repr=False)
    # What was looked for, as a collection of one.
    _part: Items = field(repr=False)
    # The stretches, if they can start and end between points.
    _exact: Trajectories | None = field(default=None, repr=False)
    # The ids of the items, if they are sequences that were made from paths.
    _ids: AnyArray | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def ids(self) -> AnyArray:
        """The id of the path that each stretch lies in."""
        return (self._items.ids if self._ids is None else self._ids)[self.indices]

    @cached_property
    def paths(self) -> Any:
        """The stretches, with their paths' ids, times and attributes; or slices of strings."""
        return self._cut(self.starts, self.ends + 1) if self._exact is None else self._exact

    @cached_property
    def continuations(self) -> Any:
        """What came after each stretch, up to the end of its path.

        It starts at the stretch's last point, so it has one point if the path ended there. In a
        string it starts after the last token, and can be empty.
        """
        items = self._items
        if isinstance(items, Trajectories):
            return self._cut(self.ends, items.lengths[self.indices])
        return self._cut(self.ends + 1, np.array([len(item) for item in items[self.indices]]))

    def _cut(self, starts: Indices, stops: Indices) -> Any:
        items = self._items
        if isinstance(items, Trajectories):
            return items._stretches(self.indices, starts, stops)
        sliced = zip(items[self.indices], starts.tolist(), stops.tolist(), strict=True)
        return [item[start:stop] for item, start, stop in sliced]

    def _columns(self) -> dict[str, AnyArray]:
        from pathkin._write import with_attributes

        items = self._items
        ours = {"id": self.ids, "first": self.starts, "last": self.ends}
        ours |= {"distance": self.distances, "reversed": self.reversed}
        if not isinstance(items, Trajectories):
            return ours
        return with_attributes(ours | self.paths._spans(), self.paths.attributes, ["times"])

    def to_frame(self, *, backend: str | None = None) -> Any:
        """Make a frame with a row for each stretch.

        Its columns are `id`, the `first` and `last` points, `distance` and `reversed`. Then come
        the times of its `start` and `end`, if there are any, and the path's attributes.
        """
        from pathkin._write import make_frame

        return make_frame(self._columns(), backend)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the rows of `to_frame` to a file.

        Args:
            path: A .csv or .tsv file, or a .parquet, .gpkg or .geojson file, which also has each
                stretch as a line.
        """
        self._save(path)

    def _save(self, path: str | PathLike[str] | None) -> None:
        from pathkin._write import save

        if not isinstance(self._items, Trajectories) or not isinstance(self._part, Trajectories):
            return save(path, self._columns())
        inputs, times = self._items._files + self._part._files, self.paths._native.times
        return save(path, self._columns(), self.paths._lines(), inputs=inputs, times=times)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw what was looked for, the stretches, and the way that their paths went on."""
        from pathkin._plot.hits import draw_hits, draw_token_hits

        items, part = self._items, self._part
        if not isinstance(items, Trajectories) or not isinstance(part, Trajectories):
            lengths = np.array([len(item) for item in items[self.indices]])
            return draw_token_hits(self.ids, self.starts, self.ends, lengths, self.distances, ax)
        # A log can go on for months, so only the beginning of what follows is drawn.
        reach = self.ends + 1 + _SHOWN_AHEAD * (self.ends + 1 - self.starts)
        ahead = self._cut(self.ends, np.minimum(reach, items.lengths[self.indices]))
        lines = part._lines(), self.paths._lines(), ahead._lines()
        return draw_hits(*lines, self.ids, self.distances, ax)

    def __repr__(self) -> str:
        kind = "path" if isinstance(self._items, Trajectories) else "sequence"
        where = count_of(len(np.unique(self.indices)), kind)
        span = f", distance {self.distances[0]:.4g} to {self.distances[-1]:.4g}" if self else ""
        return f"<Hits: {count_of(len(self), 'hit')} in {where}{span}>"


def part_and_items(measure: Measure, name: str, part: Any, X: ItemsLike) -> tuple[Items, Items]:
    """What is looked for, as a collection of one, and what is looked through."""
    is_collection = isinstance(part, Trajectories) or is_frame(part)
    wanted, items = as_items(measure, part if is_collection else [part], X)
    if len(wanted) != 1:
        raise ValueError(f"{name} must be one path, not {len(wanted)}")
    return wanted, items
