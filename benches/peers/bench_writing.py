"""Saving 35,000 trips of 25 million dated fixes: the time, the extra memory and the file's size."""

import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pathkin as pk
import psutil
from harness import duration

TRIPS, FIXES, GROUPS = 35_000, 715, 2_000


def clustered_trips() -> tuple[pk.Trajectories, pk.Clustering]:
    """Noisy copies of winding routes through a city, at a fix a second."""
    random = np.random.default_rng(0)
    headings = random.uniform(0, 7, (GROUPS, 1)) + random.normal(0, 0.1, (GROUPS, FIXES)).cumsum(1)
    routes = 1e-4 * np.stack([np.cos(headings), np.sin(headings)], axis=2).cumsum(axis=1)
    routes += random.normal([116.4, 39.9], 0.05, (GROUPS, 1, 2))
    labels = np.arange(TRIPS) % GROUPS
    points = [routes[label] + random.normal(0, 3e-5, (FIXES, 2)) for label in labels]
    clock = np.datetime64("2024-01-01T00:00:00") + np.arange(FIXES)
    paths = pk.Trajectories(points, times=[clock + 900 * i for i in range(TRIPS)], geographic=True)
    return paths, pk.Clustering(labels, np.arange(GROUPS), np.zeros(TRIPS), paths.ids, {}, paths)


def measure(result: pk.Trajectories | pk.Clustering, file: Path) -> str:
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    result.save(file)
    took = time.perf_counter() - start
    done.set()
    extra, size = (max(sizes) - sizes[0]) / 1e6, file.stat().st_size / 1e6
    file.unlink()
    return f"{duration(took)} | {extra:.0f} MB | {size:.0f} MB"


def run() -> None:
    paths, found = clustered_trips()
    print("\n| Saved | Time | Extra memory | File |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for what, result, endings in [
            ("A clustering", found, [".html", ".parquet", ".gpkg"]),
            ("Paths with their times", paths, [".parquet", ".gpkg"]),
        ]:
            for ending in endings:
                figures = measure(result, Path(folder, f"trips{ending}"))
                print(f"| {what}, `{ending}` | {figures} |", flush=True)
