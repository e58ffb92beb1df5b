"""The options that choose a measure."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import click

from pathkin._items import ItemsLike
from pathkin._measures import MEASURES, Measure
from pathkin._trajectories import Trajectories, common_reference
from pathkin._transform import symbolize
from pathkin.cli import _options

_SETTINGS = (
    "eps",
    "gap",
    "window",
    "cost",
    "match",
    "normalize",
    "stiffness",
    "penalty",
    "from_start",
    "insert",
    "substitute",
)


@dataclass(frozen=True)
class MeasureChoice:
    """A measure as the user named it. Its gap may still have to come from the data."""

    name: str
    settings: dict[str, Any]
    cell: float | None

    def __post_init__(self) -> None:
        for setting in self.settings.keys() - self._accepted():
            raise click.UsageError(
                f"{_options.flag(setting)} does not apply to --measure {self.name}"
            )
        if self.name == "twed" and not {"stiffness", "penalty"} <= self.settings.keys():
            raise click.UsageError("--measure twed needs --stiffness and --penalty")
        if "eps" in self._accepted() and "eps" not in self.settings:
            if self.cell is None:
                raise click.UsageError(f"--measure {self.name} needs --eps, in the data's unit")
            self.settings["eps"] = 0.0
        if self.name == "edit" and self.cell is None:
            raise click.UsageError("--measure edit compares grid cells, so it needs --cell")
        if self.cell is not None and (
            self.name not in ("edit", "lcss") or self.settings.get("eps")
        ):
            raise click.UsageError("--cell applies only to edit, and to lcss without --eps")

    @property
    def is_given(self) -> bool:
        """Whether the user named a measure or any of its settings."""
        return _options.is_given("measure") or bool(self.settings)

    def _accepted(self) -> set[str]:
        return {field.name for field in fields(MEASURES[self.name])}

    def build(self, paths: Trajectories) -> Measure:
        settings = dict(self.settings)
        if "gap" in self._accepted() and "gap" not in settings:
            settings["gap"] = paths.centroid.tolist()
            gap = ",".join(map(repr, settings["gap"]))
            click.echo(f"pathkin: the gap is the centroid: --gap={gap}", err=True)
        return MEASURES[self.name](**settings)

    def items(self, *collections: Trajectories) -> list[ItemsLike]:
        """What the measure compares: the paths, or the cells that they visit."""
        if self.cell is None:
            return list(collections)
        common_reference(*collections)
        if len({paths.dimension for paths in collections}) > 1:
            raise click.UsageError("the files' points have different dimensions")
        return [symbolize(paths, cell=self.cell) for paths in collections]


def _point(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


_OPTIONS = [
    click.option(
        "--measure",
        type=click.Choice(list(MEASURES), case_sensitive=False),
        default="dtw",
        help="How to compare two paths.",
    ),
    click.option(
        "--eps", type=_options.LENGTH, help="lcss, edr: how near points match; metres for lon/lat."
    ),
    click.option(
        "--gap", type=_point, metavar="X,Y", help="erp: the gap.  [default: the centroid]"
    ),
    click.option("--window", type=int, help="dtw, lcss, edr, erp, edit: how far to warp."),
    click.option("--cost", type=click.Choice(["distance", "squared"]), help="dtw: a pair's cost."),
    click.option("--match", type=click.Choice(["ball", "axis"]), help="lcss, edr: shape of eps."),
    click.option("--normalize", is_flag=True, default=None, help="dtw, edr: divide by length."),
    click.option("--stiffness", type=_options.SPEED, help="twed: the distance a second is worth."),
    click.option("--penalty", type=_options.LENGTH, help="twed: the cost of skipping a point."),
    click.option(
        "--from-start", is_flag=True, default=None, help="twed: count times from each path's start."
    ),
    click.option("--insert", type=float, help="edit: the cost of adding or dropping a cell."),
    click.option("--substitute", type=float, help="edit: the cost of replacing a cell."),
    click.option(
        "--cell", type=_options.LENGTH, help="edit, lcss: compare the grid cells of this width."
    ),
]


def chooses_measure(command: Callable[..., None]) -> Callable[..., None]:
    """Add --measure and its settings; the command gets them as `choice`."""

    @functools.wraps(command)
    def with_choice(*args: Any, measure: str, cell: float | None, **given: Any) -> None:
        settings = {name: value for name in _SETTINGS if (value := given.pop(name)) is not None}
        command(*args, choice=MeasureChoice(measure, settings, cell), **given)

    return functools.reduce(lambda inner, add: add(inner), reversed(_OPTIONS), with_choice)
