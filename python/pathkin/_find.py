"""The stretches of paths or sequences that are most like a part."""

from typing import Any

from pathkin import _core
from pathkin._hits import Hits, part_and_items
from pathkin._items import ItemsLike
from pathkin._job import Progress, start_job
from pathkin._measures import MeasureLike, as_measure


def find(
    part: Any,
    X: ItemsLike,
    measure: MeasureLike = "dtw",
    *,
    k: int | None = None,
    radius: float | None = None,
    directed: bool = True,
    threads: int | None = None,
    progress: Progress = None,
) -> Hits:
    """Find the stretches of `X` that are nearest to `part`, exactly, nearest first.

    Each is the nearest of those that share no point with the ones before it, and its distance is
    `pk.distance(part, X[i][start:end + 1], measure)`. A `Trajectories` keeps what the first search
    learns of it, so later ones are quicker. For a line that is sampled unlike `X`, use `passing`.

    Args:
        part: One path of shape `(m, d)`, or one string or sequence of tokens. A bare array takes
            the space of `X`.
        measure: DTW, discrete Fréchet, ERP, EDR or edit, with no window and no normalizing. Under
            the last three, a stretch that is no nearer than an empty one would be is left out.
        k: The most stretches to find. With neither this nor `radius`, it is 10.
        radius: Only stretches at this distance or nearer are found. It is in the measure's unit, so
            under DTW it is a sum over the part.
        directed: With False, a stretch may also match `part` in reverse.
    """
    measure = as_measure(measure)
    wanted, items = part_and_items(measure, "part", part, X)
    options = {"k": k, "radius": radius, "directed": directed}
    with start_job(threads, progress) as job:
        columns = _core.find(wanted._native, items._native, measure._native, options, job)
    return Hits(*columns, items, wanted)
