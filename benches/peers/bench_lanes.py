"""Single precision, and LCSS and EDR by bits, beside the released build."""

import os
from functools import partial
from typing import Any

import numpy as np
import pathkin as pk
from harness import best_time, duration, heading, real_paths
from numpy.testing import assert_allclose, assert_array_equal
from released import COMMIT, released

MOST_PATHS, SECONDS = 1000, 0.5
# Each set's eps, which is a whole number where its coordinates are, so that there are ties.
SETS = {
    "porto-taxi": 200,
    "sf-taxi": 200,
    "edinburgh-forum": 0.5,
    "vehicles": 20,
    "grand-central": 50,
}
# A measure's name and options, its precision, and its floor with AVX-512.
WORK = {
    "DTW, single": ("DTW", {}, "single", 2.3),
    "squared DTW, single": ("DTW", {"cost": "squared"}, "single", 1.8),
    "discrete Fréchet, single": ("DiscreteFrechet", {}, "single", 1.8),
    "LCSS": ("LCSS", {}, "double", 2.2),
    "EDR": ("EDR", {}, "double", 2.0),
}


def timed(arrays: list[Any], geographic: bool, name: str, settings: Any, **options: Any) -> Any:
    paths, measure = pk.Trajectories(arrays, geographic=geographic), getattr(pk, name)(**settings)
    return best_time(partial(pk.pdist, paths, measure, progress=False, **options), SECONDS)


def run() -> None:
    share = 1 if os.environ.get("PATHKIN_SIMD", pk.simd_levels()[0]) == "avx512" else 0.75
    for data, eps in SETS.items():
        paths = real_paths(data)[:MOST_PATHS]
        arrays = [np.array(path) for path in paths]
        heading(f"pdist, {len(paths):,} paths of {data}")
        for work, (name, settings, precision, floor) in WORK.items():
            settings = settings if precision == "single" else {"eps": eps}
            job = (arrays, paths.geographic, name, settings)
            our_time, ours = timed(*job, precision=precision)
            their_time, theirs = released(timed, *job)
            if precision == "single":
                assert_allclose(ours, theirs, rtol=1e-4)
                work += f", off by {np.max(np.abs(ours - theirs) / theirs.clip(1e-300)):.0e}"
            else:
                assert_array_equal(ours, theirs)
            ratio, floor = their_time / our_time, floor * share
            cells = [work, duration(our_time), COMMIT, duration(their_time), f"{ratio:.1f}x"]
            print(
                f"| {' | '.join(cells)} | {floor:.3g}x{' MISSED' * (ratio < floor)} |", flush=True
            )
