import os
from collections import Counter

import dask
import numpy as np
import pathkin as pk
import pathkin.dask as pkd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_array_equal
from scipy.spatial.distance import squareform

RANDOM = np.random.default_rng(0)
WALKS = [RANDOM.normal(size=(n, 2)).cumsum(axis=0) for n in RANDOM.integers(3, 20, 130)]
PATHS = pk.Trajectories(WALKS, ids=[f"p{i}" for i in range(130)])
WORDS = ["".join(RANDOM.choice(list("abc"), n)) for n in RANDOM.integers(0, 6, 90)]
CASES = [(PATHS, pk.DTW(window=5)), (WORDS, "edit")]


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def in_pieces(items, *cuts):
    ends = zip((0, *cuts), (*cuts, None), strict=True)
    return [dask.delayed(items[a:b], traverse=False) for a, b in ends]


@pytest.fixture
def clouds(tmp_path):
    files = [tmp_path / f"{i}.npy" for i in range(6)]
    for i, file in enumerate(files):
        np.save(file, np.random.default_rng(i).normal(i, size=(3000 + i, 3)))
    return files


@pytest.mark.parametrize(("items", "measure"), CASES)
def test_matrices_equal_the_local_ones(items, measure):
    condensed = pk.pdist(items, measure)
    assert_array_equal(pkd.pdist(items, measure, tile=43).compute(), condensed)
    square = pkd.pdist(in_pieces(items, 0, 70), measure, square=True, tile=50)
    assert_array_equal(pkd.gather(square), squareform(condensed))
    tiled = pkd.cdist(items[:50], items, measure, dtype="float32", tile=40)
    assert (tiled.chunksize, tiled.dtype) == ((40, 40), np.float32)
    assert_array_equal(tiled.compute(), pk.cdist(items[:50], items, measure, dtype="float32"))


def test_single_precision_reaches_the_workers():
    paths = np.random.default_rng(0).normal(size=(30, 9, 2))
    tiled = pkd.pdist(paths, "dtw", precision="single", square=True, tile=20).compute()
    assert_array_equal(tiled, squareform(pk.pdist(paths, "dtw", precision="single")))
    assert not np.array_equal(tiled, squareform(pk.pdist(paths, "dtw")))


@pytest.mark.parametrize("measure", [pk.TWED(1, 2, from_start=True), pk.Synchronous()], ids=str)
def test_times_reach_the_workers(measure):
    timed = pk.Trajectories(WALKS, times=[i + np.arange(len(w)) for i, w in enumerate(WALKS)])
    assert_array_equal(pkd.pdist(timed, measure, tile=43).compute(), pk.pdist(timed, measure))
    found = pkd.knn(timed[:9], in_pieces(timed, 60), measure, k=9)
    assert_array_equal(found, pk.knn(timed[:9], timed, measure, k=9))


@pytest.mark.parametrize("n", [0, 1, 2])
def test_tiny_matrices(n):
    assert_array_equal(pkd.pdist(PATHS[:n], "dtw").compute(), pk.pdist(PATHS[:n], "dtw"))
    assert pkd.cdist(PATHS[:n], PATHS, "dtw").compute().shape == (n, 130)


@pytest.mark.parametrize(("items", "measure"), CASES)
def test_neighbors_equal_the_local_ones_even_in_ties(items, measure):
    found = pkd.knn(in_pieces(items[:30], 7), in_pieces(items, 3, 3, 60), measure, k=9)
    for ours, local in zip(found, pk.knn(items[:30], items, measure, k=9), strict=True):
        assert_array_equal(ours, local)


def test_bare_queries_take_the_space_of_the_partitions():
    places = pk.Trajectories(WALKS, geographic=True)
    found = pkd.knn(WALKS[:5], pkd.partition(places, "dtw", size=50), "dtw", k=2)
    assert_array_equal(found, pk.knn(WALKS[:5], places, "dtw", k=2))


