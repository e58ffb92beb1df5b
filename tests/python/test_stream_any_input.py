"""Odd points and options give a right hierarchy, or an error that names the cause."""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import pathkin as pk
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from stream_helpers import assert_same

costs = st.sampled_from([5e-324, 1e-30, 0.01, 1, 30, 1e30, 1.7e308])
OPTIONS = {
    "block_size": st.sampled_from([4, 5, 17, 4096]),
    "buffer_blocks": st.integers(1, 3),
    "cost_factor": costs,
    "upper_factor": costs,
    "facility_cost": costs,
    "iterations": st.sampled_from([0, 7, "full"]),
    "normalize_weights": st.booleans(),
    "presort": st.booleans(),
    "seed": st.sampled_from([1, 2**64 - 1]),
}
THINNING = {"spacing": costs, "budget": st.integers(1, 150)}
thinnings = st.one_of(
    st.just({}),
    *(st.fixed_dictionaries({n: v, "presort": st.just(True)}) for n, v in THINNING.items()),
)


@st.composite
def clouds(draw):
    """Few or many distinct places, of any size, with axes of different sizes and far outliers."""
    random = np.random.default_rng(draw(st.integers(0, 999)))
    shape = draw(st.integers(1, 150)), draw(st.sampled_from([1, 2, 3, 7]))
    scales = st.sampled_from([1e-90, 1e-6, 1, 1e9, 1e99])
    points = random.integers(-9, 10, shape) / 9 if draw(st.booleans()) else random.random(shape)
    points *= draw(scales)
    points[:, 0] += draw(st.sampled_from([0, 0, 5400000.01, -1e99]))
    points[: draw(st.integers(0, 2)), -1] = draw(scales)
    return points[random.integers(0, draw(st.integers(1, shape[0])), shape[0])]


def check_level(level, points):
    assert_array_equal(level.centers, points[level.indices])
    assert len(set(level.indices)) == len(level)
    assert level.weights.min() > 0
    assert level.weights.sum() == len(points)
    distances = cdist(points, level.centers)
    assert np.isfinite(level.radii).all()
    assert ((distances <= level.radii * (1 + 1e-12)).sum(axis=0) >= level.weights).all()
    assert_allclose(distances[range(len(points)), level.assign(points)], distances.min(axis=1))


@given(clouds(), st.fixed_dictionaries({}, optional=OPTIONS), thinnings, st.integers(1, 150))
def test_every_level_stands_for_every_point(points, options, thinning, k):
    options |= thinning
    hierarchy, k = pk.cluster_stream(points, **options), min(k, len(points))
    with pk.StreamClusterer(**options) as clusterer:
        for piece in np.split(points, [k // 2, k]):
            clusterer.push(piece)
        assert_same(pickle.loads(pickle.dumps(clusterer.snapshot())), hierarchy)
    for number, level in enumerate(hierarchy.levels):
        assert_array_equal(np.bincount(hierarchy.labels(number)), level.weights)
        check_level(level, points)
    reduced = hierarchy.reduce(k)
    assert len(reduced) == k
    check_level(reduced, points)
    for focus in ({}, {"viewpoint": points[0]}, {"box": (points[0], points.max(axis=0))}):
        selected = hierarchy.select(budget=k, **focus)
        assert len(selected) == min(k, len(hierarchy.levels[0]))
        check_level(selected, points)
    check_level(pk.Hierarchy.merge([hierarchy] * 2).reduce(k), np.vstack([points] * 2))
    with tempfile.TemporaryDirectory() as folder:
        reduced.save(Path(folder, "a.csv"))
        assert_array_equal(pk.read_points(Path(folder, "a.csv")), reduced.centers)


@given(clouds(), st.none() | costs, st.lists(st.sampled_from([0, 1e-300, 1, 1e100]), max_size=3))
def test_facilities_cost_what_they_say(points, cost, weights):
    weights = np.resize([1e-9, *weights], len(points))
    found = pk.facility_location(points, sample_weight=weights, facility_cost=cost)
    distances = cdist(points, points[found.indices])
    assert_allclose(distances[range(len(points)), found.labels], distances.min(axis=1))
    assert np.isfinite(found.cost)
    service = weights @ distances.min(axis=1)
    assert_allclose(found.cost, found.facility_cost * len(found.indices) + service)


POINTS = np.random.default_rng(0).random((40, 2))
CALLS = {
    **{
        name: lambda _, **option: pk.cluster_stream(POINTS, **option)
        for name in [*OPTIONS, "spacing"]
    },
    "sample_weight": lambda _, **option: pk.facility_location(POINTS, **option),
    "k": pk.Hierarchy.reduce,
    "level": pk.Hierarchy.labels,
    "budget": pk.Hierarchy.select,
    "viewpoint": lambda hierarchy, **option: hierarchy.select(budget=3, **option),
    "box": lambda hierarchy, **option: hierarchy.select(budget=3, **option),
    "columns": lambda hierarchy, **option: hierarchy.levels[0].assign(POINTS, **option),
}
VALID = {
    "normalize_weights": False,
    "presort": False,
    "sample_weight": np.ones(len(POINTS)),
    "level": 0,
    "viewpoint": (0, 0),
    "box": [(0, 0), (1, 1)],
    "columns": None,
}


def test_an_odd_option_is_taken_or_named():
    hierarchy, unnamed = pk.cluster_stream(POINTS), []
    for name, call in CALLS.items():
        call(hierarchy, **{name: VALID.get(name, 4)})
        for value in (-1, 0, np.nan, np.inf, 2**70, 0.5, "1", None, True, [1]):
            try:
                call(hierarchy, **{name: value})
            except (ValueError, TypeError) as error:
                if name.removeprefix("sample_") not in str(error):
                    unnamed.append((name, value, error))
    assert not unnamed
