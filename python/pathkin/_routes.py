"""The routes that are travelled again and again, and mean paths."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Indices
from pathkin._groups import Groups
from pathkin._items import as_items
from pathkin._job import Progress, start_job
from pathkin._measures import DTW
from pathkin._palette import PALETTE
from pathkin._trajectories import PathsLike, as_trajectories
from pathkin._trajectory import Trajectory
from pathkin._wording import count_of, notify

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Routes(Groups):
    """The k routes among n trips, as `routes` found them.

    Gaps and the radius are in the unit of the coordinates, or in metres on the globe.

    Attributes:
        labels: Each trip's route, of shape `(n,)`. Routes count from 0, the busiest first, and a
            one-off has -1.
        medoids: For each route, the position of the trip that stands for it, of shape `(k,)`.
        distances: Each trip's gap to its medoid, of shape `(n,)`. It is never over the radius, and
            is NaN for a one-off.
        ids: Each trip's id, of shape `(n,)`.
        params: `radius`, `min_trips` and `directed`, as they were given or chosen.
        suggested_radius: If there is no route, a radius that finds some.
    """

    _NOUN = "route"

    suggested_radius: float | None = field(default=None, kw_only=True)

    def predict(
        self, Y: PathsLike, *, threads: int | None = None, progress: Progress = None
    ) -> Indices:
        """Find the route of each new trip, which is the one with the nearest medoid.

        Args:
            Y: The new trips, in the space of the old ones.

        Returns:
            The labels, of shape `(len(Y),)`. A trip with no medoid within the radius gets -1.
        """
        return nearest_routes(Y, self._given_paths()[self.medoids], self.params, threads, progress)

    @property
    def _scores(self) -> dict[str, AnyArray]:
        return {"outlier_score": self.outlier_scores}

    def _details(self) -> dict[str, AnyArray]:
        return {**self._scores, **self._measures}

    def _hover(self) -> dict[str, AnyArray]:
        return {**self._measures, "gap": self.distances, **self._scores}

    @property
    def _prominent(self) -> Indices:
        return most_prominent(self._summary)

    def _save_summary(self, path: Path) -> None:
        from pathkin._write import save

        save(path, self._summary, self._given_paths()[self.medoids]._lines())

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw all trips, with the busiest and the most travelled routes bold and named."""
        from pathkin._plot.routes import draw_routes

        captions = {int(route): self._caption(route) for route in self._prominent[: len(PALETTE)]}
        lines, titles = self._given_paths()._lines(), (self._headline(), self._rule())
        return draw_routes(lines, self.labels, self.medoids, captions, titles, self._directed, ax)

    def _caption(self, route: int) -> str:
        """Such as "31 trips, 4.2 km, 12 min"."""
        summary, reference = self._summary, self._given_paths()._reference
        length, duration = (summary[name][route] for name in ("length", "duration"))
        parts = [count_of(summary["trips"][route], "trip"), reference.in_words("length", length)]
        parts[1] += "" if reference.in_degrees else " long"
        # Times that are plain numbers may be in any unit.
        if reference.dated and not np.isnan(duration):
            parts.append(reference.in_words("duration", duration))
        return ", ".join(parts)

    def _in_words(self, radius: float) -> str:
        return self._given_paths()._reference.in_words("radius", radius)

    def _headline(self) -> str:
        return headline(self.sizes, len(self.labels))

    def _rule(self) -> str:
        least, radius = self.params["min_trips"], self._in_words(self.params["radius"])
        rule = f"A route is {count_of(least, 'trip')} or more within {radius} of a typical one"
        if self.suggested_radius is not None:
            return f"{rule}; a radius of {self._in_words(self.suggested_radius)} finds some"
        return rule + ("" if self._directed else ", in either direction")

    def _verdict(self) -> str:
        return "; ".join(text[0].lower() + text[1:] for text in (self._headline(), self._rule()))

    def __repr__(self) -> str:
        return f"<Routes: {self._verdict()}>"


