"""Routes from a stream of trips, against gaps that `cdist` measures."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pathkin as pk
import pytest
from click.testing import CliRunner
from disk_helpers import room_for
from numpy.testing import assert_allclose, assert_array_equal
from pathkin.cli import pathkin

FIXTURE = Path(__file__).parents[1] / "fixtures" / "routes-v1"
RADIUS = 1.0
# So small that routes are fixed and retired, and loose trips fill many blocks.
SMALL = {"radius": RADIUS, "block_size": 16}


def traffic(count, roads=40, spread=0.6, seed=0, one_offs=0.2):
    """Shifted copies of some roads, of which the first are the busiest, and some one-offs."""
    random = np.random.default_rng(seed)
    ways = random.normal(0, 6, (roads + count, 5, 2)).cumsum(axis=1)
    taken = (roads * random.random(count) ** 2).astype(int)
    taken = np.where(random.random(count) < one_offs, roads + np.arange(count), taken)
    return ways[taken] + random.normal(0, spread, (count, 1, 2))


def lanes(*ys):
    return [[[0, y], [100, y]] for y in ys]


POINTS = traffic(900)
POINTS[::3] = POINTS[::3, ::-1]
TRIPS = pk.Trajectories(POINTS)


@cache
def gaps(trips, directed):
    a = pk.resample(trips, 32)
    backwards = pk.Trajectories([np.asarray(x)[::-1] for x in a], geographic=a.geographic)
    ways = [a] if directed else [a, backwards]
    return np.min([pk.cdist(way, a, pk.DTW(window=4)) for way in ways], axis=0) / 32


def streamed(trips, batch=None, **options):
    with pk.RouteClusterer(**SMALL | options) as clusterer:
        for first in range(0, len(trips), batch or len(trips)):
            clusterer.push(trips[first : first + (batch or len(trips))])
        return clusterer.finish()


def contents(hierarchy):
    return {file.name: file.read_bytes() for file in hierarchy.folder.iterdir()}


def assert_true_of(hierarchy, trips):
    """Every promise that a hierarchy makes of its trips."""
    radius, directed = hierarchy.params["radius"], hierarchy.params["directed"]
    every_gap, found = gaps(trips, directed), hierarchy.routes(1)
    numbers = np.arange(len(trips))
    for number, level in enumerate(hierarchy.levels):
        labels = hierarchy.labels(number)
        own, farthest = every_gap[numbers, level.indices[labels]], np.zeros(len(level))
        np.maximum.at(farthest, labels, own)
        assert np.all(farthest <= level.radii + 1e-7 * radius)
        assert_array_equal(level.weights, np.bincount(labels))
        assert_array_equal(labels[level.indices], np.arange(len(level)))
        assert_array_equal(level.medoids.points, trips[level.indices].points)
        if number == 0:
            assert_allclose(level.radii, farthest, atol=1e-7 * radius)
            assert_allclose(found.distances, own, atol=1e-7 * radius)
            assert_array_equal(found.medoids[found.labels], level.indices[labels])
            assert level.radii.max() <= radius
    assert hierarchy.levels[-1].weights.tolist() == [len(trips)] == [hierarchy.trip_count]


@pytest.fixture(scope="module")
def expected():
    return streamed(TRIPS)


def naive_answers(every_gap, block):
    """Each trip joins the nearest route in memory, of an earlier block first, or opens one."""
    live, answers, opened = [], [], 0
    for trip, row in enumerate(every_gap):
        unfixed = sorted((route for route in live if not route["fixed"]), key=lambda r: r["latest"])
        if trip % block == 0 and len(unfixed) > 2 * block:
            live = [route for route in live if route not in unfixed[:-block]]
        near = [route for route in live if row[route["medoid"]] <= RADIUS]
        if not near:
            live.append({"number": opened, "medoid": trip, "trips": 0, "fixed": False})
            near, opened = live[-1:], opened + 1
        earlier = [route for route in near if route["medoid"] < trip - trip % block]
        route = min(earlier or near, key=lambda route: row[route["medoid"]])
        route["trips"], route["latest"] = route["trips"] + 1, trip
        route["fixed"] |= route["trips"] > 8 and trip >= block
        answers.append(route["number"])
    return answers


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(("block", "batch"), [(16, 900), (50, 7), (65_536, 400)])
def test_push_answers_as_its_naive_twin_and_the_result_is_true(directed, block, batch):
    clusterer = pk.RouteClusterer(radius=RADIUS, directed=directed, block_size=block)
    answers = [clusterer.push(TRIPS[first : first + batch]) for first in range(0, 900, batch)]
    assert answers[0].dtype == np.int64
    assert_array_equal(np.concatenate(answers), naive_answers(gaps(TRIPS, directed), block))
    assert clusterer.route_count == np.concatenate(answers).max() + 1
    assert_true_of(clusterer.finish(), TRIPS)


def test_radii_are_true_where_gaps_do_not_add_up():
    # The middle one of three bumps is near to both others, which are far from each other.
    along = np.linspace(0, 100, 200)
    bumps = [np.c_[along, 9 * np.exp(-(((along - at) / 4) ** 2))] for at in np.arange(10, 90, 0.5)]
    trips = pk.Trajectories(bumps)
    assert_true_of(streamed(trips, radius=1.5), trips)


def test_routes_that_lie_apart_keep_the_numbers_that_push_gave():
    clusterer = pk.RouteClusterer(radius=5)
    assert clusterer.push(lanes(50, 0, 1)).tolist() == [0, 1, 1]
    assert clusterer.push([]).tolist() == []
    assert clusterer.push(lanes(2, 900, 51, 1)).tolist() == [1, 2, 0, 1]
    hierarchy = clusterer.finish()
    assert hierarchy.labels().tolist() == [0, 1, 1, 1, 2, 0, 1]
    found = hierarchy.routes()
    assert found.labels.tolist() == [1, 0, 0, 0, -1, 1, 0]
    assert (found.k, found.sizes.tolist(), found.medoids.tolist()) == (2, [4, 2], [2, 0])
    assert_allclose(found.distances, [0, 1, 0, 1, np.nan, 1, 0], atol=1e-12)
    assert found.params == {"radius": 5, "min_trips": 2, "directed": True}
    assert found.paths.ids.tolist() == [2, 0]
    assert found.predict(lanes(52, 20)).tolist() == [1, -1]
    assert repr(found) == "<StreamedRoutes: 2 routes carry 85% of 7 trips>"
    assert hierarchy.routes(5).k == len(hierarchy.routes(5).paths) == 0


@pytest.mark.parametrize("directed", [True, False])
def test_a_stream_of_one_block_has_the_routes_that_memory_finds(directed):
    whole = pk.routes(TRIPS, radius=RADIUS, directed=directed)
    found = streamed(TRIPS, directed=directed, block_size=len(TRIPS)).routes()
    assert_array_equal(found.sizes, whole.sizes)
    assert_array_equal(found.distances, whole.distances)


def test_coarser_levels_group_routes_however_long_the_stream_is():
    ys = [1000 * group + 10 * lane for group in range(4) for lane in range(5)]
    once, often = (streamed(lanes(*ys) * times, block_size=64) for times in (1, 50))
    assert once.levels[1].weights.tolist() == [5] * 4
    assert_array_equal(often.labels(1), np.tile(once.labels(1), 50))


@pytest.mark.parametrize("order", ["shuffled", "by place", "by route", "reversed"])
def test_any_order_covers_nearly_as_many_trips(order):
    points = traffic(6000, roads=300, spread=1.0)
    whole = pk.routes(points, radius=RADIUS)
    arrival = {
        "shuffled": np.arange(6000),
        "by place": np.argsort(points[:, 0, 0]),
        "by route": np.lexsort([-whole.distances, whole.labels]),
        "reversed": np.arange(6000)[::-1],
    }
    found = streamed(points[arrival[order]], block_size=1024).routes()
    assert found.params == whole.params
    assert found.sizes.sum() >= 0.9 * whole.sizes.sum()


def test_batches_threads_and_snapshots_change_nothing(expected):
    assert contents(streamed(TRIPS, batch=5, threads=1)) == contents(expected)
    clusterer = pk.RouteClusterer(**SMALL, threads=3)
    clusterer.push(TRIPS[:333])
    early = clusterer.snapshot()
    clusterer.push(TRIPS[333:])
    assert contents(clusterer.finish()) == contents(expected)
    assert contents(early) == contents(streamed(TRIPS[:333]))


def test_medoids_keep_the_reference_and_the_times():
    start = np.datetime64("2024-05-01T08:00")
    times = [start + np.arange(trip, trip + 5).astype("m8[m]") for trip in range(300)]
    trips = pk.Trajectories(POINTS[:300] / 1000 + [179.99, 60], times=times, geographic=True)
    hierarchy = streamed(trips, radius=80)
    assert_true_of(hierarchy, trips)
    level = pickle.loads(pickle.dumps(hierarchy)).levels[1]
    assert level.medoids.to_frame().equals(trips[level.indices].to_frame())
    clusterer = pk.RouteClusterer(radius=80)
    clusterer.push(trips[:1])
    assert clusterer.push([trips.points[:5].tolist()]).tolist() == [0]
    assert clusterer.finish().levels[0].medoids.times is None


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ([*lanes(1), [[0, 0], [np.nan, 1], [2, 2]]], "path 1"),
        ([*lanes(1), np.empty((0, 2))], "path 1"),
        (np.ones((40, 3, 3)), "3-dimensional"),
        (pk.Trajectories([[[0, 0], [1, 1]]] * 40, geographic=True), "geographic"),
    ],
)
def test_a_bad_batch_is_refused_whole(expected, bad, cause):
    clusterer = pk.RouteClusterer(**SMALL)
    clusterer.push(TRIPS[:100])
    with pytest.raises(ValueError, match=cause):
        clusterer.push(bad)
    assert clusterer.trip_count == 100
    clusterer.push(TRIPS[100:])
    assert contents(clusterer.finish()) == contents(expected)


def test_bad_options_and_calls_out_of_turn_are_refused():
    for name, value in [("radius", -1), ("radius", np.nan), ("block_size", 1), ("directed", "no")]:
        with pytest.raises((ValueError, TypeError), match=name):
            pk.RouteClusterer(**SMALL | {name: value})
    clusterer = pk.RouteClusterer(radius=0)
    for call in (clusterer.snapshot, clusterer.finish):
        with pytest.raises(ValueError, match="no paths"):
            call()
    assert clusterer.push([[[1, 1]], [[1, 1]], [[1, 2]]]).tolist() == [0, 0, 1]
    clusterer.finish()
    for call in (clusterer.snapshot, clusterer.finish, lambda: clusterer.push(lanes(1))):
        with pytest.raises(ValueError, match="finished or closed"):
            call()


KILLED = """
import os, signal, sys, time, numpy as np, pathkin as pk
points = np.load(sys.argv[1])
clusterer = pk.RouteClusterer(radius=1.0, block_size=16, out=sys.argv[2])
clusterer.push(points[:405])
time.sleep(1.1)
clusterer.push(points[405:600])
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_killed_run_continues_to_the_same_result(tmp_path, expected):
    source, out = tmp_path / "points.npy", tmp_path / "out"
    np.save(source, POINTS)
    assert subprocess.call([sys.executable, "-c", KILLED, source, out]) == -signal.SIGKILL
    assert json.loads((out / "unfinished-checkpoint.json").read_text())["batches"] >= 405
    with pytest.raises(ValueError, match="has not finished"):
        pk.RouteHierarchy.load(out)
    for other, cause in [(TRIPS[::-1], "other trips"), (TRIPS[:100], "more trips")]:
        with pytest.raises(FileExistsError, match=cause):
            streamed(other, out=out)
    with pytest.raises(FileExistsError, match="other settings"):
        streamed(TRIPS, out=out, radius=2)
    with pk.RouteClusterer(**SMALL, out=out) as clusterer:
        clusterer.push(TRIPS[:200])
        assert contents(clusterer.snapshot()) == contents(streamed(TRIPS[:200]))
    assert contents(streamed(TRIPS, batch=77, out=out)) == contents(expected)
    with pytest.raises(FileExistsError, match="finished hierarchy"):
        streamed(TRIPS, out=out)


