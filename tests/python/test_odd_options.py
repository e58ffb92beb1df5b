"""Retail and TRACLUS give a sound result or an ordinary error, whatever the data and options."""

import os
import warnings
from collections import Counter
from contextlib import contextmanager

import numpy as np
import pathkin as pk
from hypothesis import given, settings
from hypothesis import strategies as st
from pathkin import retail

EXAMPLES = int(os.environ.get("PATHKIN_EXAMPLES", "120"))

odd = st.sampled_from([-1, 0, np.nan, np.inf, 2**70, 1e300, 1e-300, 5e-324, "1", None, True])
lengths = st.one_of(st.floats(0.1, 10), st.sampled_from([1, 2, 1e-90, 1e90]), odd)
counts = st.one_of(st.integers(1, 3), st.integers(1, 9), odd)
flags = st.booleans()
scales = st.sampled_from([1, 1, 1, 1e-3, 1e-99, 1e-170, 1e98])


def some(**options):
    return st.fixed_dictionaries({}, optional=options)


@st.composite
def logs(draw):
    """Makes paths on a small grid, so that ties abound, and a shop around them."""
    point = st.tuples(*[st.integers(-6, 6)] * draw(st.sampled_from([2, 2, 2, 3, 1])))
    paths = draw(st.lists(st.lists(point, min_size=1, max_size=12), max_size=5))
    paths *= draw(st.integers(1, 3))
    scale, tick = draw(scales), draw(st.sampled_from([1, 1, 10, 0, 1e-300, 1e9]))
    times = [tick * np.arange(len(path)) for path in paths]
    geographic = draw(st.sampled_from([False, False, True]))
    areas = {"outline": [(-5, -5), (6, 6)], "entrance": [(-5, -5), (0, 0)]}
    areas |= {"cashier": [(2, 2), (6, 6)], "shelves": [(-3, 1), (-1, 4)]}
    parts = draw(st.sets(st.sampled_from(sorted(areas))))
    hours = draw(st.sampled_from([None, "00:00-12:00", "closed"]))
    return lambda: (
        pk.Trajectories([scale * np.array(p) for p in paths], times=times, geographic=geographic),
        retail.Store(hours=hours, **{name: scale * np.array(areas[name]) for name in parts}),
    )


class Outcomes(Counter):
    @contextmanager
    def of(self, name):
        """Counts the blocks that end with no error, so that each is known to have been checked."""
        self[name] += 0
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                yield
        except ValueError, TypeError, MemoryError:
            return
        self[name] += 1


def finite(*arrays):
    return all(np.isfinite(array).all() for array in arrays)


def test_trips():
    outcomes = Outcomes()

    @settings(max_examples=EXAMPLES)
    @given(
        logs(),
        some(max_speed=lengths),
        some(max_gap=lengths, min_stop=lengths, stop_radius=lengths, min_length=lengths),
        some(every=st.sampled_from(["day", "year"])),
    )
    def attempt(make, cleaning, cutting, calendar):
        for step, options in [(pk.clean, cleaning), (pk.trips, cleaning | cutting | calendar)]:
            with outcomes.of(step):
                log = make()[0]
                kept = step(log, **options)
                removed = sum(fixes for fixes, _ in kept.removed.values())
                assert len(kept.points) + removed == len(log.points)
                assert "nan" not in repr(kept.params)

    attempt()
    assert min(outcomes.values()) > 0, outcomes


@settings(max_examples=20)
@given(
    st.lists(st.lists(st.tuples(*[st.integers(-6, 6)] * 2), min_size=2, max_size=12), min_size=3),
    st.sampled_from([1, 1e-3, 1e3]),
    st.none() | st.floats(0.5, 10),
    st.integers(1, 3),
)
def test_valid_input_is_never_refused(paths, scale, limit, count):
    """The other tests here allow any ordinary error, so they would not notice a needless one."""
    times = [np.arange(len(path)) for path in paths]
    log = pk.Trajectories([scale * np.array(path) for path in paths], times=times)
    length, corners = limit and scale * limit, scale * np.array([(-5, -5), (0, 0), (6, 6)])
    store = retail.Store(outline=corners[::2], entrance=corners[:2], zones={"in": corners[1:]})
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        pk.clean(log, max_speed=length)
        pk.trips(log, max_gap=limit, min_stop=limit, stop_radius=length, min_length=length)
        retail.extract_visits(log, store, tolerance=length)
        retail.clean(log, store, max_speed=length, margin=length, min_fixes=count)
        retail.occupancy(log, store, cell=length, spots=count)
        retail.zone_stays(log, store, min_dwell=limit, tolerance=length, max_gap=limit)
        retail.shopping_styles(log, k=count, min_step=length)
        pk.traclus(log, eps=length, min_lines=count, precision=length, smoothing=length)
        pk.partition(log, min_length=length).group(eps=scale, min_lines=count)
        pk.segment_distance(log[0][:2], log[1][:2])
        pk.datasets.supermarket(2, styles=count, carts=count, noise=limit or 0, interval=5)


