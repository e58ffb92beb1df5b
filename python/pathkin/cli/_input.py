"""The files and column options that every command on trajectories takes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import click

from pathkin._read.columns import Options
from pathkin._read.files import read_files
from pathkin._read.finish import Found
from pathkin._read.names import find_files
from pathkin._trajectories import Trajectories


@dataclass(frozen=True)
class Source:
    """The input of a command, not yet read."""

    files: list[str]
    options: Options
    per_file: bool | None

    def read(self) -> Trajectories:
        return Trajectories._from_found(self.find())

    def find(self) -> Found:
        return read_files(self.files, self.options, self.per_file)


def _column(name: str, help: str, **settings: Any) -> Any:
    return click.option(f"--{name}", metavar="COLUMN", help=help, **settings)


_PARAMETERS = [
    click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path()),
    _column("id", "What tells paths apart; repeat it to join columns.", multiple=True),
    click.option("--no-id", is_flag=True, help="Read each file as one path."),
    _column("t", "Times; repeat it for a date and a time column.", multiple=True),
    click.option("--no-t", is_flag=True, help="Ignore times and keep the order of the rows."),
    _column("x", "First planar coordinate."),
    _column("y", "Second planar coordinate."),
    _column("z", "Third planar coordinate."),
    _column("lon", "Longitude in degrees."),
    _column("lat", "Latitude in degrees."),
    _column("altitude", "Make altitude count; 'z' is that of geometries and GPS logs."),
    click.option("--no-altitude", is_flag=True, help="Ignore the z of projected geometries."),
    click.option(
        "--altitude-scale",
        type=float,
        default=1,
        metavar="METRES",
        help="How much a unit of altitude counts, such as 0.3048 for feet.",
    ),
    _column("geometry", "Whole lines or points, as JSON, WKT or WKB."),
    click.option("--layer", metavar="NAME", help="Of a GeoPackage; or a GPX file's 'routes'."),
    click.option(
        "--geographic/--planar",
        default=None,
        help="Whether coordinates are degrees.  [default: if they are lon and lat]",
    ),
    click.option("--time-format", metavar="FORMAT", help="Such as '%d/%m/%Y %H:%M'."),
    click.option(
        "--decimal-comma/--decimal-point",
        default=None,
        help="The decimal mark, if no value settles it.",
    ),
    click.option(
        "--names",
        metavar="A,B,...",
        callback=lambda _context, _option, text: text and text.split(","),
        help="The columns of a text table that has no header.",
    ),
    click.option("--skip", type=int, metavar="LINES", help="Lines to pass over at the top."),
    click.option(
        "--per-file/--join-files",
        default=None,
        help="Whether one id in two files means two paths or one.",
    ),
]
_DENIABLE = ("id", "t", "altitude")
_INTERNAL = ("ticks_a_second", "doubled", "keeps_heights", "portion")
_PASSED_ON = [field.name for field in fields(Options) if field.name not in _DENIABLE + _INTERNAL]


def reads_trajectories(command: Callable[..., None]) -> Callable[..., None]:
    """Add FILE... and the options of `pathkin.read`; the command gets them as `source`."""

    @functools.wraps(command)
    def with_source(*args: Any, files: tuple[str, ...], **given: Any) -> None:
        options = {name: given.pop(name) for name in _PASSED_ON}
        for role in _DENIABLE:
            columns, none = given.pop(role), given.pop(f"no_{role}")
            if columns and none:
                raise click.UsageError(f"--{role} and --no-{role} exclude each other")
            options[role] = False if none else columns or None
        source = Source(find_files(files), Options(**options), given.pop("per_file"))
        command(*args, source=source, **given)

    return functools.reduce(lambda inner, add: add(inner), reversed(_PARAMETERS), with_source)
