"""Styles of shopping."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, Indices, as_seconds
from pathkin._cluster import as_candidates
from pathkin._clustering import Clustering, Criterion, KChoice
from pathkin._job import Progress, start_job
from pathkin._measures import Euclidean
from pathkin._trajectories import PathsLike, Trajectories, as_trajectories
from pathkin._wording import count_of
from pathkin._write import check_outputs, make_frame, replacing, with_attributes
from pathkin.retail._occupancy import Occupancy
from pathkin.retail._stays import Stays
from pathkin.retail._store import Store, StoreLike
from pathkin.retail._visits import Visits, store_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Style(NamedTuple):
    """One style of shopping. The figures that need times are NaN without them.

    Attributes:
        medoid: The position of its most typical visit.
        band: The position of its band of durations in `Styles.bands`.
        share: Its share of all visits, from 0 to 1.
        duration: The median duration of its visits, in seconds.
        length: Their median length, in the log's unit or in metres on the globe.
        speed: Their median speed, which is length over duration, pauses included.
    """

    medoid: int
    band: int
    share: float
    duration: float
    length: float
    speed: float


class Band(NamedTuple):
    """The visits in one range of durations, which were clustered apart from the others.

    Attributes:
        shortest, longest: The range in seconds. It goes from the first up to the second.
        visits: The positions of those visits among all.
        choice: How their number of styles was chosen, or None if it was not.
    """

    shortest: float
    longest: float
    visits: Indices
    choice: KChoice | None

    def _name(self) -> str:
        if math.isinf(self.longest):
            return f"visits of {self.shortest:g} s or more" if self.shortest else "all visits"
        return f"visits from {self.shortest:g} s to {self.longest:g} s"


@dataclass(frozen=True, eq=False)
class Styles:
    """The k styles of n visits, which are grouped by the way that they take through the shop.

    Attributes:
        styles: The styles in order of their bands, and within a band the commonest first.
        bands: The ranges of duration that were clustered apart, and have visits.
        labels: Each visit's style, counted from 0, of shape `(n,)`.
        distances: Each visit's distance to its style's medoid, of shape `(n,)`.
        durations: Each visit's duration in seconds, of shape `(n,)`.
        paths: The percentile paths that were compared.
        visits: The visits as they were given.
        params: The options, with the values that were chosen from the data.
        lengths: Each visit's length, in the log's unit or in metres on the globe, of shape `(n,)`.
        store: The shop that pictures and the report show.
    """

    styles: list[Style]
    bands: list[Band]
    labels: Indices
    distances: Floats
    durations: Floats
    lengths: Floats
    paths: Trajectories
    visits: Trajectories
    store: Store
    params: dict[str, Any]

    @property
    def k(self) -> int:
        """The number of styles, in all bands together."""
        return len(self.styles)

    @property
    def ids(self) -> AnyArray:
        """Each visit's id."""
        return self.visits.ids

    @property
    def medoids(self) -> Indices:
        """For each style, the position of its most typical visit."""
        return np.array([style.medoid for style in self.styles])

    @property
    def sizes(self) -> Indices:
        """The number of visits in each style."""
        return np.bincount(self.labels)

    def summary(self, *, backend: str | None = None) -> Any:
        """Make a frame with a row for each style.

        Its columns are `style`, the number of `visits`, and the fields of `Style`, with an id for
        the `medoid`.
        """
        columns = dict(
            zip(Style._fields, map(np.array, zip(*self.styles, strict=True)), strict=True)
        )
        columns["medoid"] = self.ids[self.medoids]
        return make_frame({"style": np.arange(self.k), "visits": self.sizes} | columns, backend)

    def to_frame(self, *, backend: str | None = None) -> Any:
        """Make a frame with a row for each visit.

        Its columns are `id`, `style`, `is_medoid`, `distance`, `duration` and `length`. Visits from
        `extract_visits` or `clean` also have `tag`, `start` and `complete`.
        """
        return make_frame(self._columns(), backend)

    def _columns(self) -> dict[str, AnyArray]:
        columns = {
            "id": self.ids,
            "style": self.labels,
            "is_medoid": self.medoids[self.labels] == np.arange(len(self.labels)),
            "distance": self.distances,
            "duration": self.durations,
            "length": self.lengths,
        }
        if isinstance(visits := self.visits, Visits):
            starts = visits._reference.as_given(visits.starts)
            columns |= {"tag": visits.tags, "start": starts, "complete": visits.complete}
        return with_attributes(columns, visits.attributes)

    def plot(self, ax: Axes | None = None, *, style: int | None = None) -> Axes:
        """Draw each style's medoid over its members and the floor plan.

        Args:
            style: The number of the one style to draw. By default all are drawn.
        """
        from pathkin._plot.retail import draw_styles

        if style is not None and not (isinstance(style, int | np.integer) and 0 <= style < self.k):
            raise ValueError(f"style must be from 0 to {self.k - 1}, not {style!r}")
        lines, only = self.paths._lines(), None if style is None else int(style)
        return draw_styles(lines, self.labels, self.medoids, vars(self.store), only, ax)

    def to_html(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        occupancy: Occupancy | None = None,
        stays: Stays | None = None,
    ) -> str:
        """Make a self-contained page of the findings, zones, congestion, heat maps and styles.

        Args:
            path: A file to write the page to as well.
            occupancy: A result of `pathkin.retail.occupancy`, to show in place of one with the
                default options.
            stays: A result of `zone_stays`, likewise.

        Returns:
            The page's HTML.
        """
        from pathkin.retail._report import render

        check_outputs(self.visits._files, (path, None))
        page = render(self, occupancy, stays)
        if path is not None:
            with replacing(path) as draft:
                draft.write_text(page, "utf-8")
        return page

    def _summary(self) -> str:
        shares = ", ".join(f"{style.share:.0%}" for style in self.styles)
        parts = [f"{count_of(len(self.labels), 'visit')} in {count_of(self.k, 'style')} ({shares})"]
        for band in self.bands:
            if band.choice is not None:
                prefix = f"{band._name()}: " if len(self.bands) > 1 else ""
                parts.append(prefix + band.choice._verdict())
        return "; ".join(parts)

    def __repr__(self) -> str:
        return f"<Styles: {self._summary()}>"


