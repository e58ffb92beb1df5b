"""Cluster simulated trips by route, and find the styles in a simulated supermarket's tag log.

Usage: python examples/demo.py FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np
import pathkin as pk
from matplotlib.figure import Figure

ROUTES = [
    [(0, 1), (3, 1), (4, 4), (9, 5)],
    [(0, 7), (3, 6), (4, 4), (9, 3)],
    [(9, 8), (6, 7), (5, 2), (2, -1)],
    [(1, 9), (5, 9), (7, 6), (8, 0)],
    [(9, 1), (6, 0), (2, 3), (1, 8)],
    [(0, 4), (2, 4), (5, 7), (9, 7)],
]
TRIPS = 1200


def simulate_trip(corners: list[tuple[int, int]], random: np.random.Generator) -> np.ndarray:
    """A trip with its own speed, sampling rate, detours and noise."""
    waypoints = np.array(corners) + random.normal(0, 0.2, (len(corners), 2))
    progress = np.sort(random.uniform(0, len(corners) - 1, random.integers(25, 120)))
    axes = [np.interp(progress, range(len(corners)), axis) for axis in waypoints.T]
    return np.column_stack(axes) + random.normal(0, 0.03, (len(progress), 2))


def cluster_trips(folder: Path) -> None:
    random = np.random.default_rng(0)
    routes = random.integers(len(ROUTES), size=TRIPS)
    trips = pk.Trajectories([simulate_trip(ROUTES[route], random) for route in routes])

    start = time.perf_counter()
    result = pk.cluster(trips)
    print(f"{result} in {time.perf_counter() - start:.2f} s")
    right = (routes[result.medoids][result.labels] == routes).sum()
    print(f"{right} of {TRIPS} simulated trips are on the route of their cluster's medoid")

    figure = Figure(figsize=(8, 6), layout="constrained")
    result.plot(figure.add_subplot())
    figure.savefig(folder / "routes.png", dpi=110)
    print(f"wrote {folder / 'routes.png'}")


def find_shopping_styles(folder: Path) -> None:
    simulated = pk.datasets.supermarket()
    log, shop = simulated.save(folder)
    print(simulated)

    start = time.perf_counter()
    visits = pk.retail.clean(pk.retail.extract_visits(pk.read(log), shop))
    found = pk.retail.shopping_styles(visits)
    print(f"{visits}\n{found} in {time.perf_counter() - start:.2f} s")
    planted = simulated.match(visits)
    truth = np.where(planted >= 0, simulated.labels[planted], -1)
    right = ((truth >= 0) & (truth[found.medoids][found.labels] == truth)).sum()
    print(f"{right} of {len(simulated.labels)} simulated visits were found, and in the right style")

    report = folder / "simulated-styles.html"
    found.to_html(report)
    print(f"wrote {report}, as `pathkin styles {log} --store {shop} --report {report}` would")


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "demo")
    folder.mkdir(parents=True, exist_ok=True)
    cluster_trips(folder)
    print()
    find_shopping_styles(folder)
