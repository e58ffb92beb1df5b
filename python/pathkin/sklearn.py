"""Estimators for scikit-learn's `clone`, `Pipeline` and `GridSearchCV`, on paths of any lengths.

These parameters mean the same for every estimator.

Args:
    y: It is ignored, and is there for pipelines.
    n_jobs: The number of threads, which never changes a result. None and -1 mean one for each core,
        and -2 means one fewer.
"""

import math
import os
from functools import partial
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np

import pathkin as pk
from pathkin._arrays import AnyArray, Indices
from pathkin._distances import PRECOMPUTED, Linkage
from pathkin._extras import require
from pathkin._items import ItemsLike
from pathkin._measures import MeasureLike
from pathkin._trajectories import as_collection

require("sklearn", "sklearn", package="scikit-learn")

from scipy.sparse import csr_matrix  # noqa: E402
from sklearn.base import (  # noqa: E402
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

__all__ = ["Agglomerative", "KMedoids", "KNeighborsTransformer"]


class _Estimator(BaseEstimator):
    measure: MeasureLike
    n_jobs: int | None

    def _running(self) -> dict[str, Any]:
        threads = self.n_jobs
        if threads is not None and threads < 0:
            threads = None if threads == -1 else max((os.cpu_count() or 1) + 1 + threads, 1)
        return {"threads": threads, "progress": False}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # Cross-validation then cuts the columns of a matrix as well as its rows.
        tags.input_tags.pairwise = tags.input_tags.two_d_array = self.measure == PRECOMPUTED
        tags.input_tags.three_d_array = self.measure != PRECOMPUTED
        return tags


class _Clusterer(ClusterMixin, _Estimator):
    def _keep(self, clustering: pk.Clustering) -> Self:
        self.clustering_ = clustering
        self.labels_, self.medoid_indices_ = clustering.labels, clustering.medoids
        return self

    def predict(self, X: ItemsLike) -> Indices:
        """Find the cluster with the nearest medoid for each item, as an array of `len(X)`."""
        check_is_fitted(self)
        return self.clustering_.predict(X, **self._running())


class KMedoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Clusterer):
    """`pathkin.kmedoids` as an estimator.

    Args:
        n_clusters: The number of clusters.
        measure, restarts: As in `pathkin.kmedoids`.
        random_state: A seed, a `RandomState` to draw one from, or None for NumPy's global one.

    Attributes:
        labels_: Each item's cluster, of shape `(n,)`.
        medoid_indices_: The position of each cluster's medoid, of shape `(n_clusters,)`.
        inertia_: The sum of the distances to the medoids.
        clustering_: The whole `pathkin.Clustering`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        measure: MeasureLike = "dtw",
        restarts: int = 5,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters, self.measure, self.restarts = n_clusters, measure, restarts
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: ItemsLike, y: object = None) -> Self:
        """Find the medoids."""
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        options = {"k": self.n_clusters, "restarts": self.restarts, **self._running()}
        found = pk.kmedoids(X, self.measure, seed=seed, **options)
        self.inertia_, self._n_features_out = found.cost, found.k
        return self._keep(found)

    def transform(self, X: ItemsLike) -> AnyArray:
        """Measure the distances to the medoids, as an array of shape `(len(X), n_clusters)`."""
        check_is_fitted(self)
        found: pk.Clustering = self.clustering_
        if found._medoid_items is None:
            return found._columns_of(X, found.medoids)
        return pk.cdist(X, found._medoid_items, found.params["measure"], **self._running())

    def score(self, X: ItemsLike, y: object = None) -> float:
        """Minus the summed distance from `X` to the nearest medoids, so that more is better."""
        return -float(np.asarray(self.transform(X)).min(axis=1).sum())


class Agglomerative(_Clusterer):
    """`pathkin.agglomerative` as an estimator.

    Args:
        n_clusters: The number of clusters. It must be None if there is a `distance_threshold`.
        measure: As in `pathkin.kmedoids`.
        linkage: A method of `pathkin.linkage`.
        distance_threshold: Clusters that are nearer than this are merged. As in scikit-learn, those
            that are exactly this far apart are not.

    Attributes:
        labels_, medoid_indices_, clustering_: As in `KMedoids`.
        n_clusters_: The number of clusters that the cut gave.
        children_: The two parts of each merge, of shape `(n - 1, 2)`.
        distances_: The height of each merge, of shape `(n - 1,)`.
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        measure: MeasureLike = "dtw",
        linkage: Linkage = "average",
        distance_threshold: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters, self.measure, self.linkage = n_clusters, measure, linkage
        self.distance_threshold, self.n_jobs = distance_threshold, n_jobs

    def fit(self, X: ItemsLike, y: object = None) -> Self:
        """Build the hierarchy and cut it."""
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError("exactly one of n_clusters and distance_threshold must be None")
        k, limit = self.n_clusters, self.distance_threshold
        cut = partial(pk.agglomerative, X, self.measure, method=self.linkage, **self._running())
        # scikit-learn makes no merge at the threshold itself, where pathkin does.
        found = cut(k=k, threshold=math.nextafter(limit, 0) if limit and limit > 0 else limit)
        if limit == 0:
            found = cut(k=len(found.labels))
        merges = np.asarray(found.linkage)
        self.n_clusters_ = found.k
        self.children_, self.distances_ = merges[:, :2].astype(np.intp), merges[:, 2]
        return self._keep(found)


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):
    """Turn paths into a sparse graph of their exact nearest neighbours among the fitted paths.

    It feeds estimators with `metric="precomputed"`. As in scikit-learn's own, a fitted path is its
    own neighbour, so in the mode "distance" a row has `n_neighbors + 1` entries.

    Args:
        n_neighbors: The number of neighbours of each path.
        mode: Whether the graph holds each neighbour's "distance", or 1 for "connectivity".

    Attributes:
        n_samples_fit_: The number of fitted paths.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        measure: MeasureLike = "dtw",
        mode: Literal["distance", "connectivity"] = "distance",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.measure, self.mode, self.n_jobs = n_neighbors, measure, mode, n_jobs

    def fit(self, X: ItemsLike, y: object = None) -> Self:
        """Keep the paths to search among."""
        if self.mode not in ("distance", "connectivity"):
            raise ValueError(f"mode must be 'distance' or 'connectivity', not {self.mode!r}")
        if self.n_neighbors < 1:
            raise ValueError(f"n_neighbors must be 1 or more, not {self.n_neighbors}")
        items = as_collection(X)
        self._fitted = items if isinstance(items, pk.Trajectories) else list(items)
        self.n_samples_fit_ = self._n_features_out = len(self._fitted)
        return self

    def transform(self, X: ItemsLike) -> Any:
        """Find the neighbours of each item among the fitted paths.

        Returns:
            A CSR matrix of shape `(len(X), n_samples_fit_)`. Each row has its nearest neighbour
            first, and distances of 0 are stored.
        """
        check_is_fitted(self)
        k = self.n_neighbors + (self.mode == "distance")
        distances, indices = pk.knn(X, self._fitted, self.measure, k=k, **self._running())
        values = distances if self.mode == "distance" else np.ones_like(distances)
        rows = (values.ravel(), indices.ravel(), np.arange(0, indices.size + 1, k))
        return csr_matrix(rows, shape=(len(indices), self.n_samples_fit_))