def shopping_styles(
    T: PathsLike,
    *,
    by: Literal["length", "time"] = "length",
    k: int | None = None,
    duration_splits: ArrayLike | Literal["auto"] | None = None,
    criterion: Criterion = "parsimony",
    ks: Iterable[int] | None = None,
    min_step: float | None = None,
    store: StoreLike = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Styles:
    """Cluster the visits' percentile paths by k-medoids, under the lock-step Euclidean distance.

    Args:
        T: The visits.
        by: Whether visits are compared at equal shares of their length or of their duration.
        k: The number of styles in each band. By default it is chosen, whatever the seed.
        duration_splits: Ascending seconds that cut the visits into bands, which are clustered
            apart: `[300, 1200]` gives short, medium and long visits. "auto" takes round durations
            that cut them into thirds.
        criterion, ks: As in `pathkin.choose_k`.
        min_step: Moves that are shorter than this add nothing to a visit's length, which would
            otherwise grow while its tag stands and jitters. It is in the log's unit, or in metres
            on the globe. By default it follows the noise.
        store: A `Store` or its file, for pictures and the report. By default it is the one that the
            visits know.
    """
    visits = as_trajectories(T)
    store = store_of(visits, store)
    splits: ArrayLike = () if duration_splits is None else duration_splits
    if isinstance(splits, str):
        if splits != "auto":
            raise ValueError(f'duration_splits must be seconds or "auto", not {splits!r}')
        splits = _core.duration_thirds(visits._native)
    seconds = as_seconds(np.atleast_1d(splits), "duration_splits").tolist()
    options = {"by": by, "k": k, "criterion": criterion, "min_step": min_step, "seed": seed}
    with start_job(threads, progress) as job:
        found = _core.shopping_styles(visits._native, as_candidates(ks), seconds, options, job)
    paths = found["paths"] = visits._derive(found["paths"])
    found["styles"] = [Style(*style) for style in found["styles"]]
    found["bands"] = [
        Band(shortest, longest, members, chosen and _choice(chosen, criterion, paths[members]))
        for (shortest, longest), members, chosen in found["bands"]
    ]
    params = options | {"duration_splits": seconds, "min_step": found.pop("min_step")}
    return Styles(**found, visits=visits, store=store, params=params)


def _choice(chosen: dict[str, Any], criterion: Criterion, paths: Trajectories) -> KChoice:
    labels, medoids, distances, sample_size = chosen["clusters"]
    params = {"measure": Euclidean(), "method": "kmedoids", "k": len(medoids)}
    clustering = Clustering(
        labels,
        medoids,
        distances,
        paths.ids,
        params,
        paths,
        paths[medoids],
        sample_size=sample_size,
    )
    return KChoice._of(criterion, chosen, clustering)
