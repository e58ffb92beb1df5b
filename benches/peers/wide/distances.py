"""Matrices, single pairs and alignments."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pathkin as pk
from aeon.distances import dtw_alignment_path
from dtaidistance import dtw_ndim
from rapidfuzz.distance import Levenshtein

from wide import inputs, measure_peers
from wide.case import CASES, Peer, Setting, Work, case

DTW, SQUARED = pk.DTW(), pk.DTW(cost="squared")
ON_PATHS = {
    "DTW": DTW,
    "squared DTW": SQUARED,
    "ERP": pk.ERP([0, 0]),
    "EDR": pk.EDR(np.pi),
    "LCSS": pk.LCSS(np.pi),
    "discrete Fréchet": pk.DiscreteFrechet(),
    "Hausdorff": pk.Hausdorff(),
    "SSPD": pk.SSPD(),
    "Fréchet": pk.Frechet(),
}
ON_TOKENS = {"edit": pk.Edit(), "LCSS of strings": pk.LCSS(0)}
MEASURES = ON_PATHS | ON_TOKENS | {"Euclidean": pk.Euclidean()}


def flags(measure: pk.Measure) -> list[str]:
    """The measure as options of the command line."""
    name = "discrete_frechet" if measure == pk.DiscreteFrechet() else type(measure).__name__
    given = {key: value for key, value in asdict(measure).items() if value}
    spelled = {key: ",".join(map(str, np.atleast_1d(value))) for key, value in given.items()}
    return [f"--measure={name}", *(f"--{key}={value}" for key, value in spelled.items())]


def make_items(at: Setting, name: str, lengths: Any, dimension: int = 2) -> Any:
    if name in ON_TOKENS:
        return inputs.words(at, lengths)
    if name == "Euclidean":
        return np.array(inputs.trips(at, [32] * len(lengths), dimension))
    return inputs.trips(at, lengths, dimension)


def matrix(at: Setting, measure: Any, X: Any, Y: Any = None, geographic: bool = False) -> Work:
    """Our side starts from the same plain input as the peers."""
    groups = [X] if Y is None else [X, Y]
    function = pk.pdist if Y is None else pk.cdist
    ours = partial(function, *groups, measure)
    job = {"call": function.__name__, "measure": measure} | dict(zip("xy", groups, strict=False))
    peers = measure_peers.for_matrix(measure, X, Y, geographic)
    if isinstance(X[0], str):
        return Work(ours, peers, rust=job)

    if geographic:
        job["x"] = pk.Trajectories(X, geographic=True)

        def ours() -> Any:
            return pk.pdist(pk.Trajectories(X, geographic=True), measure)

    lengths = [np.array([len(path) for path in group], float) for group in groups]
    cells = lengths[0].sum() * lengths[-1].sum()
    cells = (cells - (lengths[0] ** 2).sum()) / 2 if Y is None else cells
    dimension = len(X[0][0])
    command = ["matrix", job["x"], *flags(measure), "--out", at.folder / "matrix.npy"]
    return Work(
        ours,
        peers,
        reference=measure_peers.reference(measure, cells, dimension + geographic),
        rust=job,
        command=command if Y is None and dimension in (2, 3) else None,
    )


def many(at: Setting, name: str) -> int:
    """Measures that are quick for a pair meet larger collections."""
    return at.count(
        5, {"Fréchet": 20, "Euclidean": 400}.get(name, 400 if name in ON_TOKENS else 100)
    )


def usual(name: str, dimension: int, at: Setting) -> Work:
    lengths = inputs.usual_lengths(at, many(at, name))
    return matrix(at, MEASURES[name], make_items(at, name, lengths, dimension))


def mixed(name: str, at: Setting) -> Work:
    lengths = inputs.mixed_lengths(at, at.count(3, 5))
    return matrix(at, MEASURES[name], make_items(at, name, lengths))


def on_the_sphere(name: str, at: Setting) -> Work:
    # Where it has a peer, that would take minutes on the usual number of paths.
    count = many(at, name) if "Fréchet" in name else at.count(5, 25)
    paths = inputs.in_a_city(inputs.usual_trips(at, count))
    measure = pk.LCSS(300) if name == "LCSS" else MEASURES[name]
    return matrix(at, measure, paths, geographic=True)


def windowed(measure: pk.Measure, at: Setting) -> Work:
    return matrix(at, measure, inputs.trips(at, [100] * at.count(5, 50)))


def one_against_many(name: str, at: Setting) -> Work:
    items = make_items(at, name, [36, *inputs.usual_lengths(at, at.count(5, 3000))])
    return matrix(at, MEASURES[name], items[:1], items[1:])


def pair(
    name: str, dimension: int, at: Setting, convert: Callable[[Any], Any] | None = None
) -> Work:
    points, measure = at.count(10, 30 if name == "Fréchet" else 300), MEASURES[name]
    kind = "DTW" if name == "Euclidean" else name
    items = make_items(at, kind, [points] * 2, dimension)
    a, b = map(convert, items) if convert else items
    return Work(
        partial(pk.distance, a, b, measure),
        measure_peers.for_pair(measure, a, b),
        rust={"call": "distance", "measure": measure, "x": items},
    )


for name in MEASURES:
    CASES[f"pdist, {name}"] = partial(usual, name, 2)
    CASES[f"distance, {name}"] = partial(pair, name, 2)
for dimension in (1, 3, 12):
    for name in ("DTW", "discrete Fréchet", "SSPD", "Euclidean"):
        CASES[f"pdist, {name}, {dimension}-D"] = partial(usual, name, dimension)
    CASES[f"distance, squared DTW, {dimension}-D"] = partial(pair, "squared DTW", dimension)
for name in ("DTW", "Hausdorff", "SSPD", "edit"):
    CASES[f"pdist, {name}, lengths 1 to 10,000"] = partial(mixed, name)
for name in ("DTW", "LCSS", "discrete Fréchet", "Hausdorff", "SSPD", "Fréchet"):
    CASES[f"pdist, {name}, geographic"] = partial(on_the_sphere, name)
for name in ("DTW", "Hausdorff", "SSPD", "Euclidean", "edit"):
    CASES[f"cdist, {name}, one against many"] = partial(one_against_many, name)
CASES["pdist, squared DTW, window"] = partial(windowed, pk.DTW(cost="squared", window=10))
CASES["pdist, DTW, window"] = partial(windowed, pk.DTW(window=3))
CASES["distance, DTW, lists"] = partial(pair, "DTW", 2, convert=np.ndarray.tolist)


@case("cdist, Euclidean, one against a collection")
def _(at: Setting) -> Work:
    """The peers' arrays are ready for them too."""
    X, Y = np.split(make_items(at, "Euclidean", range(at.count(6, 3000))), [1])
    return replace(
        matrix(at, pk.Euclidean(), X, Y),
        ours=partial(pk.cdist, *map(pk.Trajectories, (X, Y)), "euclidean"),
    )


