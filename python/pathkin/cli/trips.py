"""`pathkin trips`."""

import functools
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from pathkin import _trips
from pathkin._large_logs.budget import Budget, in_units
from pathkin._large_logs.cutting import LargeLog
from pathkin._large_logs.stored import StoredTrips
from pathkin._scratch import scratch_folder
from pathkin._write import LAYERS, PICTURES, TABLES, check_outputs, together
from pathkin.cli import _options
from pathkin.cli._input import Source, reads_trajectories
from pathkin.cli._options import DURATION, LENGTH, SPEED

_OPTIONS: dict[str, tuple[Any, str]] = {
    "max_gap": (DURATION, "A longer silence ends a trip, such as 20min."),
    "min_stop": (DURATION, "A mover that stays in one place for this long has stopped."),
    "stop_radius": (LENGTH, "How far a mover may stray within a stop, such as 100m."),
    "max_speed": (SPEED, "Faster steps are errors, such as 200km/h."),
    "min_length": (LENGTH, "Leave out shorter trips."),
    "every": (click.Choice(["day", "month", "year"]), "Also end a trip with each of these."),
}


def cuts_trips(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `pathkin.trips`. The command gets those that were given as `cutting`."""

    @functools.wraps(command)
    def with_cutting(*args: Any, **given: Any) -> None:
        cutting = {name: value for name in _OPTIONS if (value := given.pop(name)) is not None}
        command(*args, cutting=cutting, **given)

    for name, (kind, help) in reversed(_OPTIONS.items()):
        default = "" if name == "every" else "  [default: from the data]"
        click.option(_options.flag(name), type=kind, help=help + default)(with_cutting)
    return with_cutting


def stream_if_large(
    source: Source, cutting: dict[str, Any] | None, memory: float | None, threads: int | None
) -> StoredTrips | None:
    """The trips on disk, if the log does not fit in memory. With no `cutting`, each path is one."""
    budget = Budget.of(source.files, memory)
    if budget.holds_all:
        return None
    click.echo(
        f"pathkin: about {float(f'{budget.fixes:.2g}'):,.0f} fixes do not fit in "
        f"{in_units(budget.memory)} of memory: streaming them through {scratch_folder()}",
        err=True,
    )
    stored = click.get_current_context().with_resource(closing(StoredTrips()))
    log = LargeLog(source.files, source.options, source.per_file, budget, threads, None)
    stored.fill(log, None if cutting is None else _trips.trip_options(**cutting))
    return stored


def cut(
    source: Source, cutting: dict[str, Any], memory: float | None, threads: int | None
) -> _trips.Trips | StoredTrips:
    """The log's trips, in memory if they fit."""
    stored = stream_if_large(source, cutting, memory, threads)
    return _trips.trips(source.read(), threads=threads, **cutting) if stored is None else stored


def report(account: _trips.TripAccount) -> None:
    """Say what was found and left out, and with which limits."""
    limits = " ".join(f"{_options.flag(name)} {value}" for name, value in account.limits().items())
    click.echo(f"pathkin: {account.summary()}\npathkin: cut with {limits}", err=True)


@click.command()
@click.option("--out", type=_options.OUTPUT, help="A file for the trips.")
@click.option("--stops", type=_options.OUTPUT, help="A file for the stops.")
@_options.plot
@cuts_trips
@reads_trajectories
@_options.memory
@_options.threads
def trips(
    source: Source,
    cutting: dict[str, Any],
    out: Path | None,
    stops: Path | None,
    plot: Path | None,
    memory: float | None,
    threads: int | None,
) -> None:
    """Cut the log FILE, with one long track a mover, into trips.

    It removes wild fixes, cuts each track at its stops and gaps, and leaves out what goes nowhere.
    It prints one row a fix, with the trip's id. A plain number is in the log's own unit. A
    log that is larger than memory is streamed, with the same result.
    """
    check_outputs(source.files, (out, TABLES + LAYERS), (stops, TABLES), (plot, PICTURES))

    found = cut(source, cutting, memory, threads)
    with together():
        _options.draw(found.plot, plot)
        if stops:
            found._save_stops(stops)
        found._save(out)
    report(found._account)
