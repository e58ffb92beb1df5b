"""The collection of paths."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from os import PathLike
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, Indices, as_floats, as_path, as_seconds
from pathkin._foreign import is_frame, is_geometry
from pathkin._ids import as_ids, naming_paths, share_an_id
from pathkin._job import start_job
from pathkin._read.shapes import line_points
from pathkin._reference import Lines, Reference, zone_of
from pathkin._trajectory import Origin, Trajectory, joined

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pathkin._read.columns import ColumnNames
    from pathkin._read.finish import Found
    from pathkin._write import Batch

type PathsLike = "Trajectories | Iterable[ArrayLike] | Any"

PLANAR, GEOGRAPHIC = Reference(), Reference(geographic=True)


class Trajectories:
    """An immutable collection of paths of any lengths, checked once when it is built.

    `T[i]` is one `Trajectory`. A slice, a list of positions or a mask gives a new collection, as in
    `T[T.ids == "a"]`. Paths that are taken from another collection keep their ids, times,
    attributes and space.

    Args:
        paths: A sequence of `(n, d)` or `(n,)` array-likes, or a 3-D array, in which shorter paths
            can be padded with NaN. They are copied.
        times: For each path, an array of shape `(n,)` with a number or a datetime for each point.
            Points are put in time order.
        ids: One label for each path. By default they are 0, 1, 2 and so on.
        geographic: Whether points are (lon, lat) in degrees. Distances are then in metres.
    """

    _native: _core.Paths
    _ids: AnyArray | None = None
    _attributes: Mapping[str, AnyArray] = MappingProxyType({})
    # The files that the paths were read from, which nothing may be saved over.
    _files: tuple[str, ...] = ()

    def __init__(
        self,
        paths: PathsLike,
        *,
        times: Iterable[ArrayLike] | None = None,
        ids: Iterable[Any] | None = None,
        geographic: bool = False,
    ) -> None:
        reference, seconds = GEOGRAPHIC if geographic else PLANAR, None
        if not _core.is_plain(paths):
            paths = list(_unpacked(paths))
            known = [path for path in paths if isinstance(path, Trajectory)]
            reference = common_reference(*known) or reference
            if known and len(known) == len(paths):
                _, own, self._attributes, self._files = joined([path._origin for path in known])
                self._ids = as_ids(own)
                timed = [path.times for path in known if path.times is not None]
                if len(timed) == len(known):
                    seconds = list(map(np.ascontiguousarray, timed))
                paths = list(map(np.asarray, known))
        if geographic and not reference.geographic:
            if reference.on_earth:
                raise ValueError("these paths are projected: read them with geographic=True")
            reference = replace(reference, geographic=True)
        if times is not None:
            arrays = [np.asanyarray(each) for each in times]
            seconds = [as_seconds(t, f"the times of path {i}") for i, t in enumerate(arrays)]
            reference = _on_the_clock_of(arrays, reference)
        if ids is not None:
            self._ids = as_ids(ids)
            if len(self._ids) != len(paths):
                raise ValueError(f"there are {len(self._ids)} ids for {len(paths)} paths")
        with naming_paths(self._ids):
            self._native = _core.Paths(paths, seconds, reference, as_path)

    @classmethod
    def from_frame(
        cls,
        df: Any,
        *,
        id: ColumnNames = None,
        t: ColumnNames = None,
        x: str | None = None,
        y: str | None = None,
        z: str | None = None,
        lon: str | None = None,
        lat: str | None = None,
        altitude: str | Literal[False] | None = None,
        altitude_scale: float = 1,
        geometry: str | None = None,
        geographic: bool | None = None,
        time_format: str | None = None,
        decimal_comma: bool | None = None,
    ) -> Trajectories:
        """Read a frame whose rows are points or lines.

        Every function on paths also takes such a frame as it is, but converts it in each call.

        Args:
            df: A pandas, Polars, Arrow or GeoPandas frame, a GeoSeries, a MovingPandas collection
                or a sequence of shapely's lines.
            id, t, x, y, z, lon, lat, altitude, altitude_scale: As in `read`.
            geometry, geographic, time_format, decimal_comma: As in `read`.
        """
        from pathkin._read.frames import read_frame

        columns = {"id": id, "t": t, "x": x, "y": y, "z": z, "lon": lon, "lat": lat}
        spelling = {"time_format": time_format, "decimal_comma": decimal_comma}
        space = {"geographic": geographic, "altitude": altitude, "altitude_scale": altitude_scale}
        return cls._from_found(read_frame(df, geometry=geometry, **columns, **space, **spelling))

    @staticmethod
    def _from_found(found: Found, threads: int | None = None) -> Trajectories:
        """Group what a reader has found."""
        rows, brought = found.rows, (found.attributes, found.files)
        points = (rows.axes, rows.times, found.reference, rows.ids.lengths)
        return Trajectories._from_rows(found.ids, rows.ids.heads, *points, *brought, threads)

    @staticmethod
    def _from_rows(
        ids: AnyArray,
        codes: ArrayLike,
        columns: Sequence[ArrayLike],
        times: ArrayLike | None,
        reference: Reference,
        lengths: Indices | None = None,
        attributes: Mapping[str, AnyArray] | None = None,
        files: tuple[str, ...] = (),
        threads: int | None = None,
    ) -> Trajectories:
        """Group rows. `ids` are in order of first appearance; equal `codes` mark one path.

        With `lengths`, each code stands for that many rows.
        """
        axes = [as_floats(column, "a coordinate column") for column in columns]
        seconds = None if times is None else as_seconds(times, "the time column")
        codes = np.require(codes, np.int64, ("C", "A", "E"))
        sizes = None if lengths is None else lengths.astype(np.uintp)
        with start_job(threads, False) as job, naming_paths(ids):
            native = _core.Paths.from_rows(codes, sizes, axes, seconds, reference, job)
        return Trajectories._wrap(native, ids, reference, attributes, files)

    @staticmethod
    def _wrap(
        native: _core.Paths,
        ids: Iterable[Any],
        reference: Reference,
        attributes: Mapping[str, AnyArray] | None = None,
        files: tuple[str, ...] = (),
    ) -> Trajectories:
        if reference != Reference(*native.reference):
            native = native.with_reference(reference)
        paths = Trajectories._around(native)
        paths._ids, paths._attributes, paths._files = as_ids(ids), attributes or {}, files
        return paths

    @staticmethod
    def _around(native: _core.Paths) -> Trajectories:
        """Paths that brought nothing but their points."""
        paths = Trajectories.__new__(Trajectories)
        paths._native = native
        return paths

    def _derive(
        self, native: _core.Paths, sources: Indices | None = None, ids: AnyArray | None = None
    ) -> Trajectories:
        """New paths with all that the user brought. Each comes from the path at its source."""
        rows = slice(None) if sources is None else sources
        attributes = {name: column[rows] for name, column in self._attributes.items()}
        ids = self.ids[rows] if ids is None else ids
        return self._wrap(native, ids, self._reference, attributes, self._files)

    def _stretches(self, indices: Indices, starts: Indices, stops: Indices) -> Trajectories:
        """The points from `starts` up to `stops` of the paths at `indices`, as new paths."""
        ranges = zip(indices.tolist(), starts.tolist(), stops.tolist(), strict=True)
        return self._derive(self._native.stretches(list(ranges)), indices)

    @cached_property
    def _reference(self) -> Reference:
        return Reference(*self._native.reference)

    def _lines(self) -> Lines:
        return Lines(self.points, self.lengths, self._reference)

    @property
    def attributes(self) -> dict[str, AnyArray]:
        """Every other column that was constant along each path, with one value a path."""
        return dict(self._attributes)

    @property
    def ids(self) -> AnyArray:
        """Each path's label, of shape `(len(T),)`."""
        if self._ids is None:
            self._ids = as_ids(range(len(self)))
        return self._ids

    @property
    def geographic(self) -> bool:
        """Whether points are (lon, lat) in degrees, and distances in metres."""
        return self._reference.geographic

    @property
    def crs(self) -> str | None:
        """The projected reference system that planar paths were read in, if they had one."""
        return self._reference.crs

    @property
    def dimension(self) -> int:
        """The number of coordinates in a point."""
        return self._native.dimension

    @property
    def points(self) -> Floats:
        """The points of all paths, one after another, as a read-only `(total, d)` array."""
        return self._native.coordinates.reshape(-1, self.dimension)

    @property
    def lengths(self) -> Indices:
        """The number of points in each path, of shape `(len(T),)`. `travelled` has distances."""
        return np.diff(self._native.offsets)

    @cached_property
    def times(self) -> list[Floats] | None:
        """Each path's times, if there are any. Dates become seconds since 1970 (UTC)."""
        times = self._native.times
        return None if times is None else np.split(times, self._native.offsets[1:-1])

    @property
    def travelled(self) -> Floats:
        """The length of each path, in the coordinates' unit or in metres on the globe."""
        with start_job(None, False) as job:
            return self._native.travelled(job)

    @property
    def durations(self) -> Floats | None:
        """The time from each path's first point to its last, or None if there are no times.

        It is in seconds if the times were dates, and otherwise in their own unit.
        """
        return self._native.durations()

    @property
    def centroid(self) -> Floats:
        """The mean of all points, of shape `(d,)`.

        On the sphere, it is the place above their centre of mass.
        """
        return self._native.centroid()

    def to_frame(self, *, backend: str | None = None) -> Any:
        """Make a frame with a row for each point.

        Its columns are `id`, `t` if there are times, the coordinates and the attributes.
        """
        from pathkin._write import make_frame

        return make_frame(self._columns(), backend)

    def to_geopandas(self) -> Any:
        """Make a GeoDataFrame with a row for each path.

        Its columns are `id`, `start` and `end` if there are times, the attributes and the geometry.
        """
        from pathkin._write import make_geoframe, with_attributes

        columns = with_attributes({"id": self.ids, **self._spans()}, self._attributes)
        return make_geoframe(columns, self._lines())

    def _spans(self) -> dict[str, AnyArray]:
        """When each path starts and ends, if there are times."""
        if (times := self._native.times) is None:
            return {}
        offsets, as_given = self._native.offsets, self._reference.as_given
        return {"start": as_given(times[offsets[:-1]]), "end": as_given(times[offsets[1:] - 1])}

    def save(self, path: str | PathLike[str]) -> None:
        """Write the paths to a file from which `read` gives them back.

        Args:
            path: A .csv or .tsv file has the rows of `to_frame`. A .parquet, .gpkg or .geojson file
                has a row for each path, with its line as the geometry and the times of its points
                as a list, `times`.
        """
        self._save(path)

    def _save(self, path: str | PathLike[str] | None) -> None:
        from pathkin._write import save

        numbers = np.arange(len(self)) if share_an_id(self.ids) else None
        columns, lines, times = self._rows(path, numbers)
        save(path, columns, lines, inputs=self._files, times=times)

    def _rows(self, path: str | PathLike[str] | None, numbers: Indices | None) -> Batch:
        """As that file has them. In a table of points, `numbers` tell apart paths of one id."""
        from pathkin._write import Batch, has_geometry, with_attributes

        if not has_geometry(path, lines := self._lines()):
            first = {} if numbers is None else {"trajectory": numbers.repeat(self.lengths)}
            return Batch(with_attributes(first, self._columns()))
        columns = with_attributes({"id": self.ids}, self._attributes, ["times"])
        return Batch(columns, lines, self._native.times)

    def _columns(self) -> dict[str, AnyArray]:
        from pathkin._write import point_columns, with_attributes

        lengths = self.lengths
        columns = {"id": self.ids.repeat(lengths)}
        if (times := self._native.times) is not None:
            columns["t"] = self._reference.as_given(times)
        columns |= point_columns(self.points, self._reference)
        attributes = {name: column.repeat(lengths) for name, column in self._attributes.items()}
        # An attribute of that name would be read back as a coordinate.
        return with_attributes(columns, attributes, [] if self._reference.in_degrees else ["z"])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the paths; 3-D ones from above. Of very many, a sample is drawn."""
        from pathkin._plot.paths import draw_paths

        return draw_paths(self._lines(), self.ids, ax)

    def __len__(self) -> int:
        return len(self._native)

    def __iter__(self) -> Iterator[Trajectory]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, key: int | np.integer[Any]) -> Trajectory: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | AnyArray) -> Trajectories: ...
    def __getitem__(self, key: Any) -> Trajectory | Trajectories:
        if isinstance(key, int | np.integer):
            if not -len(self) <= key < len(self):
                raise IndexError(f"there is no path {key} among {len(self)}")
            index = int(key) % len(self)
            rows = slice(*self._native.offsets[index : index + 2])
            times = self._native.times
            times = None if times is None else times[rows]
            own = slice(index, index + 1)
            attributes = {name: column[own] for name, column in self._attributes.items()}
            origin = Origin(self._reference, self.ids[own], attributes, self._files)
            return Trajectory(self.points[rows], times, origin)
        if isinstance(key, str | float | tuple):
            raise TypeError("index by position, slice, list or mask; by id, use T[T.ids == id]")
        indices = np.arange(len(self))[key]
        return self._derive(self._native.select(indices.tolist()), indices)

    def __reduce__(self) -> tuple[Any, ...]:
        # Whoever unpickles, such as a worker of a pool, may not be entitled to more threads.
        rows = (self.ids, np.arange(len(self)), list(self.points.T), self._native.times)
        brought = (self._reference, self.lengths, self.attributes, self._files)
        return Trajectories._from_rows, (*rows, *brought, 1)

    def __repr__(self) -> str:
        space = "geographic" if self.geographic else f"{self.dimension}-D planar"
        space += f" in {self.crs[:40]}" if self.crs else ""
        timed = "" if self._native.times is None else ", with times"
        return f"<Trajectories: {len(self):,} paths, {len(self.points):,} points, {space}{timed}>"


def common_reference(*sources: Any) -> Reference | None:
    """The reference of the paths and collections among `sources`. Plain arrays have no say."""
    common = None
    for source in sources:
        if isinstance(source, Trajectory):
            own = source._origin.reference
        elif isinstance(source, Trajectories):
            own = source._reference
        else:
            continue
        common = own if common in (None, own) else Reference(*_core.join_references(common, own))
    return common


def _on_the_clock_of(times: list[AnyArray], reference: Reference) -> Reference:
    """`reference`, saying whether these times are dates, and of which zone."""
    first = times[0][0] if times and len(times[0]) else None
    zone = zone_of(times[0]) if isinstance(first, np.datetime64) else None
    if (info := getattr(first, "tzinfo", None)) is not None:
        zone = getattr(info, "key", None) or getattr(info, "zone", None) or "UTC"
    return replace(reference, dated=isinstance(first, np.datetime64 | datetime), zone=zone)


def as_trajectories(paths: PathsLike) -> Trajectories:
    """`paths` itself if it is a collection already."""
    items = as_collection(paths)
    return items if isinstance(items, Trajectories) else Trajectories(items)


def as_collection(items: Any) -> Trajectories | Any:
    """Paths if `items` knows its ids and space, as a frame does, or else a list or a 3-D array."""
    if _core.is_plain(items):
        return items
    items = _unpacked(items)
    knows_more = isinstance(items, list) and any(isinstance(item, Trajectory) for item in items)
    return Trajectories(items) if knows_more else items


def _unpacked(items: Any) -> Trajectories | list[Any]:
    if isinstance(items, Trajectories):
        return items
    return Trajectories.from_frame(items) if is_frame(items) else as_item_list(items)


def as_item_list(items: Any) -> list[Any]:
    """The items of a collection, refusing whatever could as well be a single item."""
    if isinstance(items, str | bytes | bytearray):
        raise ValueError(
            "a bare string could be one item or many: pass [q] for one string, "
            "or list(q) for its characters"
        )
    if isinstance(items, np.ndarray) and items.ndim == 2:
        raise ValueError(
            f"a 2-D array of shape {items.shape} could be one path or many: pass [q] for one "
            "path, or X[:, :, None] for a series in each row"
        )
    if isinstance(items, Mapping | Set) or not isinstance(items, Iterable):
        raise TypeError(f"expected a sequence of paths, not {type(items).__name__}")
    listed = list(items)
    return line_points(listed) if listed and is_geometry(listed[0]) else listed
