"""Find the routes in a simulated GPS log, and the styles in a simulated supermarket's tag log.

Usage: python examples/demo.py FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np
import pathkin as pk
from pathkin.cli import main
from simulated_log import write_log


def find_routes(folder: Path) -> None:
    log, page, picture = folder / "log.csv", folder / "routes.html", folder / "routes.png"
    write_log(log)
    print(f"wrote {log}, a simulated raw log of a town's vans")
    command = ["routes", log, "--map", page, "--plot", picture, "--out", folder / "trips.gpkg"]
    print("$ pathkin", *command, flush=True)
    main([str(word) for word in command])
    print(f"open {page} in a browser, or look at {picture}")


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
    find_routes(folder)
    print()
    find_shopping_styles(folder)
