"""Trips, routes, TRACLUS and retail. Their peers are timed apart."""

from functools import partial

import numpy as np
import pathkin as pk
from matplotlib.figure import Figure

from wide import inputs
from wide.case import CASES, Setting, Work, case


def some_trips(at: Setting) -> inputs.Paths:
    return inputs.usual_trips(at, at.count(5, 300))


@case("routes")
def _(at: Setting) -> Work:
    paths = inputs.usual_trips(at, at.count(12, 3000))
    rust, command = {"call": "routes", "x": paths}, ["routes", paths, "--no-split"]
    return Work(partial(pk.routes, paths), rust=rust, command=command)


@case("average")
def _(at: Setting) -> Work:
    paths = some_trips(at)
    return Work(partial(pk.average, paths), rust={"call": "average", "x": paths})


@case("traclus")
def _(at: Setting) -> Work:
    paths = some_trips(at)
    rust = {"call": "traclus", "x": paths}
    return Work(partial(pk.traclus, paths), rust=rust, command=["traclus", paths])


@case("partition")
def _(at: Setting) -> Work:
    paths = some_trips(at)
    return Work(partial(pk.partition, paths), rust={"call": "partition", "x": paths})


@case("segment_distance")
def _(at: Setting) -> Work:
    """It takes one pair, so it has one size."""
    return Work(partial(pk.segment_distance, *inputs.trips(at, [2, 2])))


def retail(name: str, at: Setting) -> Work:
    options = {"visits": at.count(10, 100), "seed": int(at.random.integers(1000))}
    made = pk.datasets.supermarket(**options)
    visits = pk.retail.extract_visits(made.log, made.store)
    cleaned = pk.retail.clean(visits, made.store)
    calls = {
        "datasets.supermarket": partial(pk.datasets.supermarket, **options),
        "trips": partial(pk.trips, made.log),
        "clean": partial(pk.clean, made.log),
        "retail.extract_visits": partial(pk.retail.extract_visits, made.log, made.store),
        "retail.clean": partial(pk.retail.clean, visits, made.store),
        "retail.occupancy": partial(pk.retail.occupancy, cleaned, made.store),
        "retail.zone_stays": partial(pk.retail.zone_stays, cleaned),
        "retail.shopping_styles": partial(pk.retail.shopping_styles, cleaned),
    }
    command = None
    if word := {"retail.shopping_styles": "styles", "retail.zone_stays": "zones"}.get(name):
        log, shop = made.save(at.folder)
        command = [word, log, "--store", shop]
    if name == "trips":
        command = ["trips", made.log, "--out", at.folder / "trips.parquet"]
    return Work(calls[name], rust={"call": name, **options}, command=command)


for name in ("datasets.supermarket", "trips", "clean"):
    CASES[name] = partial(retail, name)
for name in ("extract_visits", "clean", "occupancy", "zone_stays", "shopping_styles"):
    CASES[f"retail.{name}"] = partial(retail, f"retail.{name}")


@case("read_trips")
def _(at: Setting) -> Work:
    timed_trips(at).save(file := at.folder / "log.csv")
    command = ["trips", file, "--planar", "--memory", "1MB", "--out", at.folder / "trips.parquet"]
    return Work(lambda: list(pk.read_trips(file, geographic=False)), command=command)


def timed_trips(at: Setting) -> pk.Trajectories:
    paths = inputs.usual_trips(at, at.count(5, 3000))
    times = [start + np.arange(len(path)) for start, path in enumerate(paths)]
    return pk.Trajectories(paths, times=times)


@case("encounters")
def _(at: Setting) -> Work:
    log = timed_trips(at)
    rust = {"call": "encounters", "x": log, "radius": 5}
    command = ["encounters", log, "--radius", 5]
    return Work(partial(pk.encounters, log, radius=5), rust=rust, command=command)


def by_the_clock(measure: pk.Measure, options: list[str], at: Setting) -> Work:
    log = timed_trips(at)[: at.count(5, 100)]
    rust = {"call": "pdist", "x": log, "measure": measure}
    command = ["matrix", log, "--measure", *options, "--out", at.folder / "matrix.npy"]
    return Work(partial(pk.pdist, log, measure), rust=rust, command=command)


CASES["pdist, Synchronous"] = partial(by_the_clock, pk.Synchronous(), ["synchronous"])
CASES["pdist, TWED"] = partial(
    by_the_clock, pk.TWED(0.1, 1), ["twed", "--stiffness", "0.1", "--penalty", "1"]
)


@case("plot_encounters")
def _(at: Setting) -> Work:
    log = timed_trips(at)
    pairs = pk.encounters(log, radius=5)
    return Work(lambda: pk.plot_encounters(log, pairs, Figure().add_subplot()))


@case("passing")
def _(at: Setting) -> Work:
    log = timed_trips(at)
    line = np.asarray(log[0])[:10]
    rust = {"call": "passing", "x": log, "y": [line], "radius": 5}
    command = ["find", log, "--part", [line], "--within", 5]
    return Work(partial(pk.passing, line, log, within=5), rust=rust, command=command)