def test_retail():
    outcomes = Outcomes()

    @settings(max_examples=EXAMPLES)
    @given(
        logs(),
        some(max_gap=lengths, max_stop=lengths, tolerance=lengths, complete_only=flags),
        some(max_speed=lengths, margin=lengths, min_fixes=counts),
        some(cell=st.sampled_from([0.5, 3]) | odd, max_gap=lengths, spots=counts),
        some(min_dwell=lengths, tolerance=lengths, max_gap=lengths),
        some(
            by=st.sampled_from(["length", "time"]),
            k=counts,
            ks=st.lists(counts, max_size=2),
            criterion=st.sampled_from(["kl", "scree", "silhouette", "eigengap"]),
            duration_splits=st.lists(lengths, max_size=2),
            min_step=lengths,
        ),
    )
    def attempt(make, splitting, cleaning, mapping, staying, clustering):
        for step, options in [(retail.extract_visits, splitting), (retail.clean, cleaning)]:
            with outcomes.of(step):
                log, store = make()
                kept = step(log, store, **options)
                assert len(kept.points) + sum(n for n, _ in kept.removed.values()) == len(
                    log.points
                )
        with outcomes.of(retail.occupancy):
            log, store = make()
            maps = retail.occupancy(log, store, **mapping)
            assert finite(maps.x_edges, maps.y_edges, maps.hot_spots, maps.cold_spots)
            total = sum(times[-1] for times in log.times)
            assert np.isclose(maps.dwell.sum() + maps.unplaced, total, atol=0)
        with outcomes.of(retail.zone_stays):
            log, store = make()
            zones = {"in": store.entrance} if store.entrance else {}
            with warnings.catch_warnings(action="ignore"):
                stays = retail.zone_stays(log, zones, **staying)
            placed = stays.summary().dwell.sum() + stays.unzoned + stays.unplaced
            assert np.isclose(placed, sum(times[-1] for times in log.times), atol=0)
        with outcomes.of(retail.shopping_styles):
            found = retail.shopping_styles(make()[0], **clustering)
            assert finite(found.distances, found.lengths, found.durations)
            assert found.labels[found.medoids].tolist() == list(range(found.k))

    attempt()
    assert min(outcomes.values()) > 0, outcomes


def test_traclus():
    outcomes = Outcomes()

    @settings(max_examples=EXAMPLES)
    @given(
        logs(),
        some(precision=lengths, cost_advantage=lengths, min_length=lengths, directed=flags),
        some(eps=lengths, min_lines=counts, smoothing=lengths),
        some(distance_weights=st.tuples(*[st.sampled_from([1, 1, 0, 2, 1e30, 1e-300, -1])] * 3)),
        st.sampled_from([[1], [1], [0, 2], [0.1], [1e30, 1], [1e-300], [5e-324], [np.nan]]),
    )
    def attempt(make, cutting, grouping, distance, weights):
        with outcomes.of(pk.traclus):
            paths = make()[0]
            weighted = {"sample_weight": np.resize(weights, len(paths))}
            found = pk.traclus(paths, **cutting, **grouping, **distance, **weighted)
            assert finite(found.quality, *found.representatives, *found.entropy or ())
            assert (found.reason is None) == bool(found.representatives)
            assert np.array_equal(
                pk.traclus(paths, **found.params, **weighted).labels, found.labels
            )
        with outcomes.of(pk.partition):
            paths = make()[0]
            parts = pk.partition(paths, **cutting, sample_weight=np.resize(weights, len(paths)))
            eps, lines = grouping.get("eps", 3), {"min_lines": grouping.get("min_lines", 1)}
            labels = parts.group(eps=eps, **lines, **distance)
            assert finite(parts.quality(labels, **distance), *parts.entropy([eps], **distance))
            assert finite(*parts.representatives(labels, **lines, smoothing=0))
        with outcomes.of(pk.segment_distance):
            paths = make()[0]
            a, b = (paths.points[rows] for rows in (slice(2), slice(-2, None)))
            there, back = (pk.segment_distance(*pair, **distance) for pair in [(a, b), (b, a)])
            assert finite(there)
            assert there == back

    attempt()
    assert min(outcomes.values()) > 0, outcomes


def test_the_simulator():
    outcomes = Outcomes()
    chances = st.sampled_from([0, 0.5, 1]) | odd

    @settings(max_examples=EXAMPLES // 3)
    @given(
        some(styles=counts, carts=counts, noise=lengths, seed=counts),
        some(interval=st.sampled_from([5, 60]) | odd, outliers=chances, dropouts=chances),
    )
    def attempt(shop, tags):
        with outcomes.of(pk.datasets.supermarket):
            made = pk.datasets.supermarket(2, **shop, **tags)
            assert (made.starts < made.ends).tolist() == [True, True]

    attempt()
    assert min(outcomes.values()) > 0, outcomes
