"""The description of a shop."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pathkin import _core
from pathkin._arrays import Floats, as_floats
from pathkin._clock import clock_offsets
from pathkin.retail._areas import AREAS, AreaLike, ZonesLike, as_rings, as_zones
from pathkin.retail._hours import Hours, as_week, as_zone
from pathkin.retail._store_file import read_parts, write_parts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type StoreLike = "Store | str | os.PathLike[str] | None"


@dataclass(frozen=True, eq=False)
class Store:
    """What is known of a shop, in the coordinates of its log. Every part is optional.

    An area is given as a polygon's corners, as two opposite corners of a rectangle, as a polygon of
    shapely or GeoJSON, or as a list of those. It is kept as a list of `(n, 2)` arrays.

    Args:
        name: The shop's name, for titles.
        outline: The walls.
        entrance: Where visits begin.
        cashier: Where visits end.
        shelves: Where nobody can stand.
        hours: The opening hours, such as "08:00-22:00", or a mapping from "mon" ... "sun" to such
            hours or to "closed".
        timezone: The shop's clock, for a log whose times are true UTC or carry a zone. Leave it out
            if the log has local times with no zone.
        zones: A mapping from names to areas, or a GeoDataFrame with a column of names. They must
            not overlap. A polygon with holes is a list of its border and then its holes.
        image: The file of a floor plan, which is drawn behind every picture.
        image_extent: Where the image's bottom left and top right corners are. By default it spans
            the outline, or else all the areas; with none, coordinates are its pixels.
        unit: What the log's unit of length is called, such as "m", for pictures and the report.
    """

    name: str = ""
    outline: AreaLike = ()
    entrance: AreaLike = ()
    cashier: AreaLike = ()
    shelves: AreaLike = ()
    hours: Hours | None = None
    timezone: str | None = None
    zones: ZonesLike = field(default_factory=dict)
    image: str | os.PathLike[str] | None = None
    image_extent: Any = None
    unit: str = ""

    def __post_init__(self) -> None:
        for name in ("name", "unit"):
            if not isinstance(value := getattr(self, name), str):
                raise TypeError(f"{name} must be text, not {type(value).__name__}")
        if self.timezone is not None:
            as_zone(self.timezone)
        given = {name: as_rings(getattr(self, name), name) for name in AREAS}
        zones = as_zones({} if self.zones is None else self.zones)
        vars(self).update(given, zones=zones)
        # The core checks them all, and gives each rectangle its four corners.
        native = self._native()
        for name, polygons in zip(AREAS, native.areas, strict=True):
            vars(self)[name] = [np.array(corners) for corners in polygons]
        for name, borders, holes in native.zones:
            each_hole = map(np.array, holes)
            self.zones[name] = [
                [np.array(border), *islice(each_hole, len(rings) - 1)]
                if rings[1:]
                else np.array(border)
                for border, rings in zip(borders, zones[name], strict=True)
            ]
        vars(self).update(image=_image(self.image), image_extent=_extent(self.image_extent))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Store:
        """Read the description of a shop from a file.

        Args:
            path: A .toml file whose keys are the parameters of `Store`, or a .geojson or .json
                file. In GeoJSON each polygon has a `role` property that names its area, or else the
                `name` of its zone, and the other keys stand beside `features`.
        """
        try:
            return cls(**read_parts(Path(path)))
        except (ValueError, TypeError) as error:
            raise ValueError(f"{path}: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `Store.read` reads.

        Args:
            path: A .toml file.
        """
        write_parts(vars(self), Path(path))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the floor plan."""
        from pathkin._plot.retail import draw_store

        return draw_store(vars(self), ax)

    def _native(self, times: Floats | None = None) -> _core.Shop:
        """The shop for the core, with its clock set for `times`."""
        offsets = []
        if self.timezone is not None and times is not None:
            offsets = clock_offsets(as_zone(self.timezone), times)
        week = None if self.hours is None else as_week(self.hours)
        zones = []
        for name, polygons in self.zones.items():
            rings = [each if isinstance(each, list) else [each] for each in polygons]
            holes = [hole for _, *holes in rings for hole in holes]
            zones.append((name, _listed(border for border, *_ in rings), _listed(holes)))
        return _core.Shop([_listed(getattr(self, name)) for name in AREAS], zones, week, offsets)

    def __repr__(self) -> str:
        parts = [name for name in (*AREAS, "zones", "hours", "image") if getattr(self, name)]
        return f"<Store {self.name!r}: {', '.join(parts) or 'nothing known'}>"


def as_store(store: StoreLike) -> Store:
    """A store, from itself, its file or nothing."""
    if isinstance(store, str | os.PathLike):
        return Store.read(store)
    if store is not None and not isinstance(store, Store):
        raise TypeError(f"store must be a Store, a path or None, not {type(store).__name__}")
    return store or Store()


def _listed(rings: Iterable[Any]) -> list[Any]:
    return [np.asarray(corners).tolist() for corners in rings]


def _image(file: str | os.PathLike[str] | None) -> Path | None:
    if file is None:
        return None
    if not isinstance(file, str | os.PathLike):
        raise TypeError(f"image must be the name of a file, not {type(file).__name__}")
    if not Path(file).is_file():
        raise ValueError(f"the image {file} is not a file")
    return Path(file).absolute()


def _extent(corners: Any) -> list[list[float]] | None:
    if corners is None:
        return None
    array = as_floats(corners, "image_extent")
    if array.shape != (2, 2) or not np.isfinite(array).all() or (array[0] == array[1]).any():
        raise ValueError(
            "image_extent must be two opposite corners: [[left, bottom], [right, top]]"
        )
    return _listed(array)
