"""Who was in which zone, and when."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Duration, Floats, Indices, in_seconds
from pathkin._job import Progress, start_job
from pathkin._reference import LON_LAT
from pathkin._trajectories import PathsLike, Trajectories, as_trajectories
from pathkin._wording import count_of, notify
from pathkin._write import make_frame, save, with_attributes
from pathkin._write.columns import objects
from pathkin.retail._areas import ZonesLike
from pathkin.retail._congestion import Clock, Crowds, Period
from pathkin.retail._store import Store, StoreLike
from pathkin.retail._visits import Visits, store_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type Columns = dict[str, AnyArray]


@dataclass(frozen=True, eq=False)
class Stays:
    """The stays of some visits in named zones. Durations are seconds.

    Attributes:
        zones: The names of the zones, in the order in which they were given.
        sequences: Each visit's zones in order, as tokens for `Edit` and `LCSS`. Stays in one zone
            with no other between them count once.
        transitions: How often one zone follows another in `sequences`, as a square matrix that is
            indexed `[from, to]`.
        queue: Each visit's time at the cashier, or NaN if it had no stay there.
        unzoned: The time of all visits that is in no stay and no gap.
        unplaced: The time in gaps. With `unzoned` and the stays, it adds up to the visits.
        visits: The visits as they were given.
        params: The options, with the values that were chosen from the data.
        store: The shop, with the zones that were used.
    """

    zones: list[str]
    sequences: list[list[str]]
    transitions: Indices
    queue: Floats
    unzoned: float
    unplaced: float
    visits: Trajectories
    store: Store
    params: dict[str, Any]
    # `visit` and `zone` as positions, and `start` and `end` as plain times.
    _stays: Columns
    # A row a zone: its visits, their dwell, and its median.
    _totals: Floats
    _crowds: Crowds
    _queue_crowds: Crowds

    def to_frame(self, *, backend: str | None = None) -> Any:
        """Make a frame with a row for each stay.

        Its columns are the `visit`'s id, the `zone`, `start` and `end`, and the visit's attributes.
        """
        return make_frame(self._columns(), backend)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rows of `to_frame` to a file.

        Args:
            path: A .csv, .tsv or .parquet file.
        """
        save(path, self._columns(), inputs=self.visits._files)

    def summary(self, *, backend: str | None = None) -> Any:
        """Make a frame with a row for each zone.

        `visits` stay in it, which is a share `reach` of all. `dwell` is their time in it together,
        and `median_dwell` that of one of them. It held `most_present` at once, first at the time
        `busiest`. It is the `first` zone of so many visits, and the `last` of so many.
        """
        return make_frame(self._zone_columns(), backend)

    def by_visit(self, *, backend: str | None = None) -> Any:
        """Make a frame with a row for each visit.

        Its columns are the `visit`'s id, its `first` and `last` zone, the number of its `zones`,
        its `dwell` in them, its time in the `queue`, and its attributes.
        """
        return make_frame(self._visit_columns(), backend)

    def moves(self, *, backend: str | None = None) -> Any:
        """Make a frame of the moves between zones, the commonest first: `from`, `to`, `count`."""
        return make_frame(self._move_columns(), backend)

    def congestion(self, by: Period = "hour", *, backend: str | None = None) -> Any:
        """Make a frame of how crowded the zones are, with a row for each zone and period.

        Each row has the `dwell` in seconds, and the `mean_present` and `most_present`.

        Args:
            by: As in `Occupancy.congestion`.
        """
        return make_frame(self._congestion_columns(by), backend)

    def plot(
        self, ax: Axes | None = None, *, of: Literal["dwell", "reach", "congestion"] = "dwell"
    ) -> Axes:
        """Draw the zones, each shaded by one of its figures.

        Args:
            of: "dwell", "reach", or "congestion" for the most present at once.
        """
        from pathkin._plot.retail import draw_zones

        figures = {"dwell": "dwell", "reach": "reach", "congestion": "most_present"}
        if of not in figures:
            raise ValueError(f"of must be one of {', '.join(figures)}, not {of!r}")
        values = self._zone_columns()[figures[of]]
        return draw_zones(values, of, vars(self.store), self.visits.geographic, ax)

    def _columns(self) -> Columns:
        stays, as_given = self._stays, self.visits._reference.as_given
        columns = {
            "visit": self.visits.ids[stays["visit"]],
            "zone": objects(self.zones)[stays["zone"]],
            "start": as_given(stays["start"]),
            "end": as_given(stays["end"]),
        }
        attributes = self.visits.attributes.items()
        return with_attributes(columns, {name: each[stays["visit"]] for name, each in attributes})

    def _zone_columns(self) -> Columns:
        visits, dwell, median_dwell = self._totals.T
        first, last = (np.bincount(ends + 1, minlength=len(visits) + 1) for ends in self._ends())
        return {
            "zone": objects(self.zones),
            "visits": visits.astype(np.intp),
            "reach": visits / len(self.visits),
            "dwell": dwell,
            "median_dwell": median_dwell,
            "most_present": self._crowds.peaks,
            "busiest": self.visits._reference.as_given(self._crowds.busiest),
            "first": first[1:],
            "last": last[1:],
        }

    def _visit_columns(self) -> Columns:
        stays, names = self._stays, objects([*self.zones, None])
        first, last = self._ends()
        columns = {
            "visit": self.visits.ids,
            "first": names[first],
            "last": names[last],
            "zones": np.array([len(set(zones)) for zones in self.sequences]),
            "dwell": np.bincount(stays["visit"], stays["end"] - stays["start"], len(self.visits)),
            "queue": self.queue,
        }
        return with_attributes(columns, self.visits.attributes)

    def _move_columns(self) -> Columns:
        names, moves = objects(self.zones), np.argwhere(self.transitions)
        counts = self.transitions[*moves.T]
        order = np.argsort(-counts, kind="stable")
        left, entered = names[moves[order]].T
        return {"from": left, "to": entered, "count": counts[order]}

    def _congestion_columns(self, by: Period) -> Columns:
        return self._crowds.columns(by, objects(self.zones))

    def _ends(self) -> Indices:
        """The first zone of each visit and its last, or -1."""
        numbers = {name: number for number, name in enumerate(self.zones)}
        ends = [
            (numbers[each[0]], numbers[each[-1]]) if each else (-1, -1) for each in self.sequences
        ]
        return np.array(ends, np.intp).T

    def _summary(self) -> str:
        stays, visits = count_of(len(self._stays["zone"]), "stay"), len(self.visits)
        zones = f"{np.count_nonzero(self._totals[:, 0]):,} of {count_of(len(self.zones), 'zone')}"
        nowhere = f"; {self.sequences.count([]):,} had none" * ([] in self.sequences)
        return f"{stays} in {zones}, by {count_of(visits, 'visit')}{nowhere}"

    def __repr__(self) -> str:
        return f"<Stays: {self._summary()}>"


