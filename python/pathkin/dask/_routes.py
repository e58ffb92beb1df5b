"""Finding the routes of each partition on a worker."""

from typing import Any

from pathkin import _core
from pathkin._job import Progress, start_job
from pathkin._measures import DTW
from pathkin._route_stream import BLOCK_SIZE, RouteClusterer, RouteHierarchy
from pathkin._stream.sources import FilePath
from pathkin._trajectories import PathsLike
from pathkin.dask._partitions import spread
from pathkin.dask._streams import check_vacant
from pathkin.dask._tasks import finished, on_this_worker, releasing, submit


def cluster_routes(
    X: PathsLike,
    *,
    radius: float,
    directed: bool = True,
    out: FilePath | None = None,
    block_size: int = BLOCK_SIZE,
    progress: Progress = None,
) -> RouteHierarchy:
    """Run a `pathkin.RouteClusterer` on each partition, and `RouteHierarchy.merge` the results.

    The results travel through Dask, so the workers need not see `out`.

    Args:
        X: The trips. Their positions count through the partitions in order.
        radius, directed, out, block_size: As in `pathkin.RouteClusterer`.
    """
    options: dict[str, Any] = {"radius": radius, "directed": directed, "block_size": block_size}
    RouteClusterer(**options).close()  # Checks them before any worker could.
    check_vacant(out)
    (trips,) = spread(DTW(), X, size=None)
    tasks = [submit(_cluster_partition, part, options) for part in trips.futures]
    with start_job(None, progress) as job, releasing(tasks):
        # One at a time, since each goes from memory to a temporary folder.
        parts = {task.key: task.result()._core for task in finished(tasks, job)}
        merged = _core.RouteHierarchy.merge([parts[task.key] for task in tasks], out, job)
        return RouteHierarchy(merged)


def _cluster_partition(trips: PathsLike, options: dict[str, Any]) -> RouteHierarchy:
    with RouteClusterer(**options, **on_this_worker()) as clusterer:
        clusterer.push(trips)
        return clusterer.finish()
