"""Trajectory similarity and clustering on SIMD lanes and all cores.

A path is an array of shape `(n, d)`: n points of d coordinates. Geographic points are (lon, lat) in
degrees, and their distances are in metres. All other distances are in the unit of the coordinates.

These parameters mean the same wherever a function does not describe them itself.

Args:
    X: The items: a `Trajectories`, a data frame of points or lines, a sequence of `(n, d)` or
        `(n,)` array-likes, or a 3-D array. For `Edit` and `LCSS(0)`, they can also be strings,
        bytes or sequences of hashable tokens.
    measure: How two items are compared: a `Measure` such as `DTW(window=10)`, or the name of one
        that needs no options, such as "dtw" or "frechet".
    precision: "double", or "single" to compute DTW and discrete Fréchet two to three times as fast.
        Each distance then differs from the default one by at most 1e-4 + 6e-8 (n + m) of itself,
        for paths of n and m points. Other measures give the same result either way.
    dtype: The type in which distances are stored: "float64", or "float32" for half the memory.
    seed: A whole number that fixes the random choices. One seed always gives one result.
    threads: The number of threads to use, which never changes the result. By default there is one
        for each core.
    progress: With None, a call that has run for a second shows a bar on a terminal or in a
        notebook. True shows it anywhere, and False never does. A callable is given `(done, total)`
        as the work goes on.
    backend: The library of the data frame: "pandas", "polars" or "pyarrow". By default it is the
        first of those that is installed.
    ax: The matplotlib axes to draw on, which are also returned. By default a new figure is made.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pathkin._cluster import (
    agglomerative,
    choose_k,
    cluster,
    hdbscan,
    kmedoids,
    linkage,
    spectral,
)
from pathkin._clustering import Clustering, KChoice
from pathkin._core import VERSION as __version__
from pathkin._core import simd_levels
from pathkin._dbscan import DenseClustering, dbscan
from pathkin._encounters import encounters, plot_encounters
from pathkin._find import find
from pathkin._hits import Hits
from pathkin._large_logs.cutting import read_trips
from pathkin._measures import (
    DTW,
    EDR,
    ERP,
    LCSS,
    SSPD,
    TWED,
    DiscreteFrechet,
    Edit,
    Euclidean,
    Frechet,
    Hausdorff,
    Measure,
    Synchronous,
)
from pathkin._pair import Alignment, align, distance
from pathkin._pairwise import cdist, pdist
from pathkin._passing import passing
from pathkin._reading import read
from pathkin._route_stream import RouteClusterer, RouteHierarchy, RouteLevel, StreamedRoutes
from pathkin._routes import Routes, average, routes
from pathkin._search.neighbors import knn, neighbor_graph
from pathkin._search.tree import VPTree
from pathkin._silhouette import silhouette
from pathkin._stream.clusterer import StreamClusterer, cluster_stream
from pathkin._stream.facility import Facilities, facility_location
from pathkin._stream.hierarchy import Hierarchy, Level
from pathkin._stream.sources import read_points
from pathkin._traclus import Corridors, Segments, partition, segment_distance, traclus
from pathkin._trajectories import Trajectories
from pathkin._trajectory import Trajectory
from pathkin._transform import percentile_paths, resample, symbolize
from pathkin._trips import Trips, clean, trips

__all__ = [
    "DTW",
    "EDR",
    "ERP",
    "LCSS",
    "SSPD",
    "TWED",
    "Alignment",
    "Clustering",
    "Corridors",
    "DenseClustering",
    "DiscreteFrechet",
    "Edit",
    "Euclidean",
    "Facilities",
    "Frechet",
    "Hausdorff",
    "Hierarchy",
    "Hits",
    "KChoice",
    "Level",
    "Measure",
    "RouteClusterer",
    "RouteHierarchy",
    "RouteLevel",
    "Routes",
    "Segments",
    "StreamClusterer",
    "StreamedRoutes",
    "Synchronous",
    "Trajectories",
    "Trajectory",
    "Trips",
    "VPTree",
    "__version__",
    "agglomerative",
    "align",
    "average",
    "cdist",
    "choose_k",
    "clean",
    "cluster",
    "cluster_stream",
    "datasets",
    "dbscan",
    "distance",
    "encounters",
    "facility_location",
    "find",
    "hdbscan",
    "kmedoids",
    "knn",
    "linkage",
    "neighbor_graph",
    "partition",
    "passing",
    "pdist",
    "percentile_paths",
    "plot_encounters",
    "read",
    "read_points",
    "read_trips",
    "resample",
    "retail",
    "routes",
    "segment_distance",
    "silhouette",
    "simd_levels",
    "spectral",
    "symbolize",
    "traclus",
    "trips",
]

# These would take as long to load as all the rest, so they wait for their first use.
_ON_FIRST_USE = ("datasets", "retail")

if TYPE_CHECKING:
    from pathkin import datasets, retail
else:

    def __getattr__(name):
        if name in _ON_FIRST_USE:
            return import_module(f"pathkin.{name}")
        raise AttributeError(f"module 'pathkin' has no attribute {name!r}")

    def __dir__():
        return __all__
