"""The routes among trips that are on disk."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from pathkin import _write
from pathkin._arrays import AnyArray, Indices
from pathkin._groups import owner_numbers, summary_table
from pathkin._job import start_job
from pathkin._large_logs.stored import StoredTrips
from pathkin._palette import PALETTE
from pathkin._route_stream import RouteClusterer
from pathkin._routes import Routes, find_routes, headline, most_prominent
from pathkin._scratch import temporary_folder


@dataclass(frozen=True, eq=False, repr=False)
class RoutesOfSome(Routes):
    """Some of the trips, beside the figures of all. A medoid that is not among them is -1.

    It has no outlier scores, which would need every trip at hand.
    """

    _all: StoredRoutes = field(kw_only=True)

    @cached_property
    def _summary(self) -> dict[str, AnyArray]:
        return self._all.summary

    @property
    def _counts(self) -> tuple[int, int]:
        return len(self._all.labels), int(np.count_nonzero(self._all.labels < 0))

    def _headline(self) -> str:
        return headline(self._summary["trips"], len(self._all.labels))

    @property
    def _scores(self) -> dict[str, AnyArray]:
        return {}


class StoredRoutes:
    """What one pass of a `RouteClusterer` finds. With no radius, a sample of the trips gives it."""

    def __init__(
        self,
        trips: StoredTrips,
        radius: float | None,
        min_trips: int | None,
        directed: bool,
        threads: int | None,
    ) -> None:
        self._trips, self._threads = trips, threads

        def of_sample() -> Routes:
            return find_routes(trips[trips.sample()], radius, min_trips, directed, threads, False)

        if radius is None:
            radius = of_sample().params["radius"]
        lengths, durations = [], []
        with (
            temporary_folder() as out,
            RouteClusterer(radius=radius, directed=directed, out=out, threads=threads) as clusterer,
            start_job(threads, None) as job,
        ):
            for batch in trips.batches():
                clusterer.push(paths := trips[batch])
                lengths.append(paths.travelled)
                durations += [] if paths.durations is None else [paths.durations]
                job.advance(len(batch), len(trips) - 1 - int(batch[-1]))
            found = clusterer.finish().routes(min_trips=min_trips)
            groups, self._params = (found.labels, found.medoids, found.distances), found.params
            # Its files are mapped, and Windows would not remove them.
            del found
        self.labels, self.medoids, self.distances = groups
        self._suggested_radius = None if len(self.medoids) else of_sample().suggested_radius

        names = trips.attributes.get("owner")
        owners = trips.owners if names is None else owner_numbers(names)[trips.owners]
        measures = np.concatenate(lengths), np.concatenate(durations) if durations else None
        self.summary = summary_table("route", *measures, groups, owners, trips.ids_of(self.medoids))

    def sample(self) -> Routes:
        """Enough trips for a picture or a map, with the medoids of the main routes."""
        return self._of(
            self._trips.sample(self.medoids[most_prominent(self.summary)], len(PALETTE))
        )

    def _of(self, indices: Indices) -> Routes:
        """`indices` are in order."""
        places = np.searchsorted(indices, self.medoids).clip(max=len(indices) - 1)
        medoids = np.where(indices[places] == self.medoids, places, -1)
        paths = self._trips[indices]
        groups = (self.labels[indices], medoids, self.distances[indices])
        return RoutesOfSome(
            *groups,
            paths.ids,
            self._params,
            paths,
            _threads=self._threads,
            suggested_radius=self._suggested_radius,
            _all=self,
        )

    def _save(self, path: Path | None) -> None:
        def rows_of(indices: Indices) -> _write.Batch:
            some = self._of(indices)
            return _write.Batch(some._columns(), some._given_paths()._lines())

        self._trips.save_rows(path, rows_of)

    def _save_summary(self, path: Path) -> None:
        def rows_of(medoids: Indices) -> _write.Batch:
            columns = {name: each[self.labels[medoids]] for name, each in self.summary.items()}
            return _write.Batch(columns, self._trips[medoids]._lines())

        self._trips.save_rows(path, rows_of, self.medoids)
