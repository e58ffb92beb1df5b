"""One pair: its distance, and its alignment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from pathkin import _core
from pathkin._arrays import Indices
from pathkin._items import as_natives, unwrapped, wrapped
from pathkin._job import Progress, start_job
from pathkin._measures import Measure, MeasureLike, as_measure
from pathkin._trajectories import GEOGRAPHIC, Trajectories, as_collection, common_reference
from pathkin._trajectory import Trajectory

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def distance(
    a: Any,
    b: Any,
    measure: MeasureLike,
    *,
    geographic: bool | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> float:
    """Measure the distance between two paths, or between two strings or sequences of tokens.

    Args:
        a, b: Two paths of shape `(n, d)` and `(m, d)`, two series of shape `(n,)` and `(m,)`, or
            two strings or sequences of tokens. A path that was taken from a collection keeps its
            space, and a bare array takes the space of the other argument.
        geographic: Pass True if two bare arrays hold (lon, lat) in degrees.
    """
    measure = as_measure(measure)
    x, y = _as_pair(a, b, measure, geographic)
    with start_job(threads, progress) as job:
        return _core.distance(x, y, measure._native, job)


@dataclass(frozen=True, eq=False)
class Alignment:
    """How the distance between two items comes about.

    Attributes:
        distance: The number that `pathkin.distance` gives.
        pairs: Positions in the two items from start to end, of shape `(steps, 2)`, in which -1
            marks a gap. DTW and discrete Fréchet have no gaps, and may repeat a position. The
            others have each position once: a pair is a match under LCSS, and may be a substitution
            under EDR and edit distance.
    """

    distance: float
    pairs: Indices
    _items: Sequence[Trajectories | list[Any]] = field(repr=False)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the two items, with a line for each pair and a cross on each gap."""
        from pathkin._plot.alignment import draw_alignment

        a, b = self._items
        if isinstance(a, Trajectories) and isinstance(b, Trajectories):
            return draw_alignment(a._lines() + b._lines(), self.pairs, self.distance, ax)
        return draw_alignment([list(a[0]), list(b[0])], self.pairs, self.distance, ax)

    def __repr__(self) -> str:
        gaps = np.count_nonzero(self.pairs < 0)
        counts = f"{len(self.pairs) - gaps:,} pairs, {gaps:,} gaps"
        return f"<Alignment: {counts}, distance {self.distance:.6g}>"


def align(
    a: Any,
    b: Any,
    measure: MeasureLike,
    *,
    geographic: bool | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Alignment:
    """Find the pairs of points, and the gaps, behind a distance.

    It takes little longer than the distance alone, and its memory is linear in the lengths.

    Args:
        a, b, geographic: As in `distance`.
        measure: DTW, discrete Fréchet, LCSS, EDR, ERP or edit distance.
    """
    measure = as_measure(measure)
    x, y = _as_pair(a, b, measure, geographic)
    sides = wrapped([a], x), wrapped([b], y)
    items = [side if isinstance(side, Trajectories) else side.items for side in sides]
    with start_job(threads, progress) as job:
        return Alignment(*_core.align(x, y, measure._native, job), items)


def _as_pair(a: Any, b: Any, measure: Measure, geographic: bool | None) -> Sequence[_core.Items]:
    reference, groups = GEOGRAPHIC if geographic else None, [[a], [b]]
    if not _core.is_plain((a, b)):
        if isinstance(a, Trajectories) or isinstance(b, Trajectories):
            raise TypeError("pass two single paths, such as T[0]; for many, use cdist")
        x, y = _as_group(a, measure), _as_group(b, measure)
        reference, groups = common_reference(a, b, x, y) or reference, [unwrapped(x), unwrapped(y)]
        if reference and geographic not in (None, reference.geographic):
            raise ValueError(f"geographic={geographic} contradicts the space of a path")
    return as_natives(measure, groups, reference)


def _as_group(item: Any, measure: Measure) -> Any:
    """The id and attributes of a path do not matter here, and nor do its times to most measures."""
    is_bare = isinstance(item, Trajectory) and not measure._native.reads_times
    return [np.asarray(item)] if is_bare else as_collection([item])
