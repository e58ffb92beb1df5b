"""The four distances that MovingPandas has. It takes one pair at a time."""

from itertools import combinations, starmap
from typing import Any

import movingpandas as mpd
import numpy as np
import pandas as pd
import pathkin as pk
from harness import compare, heading, real_paths
from numpy.testing import assert_allclose

PATHS, EPS = 30, 0.5
# The peer's Fréchet distance takes minutes if a long path is among them.
MOST_POINTS = 150
# Any system in metres will do, since MovingPandas measures only in the plane.
CRS = "EPSG:27700"
MEASURES = {
    "DTW": (pk.DTW(), mpd.Trajectory.dtw_distance),
    "LCSS": (pk.LCSS(EPS), lambda a, b: a.lcss_distance(b, EPS)),
    "discrete Fréchet": (pk.DiscreteFrechet(), mpd.Trajectory.frechet_distance),
    "Hausdorff": (pk.Hausdorff(), mpd.Trajectory.hausdorff_distance),
}


def run() -> None:
    short = [np.array(path) for path in real_paths("edinburgh-forum") if len(path) <= MOST_POINTS]
    paths = short[:PATHS]
    pairs = list(combinations(starmap(as_trajectory, enumerate(paths)), 2))
    heading(f"pdist, {PATHS} paths of edinburgh-forum, of up to {MOST_POINTS} points")
    for name, (measure, peer) in MEASURES.items():
        compare(
            name,
            lambda measure=measure: pk.pdist(paths, measure),
            {"MovingPandas": lambda peer=peer: list(starmap(peer, pairs))},
            floor=None,
            check=mostly_agrees if "Fréchet" in name else agrees,
        )


def agrees(ours: Any, peers: Any) -> None:
    assert_allclose(ours, peers["MovingPandas"], rtol=1e-9)


def mostly_agrees(ours: Any, peers: Any) -> None:
    """Its Fréchet distance, which is that of GEOS, misses the best coupling of a few pairs."""
    excess = np.array(peers["MovingPandas"]) / ours - 1
    assert excess.min() > -1e-9
    assert np.mean(excess < 1e-9) > 0.9


def as_trajectory(number: int, path: Any) -> mpd.Trajectory:
    frame = pd.DataFrame(path, columns=["x", "y"])
    frame["t"] = pd.to_datetime(frame.index, unit="s")
    return mpd.Trajectory(frame, number, t="t", x="x", y="y", crs=CRS)
