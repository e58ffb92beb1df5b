"""Where the shop is crowded, and where it is empty."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Floats
from pathkin._job import Progress, start_job
from pathkin._trajectories import PathsLike, as_trajectories
from pathkin.retail._store import Store, StoreLike
from pathkin.retail._visits import store_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Spot(NamedTuple):
    """A cell's centre, the mean seconds in it and its walkable neighbours, and its visits."""

    x: float
    y: float
    dwell: float
    visits: int


@dataclass(frozen=True, eq=False)
class Occupancy:
    """Maps of a floor, indexed `[row, column]` from the lowest y and x.

    Attributes:
        dwell: The seconds spent in each cell, summed over the visits.
        visits: The number of visits that reach each cell.
        walkable: Whether each cell is inside the outline and off the shelves. With no outline,
            whether any visit reaches it.
        x_edges, y_edges: The borders of the columns and the rows.
        cell: The side of a cell.
        unplaced: The seconds that are in no cell: long silences, and time off the map.
        hot_spots: The places with the most dwell around them, the hottest first.
        cold_spots: The walkable places with the least, the coldest first. If there are shelves,
            they are in front of them.
    """

    dwell: Floats
    visits: AnyArray
    walkable: AnyArray
    x_edges: Floats
    y_edges: Floats
    cell: float
    unplaced: float
    hot_spots: list[Spot]
    cold_spots: list[Spot]
    store: Store
    geographic: bool

    def to_frame(self, *, backend: str | None = None) -> Any:
        """One row a cell: its centre `x` and `y`, `dwell`, `visits` and `walkable`."""
        from pathkin._write import make_frame

        x, y = np.meshgrid(*((e[:-1] + e[1:]) / 2 for e in (self.x_edges, self.y_edges)))
        maps = {"dwell": self.dwell, "visits": self.visits, "walkable": self.walkable}
        return make_frame({k: v.flatten() for k, v in ({"x": x, "y": y} | maps).items()}, backend)

    def plot(self, ax: Axes | None = None, *, of: Literal["dwell", "visits"] = "dwell") -> Axes:
        """Draw a heat map over the floor plan; that of dwell has the hot and cold spots."""
        from pathkin._plot.retail import draw_occupancy

        if of not in ("dwell", "visits"):
            raise ValueError(f'of must be "dwell" or "visits", not {of!r}')
        values = self.dwell / 60 if of == "dwell" else self.visits
        spots = (self.hot_spots, self.cold_spots) if of == "dwell" else None
        edges = self.x_edges, self.y_edges
        return draw_occupancy(values, edges, spots, vars(self.store), self.geographic, ax)

    def __repr__(self) -> str:
        rows, columns = self.dwell.shape
        hottest = "".join(f", hottest at ({x:.8g}, {y:.8g})" for x, y, *_ in self.hot_spots[:1])
        hours = f"{self.dwell.sum() / 3600:,.1f} hours"
        return f"<Occupancy: {hours} in {columns} x {rows} cells of {self.cell:g}{hottest}>"


def occupancy(
    T: PathsLike,
    store: StoreLike = None,
    *,
    cell: float | None = None,
    max_gap: float = 300,
    spots: int = 5,
    threads: int | None = None,
    progress: Progress = None,
) -> Occupancy:
    """Map dwell time and distinct visits, over the shop's outline or else over all the fixes.

    The time between two fixes is spread along the line between them.

    Args:
        store: For its outline and shelves. By default, the one that the visits know.
        cell: The side of a cell. By default a round number near a sixtieth of the diagonal.
        max_gap: A longer silence counts nowhere.
        spots: The most hot spots to name, and the most cold ones.
    """
    paths = as_trajectories(T)
    store = store_of(paths, store)
    options = {"cell": cell, "max_gap": max_gap, "spots": spots}
    with start_job(threads, progress) as job:
        found = _core.occupancy(paths._native, store._native(), options, job)
    x_edges, y_edges = found.pop("edges")
    for name in ("dwell", "visits", "walkable"):
        found[name] = found[name].reshape(len(y_edges) - 1, -1)
    for name in ("hot_spots", "cold_spots"):
        found[name] = [Spot(*spot) for spot in found[name]]
    found["visits"] = found["visits"].astype(np.intp)
    found |= {"x_edges": x_edges, "y_edges": y_edges}
    return Occupancy(**found, store=store, geographic=paths.geographic)
