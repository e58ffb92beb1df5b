"""`pathkin find`."""

from dataclasses import replace
from pathlib import Path

import click

from pathkin import _find
from pathkin._passing import passing
from pathkin._read.columns import Options
from pathkin._read.names import find_files
from pathkin._trajectories import Trajectories
from pathkin._wording import count_of
from pathkin._write import LAYERS, PICTURES, TABLES, check_outputs, together
from pathkin.cli import _options
from pathkin.cli._input import Source, reads_trajectories
from pathkin.cli._measure import MeasureChoice, chooses_measure


def _slice(text: str) -> slice:
    start, stop = (int(each) if each else None for each in text.split(":"))
    return slice(start, stop)


@click.command()
@click.option(
    "--part",
    metavar="FILE_OR_ID",
    required=True,
    help="What to look for: a file with one path, or the id of a path in FILE.",
)
@click.option("--points", type=_slice, metavar="FROM:TO", help="Only these of its points, as 0:8.")
@click.option(
    "--within",
    type=_options.LENGTH,
    help="Instead of a measure: every stretch that keeps this near the part, at any sampling.",
)
@click.option("-k", type=click.IntRange(min=1), help="At most this many.  [default: 10]")
@click.option("--radius", type=_options.LENGTH, help="Every stretch this near under the measure.")
@click.option("--directed/--undirected", default=True, help="Whether the direction counts.")
@click.option("--out", type=_options.OUTPUT, help="A file for the stretches.")
@_options.plot
@chooses_measure
@reads_trajectories
@_options.threads
def find(
    source: Source,
    choice: MeasureChoice,
    part: str,
    points: slice | None,
    within: float | None,
    k: int | None,
    radius: float | None,
    directed: bool,
    out: Path | None,
    plot: Path | None,
    threads: int | None,
) -> None:
    """Find the stretches of the paths in FILE that match a part, such as a road.

    It prints one row a stretch, nearest first: its path's id, its first and last points, its
    distance and its times. In a .gpkg, .geojson or .parquet file, each row has its line.
    """
    if within is not None and (choice.is_given or (k, radius) != (None, None)):
        raise click.UsageError("--within finds every stretch, with no -k, --radius or measure")
    files = find_files([part]) if Path(part).exists() else []
    check_outputs([*source.files, *files], (out, TABLES + LAYERS), (plot, PICTURES))

    paths = source.read()
    wanted = _read_part(source, files) if files else _part_by_id(paths, part)
    if len(wanted) != 1:
        raise click.UsageError(f"--part must be one path, but {part} is {len(wanted):,}")
    if points is not None:
        if not len(chosen := wanted[0][points]):
            raise click.UsageError(f"--points leaves none of the part's {len(wanted[0]):,} points")
        wanted = Trajectories([chosen])
    if within is not None:
        hits = passing(wanted, paths, within=within, directed=directed, threads=threads)
    else:
        (sought,), items = choice.items(wanted, paths)
        measure = choice.build(paths)
        hits = _find.find(
            sought, items, measure, k=k, radius=radius, directed=directed, threads=threads
        )
        hits = replace(hits, _ids=paths.ids)
    with together():
        _options.draw(hits.plot, plot)
        hits._save(out)
    where = count_of(len(set(hits.indices.tolist())), "path")
    click.echo(f"pathkin: {count_of(len(hits), 'hit')} in {where}", err=True)


def _read_part(log: Source, files: list[str]) -> Trajectories:
    """A file of the log's kind has its coordinates. Any other shares only its space."""
    given = log.options
    if Path(files[0]).suffix == Path(log.files[0]).suffix:
        options = replace(given, id=None, t=None, time_format=None, layer=None)
    else:
        altitude = given.altitude and "z"
        options = Options(
            geographic=given.geographic, altitude=altitude, altitude_scale=given.altitude_scale
        )
    return Source(files, options, None).read()


def _part_by_id(paths: Trajectories, name: str) -> Trajectories:
    own = [position for position, id in enumerate(paths.ids.tolist()) if str(id) == name]
    if not own:
        raise click.UsageError(f"--part {name} is not a file, nor an id such as {paths.ids[0]}")
    return paths[own]
