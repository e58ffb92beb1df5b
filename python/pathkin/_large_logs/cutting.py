"""The trips of a large log, some movers at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from pathkin import _core
from pathkin._arrays import Duration
from pathkin._job import Progress, start_job
from pathkin._trajectories import Trajectories
from pathkin._trips import TripAccount, Trips, as_trips, local_clock, trip_options
from pathkin._wording import notify

if TYPE_CHECKING:
    from pathkin._large_logs.budget import Budget
    from pathkin._read.columns import Options
    from pathkin._read.names import FileName
    from pathkin._read.sorted_log import SortedLog


def read_trips(
    path_or_paths: FileName | Iterable[FileName],
    *,
    max_gap: Duration | None = None,
    min_stop: Duration | None = None,
    stop_radius: float | None = None,
    max_speed: float | None = None,
    min_length: float | None = None,
    every: Literal["day", "month", "year"] | None = None,
    memory: float | None = None,
    threads: int | None = None,
    progress: Progress = None,
    **reading: Any,
) -> Iterator[Trips]:
    """Cut a log that need not fit in memory, and give its trips in batches.

    Together the batches are what `trips(read(path_or_paths))` gives, in the same order and with the
    same limits. Each has the trips and stops of some whole movers, so a trip that runs from one
    file into the next stays whole. Before the first batch, the log is sorted by mover into a
    scratch file of 24 bytes a fix, in the temporary folder.

    Args:
        path_or_paths: A local file or folder, a pattern such as "ais/*.csv", or a list of them.
        max_gap, min_stop, stop_radius, max_speed, min_length, every: As in `trips`.
        memory: The number of bytes to keep within, such as 2e9. By default it is what is free.
        reading: The options of `read`, such as `id` and `time_format`.

    Returns:
        An iterator of `Trips`. Their `owners` are positions in the whole log. A batch has no trip
        if its movers made none.
    """
    from pathkin._large_logs.budget import Budget
    from pathkin._read.columns import Options, check_flag
    from pathkin._read.names import find_files

    check_flag("per_file", per_file := reading.pop("per_file", None))
    files, options = find_files(path_or_paths), Options(**reading)
    given = trip_options(max_gap, min_stop, stop_radius, max_speed, min_length, every)
    return LargeLog(files, options, per_file, Budget.of(files, memory), threads, progress).trips(
        given
    )


class LargeLog:
    """Files that are sorted by mover as their paths or trips are asked for, which is done once."""

    def __init__(
        self,
        files: list[str],
        options: Options,
        per_file: bool | None,
        budget: Budget,
        threads: int | None,
        progress: Progress,
    ) -> None:
        self._files, self._per_file, self._budget = files, per_file, budget
        self._options, self.portion = replace(options, portion=budget.portion), budget.portion
        # Of the trips so far.
        self.account: TripAccount | None = None
        self._threads, self._job = threads, start_job(threads, progress)
        self._done = self._total = 0

    def paths(self) -> Iterator[tuple[int, Trajectories]]:
        """Some whole movers at a time, with the number of the first."""
        with self._job, closing(self._sort(passes=2)):
            yield from self._parts()

    def trips(self, given: dict[str, Any]) -> Iterator[Trips]:
        """As `read_trips`. `given` is from `trip_options`."""
        # An option that is out of range is refused before the long work.
        _core.trips(Trajectories([[0.0]], times=[[0.0]])._native, given, [], self._quiet_job())
        with self._job, closing(self._sort(passes=3)):
            natives = (part._native for _, part in self._parts())
            clock = local_clock(self.sorted.zone, self.sorted.span, given)
            cutter = _core.Cutter(natives, self.sorted.fix_count, given, clock, self._quiet_job())
            for first, part in self._parts():
                found = as_trips(part, cutter.cut(part._native, self._quiet_job()), given, first)
                self.account = found._account + self.account
                del part
                yield found
        if self.account and not self.account.trips:
            notify(self.account.why_none())

    def _sort(self, passes: int) -> SortedLog:
        from pathkin._large_logs.budget import longest_track
        from pathkin._read.sorted_log import SortedLog

        self._budget.check_disk()
        self._total = passes * self._budget.fixes
        self.sorted = SortedLog(self._options, self._per_file, longest_track())
        try:
            self.sorted.read(self._files, self._advance)
        except BaseException:
            self.sorted.close()
            raise
        self._total = self._done + (passes - 1) * self.sorted.fix_count
        return self.sorted

    def _parts(self) -> Iterator[tuple[int, Trajectories]]:
        for first, found in self.sorted.parts():
            part = Trajectories._from_found(found, self._threads)
            del found
            self._advance(len(part.points))
            yield first, part

    def _advance(self, fixes: int) -> None:
        self._done += fixes
        self._job.advance(fixes, max(self._total - self._done, 0))

    def _quiet_job(self) -> _core.Job:
        return start_job(self._threads, False)
