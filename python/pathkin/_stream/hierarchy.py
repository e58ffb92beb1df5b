"""The result of clustering a stream, and its levels."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence, Sized
from os import fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathkin import _core
from pathkin._arrays import Floats, as_floats
from pathkin._job import Progress, start_job
from pathkin._stream.sources import (
    Columns,
    FilePath,
    Source,
    Where,
    as_points,
    blocks_of,
    is_files,
    is_path,
    kept_blocks,
    open_file,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Level:
    """The k centres that together stand for every input point exactly once.

    The arrays are read-only, and all but `centers` have the shape `(k,)`.

    Attributes:
        centers: The centres, of shape `(k, d)`. Each is an input point.
        weights: How many input points each centre stands for.
        indices: Each centre's row in the input, for carrying over colours or other attributes.
        radii: A distance from each centre that none of its points exceeds, in the points' unit or
            in metres for degrees. It is exact on the finest level.
        parents: Each centre's position in the next coarser level, or -1 where there is none.
    """

    def __init__(self, core: _core.Level, files: tuple[Path, ...] = ()) -> None:
        self._core, self._files = core, files
        centers, self.weights, self.indices, self.radii, self.parents = core.arrays()
        self.centers: Floats = centers.reshape(-1, core.dimension)

    def __len__(self) -> int:
        return len(self.weights)

    def __repr__(self) -> str:
        return f"<Level of {len(self):,} centres in {self._core.dimension}-D>"

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = (self.centers, self.weights, self.indices, self.radii, self.parents)
        return _level_of, (*arrays, *self._core.cloud_parts()), {"_files": self._files}

    def assign(
        self,
        source: Source,
        *,
        columns: Columns = None,
        where: Where = None,
        skip_invalid: bool | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> NDArray[np.int32]:
        """Find the nearest centre to each point of a source. Of several, the first is taken.

        Distances are measured as in the run, with its `column_weights`. The run's other options for
        reading are not reused, so pass them again.

        Args:
            source: As in `cluster_stream`.
            columns, where, skip_invalid: As in `cluster_stream`.

        Returns:
            For each row of the source, the position of its centre, or -1 if the row is left out.
        """
        with start_job(threads, progress) as job:
            if is_files(source):
                file = open_file(source, columns, where, skip_invalid)
                if file.shape[1] < self._core.dimension:
                    weighted = dict.fromkeys(self._core.weighted_attributes, 1.0)
                    file = open_file(source, columns, where, skip_invalid, weighted)
                return self._core.assign(file, job)
            count, blocks = blocks_of(source, columns)
            assigner = self._core.assigner(count, bool(skip_invalid), job)
            for block in kept_blocks(blocks, where, skip_invalid):
                assigner.push(block, job)
            return assigner.take_labels()

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the centres with a scale bar, coloured by height or depth."""
        from pathkin._plot.levels import draw_level

        return draw_level(self.centers, self.weights, _core.describe_level(self._core), ax)

    def save(
        self, path: FilePath, *, threads: int | None = None, progress: Progress = None
    ) -> None:
        """Write the centres to a file, whose extension picks the format.

        Args:
            path: A .las, .laz, .copc.laz, .ply or .csv file holds the attributes that the centres
                had in the input, and the last two also hold the weights, input rows and radii. A
                .npy file holds only the coordinates.
        """
        from pathkin._write import check_outputs

        check_outputs(self._files, (path, None))
        with start_job(threads, progress) as job:
            self._core.save(path, job)