def headline(sizes: Indices, count: int) -> str:
    """Such as "3 routes carry 40% of 200 trips"."""
    trips = count_of(count, "trip")
    if not len(sizes):
        return f"No repeated route among {trips}"
    verb, percent = "carries" if len(sizes) == 1 else "carry", 100 * sizes.sum() // count
    return f"{count_of(len(sizes), 'route')} {verb} {percent}% of {trips}"


def nearest_routes(
    Y: PathsLike, paths: PathsLike, params: dict[str, Any], threads: int | None, progress: Progress
) -> Indices:
    """For each of `Y`, the nearest of the medoids `paths`; -1 if none is within the radius."""
    trips, medoids = (as_trajectories(each)._native for each in as_items(DTW(), Y, paths))
    with start_job(threads, progress) as job:
        return _core.assign_routes(trips, medoids, params["radius"], params["directed"], job)


def most_prominent(summary: dict[str, AnyArray]) -> Indices:
    """The busiest route and those with the most distance travelled, or short hops would lead."""
    travel = summary["trips"] * summary["length"]
    travel[:1] = np.inf
    is_minor = np.ones(len(travel), bool)
    is_minor[np.argsort(-travel, kind="stable")[: len(PALETTE)]] = False
    return np.argsort(is_minor, kind="stable")


def routes(
    X: PathsLike,
    *,
    radius: float | None = None,
    min_trips: int | None = None,
    directed: bool = True,
    threads: int | None = None,
    progress: Progress = None,
) -> Routes:
    """Find the routes that are travelled again and again, and leave out the one-offs.

    Trips are compared by their gap, which is about the mean distance between them: two parallel
    lines that are 100 m apart have a gap of 100 m. Speed, sampling rate and jitter while standing
    do not count. It holds no matrix, and gives the same result on any number of threads.

    Args:
        X: One path for each trip, so cut a raw log with `trips` first.
        radius: The greatest gap from a trip to the medoid of its route, in the data's unit or in
            metres on the globe. By default it is 7% of a usual trip's extent, and if that finds no
            route, a warning suggests another.
        min_trips: The fewest trips that make a route. By default it is 2 among up to 10 trips, 3
            among up to 100, and so on.
        directed: Whether there and back are two routes.
    """
    found = find_routes(X, radius, min_trips, directed, threads, progress)
    if radius is None and not found.k:
        notify(found._verdict())
    return found


def find_routes(
    X: PathsLike,
    radius: float | None,
    min_trips: int | None,
    directed: bool,
    threads: int | None,
    progress: Progress,
) -> Routes:
    """`routes` without its warning."""
    trips = as_trajectories(X)
    with start_job(threads, progress) as job:
        found = _core.routes(trips._native, radius, min_trips, directed, job)
    (labels, medoids, gaps, _), radius, min_trips, wider = found
    params = {"radius": radius, "min_trips": min_trips, "directed": directed}
    return Routes(
        labels, medoids, gaps, trips.ids, params, trips, _threads=threads, suggested_radius=wider
    )


def average(
    X: PathsLike,
    *,
    points: int = 32,
    directed: bool = True,
    threads: int | None = None,
    progress: Progress = None,
) -> Trajectory:
    """Find the mean of some paths, by DTW barycentre averaging (DBA).

    The paths are resampled by length and aligned, so their corners are averaged with corners and
    not cut. Geographic paths are averaged on the sphere.

    Args:
        X: The paths.
        points: The number of points in the mean.
        directed: With False, each path is first turned to run as the first one does.

    Returns:
        One path, of shape `(points, d)`.
    """
    paths = as_trajectories(X)
    with start_job(threads, progress) as job:
        mean = _core.average(paths._native, points, directed, job)
    return paths._wrap(mean, range(1), paths._reference, files=paths._files)[0]
