"""Telling the user what a reader left out or assumed, and which option to pass."""

from collections import Counter
from enum import Enum, auto

from pathkin._wording import count_of


class Left(Enum):
    """What a reader counts, to report it at the end."""

    ROW = auto()
    PATH = auto()
    FILE = auto()
    WAYPOINT = auto()
    POLYGON = auto()
    ROUTE = auto()
    UNTIMED = auto()
    ESTIMATED = auto()
    REPEATED_ID = auto()
    GUESSED_DEGREES = auto()
    GUESSED_PLANE = auto()


_SENTENCES = {
    Left.WAYPOINT: ("point", "left out {} beside the lines"),
    Left.POLYGON: ("polygon", "left out {}"),
    Left.ROUTE: ("route", "left out {} beside the tracks (layer='routes' or --layer routes)"),
    Left.UNTIMED: ("point", "ignored all times, because of {} with none"),
    Left.ESTIMATED: ("point", "estimated the time of {} with none from the times around"),
    Left.REPEATED_ID: ("line", "{} with the id of an earlier line stayed apart from it"),
    Left.GUESSED_DEGREES: ("", "took the points as lon, lat (if not: geographic=False, --planar)"),
    Left.GUESSED_PLANE: ("", "took the points as planar (if not: geographic=True, --geographic)"),
}


def option(name: str, value: str = "COLUMN") -> str:
    """An option as Python and the command line spell it."""
    return f"{name}={value} (--{name.replace('_', '-')} {value})"


def summary(left: Counter[Left]) -> str:
    """One message for all that was counted; empty if nothing was."""
    kinds = (Left.ROW, Left.PATH, Left.FILE)
    lost = [count_of(left[kind], kind.name.lower()) for kind in kinds if left[kind]]
    parts = [f"left out {' and '.join(lost)} with no position"] if lost else []
    for kind, (noun, sentence) in _SENTENCES.items():
        if left[kind]:
            parts.append(sentence.format(count_of(left[kind], noun)))
    return "; ".join(parts)
