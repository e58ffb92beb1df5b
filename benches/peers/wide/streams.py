"""Point streams and their hierarchies."""

from functools import partial
from typing import Any

import laspy
import numpy as np
import pathkin as pk
from harness import CORES
from scipy.spatial import KDTree
from sklearn.cluster import MiniBatchKMeans

from wide import inputs
from wide.case import CASES, Peer, Setting, Work, case


def scan(at: Setting, ordinary: int = 100_000) -> np.ndarray:
    return inputs.ground(at, at.count(500, ordinary))


def to_centres(dimension: int, at: Setting) -> Work:
    points = scan(at) @ at.random.normal(size=(3, dimension))
    k, file = at.count(10, 100), at.folder / "scan.npy"
    np.save(file, points)
    theirs = MiniBatchKMeans(k, batch_size=4096, compute_labels=False, random_state=0)
    return Work(
        lambda: pk.cluster_stream(points).reduce(k),
        {"MiniBatchKMeans": Peer(partial(theirs.fit, points), None)},
        rust={"call": "cluster_stream", "points": points, "k": k},
        command=["stream", file, f"-k{k}"],
    )


for dimension in (1, 3, 12):
    CASES[f"cluster_stream and reduce, {dimension}-D"] = partial(to_centres, dimension)


@case("StreamClusterer")
def _(at: Setting) -> Work:
    points = scan(at)

    def ours() -> pk.Hierarchy:
        clusterer = pk.StreamClusterer()
        for start in range(0, len(points), 1000):
            clusterer.push(points[start : start + 1000])
        return clusterer.finish()

    return Work(ours, rust={"call": "push", "points": points})


@case("RouteClusterer")
def _(at: Setting) -> Work:
    count = at.count(50, 10_000)
    roads = at.random.normal(0, 10, (count // 10, 20, 2)).cumsum(axis=1)
    trips = pk.Trajectories(np.tile(roads, (10, 1, 1)) + at.random.normal(size=(count, 1, 2)))

    def ours() -> pk.RouteHierarchy:
        clusterer = pk.RouteClusterer(radius=2)
        clusterer.push(trips)
        return clusterer.finish()

    return Work(ours, rust={"call": "RouteClusterer", "x": trips, "radius": 2})


@case("facility_location")
def _(at: Setting) -> Work:
    points = scan(at, 5000)
    rust = {"call": "facility_location", "points": points}
    return Work(partial(pk.facility_location, points), rust=rust)


def on_hierarchy(name: str, at: Setting) -> Work:
    points, k = scan(at), at.count(10, 1000)
    found = pk.cluster_stream(points, out=at.folder / "hierarchy")
    finest, top = found.levels[0], len(found.levels) - 1
    calls: dict[str, Any] = {
        "Hierarchy.load": partial(pk.Hierarchy.load, at.folder / "hierarchy"),
        "Hierarchy.labels": partial(found.labels, top),
        "Hierarchy.select": partial(found.select, budget=k),
        "Hierarchy.merge": partial(pk.Hierarchy.merge, [found, found]),
        "Hierarchy.save": partial(found.save, at.folder / "all.copc.laz", source=points),
        "Level.assign": partial(finest.assign, points),
        "Level.save": partial(finest.save, at.folder / "level.ply"),
    }
    nearest = Peer(lambda: KDTree(finest.centers).query(points, workers=CORES)[1])
    rust = {"call": name, "points": points, "k": k, "file": at.folder / "hierarchy"}
    return Work(calls[name], {"SciPy": nearest} if name == "Level.assign" else {}, rust=rust)


for name in ("load", "labels", "select", "merge", "save"):
    CASES[f"Hierarchy.{name}"] = partial(on_hierarchy, f"Hierarchy.{name}")
for name in ("assign", "save"):
    CASES[f"Level.{name}"] = partial(on_hierarchy, f"Level.{name}")


@case("read_points, LAZ")
def _(at: Setting) -> Work:
    file, cloud = at.folder / "scan.laz", laspy.create()
    cloud.x, cloud.y, cloud.z = scan(at).T
    cloud.write(file)
    return Work(partial(pk.read_points, file), {"laspy": Peer(lambda: laspy.read(file).xyz)})


@case("read_points, text")
def _(at: Setting) -> Work:
    file = at.folder / "scan.xyz"
    np.savetxt(file, scan(at), "%.3f")
    return Work(partial(pk.read_points, file), {"NumPy": Peer(partial(np.loadtxt, file))})
