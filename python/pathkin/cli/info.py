"""`pathkin info`."""

import functools
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click
import numpy as np

from pathkin import _core
from pathkin._job import start_job
from pathkin._read.rows import Rows
from pathkin._route_stream import RouteHierarchy
from pathkin._routes import headline
from pathkin._stream.hierarchy import Hierarchy
from pathkin._stream.sources import open_file
from pathkin._trajectories import Trajectories
from pathkin._write import point_columns
from pathkin.cli._input import Source, reads_trajectories

_MOST_SHOWN = 3
# Numbers that, as seconds since 1970, fall between 1973 and 2100.
_DATES = (1e8, 4.1e9)
# Tables that end in .csv, .tsv or .txt are read as paths.
_CLOUDS = (".npy", ".ply", ".las", ".laz", ".e57", ".pcd", ".obj", ".xyz", ".pts", ".asc")


def _or_clouds(command: Callable[..., None]) -> Callable[..., None]:
    """Describe what `pathkin stream` reads, and leave everything else to `command`."""

    @functools.wraps(command)
    def choose(files: tuple[str, ...], **given: Any) -> None:
        paths = [Path(file) for file in files]
        if not all(map(_is_cloud, paths)):
            return command(files=files, **given)
        columns = [given[axis] for axis in "xyz" if given[axis]]
        for path in paths:
            is_stored = _core.is_hierarchy(path)
            _show(_hierarchy_facts(path) if is_stored else _cloud_facts(path, columns))
        if len(paths) > 1 and not any(map(_core.is_hierarchy, paths)):
            _show({"survey": _as_survey(paths, columns)})
        return None

    return choose


@click.command()
@_or_clouds
@reads_trajectories
def info(source: Source) -> None:
    """Show how FILE is understood.

    Prints the columns that were chosen, the space, the counts and the ranges. The other commands
    read FILE in the same way when given the same options. FILE may also be a point cloud, a
    folder or pattern of tiles, or a folder that `stream` or a stream of routes wrote.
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


def _is_cloud(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in _CLOUDS
    return _core.is_hierarchy(path) or any(f.suffix.lower() in _CLOUDS for f in path.iterdir())


def _cloud_facts(path: Path, columns: list[str]) -> dict[str, str]:
    file = open_file(path, columns)
    with start_job(None, None) as job:
        count, low, high = file.survey(job)
    coordinates, attributes, crs = file.describe()
    facts = {"file": str(path)}
    if file.paths != [path]:
        facts = {"tiles": _some(map(str, file.paths), len(file.paths))}
    left_out = f", and {file.row_count - count:,} left out" if file.row_count > count else ""
    facts["points"] = f"{count:,} in {len(low)}-D{left_out}"
    names = "xyz"[: len(low)] if len(low) <= 3 else [f"x{axis}" for axis in range(len(low))]
    facts |= _ranges(names, low, high) if count else {}
    return facts | _contents(coordinates, attributes, crs)


def _as_survey(paths: list[Path], columns: list[str]) -> str:
    try:
        file = open_file(paths, columns)
    except ValueError as error:
        return f"these are not one: {error}"
    return f"these {len(file.paths):,} tiles are one; system: {file.describe()[2] or 'not stated'}"


def _hierarchy_facts(folder: Path) -> dict[str, str]:
    if _core.RouteHierarchy.is_in(folder):
        return _route_facts(folder)
    hierarchy = Hierarchy.load(folder)
    finest = hierarchy.levels[0]
    cloud = _core.describe_level(finest._core)
    return {
        "folder": str(folder),
        "points": f"{hierarchy.clustered_count:,} in {finest.centers.shape[1]}-D",
        "levels": _level_sizes(hierarchy),
        **_contents(cloud["coordinates"], cloud["attributes"], cloud["crs"]),
        "options": _options(hierarchy),
    }


def _route_facts(folder: Path) -> dict[str, str]:
    hierarchy = RouteHierarchy.load(folder)
    found = hierarchy.routes()
    return {
        "folder": str(folder),
        "trips": f"{hierarchy.trip_count:,}",
        "routes": (
            f"{headline(found.sizes, hierarchy.trip_count)}, "
            f"if a route is {found.params['min_trips']} trips or more"
        ),
        "levels": _level_sizes(hierarchy),
        "space": "".join(filter(str.isprintable, _space(found.paths))),
        "options": _options(hierarchy),
    }


def _level_sizes(hierarchy: Hierarchy | RouteHierarchy) -> str:
    return " > ".join(f"{len(level):,}" for level in hierarchy.levels)


def _options(hierarchy: Hierarchy | RouteHierarchy) -> str:
    return ", ".join(f"{name}={value}" for name, value in hierarchy.params.items())


def _contents(coordinates: list[str], attributes: list[str], crs: str | None) -> dict[str, str]:
    listed = f"the attributes {', '.join(attributes)}" if attributes else "no attributes"
    facts = {
        "system": crs or "not stated",
        "columns": f"{_some(coordinates, len(coordinates))}, with {listed}",
    }
    # These words come from the file, and must not steer the terminal.
    return {name: "".join(filter(str.isprintable, fact)) for name, fact in facts.items()}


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
