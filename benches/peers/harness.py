"""Timing pathkin beside its peers, in one run, with the results checked."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pathkin as pk

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
DATA = Path(os.environ.get("PATHKIN_DATA", Path(__file__).parents[3] / "shared" / "data"))

_SECONDS_A_CONTENDER = float(os.environ.get("PATHKIN_BENCH_SECONDS", 1.5))
# Three runs at least, or two if those have taken this long.
_SLOW_SECONDS = 5

Call = Callable[[], Any]


@cache
def real_paths(name: str) -> pk.Trajectories:
    """One of the public data sets."""
    return pk.read(DATA / "trajectories" / f"{name}.csv.gz")


def best_time(call: Call) -> tuple[float, Any]:
    """The shortest of several runs, and the result. The best never includes a peer's compiling."""
    times: list[float] = []
    while len(times) < 2 + (sum(times) < _SLOW_SECONDS) or sum(times[1:]) < _SECONDS_A_CONTENDER:
        result = None  # Freeing the last result is no part of the next run.
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def heading(title: str) -> None:
    """Start a Markdown table of `compare` rows."""
    print(f"\n### {title}\n")
    print("| Work | pathkin | Fastest peer | Its time | Ratio | Floor |")
    print("|---|--:|---|--:|--:|--:|")


def compare(
    work: str,
    ours: Call,
    peers: Mapping[str, Call],
    *,
    floor: float | None,
    check: Callable[[Any, Mapping[str, Any]], object],
) -> None:
    """Print one row. `check` gets our result and the peers' by name, and raises on a fault."""
    our_time, our_result = best_time(ours)
    timed = {name: best_time(peer) for name, peer in peers.items()}
    check(our_result, {name: result for name, (_, result) in timed.items()})
    fastest = min(timed, key=lambda name: timed[name][0])
    peer_time = timed[fastest][0]
    ratio = peer_time / our_time
    verdict = "" if floor is None else f"{floor:.3g}x" + (" MISSED" if ratio < floor else "")
    cells = [work, duration(our_time), fastest, duration(peer_time), f"{ratio:.1f}x", verdict]
    print(f"| {' | '.join(cells)} |", flush=True)


def duration(seconds: float) -> str:
    """Three digits, in the unit that suits them."""
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"
