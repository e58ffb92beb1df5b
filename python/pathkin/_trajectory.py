"""One path of a collection."""

from __future__ import annotations

from typing import Any, SupportsIndex

import numpy as np

from pathkin._arrays import AnyArray, Floats
from pathkin._reference import Reference


class Trajectory(np.ndarray[Any, np.dtype[np.float64]]):
    """A read-only `(n, d)` array of points that remembers its id, times and space.

    A copy or a selection of its points is a `Trajectory` too. Anything else made from it, such
    as a column or a sum, is a plain array.
    """

    id: Any
    times: Floats | None
    _reference: Reference

    def __new__(
        cls, points: Floats, id: Any, times: Floats | None, reference: Reference
    ) -> Trajectory:
        path = points.view(cls)
        path.id, path.times, path._reference = id, times, reference
        return path

    @property
    def geographic(self) -> bool:
        """Whether points are (lon, lat) in degrees."""
        return self._reference.geographic

    @property
    def crs(self) -> str | None:
        """The projected reference system of a planar path, if it has one."""
        return self._reference.crs

    def __array_finalize__(self, source: Any) -> None:
        self.id = getattr(source, "id", None)
        self._reference = getattr(source, "_reference", None) or Reference()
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
        return Trajectory(part, self.id, times, self._reference)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return Trajectory, (np.asarray(self), self.id, self.times, self._reference)
