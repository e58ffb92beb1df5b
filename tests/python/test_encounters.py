"""Encounters and the synchronous distance, against the distance at many moments."""

import itertools
import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pathkin as pk
import pytest
from motion_helpers import GLOBES, R, apart, on_globe

SPACES = [1, 2, 3, 5, *GLOBES]


def movers(seed, space, count=7, longest=60):
    """Random walks with rests, silences and lone fixes, and the size of their unit."""
    rng, paths, times = np.random.default_rng(seed), [], []
    dimension, unit = (space, 1) if isinstance(space, int) else (2, space[0])
    for length in [1, *rng.integers(2, longest, count - 1)]:
        steps = rng.normal(size=(length, dimension)) * (rng.random((length, 1)) < 0.8)
        walk = steps.cumsum(axis=0) * 0.7
        paths.append(walk if isinstance(space, int) else on_globe(walk, *space))
        waits = rng.choice([1, 2, 3, 9], length, p=[0.5, 0.3, 0.15, 0.05]) * rng.choice([1, 0.73])
        times.append(waits.cumsum())
    return pk.Trajectories(paths, times=times, geographic=not isinstance(space, int)), unit


def is_known(path, moments, max_gap):
    times = path.times
    steps = [(t, u) for t, u in itertools.pairwise(times) if u - t <= max_gap]
    between = [(t <= moments) & (moments <= u) for t, u in steps]
    return np.any([np.isin(moments, times), *between], axis=0)


def rows(*paths, geographic=False, **options):
    """Each path is a list of (time, x, y)."""
    paths = [np.array(path, float) for path in paths]
    points, times = [p[:, 1:] for p in paths], [p[:, 0] for p in paths]
    log = pk.Trajectories(points, times=times, geographic=geographic)
    return pk.encounters(log, **options).to_numpy().tolist()


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("seed", range(3))
def test_encounters_are_the_moments_within_the_radius(seed, space):
    log, unit = movers(seed, space)
    radius, noise = 2.5 * unit, 1e-9 if isinstance(space, int) else 3e-5 + 1e-8 * unit
    found = pk.encounters(log, radius=radius, max_gap=5)
    assert len(found) > 2
    assert found.equals(found.sort_values(["a", "b", "start"]))
    for i, j in itertools.combinations(range(len(log)), 2):
        a, b, own = log[i], log[j], found[(found.a == i) & (found.b == j)]
        moments = np.concatenate([np.arange(0, 150, 0.021), a.times, b.times])
        distances = apart(a, b, moments)
        distances[~(is_known(a, moments, 5) & is_known(b, moments, 5))] = np.inf
        covered = np.zeros(len(moments), bool)
        for _, _, start, end, closest, at in own.to_numpy():
            during = (start <= moments) & (moments <= end)
            covered |= during
            assert start <= at <= end
            assert closest == pytest.approx(apart(a, b, at)[0], abs=noise)
            assert closest <= distances[during].min(initial=radius) + noise
            for edge in {start, end} - {*a.times, *b.times}:
                assert apart(a, b, edge)[0] == pytest.approx(radius, abs=noise)
        assert (distances[covered] <= radius + noise).all()
        assert (distances[~covered] > radius - noise).all()
        assert (own.start.to_numpy()[1:] > own.end.to_numpy()[:-1] + 1e-9).all()


@pytest.mark.parametrize("step", [0.05, 30])
def test_the_index_finds_what_each_pair_alone_finds(step):
    rng = np.random.default_rng(0)
    paths = [rng.uniform(0, 9, 2) + rng.normal(0, step, (60, 2)) for _ in range(70)]
    log = pk.Trajectories(paths, times=[np.arange(60) + rng.random() for _ in paths])
    expected = []
    for pair in itertools.combinations(range(len(log)), 2):
        if pair[0] % 9 == 0:
            expected += pk.encounters(log[list(pair)], radius=1, max_gap=2).to_numpy().tolist()
    found = pk.encounters(log, radius=1, max_gap=2)
    assert found[found.a % 9 == 0].to_numpy().tolist() == expected != []
    assert found.equals(pk.encounters(log, radius=1, max_gap=2, threads=1))


def test_movers_meet_between_fixes():
    east, west = [(0, 0, 0), (16, 16, 0)], [(0, 16, 3), (16, 0, 3)]
    assert rows(east, west, radius=5) == [[0, 1, 6, 10, 3, 8]]
    assert rows(east, west, radius=3) == [[0, 1, 8, 8, 3, 8]]
    assert rows(east, west, radius=2.999999) == []
    assert rows(east, west, radius=5, min_duration=4) != []
    assert rows(east, west, radius=5, min_duration=4.001) == []
    assert rows(east, [(t + 17, x, y) for t, x, y in west], radius=100) == []


