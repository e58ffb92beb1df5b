"""Search beside the released pathkin, and a tree that has grown beside a fresh one."""

import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pathkin as pk
from harness import DATA, best_time, duration, heading, real_paths
from numpy.testing import assert_allclose, assert_array_equal
from released import COMMIT, released

TRIPS, QUERIES = int(os.environ.get("PATHKIN_TRIPS", 35_000)), 400
METRES_A_DEGREE = np.array([85_300, 111_200])
# A name in `pk`, and the arguments that it takes.
type Named = tuple[str, tuple[float, ...]]
type Timed = tuple[float, np.ndarray, np.ndarray]


def nearest(paths: list[np.ndarray], geographic: bool, named: Named, k: int) -> Timed:
    """The first paths are the queries. The collection keeps its index from the first run."""
    X = pk.Trajectories(paths[QUERIES:], geographic=geographic)
    Q = pk.Trajectories(paths[:QUERIES], geographic=geographic)
    measure = getattr(pk, named[0])(*named[1])
    halves = Q[: QUERIES // 2], Q[QUERIES // 2 :]
    seconds, found = best_time(lambda: [pk.knn(half, X, measure, k=k) for half in halves], 1)
    return seconds, *map(np.concatenate, zip(*found, strict=True))


def graph(paths: list[np.ndarray], geographic: bool, named: Named, k: int) -> Timed:
    X = pk.Trajectories(paths[QUERIES:], geographic=geographic)
    measure = getattr(pk, named[0])(*named[1])
    pk.neighbor_graph(X[: k + 1], measure, k=k)  # This imports SciPy.
    seconds, found = best_time(lambda: pk.neighbor_graph(X, measure, k=k), 0, runs=1)
    return seconds, found.data, found.indices


def beside_released(
    work: str, search: Callable[..., Timed], *args: Any, floor: float | None = None
) -> None:
    (ours, distances, indices), (theirs, *expected) = search(*args), released(search, *args)
    assert_allclose(distances, expected[0], rtol=1e-12)
    assert_array_equal(indices, expected[1])
    print_row(work, ours, COMMIT, theirs, floor)


def print_row(work: str, ours: float, peer: str, theirs: float, floor: float | None) -> None:
    verdict = "" if floor is None else f"{floor:.3g}x" + " MISSED" * (theirs < floor * ours)
    cells = [work, duration(ours), peer, duration(theirs), f"{theirs / ours:.1f}x", verdict]
    print(f"| {' | '.join(cells)} |", flush=True)


def moved_copies(paths: pk.Trajectories, count: int) -> list[np.ndarray]:
    """In random order. Each copy is moved by about 150 m, and each of its fixes by about 3."""
    random, originals = np.random.default_rng(0), [np.asarray(path) for path in paths]
    return [
        path + (random.normal(0, 150, 2) + random.normal(0, 3, path.shape)) / METRES_A_DEGREE
        for path in (originals[index % len(originals)] for index in random.permutation(count))
    ]


def grown_tree(name: str, paths: pk.Trajectories, measure: pk.Measure) -> None:
    """The slowest search beside a fresh tree's, of four on the way to twice the size."""
    Q, X = (
        paths[:: len(paths) // QUERIES],
        paths[np.arange(len(paths)) % (len(paths) // QUERIES) > 0],
    )
    half = len(X) // 2
    tree, adding, pairs = pk.VPTree(X[:half], measure), 0.0, []
    for part in np.array_split(np.arange(half, len(X)), 4):
        singles = [[X[index]] for index in part]
        start = time.perf_counter()
        for single in singles:
            tree.add(single)
        adding += time.perf_counter() - start
        (ours, found), (theirs, expected) = (
            best_time(lambda each=each: each.query(Q, k=10), 0.3)
            for each in (tree, pk.VPTree(X[: len(tree)], measure))
        )
        assert_array_equal(found, expected)
        pairs.append((ours, theirs))
    ours, theirs = max(pairs, key=lambda pair: pair[0] / pair[1])
    work = f"{name}, {type(measure).__name__}, {duration(adding / (len(X) - half))} an add"
    print_row(work, ours, "a fresh tree", theirs, 0.5)


def run() -> None:
    real = pk.trips(pk.read(DATA / "logs" / "geolife-10.parquet"))
    recorded = moved_copies(real, TRIPS + QUERIES)
    even = list(map(np.asarray, pk.resample(pk.Trajectories(recorded, geographic=True), 32)))
    floor = 4 if os.environ.get("PATHKIN_SIMD", pk.simd_levels()[0]) == "avx512" else 3
    heading(f"{TRIPS:,} moved copies of GeoLife's trips, and {QUERIES} queries")
    for named in (("DTW", ()), ("LCSS", (200,))):
        for work, search, paths, k in (
            ("50 nearest, as recorded", nearest, recorded, 50),
            ("50 nearest, 32 points", nearest, even, 50),
            ("15-neighbour graph, 32 points", graph, even, 15),
        ):
            beside_released(f"{named[0]}, {work}", search, paths, True, named, k, floor=floor)
    del recorded, even

    heading(f"The 10 nearest in other data, for {QUERIES} queries")
    for name, eps in (("grand-central", 30), ("sf-taxi", 200)):
        T = real_paths(name)
        paths = list(map(np.asarray, T[np.random.default_rng(0).permutation(len(T))]))
        for named in (("DTW", ()), ("LCSS", (eps,)), ("EDR", (eps,)), ("SSPD", ())):
            beside_released(f"{name}, {named[0]}", nearest, paths, T.geographic, named, 10)

    heading("The 10 nearest in a tree that doubles, one path at a time")
    T = real_paths("grand-central")
    eastward = T[np.argsort([path[0, 0] for path in T], kind="stable")]
    for name, paths in (("grand-central", T), ("grand-central from west to east", eastward)):
        for measure in (pk.ERP(T.centroid), pk.DiscreteFrechet()):
            grown_tree(name, paths, measure)
