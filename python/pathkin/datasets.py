"""Simulated data, with the truth behind it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._job import Progress, start_job
from pathkin._reference import Reference
from pathkin._trajectories import Trajectories
from pathkin.retail._hours import as_text
from pathkin.retail._store import Store
from pathkin.retail._visits import Visits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["Supermarket", "supermarket"]

_LEAST_OVERLAP = 0.8


@dataclass(frozen=True, eq=False)
class Supermarket:
    """A simulated log, and the visits that were planted in it, by cart and then by time.

    Attributes:
        log: One path for each cart, in metres and in seconds since 1970.
        store: The floor plan, with eight departments as its zones, and the opening hours.
        tags: Each visit's cart.
        starts, ends: When the shopper took the cart, and had paid or abandoned it.
        labels: Each visit's style.
        style_names: What each style does.
        stays: The true stays in the departments, as columns: `visit`, which is a position among
            these visits, `zone`, `start` and `end`.
    """

    log: Trajectories
    store: Store
    tags: AnyArray
    starts: Floats
    ends: Floats
    labels: Indices
    style_names: list[str]
    stays: dict[str, AnyArray]

    def match(self, visits: Visits) -> Indices:
        """Find the planted visit that each extracted visit is.

        They match if they have one cart and share 80% of the time that either covers.

        Args:
            visits: The visits that were extracted from `log`.

        Returns:
            For each of them, the position of the planted visit, or -1.
        """
        matches = np.full(len(visits), -1)
        for tag in self.log.ids:
            planted, found = np.flatnonzero(self.tags == tag), np.flatnonzero(visits.tags == tag)
            starts, ends = visits.starts[found], visits.ends[found]
            planted = planted[np.searchsorted(self.starts[planted], (starts + ends) / 2) - 1]
            first, last = np.sort([starts, self.starts[planted]], axis=0)
            early, late = np.sort([ends, self.ends[planted]], axis=0)
            matches[found] = np.where(early - last >= _LEAST_OVERLAP * (late - first), planted, -1)
        return matches

    def save(self, folder: str | os.PathLike[str], *, format: str = "csv") -> tuple[Path, Path]:
        """Write `simulated-log`, `simulated-truth` and `simulated-shop.toml` into a folder.

        Args:
            folder: The folder, which is made if it does not exist.
            format: The ending of the first two files: "csv", "csv.gz" or "parquet".

        Returns:
            The paths of the log and of the shop's file.
        """
        from pathkin._write import save, together

        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        log, shop = folder / f"simulated-log.{format}", folder / "simulated-shop.toml"
        truth = {"tag": self.tags, "start": self.starts, "end": self.ends, "style": self.labels}
        with together():
            save(log, self.log._columns())
            save(folder / f"simulated-truth.{format}", truth)
            self.store.save(shop)
        return log, shop

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the raw log of the first cart over the floor plan."""
        ax = self.store.plot(ax)
        ax.plot(*self.log[0][:5000].T, linewidth=0.4)
        ax.autoscale_view()
        ax.set_title("The raw log of one simulated cart", loc="left")
        return ax

    def __repr__(self) -> str:
        return (
            f"<Supermarket, simulated: {len(self.labels):,} visits in {len(self.style_names)} "
            f"styles, {len(self.log):,} carts, {len(self.log.points):,} fixes>"
        )


def supermarket(
    visits: int = 600,
    *,
    styles: int = 5,
    carts: int = 20,
    interval: float = 1.0,
    noise: float = 0.2,
    outliers: float = 0.003,
    dropouts: float = 0.002,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Supermarket:
    """Simulate the raw tag logs of carts in a shop of 48 by 30 metres.

    Shoppers follow their style's route loosely, with side trips and pauses. Carts are reused,
    parked, abandoned, and used by staff at night.

    Args:
        visits: The number of visits.
        styles: The number of shopping styles that are planted, from 1 to 8.
        carts: The number of carts that the visits share.
        interval: The seconds between the fixes of a moving cart.
        noise: The standard deviation of a fix on each axis, in metres.
        outliers: The chance that a fix starts a burst of one to three wild ones.
        dropouts: The chance in each second that the tag falls silent for 5 to 40 seconds.
    """
    options = {"visits": visits, "styles": styles, "carts": carts, "interval": interval}
    options |= {"noise": noise, "outliers": outliers, "dropouts": dropouts, "seed": seed}
    with start_job(threads, progress) as job:
        made = _core.supermarket(options, job)
    log = Trajectories._wrap(made["log"], np.array(made["ids"], object), Reference())
    outline, entrance, cashier, shelves = made["shop"].areas
    hours = as_text(made["shop"].week)
    zones = {name: polygons for name, polygons, _ in made["shop"].zones}
    areas = (outline, entrance, cashier, shelves)
    store = Store("Simulated supermarket", *areas, hours, zones=zones, unit="m")
    stays = made["stays"] | {"zone": np.array(list(zones), object)[made["stays"]["zone"]]}
    tags, starts, ends, labels = map(np.array, zip(*made["truth"], strict=True))
    return Supermarket(log, store, log.ids[tags], starts, ends, labels, made["style_names"], stays)
