"""Odd input and options give a sound result or an error that Python users expect, never a panic."""

import warnings
from contextlib import suppress

import numpy as np
import pathkin as pk
from hypothesis import given, settings
from hypothesis import strategies as st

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
