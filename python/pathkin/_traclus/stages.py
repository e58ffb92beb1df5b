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
    """How the sizes of the segments' neighbourhoods change with `eps`.

    Attributes:
        eps: The distances at which the curve was taken, in rising order.
        entropy: The entropy of the sizes at each of those, in bits.
        mean_neighbors: The mean size at each of those.
    """

    eps: Floats
    entropy: Floats
    mean_neighbors: Floats

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the entropy against `eps`."""
        from pathkin._plot.corridors import draw_entropy

        return draw_entropy(self.eps, self.entropy, ax)


class DistanceParts(NamedTuple):
    """The weighted parts of the distance between two segments.

    Attributes:
        perpendicular: The part for how far the shorter segment lies from the line of the longer.
        parallel: The part for how far their ends are shifted along that line.
        angular: The part for how far their directions differ.
    """

    perpendicular: float
    parallel: float
    angular: float

    @property
    def total(self) -> float:
        """The distance, which is the sum of the three parts."""
        return self.perpendicular + self.parallel + self.angular


class Segments:
    """The s straight pieces that `partition` cut paths into.

    Attributes:
        segments: The start and end of each, which are points of its path, of shape `(s, 2, d)`.
        owners: The position of each segment's path, of shape `(s,)`.
        ranges: The positions, within that path, of its start and end, of shape `(s, 2)`.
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
        """Group the segments by density, with DBSCAN.

        Args:
            eps, min_lines, distance_weights: As in `traclus`.

        Returns:
            The cluster of each segment, of shape `(s,)`. Noise, and a cluster of too few paths, is
            -1.
        """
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
        """Trace a representative path through each cluster.

        Args:
            labels: The cluster of each segment, of shape `(s,)`, as `group` gives it.
            min_lines: The fewest segments that must overlap at a point of a representative.
            smoothing: As in `traclus`.

        Returns:
            For each cluster, a path of shape `(n, d)`. It has fewer than two points where too few
            segments overlap.
        """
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
        """Compute the curve for choosing `eps`. Past 4,096 segments, it comes from a sample.

        Args:
            eps: The distances at which to take the curve, in rising order.
            distance_weights: As in `traclus`.
        """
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
        """Score a grouping by the paper's QMeasure, for which lower is better.

        A cluster, or the noise, is sampled if it has over 8,192 segments.

        Args:
            labels: The cluster of each segment, of shape `(s,)`, as `group` gives it.
            distance_weights: As in `traclus`.
        """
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
    """Cut paths at their characteristic points, which is the first stage of `traclus`.

    The later stages are methods of the result. With `min_length=0`, a path's segments join up into
    a simplified copy of it.

    Args:
        X, directed, precision, cost_advantage, min_length, sample_weight: As in `traclus`.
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
    """Measure the TRACLUS distance between two segments, part by part. `.total` is the sum.

    Args:
        a, b: The start and end of each segment, of shape `(2, d)`.
        distance_weights, directed: As in `traclus`.
        geographic: Whether the points are (lon, lat) in degrees. The parts are then in metres.
    """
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
