"""The stretches of paths that go along a line."""

from typing import Any

from pathkin import _core
from pathkin._hits import Hits, part_and_items
from pathkin._job import Progress, start_job
from pathkin._measures import Frechet
from pathkin._trajectories import PathsLike, Trajectories


def passing(
    line: Any,
    X: PathsLike,
    *,
    within: float,
    directed: bool = True,
    threads: int | None = None,
    progress: Progress = None,
) -> Hits:
    """Find every stretch of `X` that goes along a line, such as a road or a shipping lane.

    Sampling does not matter, so a stretch can start and end between points. The result's `paths`
    are cut exactly there, and its `starts` and `ends` are the points at or just beyond those cuts.
    Stretches do not overlap, and a path that goes along the line twice has two.

    Args:
        line: One path, of shape `(m, d)`. A bare array takes the space of `X`.
        X: The paths to look through.
        within: The greatest continuous Fréchet distance from a stretch to the line. It is in the
            unit of the coordinates, or in metres for geographic paths.
        directed: With False, a stretch may also go from the line's end to its start.
    """
    lines, paths = part_and_items(Frechet(), "line", line, X)
    assert isinstance(lines, Trajectories)
    assert isinstance(paths, Trajectories)
    options = {"within": within, "directed": directed}
    with start_job(threads, progress) as job:
        columns, stretches = _core.passing(lines._native, paths._native, options, job)
    return Hits(*columns, paths, lines, paths._derive(stretches, columns[0]))
