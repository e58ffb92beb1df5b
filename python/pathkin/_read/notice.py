"""Telling the user what a reader left out or assumed, and which option to pass."""

from collections import Counter
from enum import Enum, auto

from pathkin._wording import count_of


class Notice(Enum):
    """What a reader counts, to report it at the end."""

    ROW = auto()
    PATH = auto()
    FILE = auto()
    WAYPOINT = auto()
    POLYGON = auto()
    ROUTE = auto()
    OUTLIER = auto()
    CLOCK = auto()
    ZIGZAG = auto()
    UNTIMED = auto()
    ESTIMATED = auto()
    REPEATED_ID = auto()
    GUESSED_DEGREES = auto()
    GUESSED_PLANE = auto()


_SENTENCES = {
    Notice.WAYPOINT: ("point", "left out {} beside the lines"),
    Notice.POLYGON: ("polygon", "left out {}"),
    Notice.ROUTE: ("route", "left out {} beside the tracks (layer='routes' or --layer routes)"),
    Notice.OUTLIER: ("row", "left out {} that the file marks as outliers or not visible"),
    Notice.CLOCK: (
        "point",
        "kept the order of the rows, and moved the time of {} where the clock went back",
    ),
    Notice.ZIGZAG: ("id", "{} may stand for several movers, as the fixes zigzag"),
    Notice.UNTIMED: ("point", "ignored all times, because of {} with none"),
    Notice.ESTIMATED: ("point", "estimated the time of {} with none from the times around"),
    Notice.REPEATED_ID: ("line", "{} with the id of an earlier line stayed apart from it"),
    Notice.GUESSED_DEGREES: (
        "",
        "took the points as lon, lat (if not: geographic=False, --planar)",
    ),
    Notice.GUESSED_PLANE: ("", "took the points as planar (if not: geographic=True, --geographic)"),
}


def option(name: str, value: str = "COLUMN") -> str:
    """An option as Python and the command line spell it."""
    return f"{name}={value} (--{name.replace('_', '-')} {value})"


def summary(notices: Counter[Notice]) -> str:
    """One message for all that was counted; empty if nothing was."""
    kinds = (Notice.ROW, Notice.PATH, Notice.FILE)
    lost = [count_of(notices[kind], kind.name.lower()) for kind in kinds if notices[kind]]
    parts = [f"left out {' and '.join(lost)} with no position"] if lost else []
    for kind, (noun, sentence) in _SENTENCES.items():
        if notices[kind]:
            parts.append(sentence.format(count_of(notices[kind], noun)))
    return "; ".join(parts)
