import pickle

import numpy as np
import pathkin as pk
import pytest
from pathkin.sklearn import Agglomerative, KMedoids, KNeighborsTransformer
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.base import clone
from sklearn.cluster import HDBSCAN, AgglomerativeClustering
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neighbors import KNeighborsTransformer as Reference
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

ROUTES = np.arange(36) % 3
RANDOM = np.random.default_rng(0)
RAGGED = [
    np.linspace((0, 0), (3, 3 * route), size) + RANDOM.normal(0, 0.02, (size, 2))
    for route, size in zip(ROUTES, RANDOM.integers(12, 20, 36), strict=True)
]
PATHS = pk.Trajectories(RAGGED, geographic=True)
SQUARE = squareform(pk.pdist(PATHS, "dtw"))


def finds_the_routes(labels):
    return adjusted_rand_score(ROUTES, labels) == 1


@pytest.mark.parametrize("kind", [KMedoids, Agglomerative, KNeighborsTransformer])
def test_clone_and_pickle(kind):
    model = kind(3, measure=pk.ERP([0, 0]), n_jobs=-1)
    again = clone(pickle.loads(pickle.dumps(model.fit(RAGGED))))
    assert again.get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        (again.transform if kind is KNeighborsTransformer else again.predict)(RAGGED)


@pytest.mark.parametrize("kind", [KMedoids, Agglomerative])
def test_a_pipeline_resamples_and_clusters(kind):
    resample = FunctionTransformer(pk.resample, kw_args={"points": 8})
    pipeline = make_pipeline(resample, kind(3, measure="euclidean"))
    assert finds_the_routes(pipeline.fit_predict(RAGGED))
    assert finds_the_routes(pickle.loads(pickle.dumps(pipeline)).predict(RAGGED))


@pytest.mark.parametrize("kind", [KMedoids, Agglomerative])
@pytest.mark.parametrize(
    ("X", "measure"), [(RAGGED, "dtw"), (PATHS, "discrete_frechet"), (SQUARE, "precomputed")]
)
def test_a_grid_search_finds_the_number_of_routes(kind, X, measure):
    grid = {"n_clusters": [2, 3, 9]}
    search = GridSearchCV(kind(measure=measure), grid, scoring="adjusted_rand_score", cv=2)
    assert search.fit(X, ROUTES).best_params_ == {"n_clusters": 3}


def test_distances_to_the_medoids():
    model = KMedoids(3, random_state=np.random.RandomState(1)).fit(PATHS)
    assert np.array_equal(model.transform(PATHS), SQUARE[:, model.medoid_indices_])
    assert model.score(PATHS) == pytest.approx(-model.inertia_)
    assert len(model.get_feature_names_out()) == 3
    # The folds of a geographic collection are still measured in metres.
    on_matrix = cross_val_score(KMedoids(3, measure="precomputed"), SQUARE, cv=2)
    assert cross_val_score(KMedoids(3), PATHS, cv=2).tolist() == on_matrix.tolist()


@pytest.mark.parametrize(("threshold", "k"), [(0, 5), (1, 4), (1.5, 2), (8, 2), (8.5, 1)])
def test_no_merge_is_made_at_the_threshold(threshold, k):
    points = np.array([0.0, 1, 2, 10, 10])[:, None]
    options = {"linkage": "single", "distance_threshold": threshold}
    ours = Agglomerative(None, measure="euclidean", **options).fit(list(points))
    assert ours.n_clusters_ == AgglomerativeClustering(None, **options).fit(points).n_clusters_ == k


def test_a_threshold_and_the_merges():
    merges = pk.linkage(PATHS, "dtw")
    model = Agglomerative(None, distance_threshold=merges[-2, 2]).fit(PATHS)
    assert model.n_clusters_ == 3
    assert np.array_equal(np.column_stack([model.children_, model.distances_]), merges[:, :3])
    with pytest.raises(ValueError, match="exactly one"):
        Agglomerative(distance_threshold=1).fit(PATHS)


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
def test_neighbours_are_those_of_scikit_learn(mode):
    ours = KNeighborsTransformer(4, mode=mode).fit_transform(PATHS)
    theirs = Reference(n_neighbors=4, mode=mode, metric="precomputed").fit_transform(SQUARE)
    for part in ("data", "indices", "indptr"):
        assert np.array_equal(getattr(ours, part), getattr(theirs, part))


def test_a_grid_search_over_a_classifier():
    pipeline = make_pipeline(
        KNeighborsTransformer(3), KNeighborsClassifier(3, metric="precomputed")
    )
    grid = {"kneighborstransformer__measure": ["dtw", pk.LCSS(1e-9)]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(RAGGED, ROUTES)
    assert (search.best_index_, search.best_score_) == (0, 1)


def test_matrices_and_linkages_go_into_scipy_and_hdbscan():
    merges = pk.linkage(PATHS, "dtw")
    assert np.allclose(merges, hierarchy.linkage(pk.pdist(PATHS, "dtw"), "average"))
    assert finds_the_routes(hierarchy.fcluster(merges, 3, "maxclust"))
    assert finds_the_routes(HDBSCAN(8, metric="precomputed", copy=True).fit_predict(SQUARE))
