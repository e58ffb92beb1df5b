import pickle

import numpy as np
import pathkin as pk
import pytest
from numpy.testing import assert_allclose, assert_array_equal

CORRIDORS = np.array([[[0, 0], [100, 10]], [[0, 80], [100, 50]], [[20, 100], [30, -10]]], float)
REFERENCE = {"precision": 1, "cost_advantage": 25, "min_length": 50, "directed": False}
LENGTHS = ("eps", "precision", "min_length", "smoothing")
METRES_A_DEGREE = 111_195.08


def planted(seed=0, each=20, points=40, jitter=0.5):
    """`each` paths along every corridor, and as many random walks: a quarter of all."""
    random = np.random.default_rng(seed)
    lanes = [
        np.linspace(*ends, points) + random.normal(0, 1.5, 2)
        for ends in CORRIDORS
        for _ in range(each)
    ]
    steps = random.normal(0, 30 / points**0.5, (each, points, 2))
    walks = random.uniform(0, 100, (each, 1, 2)) + steps.cumsum(axis=1)
    return np.concatenate([lanes + random.normal(0, jitter, np.shape(lanes)), walks])


def gaps(points, path):
    """From each point to the polyline."""
    start, step = path[:-1], np.diff(path, axis=0)
    offsets = points[:, None] - start
    along = np.clip((offsets * step).sum(axis=2) / (step * step).sum(axis=1), 0, 1)
    return np.linalg.norm(offsets - along[..., None] * step, axis=2).min(axis=1)


def spaced(route, points):
    """Evenly along a polyline."""
    return np.asarray(pk.resample([route], points)[0])


def covered(points, representatives, *, within):
    """The share of the points that lie near a representative."""
    return np.mean(np.min([gaps(points, path) for path in representatives], axis=0) < within)


def assert_recovers(representatives):
    assert len(representatives) == len(CORRIDORS)
    for ends, path in zip(CORRIDORS, representatives, strict=True):
        assert gaps(path, ends).mean() < 4
        assert gaps(np.linspace(*ends, 11)[1:-1], path).max() < 4
        assert (path[-1] - path[0]) @ (ends[1] - ends[0]) > 0


def test_distance_of_the_worked_example():
    a, b = [[0, 0], [10, 0]], [[2, 1], [5, 5]]
    assert pk.segment_distance(a, b) == pytest.approx((13 / 3, 2, 4))
    assert pk.segment_distance(a, b[::-1]).angular == pytest.approx(5)
    assert pk.segment_distance(a, b[::-1], directed=False).angular == pytest.approx(4)
    assert pk.segment_distance(b, a, distance_weights=(3, 0, 0.5)).total == pytest.approx(15)


def test_equal_lengths_in_either_order():
    a, b = [[0, 0], [6, 0]], [[0, 2], [6, 2]]
    assert pk.segment_distance(a, b) == pk.segment_distance(b, a) == (2, 0, 0)


def test_geographic_distance_is_in_metres():
    a, b = [[179.99, 0], [-179.99, 0]], [[179.99, 0.001], [-179.99, 0.001]]
    assert pk.segment_distance(a, b, geographic=True).total == pytest.approx(111.195, rel=1e-4)


@pytest.mark.parametrize("advantage", [None, 0, 25])
@pytest.mark.filterwarnings("ignore:no clusters")
def test_loops_and_standing_still(advantage):
    paths = [[[x, 0] for x in xs] for xs in ([0, 4, 0, 0, 4], [2, 2, 2], [0, 4, 0], [7])]
    found = pk.traclus(paths, min_length=0, cost_advantage=advantage, min_lines=1)
    assert len(found.segments)
    assert np.ptp(found.segments, axis=1).any(axis=1).all()
    assert set(found.owners) <= {0, 2}
    assert np.isfinite([found.quality, *found.entropy.entropy]).all()
    assert all(np.isfinite(path).all() for path in found.representatives)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("each", "points", "jitter"),
    [(6, 30, 0.3), (20, 40, 1), (30, 300, 1), (30, 20, 0), (700, 30, 0.5)],
)
def test_defaults_recover_planted_corridors(seed, each, points, jitter):
    found = pk.traclus(planted(seed, each, points, jitter))
    assert_recovers(found.representatives)
    assert np.mean(found.labels[found.owners >= 3 * each] == -1) > 0.85


