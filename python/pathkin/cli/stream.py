"""`pathkin stream`: cluster a point cloud into levels of detail."""

import math
import operator
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from pathkin import _core
from pathkin._job import start_job
from pathkin._stream.clusterer import cluster_stream
from pathkin._stream.hierarchy import Hierarchy, Level
from pathkin._write import PICTURES, check_outputs, is_one_of, replacing, together
from pathkin.cli import _options
from pathkin.cli._cloud import Cloud, reads_cloud

# Each of these says how fine the finest level is.
_FINENESS = ("spacing", "cost_factor", "facility_cost")
_FOR_THE_PASS = ("out", "presort", "block_size", *_FINENESS)


def _numbers(_: object, __: object, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not numbers with commas between them") from None


@click.command()
@click.option("--out", type=click.Path(path_type=Path), help="A new folder for the hierarchy.")
@click.option("--export", type=_options.OUTPUT, help="A .laz, .copc.laz, .ply or .csv file.")
@click.option("--source", type=click.Path(path_type=Path), help="Where a folder's cloud is now.")
@click.option("--spacing", type=float, help="Keep a point within this distance of every point.")
@click.option("--budget", type=click.IntRange(1), help="Keep this many points, evenly spread.")
@click.option("-k", type=click.IntRange(1), help="Keep this many, with a low mean distance.")
@click.option("--viewpoint", metavar="X,Y,Z", callback=_numbers, help="Spend --budget near here.")
@click.option("--box", metavar="LOW,HIGH", callback=_numbers, help="Or between these two corners.")
@_options.plot
@click.option("--presort/--no-presort", default=True, help="Sort the points on disk first.")
@click.option("--cost-factor", type=float, help="Facility cost in block diagonals.  [default: 1]")
@click.option("--facility-cost", type=float, help="One facility cost, in the points' units.")
@click.option("--block-size", type=click.IntRange(1), default=4096, help="Points a block.")
@_options.seed
@_options.threads
@reads_cloud
def stream(
    cloud: Cloud,
    out: Path | None,
    export: Path | None,
    source: Path | None,
    budget: int | None,
    k: int | None,
    viewpoint: list[float] | None,
    box: list[float] | None,
    plot: Path | None,
    **options: Any,
) -> None:
    """Cluster a point cloud of any size into levels of detail.

    FILE is a .las, .laz, .e57, .pcd, .ply, .npy, .obj, .xyz, .pts, .asc or .csv file; several
    tiles, or a folder or pattern of them; or the folder of an earlier run. A run into --out that
    was stopped continues when the command is given again. The centres that --spacing, --budget or
    -k choose go to --export, or as CSV to standard output; --export alone writes the finest level,
    or every point if it names a .copc.laz file.
    """
    if budget and k:
        raise click.UsageError("give --budget or -k, not both")
    if (viewpoint or box) and not budget:
        raise click.UsageError("--viewpoint and --box need --budget")
    budget = budget and min(budget, sys.maxsize)
    hierarchy = _load(cloud.folder) if cloud.folder else None
    count, dimension = hierarchy.levels[0].centers.shape if hierarchy else cloud.open().shape

    # Everything that can be refused is, before the long pass.
    focus = _focus(viewpoint, box, dimension)
    seed, spacing, threads = options["seed"], options["spacing"], options["threads"]
    if hierarchy is None and k and k > count:
        _check_count(k, cloud, threads)
    _check_outputs(cloud.files, out, export, plot)
    every_point = is_one_of([".copc.laz"], export) and not (k or budget or spacing)
    if source and not (hierarchy and every_point):
        raise click.UsageError("--source is for saving a stored hierarchy as .copc.laz")

    if hierarchy is None:
        if export:
            _core.Level.check_format(export, cloud.open())
        options["keep_records"] = every_point
        if all(options[name] is None for name in _FINENESS):
            if k:
                options["budget"] = _core.budget_to_reduce(k, dimension)
            elif budget:
                options["budget"] = _core.budget_to_select(budget, bool(viewpoint or box))
        if options.get("budget") and not options["presort"]:
            raise click.UsageError("--no-presort needs --cost-factor beside --budget or -k")
        options = {name: value for name, value in options.items() if value is not None}
        hierarchy = cluster_stream(cloud.files, out=out, **cloud.options, **options)
    _describe(hierarchy, budget)

    level = hierarchy.levels[0]
    if k:
        level = hierarchy.reduce(k, seed=seed, threads=threads)
    elif budget:
        level = hierarchy.select(budget=budget, threads=threads, **focus)
    with together():
        if plot:
            _draw(hierarchy, level, plot)
        if export and every_point:
            hierarchy.save(export, source=source, threads=threads)
            click.echo(f"pathkin: wrote {hierarchy.clustered_count:,} points to {export}", err=True)
        elif export:
            level.save(export, threads=threads)
            click.echo(f"pathkin: wrote {len(level):,} centres to {export}", err=True)
        elif k or budget or (spacing and not out):
            _print(level)


def _load(folder: Path) -> Hierarchy:
    hierarchy = Hierarchy.load(folder)
    for name in _FOR_THE_PASS:
        if _options.is_given(name):
            option = _options.flag(name)
            raise click.UsageError(f"{folder} is a hierarchy already; leave out {option}")
    return hierarchy


def _check_count(k: int, cloud: Cloud, threads: int | None) -> None:
    """Count the points, of whose number a text file's size gives only an estimate."""
    with start_job(threads, None) as job:
        count, _, _ = cloud.open().survey(job)
    if k > count:
        raise click.UsageError(f"-k must be at most the number of points, {count:,}, not {k:,}")


def _focus(viewpoint: list[float] | None, box: list[float] | None, size: int) -> dict[str, Any]:
    if viewpoint and (len(viewpoint) != size or not all(map(math.isfinite, viewpoint))):
        raise click.UsageError(f"--viewpoint needs {size} numbers for these points")
    if box and (
        len(box) != 2 * size or not all(map(operator.le, box[:size], box[size:], strict=True))
    ):
        raise click.UsageError(f"--box needs {2 * size} numbers: a low corner, then a high one")
    return {"viewpoint": viewpoint, "box": box and [box[:size], box[size:]]}


def _check_outputs(
    files: list[Path], out: Path | None, export: Path | None, plot: Path | None
) -> None:
    for path in filter(None, (export, plot)):
        folder = path.resolve().parent
        if path.suffix == ".npy" and folder == (out or files[0]).resolve():
            raise click.UsageError(
                f"{path} could replace an array of the hierarchy; put it outside"
            )
        if out and folder == out.resolve():
            out.mkdir(parents=True, exist_ok=True)
    check_outputs(files, (export, None), (plot, PICTURES))


def _describe(hierarchy: Hierarchy, budget: int | None) -> None:
    finest, count = hierarchy.levels[0], int(hierarchy.levels[-1].weights[0])
    left_out = hierarchy.point_count - count
    others = f", and {left_out:,} left out" if left_out else ""
    sizes = " > ".join(f"{len(level):,}" for level in hierarchy.levels)
    summary = f"{count:,} points in {finest.centers.shape[1]}-D{others}"
    click.echo(f"pathkin: {summary}; centres on each level: {sizes}", err=True)
    if budget and len(finest) < min(budget, count):
        click.echo(
            f"pathkin: the finest level has only {len(finest):,} centres; for {budget:,}, give the "
            "cloud itself with --budget, and no --spacing or cost",
            err=True,
        )


def _draw(hierarchy: Hierarchy, kept: Level, path: Path) -> None:
    from pathkin._plot.levels import levels_figure

    finest, centers = hierarchy.levels[0], [level.centers for level in hierarchy.levels]
    chosen = kept.centers if len(kept) != len(finest) else None
    with replacing(path) as draft:
        cloud = _core.describe_level(finest._core)
        levels_figure(centers, finest.weights, cloud, chosen).savefig(draft)


def _print(level: Level) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "centers.csv")
        level.save(path)
        with path.open() as table:
            shutil.copyfileobj(table, sys.stdout)
