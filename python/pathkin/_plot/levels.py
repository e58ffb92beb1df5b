"""Points and their centres: facilities, and the levels of a hierarchy."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._palette import PALETTE
from pathkin._plot.style import axes_or_new, cluster_colors, new_figure
from pathkin._wording import count_of

_MOST_PANELS = 4
_MOST_DOTS = 200_000
_PANEL_INCHES = 3.2


def levels_figure(centers: Sequence[Floats], finest_weights: AnyArray) -> Figure:
    """The centres of the finest levels, seen along the axis on which they spread least."""
    levels = [level for level in centers[:_MOST_PANELS] if len(level) > 1] or centers[:1]
    view = _View(centers[0], finest_weights)
    figure = new_figure()
    sides = (view.high - view.low + 2 * view.margin)[view.shown]
    height = _PANEL_INCHES * float(np.clip(sides[-1] / sides[0], 0.4, 1.6))
    figure.set_size_inches(_PANEL_INCHES * len(levels), height + 0.4)
    for number, level in enumerate(levels):
        ax = figure.add_subplot(1, len(levels), number + 1)
        view.draw(ax, level)
        ax.set_title(f"level {number}: {len(level):,} centres", fontsize=10)
    return figure


def draw_level(centers: Floats, weights: AnyArray, ax: Axes | None) -> Axes:
    """One level, in its own view."""
    ax = axes_or_new(ax)
    _View(centers, weights).draw(ax, centers)
    ax.set_title(count_of(len(centers), "centre"), loc="left")
    return ax


def draw_facilities(points: Floats, labels: Indices, indices: Indices, ax: Axes | None) -> Axes:
    """The points in their facilities' colours."""
    ax = axes_or_new(ax)
    places = points[:, :2]
    draw_dots(ax, _thinned(places), cluster_colors(_thinned(labels)))
    ax.scatter(*_on_a_plane(places[indices]), s=60, facecolors="none", edgecolors="black")
    ax.set_title(f"{count_of(len(places), 'point')}; facilities: {len(indices):,}", loc="left")
    return ax


class _View:
    """The two axes on which a level spreads most, and the third as a shade."""

    def __init__(self, centers: Floats, weights: AnyArray) -> None:
        centers, weights = _thinned(centers), _thinned(weights.astype(np.float64))
        # By weight, so that a few far outliers do not set the view.
        self.low, self.high = np.quantile(
            centers, [0.005, 0.995], axis=0, weights=weights, method="inverted_cdf"
        )
        widest = np.argsort(self.low - self.high, kind="stable")
        self.shown, self.depth = np.sort(widest[:2]), widest[2:3]
        self.margin = 0.08 * float(np.max(self.high - self.low)) or 1.0

    def draw(self, ax: Axes, centers: Floats) -> None:
        centers, shade = _thinned(centers), None
        for depth in self.depth:
            centers = centers[np.argsort(centers[:, depth])]
            shade = np.clip(centers[:, depth], self.low[depth], self.high[depth])
        draw_dots(ax, centers[:, self.shown], shade)
        for limits, axis in zip(("xlim", "ylim"), self.shown, strict=False):
            ax.set(**{limits: (self.low[axis] - self.margin, self.high[axis] + self.margin)})


def draw_dots(ax: Axes, places: Floats, shade: Floats | None = None) -> None:
    """Points of one or two coordinates, as dots that shrink as they grow in number."""
    size = float(np.clip(12_000 / len(places), 0.3, 30))
    color = PALETTE[0] if shade is None else shade
    ax.scatter(*_on_a_plane(places), s=size, c=color, linewidths=0, rasterized=True)
    ax.set_aspect("equal")
    ax.set_axis_off()


def _on_a_plane(places: Floats) -> tuple[Floats, Floats]:
    return places[:, 0], places[:, 1] if places.shape[1] > 1 else np.zeros(len(places))


def _thinned(values: AnyArray) -> AnyArray:
    return values[:: math.ceil(len(values) / _MOST_DOTS)]
