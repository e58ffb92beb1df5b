"""Routes from more trips than fit in memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from os import fspath
from pathlib import Path
from threading import RLock
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pathkin import _core
from pathkin._arrays import Floats, Indices
from pathkin._items import as_items
from pathkin._job import Progress, start_job
from pathkin._measures import DTW
from pathkin._reference import Reference
from pathkin._routes import headline, nearest_routes
from pathkin._stream.hierarchy import as_parts, from_finest
from pathkin._stream.sources import FilePath
from pathkin._trajectories import PathsLike, Trajectories, as_collection, as_trajectories
from pathkin._wording import count_of

BLOCK_SIZE = 65_536


class RouteClusterer:
    """Finds routes among trips as they arrive, in memory that follows the number of routes.

    The routes do not depend on the sizes of the batches or on the number of threads. To continue a
    run into `out` that was stopped, push the same trips again from the start: those that were done
    are checked, but not searched for again. As a context manager, it closes itself. Calls from
    several threads take turns.

    Args:
        radius: The greatest gap from a trip to the medoid of its route, in the unit of the
            coordinates or in metres on the globe. `pathkin.routes` explains the gap.
        directed: Whether there and back are two routes.
        out: A new or empty folder for the result, or None for a temporary one.
        block_size: The number of trips that are clustered together. A stream with no more than this
            is clustered whole. Memory holds the outlines of a few times as many one-offs.
    """

    def __init__(
        self,
        *,
        radius: float,
        directed: bool = True,
        out: FilePath | None = None,
        block_size: int = BLOCK_SIZE,
        threads: int | None = None,
        progress: Progress = None,
    ) -> None:
        start_job(threads, progress)  # Checks them before the first push.
        self._core = _core.RouteClusterer(out, radius, directed, block_size)
        self._threads, self._progress, self._turn = threads, progress, RLock()
        # No paths, but with the reference that plain arrays are to take.
        self._earlier: list[Trajectories] = []

    @contextmanager
    def _job(self) -> Iterator[_core.Job]:
        with self._turn, start_job(self._threads, self._progress) as job:
            yield job

    @property
    def trip_count(self) -> int:
        """The trips taken so far. After an interrupted `push`, go on from this one."""
        with self._turn:
            return self._core.counts()[0]

    @property
    def route_count(self) -> int:
        """The routes opened so far, which is the number that the next new one will have."""
        with self._turn:
            return self._core.counts()[1]

    def push(self, paths: PathsLike) -> Indices:
        """Add some trips, and find each one's route so far. A bad batch is refused whole.

        A trip joins a route within the radius, or opens one if there is none. Routes are numbered
        as they open. `finish` can choose better medoids, so its labels may differ from these.

        Args:
            paths: One path for each trip, in the space of the earlier ones.

        Returns:
            The routes, of shape `(len(paths),)`.
        """
        with self._job() as job:
            given = as_collection(paths)
            if not isinstance(given, Trajectories):
                given = as_items(DTW(), given, *self._earlier)[0]
            trips = as_trajectories(given)
            routes = self._core.push(trips._native, job)
            if len(trips) and not self._earlier:
                self._earlier = [trips[:0]]
            return routes

    def snapshot(self) -> RouteHierarchy:
        """The hierarchy so far, in a temporary folder. The final result is not changed by it."""
        with self._job() as job:
            return RouteHierarchy(self._core.snapshot(job))

    def finish(self) -> RouteHierarchy:
        """End the stream. After a full disk or Ctrl-C, it can be called again."""
        with self._job() as job:
            return RouteHierarchy(self._core.finish(job))

    def close(self) -> None:
        """Stop without finishing. What has been done stays in `out`, for a later run."""
        with self._turn:
            self._core.close()

    def __repr__(self) -> str:
        return f"<RouteClusterer: {count_of(self.trip_count, 'trip')} taken>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass(frozen=True, eq=False, repr=False)
class RouteLevel:
    """The k medoids that together stand for every trip exactly once.

    The arrays are read-only, and have the shape `(k,)`.

    Attributes:
        weights: How many trips each medoid stands for.
        indices: Each medoid's position in the stream.
        radii: A gap from each medoid that none of its trips exceeds, in the unit of the radius. It
            is exact on the finest level.
        parents: Each medoid's position in the next coarser level, or -1 where there is none.
    """

    _core: _core.RouteHierarchy
    weights: NDArray[np.int64]
    indices: NDArray[np.int64]
    radii: Floats
    parents: NDArray[np.int32]

    @cached_property
    def medoids(self) -> Trajectories:
        """The medoids as they were pushed, with their positions in the stream as their ids."""
        return _paths_of(self._core, self.indices)

    def __len__(self) -> int:
        return len(self.weights)

    def __repr__(self) -> str:
        return f"<RouteLevel of {count_of(len(self), 'medoid')}>"


@dataclass(frozen=True, eq=False, repr=False)
class StreamedRoutes:
    """The k routes among a stream's n trips, as in `pathkin.Routes` but without the other trips.

    Attributes:
        labels: Each trip's route, of shape `(n,)`. Routes count from 0, the busiest first, and a
            one-off has -1.
        medoids: For each route, the position of the trip that stands for it, of shape `(k,)`.
        distances: Each trip's gap to its medoid, of shape `(n,)`. It is never over the radius, and
            is NaN for a one-off.
        paths: The medoids themselves.
        sizes: The number of trips in each route, of shape `(k,)`.
        params: `radius`, `min_trips` and `directed`, as they were given or chosen.
    """

    labels: Indices
    medoids: Indices
    distances: Floats
    paths: Trajectories
    sizes: Indices
    params: dict[str, Any]

    @property
    def k(self) -> int:
        """The number of routes."""
        return len(self.medoids)

    def predict(
        self, Y: PathsLike, *, threads: int | None = None, progress: Progress = None
    ) -> Indices:
        """Find the route of each new trip, which is the one with the nearest medoid.

        Args:
            Y: As in `Routes.predict`.

        Returns:
            The labels, of shape `(len(Y),)`. A trip with no medoid within the radius gets -1.
        """
        return nearest_routes(Y, self.paths, self.params, threads, progress)

    def __repr__(self) -> str:
        return f"<StreamedRoutes: {headline(self.sizes, len(self.labels))}>"


class RouteHierarchy:
    """Levels of medoids, mapped from a folder. `RouteClusterer.finish` and `load` give one.

    A pickle holds all its files, and opens into a temporary folder.

    Attributes:
        levels: The levels, finest first. The finest has the routes and the one-offs, in the order
            of their first trips. The last has one medoid.
        trip_count: The number of trips. The weights of a level sum to it.
        folder: Where the files are. A temporary folder lasts as long as this object.
        params: The options that it was made with.
    """

    def __init__(self, core: _core.RouteHierarchy) -> None:
        self._core = core
        self.levels: list[RouteLevel] = [RouteLevel(core, *arrays) for arrays in core.levels()]
        self.trip_count: int = core.trip_count
        self.folder: Path = core.folder
        names = ("radius", "directed", "block_size")
        self.params: dict[str, Any] = dict(zip(names, core.options, strict=True))

    @classmethod
    def load(cls, folder: FilePath) -> RouteHierarchy:
        """Map a finished hierarchy. No array takes up memory until it is used.

        Args:
            folder: The folder that a run was given as `out`.
        """
        return cls(_core.RouteHierarchy(folder))

    @classmethod
    def merge(
        cls,
        parts: Iterable[RouteHierarchy | FilePath],
        *,
        out: FilePath | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> RouteHierarchy:
        """The hierarchy of the trips of `parts`, joined end to end in that order.

        A route whose trips are all stored in its part is found anew, with those of the other parts.
        Any other keeps its medoid, so a road that is busy in two long parts can stay two routes.

        Args:
            parts: Hierarchies of one `radius` and `directed`, or their folders.
            out: A new or empty folder for the result, or None for a temporary one.
        """
        parts = as_parts(parts)
        cores = [part._core if isinstance(part, RouteHierarchy) else fspath(part) for part in parts]
        with start_job(threads, progress) as job:
            return cls(_core.RouteHierarchy.merge(cores, [], out, job))

    def labels(
        self, level: int = 0, *, threads: int | None = None, progress: Progress = None
    ) -> NDArray[np.int32]:
        """Find the medoid that stands for each trip on one level.

        Args:
            level: A position in `levels`, where 0 is the finest.

        Returns:
            Positions in that level, of shape `(trip_count,)`. The array for level 0 is mapped and
            read-only.
        """
        with start_job(threads, progress) as job:
            return self._core.labels(from_finest(level, self.levels), job)

    def routes(
        self, min_trips: int | None = None, *, threads: int | None = None, progress: Progress = None
    ) -> StreamedRoutes:
        """Number the finest level's routes from the busiest down, and leave out the one-offs.

        Args:
            min_trips: As in `routes`.
        """
        with start_job(threads, progress) as job:
            (labels, medoids, gaps, _), min_trips = self._core.routes(min_trips, job)
        radius, directed, _ = self._core.options
        params = {"radius": radius, "min_trips": min_trips, "directed": directed}
        paths = _paths_of(self._core, medoids)
        sizes = self.levels[0].weights[self.labels(progress=False)[medoids]].astype(np.intp)
        return StreamedRoutes(labels, medoids, gaps, paths, sizes, params)

    def __repr__(self) -> str:
        sizes = " > ".join(f"{len(level):,}" for level in self.levels)
        return f"<RouteHierarchy of {count_of(self.trip_count, 'trip')}: {sizes} medoids>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _hierarchy_of, (self._core.files(),)


def _paths_of(core: _core.RouteHierarchy, medoids: NDArray[np.integer[Any]]) -> Trajectories:
    return Trajectories._wrap(core.paths(medoids.tolist()), medoids, Reference(*core.reference))


def _hierarchy_of(files: list[tuple[str, bytes]]) -> RouteHierarchy:
    return RouteHierarchy(_core.RouteHierarchy.from_files(files))
