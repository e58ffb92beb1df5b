"""When two movers were near each other."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Duration, Floats, Indices, as_seconds, in_seconds
from pathkin._job import Progress, start_job
from pathkin._reference import Lines
from pathkin._trajectories import PathsLike, Trajectories, as_trajectories

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The longest encounters, whose ways are drawn as well as their places.
_MOST_TRACED = 100


@dataclass(frozen=True)
class Meetings:
    """Encounters as the core gives them: movers by their positions in the log, and plain times."""

    log: Trajectories
    a: Indices
    b: Indices
    start: Floats
    end: Floats
    closest: Floats
    at: Floats

    def columns(self) -> dict[str, AnyArray]:
        ids, as_given = self.log.ids, self.log._reference.as_given
        times = {"start": as_given(self.start), "end": as_given(self.end)}
        approach = {"closest": self.closest, "at": as_given(self.at)}
        return {"a": ids[self.a], "b": ids[self.b], **times, **approach}

    def approaches(self) -> Lines:
        """For each, the line from one mover to the other at their closest."""
        moments = self.at.repeat(2)
        ends = self._during(np.column_stack([self.a, self.b]).ravel(), moments, moments)
        return Lines(ends.points, np.full(len(self.at), 2), ends.reference)

    def plot(self, ax: Axes | None = None) -> Axes:
        from pathkin._plot.encounters import draw_encounters

        durations = self.end - self.start
        longest = np.argsort(-durations, kind="stable")[:_MOST_TRACED]
        ways = self._during(self.a[longest], self.start[longest], self.end[longest])
        places = self._during(self.a, self.at, self.at)
        pairs = np.column_stack([self.a, self.b])
        return draw_encounters(self.log._lines(), places, ways, pairs, durations, longest, ax)

    def _during(self, movers: Indices, starts: Floats, ends: Floats) -> Lines:
        parts = _core.during(self.log._native, movers.tolist(), starts, ends)
        return Trajectories._around(parts)._lines()


def find_meetings(
    log: Trajectories, options: dict[str, Any], threads: int | None, progress: Progress
) -> tuple[Meetings, dict[str, Any]]:
    """The encounters, and the options with the gap that was chosen."""
    with start_job(threads, progress) as job:
        found = _core.encounters(log._native, options, job)
    params = options | {"max_gap": found.pop("max_gap")}
    return Meetings(log, **found), params


def encounters(
    T: PathsLike,
    *,
    radius: float,
    min_duration: Duration = 0,
    max_gap: Duration | None = None,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Any:
    """Find each time that two movers were within `radius` of each other.

    Movers go straight and at a steady speed between fixes, so an encounter is found even if no fix
    falls in it. `plot_encounters` draws the result.

    Args:
        T: One path for each mover, with times.
        radius: Movers at this distance or nearer are together. It is in the unit of the
            coordinates, or in metres for geographic paths.
        min_duration: Briefer encounters are left out. It is in seconds, or is a `timedelta`.
        max_gap: A mover's place is unknown during a longer silence. It is in seconds, or is a
            `timedelta`. By default it follows the rate of the log, or that of the mover if it
            reports more slowly. A pandas frame has the log's in `attrs["params"]`.

    Returns:
        A frame with a row for each encounter. Its columns are the movers' ids `a` and `b`, the
        `start` and `end`, their `closest` distance, and the time that they were first that near,
        `at`.
    """
    from pathkin._write import make_frame

    durations = {"min_duration": in_seconds(min_duration), "max_gap": in_seconds(max_gap)}
    options = {"radius": radius, **durations}
    found, params = find_meetings(as_trajectories(T), options, threads, progress)
    frame = make_frame(found.columns(), backend)
    if hasattr(frame, "attrs"):
        frame.attrs["params"] = params
    return frame


def plot_encounters(T: PathsLike, pairs: Any, ax: Axes | None = None) -> Axes:
    """Draw the tracks, with a dot where each encounter was closest, coloured by its duration.

    Args:
        T: The paths that `encounters` was given.
        pairs: The frame that it gave, or some of its rows.
    """
    log = as_trajectories(T)
    times = {name: as_seconds(pairs[name], name) for name in ("start", "end", "at")}
    positions = {id: position for position, id in enumerate(log.ids.tolist())}
    if len(positions) < len(log):
        raise ValueError("several paths share an id, so the rows do not say which of them met")
    try:
        ids = (np.asarray(pairs[name]).astype(log.ids.dtype).tolist() for name in "ab")
        a, b = (np.array([positions[id] for id in side], np.intp) for side in ids)
    except KeyError as error:
        raise ValueError(f"no path has the id {error}: pass the paths that met") from None
    return Meetings(log, a, b, closest=np.asarray(pairs["closest"]), **times).plot(ax)
