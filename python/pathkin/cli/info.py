"""`pathkin info`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click
import numpy as np

from pathkin._job import start_job
from pathkin._read.rows import Rows
from pathkin._stream.hierarchy import Hierarchy
from pathkin._stream.sources import open_file
from pathkin._trajectories import Trajectories
from pathkin._write import point_columns
from pathkin.cli._input import Source, reads_trajectories

_MOST_SHOWN = 3
# Numbers that, as seconds since 1970, fall between 1973 and 2100.
_DATES = (1e8, 4.1e9)
# Tables that end in .csv, .tsv or .txt are read as paths.
_CLOUDS = (".npy", ".ply", ".las", ".laz", ".obj", ".xyz", ".pts", ".asc")


def _or_clouds(command: Callable[..., None]) -> Callable[..., None]:
    """Describe what `pathkin stream` reads, and leave everything else to `command`."""

    @functools.wraps(command)
    def choose(files: tuple[str, ...], **given: Any) -> None:
        paths = [Path(file) for file in files]
        if not all(path.suffix.lower() in _CLOUDS or _is_hierarchy(path) for path in paths):
            return command(files=files, **given)
        columns = [given[axis] for axis in "xyz" if given[axis]]
        for path in paths:
            _show(_hierarchy_facts(path) if path.is_dir() else _cloud_facts(path, columns))
        return None

    return choose


@click.command()
@_or_clouds
@reads_trajectories
def info(source: Source) -> None:
    """Show how FILE is understood.

    Prints the columns that were chosen, the space, the counts and the ranges. The other commands
    read FILE in the same way when given the same options. FILE may also be a point cloud, or a
    folder that `stream` wrote.
    """
    found = source.find()
    rows, paths = found.rows, Trajectories._from_found(found)
    lengths = paths.lengths
    facts = {
        "files": _some(map(str, source.files), len(source.files)),
        "paths": f"{len(paths):,}",
        "points": (
            f"{len(paths.points):,}: from {lengths.min():,} to {lengths.max():,} a path, "
            f"median {np.median(lengths):,g}"
        ),
        "ids": (
            f"{_some(map(repr, paths.ids[:_MOST_SHOWN].tolist()), len(paths))}; "
            f"from {rows.roles.get('id', 'the name of the file')}"
        ),
        "times": _times(rows),
        "space": f"{_space(paths)}; from {rows.roles['points']}",
    }
    if paths.attributes:
        facts["columns"] = f"{', '.join(map(repr, paths.attributes))}, with one value a path"
    axes = point_columns(paths.points, paths._reference)
    low, high = (np.array([end(axis) for axis in axes.values()]) for end in (np.min, np.max))
    _show(facts | _ranges(list(axes), low, high))


def _is_hierarchy(path: Path) -> bool:
    return (path / "level-0-centers.npy").is_file()


def _cloud_facts(file: Path, columns: list[str]) -> dict[str, str]:
    with start_job(None, None) as job:
        count, low, high = open_file(file, columns).survey(job)
    facts = {"file": str(file), "points": f"{count:,} in {len(low)}-D"}
    names = "xyz"[: len(low)] if len(low) <= 3 else [f"x{axis}" for axis in range(len(low))]
    return facts | (_ranges(names, low, high) if count else {})


def _hierarchy_facts(folder: Path) -> dict[str, str]:
    hierarchy = Hierarchy.load(folder)
    return {
        "folder": str(folder),
        "points": f"{hierarchy.point_count:,} in {hierarchy.levels[0].centers.shape[1]}-D",
        "levels": " > ".join(f"{len(level):,}" for level in hierarchy.levels),
        "options": ", ".join(f"{name}={value}" for name, value in hierarchy.params.items()),
    }


def _ranges(axes: Iterable[str], low: Iterable[float], high: Iterable[float]) -> dict[str, str]:
    return {axis: f"{a:.12g} to {b:.12g}" for axis, a, b in zip(axes, low, high, strict=True)}


def _show(facts: dict[str, str]) -> None:
    for name, fact in facts.items():
        click.echo(f"{name:<8}{fact}")


def _some(values: Iterable[str], count: int) -> str:
    shown = ", ".join(list(values)[:_MOST_SHOWN])
    return shown + (f" and {count - _MOST_SHOWN:,} more" if count > _MOST_SHOWN else "")


def _space(paths: Trajectories) -> str:
    if paths.geographic:
        return "geographic, with distances in metres"
    if (scale := paths._reference.altitude_scale) is not None:
        return f"metres from the centre of the Earth, with altitude times {scale:g}"
    return f"{paths.dimension}-D planar" + (f", in {paths.crs[:60]}" if paths.crs else "")


def _times(rows: Rows) -> str:
    if rows.times is None:
        return "none, so points keep their order"
    low, high = float(rows.times.min()), float(rows.times.max())
    span = f"{low:.15g} to {high:.15g}"
    if rows.dated or _DATES[0] < low <= high < _DATES[1]:
        first, last = (f"{datetime.fromtimestamp(t, UTC):%Y-%m-%d %H:%M:%S}" for t in (low, high))
        span += f", as dates {first} to {last} UTC"
    return f"{span}; from {rows.roles['t']}"