def test_bare_partitions_take_the_space_of_the_others():
    places = pk.Trajectories(WALKS[:9], geographic=True)
    parts = [dask.delayed(part, traverse=False) for part in (WALKS[:4], places[4:7], WALKS[7:9])]
    assert_array_equal(pkd.pdist(parts, "dtw").compute(), pk.pdist(places, "dtw"))
    assert_array_equal(pkd.kmedoids(parts, "dtw", k=2).ids, range(9))


@pytest.mark.parametrize(("items", "measure"), CASES)
def test_kmedoids(items, measure):
    parts, local = in_pieces(items, 20, 75), pk.kmedoids(items, measure, k=4)
    whole = pkd.kmedoids(parts, measure, k=4)
    assert_array_equal(whole.labels, local.labels)
    assert (whole.cost, whole.sampled) == (local.cost, False)

    pooled = pkd.kmedoids(parts, measure, k=4, pool=60)
    to_medoids = squareform(pk.pdist(items, measure))[:, pooled.medoids]
    assert_array_equal(pooled.distances, to_medoids.min(axis=1))
    assert_array_equal(pooled.labels, to_medoids.argmin(axis=1))
    assert_array_equal(pooled.predict(items), pooled.labels)
    assert_array_equal(pooled.ids, local.ids)
    assert pooled.sample_size == 60


def test_kmedoids_keeps_what_the_partitions_brought(tmp_path):
    (first := tmp_path / "a.csv").write_text("id,x,y,mode\n1,0,0,bus\n1,1,0,bus\n")
    (second := tmp_path / "b.csv").write_text("id,x,y\n2,0,5\n2,1,5\n3,0,6\n3,1,6\n")
    found = pkd.kmedoids([dask.delayed(pk.read)(file) for file in (first, second)], "dtw", k=2)
    assert found.to_frame(backend="polars")["mode"].to_list() == ["bus", None, None]
    with pytest.raises(ValueError, match="is an input"):
        found.save(second)


def test_progress_ends_at_the_total(clouds):
    for call in (
        lambda **options: pkd.gather(pkd.pdist(PATHS, "dtw", tile=64), **options),
        lambda **options: pkd.knn(PATHS[:3], PATHS, "dtw", **options),
        lambda **options: pkd.kmedoids(PATHS, "dtw", k=2, pool=9, **options),
        lambda **options: pkd.cluster_stream(clouds[:2], **options),
    ):
        reports = {}
        call(progress=reports.__setitem__)
        assert len(reports) > 1
        assert list(reports) == sorted(reports)
        assert reports[max(reports)] == max(reports)


def test_an_interrupted_gather_spares_a_persisted_matrix():
    matrix = pkd.pdist(PATHS, "dtw", tile=64).persist()
    with pytest.raises(ZeroDivisionError):
        pkd.gather(matrix, progress=lambda done, _: 1 / (1 - done))
    assert_array_equal(pkd.gather(matrix), pk.pdist(PATHS, "dtw"))


def test_shards_merge(clouds, tmp_path):
    merged = pkd.cluster_stream(clouds, out=tmp_path / "all", block_size=512)
    points = np.concatenate([np.load(file) for file in clouds])
    for level in merged.levels:
        assert level.weights.sum() == len(points)
        assert_array_equal(level.centers, points[level.indices])
    assert {path.name for path in tmp_path.iterdir()} == {"all", *(f.name for f in clouds)}
    with pytest.raises(FileExistsError, match="new or empty"):
        pkd.cluster_stream(clouds, out=tmp_path / "all")


def test_mistakes_are_named(clouds, tmp_path):
    with pytest.raises(ValueError, match="dtype"):
        pkd.pdist(PATHS, "dtw", dtype="int8")
    with pytest.raises(ValueError, match="at least 1"):
        pkd.pdist(PATHS, "dtw", tile=0)
    with pytest.raises(ValueError, match="130, not 131"):
        pkd.knn(PATHS, PATHS, "dtw", k=131)
    with pytest.raises(ValueError, match="resample"):
        pkd.knn(PATHS, PATHS, "euclidean")
    with pytest.raises(TypeError, match="k must be an integer"):
        pkd.kmedoids(PATHS, "dtw", k=None)
    np.save(clouds[1], [[0, np.nan, 0]])
    with pytest.raises(ValueError, match=r"1\.npy: row 0"):
        pkd.cluster_stream(clouds[1:2])
    clouds[0].write_text("not an array")
    with pytest.raises(ValueError, match=r"0\.npy"):
        pkd.cluster_stream(clouds[:1], out=tmp_path / "all")
    assert sorted(tmp_path.iterdir()) == clouds


