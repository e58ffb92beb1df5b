"""Clouds and comparisons that the stream tests share."""

import numpy as np
from numpy.testing import assert_array_equal

# More than two batches of 3-D points at the default settings.
LONG = 1_200_000


def ground(count, seed=0):
    """Rolling ground, 1 by 1, in the order of a scanner's lines."""
    random = np.random.default_rng(seed)
    x, y = random.random(count), np.linspace(0, 1, count)
    return np.column_stack([x, y, 0.05 * np.sin(9 * x) * np.cos(7 * y)])


def spread(points, hierarchy):
    """Each point's distance to its finest centre."""
    return np.linalg.norm(points - hierarchy.levels[0].centers[hierarchy.labels()], axis=1)


def assert_same(actual, expected):
    assert_array_equal(actual.labels(), expected.labels())
    for ours, theirs in zip(actual.levels, expected.levels, strict=True):
        for field in ("centers", "weights", "indices", "radii", "parents"):
            assert_array_equal(getattr(ours, field), getattr(theirs, field))
    k = min(actual.point_count, len(actual.levels[0]) // 8 + 1)
    assert_array_equal(actual.reduce(k).indices, expected.reduce(k).indices)
