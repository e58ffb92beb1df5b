"""Options that several commands share."""

from pathlib import Path

import click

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
