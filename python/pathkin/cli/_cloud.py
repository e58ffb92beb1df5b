"""The files and the options of the commands that read a point cloud."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from pathkin import _core
from pathkin._stream.sources import open_file
from pathkin.cli._options import flag


@dataclass(frozen=True)
class Cloud:
    """Tiles with the options for reading them, or else the folder of a hierarchy."""

    files: list[Path]
    options: dict[str, Any]
    folder: Path | None = None

    def open(self) -> _core.PointFile:
        return open_file(self.files, **self.options)


def _names(_: object, __: object, text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]


def _weights(_: object, __: object, texts: tuple[str, ...]) -> dict[str, float] | None:
    pairs = [part.rpartition("=") for text in texts for part in text.split(",")]
    try:
        return {name.strip(): float(weight) for name, _, weight in pairs} or None
    except ValueError:
        raise click.BadParameter("write names and weights, as in z=2,intensity=0.01") from None


_OPTIONS = [
    click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path),
    click.option(
        "--columns",
        metavar="A,B,C",
        callback=_names,
        help="The coordinates, by name or position from 0.",
    ),
    click.option(
        "--where",
        metavar="TEST",
        multiple=True,
        help="Only these points, as in classification=2,6 or 'z>100'. It can be repeated.",
    ),
    click.option(
        "--skip-invalid/--no-skip-invalid",
        default=None,
        help="Leave out rows with a missing coordinate.  [default: except in tables and arrays]",
    ),
    click.option(
        "--column-weights",
        metavar="NAME=W",
        multiple=True,
        callback=_weights,
        help="Count attributes in distances, as in z=2,intensity=0.01.",
    ),
]


def reads_cloud(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` a `Cloud` in place of the files and the options for reading them."""

    @functools.wraps(command)
    def with_cloud(files: tuple[Path, ...], **given: Any) -> None:
        given["where"] = given["where"] or None
        names = ("columns", "where", "skip_invalid", "column_weights")
        options = {name: given.pop(name) for name in names}
        if len(files) > 1 or not _core.is_hierarchy(files[0]):
            return command(Cloud(_core.list_tiles(files), options), **given)
        for name in (name for name in names if options[name] is not None):
            raise click.UsageError(f"{files[0]} is a hierarchy already; leave out {flag(name)}")
        return command(Cloud([files[0]], {}, folder=files[0]), **given)

    return functools.reduce(lambda inner, add: add(inner), reversed(_OPTIONS), with_cloud)