@case("cdist, Euclidean, 12-D")
def _(at: Setting) -> Work:
    X, Y = np.split(make_items(at, "Euclidean", range(2 * at.count(5, 300)), 12), 2)
    return matrix(at, pk.Euclidean(), X, Y)


@case("pdist, DTW, single precision")
def _(at: Setting) -> Work:
    """The peers are in double precision, so their results are not compared."""
    work = usual("DTW", 2, at)
    peers = {name: Peer(peer.call, None) for name, peer in work.peers.items()}
    command = [*work.command, "--precision=single"]
    rust = {**work.rust, "call": "pdist in single precision"}
    return Work(partial(work.ours, precision="single"), peers, rust=rust, command=command)


@case("pdist, DTW, lists")
def _(at: Setting) -> Work:
    paths = inputs.usual_trips(at, many(at, "DTW"))
    lists = [path.tolist() for path in paths]
    return Work(partial(pk.pdist, lists, DTW), measure_peers.for_matrix(DTW, lists))


@case("pdist, DTW, a frame")
def _(at: Setting) -> Work:
    frame = inputs.as_frame(inputs.usual_trips(at, many(at, "DTW")))
    metric = measure_peers.traj_dist_rs.Metric.dtw()
    peer = Peer(lambda: measure_peers.traj_dist_rs.pdist(inputs.from_frame(frame), metric))
    return Work(partial(pk.pdist, frame, DTW), {"pandas, traj-dist-rs": peer})


@case("pdist, edit, grid cells")
def _(at: Setting) -> Work:
    """RapidFuzz compares tokens by their hashes, which are the same for -1 and -2."""
    paths = inputs.usual_trips(at, many(at, "edit"))
    cells = pk.symbolize([path + 1000 for path in paths], cell=10)
    return Work(partial(pk.pdist, cells, "edit"), measure_peers.for_matrix(pk.Edit(), cells))


@case("distance, DTW, geographic")
def _(at: Setting) -> Work:
    a, b = inputs.in_a_city(inputs.trips(at, [at.count(10, 300)] * 2))
    return Work(
        partial(pk.distance, a, b, DTW, geographic=True),
        measure_peers.for_pair(DTW, a, b, geographic=True),
        rust={"call": "distance", "measure": DTW, "x": pk.Trajectories([a, b], geographic=True)},
    )


@case("distance, squared DTW, window")
def _(at: Setting) -> Work:
    paths, measure = inputs.trips(at, [at.count(10, 300)] * 2), pk.DTW(cost="squared", window=5)
    return Work(
        partial(pk.distance, *paths, measure),
        measure_peers.for_pair(measure, *paths),
        rust={"call": "distance", "measure": measure, "x": paths},
    )


@case("align, squared DTW")
def _(at: Setting) -> Work:
    a, b = inputs.trips(at, [at.count(10, 300)] * 2)
    peers = {
        "aeon": Peer(partial(dtw_alignment_path, a.T.copy(), b.T.copy()), lambda found: found[0]),
        "dtaidistance": Peer(partial(dtw_ndim.warping_path, a, b, use_c=True)),
    }
    rust = {"call": "align", "measure": SQUARED, "x": [a, b]}
    return Work(partial(pk.align, a, b, SQUARED), peers, lambda found: found.pairs, rust=rust)


@case("align, edit")
def _(at: Setting) -> Work:
    a, b = inputs.words(at, [at.count(10, 300)] * 2)
    peers = {"RapidFuzz": Peer(partial(Levenshtein.editops, a, b), len)}
    rust = {"call": "align", "measure": pk.Edit(), "x": [a, b]}
    return Work(partial(pk.align, a, b, "edit"), peers, lambda found: found.distance, rust=rust)
