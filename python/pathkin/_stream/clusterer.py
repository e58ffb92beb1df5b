"""Clustering a whole source, or points as they arrive."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import RLock
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pathkin import _core
from pathkin._job import Progress, start_job
from pathkin._stream.facility import Iterations
from pathkin._stream.hierarchy import Hierarchy
from pathkin._stream.sources import (
    Columns,
    FilePath,
    Source,
    Weights,
    Where,
    as_points,
    blocks_of,
    is_files,
    measured,
    open_file,
)


def cluster_stream(
    source: Source,
    *,
    out: FilePath | None = None,
    spacing: float | None = None,
    budget: int | None = None,
    block_size: int = 4096,
    buffer_blocks: int = 64,
    cost_factor: float = 1.0,
    upper_factor: float = 1 / 32,
    facility_cost: float | None = None,
    iterations: Iterations = None,
    normalize_weights: bool = True,
    presort: bool = True,
    columns: Columns = None,
    where: Where = None,
    skip_invalid: bool | None = None,
    column_weights: Weights = None,
    keep_records: bool = False,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Hierarchy:
    """Cluster points in one pass and bounded memory, into levels of detail.

    `buffer_blocks=1, upper_factor=1, presort=False` is the method of Skála and Kolingerová (2007).

    Args:
        source: A .las, .laz, .e57, .pcd, .ply, .npy, .obj, .xyz, .pts, .asc or .csv file; a folder,
            pattern or list of such tiles; an array or memmap of shape `(n, d)`; or an iterable of
            such arrays.
        out: A new or empty folder for the result, or None for a temporary one. If a run into it was
            stopped, the same call continues that run.
        spacing: Thin the points evenly for the finest level: each is within this distance of its
            centre, and no two centres are so near. It is in the points' units, or in metres for
            degrees.
        budget: Thin the points evenly for the finest level, to enough centres for `select` or
            `reduce` to give this many. With neither option, facility location keeps about one point
            in 60.
        block_size: The most points that are clustered together.
        buffer_blocks: How many blocks are read at a time, and rearranged so that each is compact.
        cost_factor: The facility cost, in diagonals of a block. More gives fewer, larger clusters.
            A block never keeps more than a third of its points, but `spacing` and `budget` have no
            such limit.
        upper_factor: The factor by which the facility cost is multiplied on the levels above the
            finest.
        facility_cost: One facility cost for all blocks, in the points' units, in place of
            `cost_factor`.
        iterations: How many candidates are tried in a block of m points: a count, "full" for m log2
            m, or None for 0.1 m (and m among centres that stand for 16 points or more).
        normalize_weights: Whether the facility cost is multiplied by a block's mean weight.
        presort: First sort all the points by position, on disk, so that their order does not
            matter. False clusters each buffer as it comes, which saves disk space and makes
            snapshots quick.
        columns: A file's coordinates, by name or position. The default is x, y and z.
        where: Only the points whose attributes pass these tests are kept, as in
            `{"classification": [2, 6], "z": ">100"}`. The other rows keep their numbers, and have
            the label -1.
        skip_invalid: Whether a row with a missing coordinate is left out, or is an error. By
            default it is an error in tables and arrays alone.
        column_weights: The factors by which columns are multiplied in distances, as in
            `{"z": 2, "intensity": 0.01}`. An attribute becomes a further coordinate of the centres.
        keep_records: Hold all of a file's records in a scratch file while the result lives, so that
            `Hierarchy.save` need not read the file again.
    """
    settings = locals()
    with start_job(threads, progress) as job:
        if is_files(source):
            file = open_file(source, columns, where, skip_invalid, column_weights)
            return Hierarchy(file.cluster(out, settings, job), file.paths)
        count, blocks = blocks_of(source, columns)
        with closing(_core.Clusterer(out, settings)) as clusterer:
            clusterer.expect(count, job)
            for block in measured(clusterer, blocks, where, skip_invalid, column_weights):
                clusterer.push(block, job)
            mapped = source.filename if isinstance(source, np.memmap) else None
            return Hierarchy(clusterer.finish(job), [mapped] if mapped else [])


class StreamClusterer:
    """Cluster points as they arrive.

    The result is that of `cluster_stream`, whatever the sizes of the pieces. To continue a run into
    `out` that was stopped, push the same stream again from its start: the part that was done is
    checked, but not clustered again. With `presort`, points only wait on disk until `finish`, so a
    long or live stream wants `presort=False`. As a context manager, it closes itself. Calls from
    several threads take turns.

    Args:
        out, spacing, budget, block_size, buffer_blocks, cost_factor: As in `cluster_stream`.
        upper_factor, facility_cost, iterations, normalize_weights, presort: As in `cluster_stream`.
    """

    def __init__(
        self,
        out: FilePath | None = None,
        *,
        spacing: float | None = None,
        budget: int | None = None,
        block_size: int = 4096,
        buffer_blocks: int = 64,
        cost_factor: float = 1.0,
        upper_factor: float = 1 / 32,
        facility_cost: float | None = None,
        iterations: Iterations = None,
        normalize_weights: bool = True,
        presort: bool = True,
        seed: int = 0,
        threads: int | None = None,
        progress: Progress = None,
    ) -> None:
        start_job(threads, progress)  # Checks them before the first push.
        self._core = _core.Clusterer(out, dict(locals()))
        self._threads, self._progress, self._turn = threads, progress, RLock()

    @contextmanager
    def _job(self) -> Iterator[_core.Job]:
        with self._turn, start_job(self._threads, self._progress) as job:
            yield job

    @property
    def point_count(self) -> int:
        """The points taken so far. After an interrupted `push`, go on from this row."""
        with self._turn:
            return self._core.point_count

    def push(self, points: ArrayLike) -> None:
        """Add points to the stream. If one of their coordinates is unusable, none is taken.

        Args:
            points: An array of shape `(n, d)`, with the same d in every call.
        """
        array = as_points(points)
        with self._job() as job:
            self._core.expect(len(array), job)
            self._core.push(array, job)

    def snapshot(self) -> Hierarchy:
        """The hierarchy so far, in a temporary folder. The final result is not changed by it."""
        with self._job() as job:
            return Hierarchy(self._core.snapshot(job))

    def finish(self) -> Hierarchy:
        """End the stream. After a full disk or Ctrl-C, it can be called again."""
        with self._job() as job:
            return Hierarchy(self._core.finish(job))

    def close(self) -> None:
        """Stop without finishing. What has been clustered stays in `out`, for a later run.

        With `presort`, nothing is clustered before `finish`.
        """
        with self._turn:
            self._core.close()

    def __repr__(self) -> str:
        return f"<StreamClusterer: {self.point_count:,} points taken>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
