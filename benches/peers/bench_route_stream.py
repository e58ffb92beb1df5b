"""Routes from a stream of trips beside DIPY's QuickBundlesX. Needs Linux and 2 GB under TMPDIR."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pathkin as pk
from harness import DATA, duration

TRIPS, MANY_TRIPS, ONE_OFFS, ORDERED_TRIPS = 1_000_000, 10_000_000, 500_000, 200_000
RADIUS, FIXES, BATCH = 200.0, 48, 50_000
# How far a copy of a trip is moved, in metres. The last leaves nearly all of them one-offs.
NEAR, FAR, APART = 150, 1000, 100_000
METRES_A_DEGREE = np.array([85_300, 111_200])
# The layers of QuickBundlesX's tree, each ending at the radius. The quickest on one batch counts.
LAYERS = [(16, 8, 4, 2, 1), (64, 16, 4, 1), (4, 2, 1)]


@cache
def originals() -> np.ndarray:
    """GeoLife's trips, each with as many fixes as a taxi sends on a usual ride."""
    trips = pk.trips(pk.read(DATA / "logs" / "geolife-10.parquet"))
    return pk.resample(trips, FIXES).points.reshape(-1, FIXES, 2)


def batches(count: int, shift: float) -> Iterator[np.ndarray]:
    """Each trip in turn, again and again. A copy is moved by about `shift`, and each fix by 3 m."""
    random = np.random.default_rng(0)
    jitter = random.normal(0, 3, (BATCH, FIXES, 2)) / METRES_A_DEGREE
    for first in range(0, count, BATCH):
        numbers = np.arange(first, min(count, first + BATCH))
        batch = originals()[numbers % len(originals())]
        batch += random.normal(0, shift, (len(batch), 1, 2)) / METRES_A_DEGREE
        batch += jitter[: len(batch)]
        yield batch


def stream(count: int, shift: float) -> tuple[float, float, int, float]:
    """The seconds, the peak bytes, the routes and the share of the trips in them."""
    clusterer, seconds = pk.RouteClusterer(radius=RADIUS, progress=False), 0.0
    for batch in batches(count, shift):
        trips = pk.Trajectories(batch, geographic=True)
        start = time.perf_counter()
        clusterer.push(trips)
        seconds += time.perf_counter() - start
    start = time.perf_counter()
    hierarchy = clusterer.finish()
    seconds += time.perf_counter() - start
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    found = hierarchy.routes()
    assert np.all(found.distances[found.labels >= 0] <= RADIUS)
    assert hierarchy.levels[-1].weights[0] == count
    return seconds, peak, found.k, found.sizes.sum() / count


def quick_bundles(count: int, shift: float) -> float:
    """The seconds. The peer gets metres, at no cost to it."""
    from dipy.segment.clustering import QuickBundlesX
    from dipy.tracking.streamline import Streamlines

    def seconds(layers: tuple[int, ...], lines: Streamlines) -> float:
        start = time.perf_counter()
        QuickBundlesX([RADIUS * factor for factor in layers]).cluster(lines)
        return time.perf_counter() - start

    centre, lines = np.median(originals(), axis=(0, 1)), Streamlines()
    for batch in batches(count, shift):
        flat = np.pad((batch - centre) * METRES_A_DEGREE, [(0, 0), (0, 0), (0, 1)])
        lines.extend(list(flat.astype("f4")))
    return seconds(min(LAYERS, key=lambda layers: seconds(layers, lines[:BATCH])), lines)


def alone(function, *arguments):
    """In a process of its own, whose high-water mark counts nothing of this one."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def row(count: int, shift: float) -> float:
    """Print the row, and give the trips a second."""
    seconds, peak, routes, share = alone(stream, count, shift)
    cells = f"{duration(seconds)} | {count / seconds:,.0f} | {peak / 1e6:.0f} MB"
    print(f"| {count:,} | {shift:,} m | {cells} | {routes:,} | {share:.1%} |", flush=True)
    return count / seconds


def orders(shift: float) -> None:
    points = np.concatenate(list(batches(ORDERED_TRIPS, shift)))
    trips = pk.Trajectories(points, geographic=True)
    whole = pk.routes(trips, radius=RADIUS, progress=False)
    arrivals = [
        np.random.default_rng(0).permutation(len(trips)),
        np.argsort(points[:, 0, 0]),
        # Each route's outermost trips come first, which makes the worst medoids.
        np.lexsort([-whole.distances, whole.labels]),
        np.arange(len(trips))[::-1],
    ]
    shares = []
    for order in arrivals:
        clusterer = pk.RouteClusterer(radius=RADIUS, progress=False)
        clusterer.push(trips[order])
        shares.append(clusterer.finish().routes().sizes.sum() / whole.sizes.sum())
    cells = " | ".join(f"{share:.1%}" + " MISSED" * int(share < 0.9) for share in shares)
    print(f"| {shift:,} m | {whole.sizes.sum() / len(trips):.1%} | {cells} |", flush=True)


def run() -> None:
    print(f"\n### Routes within {RADIUS:.0f} m from a stream (floor: a million trips in 1 GB)\n")
    print("| Trips | Copies moved by | Time | Trips/s | Peak memory | Routes | Trips in routes |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    rate, later = row(TRIPS, NEAR), row(MANY_TRIPS, NEAR)
    row(TRIPS, FAR)
    row(ONE_OFFS, APART)
    theirs = alone(quick_bundles, TRIPS, NEAR)
    ratio, slowing = rate * theirs / TRIPS, rate / later
    print(
        f"\nQuickBundlesX takes {duration(theirs)} for the first: {ratio:.1f} times as long "
        f"(floor 3{', MISSED' * (ratio < 3)}). A trip of the second takes {slowing:.2f} times as "
        f"long as one of the first (at most 1.5{', MISSED' * (slowing > 1.5)})."
    )
    print(f"\n### Trips in routes, of {ORDERED_TRIPS:,}, as a share of pk.routes' (floor 90%)\n")
    print("| Copies moved by | pk.routes | Shuffled | By place | By route | Reversed |")
    print("|--:|--:|--:|--:|--:|--:|")
    orders(FAR)
