"""Finding the routes of each partition on a worker."""

from typing import Any

from pathkin import _core
from pathkin._job import Progress, start_job
from pathkin._measures import DTW
from pathkin._route_stream import BLOCK_SIZE, RouteClusterer, RouteHierarchy
from pathkin._stream.sources import FilePath
from pathkin._trajectories import PathsLike
from pathkin.dask._partitions import spread, take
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
    # Routes become fixed only in a partition longer than a block. If all such begin with the same
    # trips, they fix the same medoids.
    shared = min(block_size, trips.lengths[0])
    primer = submit(take, trips.futures[0], slice(shared))
    primers = [0, *(shared * (length > block_size) for length in trips.lengths[1:])]
    tasks = [
        submit(_cluster_partition, [primer, part] if count else [part], options)
        for part, count in zip(trips.futures, primers, strict=True)
    ]
    with start_job(None, progress) as job, releasing([primer, *tasks]):
        # One at a time, since each goes from memory to a temporary folder.
        parts = {task.key: task.result()._core for task in finished(tasks, job)}
        in_order = [parts[task.key] for task in tasks]
        return RouteHierarchy(_core.RouteHierarchy.merge(in_order, primers, out, job))


def _cluster_partition(batches: list[PathsLike], options: dict[str, Any]) -> RouteHierarchy:
    with RouteClusterer(**options, **on_this_worker()) as clusterer:
        for batch in batches:
            clusterer.push(batch)
        return clusterer.finish()
