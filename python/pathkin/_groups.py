"""What clusters and routes can both tell of their paths."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._job import start_job
from pathkin._trajectories import Trajectories
from pathkin._trajectory import Origin

if TYPE_CHECKING:
    from pathkin._write import Map


@dataclass(frozen=True, eq=False)
class Groups(ABC):
    """Items in groups, each with a medoid. `Clustering` and `Routes` describe the attributes."""

    _NOUN: ClassVar[str] = "cluster"

    labels: Indices
    medoids: Indices
    distances: Floats
    ids: AnyArray
    params: dict[str, Any]
    # The items as they were given, if they are paths.
    _paths: Trajectories | None = field(default=None, repr=False)
    # What the paths brought, where their points stay on a cluster.
    _origin: Origin | None = field(default=None, repr=False, kw_only=True)
    # For what is worked out on first use.
    _threads: int | None = field(default=None, repr=False, kw_only=True)

    @property
    def k(self) -> int:
        """The number of groups."""
        return len(self.medoids)

    @property
    def sizes(self) -> Indices:
        """The number of items in each group, of shape `(k,)`."""
        return np.bincount(self.labels[self.labels >= 0], minlength=self.k)

    @cached_property
    def outlier_scores(self) -> Floats:
        """Each path's mean gap to the five that are nearest to it. Higher is odder.

        The shape is `(n,)`, and the gap is the distance that `routes` uses.
        """
        with start_job(self._threads, None) as job:
            return _core.outlier_scores(self._compared_paths()._native, self._directed, job)

    @cached_property
    def averages(self) -> Trajectories:
        """The mean path of each group, with 32 points, as `pathkin.average` makes it."""
        paths, groups = self._compared_paths(), (self.labels, self.medoids, self.distances)
        with start_job(self._threads, None) as job:
            means = _core.averages(paths._native, groups, self._directed, job)
        return Trajectories._wrap(means, range(self.k), paths._reference, files=paths._files)

    def summary(self, *, backend: str | None = None) -> Any:
        """Make a frame with a row for each group.

        After the group's number come `trips`, their `share` of all paths, how many `owners` made
        them, their median `length` and `duration`, their `spread` (the mean distance to the
        medoid), and the id of the `medoid`. Paths that have no `owner` attribute each count as one.
        """
        from pathkin._write import make_frame

        return make_frame(self._summary, backend)

    @cached_property
    def _summary(self) -> dict[str, AnyArray]:
        paths, groups = self._given_paths(), (self.labels, self.medoids, self.distances)
        owners = owner_numbers(paths.attributes.get("owner", np.arange(len(paths))))
        lengths, durations = self._measures["length"], self._measures.get("duration")
        return summary_table(self._NOUN, lengths, durations, groups, owners, self.ids[self.medoids])

    def to_frame(self, *, backend: str | None = None) -> Any:
        """Make a frame with a row for each item.

        Its columns are `id`, the item's `cluster` or `route`, `is_medoid`, `distance`, and the
        paths' attributes. Routes also give `outlier_score` and `length`, and with times `duration`,
        `start` and `end`.
        """
        from pathkin._write import make_frame

        return make_frame(self._columns(), backend)

    def to_geopandas(self) -> Any:
        """Make a GeoDataFrame of the rows of `to_frame`, with each path as it was given."""
        from pathkin._write import make_geoframe

        return make_geoframe(self._columns(), self._given_paths()._lines())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the rows of `to_frame`, or the map of `explore`, to a file.

        Args:
            path: A .csv or .tsv file gets the rows. In a .parquet, .gpkg or .geojson file, each row
                also has its path, as it was given, for its geometry. An .html file gets the map.
        """
        self._save(path)

    def _save(self, path: str | PathLike[str] | None) -> None:
        from pathkin._write import save

        if self._paths is None:
            return save(path, self._columns(), inputs=self._origin.files if self._origin else ())
        lines, inputs = self._paths._lines(), self._paths._files
        return save(path, self._columns(), lines, inputs=inputs, page=self.explore)

    def _columns(self) -> dict[str, AnyArray]:
        from pathkin._write import with_attributes

        columns = {
            "id": self.ids,
            self._NOUN: self.labels,
            "is_medoid": np.isin(np.arange(len(self.labels)), self.medoids),
            "distance": self.distances,
            **self._details(),
        }
        brought = self._origin if self._paths is None else self._paths
        return with_attributes(columns, {} if brought is None else brought.attributes)

    def _details(self) -> dict[str, AnyArray]:
        return {}

    def explore(self, *, tiles: str | None = None) -> Map:
        """Make a map to pan, zoom, hover over and filter, which a notebook shows.

        Args:
            tiles: The address of street tiles, with `{z}`, `{x}` and `{y}` in it, in place of
                OpenStreetMap's. No tile is fetched until the viewer switches them on.
        """
        from pathkin._write import explore, with_attributes

        paths = self._given_paths()
        columns = {"id": self.ids, **self._hover()}
        listed = ["trips", "share", "length"] + ["duration"] * ("duration" in self._measures)
        return explore(
            paths._lines(),
            self.labels,
            self.medoids,
            columns=with_attributes(columns, paths.attributes),
            summary={name: self._summary[name] for name in listed},
            order=self._prominent,
            counts=self._counts,
            title=self._headline(),
            noun=self._NOUN,
            inputs=paths._files,
            tiles=tiles,
        )

    @cached_property
    def _measures(self) -> dict[str, AnyArray]:
        """Each path's length and times, which the table and the map both show."""
        paths = self._given_paths()
        durations = {} if (seconds := paths.durations) is None else {"duration": seconds}
        return {"length": paths.travelled, **durations, **paths._spans()}

    def _hover(self) -> dict[str, AnyArray]:
        return {**self._measures, "distance": self.distances}

    @property
    @abstractmethod
    def _prominent(self) -> Indices:
        """The groups in the order in which they take the palette's colours."""

    @abstractmethod
    def _headline(self) -> str: ...

    @property
    def _counts(self) -> tuple[int, int]:
        """How many items there are, and how many of them are in no group."""
        return len(self.labels), int(np.count_nonzero(self.labels < 0))

    @property
    def _directed(self) -> bool:
        return bool(self.params.get("directed", True))

    def _compared_paths(self) -> Trajectories:
        return self._given_paths()

    def _given_paths(self) -> Trajectories:
        if self._paths is None:
            raise ValueError("this needs a clustering of paths, not of strings or of a matrix")
        return self._paths


def owner_numbers(names: AnyArray) -> Indices:
    """The same number for owners that are spelled the same."""
    numbers: dict[str, int] = {}
    return np.array(
        [numbers.setdefault(str(name), len(numbers)) for name in names.tolist()], np.intp
    )


def summary_table(
    noun: str,
    lengths: Floats,
    durations: Floats | None,
    groups: tuple[Indices, Indices, Floats],
    owners: Indices,
    medoid_ids: AnyArray,
) -> dict[str, AnyArray]:
    """The columns of `summary`. `groups` are the labels, the medoids and the distances."""
    rows = np.reshape(_core.summarize(lengths, durations, groups, owners), (-1, 6))
    trips, share, movers, length, duration, spread = rows.T
    return {
        noun: np.arange(len(rows)),
        "trips": trips.astype(np.int64),
        "share": share,
        "owners": movers.astype(np.int64),
        "length": length,
        "duration": duration,
        "spread": spread,
        "medoid": medoid_ids,
    }