@pytest.mark.parametrize(("points", "jitter"), [(30, 0.3), (300, 1), (5000, 0.05)])
def test_defaults_follow_bends_however_densely_they_are_sampled(points, jitter):
    random, x = np.random.default_rng(0), np.linspace(0, 100, 50)
    route = np.column_stack([x, 15 * np.sin(x * np.pi / 50)])
    lanes = spaced(route, points) + random.normal(0, 1.5, (12, 1, 2))
    walks = planted(each=4, points=points)[-4:]
    found = pk.traclus([*(lanes + random.normal(0, jitter, lanes.shape)), *walks])
    assert covered(route, found.representatives, within=4) > 0.9
    assert covered(np.vstack(found.representatives), [route], within=4) > 0.9


@pytest.mark.parametrize("count", [9, 60])
def test_paths_that_fan_in_and_out_share_their_middle(count):
    random, middle = np.random.default_rng(0), np.array([[0.0, 0], [60, 0]])
    angles = np.linspace(-1.5, 1.5, count)
    spokes = 30 * np.column_stack([np.cos(angles), np.sin(angles)])
    routes = zip(middle[0] - spokes, middle[1] + random.permutation(spokes), strict=True)
    paths = [spaced([start, *middle, end], 40) + random.normal(0, 1, 2) for start, end in routes]
    found = pk.traclus(paths)
    assert found.support.max() == count
    # Spokes that lie close together are clusters too, unless most paths are asked for.
    (alone,) = pk.traclus(paths, min_lines=0.75 * count).representatives
    for path in (found.representatives[found.support.argmax()], alone):
        assert covered(spaced(middle, 20), [path], within=3) > 0.9


def test_close_and_lightly_used_corridors_are_told_apart():
    random = np.random.default_rng(0)
    heights = np.repeat([40, 47, 90], [100, 100, 15]) + random.normal(0, 0.5, 215)
    lanes = [np.linspace([0, y], [100, y], 40) for y in heights]
    found = pk.traclus([*lanes, *planted(each=70)[-70:]])
    assert [round(path[:, 1].mean()) for path in found.representatives] == [40, 47, 90]


@pytest.mark.parametrize("seed", range(6))
def test_stray_points_change_little(seed):
    paths = planted(seed)
    clean = pk.traclus(paths)
    paths[[3, 25, 47, 70], [5, 0, 39, 20]] = [[1e7, 0], [0, -1e9], [5e4, 5e4], [-1e6, 1e6]]
    found = pk.traclus(paths)
    assert found.params["precision"] == pytest.approx(clean.params["precision"], rel=0.05)
    assert_recovers(found.representatives)


@pytest.mark.parametrize(
    ("factor", "shift"), [(1e-60, 0), (0.001, 0), (3.7, -50), (1, 5.4e6), (1e90, 0)]
)
@pytest.mark.parametrize("on_grid", [False, True])
def test_scaling_and_shifting_carry_over(factor, shift, on_grid):
    paths = planted().round() if on_grid else planted()
    plain, moved = pk.traclus(paths), pk.traclus(paths * factor + shift)
    assert_array_equal(moved.ranges, plain.ranges)
    assert_array_equal(moved.labels, plain.labels)
    for name in LENGTHS:
        assert moved.params[name] / factor == pytest.approx(plain.params[name])
    for ours, theirs in zip(moved.representatives, plain.representatives, strict=True):
        assert_allclose((ours - shift) / factor, theirs, atol=1e-5)


def test_three_dimensions():
    tilt = np.array([[0.6, 0, 0.8], [0, 1, 0]])
    found = pk.traclus(planted() @ tilt)
    assert found.segments.shape[1:] == (2, 3)
    assert_recovers([path @ tilt.T for path in found.representatives])
    stacked = [[[0, i / 9, z], [100, i / 9, z]] for z in (0, 50) for i in range(5)]
    assert pk.traclus(stacked).labels.tolist() == [0] * 5 + [1] * 5


@pytest.mark.parametrize(
    ("lon", "lat", "least"), [(10, 60, -180), (179.996, -20, -180), (179.996, 0, 0)]
)
def test_geographic_paths_go_in_metres_and_come_back_in_degrees(lon, lat, least):
    # One unit of the plane is ten metres.
    scale = 10 / METRES_A_DEGREE / np.array([np.cos(np.radians(lat)), 1])
    degrees = planted() * scale + [lon, lat]
    degrees[..., 0] = (degrees[..., 0] - least) % 360 + least
    paths = pk.Trajectories(degrees, geographic=True)
    found = pk.traclus(paths, eps=60, min_lines=8, min_length=80)
    assert all(0 <= point[0] - least <= 360 for path in found.representatives for point in path)
    assert_recovers(
        [((path - [lon, lat] + 180) % 360 - 180) / scale for path in found.representatives]
    )
    assert_array_equal(found.segments, degrees[found.owners[:, None], found.ranges])
    planar = pk.traclus(planted()).params["precision"]
    assert pk.traclus(paths).params["precision"] == pytest.approx(10 * planar, rel=0.1)


