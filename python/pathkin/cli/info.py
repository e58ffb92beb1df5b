"""`pathkin info`."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime

import click
import numpy as np

from pathkin._io.rows import Rows, group
from pathkin._trajectories import Trajectories
from pathkin.cli._input import Source, reads_trajectories

_MOST_SHOWN = 3
# Numbers that, as seconds since 1970, fall between 1973 and 2100.
_DATES = (1e8, 4.1e9)


@click.command()
@reads_trajectories
def info(source: Source) -> None:
    """Show how FILE is understood.

    Prints the columns that were chosen, the space, the counts and the ranges. The other commands
    read FILE in the same way when given the same options.
    """
    rows = source.rows()
    paths = group(rows)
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
    ranges = zip(paths.points.min(axis=0), paths.points.max(axis=0), strict=True)
    for axis, (low, high) in zip(paths._axis_names(), ranges, strict=True):
        facts[axis] = f"{low:.12g} to {high:.12g}"
    for name, fact in facts.items():
        click.echo(f"{name:<8}{fact}")


def _some(values: Iterable[str], count: int) -> str:
    shown = ", ".join(list(values)[:_MOST_SHOWN])
    return shown + (f" and {count - _MOST_SHOWN:,} more" if count > _MOST_SHOWN else "")


def _space(paths: Trajectories) -> str:
    if paths.geographic:
        return "geographic, with distances in metres"
    return f"{paths.dimension}-D planar" + (f", in {paths.crs[:60]}" if paths.crs else "")


def _times(rows: Rows) -> str:
    if rows.times is None:
        return "none, so points keep their order"
    low, high = float(rows.times.min()), float(rows.times.max())
    span = f"{low:.15g} to {high:.15g}"
    if _DATES[0] < low <= high < _DATES[1]:
        first, last = (f"{datetime.fromtimestamp(t, UTC):%Y-%m-%d %H:%M:%S}" for t in (low, high))
        span += f", as dates {first} to {last} UTC"
    return f"{span}; from {rows.roles['t']}"
