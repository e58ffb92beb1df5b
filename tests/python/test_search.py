import json
import pickle
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pathkin as pk
import pytest
from numpy.testing import assert_array_equal
from pathkin._search.neighbors import find
from scipy.spatial.distance import squareform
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
        (
            lambda: pk.dbscan(pk.neighbor_graph(LINE, "dtw", k=1), "precomputed", radius=1),
            TypeError,
            "sparse graph",
        ),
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

    odd = pk.VPTree(pk.Trajectories([[0]], ids=[frozenset("a")]), "euclidean")
    with pytest.raises(TypeError, match="pickle"):
        odd.save(file)
    assert pickle.loads(pickle.dumps(odd)).ids[0] == frozenset("a")
    loaded.save(file)
    assert loaded.query([[4]])[1].tolist() == pk.VPTree.load(file).query([[4]])[1].tolist() == [[2]]


def fixture_paths():
    return [[(path % 7, step * path % 5) for step in range(1 + path % 4)] for path in range(40)]


def test_a_tree_of_format_version_1_opens():
    tree = pk.VPTree.load(FIXTURE)
    assert (tree.measure, tree.ids[39]) == (pk.ERP((3, 2)), "path 39")
    paths = fixture_paths()
    assert_as_sorting(tree.query(paths, k=3), pk.cdist(paths, paths, tree.measure), 3)


def test_a_tree_of_format_version_2_opens():
    tree = pk.VPTree.load(FIXTURE.with_stem("tree-v2"))
    paths = [*fixture_paths(), [(9, 9)], [(1, 2), (3, 4)]]
    assert tree.ids[39:].tolist() == ["path 39", 40, 41]
    assert_as_sorting(tree.query(paths, k=3), pk.cdist(paths, paths, tree.measure), 3)


@pytest.mark.parametrize("geographic", [False, True])
@pytest.mark.parametrize("measure", [*METRICS, pk.TWED(0.1, 1)], ids=repr)
def test_a_growing_tree_stays_exact(walks, tmp_path, measure, geographic):
    arrays = [np.asarray(path)[:12] / 10 for path in walks(200)] * 2
    times = [np.arange(len(path)) for path in arrays]
    ids = [f"trip {index}" for index in range(400)]
    T = pk.Trajectories(arrays, times=times, ids=ids, geographic=geographic)
    Q = T[::57]
    matrix, tree = pk.cdist(Q, T, measure), pk.VPTree(shared := T[:3], measure)
    for count in [0, *[1] * 40, 200, 20, *[1] * 30, 2, 90, 7, 1, 7]:
        tree.add(T[len(tree) : len(tree) + count])
        assert_as_sorting(tree.query(Q, k=3), matrix[:, : len(tree)], 3)
        if count == 20:
            tree.save(tmp_path / "grown")
            tree = pk.VPTree.load(tmp_path / "grown")
    for copy in (tree, pickle.loads(pickle.dumps(tree))):
        assert copy.ids.tolist() == copy.paths.ids.tolist() == ids
        assert_array_equal(copy.paths.points, T.points)
        assert_array_equal(np.concatenate(copy.paths.times), np.concatenate(times))
        assert_as_sorting(copy.query(Q, k=400), matrix, 400)
    assert len(shared) == 3


def test_added_paths_keep_their_labels_and_a_bad_batch_changes_nothing():
    rows = pd.DataFrame({"id": ["a", "b"], "x": [0.0, 5], "y": 0.0, "line": [7, 8]})
    tree = pk.VPTree(pk.Trajectories.from_frame(rows, id="id"), "euclidean")
    more = rows.assign(id=["c", "d"], x=[9, 12], depot="north")
    tree.add(pk.Trajectories.from_frame(more, id="id"))
    for bad in ([[[1, 1]], [[np.nan, 1]]], [[[1, 1]], [[1, 1], [2, 2]]], [[[1, 1, 1]]]):
        with pytest.raises(ValueError, match=r"path 1|dimensional"):
            tree.add(bad)
    tree.add([[[20, 0]]])
    assert tree.ids.tolist() == ["a", "b", "c", "d", 4]
    assert tree.paths.attributes["line"].tolist() == [7, 8, 7, 8, None]
    assert tree.paths.attributes["depot"].tolist() == [None, None, "north", "north", None]
    assert tree.query([[[19, 0]]], k=2)[1].tolist() == [[4, 3]]

    timed = pk.VPTree(pk.Trajectories([[0]], times=[[5]]), "euclidean")
    with pytest.raises(ValueError, match="need times too"):
        timed.add([[1]])
    assert len(timed) == len(timed.ids) == 1


@pytest.mark.parametrize("kind", ["M8[s]", "M8[ns]", "m8[ns]"])
def test_ids_that_are_times_can_be_saved_among_others(tmp_path, kind):
    ids = np.array([10**9, 2 * 10**9]).astype(kind)
    tree = pk.VPTree(pk.Trajectories(LINE[:2], ids=ids), "euclidean")
    tree.add(LINE[2:])
    tree.save(tmp_path / "t.vptree")
    expected = [*ids.astype(f"{kind[:2]}[us]").tolist(), 2, 3]
    assert pk.VPTree.load(tmp_path / "t.vptree").ids.tolist() == expected


