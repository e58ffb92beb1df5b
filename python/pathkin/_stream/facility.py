"""Facility location on points in memory."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from pathkin import _core
from pathkin._arrays import Floats, Indices, as_floats
from pathkin._job import Progress, start_job
from pathkin._stream.sources import as_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type Iterations = int | Literal["full"] | None


@dataclass(frozen=True, eq=False)
class Facilities:
    """The result of `facility_location`."""

    indices: Indices
    """The rows of the open facilities, in increasing order."""
    labels: Indices
    """Each point's nearest facility, as a position in `indices`, of shape `(m,)`."""
    cost: float
    """The cost of opening plus the weighted distance from each point to its facility."""
    facility_cost: float
    """The cost of opening one facility."""
    _points: Floats

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the points by facility, on their first two axes, with the facilities ringed."""
        from pathkin._plot.levels import draw_facilities

        return draw_facilities(self._points, self.labels, self.indices, ax)

    def __repr__(self) -> str:
        counts = f"{len(self.indices):,} for {len(self.labels):,} points"
        return f"<Facilities: {counts}, cost {self.cost:.6g}>"


def facility_location(
    points: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    facility_cost: float | None = None,
    iterations: Iterations = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Facilities:
    """Cluster points without choosing k, by the local search of Charikar and Guha (1999).

    The time grows as the number of points times the number of facilities, and the search runs on
    one thread. Past a million points or so, use `cluster_stream`.

    Args:
        points: An array of shape `(m, d)`.
        sample_weight: A weight of 0 or more for each point, of shape `(m,)`.
        facility_cost: The cost of opening a facility, in the points' unit. More gives fewer, larger
            clusters. The default is the diagonal of the bounding box, without far outliers, times
            the mean weight.
        iterations: How many candidates the search tries: a count, "full" for m log2 m, or None for
            0.1 m.
    """
    weights = None if sample_weight is None else as_floats(sample_weight, "sample_weight")
    if weights is not None and weights.ndim != 1:
        raise ValueError(f"sample_weight must have shape (m,), not {weights.shape}")
    array = as_points(points)
    settings = {"facility_cost": facility_cost, "iterations": iterations, "seed": seed}
    with start_job(threads, progress) as job:
        found = _core.facility_location(array, weights, settings, job)
    return Facilities(*found, array)
