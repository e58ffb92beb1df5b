"""From a raw log to its trips and stops."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pathkin import _core
from pathkin._account import Accounted, left_out, numbered
from pathkin._arrays import AnyArray, Duration, Floats, Indices, in_seconds
from pathkin._clock import clock_offsets, time_zone
from pathkin._job import Progress, start_job
from pathkin._reference import Reference
from pathkin._trajectories import PathsLike, Trajectories, as_trajectories
from pathkin._wording import count_of, notify

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RULES = {
    "repeated": "repeated",
    "too_fast": "at an impossible speed",
    "stopped": "in stops",
    "went_nowhere": "going nowhere",
}


class Removal(NamedTuple):
    """The fixes that one rule left out, and the paths of the log of which it left nothing."""

    fixes: int
    paths: int


class Cleaned(Accounted):
    """A log without its repeats, spikes and glitches.

    Attributes:
        removed: For each rule, the `fixes` and the whole `paths` that it left out. Those fixes and
            the ones that were kept add up to the log.
        params: The `max_speed` that was given or chosen.
    """

    removed: dict[str, Removal]
    params: dict[str, Any]

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}; {left_out(self.removed, _RULES)}>"


@dataclass(frozen=True)
class TripAccount:
    """What cutting found and left out, in a log or in some of its movers, and by which limits."""

    trips: int
    stops: int
    removed: dict[str, Removal]
    params: dict[str, Any]
    reference: Reference

    def __add__(self, other: TripAccount | None) -> TripAccount:
        if other is None:
            return self
        removed = {
            rule: Removal(fixes + other.removed[rule].fixes, paths + other.removed[rule].paths)
            for rule, (fixes, paths) in self.removed.items()
        }
        return replace(
            self, trips=self.trips + other.trips, stops=self.stops + other.stops, removed=removed
        )

    def headline(self) -> str:
        """The numbers of trips and stops."""
        return f"{count_of(self.trips, 'trip')} and {count_of(self.stops, 'stop')}"

    def summary(self) -> str:
        """The headline, and what was left out."""
        found = self.headline()
        if lost := sum(removal.paths for removal in self.removed.values()):
            found += f"; {count_of(lost, 'path')} made no trip"
        return f"{found}; {left_out(self.removed, _RULES)}"

    def why_none(self) -> str:
        """For a log that has no trip."""
        limits = {name: f"{name}={value}" for name, value in self.limits().items()}
        why = f"no stretch of the log travels {limits['min_length']}"
        if "max_gap" in limits:
            stop = f"{limits['stop_radius']} for {limits['min_stop']}"
            why += f" without a gap over {limits['max_gap']} or a stop within {stop}"
        return f"found no trip: {why}; {left_out(self.removed, _RULES)}"

    def limits(self) -> dict[str, str]:
        """The limits to three digits, with their units where those are known."""
        reference = self.reference
        in_metres = reference.geographic or reference.altitude_scale is not None
        lengths = {"km": 1000, "m": 1} if in_metres else {}
        durations = {"d": 86_400, "h": 3600, "min": 60, "s": 1} if reference.dated else {}
        speeds = {"m/s": 1} if lengths and durations else {}
        units = {"max_gap": durations, "min_stop": durations, "max_speed": speeds}
        limits = {name: value for name, value in self.params.items() if isinstance(value, float)}
        return {name: _rounded(value, units.get(name, lengths)) for name, value in limits.items()}


class Trips(Accounted):
    """Trajectories, with the account of how they came from a log.

    The trips of the log's path `a` are named `a/1`, `a/2` and so on. They keep its attributes, and
    gain its id as the attribute `owner`. A selection of them is plain `Trajectories`.

    Attributes:
        owners: For each trip, the position in the log of the path that it was cut from.
        removed: For each rule, the `fixes` and the whole `paths` that it left out. Those fixes and
            the ones that were kept add up to the log.
        params: The options, with the values that were chosen from the data.
    """

    owners: Indices
    removed: dict[str, Removal]
    params: dict[str, Any]
    _stop_owners: Indices
    _stop_ids: AnyArray
    _stop_times: tuple[Floats, Floats]
    _stop_points: Floats

    @property
    def stops(self) -> Any:
        """A frame with a row for each stop: the log's `id`, `start`, `end` and the coordinates."""
        from pathkin._write import make_frame

        return make_frame(self._stop_columns())

    def _stop_columns(self) -> dict[str, AnyArray]:
        return stop_columns(self._stop_ids, self._stop_times, self._stop_points, self._reference)

    def _save_stops(self, path: Path) -> None:
        from pathkin._write import save

        save(path, self._stop_columns())

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the trips, and the stops as dots. Of very many, a sample is drawn."""
        from pathkin._plot.trips import draw_trips

        return draw_trips(self._lines(), self._stop_points, self._account.headline(), ax)

    @property
    def _account(self) -> TripAccount:
        return TripAccount(
            len(self), len(self._stop_ids), self.removed, self.params, self._reference
        )

    def __repr__(self) -> str:
        return f"<Trips: {self._account.summary()}>"


def trips(
    log: PathsLike,
    *,
    max_gap: Duration | None = None,
    min_stop: Duration | None = None,
    stop_radius: float | None = None,
    max_speed: float | None = None,
    min_length: float | None = None,
    every: Literal["day", "month", "year"] | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Trips:
    """Clean a raw log, cut it at its stops and gaps, and keep the stretches that go somewhere.

    Limits that are left out follow the log's own rate, noise and speed, and the result's `params`
    says what they were. Infinity turns `max_gap`, `min_stop` or `max_speed` off. Paths with no
    times are not cut. If there is no trip, a warning says why.

    Lengths are in the unit of the coordinates, or in metres on the globe. Durations are seconds or
    a `timedelta`, and speeds are lengths a second. If the unit of the log's times is not known, as
    for frames, durations and speeds go by that unit.

    Args:
        log: One path for each mover.
        max_gap: A silence that lasts longer than this ends a trip.
        min_stop: A mover that stays in one place for this long has stopped.
        stop_radius: The fixes of a stop are within this distance of its first fix.
        max_speed: Fixes are removed until no step is faster than this.
        min_length: A trip travels at least this far.
        every: A trip also ends with each "day", "month" or "year", in the log's time zone if it has
            one.
    """
    paths = as_trajectories(log)
    given = trip_options(max_gap, min_stop, stop_radius, max_speed, min_length, every)
    clock = local_clock(paths._reference.zone, paths._native.times, given)
    with start_job(threads, progress) as job:
        found = as_trips(paths, _core.trips(paths._native, given, clock, job), given)
    if len(paths) and not len(found):
        notify(found._account.why_none())
    return found


def trip_options(
    max_gap: Duration | None = None,
    min_stop: Duration | None = None,
    stop_radius: float | None = None,
    max_speed: float | None = None,
    min_length: float | None = None,
    every: str | None = None,
) -> dict[str, Any]:
    """The options of `trips`, as the crate takes them."""
    return {
        "max_gap": in_seconds(max_gap),
        "min_stop": in_seconds(min_stop),
        "stop_radius": stop_radius,
        "max_speed": max_speed,
        "min_length": min_length,
        "every": every,
    }


def local_clock(
    zone: str | None, times: Floats | None, given: dict[str, Any]
) -> list[tuple[float, float]]:
    """The zone's offsets over the span of `times`, if the `given` options need them."""
    if given["every"] is None or zone is None or times is None:
        return []
    return clock_offsets(time_zone(zone), times)


