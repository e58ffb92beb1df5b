"""What every long call promises: threads, progress, Ctrl-C and forks."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pathkin as pk
import pytest
from numpy.testing import assert_array_equal

CALLS = {
    "pdist": lambda T, **o: pk.pdist(T, "dtw", **o),
    "cdist": lambda T, **o: pk.cdist(T, T, "discrete_frechet", **o),
    "linkage": lambda T, **o: pk.linkage(T, "dtw", **o),
    "kmedoids": lambda T, **o: pk.kmedoids(T, "dtw", k=7, **o).labels,
    "knn": lambda T, **o: pk.knn(T, T, "dtw", k=20, **o)[1],
    "tree": lambda T, **o: pk.VPTree(T, "discrete_frechet", **o).query(T, k=3)[1],
    "dbscan": lambda T, **o: pk.dbscan(T, "dtw", radius=60, **o).labels,
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@each_call
def test_threads_change_nothing(call, walks):
    T = walks(700)
    first, *others = (call(T, threads=threads) for threads in (1, 2, 8))
    with ThreadPoolExecutor(3) as pool:
        others += pool.map(call, [T] * 3)
    for other in others:
        assert_array_equal(other, first)


@each_call
def test_progress_rises_to_its_total(call, walks):
    reports = []
    call(walks(700), progress=lambda *report: reports.append(report))
    assert reports == sorted(reports)
    assert reports[-1][0] == reports[-1][1] > 0


def test_a_callback_that_raises_stops_the_call(walks):
    with pytest.raises(ZeroDivisionError):
        pk.pdist(walks(50), "dtw", progress=lambda *_: 1 / 0)


def endless(count, points):
    return pk.Trajectories(np.random.default_rng(0).normal(size=(count, points, 1)))


ENDLESS = {
    **{name: lambda call=call: call(endless(40, 100_000)) for name, call in CALLS.items()},
    "one pair": lambda: pk.distance(*endless(2, 2_000_000), "dtw"),
    "alignment": lambda: pk.align(*endless(2, 2_000_000), "dtw"),
    "one query": lambda: pk.knn(endless(1, 300_000), endless(9, 300_001), "dtw"),
    "two strings": lambda: pk.distance("ab" * 10**7, "cd" * 10**7, "edit"),
}


@pytest.mark.parametrize("call", ENDLESS.values(), ids=ENDLESS)
def test_ctrl_c_ends_work_that_would_take_minutes(call):
    timer = threading.Timer(0.25, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        call()
    assert pk.pdist([[0], [3]], "dtw")[0] == 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_forked_child_has_threads_of_its_own(walks):
    T = walks(300)
    expected = pk.pdist(T, "dtw")
    if (child := os.fork()) == 0:
        os._exit(not np.array_equal(pk.pdist(T, "dtw"), expected))
    for _ in range(3000):
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            assert status == 0
            return
        time.sleep(0.02)
    os.kill(child, signal.SIGKILL)
    pytest.fail("the child hung")


@pytest.mark.parametrize(
    ("options", "error"),
    [({"threads": 0}, ValueError), ({"threads": 1.5}, TypeError), ({"progress": "yes"}, TypeError)],
)
def test_bad_settings_are_named(options, error):
    with pytest.raises(error, match=next(iter(options))):
        pk.pdist([[0], [3]], "dtw", **options)
