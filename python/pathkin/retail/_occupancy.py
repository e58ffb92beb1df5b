"""Where the shop is crowded, and where it is empty."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Floats
from pathkin._job import Progress, start_job
from pathkin._trajectories import PathsLike, as_trajectories
from pathkin.retail._congestion import Clock, Crowds, Period
from pathkin.retail._hours import DAYS
from pathkin.retail._store import Store, StoreLike
from pathkin.retail._visits import store_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Figures(NamedTuple):
    x: float
    y: float
    dwell: float
    visits: int


class Spot(_Figures):
    """A hot or a cold place on the floor. As a tuple, it is `x`, `y`, `dwell` and `visits`.

    Attributes:
        x, y: The centre of its cell.
        dwell: The mean seconds spent in that cell and in its neighbours.
        visits: The number of visits that reach the cell.
        zone: The name of the zone that it is in, or None.
    """

    zone: str | None = None

    def __repr__(self) -> str:
        return f"{super().__repr__().removesuffix(')')}, zone={self.zone!r})"


@dataclass(frozen=True, eq=False)
class Occupancy:
    """Maps of a floor, each of shape `(rows, columns)`, which start at the lowest y and x.

    Attributes:
        dwell: The seconds spent in each cell, summed over the visits.
        visits: The number of visits that reach each cell.
        most_present: The most visits that are in each cell at once.
        walkable: Whether each cell is inside the outline and off the shelves. With no outline,
            whether any visit reaches it.
        x_edges, y_edges: The borders of the columns and of the rows, in the log's coordinates.
        cell: The side of a cell.
        unplaced: The seconds that are in no cell: long silences, and time off the map.
        hot_spots: The places with the most dwell around them, the hottest first. No spot is at a
            door, at the tills, or on floor that no visit reached.
        cold_spots: The walkable places with the least, the coldest first. If there are shelves,
            they are in front of them.
        store: The shop that was mapped.
        geographic: Whether the coordinates are (lon, lat) in degrees.
    """

    dwell: Floats
    visits: AnyArray
    most_present: AnyArray
    walkable: AnyArray
    x_edges: Floats
    y_edges: Floats
    cell: float
    unplaced: float
    hot_spots: list[Spot]
    cold_spots: list[Spot]
    store: Store
    geographic: bool
    _crowds: Crowds

    def to_frame(self, *, backend: str | None = None) -> Any:
        """Make a frame with a row for each cell.

        Its columns are the centre's `x` and `y`, `dwell`, `visits`, `walkable` and `most_present`.
        """
        from pathkin._write import make_frame

        x, y = np.meshgrid(*((e[:-1] + e[1:]) / 2 for e in (self.x_edges, self.y_edges)))
        maps = {"dwell": self.dwell, "visits": self.visits, "walkable": self.walkable}
        maps["most_present"] = self.most_present
        return make_frame({k: v.flatten() for k, v in ({"x": x, "y": y} | maps).items()}, backend)

    def congestion(self, by: Period = "hour", *, backend: str | None = None) -> Any:
        """Make a frame of how crowded the whole floor is, with a row for each period.

        Each row has the period's `dwell` in seconds, and the `mean_present` and `most_present`.

        Args:
            by: The periods of the local clock: "hour", "weekday" or "weekday_hour".
        """
        from pathkin._write import make_frame

        return make_frame(self._crowds.columns(by), backend)

    def plot(
        self, ax: Axes | None = None, *, of: Literal["dwell", "visits", "congestion"] = "dwell"
    ) -> Axes:
        """Draw a heat map over the floor plan.

        Args:
            of: "dwell", which also marks the hot and cold spots, "visits", or "congestion" for the
                most present at once.
        """
        from pathkin._plot.retail import draw_occupancy

        maps = {"dwell": self.dwell, "visits": self.visits, "congestion": self.most_present}
        if of not in maps:
            raise ValueError(f"of must be one of {', '.join(maps)}, not {of!r}")
        spots = (self.hot_spots, self.cold_spots) if of == "dwell" else ([], [])
        edges = self.x_edges, self.y_edges
        return draw_occupancy(maps[of], of, edges, spots, vars(self.store), self.geographic, ax)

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
    hours: Iterable[int] | None = None,
    weekdays: Iterable[str] | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Occupancy:
    """Map dwell, distinct visits and congestion, over the shop's outline or else over all fixes.

    The time between two fixes is spread along the line between them.

    Args:
        T: The visits, or any paths with times.
        store: A `Store` or its file, for the outline and the shelves. By default it is the one that
            the visits know.
        cell: The side of a cell, in the log's unit or in metres on the globe. By default it is a
            round number near a sixtieth of the diagonal.
        max_gap: A silence of more seconds than this counts nowhere.
        spots: The most hot spots to name, and the most cold ones.
        hours: Map only these hours of the local day, from 0 to 23.
        weekdays: Map only these days, from "mon" to "sun".
    """
    paths = as_trajectories(T)
    store = store_of(paths, store)
    options = {"cell": cell, "max_gap": max_gap, "spots": spots}
    clock = Clock.of(paths, store)
    if weekdays is not None:
        clock.require_dates()
    during = None
    if hours is not None or weekdays is not None:
        chosen = _chosen("weekdays", weekdays, DAYS), _chosen("hours", hours, range(24))
        during = np.outer(*chosen).ravel().tolist()
    shop, offsets = store._native(), clock.offsets(paths)
    with start_job(threads, progress) as job:
        found = _core.occupancy(paths._native, shop, during, offsets, options, job)
    x_edges, y_edges = found.pop("edges")
    for name in ("dwell", "visits", "most_present", "walkable"):
        found[name] = found[name].reshape(len(y_edges) - 1, -1)
    for name in ("hot_spots", "cold_spots"):
        found[name] = [_spot(store, *spot) for spot in found[name]]
    for name in ("visits", "most_present"):
        found[name] = found[name].astype(np.intp)
    found["_crowds"] = Crowds.of(found.pop("crowds"), clock)
    found |= {"x_edges": x_edges, "y_edges": y_edges}
    return Occupancy(**found, store=store, geographic=paths.geographic)


def _chosen(name: str, given: Any, known: Sequence[Any]) -> list[bool]:
    """Whether each of the `known` values is given. With none given, all are."""
    if given is None:
        return [True] * len(known)
    values = [given] if np.isscalar(given) else list(given)
    if unknown := [value for value in values if value not in known]:
        raise ValueError(f"{name} must be from {known[0]!r} to {known[-1]!r}, not {unknown[0]!r}")
    return [each in values for each in known]


def _spot(store: Store, centre: list[float], dwell: float, visits: int, zone: int | None) -> Spot:
    spot = Spot(centre[0], centre[1], dwell, visits)
    spot.zone = None if zone is None else list(store.zones)[zone]
    return spot
