"""What every long call promises: threads, progress, Ctrl-C and forks."""

import inspect
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import pathkin as pk
import pytest
from numpy.testing import assert_array_equal
from pathkin import retail


def grown(paths, **options):
    tree = pk.VPTree(paths[:1], "discrete_frechet")
    tree.add(paths[1:], **options)
    return tree


# Each takes the inputs below and the options, and gives numbers to compare.
ON_PATHS = {
    "pdist": lambda x, **o: pk.pdist(x.T, "dtw", **o),
    "cdist": lambda x, **o: pk.cdist(x.T, x.T, "discrete_frechet", **o),
    "linkage": lambda x, **o: pk.linkage(x.T, "dtw", **o),
    "agglomerative": lambda x, **o: pk.agglomerative(x.T, "dtw", k=3, method="single", **o).labels,
    "kmedoids": lambda x, **o: pk.kmedoids(x.T, "dtw", k=7, **o).labels,
    "dbscan": lambda x, **o: pk.dbscan(x.T, "dtw", radius=60, **o).labels,
    "cluster": lambda x, **o: pk.cluster(x.T, points=max(x.T.lengths), sample_size=400, **o).labels,
    "spectral": lambda x, **o: pk.spectral(x.T, "dtw", sample_size=400, **o).labels,
    "hdbscan": lambda x, **o: pk.hdbscan(x.T, "dtw", **o).labels,
    "choose_k": lambda x, **o: pk.choose_k(x.T, "dtw", ks=[2, 3], **o).ranked,
    "silhouette": lambda x, **o: pk.silhouette(x.T, "sspd", np.arange(len(x.T)) % 2, **o),
    "knn": lambda x, **o: pk.knn(x.T, x.T, "dtw", k=9, **o)[1],
    "neighbor_graph": lambda x, **o: pk.neighbor_graph(x.T, "dtw", k=9, **o).indices,
    "VPTree": lambda x, **o: pk.VPTree(x.T, "discrete_frechet", **o).query(x.T, k=3)[1],
}
CALLS = ON_PATHS | {
    "distance": lambda x, **o: pk.distance(x.line, x.line[::-1], "dtw", **o),
    "align": lambda x, **o: pk.align(x.line, x.line[::-1], "dtw", **o).pairs,
    "resample": lambda x, **o: pk.resample(x.T, 50, **o).points,
    "percentile_paths": lambda x, **o: pk.percentile_paths(x.T, **o).points,
    "add": lambda x, **o: grown(x.T, **o).query(x.T[:9], k=3)[1],
    "query": lambda x, **o: x.tree.query(x.T, k=3, **o)[1],
    "query_radius": lambda x, **o: np.concatenate(x.tree.query_radius(x.T, radius=9, **o)[1]),
    "predict": lambda x, **o: x.clustering.predict(x.T, **o),
    "traclus": lambda x, **o: pk.traclus(x.T[:60], **o).labels,
    "partition": lambda x, **o: pk.partition(x.T, **o).owners,
    "group": lambda x, **o: x.segments.group(eps=3, min_lines=3, **o),
    "entropy": lambda x, **o: x.segments.entropy([1, 3], **o).entropy,
    "quality": lambda x, **o: x.segments.quality(x.groups, **o),
    "representatives": lambda x, **o: np.concatenate(
        x.segments.representatives(x.groups, min_lines=2, smoothing=1, **o)
    ),
    "supermarket": lambda x, **o: pk.datasets.supermarket(30, **o).log.points,
    "extract_visits": lambda x, **o: retail.extract_visits(x.shop.log, x.shop.store, **o).lengths,
    "clean": lambda x, **o: retail.clean(x.visits, x.shop.store, **o).lengths,
    "trips": lambda x, **o: pk.trips(x.shop.log, **o).lengths,
    "read_trips": lambda x, **o: [len(each) for each in pk.read_trips(x.log_file, **o)],
    "encounters": lambda x, **o: pk.encounters(x.shop.log, radius=2, **o).closest,
    "find": lambda x, **o: pk.find(x.T[0][:5], x.T, **o).distances,
    "passing": lambda x, **o: pk.passing(x.T[0][:5], x.T, within=3, **o).distances,
    "routes": lambda x, **o: pk.routes(x.T, radius=4, **o).labels,
    "average": lambda x, **o: pk.average(x.T, **o),
    "occupancy": lambda x, **o: retail.occupancy(x.visits, x.shop.store, **o).visits,
    "zone_stays": lambda x, **o: retail.zone_stays(x.visits, **o).transitions,
    "shopping_styles": lambda x, **o: retail.shopping_styles(x.visits, k=3, **o).labels,
    "facility_location": lambda x, **o: pk.facility_location(x.cloud, **o).labels,
    "cluster_stream": lambda x, **o: pk.cluster_stream(x.cloud, **o).labels(),
    "StreamClusterer": lambda x, **o: pushed(pk.StreamClusterer(**o), x.cloud).labels(),
    "RouteClusterer": lambda x, **o: pushed(pk.RouteClusterer(radius=4, **o), x.T).labels(),
    "read_points": lambda x, **o: pk.read_points(x.file, **o),
    "labels": lambda x, **o: x.hierarchy.labels(1, **o),
    "reduce": lambda x, **o: x.hierarchy.reduce(9, **o).centers,
    "select": lambda x, **o: x.hierarchy.select(budget=99, **o).centers,
    "merge": lambda x, **o: pk.Hierarchy.merge([x.hierarchy] * 2, **o).labels(),
    "save": lambda x, **o: saved(x, **o),
    "assign": lambda x, **o: x.hierarchy.levels[1].assign(x.cloud, **o),
}
each_call = pytest.mark.parametrize("name", CALLS)


