"""The measures through the facade: known values, options, and the forms that input takes."""

import pickle

import numpy as np
import pandas as pd
import pathkin as pk
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

A = [(0, 0), (1, 2), (3, 3), (4, 1), (6, 2)]
B = [(1, 0), (2, 3), (5, 2), (6, 0)]
ORIGIN = (0, 0)
ON_PATHS = [
    pk.DTW(),
    pk.DTW(window=1, cost="squared", normalize=True),
    pk.DiscreteFrechet(),
    pk.LCSS(1),
    pk.EDR(1, window=2),
    pk.ERP(ORIGIN),
    pk.Frechet(),
    pk.Hausdorff(),
    pk.SSPD(),
]


def X(*xs):
    return np.array([(x, 0) for x in xs], float)


@pytest.mark.usefixtures("each_simd_level")
@pytest.mark.parametrize(
    ("a", "b", "measure", "expected"),
    [
        (A, B, "dtw", 6.828427125),
        (A, B, pk.DTW(cost="squared"), 10),
        (A, B, pk.DTW(normalize=True), 6.828427125 / 9),
        (A, B, pk.LCSS(1), 0.25),
        (A, B, pk.EDR(1), 3),
        (A, B, pk.EDR(1, match="axis"), 2),
        (A, B, pk.EDR(1, normalize=True), 0.6),
        (A, B, pk.ERP(ORIGIN), 6.414213562),
        (A, B, "discrete_frechet", 2),
        (X(0, 3), X(4, 0), "euclidean", 5),
        ("snore", "bored", "edit", 3),
        (b"snore", b"bored", "edit", 3),
        ("snore", "bored", pk.LCSS(0), 0.4),
        ("naïve 😀", "naive 😁", "edit", 2),
        ("a\ud800b", "a\ud801b", "edit", 1),
        ("", "abc", "edit", 3),
        ([("a", 1), None, 2], [("a", 1), 2.0], "edit", 1),
        (X(1, 10), X(10), pk.ERP(ORIGIN), 1),
        (X(10, 20, 30, 40), X(40), pk.EDR(0.5), 3),
        (X(2, 4, 6), X(9, 9, 9), pk.ERP(ORIGIN, window=0), 15),
        (X(0, 0, 5), X(0, 5, 5), pk.DTW(window=0), 5),
        (X(0, 0, 5), X(0, 5, 5), "dtw", 0),
        (X(1, 2, 3, 4), X(3, 4, 8, 9), pk.LCSS(0.1, window=2), 0.5),
        (X(1, 2, 3, 4), X(3, 4, 8, 9), pk.LCSS(0.1, window=1), 1),
        (X(0, 1, 2, 3, 4, 5), X(0, 5), pk.DTW(window=1), 6),
        (X(0, 10), X(0, 5, 10), "discrete_frechet", 5),
        ([ORIGIN], [(3, 4), (6, 8)], "discrete_frechet", 10),
        ([ORIGIN], [(2, 3)], pk.LCSS(13**0.5), 0),
    ],
)
def test_known_values_by_every_route(a, b, measure, expected):
    routes = [
        pk.distance(a, b, measure),
        pk.distance(b, a, measure, threads=1),
        pk.pdist([a, b], measure)[0],
        pk.cdist([b], [a, a], measure)[0, 1],
        pk.knn([a], [b], measure)[0][0, 0],
    ]
    assert routes == [routes[0]] * len(routes)
    assert routes[0] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("a", "b", "metres", "within"),
    [
        ((10, 60), (11, 60), 55_597.01, 0.01),
        ((179.5, 0), (-179.5, 0), 111_195.08, 0.01),
        ((20, 30), (-160, -30), 20_015_114, 1),
    ],
)
def test_the_sphere(a, b, metres, within):
    for measure in ("dtw", "discrete_frechet", "euclidean"):
        for form in (list, np.array):
            found = pk.distance(form([a]) * 1, form([b]) * 1, measure, geographic=True)
            assert found == pytest.approx(metres, abs=within)


@pytest.mark.parametrize("measure", ON_PATHS, ids=repr)
def test_a_path_keeps_its_space(measure):
    T = pk.Trajectories([A, B], geographic=True)
    in_matrix = pk.pdist(T, measure)[0]
    assert pk.distance(T[0], T[1], measure) == in_matrix
    assert pk.distance(np.array(A, float), T[1], measure) == in_matrix
    assert pk.cdist([A], T, measure)[0, 1] == in_matrix
    assert pk.distance(np.array(A, float), np.array(B, float), measure) != in_matrix


def test_spaces_do_not_mix():
    flat, round_ = pk.Trajectories([A]), pk.Trajectories([A], geographic=True)
    with pytest.raises(ValueError, match="planar paths with geographic"):
        pk.cdist(flat, round_, "dtw")
    with pytest.raises(ValueError, match="planar paths with geographic"):
        pk.distance(flat[0], round_[0], "dtw")
    with pytest.raises(ValueError, match="contradicts"):
        pk.distance(round_[0], round_[0], "dtw", geographic=False)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda a: np.repeat(a, 2, axis=0)[::2],
        lambda a: a[::-1].copy()[::-1],
        lambda a: np.frombuffer(a.tobytes()).reshape(a.shape),
        lambda a: a.astype(">f8"),
        lambda a: a.astype(np.int16),
        lambda a: a.astype(np.float32),
        lambda a: a.tolist(),
        np.ma.array,
        unaligned,
    ],
)
def test_layout_and_dtype_change_nothing(form):
    a, b = np.array(A, float), np.array(B, float)
    expected = pk.distance(a, b, "dtw")
    assert pk.distance(form(a), form(b), "dtw") == expected
    assert pk.pdist([form(a), b], "dtw")[0] == expected
    cube = np.stack([a[:4], b])
    assert_array_equal(pk.pdist(form(cube), "dtw"), pk.pdist(list(cube), "dtw"))


