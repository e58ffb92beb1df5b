"""Matrices, search and clustering on a `dask.distributed` cluster.

Each function runs on the current `Client`. A collection is whatever the local function takes, or a
list of partitions: futures or delayed objects that each give one, and count as joined end to end.
"""

from pathkin._extras import require

require("distributed", "dask", package='"dask[array,distributed]"')

from pathkin.dask._matrices import cdist, gather, pdist  # noqa: E402
from pathkin.dask._nearest import kmedoids, knn  # noqa: E402
from pathkin.dask._partitions import partition  # noqa: E402
from pathkin.dask._routes import cluster_routes  # noqa: E402
from pathkin.dask._streams import cluster_stream  # noqa: E402

__all__ = [
    "cdist",
    "cluster_routes",
    "cluster_stream",
    "gather",
    "kmedoids",
    "knn",
    "partition",
    "pdist",
]