def test_a_partition_reaches_a_worker_once_and_threads_are_shared(client):
    # On a timer, Dask's memory manager drops copies that few tasks still need.
    client.amm.stop()
    parts = pkd.partition(PATHS, "dtw", size=20)
    client.run(lambda dask_worker: dask_worker.transfer_incoming_log.clear())
    pkd.cdist(parts, parts, "dtw").sum().compute()
    logs = client.run(lambda dask_worker: [*dask_worker.transfer_incoming_log])
    for log in logs.values():
        keys = Counter(key for entry in log for key in entry["keys"] if isinstance(key, str))
        assert set(keys.values()) <= {1}
    assert any(logs.values())

    def kernel_threads():
        from pathlib import Path

        names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
        return sum(name.startswith("pathkin-") for name in names)

    assert max(client.run(kernel_threads).values()) <= 2


def test_routes_of_partitions_are_those_of_the_whole(tmp_path):
    reports = []
    found = pkd.cluster_routes(
        in_pieces(PATHS, 0, 50, 90),
        radius=2,
        out=tmp_path,
        progress=lambda *report: reports.append(report),
    )
    local = pk.RouteClusterer(radius=2)
    local.push(PATHS)
    assert_array_equal(found.labels(), local.finish().labels())
    assert reports == sorted(reports)
    assert reports[-1][0] == reports[-1][1] > 0
    with pytest.raises(FileExistsError):
        pkd.cluster_routes(PATHS, radius=2, out=tmp_path)


def test_a_road_that_is_busy_in_every_partition_is_one_route():
    roads = RANDOM.integers(0, 3, 300)
    ys = 100 * roads + RANDOM.random(300)
    trips = pk.Trajectories([[[0, y], [50, y]] for y in ys])
    found = pkd.cluster_routes(in_pieces(trips, 100, 110, 200), radius=2, block_size=16).routes()
    assert sorted(found.sizes) == sorted(np.bincount(roads))
    np.testing.assert_allclose(
        found.distances, abs(ys - ys[found.medoids[found.labels]]), atol=1e-9
    )


def kill_a_worker_after(client, prefix):
    """One worker dies, with all that it holds, as it finishes its first such task."""
    victim = min(client.nthreads())

    class Killer(WorkerPlugin):
        name = "killer"

        def setup(self, worker):
            self.doomed = worker.address == victim

        def transition(self, key, start, finish, **_):
            if self.doomed and (start, finish) == ("executing", "memory") and prefix in str(key):
                os._exit(1)

    client.register_plugin(Killer())
    return victim


def test_a_killed_worker_changes_no_matrix(client):
    victim = kill_a_worker_after(client, "distances")
    found = pkd.pdist(PATHS, "dtw", square=True, tile=16).compute()
    assert victim not in client.nthreads()
    assert_array_equal(found, squareform(pk.pdist(PATHS, "dtw")))


def test_a_killed_worker_changes_no_hierarchy(client, clouds):
    client.wait_for_workers(2, timeout=60)
    victim = kill_a_worker_after(client, "cluster_shard")
    found = pkd.cluster_stream(clouds)
    assert victim not in client.nthreads()
    local = pk.Hierarchy.merge([pk.cluster_stream(file) for file in clouds])
    assert_array_equal(found.labels(), local.labels())
    for ours, theirs in zip(found.levels, local.levels, strict=True):
        assert_array_equal(ours.indices, theirs.indices)
    client.wait_for_workers(2, timeout=60)
