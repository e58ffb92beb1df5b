"""New views of the same paths."""

from typing import Literal

from pathkin._job import Progress, start_job
from pathkin._trajectories import PathsLike, Trajectories, as_trajectories


def resample(
    T: PathsLike,
    points: int,
    *,
    by: Literal["length", "time"] = "length",
    threads: int | None = None,
    progress: Progress = None,
) -> Trajectories:
    """Interpolate every path at evenly spaced places.

    The first and last points stay as they are. Geographic paths follow great circles.

    Args:
        T: The paths.
        points: The number of points in each new path.
        by: Whether the new points are evenly spaced by "length" or by "time".
    """
    paths = as_trajectories(T)
    with start_job(threads, progress) as job:
        return paths._derive(paths._native.resample(points, by, False, job))


def percentile_paths(
    T: PathsLike,
    *,
    by: Literal["length", "time"] = "length",
    points: int = 101,
    threads: int | None = None,
    progress: Progress = None,
) -> Trajectories:
    """Keep the recorded points nearest to 0%, 1%, ... 100% of each path's length or duration.

    A tie goes to the earlier point, and the first and last points are always the path's own. Unlike
    `resample` it makes up no position, so none falls inside a shelf or a wall.

    Args:
        T, by, points: As in `resample`.
    """
    paths = as_trajectories(T)
    with start_job(threads, progress) as job:
        return paths._derive(paths._native.resample(points, by, True, job))


def symbolize(T: PathsLike, *, cell: float) -> list[list[tuple[int, ...]]]:
    """Turn each path into the grid cells that it visits, as tokens for `Edit` and `LCSS(0)`.

    Consecutive repeats are dropped. Cells are counted from the origin, so the tokens of different
    calls can be compared.

    Args:
        T: The paths.
        cell: The width of a cell, in the unit of the coordinates or in metres for geographic paths.

    Returns:
        For each path, a list of its cells. A cell is a tuple of whole numbers.
    """
    with start_job(None, False) as job:
        return as_trajectories(T)._native.symbolize(cell, job)
