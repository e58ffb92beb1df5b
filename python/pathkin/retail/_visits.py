"""Splitting logs into visits, and cleaning them."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pathkin import _core
from pathkin._account import Accounted, left_out, numbered
from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._job import Progress, start_job
from pathkin._trajectories import PathsLike, Trajectories, as_trajectories
from pathkin._wording import count_of
from pathkin.retail._store import Store, StoreLike, as_store

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RULES = {
    "closed": "outside opening hours",
    "parked": "parked or never moved",
    "between_visits": "between visits",
    "incomplete": "in incomplete visits",
    "repeated": "repeated",
    "outside": "outside the shop",
    "too_fast": "at an impossible speed",
    "too_few_fixes": "in visits with too few fixes",
}


class Removal(NamedTuple):
    """What one rule left out of a log.

    Attributes:
        fixes: The number of fixes.
        visits: The number of whole visits among them. A tag that never made a visit counts as one:
            as parked, or else as between visits.
    """

    fixes: int
    visits: int


class Visits(Accounted):
    """Trajectories, with the account of how they came from a log.

    A selection of them is plain `Trajectories`.

    Attributes:
        tags: Each visit's id in the log.
        complete: Whether each was seen at the entrance and the cashier, where the shop has them.
        removed: The `Removal` of each rule so far. Those fixes and the ones that were kept add up
            to the log.
        lost_tags: The ids in the log of which no visit is left.
        params: The options so far, with the values that were chosen from the data.
        store: The shop, which later steps use unless they are given another.
    """

    tags: AnyArray
    complete: AnyArray
    removed: dict[str, Removal]
    lost_tags: AnyArray
    params: dict[str, Any]
    store: Store

    @property
    def starts(self) -> Floats:
        """The time of each visit's first fix. Dates are seconds since 1970 (UTC)."""
        return self._times_at(self._native.offsets[:-1])

    @property
    def ends(self) -> Floats:
        """The time of each visit's last fix. Dates are seconds since 1970 (UTC)."""
        return self._times_at(self._native.offsets[1:] - 1)

    def _times_at(self, fixes: AnyArray) -> Floats:
        times = self._native.times
        return np.empty(0) if times is None else times[fixes]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the visits over the floor plan."""
        from pathkin._plot.retail import draw_visits

        return draw_visits(self._lines(), vars(self.store), ax)

    def _summary(self) -> str:
        kept = f"{len(self):,} visits with {len(self.points):,} fixes"
        if partial := np.count_nonzero(~self.complete):
            kept += f", {partial:,} of the visits incomplete"
        if lost := len(self.lost_tags):
            kept += f"; {count_of(lost, 'tag')} made no visit"
        return f"{kept}; {left_out(self.removed, RULES)}"

    def __repr__(self) -> str:
        return f"<Visits: {self._summary()}>"


def extract_visits(
    T: PathsLike,
    store: StoreLike = None,
    *,
    max_gap: float = 300,
    max_stop: float = 600,
    tolerance: float | None = None,
    complete_only: bool = False,
    threads: int | None = None,
    progress: Progress = None,
) -> Visits:
    """Split a log with one path a tag into visits, named `tag/1`, `tag/2` and so on.

    A visit runs from the last fix in the entrance to the last at the cashier, and begins in opening
    hours. With no store, only gaps and long stops split the log.

    Args:
        T: The raw log, with one path for each tag.
        store: A `Store`, or its TOML or GeoJSON file.
        max_gap: A silence of more seconds than this ends a visit.
        max_stop: A tag that stands still for more seconds than this is parked.
        tolerance: How far a tag must go to have moved, or to have left an area, in the log's unit
            or in metres on the globe. By default it is 2% of the shop's diagonal, or up to 5% for a
            noisy log.
        complete_only: Whether to leave out visits that lack their entrance or their cashier.
    """
    log, store = as_trajectories(T), as_store(store)
    if log._reference.zone and store.hours is not None and store.timezone is None:
        raise ValueError(
            "the log's times carry a zone, but the shop's hours have none: give the shop a "
            'timezone, such as "Europe/Paris"'
        )
    options = {"max_gap": max_gap, "max_stop": max_stop, "complete_only": complete_only}
    shop = store._native(log._native.times)
    with start_job(threads, progress) as job:
        found = _core.extract_visits(log._native, shop, options | {"tolerance": tolerance}, job)
    tags, ids = log.ids[found["tags"]], numbered(log.ids, found["tags"])
    account = {
        "tags": tags,
        "lost_tags": np.delete(log.ids, found["tags"]),
        "complete": found["complete"],
        "removed": _added({}, found["removed"]),
        "params": options | {"tolerance": found["tolerance"]},
        "store": store,
    }
    visits = Visits._of(log._derive(found["paths"], found["tags"], ids), account)
    _warn_of_another_clock(visits)
    return visits


def _warn_of_another_clock(visits: Visits) -> None:
    """Staff make a few rounds at night, but many suggest that the hours are off."""
    late = visits.removed.get("closed", Removal(0, 0)).visits
    if visits.store.timezone is None and late > max(20, 0.05 * len(visits)):
        advice = "if the log's times are UTC, give the shop a timezone"
        warnings.warn(f"left out {late:,} visits outside opening hours: {advice}", stacklevel=3)


def clean(
    T: PathsLike,
    store: StoreLike = None,
    *,
    max_speed: float | None = None,
    margin: float | None = None,
    min_fixes: int = 5,
    threads: int | None = None,
    progress: Progress = None,
) -> Visits:
    """Remove erroneous fixes from visits or GPS tracks, and then paths with too few fixes.

    The result's `removed` says how much each rule took.

    Args:
        T: The visits, or any paths with times.
        store: A `Store` or its file, for the outline. By default it is the one that
            `extract_visits` was given.
        max_speed: Fixes are removed until no step is faster than this, in the log's unit (or metres
            on the globe) a second. By default the limit is four times the highest speed that the
            data keeps up, and only fixes that jump away and come back are removed.
        margin: How far outside the outline a fix may be, in the log's unit or in metres on the
            globe. By default it allows for the noise.
        min_fixes: A path that is left with fewer fixes than this is removed.
    """
    paths = as_trajectories(T)
    store = store_of(paths, store)
    options = {"max_speed": max_speed, "margin": margin, "min_fixes": min_fixes}
    with start_job(threads, progress) as job:
        found = _core.clean(paths._native, store._native(), options, job)
    kept, earlier = found["sources"], paths if isinstance(paths, Visits) else None
    used = {name: found.get(name, given) for name, given in options.items()}
    tags = paths.ids if earlier is None else earlier.tags
    lost = _absent(tags, kept)
    account = {
        "tags": tags[kept],
        "lost_tags": lost if earlier is None else np.concatenate([earlier.lost_tags, lost]),
        "complete": np.ones(len(kept), bool) if earlier is None else earlier.complete[kept],
        "removed": _added({} if earlier is None else earlier.removed, found["removed"]),
        "params": ({} if earlier is None else earlier.params) | used,
        "store": store,
    }
    return Visits._of(paths._derive(found["paths"], kept), account)


def _absent(tags: AnyArray, kept: Indices) -> AnyArray:
    """Once each, the tags that have no visit among those kept."""
    positions = {tag: position for position, tag in enumerate(tags.tolist())}
    for tag in tags[kept].tolist():
        positions.pop(tag, None)
    return tags[list(positions.values())]


def store_of(paths: Trajectories, given: StoreLike) -> Store:
    """The store that is given, or else the one that the paths know."""
    return paths.store if given is None and isinstance(paths, Visits) else as_store(given)


def _added(earlier: dict[str, Removal], rows: list[tuple[str, int, int]]) -> dict[str, Removal]:
    removed = dict(earlier)
    for rule, fixes, visits in rows:
        before = removed.get(rule, Removal(0, 0))
        removed[rule] = Removal(before.fixes + fixes, before.visits + visits)
    return removed
