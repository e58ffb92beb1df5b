"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from pathkin._choice import CRITERION_NAMES

OUTPUT = click.Path(dir_okay=False, path_type=Path)

threads = click.option("--threads", type=int, help="How many threads.  [default: one a core]")
seed = click.option("--seed", type=int, default=0, help="Fixes the random choices.")
plot = click.option("--plot", type=OUTPUT, help="Draw a picture: .png, .svg or .pdf.")
dtype = click.option(
    "--dtype",
    type=click.Choice(["float64", "float32"]),
    default="float64",
    help="How the distances are held.",
)


def criterion(default: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """--criterion, for a command that can choose k."""
    names = click.Choice(list(CRITERION_NAMES))
    return click.option("--criterion", type=names, default=default, help="How to choose k.")