def test_a_weight_counts_as_copies():
    paths = planted(each=8)
    counts = np.random.default_rng(0).integers(0, 4, len(paths))
    options = {**pk.traclus(paths).params, "min_lines": 6}
    weighted = pk.traclus(paths, sample_weight=counts, **options)
    copied = pk.traclus(np.repeat(paths, counts, axis=0), **options)
    assert len(copied.representatives) == 3
    assert weighted.quality == pytest.approx(copied.quality)
    for ours, theirs in zip(weighted.representatives, copied.representatives, strict=True):
        assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.parametrize("weight", [0.001, 0.1, 50])
def test_the_unit_of_weights_does_not_matter(weight):
    paths = planted()
    weighted = pk.traclus(paths, sample_weight=np.full(len(paths), weight))
    assert_array_equal(weighted.labels, pk.traclus(paths).labels)


def test_params_and_stages_repeat_the_result():
    found = pk.traclus(planted())
    again = pk.traclus(planted(), **found.params)
    assert again.entropy is None
    assert_array_equal(again.labels, found.labels)

    parts, lines = pk.partition(planted()), found.params["min_lines"]
    labels = parts.group(eps=found.params["eps"], min_lines=lines)
    assert_array_equal(parts.segments, found.segments)
    assert_array_equal(labels, found.labels)
    assert parts.quality(labels) == found.quality
    assert_array_equal(parts.entropy(found.entropy.eps), found.entropy)
    assert_recovers(parts.representatives(labels, min_lines=lines, smoothing=5))


@pytest.mark.parametrize("given", [{"eps": 6}, {"min_lines": 7}, {"directed": False}])
def test_what_is_given_is_kept(given):
    found = pk.traclus(planted(), **given)
    assert found.params | given == found.params
    assert_recovers(found.representatives)


def test_directions_are_kept_apart_unless_undirected():
    paths = [[[0, y], [100, y]][:: 1 if y % 2 else -1] for y in range(10)]
    assert pk.traclus(paths).labels.tolist() == [0, 1] * 5
    assert pk.traclus(paths, directed=False).labels.tolist() == [0] * 10


@pytest.mark.parametrize("copies", [2, 3, 20_000])
def test_copies_of_one_path_are_one_corridor(copies):
    found = pk.traclus(np.tile([[0, 0], [5, 5]], (copies, 1, 1)))
    assert_allclose(found.representatives, [[[0, 0], [5, 5]]], atol=1e-9)
    assert found.support.tolist() == [copies]


def test_one_result_at_any_thread_count_and_simd_level(monkeypatch):
    paths = planted(each=300)
    expected = pk.traclus(paths, threads=1)
    for threads, level in zip((2, 8, 3), pk.simd_levels(), strict=False):
        monkeypatch.setenv("PATHKIN_SIMD", level)
        found = pk.traclus(paths, threads=threads)
        assert (found.params, found.quality) == (expected.params, expected.quality)
        assert_array_equal(found.labels, expected.labels)
        assert_array_equal(np.vstack(found.representatives), np.vstack(expected.representatives))


def test_an_interruption_stops_it_and_the_next_call_works():
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pk.traclus(planted(each=700), progress=interrupt)
    assert_recovers(pk.traclus(planted()).representatives)


def test_results_can_be_pickled():
    found = pk.traclus(planted(), sample_weight=np.arange(80) % 3)
    copy = pickle.loads(pickle.dumps(found))
    assert_array_equal(copy.segments, found.segments)
    assert copy.quality == found.quality


@pytest.mark.parametrize(
    ("paths", "options", "reason"),
    [
        ([], {}, "no path moves"),
        ([[[1, 1]], [[2, 2], [2, 2]]], {}, "no path moves"),
        (planted(), {"min_length": 1e4}, "as long as min_length"),
        (planted()[:1], {}, "count as 1, but a cluster needs min_lines = 2"),
        (planted(), {"sample_weight": np.zeros(80)}, "count as 0,"),
        (planted(), {"eps": 1e-3}, "raise eps"),
        (planted(), {"smoothing": 1e4}, "lower smoothing"),
    ],
)
def test_an_empty_result_says_why(paths, options, reason):
    with pytest.warns(UserWarning, match=reason):
        found = pk.traclus(paths, **options)
    assert reason in found.reason
    assert found.representatives == []
    assert (found.labels == -1).all()
    assert len(found.to_frame()) == len(found.to_geojson()["features"]) == len(found.segments)
    assert len(found.to_frame(representatives=True)) == 0
    assert found.quality >= 0