def test_long_paths_need_no_table():
    a, b = np.zeros((30_000, 2)), np.tile([0.0, 2.0], (30_000, 1))
    assert pk.distance(a, b, "discrete_frechet") == 2


def test_large_offsets_keep_their_digits():
    a, b = X(5400000.01, 5400000.02), X(5400000.01, 5400000.2)
    for measure in ("euclidean", "dtw", "discrete_frechet"):
        assert pk.distance(a, b, measure) == pytest.approx(0.18, rel=1e-7)


@pytest.mark.parametrize(
    ("paths", "error", "message"),
    [
        ([A, B, [(0, 0), (np.nan, 0)]], ValueError, "path 2, point 1"),
        ([A, [(np.inf, 0)]], ValueError, "path 1, point 0"),
        ([A, [(1e200, 0)]], ValueError, "past the limit"),
        ([X(1e-200), X(2e-200)], ValueError, "rescale"),
        ([A, np.zeros((0, 2))], ValueError, "path 1 has no points"),
        ([A, [(1, 2, 3)]], ValueError, "path 1 has 3"),
        ([A, np.ma.masked_equal(B, 5)], ValueError, "path 1, point 2"),
        ([A, [("1", "2")]], TypeError, "not text"),
        (np.zeros((5, 2)), ValueError, r"\[q\].*X\[:, :, None\]"),
        ("word", ValueError, r"\[q\]"),
    ],
)
def test_bad_paths_are_named(paths, error, message):
    with pytest.raises(error, match=message):
        pk.pdist(paths, "dtw")


def test_a_bad_pair_is_refused_like_a_bad_collection():
    with pytest.raises(ValueError, match="point 1"):
        pk.distance(X(0, np.nan), X(0), "dtw")
    with pytest.raises(ValueError, match="2-dimensional points with 3"):
        pk.distance(X(0, 1, 2), np.zeros((2, 3)), "dtw")
    with pytest.raises(ValueError, match="resample"):
        pk.distance(X(0, 1), X(0, 1, 2), "euclidean")
    with pytest.raises(ValueError, match="swapped"):
        pk.distance(np.array([[41.0, 140.0]]), X(0), "dtw", geographic=True)
    assert pk.distance(X(0), X(3), "dtw") == 3


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: pk.DTW(window=-1), ValueError, "window"),
        (lambda: pk.DTW(window=0.1), TypeError, "window"),
        (lambda: pk.DTW(cost="cubed"), ValueError, "squared"),
        (lambda: pk.DTW(normalize="no"), TypeError, "normalize"),
        (lambda: pk.pdist([np.float32([np.nan])] * 2, "edit"), ValueError, "NaN"),
        (lambda: pk.LCSS(-1), ValueError, "eps"),
        (lambda: pk.EDR(np.nan), ValueError, "eps"),
        (lambda: pk.ERP([np.nan, 0]), ValueError, "gap"),
        (lambda: pk.distance(A, B, pk.ERP([0, 0, 0])), ValueError, "gap"),
        (lambda: pk.distance(A, B, "erp"), ValueError, r"pk.ERP\(gap\)"),
        (lambda: pk.distance(A, B, "dwt"), ValueError, "choose from"),
        (lambda: pk.distance(A, B, pk.DTW), TypeError, "measure"),
        (lambda: pk.distance(A, B, pk.LCSS(1, match="axis"), geographic=True), ValueError, "ball"),
        (lambda: pk.distance("a", b"a", "edit"), TypeError, "decode"),
        (lambda: pk.pdist(pk.Trajectories([A, B]), "edit"), TypeError, "symbolize"),
    ],
)
def test_bad_options_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_measures_are_values():
    for measure in [*ON_PATHS, pk.Edit(), pk.Euclidean()]:
        copy = pickle.loads(pickle.dumps(measure))
        assert (copy, hash(copy), copy.is_metric) == (measure, hash(measure), measure.is_metric)
    metrics = [measure for measure in ON_PATHS if measure.is_metric]
    assert metrics == [pk.DiscreteFrechet(), pk.ERP(ORIGIN), pk.Frechet()]
    assert not pk.ERP(ORIGIN, window=3).is_metric


grid_paths = st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=1, max_size=9)


@given(grid_paths, grid_paths, grid_paths)
def test_metrics_keep_the_triangle_inequality(a, b, c):
    for measure in (measure for measure in ON_PATHS if measure.is_metric):
        ab, ac, bc = pk.pdist([a, b, c], measure)
        assert ac <= (ab + bc) * (1 + 1e-8) + 1e-12


@given(grid_paths, grid_paths)
def test_narrowing_a_window_never_lowers_a_distance(a, b):
    for make in (pk.DTW, lambda **w: pk.ERP(ORIGIN, **w), lambda **w: pk.LCSS(1, **w)):
        distances = [pk.distance(a, b, make(window=window)) for window in (None, 3, 1, 0)]
        assert distances == sorted(distances)


def test_a_frame_is_not_mistaken_for_coordinates():
    trip = pd.DataFrame({"id": [7, 7], "lon": [0.0, 1.0], "lat": [0.0, 0.0]})
    for frame in (trip, trip[["lon", "lat"]], pl.from_pandas(trip), pa.table(trip)):
        with pytest.raises(TypeError, match=r"path 0 is a data frame.*from_frame"):
            pk.distance(frame, frame, "dtw")
    assert pk.distance(pd.DataFrame(A, columns=["x", "y"]), pd.DataFrame(A), "dtw") == 0