class Hierarchy:
    """Levels of centres, mapped from a folder. `cluster_stream` and `Hierarchy.load` give one.

    A pickle holds all its files, and opens into a temporary folder.

    Attributes:
        levels: The levels, finest first. The last has one centre.
        point_count: The number of rows in the input.
        clustered_count: How many of them were not left out. The weights of a level sum to it.
        folder: Where the files are. A temporary folder lasts as long as this object.
        params: The options that it was made with.
    """

    def __init__(self, core: _core.Hierarchy, sources: Iterable[FilePath] = ()) -> None:
        self._core = core
        # What no level may be saved over.
        files = (core.folder, *core.source_files, *sources)
        self._files = tuple(Path(file).absolute() for file in files)
        self.levels: list[Level] = [Level(level, self._files) for level in core.levels]
        self.point_count: int = core.point_count
        self.clustered_count: int = core.clustered_count
        self.folder: Path = core.folder
        self.params: dict[str, Any] = json.loads(core.settings)

    @classmethod
    def load(cls, folder: FilePath) -> Hierarchy:
        """Map a finished hierarchy. No array takes up memory until it is used.

        Args:
            folder: The folder that a run was given as `out`.
        """
        return cls(_core.Hierarchy(folder))

    @classmethod
    def merge(
        cls,
        parts: Iterable[Hierarchy | FilePath],
        *,
        out: FilePath | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> Hierarchy:
        """Make the hierarchy of the inputs of `parts`, joined end to end in that order.

        Row i of a part becomes i plus the points of the parts before it, in `indices` and `labels`
        alike. The finest level is the parts' finest levels, one after another. The levels above it
        are made anew, with the options of the first part. The result does not need the parts.

        Args:
            parts: Hierarchies of one dimension, or their folders.
            out: A new or empty folder for the result, or None for a temporary one.
        """
        parts = as_parts(parts)
        sources = [f for p in parts for f in (p._files if isinstance(p, Hierarchy) else [p])]
        cores = [part._core if isinstance(part, Hierarchy) else fspath(part) for part in parts]
        with start_job(threads, progress) as job:
            return cls(_core.Hierarchy.merge(cores, out, job), sources)

    def __repr__(self) -> str:
        sizes = " > ".join(f"{len(level):,}" for level in self.levels)
        return f"<Hierarchy of {self.point_count:,} points: {sizes} centres>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _hierarchy_of, (self._core.files(),)

    def plot(self, ax: Axes | None = None, *, level: int = 0) -> Axes:
        """Draw the centres of one level.

        Args:
            level: Its position in `levels`, where 0 is the finest.
        """
        if not -len(self.levels) <= level < len(self.levels):
            raise ValueError(f"level must be below {len(self.levels)}, not {level}")
        return self.levels[level].plot(ax)

    def save(
        self,
        path: FilePath,
        *,
        source: FilePath | Sequence[FilePath] | ArrayLike | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> None:
        """Write every point to a .copc.laz file, with the levels as its levels of detail.

        Args:
            path: A file whose name ends in .copc.laz.
            source: The files or the array that were clustered. It is needed only for an array, or
                if the files have since been moved or modified.
        """
        from pathkin._write import check_outputs

        files: Any = [source] if is_path(source) else source if is_files(source) else None
        check_outputs([*self._files, *(files or ())], (path, None))
        given = files if files or source is None else as_points(cast(ArrayLike, source))
        with start_job(threads, progress) as job:
            self._core.save(path, given, job)

    def labels(
        self, level: int = 0, *, threads: int | None = None, progress: Progress = None
    ) -> NDArray[np.int32]:
        """Find the centre that stands for each input point on one level.

        That need not be its nearest centre, which `Level.assign` finds.

        Args:
            level: A position in `levels`, where 0 is the finest.

        Returns:
            Positions in that level, of shape `(point_count,)`. A row that was left out has -1. The
            array for level 0 is mapped and read-only.
        """
        with start_job(threads, progress) as job:
            return self._core.labels(from_finest(level, self.levels), job)

    def reduce(
        self, k: int, *, seed: int = 0, threads: int | None = None, progress: Progress = None
    ) -> Level:
        """Choose exactly `k` input points, so that the mean distance to the nearest one is low.

        Each input point counts towards one centre. That need not be its nearest, which
        `Level.assign` finds.

        Args:
            k: The number of centres.
        """
        with start_job(threads, progress) as job:
            return Level(self._core.reduce(k, seed, job), self._files)

    def select(
        self,
        *,
        budget: int,
        viewpoint: ArrayLike | None = None,
        box: ArrayLike | None = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> Level:
        """Choose centres of the finest level that are evenly spread.

        Args:
            budget: The exact number of centres. A finest level that has fewer is returned whole.
                `cluster_stream(..., budget=)` makes one that has enough.
            viewpoint: A point of shape `(d,)`. The spacing grows with the distance from there.
            box: The low and the high corner of a box, of shape `(2, d)`. The box gets all its
                detail before the rest gets any.
        """
        eye = None if viewpoint is None else as_floats(viewpoint, "viewpoint")
        corners = None if box is None else as_floats(box, "box")
        if eye is not None and eye.ndim != 1:
            raise ValueError(f"viewpoint must be one point, not of shape {eye.shape}")
        if corners is not None and (corners.ndim != 2 or len(corners) != 2):
            raise ValueError(f"box must be (low, high) corners, not of shape {corners.shape}")
        with start_job(threads, progress) as job:
            return Level(self._core.select(budget, eye, corners, job), self._files)


def as_parts[T](parts: Iterable[T]) -> list[T]:
    """The hierarchies or folders to merge. One folder's name would pass for a list of letters."""
    if is_path(parts):
        raise TypeError(f"parts must be a list of hierarchies or folders, not {parts!r}")
    return list(parts)


def from_finest(level: int, levels: Sized) -> int:
    """A negative level counts from the coarsest. Anything else is left for the core to check."""
    is_negative = isinstance(level, int | np.integer) and -len(levels) <= level < 0
    return level + len(levels) if is_negative else level


def _level_of(*parts: Any) -> Level:
    return Level(_core.Level(*parts))


def _hierarchy_of(files: list[tuple[str, bytes]]) -> Hierarchy:
    return Hierarchy(_core.Hierarchy.from_files(files))