@pytest.mark.parametrize("room", [20_000, 100_000])
def test_a_full_disk_loses_nothing(tmp_path, expected, room):
    with room_for(room), pytest.raises(OSError, match="too large"):
        streamed(TRIPS, out=tmp_path)
    assert contents(streamed(TRIPS, out=tmp_path)) == contents(expected)


def test_pushing_goes_on_once_there_is_room(expected):
    clusterer = pk.RouteClusterer(**SMALL)
    with room_for(20_000), pytest.raises(OSError, match="too large"):
        clusterer.push(TRIPS)
    clusterer.push(TRIPS[clusterer.trip_count :])
    with room_for(100_000), pytest.raises(OSError, match="too large"):
        clusterer.finish()
    assert contents(clusterer.finish()) == contents(expected)


SQUEEZED = """
import resource, numpy as np, pathkin as pk
one_offs = np.random.default_rng(0).uniform(0, 1e6, (42_000, 1, 3)) + [[0], [9]]
clusterer = pk.RouteClusterer(radius=1, block_size=40_000)
for batch in np.split(one_offs[:40_000], 20):
    clusterer.push(batch)
for call in (lambda: clusterer.push(one_offs[clusterer.trip_count :]), clusterer.finish):
    used = next(int(line.split()[1]) for line in open("/proc/self/status") if "VmSize" in line)
    for refusals in range(60):
        resource.setrlimit(resource.RLIMIT_AS, (used * 1024 + int(1e6 * 1.3**refusals), -1))
        try:
            print(refusals > 0, call())
            break
        except MemoryError:
            continue
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows its limits")
def test_a_stream_that_runs_out_of_memory_goes_on_once_there_is_more():
    # With one arena, no thread has address space of its own to fall back on.
    settings = os.environ | {"MALLOC_ARENA_MAX": "1"}
    said = subprocess.check_output([sys.executable, "-c", SQUEEZED], text=True, env=settings)
    assert said.startswith("True [40000 40001")
    assert "True <RouteHierarchy of 42,000 trips: 42,000 >" in said


def test_short_parts_merge_to_what_one_stream_gives(tmp_path):
    whole, cuts = {"block_size": 65_536}, [slice(1), slice(1, 500), slice(500, None)]
    parts = [streamed(TRIPS[cut], out=tmp_path / str(i), **whole) for i, cut in enumerate(cuts)]
    merged = pk.RouteHierarchy.merge([*parts[:2], tmp_path / "2"], out=tmp_path / "all")
    assert contents(merged) == contents(streamed(TRIPS, **whole))


def test_long_parts_merge_with_every_promise_kept(expected):
    parts = [streamed(TRIPS[first : first + 300]) for first in (0, 300, 600)]
    merged = pk.RouteHierarchy.merge([pk.RouteHierarchy.merge(parts[:2]), parts[2]])
    assert_true_of(merged, TRIPS)
    assert len(merged.levels[0]) < sum(len(part.levels[0]) for part in parts)


def test_parts_that_differ_do_not_merge(tmp_path, expected):
    on_the_globe = streamed(pk.Trajectories(lanes(1), geographic=True))
    for other, cause in [(streamed(lanes(1), radius=2), "radius"), (on_the_globe, "geographic")]:
        with pytest.raises(ValueError, match=cause):
            pk.RouteHierarchy.merge([expected, other], out=tmp_path)
        assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match="no paths"):
        pk.RouteHierarchy.merge([])


def fixture_trips():
    """Lanes on the globe, of which the first is busy enough to be fixed."""
    lats = [*np.arange(20) * 1e-5, 0.01, 0.01001, 0.02, 0.03, 0.1, 0.11, 0.12]
    paths = [[[0, lat], [0.05, lat], [0.1, lat]] for lat in lats]
    return pk.Trajectories(paths, times=[[0, 60, 120]] * len(paths), geographic=True)


def test_format_version_1_opens_whole():
    hierarchy, trips = pk.RouteHierarchy.load(FIXTURE), fixture_trips()
    assert hierarchy.params == {"radius": 50, "directed": True, "block_size": 16}
    assert hierarchy.levels[0].weights.tolist() == [20, 2, 1, 1, 1, 1, 1]
    assert hierarchy.levels[0].medoids.durations.tolist() == [120] * 7
    assert_true_of(hierarchy, trips)
    assert_true_of(pk.RouteHierarchy.merge([FIXTURE] * 2), pk.Trajectories([*trips, *trips]))


def test_a_damaged_or_later_folder_is_refused(tmp_path):
    def load_with(name, change):
        shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
        change(tmp_path / name)
        hierarchy = pk.RouteHierarchy.load(tmp_path)
        return hierarchy.routes(1), pk.RouteHierarchy.merge([hierarchy])

    def later(file):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"version": 2}))

    with pytest.raises(ValueError, match="format version 2"):
        load_with("manifest.json", later)
    arrays = ["labels", "level-0-indices", "level-0-weights", "kept-ends", "kept-indices"]
    for name in [*arrays, "kept-points", "gaps", "reaches"]:
        with pytest.raises(ValueError, match="damaged"):
            load_with(f"{name}.npy", lambda file: np.save(file, np.load(file) * 0 - 777))
    with pytest.raises(ValueError, match="pathkin-routes"):
        pk.Hierarchy.load(FIXTURE)


def test_a_loaded_folder_can_be_removed(tmp_path):
    hierarchy = pk.RouteHierarchy.load(shutil.copytree(FIXTURE, tmp_path / "copy"))
    shutil.rmtree(hierarchy.folder)
    assert_true_of(pickle.loads(pickle.dumps(hierarchy)), fixture_trips())


def test_info_describes_a_folder():
    shown = CliRunner().invoke(pathkin, ["info", str(FIXTURE)], catch_exceptions=False).output
    assert "trips   27\n" in shown
    assert "1 route carries 74% of 27 trips" in shown
    assert "geographic" in shown
    assert "radius=50" in shown
