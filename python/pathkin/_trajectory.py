"""One path of a collection."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from pathkin._arrays import AnyArray, Floats, first_value, join_columns
from pathkin._reference import Reference


class Origin(NamedTuple):
    """What paths keep of their collection. Even for one path these are columns, for their type."""

    reference: Reference
    ids: AnyArray
    attributes: Mapping[str, AnyArray]
    files: tuple[str, ...]


def joined(origins: Sequence[Origin]) -> Origin:
    """The rows of all, with the reference of the first. An attribute that one lacks is None."""

    def column(origin: Origin, name: str) -> AnyArray:
        found = origin.attributes.get(name)
        return np.full(len(origin.ids), None) if found is None else found

    names = dict.fromkeys(name for origin in origins for name in origin.attributes)
    attributes = {name: join_columns([column(each, name) for each in origins]) for name in names}
    files = dict.fromkeys(chain(*{id(each.files): each.files for each in origins}.values()))
    ids = join_columns([each.ids for each in origins])
    return Origin(origins[0].reference, ids, attributes, tuple(files))


class Trajectory(np.ndarray[Any, np.dtype[np.float64]]):
    """A read-only `(n, d)` array of points that remembers its id, times, attributes and space.

    A copy or a selection of its points is a `Trajectory` too. Anything else made from it, such as a
    column or a sum, is a plain array.

    Attributes:
        times: The time of each point, of shape `(n,)`, or None. Dates are seconds since 1970 (UTC).
    """

    times: Floats | None
    _origin = Origin(Reference(), np.array([None]), {}, ())

    def __new__(cls, points: Floats, times: Floats | None, origin: Origin) -> Trajectory:
        path = points.view(cls)
        path.times, path._origin = times, origin
        return path

    @property
    def id(self) -> Any:
        """Its label in the collection."""
        return first_value(self._origin.ids)

    @property
    def attributes(self) -> dict[str, Any]:
        """Its value of each of the collection's attributes."""
        return {name: first_value(column) for name, column in self._origin.attributes.items()}

    @property
    def geographic(self) -> bool:
        """Whether points are (lon, lat) in degrees."""
        return self._origin.reference.geographic

    @property
    def crs(self) -> str | None:
        """The projected reference system of a planar path, if it has one."""
        return self._origin.reference.crs

    def __array_finalize__(self, source: Any) -> None:
        self._origin = getattr(source, "_origin", self._origin)
        whole = getattr(source, "shape", None) == self.shape
        self.times = getattr(source, "times", None) if whole else None

    def __array_wrap__(self, array: AnyArray, context: Any = None, scalar: bool = False, /) -> Any:
        return array[()] if scalar else np.asarray(array)

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        rows, *columns = key if isinstance(key, tuple) and key else (key,)
        every_axis = all(isinstance(axes, slice) and axes == slice(None) for axes in columns)
        if self.ndim != 2 or np.ndim(part) != 2 or not every_axis:
            return part
        # Points taken backwards would be put back in order by their times.
        times = None if self.times is None else self.times[rows]
        if times is not None and (np.diff(times) < 0).any():
            times = None
        return Trajectory(part, times, self._origin)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return Trajectory, (np.asarray(self), self.times, self._origin)
