"""`pathkin matrix`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from pathkin._pairwise import cdist, pdist
from pathkin._read.names import find_files
from pathkin._trajectories import Trajectories
from pathkin._transform import resample
from pathkin._write import (
    TABLES,
    check_outputs,
    is_one_of,
    save,
    together,
)
from pathkin.cli import _options
from pathkin.cli._input import Source, reads_trajectories
from pathkin.cli._measure import MeasureChoice, chooses_measure

# A table takes several times the memory of a matrix, and nothing opens one this long.
_MOST_TABLE_ROWS = 200_000_000


@click.command()
@click.option("--against", type=click.Path(), help="Compare with the paths in this file instead.")
@click.option("--points", type=int, help="Resample each path to this many points first.")
@click.option("--out", type=_options.OUTPUT, help="A .npy, .csv, .tsv or .parquet file.")
@click.option("--ids", type=_options.OUTPUT, help="Also list FILE's ids, in the matrix's order.")
@click.option(
    "--precision",
    type=click.Choice(["double", "single"]),
    default="double",
    help="Single is quicker for DTW and discrete Fréchet, and off by at most 0.06%.",
)
@chooses_measure
@reads_trajectories
@_options.dtype
@_options.threads
def matrix(
    source: Source,
    choice: MeasureChoice,
    against: str | None,
    points: int | None,
    out: Path | None,
    ids: Path | None,
    **options: Any,
) -> None:
    """Measure every pair of paths in FILE.

    Prints id_a,id_b,distance with one row a pair. A .npy file gets the bare matrix: condensed as
    in SciPy, or with --against one row for each path in FILE. Paths keep the order in which
    their ids first appear.
    """
    sources = [source] if against is None else [source, replace(source, files=find_files(against))]
    inputs = [file for each in sources for file in each.files]
    check_outputs(inputs, (out, (*TABLES, ".npy")), (ids, TABLES))
    as_array = is_one_of([".npy"], out)

    collections = [each.read() for each in sources]
    measure = choice.build(collections[0])
    if points is not None:
        collections = [resample(paths, points, threads=options["threads"]) for paths in collections]
    if not as_array:
        _check_table_size(*collections)
    items = choice.items(*collections)
    options["out"] = out if as_array else None
    if against is None:
        distances = pdist(items[0], measure, **options)
    else:
        distances = cdist(items[0], items[1], measure, **options)

    a, b = collections[0].ids, collections[-1].ids
    with together():
        if ids is not None:
            save(ids, {"id": a})
        if not as_array:
            if against is None:
                rows, columns = np.triu_indices(len(a), 1)
            else:
                rows, columns = np.indices(distances.shape).reshape(2, -1)
            save(out, {"id_a": a[rows], "id_b": b[columns], "distance": distances.ravel()})


def _check_table_size(paths: Trajectories, others: Trajectories | None = None) -> None:
    rows = len(paths) * (len(paths) - 1) // 2 if others is None else len(paths) * len(others)
    if rows > _MOST_TABLE_ROWS:
        raise click.UsageError(
            f"{rows:,} pairs are past a table's limit of {_MOST_TABLE_ROWS:,}: use --out FILE.npy"
        )