def zone_stays(
    visits: PathsLike,
    store: StoreLike | ZonesLike = None,
    *,
    min_dwell: Duration | None = None,
    tolerance: float | None = None,
    max_gap: Duration | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Stays:
    """Find when visits, or any paths with times, were in each of some named zones.

    A point on an edge that two zones share is in the one that was given first. Durations are
    seconds or a `timedelta`.

    Args:
        visits: The visits, or any paths with times.
        store: A `Store` or its file, or the zones alone: a mapping from names to corners or to
            shapely's polygons, or a GeoDataFrame. By default, the store that the visits know.
        min_dwell: A briefer time in a zone is no stay, and a briefer absence does not end one. By
            default it is one and a half times the usual time between fixes.
        tolerance: How far beyond an edge a mover must go to have crossed it, in the log's unit or
            in metres on the globe. By default it follows the log's noise.
        max_gap: A longer silence ends a stay, and counts nowhere. By default it is the one that
            split the visits, or else it follows the rate of the log.
    """
    paths = as_trajectories(visits)
    shop = _with_zones(paths, store)
    if max_gap is None and isinstance(paths, Visits):
        max_gap = paths.params.get("max_gap")
    options = {"min_dwell": in_seconds(min_dwell), "max_gap": in_seconds(max_gap)}
    options["tolerance"] = tolerance
    clock, zones = Clock.of(paths, shop), list(shop.zones)
    with start_job(threads, progress) as job:
        found = _core.zone_stays(paths._native, shop._native(), clock.offsets(paths), options, job)
    if zones and not any(found["sequences"]):
        notify("no path stays in any zone: check that the zones have the log's coordinates")
    return Stays(
        zones=zones,
        sequences=[[zones[zone] for zone in sequence] for sequence in found["sequences"]],
        transitions=found["transitions"].reshape(len(zones), len(zones)),
        queue=found["queue"],
        unzoned=found["unzoned"],
        unplaced=found["unplaced"],
        visits=paths,
        store=shop,
        params={name: found[name] for name in options},
        _stays=found["stays"],
        _totals=np.array(found["totals"], float).reshape(-1, 3),
        _crowds=Crowds.of(found["crowds"], clock),
        _queue_crowds=Crowds.of(found["queue_crowds"], clock),
    )


def _with_zones(paths: Trajectories, given: StoreLike | ZonesLike) -> Store:
    """The store that is given, or the one that the paths know with the zones that are given."""
    if hasattr(given, "to_crs"):
        table: Any = given
        system = LON_LAT if paths.geographic else paths.crs
        zones = table.to_crs(system) if system and table.crs else table
        return replace(store_of(paths, None), zones=zones)
    if isinstance(given, Mapping):
        return replace(store_of(paths, None), zones=given)
    return store_of(paths, given)
