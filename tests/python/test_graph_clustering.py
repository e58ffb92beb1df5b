"""HDBSCAN beside scikit-learn's, and spectral clustering, under any measure."""

import numpy as np
import pathkin as pk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial.distance import squareform
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score


def clumps(count, seed):
    """Short paths in clumps of unlike sizes and spreads, some of them far from the rest."""
    random = np.random.default_rng(seed)
    clump = random.geometric(0.25, count) % 12
    centres = random.normal(0, random.choice([4, 40], (12, 1, 1)), (12, 1, 2))
    spreads = random.uniform(0.2, 2, (12, 1, 1))
    return centres[clump] + spreads[clump] * random.normal(size=(count, 3, 2))


def by_scikit_learn(square, **options):
    return HDBSCAN(metric="precomputed", copy=True, **options).fit_predict(square)


def assert_same_clusters(ours, theirs):
    assert_array_equal(ours < 0, theirs < 0)
    assert adjusted_rand_score(ours, theirs) == 1


@given(
    st.integers(2, 400),
    st.integers(2, 30),
    st.sampled_from([1, 2]),
    st.sampled_from(["dtw", "euclidean", "hausdorff", "sspd"]),
)
def test_hdbscan_is_scikit_learns_where_no_heights_tie(count, size, samples, measure):
    paths, options = clumps(count, count), {"min_cluster_size": size, "min_samples": samples}
    matrix = pk.pdist(paths, measure)
    expected = by_scikit_learn(squareform(matrix), **options)
    assert_same_clusters(pk.hdbscan(paths, measure, **options).labels, expected)
    assert_same_clusters(pk.hdbscan(matrix, "precomputed", **options).labels, expected)


@pytest.mark.parametrize("options", [{}, {"min_cluster_size": 15}, {"min_samples": 25}])
@pytest.mark.parametrize("seed", range(4))
def test_hdbscan_differs_from_scikit_learns_only_in_ties(options, seed):
    """Many edges are as high as one item's core distance, and their order is not defined."""
    paths = clumps(800, seed)
    expected = by_scikit_learn(pk.cdist(paths, paths, "dtw"), **options)
    found = pk.hdbscan(paths, "dtw", **options)
    assert adjusted_rand_score(found.labels, expected) > 0.98
    assert found.params["method"] == "hdbscan"


def test_hdbscan_predicts_members_and_noise():
    paths = clumps(300, 0)
    found, square = pk.hdbscan(paths, "dtw"), pk.cdist(paths, paths, "dtw")
    assert found.k > 1
    assert np.isnan(found.distances[found.labels < 0]).all()
    assert_array_equal(found.predict(paths), found.labels)
    assert_array_equal(found.predict(paths[found.medoids] + 1e-3), range(found.k))
    assert found.predict(paths[:1] + 1e6).tolist() == [-1]
    assert_array_equal(pk.hdbscan(square, "precomputed").predict(square), found.labels)


def test_copies_and_strings_cluster_too():
    words = ["kitten"] * 30 + ["mitten", "apple", "apply"] + ["ample"] * 20
    expected = [0] * 31 + [1] * 22
    for found in (pk.hdbscan(words, "edit"), pk.spectral(words, "edit", k=2)):
        assert found.labels.tolist() == expected
        assert found.predict(["bitten", "maple"]).tolist() == [0, 1]


def test_too_few_items_for_hdbscan_are_named():
    with pytest.raises(ValueError, match="min_cluster_size must be from 1 to the number of items"):
        pk.hdbscan(clumps(3, 0), "dtw")
    with pytest.raises(ValueError, match="left out for HDBSCAN"):
        pk.cluster(clumps(30, 0), method="hdbscan", k=2)


@pytest.mark.parametrize("sample_size", [None, 700])
def test_spectral_follows_clusters_of_any_form(sample_size, each_simd_level):
    random = np.random.default_rng(0)
    truth, angles = np.arange(1200) % 2, random.uniform(0, 2 * np.pi, 1200)
    radii = random.normal(1 + truth, 0.12)
    points = (radii * [np.cos(angles), np.sin(angles)]).T[:, None]
    found = pk.spectral(points, "euclidean", k=2, sample_size=sample_size)
    assert adjusted_rand_score(truth, found.labels) > 0.99
    assert_array_equal(found.predict(points), found.labels)


@pytest.mark.parametrize("k", [None, 1, 7, 150])
def test_spectral_is_the_same_on_items_and_on_their_matrix(k):
    paths = clumps(200, 3)
    square = pk.cdist(paths, paths, "dtw")
    found, given = pk.spectral(paths, "dtw", k=k), pk.spectral(square, "precomputed", k=k)
    assert found.k == (k or found.choice.k)
    assert_array_equal(found.labels, given.labels)
    assert_array_equal(found.medoids, given.medoids)
    assert_array_equal(given.predict(square), given.labels)