def saved(x, **options):
    with TemporaryDirectory() as folder:
        x.hierarchy.save(path := Path(folder, "a.copc.laz"), source=x.cloud, **options)
        return pk.read_points(path)


def pushed(clusterer, points):
    clusterer.push(points)
    return clusterer.finish()


@pytest.fixture(scope="module")
def x(walks, tmp_path_factory):
    x = SimpleNamespace(T=walks(600), shop=pk.datasets.supermarket(30))
    x.line, x.cloud = x.T.points[:2500], np.random.default_rng(0).normal(size=(9000, 3))
    x.tree, x.clustering = pk.VPTree(x.T, "discrete_frechet"), pk.kmedoids(x.T, "dtw", k=3)
    x.segments, x.visits = pk.partition(x.T), retail.extract_visits(x.shop.log, x.shop.store)
    x.groups, x.hierarchy = x.segments.group(eps=3, min_lines=3), pk.cluster_stream(x.cloud)
    x.file = tmp_path_factory.mktemp("cloud") / "cloud.npy"
    np.save(x.file, x.cloud)
    x.log_file = x.file.with_name("log.parquet")
    x.shop.log.save(x.log_file)
    return x


@pytest.fixture(scope="module")
def expected(x):
    return {name: call(x, threads=1) for name, call in CALLS.items()}


def test_every_call_with_progress_is_listed():
    modules = (pk, retail, pk.datasets)
    public = [getattr(module, name) for module in modules for name in module.__all__]
    members = [
        getattr(kind, name) for kind in public if inspect.isclass(kind) for name in vars(kind)
    ]
    functions = [each for each in public + members if inspect.isroutine(each)]
    long = [each for each in functions if "progress" in getattr(each, "__annotations__", ())]
    names = {each.__qualname__.removesuffix(".__init__").split(".")[-1] for each in long}
    assert {name for name in names if not name.startswith("_")} == set(CALLS)


@each_call
def test_threads_change_nothing(name, x, expected):
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(lambda threads: CALLS[name](x, threads=threads), (None, None, 8)):
            assert_array_equal(found, expected[name])


@each_call
def test_progress_rises_to_its_total(name, x):
    reports = []
    CALLS[name](x, progress=lambda *report: reports.append(report))
    assert reports == sorted(reports)
    assert reports[-1][0] == reports[-1][1] > 0


@each_call
def test_a_callback_that_raises_stops_the_call_and_no_later_one(name, x, expected):
    with pytest.raises(ZeroDivisionError):
        CALLS[name](x, progress=lambda *_: 1 / 0)
    assert_array_equal(CALLS[name](x), expected[name])


def test_small_calls_work_on_any_number_of_threads(walks):
    T, found = walks(5), []
    for _ in range(300):
        thread = threading.Thread(target=lambda: found.append(pk.resample(T, 3).points))
        thread.start()
        thread.join()
    assert_array_equal(found, [pk.resample(T, 3).points] * 300)


def test_ctrl_c_while_tokens_are_read_is_not_lost():
    pending = [KeyboardInterrupt]

    class Token:
        def __hash__(self):
            if pending:
                raise pending.pop()
            return 0

    with pytest.raises(KeyboardInterrupt):
        pk.distance([Token()], [Token()], "edit")


def endless(count, points):
    return pk.Trajectories(np.random.default_rng(0).normal(size=(count, points, 1)))


ENDLESS = {
    **{
        name: lambda call=call: call(SimpleNamespace(T=endless(12, 200_000)))
        for name, call in ON_PATHS.items()
    },
    "one pair": lambda: pk.distance(*endless(2, 2_000_000), "dtw"),
    "alignment": lambda: pk.align(*endless(2, 2_000_000), "dtw"),
    "one query": lambda: pk.knn(endless(1, 300_000), endless(9, 300_001), "dtw"),
    "many dimensions": lambda: pk.cdist(*np.ones((2, 1, 2000, 4096)), "sspd"),
    "two strings": lambda: pk.distance("ab" * 10**7, "cd" * 10**7, "edit"),
    "their alignment": lambda: pk.align("ab" * 10**6, "cd" * 10**6, pk.LCSS(0)),
}


@pytest.mark.parametrize("call", ENDLESS.values(), ids=ENDLESS)
def test_ctrl_c_ends_work_that_would_take_minutes(call):
    timer = threading.Timer(0.12, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        call()
    assert pk.pdist([[0], [3]], "dtw")[0] == 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_forked_child_has_threads_of_its_own(x, expected):
    if (child := os.fork()) == 0:
        wrong = True
        try:
            wrong = any(not np.array_equal(CALLS[name](x), expected[name]) for name in CALLS)
        finally:
            os._exit(wrong)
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
