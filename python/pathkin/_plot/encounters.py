"""Drawing where movers met."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm

from pathkin._arrays import Floats, Indices
from pathkin._plot.paths import draw_thin, frame_paths, sample
from pathkin._plot.style import axes_or_new, cluster_colors
from pathkin._reference import Lines
from pathkin._wording import count_of

_MOST_DOTS = 50_000
# The bar spans a factor of ten or more, and so holds at least two of these.
_DURATIONS = {"1 s": 1, "3 s": 3, "10 s": 10, "30 s": 30, "1 min": 60, "3 min": 180, "10 min": 600}
_DURATIONS |= {"30 min": 1800, "1 h": 3600, "3 h": 10_800, "8 h": 28_800, "1 day": 86_400}
_DURATIONS |= {f"{days} days": days * 86_400 for days in (3, 10, 30, 100, 300)}
# The share of the dots, on each side, that may lie beyond the view if they are far from the rest.
_STRAYS = 0.1


def draw_encounters(
    log: Lines,
    places: Lines,
    ways: Lines,
    pairs: Indices,
    durations: Floats,
    traced: Indices,
    ax: Axes | None,
) -> Axes:
    """The tracks in grey, a dot at each encounter's place, and the `ways` of those `traced`."""
    ax = axes_or_new(ax)
    tracks = log[sample(log, np.zeros(len(log), np.intp))]
    # The longest come last, and so lie on top.
    shown = np.argsort(durations, kind="stable")[:: -(len(durations) // _MOST_DOTS + 1)][::-1]
    in_view = len(shown)
    if len(tracks):
        everything = tracks + ways + places[shown]
        cuts = np.cumsum(everything.lengths[: len(tracks) + len(ways)])
        *lines, dots = np.split(everything.flat(), cuts)
        draw_thin(ax, lines[: len(tracks)], cluster_colors(np.full(len(tracks), -1)))
        if len(dots) and log.points.shape[1] > 1:
            _draw_meetings(ax, dots, durations[shown], lines[len(tracks) :], durations[traced], log)
            in_view = _close_in(ax, dots)
    frame_paths(ax, log)
    met = count_of(len(np.unique(pairs[:, 0] * len(log) + pairs[:, 1])), "pair")
    title = f"{count_of(len(pairs), 'encounter')} of {met} among {count_of(len(log), 'path')}"
    ax.set_title(title + f"; {in_view:,} shown" * (in_view < len(pairs)), loc="left")
    return ax


def _draw_meetings(
    ax: Axes, dots: Floats, durations: Floats, ways: list[Floats], way_durations: Floats, log: Lines
) -> None:
    lasting = durations[durations > 0] if durations.any() else np.ones(1)
    high = lasting.max()
    low = min(np.quantile(lasting, 0.02), high / 10)
    colors: dict[str, Any] = {"cmap": "plasma_r", "norm": LogNorm(low, high)}
    trails = LineCollection(ways, linewidths=1.6, zorder=3, rasterized=True)
    trails.set(array=np.maximum(way_durations, low), **colors)
    ax.add_collection(trails)
    size = float(np.clip(1500 / np.sqrt(len(dots)), 3, 50))
    look: dict[str, Any] = {"edgecolors": "white", "linewidths": size / 80, "rasterized": True}
    marks = ax.scatter(
        dots[:, 0], dots[:, 1], size, np.maximum(durations, low), zorder=4, **colors, **look
    )
    bar = ax.figure.colorbar(marks, ax=ax, label="time together", shrink=0.6)
    ticks = {name: float(tick) for name, tick in _DURATIONS.items() if low <= tick <= high}
    if not log.reference.dated or len(ticks) < 2:
        steps = np.outer(10.0 ** np.arange(-12, 19), [1, 3]).ravel().tolist()
        unit = " s" * log.reference.dated
        ticks = {f"{tick:g}{unit}": tick for tick in steps if low <= tick <= high}
    bar.set_ticks([*ticks.values()], labels=[*ticks])
    bar.minorticks_off()


def _close_in(ax: Axes, dots: Floats) -> int:
    """Fit the view to the encounters, since tracks can span a continent. Gives the dots in view."""
    low, high = np.quantile(dots, [_STRAYS, 1 - _STRAYS], axis=0, method="nearest")
    reach = 3 * (high - low).max()
    # A few encounters, or those at one spot, are best seen among all the tracks.
    if reach == 0 or len(dots) * _STRAYS < 1:
        return len(dots)
    is_near = ((low - reach <= dots) & (dots <= high + reach)).all(axis=1)
    # Among a few dozen, each one counts.
    is_near |= len(dots) * _STRAYS < 4
    kept = dots[is_near]
    ax.dataLim.set_points(np.array([kept.min(axis=0), kept.max(axis=0)]))
    return int(is_near.sum())