def test_a_convoy_at_exactly_the_radius_is_one_encounter_closest_at_its_start():
    dense = [(t, 0.1 * t + 3, 0.3 * t + 4) for t in np.linspace(0, 70, 20_001)]
    found = rows(dense, [(0, 0, 0), (70, 7, 21)], radius=5)
    assert found == [[0, 1, 0, 70, pytest.approx(5), 0]]


def test_lone_fixes_and_fixes_of_one_time_count_at_their_instant():
    walker = [(0, 0, 0), (10, 10, 0)]
    assert rows(walker, [(5, 5, 1)], radius=1) == [[0, 1, 5, 5, 1, 5]]
    assert rows([(5, 5, 0)], [(5, 5, 0)], radius=0) == [[0, 1, 5, 5, 0, 5]]
    jumper = [(0, 0, 9), (5, 5, 9), (5, 5, 1), (5, 5, -9), (10, 10, -9)]
    assert rows(walker, jumper, radius=2) == [[0, 1, 5, 5, 1, 5]]
    repeats = [(0, 0, 1), (5, 5, 1), (5, 5, 1), (10, 10, 1)]
    assert rows(walker, repeats, radius=2) == [[0, 1, 0, 10, 1, 0]]
    assert pk.encounters([], radius=1).shape == (0, 6)


def test_the_default_gap_follows_the_rate():
    for tick in (0.1, 1, 3600):
        steady = [(tick * t, t, 0) for t in range(300)]
        silent = [(time, x, 1) for time, x, _ in steady[:50] + steady[250:]]
        spans = [row[2:4] for row in rows(steady, silent, radius=2)]
        assert spans == [[0, tick * 49], [tick * 250, tick * 299]]
        assert len(rows(steady, silent, radius=2, max_gap=np.inf)) == 1
        assert len(rows(steady, steady[::40], radius=2)) == 1


def test_ships_collide_on_the_antimeridian_however_long_their_legs():
    east, north = [(0, 170, 0), (100, -170, 0)], [(0, 180, -1), (100, -180, 1)]
    [(_, _, start, end, closest, at)] = rows(east, north, radius=1, geographic=True)
    speed = np.hypot(20, 2) * np.radians(R) / 100
    assert (at, end - start) == pytest.approx((50, 2 / speed))
    assert closest < 1e-4


def test_a_long_approach_on_the_globe_has_its_closest_point():
    [found] = rows([(0, -60, 0), (1, 100, 0)], [(0, 0, 3), (1, 0, 3)], radius=2e7, geographic=True)
    assert found[:5] == [0, 1, 0, 1, pytest.approx(np.radians(3 * R), rel=2e-9)]
    assert found[5] == pytest.approx(0.375, abs=1e-5)


@pytest.fixture
def ships():
    times = pd.date_range("2024-05-01 12:00", periods=21, freq="1min", tz="Europe/Oslo")
    lon = np.linspace(10, 10.1, 21)
    east = pd.DataFrame({"id": "ferry", "t": times, "lon": lon, "lat": 59.0})
    return pd.concat([east, east.assign(id="tug", lon=lon[::-1], lat=59.0005)])


def test_ids_and_dates_keep_their_types(ships):
    found = pk.encounters(ships, radius=400, min_duration=timedelta(minutes=1))
    assert list(found) == ["a", "b", "start", "end", "closest", "at"]
    assert (found.a[0], found.b[0]) == ("ferry", "tug")
    assert found["at"][0].round("s") == pd.Timestamp("2024-05-01 12:10", tz="Europe/Oslo")
    assert str(found.start.dt.tz) == "Europe/Oslo"
    assert found.attrs["params"] == {"radius": 400, "min_duration": 60, "max_gap": 1200}


def test_durations_are_seconds_when_times_count_milliseconds():
    a = [(1.7e12 + 1000 * t, t, 0) for t in range(61)]
    assert len(rows(a, a, radius=1, min_duration=60, max_gap=1)) == 1
    assert rows(a, a, radius=1, min_duration=61) == []


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_the_plot_has_a_dot_where_they_met(ships, backend):
    from matplotlib.figure import Figure

    found = pk.encounters(ships, radius=400, backend=backend)
    ax = pk.plot_encounters(ships, found, Figure().add_subplot())
    np.testing.assert_allclose(ax.collections[-1].get_offsets(), [[10.05, 59]], atol=1e-5)
    assert ax.get_title("left") == "1 encounter of 1 pair among 2 paths"
    assert "0 enc" in pk.plot_encounters(ships, found[:0], Figure().add_subplot()).get_title("left")
    with pytest.raises(ValueError, match="no path has the id 'tug'"):
        pk.plot_encounters(ships[:21], found)