@pytest.mark.parametrize(
    ("options", "error"),
    [
        *[
            ({name: bad}, ValueError)
            for name in (*LENGTHS, "min_lines", "cost_advantage")
            for bad in (-1, np.nan, np.inf)
        ],
        ({"eps": 0}, ValueError),
        ({"eps": "3"}, TypeError),
        ({"directed": "no"}, TypeError),
        ({"distance_weights": (1, 1)}, ValueError),
        ({"distance_weights": (0, 0, 0)}, ValueError),
        ({"distance_weights": 1}, TypeError),
        ({"sample_weight": [1, 2]}, ValueError),
        ({"sample_weight": [-1] * 80}, ValueError),
    ],
)
def test_a_bad_option_is_named(options, error):
    with pytest.raises(error, match=next(iter(options)).replace("_", ".")):
        pk.traclus(planted(), **options)


def test_bad_shapes_and_labels_are_refused():
    for dimension in (1, 4):
        with pytest.raises(ValueError, match="2 or 3"):
            pk.traclus(np.ones((3, 5, dimension)))
    with pytest.raises(ValueError, match="ends"):
        pk.segment_distance(np.ones((3, 2)), np.ones((2, 2)))
    parts = pk.partition(CORRIDORS)
    for labels in ([0], [0, 0, -2], [0, 0, 10**9]):
        with pytest.raises(ValueError, match="label"):
            parts.quality(labels)
    with pytest.raises(ValueError, match="rising"):
        parts.entropy([2, 1])


@pytest.mark.parametrize(
    ("name", "eps", "min_lines", "precision", "segments", "clusters"),
    [
        ("deer", 29, 8, 1, 1993, 2),
        ("hurricanes", 32, 6, 1, 1401, 8),
        # Elk lie on a grid, so some lengths are exact powers of two. The reference lets rounding
        # decide their bits; this precision cancels the guard against that, and gives its counts.
        ("elk", 25, 5, 1 - 1e-9, 3402, 24),
        ("elk", 25, 5, 1, 3400, 23),
    ],
)
def test_the_reference_settings(real_data, name, eps, min_lines, precision, segments, clusters):
    paths = pk.read(real_data / "trajectories" / f"{name}.csv.gz")
    options = REFERENCE | {"precision": precision}
    found = pk.traclus(paths, eps=eps, min_lines=min_lines, smoothing=35.36, **options)
    assert (len(found.segments), len(found.representatives)) == (segments, clusters)
    file = real_data / "traclus" / f"{name.removesuffix('s')}-representatives.txt"
    points = np.array(" ".join(file.read_text().splitlines()[2::2]).split(), float).reshape(-1, 2)
    nearest = np.min([gaps(points, path) for path in found.representatives], axis=0)
    assert np.median(nearest) < eps / 4


def test_the_entropy_of_hurricanes_is_least_near_the_published_eps(real_data):
    paths = pk.read(real_data / "trajectories" / "hurricanes.csv.gz")[:570]
    curve = pk.partition(paths, **REFERENCE).entropy(range(1, 61))
    assert curve.entropy[30] - curve.entropy.min() < 0.001
    assert curve.mean_neighbors[30] == pytest.approx(4.36, abs=0.005)


@pytest.mark.parametrize(
    "name", ["hurricanes", "elk", "deer", "porto-taxi", "sf-taxi", "grand-central"]
)
def test_defaults_give_neither_one_cluster_nor_all_noise(real_data, name):
    paths = pk.read(real_data / "trajectories" / f"{name}.csv.gz")
    found = pk.traclus(paths)
    assert 2 <= len(found.representatives) <= 50
    assert 0.1 < np.mean(found.labels >= 0) < 0.9
    assert found.sizes.max() < len(found.labels) / 2
    if not paths.geographic:
        moved = pk.traclus([np.asarray(path) * 0.013 + 700 for path in paths])
        assert_array_equal(moved.labels, found.labels)


def test_the_two_main_flows_of_grand_central_are_not_chained_together(real_data):
    # They meet at one exit, and a thinned sample does not show the chain that joins them there.
    found = pk.traclus(pk.read(real_data / "trajectories" / "grand-central.csv.gz"))
    for flow in ([[800, 260], [1600, 520]], [[1150, 910], [1650, 690]]):
        assert covered(spaced(flow, 20), found.representatives, within=50) == 1
