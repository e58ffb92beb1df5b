"""Odd input and options give a sound result or an error that Python users expect, never a panic."""

import warnings
from contextlib import suppress
from functools import partial

import numpy as np
import pathkin as pk
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

numbers = st.sampled_from([0, 1, -1, 0.5, 3, 89.9, 180, 1e-170, 1e-99, 1e99, -1e100, 5400000.01])
odd = st.sampled_from([-1, 0, np.nan, np.inf, 2**70, 1e300, "1", None, True, np.int8(2)])
counts = st.integers(1, 4) | st.integers(1, 4) | odd
lengths = st.sampled_from([0, 0.5, 2, 1e100]) | st.floats(0.1, 10) | odd
windows = st.none() | counts


@st.composite
def collections(draw):
    point = st.tuples(*[numbers] * draw(st.integers(1, 3)))
    paths = draw(st.lists(st.lists(point, min_size=1, max_size=5), max_size=6))
    geographic = draw(st.sampled_from([False, False, True]))
    return lambda: pk.Trajectories(paths, geographic=geographic)


measures = st.one_of(
    st.sampled_from(["dtw", "discrete_frechet", "frechet", "hausdorff", "sspd", "euclidean"]).map(
        lambda name: lambda T: name
    ),
    windows.map(lambda window: lambda T: pk.DTW(window=window, cost="squared")),
    windows.map(lambda window: lambda T: pk.ERP(T.centroid, window=window)),
    st.builds(
        lambda kind, eps, window: lambda T: kind(eps, window=window),
        st.sampled_from([pk.LCSS, pk.EDR]),
        lengths,
        windows,
    ),
)

# Each gives numbers that must be finite.
CALLS = [
    lambda T, m, k, r: pk.pdist(T, m),
    lambda T, m, k, r: pk.cdist(T, T, m, dtype="float32"),
    lambda T, m, k, r: pk.align(T[0], T[-1], m).distance if len(T) else 0,
    lambda T, m, k, r: pk.knn(T, T, m, k=k)[0],
    lambda T, m, k, r: pk.VPTree(T, m).query_radius(T, radius=r)[0][0],
    lambda T, m, k, r: pk.neighbor_graph(T, m, k=k).data,
    lambda T, m, k, r: pk.dbscan(T, m, radius=r, min_samples=k).cost,
    lambda T, m, k, r: pk.kmedoids(T, m, k=k).distances,
    lambda T, m, k, r: pk.cluster(T, measure=m, points=k).distances,
    lambda T, m, k, r: pk.linkage(T, m, method="ward"),
    lambda T, m, k, r: pk.agglomerative(T, m, threshold=r, method="single").distances,
    lambda T, m, k, r: pk.silhouette(T, m, np.arange(len(T)) % 2),
    lambda T, m, k, r: pk.resample(T, k).points,
    lambda T, m, k, r: pk.percentile_paths(T, points=k).points,
    lambda T, m, k, r: pk.pdist(pk.symbolize(T, cell=r), "edit"),
    lambda T, m, k, r: pk.traclus(T, eps=r, min_lines=k).segments,
    lambda T, m, k, r: pk.facility_location(T.points, facility_cost=r, iterations=k).cost,
]


def test_a_result_is_finite_or_the_error_is_ordinary():
    results = [0] * len(CALLS)

    @settings(max_examples=400)
    @given(collections(), measures, counts, lengths)
    def attempt(make_paths, make_measure, k, radius):
        for position, call in enumerate(CALLS):
            with suppress(ValueError, TypeError, MemoryError):
                T = make_paths()
                assert np.isfinite(call(T, make_measure(T), k, radius)).all()
                results[position] += 1

    with warnings.catch_warnings(action="ignore"):
        attempt()
    assert min(results) > 0, results


small_points = st.tuples(st.integers(-9, 9), st.integers(-9, 9))
usual_paths = st.lists(st.lists(small_points, min_size=4, max_size=4), min_size=4, max_size=6)


@settings(max_examples=20)
@given(usual_paths, st.booleans(), st.booleans(), st.integers(2, 3), st.floats(0.1, 10))
def test_valid_input_is_never_refused(paths, geographic, is_erp, k, radius):
    T = pk.Trajectories(paths, geographic=geographic)
    # These two are metrics and have alignments, so every call takes them.
    measure = pk.ERP(T[0][0]) if is_erp else pk.DiscreteFrechet()
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for call in CALLS:
            assert np.isfinite(call(T, measure, k, radius)).all()


