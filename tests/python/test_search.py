import pickle
from datetime import date
from pathlib import Path

import numpy as np
import pathkin as pk
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import DBSCAN

METRICS = [pk.ERP((1e-7, 3.5)), pk.DiscreteFrechet(), pk.Frechet()]
FIXTURE = Path(__file__).parents[1] / "fixtures" / "tree-v1.vptree"
LINE = [[0], [1], [5], [12]]


def assert_as_sorting(found, matrix, k):
    order = np.argsort(matrix, kind="stable")[:, :k]
    assert_array_equal(found[1], order)
    assert_array_equal(found[0], np.take_along_axis(matrix, order, axis=1))


@pytest.mark.parametrize("geographic", [False, True])
@pytest.mark.parametrize("measure", METRICS, ids=repr)
def test_a_tree_and_its_copies_agree_with_the_matrix(walks, tmp_path, measure, geographic):
    T = pk.Trajectories([np.asarray(path) / 10 for path in walks(330)], geographic=geographic)
    X, Q = T[30:], [np.asarray(path) for path in T[:30]]
    matrix, tree = pk.cdist(Q, X, measure), pk.VPTree(X, measure)
    tree.save(tmp_path / "a.vptree")
    for copy in (tree, pk.VPTree.load(tmp_path / "a.vptree"), pickle.loads(pickle.dumps(tree))):
        assert (copy.measure, copy.paths.geographic, len(copy)) == (measure, geographic, 300)
        assert_array_equal(copy.ids, X.ids)
        assert_as_sorting(copy.query(Q, k=4), matrix, 4)
        assert_as_sorting(copy.query(Q[:1], k=300), matrix[:1], 300)
        radius = np.sort(matrix[0])[5]
        for row, distances, indices in zip(
            matrix, *copy.query_radius(Q, radius=radius), strict=True
        ):
            assert_as_sorting(([distances], [indices]), row[None], (row <= radius).sum())


def test_knn_follows_a_change_of_measure(walks):
    T = walks(400)
    X, Q = T[20:], T[:20]
    for measure in ("dtw", "dtw", pk.DTW(window=1), pk.LCSS(2), pk.EDR(2), "sspd", "hausdorff"):
        assert_as_sorting(pk.knn(Q, X, measure, k=6), pk.cdist(Q, X, measure), 6)
    assert pk.knn([], X, "dtw", k=2)[0].shape == (0, 2)


@pytest.mark.parametrize(
    "form",
    [str, str.encode, list, lambda word: [(1, 2**64 + ord(letter)) for letter in word]],
    ids=["str", "bytes", "letters", "tuples"],
)
def test_words(tmp_path, form):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdé"), rng.integers(9))) for _ in range(500)]
    X, Q = list(map(form, words)), list(map(form, ["", "zebra", "décade", "xyz"]))
    tree = pk.VPTree(X, "edit")
    tree.save(tmp_path / "words")
    for copy in (tree, pk.VPTree.load(tmp_path / "words"), pickle.loads(pickle.dumps(tree))):
        assert_as_sorting(copy.query(Q, k=7), pk.cdist(Q, X, "edit"), 7)


