"""The whole of TRACLUS, and its result."""

from __future__ import annotations

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pathkin import _core
from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._job import Progress, start_job
from pathkin._reference import Lines
from pathkin._traclus.stages import EntropyCurve, Segments, as_weights
from pathkin._trajectories import PathsLike, as_trajectories

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Corridors:
    """The s segments that `traclus` cut the paths into, and the clusters that they form.

    Attributes:
        labels: The cluster of each segment, of shape `(s,)`. Noise is -1.
        representatives: For each cluster, the `(n, d)` path that stands for it.
        params: The options that were used, given or chosen. They repeat the result when passed back
            to `traclus`, with the same `sample_weight`.
        entropy: The entropy curve, if `eps` or `min_lines` was left open.
        reason: Why there is no cluster, if there is none.
    """

    labels: Indices
    representatives: list[Floats]
    params: dict[str, Any]
    entropy: EntropyCurve | None
    reason: str | None
    _parts: Segments
    _threads: int | None

    @property
    def segments(self) -> Floats:
        """The start and end of each segment, which are points of its path, of shape `(s, 2, d)`."""
        return self._parts.segments

    @property
    def owners(self) -> Indices:
        """The position of each segment's path, of shape `(s,)`."""
        return self._parts.owners

    @property
    def ids(self) -> AnyArray:
        """The id of each segment's path, of shape `(s,)`."""
        return self._parts.ids

    @property
    def ranges(self) -> Indices:
        """The positions, within its path, of each segment's start and end, of shape `(s, 2)`."""
        return self._parts.ranges

    @property
    def geographic(self) -> bool:
        """Whether points are (lon, lat), and lengths in metres."""
        return self._parts.geographic

    @property
    def sizes(self) -> Indices:
        """The number of segments in each cluster."""
        return np.bincount(self.labels[self.labels >= 0], minlength=len(self.representatives))

    @property
    def support(self) -> Indices:
        """The number of paths that each cluster draws on."""
        paths, clustered = max(len(self._parts._paths), 1), self.labels >= 0
        pairs = np.unique(self.labels[clustered] * paths + self.owners[clustered])
        return np.bincount(pairs // paths, minlength=len(self.representatives))

    @cached_property
    def quality(self) -> float:
        """QMeasure, computed on first use; lower is better. See `Segments.quality`."""
        weights = self._parts.params["distance_weights"]
        return self._parts.quality(self.labels, distance_weights=weights, threads=self._threads)

    def to_frame(self, *, representatives: bool = False, backend: str | None = None) -> Any:
        """Make a frame with a row for each segment.

        Its columns are `id`, `cluster`, `first_point`, `last_point`, the segment's two ends, and
        the attributes of its path.

        Args:
            representatives: With True, there is instead a row for each point of the
                representatives, with its `cluster` and its coordinates.
        """
        from pathkin._write import make_frame

        return make_frame(self._columns(representatives), backend)

    def to_geojson(
        self, path: str | PathLike[str] | None = None, *, segments: bool = True
    ) -> dict[str, Any]:
        """Make a GeoJSON FeatureCollection of the representatives and the segments.

        A line that crosses the antimeridian is cut there. Projected paths are turned into degrees,
        and other planar ones are written as they are.

        Args:
            path: A file to save it to as well.
            segments: With False, it has only the representatives.
        """
        from pathkin import _write

        layer = self._layer(segments)
        if path is not None:
            _write.check_outputs(self._parts._paths._files, (path, None))
        text = "".join(_write.geojson_text(*layer))
        if path is not None:
            with _write.replacing(path) as draft:
                draft.write_text(text, "utf-8")
        return dict(json.loads(text))

    def save(self, path: str | PathLike[str], *, representatives: bool = False) -> None:
        """Write the segments or the representatives to a file.

        Args:
            path: A .csv, .tsv or .parquet file gets the rows of `to_frame`. A .geojson or .gpkg
                file gets the lines of `to_geojson`.
            representatives: With True, only the representatives are written.
        """
        self._save(path, representatives)

    def _save(self, path: str | PathLike[str] | None, representatives: bool) -> None:
        from pathkin._write import LAYERS, is_one_of, save

        lines = None if representatives else self._parts._lines()
        if is_one_of(LAYERS, path):
            columns, lines = self._layer(not representatives)
        else:
            columns = self._columns(representatives)
        save(path, columns, lines, inputs=self._parts._paths._files)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the segments by cluster, and the representatives as bold arrows; 3-D from above."""
        from pathkin._plot.corridors import draw_corridors

        segments, bold = self._parts._lines(), self._representative_lines()
        return draw_corridors(segments, self.labels, bold, self.support, self._summary(), ax)

    def _representative_lines(self) -> Lines:
        paths = self._parts._paths
        return Lines.of(self.representatives, paths._reference, paths.dimension)

    def _columns(self, representatives: bool) -> dict[str, AnyArray]:
        from pathkin._write import point_columns

        lines = self._representative_lines()
        if representatives:
            clusters = np.repeat(np.arange(len(lines)), lines.lengths)
            return {"cluster": clusters, **point_columns(lines.points, lines.reference)}
        starts = point_columns(self.segments[:, 0], lines.reference, "start_")
        ends = point_columns(self.segments[:, 1], lines.reference, "end_")
        return self._segment_columns(starts | ends)

    def _segment_columns(self, more: dict[str, AnyArray]) -> dict[str, AnyArray]:
        from pathkin._write import with_attributes

        first, last = self.ranges.T
        ours = {"id": self.ids, "cluster": self.labels, "first_point": first, "last_point": last}
        attributes = {name: c[self.owners] for name, c in self._parts._paths.attributes.items()}
        return with_attributes(ours | more, attributes, ["kind", "segments", "paths"])

    def _layer(self, segments: bool) -> tuple[dict[str, AnyArray], Lines]:
        """The representatives, and under them the segments, each kind with its own columns."""
        from pathkin._write import stacked

        lines = self._representative_lines()
        columns = {
            "kind": np.full(len(lines), "representative"),
            "cluster": np.arange(len(lines)),
            "segments": self.sizes,
            "paths": self.support,
        }
        if not segments:
            return columns, lines
        below = self._segment_columns({"kind": np.full(len(self.labels), "segment")})
        return stacked(columns, below), lines + self._parts._lines()

    def _summary(self) -> str:
        clusters = len(self.representatives)
        noun = "cluster" if clusters == 1 else "clusters"
        return f"{self.sizes.sum():,} of {len(self.labels):,} segments in {clusters:,} {noun}"

    def __repr__(self) -> str:
        return f"<Corridors: {self._summary()}>"


def traclus(
    X: PathsLike,
    *,
    eps: float | None = None,
    min_lines: float | None = None,
    distance_weights: Sequence[float] = (1, 1, 1),
    directed: bool = True,
    precision: float | None = None,
    cost_advantage: float | None = None,
    min_length: float | None = None,
    smoothing: float | None = None,
    sample_weight: ArrayLike | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Corridors:
    """Find the stretches that 2-D or 3-D paths share (Lee, Han and Whang, SIGMOD 2007).

    Paths are cut into straight segments, the segments are grouped by density, and each group gets a
    representative path. Every `None` is chosen from the data. Lengths are in the paths' unit, or in
    metres for geographic paths. Memory is linear in the number of points.

    Args:
        X: The paths.
        eps: Segments within this distance are neighbours.
        min_lines: The number of segments that make a neighbourhood dense, and of paths that make a
            cluster.
        distance_weights: Three weights, for the perpendicular, parallel and angular parts of the
            distance between two segments.
        directed: Whether the two directions of a corridor are kept apart.
        precision: Wiggles smaller than this are ignored.
        cost_advantage: The bits by which a segment may cost more than the steps it replaces. More
            gives longer segments.
        min_length: Segments that are shorter than this are dropped.
        smoothing: The least distance between two points of a representative.
        sample_weight: How many paths each path counts as, of shape `(len(X),)`.

    Warns:
        UserWarning: With the reason, if there is no cluster.
    """
    paths = as_trajectories(X)
    params: dict[str, Any] = {
        "eps": eps,
        "min_lines": min_lines,
        "distance_weights": distance_weights,
        "directed": directed,
        "precision": precision,
        "cost_advantage": cost_advantage,
        "min_length": min_length,
        "smoothing": smoothing,
        "sample_weight": as_weights(sample_weight),
    }
    with start_job(threads, progress) as job:
        native, labels, flat, curve, reason = _core.traclus(paths._native, params, job)
    if params["min_lines"].is_integer():
        params["min_lines"] = int(params["min_lines"])
    if reason is not None:
        warnings.warn(f"no clusters: {reason}", stacklevel=2)
    representatives = [path.reshape(-1, paths.dimension) for path in flat]
    entropy = None if curve is None else EntropyCurve(*curve)
    parts = Segments(native, paths, params)
    return Corridors(labels, representatives, dict(parts.params), entropy, reason, parts, threads)