def outcome(call, **options):
    try:
        found = call(**options)
    except (ValueError, TypeError) as error:
        return type(error), str(error)
    if isinstance(found, pk.Alignment):
        return found.distance, found.pairs.tolist()
    return np.shape(found), np.asarray(found).tolist()


def rectangles(*sides):
    dtypes = st.sampled_from(["f8", "f8", "f8", ">f8", "f4", "i2", "?", "c16", "O"])
    shapes = st.tuples(*(st.integers(0, 3) | st.just(2) for _ in sides))
    whole = shapes.flatmap(lambda shape: arrays("f8", shape, elements=st.integers(-3, 99)))
    forms = st.sampled_from([np.asarray, np.asarray, np.asfortranarray, np.ndarray.tolist])
    return st.builds(lambda array, dtype, form: form(array.astype(dtype)), whole, dtypes, forms)


values = numbers | numbers | odd
points = st.tuples(values, values) | st.lists(numbers, max_size=2) | values
items = st.one_of(
    rectangles("n", "d"),
    rectangles("n"),
    st.lists(st.tuples(numbers, numbers), max_size=3),
    st.lists(points, max_size=3),
    st.text("ab\u00e9\ud800\U0001f600", max_size=4),
    st.binary(max_size=3),
)
groups = rectangles("count", "n", "d") | st.lists(items, max_size=3) | st.none()
any_measure = st.sampled_from([pk.DTW(), pk.Euclidean(), pk.Edit(), pk.LCSS(0), pk.SSPD()])


def small_calls(a, b, X, Y, measure, geographic):
    return [
        partial(pk.distance, a, b, measure, geographic=geographic),
        partial(pk.align, a, b, measure, geographic=geographic),
        partial(pk.pdist, X, measure),
        partial(pk.cdist, X, Y, measure),
    ]


@settings(max_examples=300)
@given(items, items, groups, groups, any_measure, st.sampled_from([None, None, True, False]))
def test_the_threads_change_neither_a_result_nor_an_error(a, b, X, Y, measure, geographic):
    for call in small_calls(a, b, X, Y, measure, geographic):
        assert outcome(call) == outcome(call, threads=1)


@settings(max_examples=20)
@given(usual_paths, st.sampled_from([list, np.array, np.asfortranarray]), st.booleans())
def test_valid_lists_and_blocks_are_read_and_measured(paths, form, geographic):
    X = form(paths)
    assert_allclose(list(pk.Trajectories(X)), paths)
    for call in small_calls(X[0], X[1], X, X[:2], pk.DTW(), geographic):
        assert outcome(call)[0] not in (ValueError, TypeError)
        assert outcome(call) == outcome(call, threads=1)


@given(st.lists(st.lists(points, max_size=3), max_size=3) | rectangles("count", "n", "d"))
def test_lists_and_blocks_are_read_as_numpy_reads_each_path(paths):
    def read(convert):
        with suppress(ValueError, TypeError):
            return [path.tolist() for path in pk.Trajectories(convert(paths))]

    if len(paths):
        assert read(lambda same: same) == read(lambda _: [np.asarray(path) for path in paths])


@given(st.lists(st.lists(small_points, min_size=4, max_size=4), min_size=2, max_size=4), st.data())
def test_huge_and_tiny_units_lose_nothing(paths, data):
    unit = 2.0 ** data.draw(st.sampled_from([-330, -100, 100, 328]))
    paths = np.array(paths, float)
    for make, power in [
        *((lambda _, name=name: name, 1) for name in ("dtw", "euclidean", "discrete_frechet")),
        *((lambda _, name=name: name, 1) for name in ("frechet", "hausdorff", "sspd")),
        (lambda unit: pk.DTW(cost="squared"), 2),
        (lambda unit: pk.ERP([unit, 0]), 1),
        (lambda unit: pk.LCSS(5 * unit), 0),
        (lambda unit: pk.EDR(5 * unit), 0),
    ]:
        scaled = pk.pdist(paths * unit, make(unit)) / unit**power
        assert_allclose(scaled, pk.pdist(paths, make(1)), rtol=1e-9, atol=1e-12)
    assert_allclose(pk.resample(paths * unit, 9).points / unit, pk.resample(paths, 9).points)
