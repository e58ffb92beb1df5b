"""`pathkin routes`."""

from pathlib import Path
from typing import Any

import click

from pathkin import _routes
from pathkin._large_logs.routes import StoredRoutes
from pathkin._large_logs.stored import StoredTrips
from pathkin._trajectories import Trajectories
from pathkin._write import (
    LAYERS,
    PAGES,
    PICTURES,
    TABLES,
    check_outputs,
    require_map_library,
    together,
)
from pathkin.cli import _options
from pathkin.cli._input import Source, reads_trajectories
from pathkin.cli.trips import cut, cuts_trips, report, stream_if_large

_MOST_LISTED = 5


@click.command()
@_options.page
@_options.plot
@click.option(
    "--out", type=_options.OUTPUT, help="A row a trip: .csv, .tsv, .parquet, .gpkg or .geojson."
)
@click.option("--summary", type=_options.OUTPUT, help="A row a route, in any of the same formats.")
@click.option(
    "--radius",
    type=_options.LENGTH,
    help="How far a trip may be from its route, such as 200m.  [default: from the data]",
)
@click.option(
    "--min-trips", type=int, help="The fewest that make a route.  [default: from the data]"
)
@click.option(
    "--directed/--undirected", default=True, help="Whether there and back are two routes."
)
@click.option("--no-split", is_flag=True, help="Take each path as one trip, just as it is.")
@cuts_trips
@reads_trajectories
@_options.memory
@_options.threads
def routes(
    source: Source,
    cutting: dict[str, Any],
    page: Path | None,
    plot: Path | None,
    out: Path | None,
    summary: Path | None,
    radius: float | None,
    min_trips: int | None,
    directed: bool,
    no_split: bool,
    memory: float | None,
    threads: int | None,
) -> None:
    """Find the routes that are travelled again and again in the log FILE.

    It cuts the log into trips as `pathkin trips` does, and puts each trip on a route or, if it is
    a one-off, on route -1. With no file to write, it prints one row a trip. A log that is larger
    than memory is streamed, and its routes are found in one pass.
    """
    if no_split and cutting:
        raise click.UsageError("--no-split cannot go with the options that say how to cut trips")
    tables = TABLES + LAYERS
    check_outputs(source.files, (page, PAGES), (plot, PICTURES), (out, tables), (summary, tables))
    if page:
        require_map_library()

    # An option that is out of range is refused before the long work.
    _routes.find_routes([[0.0]], radius, min_trips, directed, threads, False)

    trips: Trajectories | StoredTrips
    if no_split:
        trips = stream_if_large(source, None, memory, threads) or source.read()
    else:
        trips = journeys = cut(source, cutting, memory, threads)
        if not len(journeys):
            raise click.UsageError("there is no trip: change those limits, or pass --no-split")
        report(journeys._account)
    found: _routes.Routes | StoredRoutes
    if isinstance(trips, StoredTrips):
        found = StoredRoutes(trips, radius, min_trips, directed, threads)
        shown = found.sample()
    else:
        found = shown = _routes.find_routes(trips, radius, min_trips, directed, threads, None)
    with together():
        _options.draw(shown.plot, plot)
        if page:
            shown.save(page)
        if summary:
            found._save_summary(summary)
        if out or not (page or plot or summary):
            found._save(out)
    click.echo(f"pathkin: {shown._verdict()}", err=True)
    for route in range(min(shown.k, _MOST_LISTED)):
        click.echo(f"  route {route}: {shown._caption(route)}", err=True)