def test_threads_take_turns_to_add():
    tree = pk.VPTree([[0]], "euclidean")
    batches = [pk.Trajectories([[id]] * 20, ids=[id] * 20) for id in range(1, 200)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(tree.add, batches))
    assert len(tree) == 1 + 20 * len(batches)
    assert [path[0, 0] for path in tree.paths] == tree.ids.tolist()


@pytest.mark.parametrize("form", [str, list])
def test_added_words_can_bring_new_tokens(tmp_path, form):
    X, Q = [*map(form, ["abc", "bcd", "xyz", "zyé", "éé"])], [*map(form, ["xyz", "qé", "éé"])]
    tree = pk.VPTree(X[:2], "edit")
    for word in X[2:]:
        tree.add([word])
    tree.save(tmp_path / "words")
    for copy in (tree, pk.VPTree.load(tmp_path / "words")):
        assert_as_sorting(copy.query(Q, k=3), pk.cdist(Q, X, "edit"), 3)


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
    file.write_bytes(whole.replace(b'"version":"1"', b'"version":"3"'))
    with pytest.raises(ValueError, match="upgrade"):
        pk.VPTree.load(file)


def forged(path, **changes):
    """Gives a saved tree other arrays, or other fields in its description, and a right checksum."""
    whole = path.read_bytes()
    start = 8 + int.from_bytes(whole[:8], "little")
    header = json.loads(whole[8:start])
    names = sorted(header.keys() - {"__metadata__"})
    arrays = {name: whole[start:][slice(*header[name]["data_offsets"])] for name in names}
    arrays |= {name: changes.pop(name) for name in names if name in changes}
    about = json.dumps(json.loads(arrays["about"]) | changes)
    arrays["about"] = about.replace('"deep"', "[" * 9999 + "]" * 9999).encode()
    header["about"]["shape"], body = [len(arrays["about"])], b""
    for name, data in arrays.items():
        header[name]["data_offsets"], body = [len(body), len(body + data)], body + data
    checksum = zlib.crc32(b"".join(name.encode() + data for name, data in arrays.items()))
    header["__metadata__"]["crc32"] = f"{checksum:08x}"
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + body)
    return path


@pytest.mark.parametrize(
    ("measure", "changes", "message"),
    [
        ("edit", {"symbols": b"\xff" * 16}, "wrong sequences"),
        ("edit", {"tokens": 3}, "tokens are not a list"),
        ("edit", {"tokens": [0, 0, 5, 12]}, "without repeats"),
        ("edit", {"tokens": "deep"}, "recursion"),
        ("frechet", {"metric": "dtw"}, "not one of pathkin's metrics"),
        ("frechet", {"metric": "erp ["}, "description"),
        ("frechet", {"metric": "lcss"}, "description"),
        ("frechet", {"crs": 3}, "wrong crs"),
    ],
)
def test_a_right_checksum_vouches_for_nothing_else(tmp_path, measure, changes, message):
    pk.VPTree(LINE, measure).save(file := tmp_path / "forged")
    assert pk.VPTree.load(forged(file)).query([[5]])[1].tolist() == [[2]]
    with pytest.raises(ValueError, match=f"forged: .*{message}"):
        pk.VPTree.load(forged(file, **changes))


@pytest.mark.parametrize(("items", "queries"), [(9, 1), (900, 200), (2500, 1), (2500, 300)])
def test_scanning_sketches_and_a_tree_agree_under_cheap_measures(items, queries):
    points = np.random.default_rng(0).integers(0, 9, (items + queries, 6))
    words = ["".join(map(str, row)).strip("0") for row in points.tolist()]
    for both, measure in ((points.reshape(-1, 3, 2), "euclidean"), (words, "edit")):
        Q, X = both[:queries], both[queries:]
        matrix = pk.cdist(Q, X, measure)
        assert_as_sorting(pk.knn(Q, X, measure, k=5), matrix, 5)
        assert_as_sorting(pk.VPTree(X, measure).query(Q, k=5), matrix, 5)


