"""The levels of a hierarchy, side by side."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pathkin._arrays import Floats
from pathkin._plot.style import PALETTE, new_figure
from pathkin._stream.hierarchy import Hierarchy

_MOST_PANELS = 4
_MOST_DOTS = 200_000
_PANEL_INCHES = 3.2


def levels_figure(hierarchy: Hierarchy) -> Figure:
    """The finest levels, seen along the axis on which the points spread least."""
    levels = [level for level in hierarchy.levels[:_MOST_PANELS] if len(level) > 1]
    levels = levels or hierarchy.levels[:1]
    finest = _thinned(levels[0].centers)
    weights = _thinned(levels[0].weights.astype(np.float64))
    # By weight, so that a few far outliers do not set the view.
    low, high = np.quantile(finest, [0.005, 0.995], axis=0, weights=weights, method="inverted_cdf")
    widest = np.argsort(low - high, kind="stable")
    shown, depth = np.sort(widest[:2]), widest[2:3]
    margin = 0.08 * float(np.max(high - low)) or 1.0

    figure = new_figure()
    sides = (high - low + 2 * margin)[shown]
    height = _PANEL_INCHES * float(np.clip(sides[-1] / sides[0], 0.4, 1.6))
    figure.set_size_inches(_PANEL_INCHES * len(levels), height + 0.4)
    for number, level in enumerate(levels):
        ax = figure.add_subplot(1, len(levels), number + 1)
        centers = _thinned(level.centers)
        shade = None
        if len(depth):
            centers = centers[np.argsort(centers[:, depth[0]])]
            shade = np.clip(centers[:, depth[0]], low[depth[0]], high[depth[0]])
        draw_dots(ax, centers[:, shown], shade)
        for limits, axis in zip(("xlim", "ylim"), shown, strict=False):
            ax.set(**{limits: (low[axis] - margin, high[axis] + margin)})
        ax.set_title(f"level {number}: {len(level):,} centres", fontsize=10)
    return figure


def draw_dots(ax: Axes, places: Floats, shade: Floats | None = None) -> None:
    """Points of one or two coordinates, as dots that shrink as they grow in number."""
    x = places[:, 0]
    y = places[:, 1] if places.shape[1] > 1 else np.zeros(len(places))
    size = float(np.clip(12_000 / len(places), 0.3, 30))
    color = PALETTE[0] if shade is None else shade
    ax.scatter(x, y, s=size, c=color, linewidths=0, rasterized=True)
    ax.set_aspect("equal")
    ax.set_axis_off()


def _thinned(values: Floats) -> Floats:
    return values[:: math.ceil(len(values) / _MOST_DOTS)]
