"""All the trips of a large log, on disk, from where they are saved and drawn."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pathkin import _write
from pathkin._account import numbered
from pathkin._arrays import AnyArray, Indices
from pathkin._ids import share_an_id
from pathkin._large_logs.cutting import LargeLog
from pathkin._read.sorted_log import batch_starts
from pathkin._scratch import Scratch
from pathkin._trajectories import Trajectories
from pathkin._trips import TripAccount, stop_columns, with_owner

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# As text, a fix takes ten times the memory that it takes to cut it.
_MOST_FIXES_A_BATCH = 500_000
# More than a picture or a map can show.
_SAMPLE_TRIPS, _SAMPLE_FIXES = 30_000, 1_500_000


class StoredTrips:
    """Trips whose fixes and stops are in scratch files. Memory holds two numbers for each."""

    _account: TripAccount

    def __init__(self) -> None:
        self._fixes = Scratch()
        # A stop is its owner, its start, its end and its coordinates.
        self._stops = Scratch()

    def fill(self, log: LargeLog, given: dict[str, Any] | None) -> None:
        """Cut the log with these `trip_options`, or with None take each path as one trip."""
        owners, lengths = [], []

        def keep(paths: Trajectories, movers: Indices) -> None:
            times = paths._native.times
            self._fixes.append(
                paths.points if times is None else np.column_stack([paths.points, times])
            )
            # An empty selection would forget that there are times.
            self._no_trips = paths[:0] if len(paths) else paths
            owners.append(movers)
            lengths.append(paths.lengths)

        if given is None:
            for first, paths in log.paths():
                keep(paths, first + np.arange(len(paths)))
        else:
            for found in log.trips(given):
                keep(found, found.owners)
                self._stops.append(
                    np.column_stack([found._stop_owners, *found._stop_times, found._stop_points])
                )
            assert log.account is not None
            self._account = log.account
        self.owners, self._offsets = (
            np.concatenate(owners),
            np.cumsum(np.concatenate([[0], *lengths])),
        )
        self._is_cut, self._batch_fixes = given is not None, min(log.portion, _MOST_FIXES_A_BATCH)
        self._ids, attributes, self.files = log.sorted.ids, log.sorted.attributes, log.sorted.inputs
        # With a value for each mover.
        self.attributes = with_owner(attributes, self._ids) if self._is_cut else attributes

    def close(self) -> None:
        """Give the disk space back."""
        self._fixes.close()
        self._stops.close()

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, indices: Indices) -> Trajectories:
        if not len(indices):
            return self._no_trips
        starts, stops = self._offsets[indices], self._offsets[indices + 1]
        columns = list(self._fixes.read(starts, stops).T)
        dimension, reference = self._no_trips.dimension, self._no_trips._reference
        axes, times = columns[:dimension], next(iter(columns[dimension:]), None)
        attributes = {name: each[self.owners[indices]] for name, each in self.attributes.items()}
        rows = (np.arange(len(indices)), axes, times, reference, stops - starts)
        return Trajectories._from_rows(self.ids_of(indices), *rows, attributes, self.files)

    def ids_of(self, indices: Indices) -> AnyArray:
        """The ids of some trips."""
        return numbered(self._ids, self.owners, indices) if self._is_cut else self._ids[indices]

    def batches(self, order: Indices | None = None) -> Iterator[Indices]:
        """All trips, or those in `order`, in as many at a time as fit in memory."""
        order = np.arange(len(self)) if order is None else order
        # A trip's id and columns take as much as some fixes do.
        sizes = self._offsets[order + 1] - self._offsets[order] + 10
        return (order[a:b] for a, b in pairwise(batch_starts(sizes, self._batch_fixes)))

    def sample(self, wanted: Indices | None = None, least: int = 1) -> Indices:
        """All trips if they are few, or else a fixed random choice, in order.

        Those that are `wanted` come first, and may take up to half of the room or `least` trips.
        """
        if len(self) <= _SAMPLE_TRIPS and len(self._fixes) <= _SAMPLE_FIXES:
            return np.arange(len(self))

        def fitting(trips: Indices, parts: int) -> Indices:
            sizes = np.cumsum(self._offsets[trips + 1] - self._offsets[trips])
            count = min(int(np.searchsorted(sizes, _SAMPLE_FIXES // parts)), _SAMPLE_TRIPS // parts)
            return trips[: max(count, least)]

        chosen = _some_of(len(self))
        return (
            np.sort(fitting(chosen, 1))
            if wanted is None
            else np.union1d(fitting(wanted, 2), fitting(chosen, 2))
        )

    def save_rows(
        self,
        path: Path | None,
        rows_of: Callable[[Indices], _write.Batch],
        order: Indices | None = None,
    ) -> None:
        """Save the rows that `rows_of` makes of all trips, or of those in `order`."""
        batches = map(rows_of, self.batches(order))
        examples = rows_of(self._examples() if order is None else order[:1])
        _write.save(
            path,
            examples.columns,
            examples.lines,
            times=examples.times,
            inputs=self.files,
            batches=batches,
        )

    def _examples(self) -> Indices:
        """The shortest trip, and one with each type of value that an attribute has."""
        movers, firsts = np.unique(self.owners, return_index=True)
        examples = np.diff(self._offsets).argmin(keepdims=True).tolist() if len(self) else []
        for column in (self._ids, *self.attributes.values()):
            if column.dtype == object:
                kinds = dict(zip(map(type, column[movers]), firsts.tolist(), strict=True))
                examples.extend(kinds.values())
        return np.unique(np.array(examples, np.intp))

    def _save(self, path: Path | None) -> None:
        are_numbered = share_an_id(self._ids[np.unique(self.owners)])
        self.save_rows(path, lambda trips: self[trips]._rows(path, trips if are_numbered else None))

    def _save_stops(self, path: Path) -> None:
        def rows_of(start: int, count: int) -> _write.Batch:
            stops = self._stops.read(start, min(start + count, len(self._stops)))
            ids = self._ids[stops[:, 0].astype(np.intp)]
            times, reference = (stops[:, 1], stops[:, 2]), self._no_trips._reference
            return _write.Batch(stop_columns(ids, times, stops[:, 3:], reference))

        starts = range(0, len(self._stops), self._batch_fixes)
        batches = (rows_of(start, self._batch_fixes) for start in starts)
        _write.save(path, rows_of(0, 1).columns, inputs=self.files, batches=batches)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a sample of the trips and of the stops."""
        from pathkin._plot.trips import draw_trips

        rows = np.sort(_some_of(len(self._stops)))
        stops = self._stops.read(rows, rows + 1)[:, 3:]
        return draw_trips(self[self.sample()]._lines(), stops, self._account.headline(), ax)


def _some_of(count: int) -> Indices:
    return np.random.default_rng(0).choice(count, min(count, _SAMPLE_TRIPS), replace=False)