def as_trips(
    paths: Trajectories, found: dict[str, Any], given: dict[str, Any], first: int = 0
) -> Trips:
    """What the crate has found in some paths, which are those of their log from `first` on."""
    owners = found["owners"]
    cut = paths._derive(found["paths"], owners, numbered(paths.ids, owners))
    cut._attributes = with_owner(cut.attributes, paths.ids[owners])
    account = {
        "owners": first + owners,
        "removed": _removals(found["removed"]),
        "params": {name: found.get(name, value) for name, value in given.items()},
        "_stop_owners": first + found["stop_owners"],
        "_stop_ids": paths.ids[found["stop_owners"]],
        "_stop_times": (found["stop_starts"], found["stop_ends"]),
        "_stop_points": found["stop_positions"].reshape(-1, paths.dimension),
    }
    return Trips._of(cut, account)


def stop_columns(
    ids: AnyArray, times: tuple[Floats, Floats], points: Floats, reference: Reference
) -> dict[str, AnyArray]:
    """The table of some stops."""
    from pathkin._write import point_columns

    start, end = map(reference.as_given, times)
    return {"id": ids, "start": start, "end": end, **point_columns(points, reference)}


def clean(
    log: PathsLike,
    *,
    max_speed: float | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Cleaned:
    """Remove repeated fixes, and those that jump away from their track. Every path stays.

    Args:
        log: One path for each mover.
        max_speed: Fixes are removed until no step is faster than this, which is in the units of
            `trips`. By default the limit is four times the highest speed that the log keeps up, and
            a track that moves on from where it jumped to is believed.
    """
    paths = as_trajectories(log)
    with start_job(threads, progress) as job:
        found = _core.clean_log(paths._native, {"max_speed": max_speed}, job)
    account = {"removed": _removals(found["removed"]), "params": {"max_speed": found["max_speed"]}}
    return Cleaned._of(paths._derive(found["paths"]), account)


def _rounded(value: float, units: dict[str, int]) -> str:
    fitting = ((unit, size) for unit, size in units.items() if size <= value < math.inf)
    unit, size = next(fitting, ("", 1))
    return f"{float(f'{value / size:.3g}'):.12g}{unit}"


def _removals(rows: list[tuple[str, int, int]]) -> dict[str, Removal]:
    return {rule: Removal(fixes, paths) for rule, fixes, paths in rows}


def with_owner(attributes: dict[str, AnyArray], owners: AnyArray) -> dict[str, AnyArray]:
    """The log's own column of that name becomes `log_owner`. Some formats ignore a name's case."""
    taken, kept = {name.lower() for name in attributes}, {"owner": owners}
    for name, column in attributes.items():
        free = name
        while name.lower() == "owner" and free.lower() in taken:
            free = f"log_{free}"
        taken.add(free.lower())
        kept[free] = column
    return kept
