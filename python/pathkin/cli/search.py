"""`pathkin search`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np

from pathkin._measures import Measure
from pathkin._read.names import find_files
from pathkin._search.neighbors import Neighbors, find
from pathkin._search.tree import VPTree
from pathkin._trajectories import Trajectories
from pathkin._write import (
    PICTURES,
    TABLES,
    check_outputs,
    save,
    together,
    with_attributes,
)
from pathkin.cli import _options
from pathkin.cli._input import Source, reads_trajectories
from pathkin.cli._measure import MeasureChoice, chooses_measure

_INDEX = ".vptree"
_USUAL_K = 5


@click.command()
@click.option(
    "--query",
    metavar="FILE_OR_ID",
    multiple=True,
    help="A file of paths, or the id of a path in FILE; repeat it for more ids.",
)
@click.option("-k", type=click.IntRange(min=1), help=f"How many to find.  [default: {_USUAL_K}]")
@click.option(
    "--radius", type=_options.LENGTH, help="Instead of -k: find all this near; metres for lon/lat."
)
@click.option(
    "--save-index", type=_options.OUTPUT, help=f"Write a {_INDEX} file, to pass as FILE next time."
)
@click.option("--out", type=_options.OUTPUT, help="A table file for the neighbours.")
@_options.plot
@chooses_measure
@reads_trajectories
@_options.threads
def search(
    source: Source,
    choice: MeasureChoice,
    query: tuple[str, ...],
    k: int | None,
    radius: float | None,
    save_index: Path | None,
    out: Path | None,
    plot: Path | None,
    threads: int | None,
) -> None:
    """Find the paths in FILE that are most like a query.

    Prints query,rank,id,distance with one row a neighbour, nearest first. A query given by its id
    is not listed as its own neighbour. FILE may be a saved index, which keeps its measure.
    """
    if k is not None and radius is not None:
        raise click.UsageError("-k and --radius exclude each other")
    if not query and (out or plot or not save_index):
        raise click.UsageError("pass --query, with a file or an id")
    is_file = len(query) == 1 and Path(query[0]).exists()
    query_source = replace(source, files=find_files(query)) if is_file else None
    inputs = [*source.files, *(query_source.files if query_source else ())]
    check_outputs(inputs, (out, TABLES), (plot, PICTURES), (save_index, [_INDEX]))
    if save_index and choice.cell is not None:
        raise click.UsageError("a saved index holds paths, so it cannot be used with --cell")

    paths, measure, tree = _searched(source, choice, threads)
    queries, own = _queries(query, query_source, paths)
    wanted = _checked_k(k, len(paths), own is not None) if query and radius is None else None
    if save_index and not measure.is_metric:
        raise click.UsageError("an index needs a metric, such as --measure erp or frechet")
    if save_index and tree is None:
        tree = VPTree(paths, measure, threads=threads)

    if query:
        if tree is None:
            Q, X = choice.items(queries, paths)
            found = find(Q, X, measure, wanted, radius, threads)
        else:
            found = tree._find(queries, wanted, radius, threads)
        _write(_listed(found, own, wanted), queries, paths, out, plot)
    if save_index and tree is not None:
        tree.save(save_index)
        click.echo(f"pathkin: saved an index of {len(paths):,} paths to {save_index}", err=True)


def _searched(
    source: Source, choice: MeasureChoice, threads: int | None
) -> tuple[Trajectories, Measure, VPTree | None]:
    """The paths to search among, their measure, and their tree if FILE is a saved one."""
    if all(not file.lower().endswith(_INDEX) for file in source.files):
        paths = source.read()
        return paths, choice.build(paths), None
    if len(source.files) > 1:
        raise click.UsageError("a saved index must be the only FILE")
    tree = VPTree.load(source.files[0], threads=threads)
    if tree.paths is None:
        raise click.UsageError(f"{source.files[0]} holds strings or tokens, not paths")
    if choice.is_given and choice.build(tree.paths) != tree.measure:
        raise click.UsageError(f"this index was built under {tree.measure}; leave out --measure")
    return tree.paths, tree.measure, tree


def _queries(
    names: tuple[str, ...], file: Source | None, paths: Trajectories
) -> tuple[Trajectories, list[int] | None]:
    """The paths that --query names, and their positions in `paths` if it gives ids."""
    positions = {str(id): position for position, id in enumerate(paths.ids.tolist())}
    if file is not None:
        if names[0] in positions:
            raise click.UsageError(f"{names[0]} is both an id and a file; the file is ./{names[0]}")
        return file.read(), None
    for name in names:
        if name not in positions:
            raise click.UsageError(
                f"--query {name} is not a file on its own, nor an id such as {paths.ids[0]}"
            )
    own = [positions[name] for name in names]
    return paths[own], own


def _checked_k(k: int | None, paths: int, by_id: bool) -> int:
    """How many to ask for: a path that is its own query finds itself too."""
    others = paths - by_id
    if k is not None and k > others:
        raise click.UsageError(f"-k is {k}, but there are only {others:,} paths to choose from")
    return min(k or _USUAL_K, others) + by_id


def _listed(found: Neighbors, own: list[int] | None, wanted: int | None) -> tuple[np.ndarray, ...]:
    """Each neighbour's query, rank, position and distance, without the queries themselves."""
    rows = np.repeat(np.arange(len(found.offsets) - 1), np.diff(found.offsets))
    kept = (
        np.arange(len(rows)) if own is None else np.flatnonzero(found.indices != np.take(own, rows))
    )
    ranks = np.arange(len(kept)) - np.searchsorted(rows[kept], rows[kept]) + 1
    if own is not None and wanted is not None:
        # Copies of a query can crowd it out of its own list, which is then one too long.
        kept, ranks = kept[ranks < wanted], ranks[ranks < wanted]
    return rows[kept], ranks, found.indices[kept], found.distances[kept]


def _write(
    listed: tuple[np.ndarray, ...],
    queries: Trajectories,
    paths: Trajectories,
    out: Path | None,
    plot: Path | None,
) -> None:
    rows, ranks, indices, distances = listed
    with together():
        if plot:
            from pathkin._plot.neighbors import draw_neighbors

            groups = np.split(indices, np.searchsorted(rows, np.arange(1, len(queries))))
            lines = paths._lines(), queries._lines()
            _options.draw(partial(draw_neighbors, *lines, queries.ids, groups), plot)
        ours = {"query": queries.ids[rows], "rank": ranks, "id": paths.ids[indices]}
        theirs = {name: column[indices] for name, column in paths.attributes.items()}
        save(out, with_attributes(ours | {"distance": distances}, theirs))
