"""Paths as the geometry of a layer, a row at a time, so that no copy of them all is held."""

import struct
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from pathkin import _core
from pathkin._arrays import Floats
from pathkin._reference import Lines
from pathkin._write.columns import Columns

WGS_84 = "EPSG:4326"
# ISO's numbers for a LineString of two and of three coordinates.
_WKB_TYPES = {2: 2, 3: 1002}


class Batch(NamedTuple):
    """Rows of a result, perhaps with a path for each and the times of its points."""

    columns: Columns
    lines: Lines | None = None
    times: Floats | None = None


def can_hold(lines: Lines) -> bool:
    """Whether these points can be geometry."""
    return lines.points.shape[1] in _WKB_TYPES


class Layer:
    """Lines in the coordinates that they were read in, and perhaps the times of their points."""

    def __init__(self, lines: Lines, times: Floats | None = None) -> None:
        self.dimension = lines.points.shape[1]
        if not can_hold(lines):
            raise ValueError(f"a layer holds points of 2 or 3 coordinates, not {self.dimension}")
        self.lines, self.times, self.reference = lines, times, lines.reference
        self.crs = WGS_84 if self.reference.in_degrees else self.reference.crs
        self.kind = "LineString Z" if self.dimension == 3 else "LineString"
        self._offsets = [0, *accumulate(lines.lengths.tolist())]

    @classmethod
    def of(cls, batch: Batch) -> Layer:
        """The paths of a batch that has some."""
        assert batch.lines is not None
        return cls(batch.lines, batch.times)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def points(self, row: int) -> Floats:
        """The points of one line."""
        points = self._of_row(self.lines.points, row)
        return self.reference.degrees(points) if self.reference.in_degrees else points

    def seconds(self, row: int) -> Floats:
        """The times of one line."""
        assert self.times is not None
        return self._of_row(self.times, row)

    def _of_row(self, values: Floats, row: int) -> Floats:
        values = values[self._offsets[row] : self._offsets[row + 1]]
        # A line needs two positions.
        return np.repeat(values, 2, axis=0) if len(values) == 1 else values

    def wkb(self, row: int) -> bytes:
        """One line as well-known binary."""
        points = self.points(row).astype("<f8", copy=False)
        return struct.pack("<BII", 1, _WKB_TYPES[self.dimension], len(points)) + points.tobytes()

    def as_json(self, seconds: Floats) -> str:
        """Times as a JSON array of dates or numbers, as they came."""
        suffix = "" if self.reference.zone is None else "Z"
        seconds = np.ascontiguousarray(seconds)
        return _core.times_as_json(seconds, suffix if self.reference.dated else None)