def test_the_view_closes_in_on_a_dozen_encounters():
    from matplotlib.figure import Figure

    crossing = [[(x, -1), (x, 1)][::way] for x in range(12) for way in (1, -1)]
    log = pk.Trajectories([*crossing, [(500, 0), (900, 0)]], times=[[0, 1]] * 25)
    ax = pk.plot_encounters(log, pk.encounters(log, radius=0.1), Figure().add_subplot())
    assert ax.get_title("left") == "12 encounters of 12 pairs among 25 paths"
    assert 11 < ax.get_xlim()[1] < 50


@pytest.mark.parametrize("milliseconds", [1, 20_000, 400_000, 10**8, 10**11])
def test_the_colour_bar_has_a_scale(milliseconds):
    from matplotlib.figure import Figure

    times = np.array([0, milliseconds], "datetime64[ms]")
    for clock in (times, times.astype(float)):
        log = pk.Trajectories([[(0, 0), (1, 0)]] * 2, times=[clock] * 2)
        ax = pk.plot_encounters(log, pk.encounters(log, radius=1), Figure().add_subplot())
        assert len(ax.collections[-1].colorbar.get_ticks()) >= 2


def test_the_command(ships, tmp_path, capsys):
    from pathkin.cli import main

    ships.to_csv(log := tmp_path / "log.csv", index=False)
    command = ["encounters", str(log), "--radius", "0.4km", "--min-duration", "1min"]
    main(command)
    printed = capsys.readouterr()
    assert printed.out.startswith("a,b,start,end,closest,at\nferry,tug,2024-05-01")
    assert "1 encounter of 1 pair" in printed.err
    main([*command, "--out", str(tmp_path / "met.geojson"), "--plot", str(tmp_path / "met.png")])
    [feature] = json.loads((tmp_path / "met.geojson").read_text())["features"]
    ends = feature["geometry"]["coordinates"]
    np.testing.assert_allclose(ends, [[10.05, 59], [10.05, 59.0005]], atol=1e-5)
    assert (tmp_path / "met.png").stat().st_size > 0
    for name in ("none.parquet", "none.gpkg", "none.geojson"):
        main(["encounters", str(log), "--radius", "1", "--out", str(tmp_path / name)])
    assert pd.read_parquet(tmp_path / "none.parquet").shape == (0, 6)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="have no times"):
        pk.encounters([[[0, 0]], [[0, 0]]], radius=1)
    with pytest.raises(ValueError, match="have no times"):
        pk.pdist([[[0, 0]], [[0, 0]]], "synchronous")
    for name in ("radius", "min_duration", "max_gap"):
        for value in (-1, np.nan):
            with pytest.raises(ValueError, match=name):
                rows([(0, 0, 0)], **{"radius": 1, name: value})


@pytest.mark.parametrize("space", SPACES)
def test_synchronous_is_the_mean_distance(space):
    log, _ = movers(1, space, longest=25)
    matrix = pk.cdist(log, log, pk.Synchronous())
    assert (matrix == matrix.T).all()
    assert not matrix.diagonal().any()
    for i, j in itertools.combinations(range(len(log)), 2):
        a, b = log[i], log[j]
        start, end = max(a.times[0], b.times[0]), min(a.times[-1], b.times[-1])
        moments = start + (end - start) * (np.arange(40_000) + 0.5) / 40_000
        expected = apart(a, b, moments).mean() if start <= end else np.inf
        assert matrix[i, j] == pytest.approx(expected, rel=1e-6)
        assert pk.distance(a, b, "synchronous") == matrix[i, j]


@pytest.fixture
def convoys():
    """Three convoys on one road, of which the last shares no time with the others."""
    along = np.linspace(0, 1, 50) ** 2
    paths = [np.column_stack([100 * along, np.full(50, lane)]) for lane in range(4)] * 3
    return pk.Trajectories(paths, times=[np.arange(50) + t for t in np.repeat([0, 20, 500], 4)])


def test_synchronous_in_search(convoys):
    matrix = pk.cdist(convoys, convoys, "synchronous")
    distances, indices = pk.knn(convoys, convoys, "synchronous", k=6)
    assert (indices == np.argsort(matrix, axis=1, kind="stable")[:, :6]).all()
    assert (distances[-1] == [0, 1, 2, 3, np.inf, np.inf]).all()


@pytest.mark.parametrize(
    "method",
    [
        lambda T, m: pk.dbscan(T, m, radius=2, min_samples=2),
        lambda T, m: pk.kmedoids(T, m, k=3),
        lambda T, m: pk.agglomerative(T, m, k=3),
        lambda T, m: pk.agglomerative(T, m, threshold=5, method="single"),
        lambda T, m: pk.cluster(T, k=3, measure=m),
    ],
)
def test_synchronous_in_clustering(convoys, method):
    found = method(convoys, pk.Synchronous())
    assert len({*zip(found.labels, np.arange(12) // 4, strict=True)}) == len({*found.labels}) == 3
    assert (found.predict(convoys) == found.labels).all()
