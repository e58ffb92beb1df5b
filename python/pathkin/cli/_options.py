"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from pathkin._clustering import CRITERION_NAMES


class _Quantity(click.ParamType[float]):
    """A plain number, which is in the data's own unit, or a number and one of `units`."""

    def __init__(self, name: str, units: dict[str, float]) -> None:
        self.name, self._units = name, units

    def convert(self, value: Any, param: click.Parameter | None, ctx: Any) -> float:
        parts = re.fullmatch(rf"(.*?)({'|'.join(self._units)})?", str(value).strip(), re.DOTALL)
        assert parts is not None
        try:
            return float(parts[1]) * self._units.get(parts[2], 1)
        except ValueError:
            units = ", ".join(self._units)
            self.fail(f"{value!r} is not a number, alone or with one of {units}", param, ctx)


LENGTH = _Quantity("length", {"m": 1, "km": 1000, "ft": 0.3048, "mi": 1609.344, "nmi": 1852})
DURATION = _Quantity("duration", {"s": 1, "min": 60, "h": 3600, "d": 86_400})
SPEED = _Quantity("speed", {"m/s": 1, "km/h": 1 / 3.6, "mph": 0.44704, "kn": 1852 / 3600})
_BYTES = {"MB": 1e6, "GB": 1e9, "TB": 1e12, "MiB": 2**20, "GiB": 2**30, "M": 2**20, "G": 2**30}
OUTPUT = click.Path(dir_okay=False, path_type=Path)

threads = click.option("--threads", type=int, help="How many threads.  [default: one a core]")
memory = click.option(
    "--memory",
    type=_Quantity("size", _BYTES),
    help="Stream a log that would take more, such as 2GB.  [default: what is free]",
)
seed = click.option("--seed", type=int, default=0, help="Fixes the random choices.")
plot = click.option("--plot", type=OUTPUT, help="Draw a picture: .png, .svg or .pdf.")
page = click.option("--map", "page", type=OUTPUT, help="Write a map to explore: an .html file.")
dtype = click.option(
    "--dtype",
    type=click.Choice(["float64", "float32"]),
    default="float64",
    help="How the distances are held.",
)


def flag(name: str) -> str:
    """An option as the command line spells it."""
    return f"--{name.replace('_', '-')}"


def is_given(name: str) -> bool:
    """Whether the user gave this option of the running command, even with its default value."""
    return click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT


def draw(picture: Callable[[Any], object], path: Path | None) -> None:
    """Save the picture that --plot asks for, if it does."""
    if path is not None:
        from pathkin._plot.files import save_picture

        save_picture(picture, path)


def criterion(default: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """--criterion, for a command that can choose k."""
    names = click.Choice(list(CRITERION_NAMES))
    return click.option("--criterion", type=names, default=default, help="How to choose k.")
