"""Search."""

import pickle
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import pathkin as pk
from dtaidistance.subsequence.dtw import subsequence_alignment
from harness import CORES
from sklearn.neighbors import BallTree, NearestNeighbors

from wide import inputs, measure_peers
from wide.case import CASES, Peer, Setting, Work, case
from wide.distances import MEASURES, flags, make_items

K = 3
EUCLIDEAN = pk.Euclidean()
distances = itemgetter(0)


def queries_and_items(at: Setting, name: str, queries: int) -> tuple[Any, Any]:
    count = at.count(10, 2000)
    items = make_items(at, name, inputs.usual_lengths(at, queries + count))
    return items[:queries], items[queries:]


def flat(paths: np.ndarray) -> np.ndarray:
    return paths.reshape(len(paths), -1)


def knn(name: str, queries: int, at: Setting) -> Work:
    """Each peer's matrix is cut down to its least entries."""
    measure, (Q, X) = MEASURES[name], queries_and_items(at, name, queries)

    def nearest(peer: Peer) -> Peer:
        def call() -> Any:
            matrix = np.reshape(peer.call(), (queries, -1))
            return matrix, np.argpartition(matrix, K)[:, :K]

        def to_ours(found: Any) -> Any:
            return np.sort(np.take_along_axis(peer.to_ours(found[0]), found[1], 1))

        return Peer(call, peer.to_ours and to_ours)

    peers = {key: nearest(peer) for key, peer in measure_peers.for_matrix(measure, Q, X).items()}
    if measure == EUCLIDEAN:
        index = NearestNeighbors(n_neighbors=K, n_jobs=CORES)
        peers["NearestNeighbors"] = Peer(lambda: index.fit(flat(X)).kneighbors(flat(Q)), distances)
    command = ["search", X, "--query", Q, f"-k{K}", *flags(measure)]
    return Work(
        partial(pk.knn, Q, X, measure, k=K),
        peers,
        distances,
        rust={"call": "knn", "measure": measure, "x": X, "y": Q, "k": K},
        command=None if name == "edit" else command,
    )


for name in ("DTW", "LCSS", "Hausdorff", "Euclidean", "edit"):
    CASES[f"knn, {name}"] = partial(knn, name, 20)
for name in ("DTW", "Euclidean", "edit"):
    CASES[f"knn, {name}, one query"] = partial(knn, name, 1)


@case("find")
def _(at: Setting) -> Work:
    part, log = inputs.trips(at, [20, at.count(100, 20_000)])

    def peer() -> float:
        found = subsequence_alignment(part, log, penalty=0, use_c=True)
        return (found.matching_function().min() * len(part)) ** 2

    ours = partial(pk.find, part, [log], pk.DTW(cost="squared"), k=1)
    rust = {"call": "find", "x": [log], "y": [part], "measure": pk.DTW(cost="squared"), "k": 1}
    command = ["find", [log], "--part", [part], "--cost", "squared", "-k", 1]
    peers = {"dtaidistance": Peer(peer)}
    return Work(ours, peers, lambda hits: hits.distances[0], rust=rust, command=command)


@case("VPTree")
def _(at: Setting) -> Work:
    _, X = queries_and_items(at, "Euclidean", 0)
    peers = {"BallTree": Peer(partial(BallTree, flat(X)), None)}
    rust = {"call": "tree", "x": X}
    return Work(partial(pk.VPTree, X, EUCLIDEAN), peers, rust=rust)


@case("VPTree.add")
def _(at: Setting) -> Work:
    Q, X = queries_and_items(at, "Euclidean", 20)
    return Work(partial(pk.VPTree(X, EUCLIDEAN).add, Q), rust={"call": "add", "x": X, "y": Q})


@case("VPTree.query")
def _(at: Setting) -> Work:
    Q, X = queries_and_items(at, "Euclidean", 20)
    brute = NearestNeighbors(n_neighbors=K, algorithm="brute").fit(flat(X))
    peers = {
        "BallTree": Peer(partial(BallTree(flat(X)).query, flat(Q), K), distances),
        "NearestNeighbors": Peer(partial(brute.kneighbors, flat(Q)), distances),
    }
    rust = {"call": "query", "x": X, "y": Q, "k": K}
    return Work(partial(pk.VPTree(X, EUCLIDEAN).query, Q, k=K), peers, distances, rust=rust)


@case("VPTree.query_radius")
def _(at: Setting) -> Work:
    Q, X = queries_and_items(at, "Euclidean", 20)
    theirs = partial(BallTree(flat(X)).query_radius, flat(Q), 30, True, sort_results=True)
    return Work(
        partial(pk.VPTree(X, EUCLIDEAN).query_radius, Q, radius=30),
        {"BallTree": Peer(theirs, lambda found: np.concatenate(found[1]))},
        lambda found: np.concatenate(found[0]),
        rust={"call": "query", "x": X, "y": Q, "radius": 30},
    )


@case("VPTree.save")
def _(at: Setting) -> Work:
    _, X = queries_and_items(at, "Euclidean", 0)
    file = at.folder / "saved.vptree"
    rust = {"call": "save tree", "x": X, "file": file}
    return Work(partial(pk.VPTree(X, EUCLIDEAN).save, file), rust=rust)


@case("VPTree.load")
def _(at: Setting) -> Work:
    _, X = queries_and_items(at, "Euclidean", 0)
    ours, theirs = at.folder / "saved.vptree", at.folder / "saved.pickle"
    pk.VPTree(X, EUCLIDEAN).save(ours)
    theirs.write_bytes(pickle.dumps(BallTree(flat(X))))
    peers = {"BallTree, pickled": Peer(lambda: pickle.loads(theirs.read_bytes()), None)}
    return Work(
        partial(pk.VPTree.load, ours), peers, rust={"call": "load tree", "x": X, "file": ours}
    )


@case("neighbor_graph")
def _(at: Setting) -> Work:
    _, X = queries_and_items(at, "Euclidean", 0)
    index = NearestNeighbors(n_neighbors=K, n_jobs=CORES)
    theirs = Peer(lambda: index.fit(flat(X)).kneighbors_graph(mode="distance"), lambda g: g.sum(1))
    return Work(
        partial(pk.neighbor_graph, X, EUCLIDEAN, k=K),
        {"NearestNeighbors": theirs},
        lambda graph: graph.sum(1).reshape(-1, 1),
        rust={"call": "neighbor_graph", "measure": EUCLIDEAN, "x": X, "k": K},
    )