def test_k_up_to_the_number_of_items():
    tree = pk.VPTree(LINE, "euclidean")
    assert tree.query([[0]], k=4)[0].tolist() == [[0, 1, 5, 12]]
    with pytest.raises(ValueError, match="k must be from 1"):
        tree.query([[0]], k=5)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pk.VPTree(LINE, "dtw"), ValueError, "pk.knn"),
        (lambda: pk.VPTree(LINE, pk.ERP(0, window=2)), ValueError, "pk.knn"),
        (lambda: pk.VPTree([], "frechet"), ValueError, "no paths"),
        (lambda: pk.VPTree(["a"], "edit").query("word"), ValueError, r"\[q\].*list\(q\)"),
        (lambda: pk.VPTree(["a"], "edit").query([b"a"]), TypeError, "holds str"),
        (lambda: pk.VPTree(LINE, "euclidean").query([[1, 2]]), ValueError, "resample"),
        (lambda: pk.VPTree(LINE, "frechet").query([[[1, 2]]]), ValueError, "dimensional"),
        (
            lambda: pk.VPTree(LINE, "frechet").query_radius(LINE, radius=np.nan),
            ValueError,
            "radius",
        ),
        (lambda: pk.knn(LINE, LINE, "dtw", k=None), TypeError, "k must be"),
        (lambda: pk.knn(LINE, [], "dtw"), ValueError, "k must be"),
        (lambda: pk.neighbor_graph(LINE, "dtw"), ValueError, "either k or radius"),
        (lambda: pk.neighbor_graph(LINE, "dtw", k=4), ValueError, "k must be"),
        (lambda: pk.neighbor_graph([""] * 10**6, "edit", k=10**5), MemoryError, "lower k"),
        (lambda: pk.dbscan(LINE, "dtw", radius=-1), ValueError, "radius"),
        (lambda: pk.dbscan(LINE, "dtw", radius=1, min_samples=0), ValueError, "min_samples"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_ids_and_times_survive_saving(tmp_path):
    ids = ["007", 89014103211118510721, ("a", 2**70 + 1), 0.1 + 0.2]
    T = pk.Trajectories(LINE, ids=ids, times=[[4], [3], [2], [1]])
    pk.VPTree(T, "euclidean").save(file := tmp_path / "a")
    loaded = pk.VPTree.load(file)
    assert (loaded.ids.tolist(), loaded.paths[1].times.tolist()) == (ids, [3])

    dated = pk.VPTree(pk.Trajectories([[0]], ids=[date(2024, 1, 1)]), "euclidean")
    with pytest.raises(TypeError, match="pickle"):
        dated.save(file)
    instants = pk.Trajectories([[0]], ids=np.array(["2024-01-01"], "datetime64[ns]"))
    with pytest.raises(TypeError, match="pickle"):
        pk.VPTree(instants, "euclidean").save(file)
    assert pickle.loads(pickle.dumps(dated)).ids[0] == date(2024, 1, 1)
    loaded.save(file)
    assert loaded.query([[4]])[1].tolist() == pk.VPTree.load(file).query([[4]])[1].tolist() == [[2]]


def fixture_paths():
    return [[(path % 7, step * path % 5) for step in range(1 + path % 4)] for path in range(40)]


def test_a_tree_of_format_version_1_opens():
    tree = pk.VPTree.load(FIXTURE)
    assert (tree.measure, tree.ids[39]) == (pk.ERP((3, 2)), "path 39")
    paths = fixture_paths()
    assert_as_sorting(tree.query(paths, k=3), pk.cdist(paths, paths, tree.measure), 3)


def test_no_damage_goes_unnoticed(tmp_path):
    whole, file = FIXTURE.read_bytes(), tmp_path / "damaged"
    cut = (whole[:length] for length in range(0, len(whole), 97))
    flipped = (
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), 3)
    )
    for damaged in (*cut, *flipped, whole + b"\0"):
        file.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged: "):
            pk.VPTree.load(file)
    file.write_bytes(whole.replace(b'"version":"1"', b'"version":"2"'))
    with pytest.raises(ValueError, match="upgrade"):
        pk.VPTree.load(file)


def test_a_graph_has_copies_but_no_loops():
    graph = pk.neighbor_graph([[0], [0], [0], [5]], "dtw", k=2)
    assert graph.indices.tolist() == [1, 2, 0, 2, 0, 1, 0, 1]
    assert graph.data.tolist() == [0, 0, 0, 0, 0, 0, 5, 5]
    assert pk.neighbor_graph(LINE, "dtw", radius=4).toarray()[1].tolist() == [1, 0, 4, 0]


@pytest.mark.parametrize("measure", ["dtw", "discrete_frechet"])
@pytest.mark.parametrize(("share", "min_samples"), [(0.002, 1), (0.004, 5), (0.02, 20), (0, 2)])
def test_dbscan_is_scikit_learns_but_for_shared_borders(walks, measure, share, min_samples):
    T = walks(500)
    square = pk.cdist(T, T, measure)
    radius = max(np.quantile(pk.pdist(T, measure), share, method="lower") * bool(share), 1e-9)
    expected = DBSCAN(radius, min_samples=min_samples, metric="precomputed").fit(square)
    cores = expected.core_sample_indices_
    for X, how, new in ((T, measure, T), (square, "precomputed", square)):
        result = pk.dbscan(X, how, radius=radius, min_samples=min_samples)
        assert_array_equal(np.flatnonzero(result.is_core), cores)
        assert_array_equal(result.labels[cores], expected.labels_[cores])
        assert_array_equal(result.labels < 0, expected.labels_ < 0)
        assert_array_equal(result.predict(new), result.labels)
        assert_array_equal(np.isnan(result.distances), result.labels < 0)
        assert result.sizes.sum() == np.count_nonzero(result.labels >= 0)
        for label, medoid in enumerate(result.medoids):
            sums = square[result.labels == label].sum(axis=0)
            assert sums[medoid] == pytest.approx(sums[result.labels == label].min())


def test_the_medoid_of_a_large_cluster_is_nearly_the_best(walks):
    T = walks(2500)
    result = pk.dbscan(T, "discrete_frechet", radius=30)
    members = T[result.labels == 0]
    assert len(members) > 2000
    best = pk.cdist(members, members, "discrete_frechet").sum(axis=0).min()
    assert result.distances[result.labels == 0].sum() <= 1.01 * best


def test_noise_alone_still_checks_what_it_predicts():
    result = pk.dbscan(LINE, "dtw", radius=0.5)
    assert result.predict([[0], [3]]).tolist() == [-1, -1]
    with pytest.raises(ValueError, match="dimensional"):
        result.predict([[[1, 2]]])
