"""The stages of TRACLUS, each on its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, Indices, as_floats
from pathkin._job import Progress, start_job
from pathkin._reference import Lines
from pathkin._trajectories import PathsLike, Trajectories, as_trajectories

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class EntropyCurve(NamedTuple):
    """Neighbourhood sizes against `eps`: their entropy in bits, and their mean."""

    eps: Floats
    entropy: Floats
    mean_neighbors: Floats

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the entropy against `eps`."""
        from pathkin._plot.corridors import draw_entropy

        return draw_entropy(self.eps, self.entropy, ax)


class DistanceParts(NamedTuple):
    """The weighted parts of the distance between two segments."""

    perpendicular: float
    parallel: float
    angular: float

    @property
    def total(self) -> float:
        """The distance."""
        return self.perpendicular + self.parallel + self.angular


class Segments:
    """The straight pieces that `partition` cut paths into. `traclus` explains the options.

    Attributes:
        segments: `(s, 2, d)`: the start and end of each, which are points of its path.
        owners: `(s,)`: the position of each segment's path.
        ranges: `(s, 2)`: the positions, within that path, of its start and end.
        geographic: Whether points are (lon, lat), and lengths in metres.
        params: The options that were used, given or chosen.
    """

    def __init__(
        self, native: _core.Segments, paths: Trajectories, options: dict[str, Any]
    ) -> None:
        coordinates, owners, ranges = native.arrays()
        self.segments: Floats = coordinates.reshape(-1, 2, paths.dimension)
        self.owners: Indices = owners
        self.ranges: Indices = ranges.reshape(-1, 2)
        self.geographic = paths.geographic
        self.params = {name: value for name, value in options.items() if name != "sample_weight"}
        self._native = native
        self._paths = paths
        self._weights = options["sample_weight"]

    @property
    def ids(self) -> AnyArray:
        """The id of each segment's path."""
        return self._paths.ids[self.owners]

    def group(
        self,
        *,
        eps: float,
        min_lines: float,
        distance_weights: Sequence[float] = (1, 1, 1),
        threads: int | None = None,
        progress: Progress = None,
    ) -> Indices:
        """The cluster of each segment by DBSCAN; noise, and a cluster of too few paths, is -1."""
        options = self._options(eps=eps, min_lines=min_lines, distance_weights=distance_weights)
        with start_job(threads, progress) as job:
            return self._native.group(options, job)

    def representatives(
        self,
        labels: ArrayLike,
        *,
        min_lines: float,
        smoothing: float,
        threads: int | None = None,
        progress: Progress = None,
    ) -> list[Floats]:
        """One `(n, d)` path a cluster. `n` is below 2 where too few segments overlap."""
        options = self._options(min_lines=min_lines, smoothing=smoothing)
        with start_job(threads, progress) as job:
            paths = self._native.representatives(_as_labels(labels), options, job)
        return [path.reshape(-1, self.segments.shape[2]) for path in paths]

    def entropy(
        self,
        eps: ArrayLike,
        *,
        distance_weights: Sequence[float] = (1, 1, 1),
        threads: int | None = None,
        progress: Progress = None,
    ) -> EntropyCurve:
        """The curve at rising values of `eps`; from a sample, past 4,096 segments."""
        values = as_floats(eps, "eps").ravel().tolist()
        options = self._options(distance_weights=distance_weights)
        with start_job(threads, progress) as job:
            return EntropyCurve(*self._native.entropy(values, options, job))

    def quality(
        self,
        labels: ArrayLike,
        *,
        distance_weights: Sequence[float] = (1, 1, 1),
        threads: int | None = None,
        progress: Progress = None,
    ) -> float:
        """QMeasure; lower is better. A cluster, or noise, of over 8,192 segments is sampled."""
        options = self._options(distance_weights=distance_weights)
        with start_job(threads, progress) as job:
            return self._native.quality(_as_labels(labels), options, job)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the segments; 3-D ones from above. Of very many, a sample is drawn."""
        from pathkin._plot.corridors import draw_segments

        return draw_segments(self._lines(), ax)

    def _lines(self) -> Lines:
        points = self.segments.reshape(-1, self._paths.dimension)
        return Lines(points, np.full(len(self.segments), 2), self._paths._reference)

    def _options(self, **options: Any) -> dict[str, Any]:
        return {"directed": self.params["directed"], **options}

    def __reduce__(self) -> tuple[Any, ...]:
        return _cut, (self._paths, {**self.params, "sample_weight": self._weights})

    def __len__(self) -> int:
        return len(self.segments)

    def __repr__(self) -> str:
        return f"<Segments: {len(self):,} from {len(self._paths):,} paths>"


def partition(
    X: PathsLike,
    *,
    directed: bool = True,
    precision: float | None = None,
    cost_advantage: float | None = None,
    min_length: float | None = None,
    sample_weight: ArrayLike | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Segments:
    """Cut paths at their characteristic points: the first stage of `traclus`, with its options.

    The later stages are methods of the result. With `min_length=0`, a path's segments join up
    into a simplified copy of it.
    """
    options = {
        "directed": directed,
        "precision": precision,
        "cost_advantage": cost_advantage,
        "min_length": min_length,
        "sample_weight": as_weights(sample_weight),
    }
    return _cut(as_trajectories(X), options, threads, progress)


def _cut(
    paths: Trajectories,
    options: dict[str, Any],
    threads: int | None = None,
    progress: Progress = None,
) -> Segments:
    with start_job(threads, progress) as job:
        return Segments(_core.Segments(paths._native, options, job), paths, options)


def segment_distance(
    a: ArrayLike,
    b: ArrayLike,
    *,
    distance_weights: Sequence[float] = (1, 1, 1),
    directed: bool = True,
    geographic: bool = False,
) -> DistanceParts:
    """The TRACLUS distance between two `(2, d)` segments, part by part; `.total` is the sum."""
    pair = Trajectories([a, b], geographic=geographic)
    options = {"distance_weights": distance_weights, "directed": directed}
    return DistanceParts(*_core.segment_distance(pair._native, options))


def as_weights(sample_weight: ArrayLike | None) -> Floats | None:
    if sample_weight is None:
        return None
    weights = as_floats(sample_weight, "sample_weight")
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must be one number a path, not of shape {weights.shape}")
    return weights.copy()


def _as_labels(labels: ArrayLike) -> Indices:
    array = np.asarray(labels)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise TypeError("labels must be one integer a segment")
    return np.require(array, np.intp, ("C", "A", "E"))
