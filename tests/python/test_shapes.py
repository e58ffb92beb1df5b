import os
import pickle
import signal
import threading

import numpy as np
import pathkin as pk
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform

A = [(0, 0), (1, 2), (3, 3), (4, 1), (6, 2)]
B = [(1, 0), (2, 3), (5, 2), (6, 0)]
KNOWN = {"frechet": 2, "hausdorff": 1.788854382, "sspd": 0.858015751}
each_name = pytest.mark.parametrize("name", KNOWN)


def walks(count, points, seed=0):
    return np.random.default_rng(seed).normal(size=(count, points, 2)).cumsum(axis=1)


@pytest.mark.parametrize("measure", [pk.Frechet(), pk.Hausdorff(), pk.SSPD()])
def test_known_values(measure, each_simd_level):
    name = type(measure).__name__.lower()
    assert pk.distance(A, B, measure) == pk.distance(B, A, name) == pytest.approx(KNOWN[name])
    assert measure.is_metric == (name == "frechet")
    assert pickle.loads(pickle.dumps(measure)) == measure


@each_name
def test_command_line(name, command, tmp_path):
    rows = [
        f"{key},{t},{x},{y}" for key, path in enumerate([A, B]) for t, (x, y) in enumerate(path)
    ]
    (tmp_path / "paths.csv").write_text("\n".join(["id,t,x,y", *rows]))
    out = tmp_path / "d.npy"
    status, _, error = command("matrix", tmp_path / "paths.csv", "--measure", name, "--out", out)
    assert status == 0, error
    assert np.load(out).max() == pytest.approx(KNOWN[name])


@each_name
def test_many_tiles_give_the_bits_of_single_pairs(name):
    rng = np.random.default_rng(1)
    paths = [walk[: rng.integers(1, 30)] for walk in walks(600, 30)]
    square = squareform(pk.pdist(paths, name))
    assert_array_equal(pk.cdist(paths, paths[:70], name, threads=1), square[:, :70])
    assert_array_equal(pk.cdist(paths, paths[:1], name), square[:, :1])
    assert [pk.distance(path, paths[5], name) for path in paths] == list(square[5])


@each_name
def test_long_paths_need_no_table(name):
    """A table of these would take 29 GB."""
    line = np.column_stack([np.linspace(0, 1e5, 60_000), np.zeros(60_000)])
    assert pk.distance(line, np.add(line, [0, 2]), name) == pytest.approx(2)


def test_a_long_path_that_backs_up_once():
    xs = np.concatenate([np.arange(30_008), np.arange(30_001, 60_000)])
    assert pk.distance(xs[:, None], np.linspace(0, 59_999, 50_000)[:, None], "frechet") == 3


def scattered(points, scale):
    """Two paths that jump about between shared ends, which leaves no short cut."""
    paths = np.random.default_rng(2).uniform(-1, 1, size=(2, points, 2)) * scale
    paths[:, [0, -1]] = 0
    return paths


def rings(points):
    """Each point of the one is about as far from all of the other, and farther than the last."""
    turns = np.linspace(0, 2 * np.pi, points)
    ring = np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    return ring, np.outer(np.append(turns[:-1], 0), [0, 0, 1])


@pytest.mark.parametrize(
    ("name", "paths", "geographic"),
    [
        ("sspd", scattered(1_000_000, 1), False),
        ("hausdorff", rings(1_000_000), False),
        ("frechet", scattered(300_000, 1), False),
        ("frechet", scattered(30_000, [180, 90]), True),
    ],
)
def test_ctrl_c(name, paths, geographic):
    """Each of these would run for a minute or more."""
    a, b = pk.Trajectories(list(paths), geographic=geographic)
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            pk.distance(a, b, name)
    finally:
        timer.cancel()


def test_real_trips_keep_the_order_of_the_measures(real_data):
    trips = pk.read(real_data / "trajectories" / "porto-taxi.csv.gz")[:300]
    names = ["sspd", "hausdorff", "frechet", "discrete_frechet"]
    found = np.array([pk.pdist(trips, name) for name in names])
    assert (found[:-1] <= found[1:] * (1 + 1e-6)).all()
    backwards = pk.Trajectories([np.array(trip)[::-1] for trip in trips], geographic=True)
    assert_allclose(pk.pdist(backwards, "frechet"), found[2], rtol=1e-9)


@each_name
def test_clustering(name):
    paths = walks(40, 20) + 100 * (np.arange(40) % 2)[:, None, None]
    labels = pk.kmedoids(list(paths), name, k=2).labels
    assert_array_equal(labels != labels[0], np.arange(40) % 2)