@pytest.mark.parametrize(
    ("shape", "scale", "offset"),
    [
        (1, 1, 0),
        (2, 1e-60, 0),
        (2, 1, 1e13),
        (2, 1e60, 0),
        (3, 1, 0),
        ("globe", 1e-4, 60),
        ("globe", 0.4, 0),
    ],
)
def test_long_paths_keep_their_neighbours_through_the_coarse_tables(shape, scale, offset):
    rng, geographic = np.random.default_rng(0), shape == "globe"
    steps = [rng.normal(size=(n, 2 if geographic else shape)) for n in (1, 9, 30, 33, 70, 150)]
    roads = [np.zeros_like(steps[3]), *(each.cumsum(axis=0) for each in steps)]
    near = [road + rng.normal(0, size, road.shape) for size in (0, 1e-7, 0.1, 1) for road in roads]
    near += [path[::-1] for path in near] + [path[len(path) // 3 :] for path in near] + roads
    T = pk.Trajectories([path * scale + offset for path in near], geographic=geographic)
    eps = scale * (1e5 if geographic else 1)
    measures = [pk.DTW(), pk.DTW(cost="squared", normalize=True), pk.DTW(window=20), pk.SSPD()]
    for measure in (*measures, pk.LCSS(eps), pk.LCSS(0), pk.EDR(eps, normalize=True)):
        matrix = squareform(pk.pdist(T, measure))
        assert_as_sorting(pk.knn(T[::3], T, measure, k=9), matrix[::3], 9)
        radius = np.sort(matrix[5])[3]
        np.fill_diagonal(matrix, np.inf)
        graph = pk.neighbor_graph(T, measure, k=2)
        assert_as_sorting((graph.data.reshape(-1, 2), graph.indices.reshape(-1, 2)), matrix, 2)
        graph = pk.neighbor_graph(T, measure, radius=radius)
        assert_array_equal(np.diff(graph.indptr), (matrix <= radius).sum(axis=1))


def test_a_graph_measures_each_pair_once():
    noise = np.random.default_rng(0).normal(size=(700, 6, 12))
    matrix = squareform(pk.pdist(noise, "dtw")) + np.diag([np.inf] * 700)
    found = find(None, noise, "dtw", 4, None)
    assert_as_sorting(found.as_tables(4), matrix, 4)
    assert found.evaluated < 0.55 * matrix.size

    twins = np.arange(300.0).repeat(2).reshape(-1, 1, 1)
    assert find(None, twins, "dtw", None, 0.5, threads=1).evaluated == 300


def test_a_very_long_path_is_no_vantage_point():
    rng = np.random.default_rng(0)
    X = [*rng.normal(size=(40, 3, 2)), 1e3 + rng.normal(size=(5000, 2))]
    header_and_arrays = pk.VPTree(X, "discrete_frechet")._native.to_bytes("{}")
    start = 8 + int.from_bytes(header_and_arrays[:8], "little")
    span = json.loads(header_and_arrays[8:start])["vantages"]["data_offsets"]
    assert 40 not in np.frombuffer(header_and_arrays[start:][slice(*span)], np.uint64)


def test_dbscan_of_many_copies():
    X = np.array([0.0, 1, 2, 50, 51]).repeat([700, 900, 600, 3, 2])[:, None, None]
    result = pk.dbscan(X, "dtw", radius=1, min_samples=6)
    assert result.labels.tolist() == [0] * 2200 + [-1] * 5
    assert result.medoids.tolist() == [700]


def test_a_graph_has_copies_but_no_loops():
    graph = pk.neighbor_graph([[0], [0], [0], [5]], "dtw", k=2)
    assert graph.indices.tolist() == [1, 2, 0, 2, 0, 1, 0, 1]
    assert graph.data.tolist() == [0, 0, 0, 0, 0, 0, 5, 5]
    assert pk.neighbor_graph(LINE, "dtw", radius=4).toarray()[1].tolist() == [1, 0, 4, 0]


@pytest.mark.parametrize("measure", ["dtw", "discrete_frechet"])
@pytest.mark.parametrize(
    ("share", "min_samples"), [(0.002, 1), (0.004, 5), (0.02, 20), (0.3, 200), (0, 2)]
)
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


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", ["strip", "ring", "lobes", "strays"])
def test_the_medoid_of_a_large_cluster_is_its_best_member(shape, seed):
    along, across = np.random.default_rng(seed).random((2, 1500))
    points = {
        "strip": (50 * along, across),
        "ring": (10 + across) * [np.cos(2 * np.pi * along), np.sin(2 * np.pi * along)],
        "lobes": (along + 9 * (np.arange(1500) % 2), across),
        "strays": (along + 150 * (np.arange(1500) < 3), across),
    }[shape]
    X, measure = np.transpose(points)[:, None], pk.DTW(cost="squared" if seed else "distance")
    best = pk.cdist(X, X, measure).sum(axis=0).argmin()
    assert pk.dbscan(X, measure, radius=1e9).medoids.tolist() == [best]


@pytest.mark.parametrize("measure", ["dtw", "discrete_frechet"])
def test_dbscan_decides_near_ties_in_double_precision(measure):
    # Each path is one of a few shapes, moved by less than single precision can show.
    random = np.random.default_rng(0)
    shapes = random.normal(size=(90, 12, 2))
    X = shapes[np.arange(360) % 90] + random.normal(0, 1e-9, (360, 12, 2))
    square = pk.cdist(X, X, measure)
    for share in (0.03, 0.1, 0.3):
        options = {"radius": np.quantile(square, share, method="lower"), "min_samples": 50}
        found, expected = (
            pk.dbscan(X, measure, **options),
            pk.dbscan(square, "precomputed", **options),
        )
        assert_array_equal(found.is_core, expected.is_core)
        assert_array_equal(found.labels, expected.labels)
        assert_array_equal(found.medoids, expected.medoids)


def test_noise_alone_still_checks_what_it_predicts():
    result = pk.dbscan(LINE, "dtw", radius=0.5)
    assert result.predict([[0], [3]]).tolist() == [-1, -1]
    with pytest.raises(ValueError, match="dimensional"):
        result.predict([[[1, 2]]])
