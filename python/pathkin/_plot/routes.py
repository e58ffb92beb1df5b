"""The picture of routes: the main ones bold and named, over the traffic as a whole."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.patheffects import AbstractPathEffect
from matplotlib.transforms import IdentityTransform

from pathkin._arrays import Floats, Indices
from pathkin._palette import PALETTE
from pathkin._plot.paths import flat_lines, frame_paths, sample
from pathkin._plot.style import axes_or_new
from pathkin._reference import Lines

_TRAFFIC_COLOR = "#8E959C"
# The opacity that all the faint lines of a kind share, by the root of their number.
_TRAFFIC_INK, _ROUTE_INK = 14.0, 1.6
# In points: the lines of the least and the most travelled route.
_WIDTHS = (2.0, 4.5)
# A route is out of the view if taking it in would make the view this many times wider.
_MOST_WIDENING = 3.0
_MARGIN = 0.08


def draw_routes(
    trips: Lines,
    labels: Indices,
    medoids: Indices,
    captions: Mapping[int, str],
    titles: tuple[str, str],
    directed: bool,
    ax: Axes | None,
) -> Axes:
    """`captions` has the routes to draw bold, the one that matters most first."""
    ax, featured = axes_or_new(ax), list(captions)
    groups = np.where(np.isin(labels, featured), labels, -1)
    drawn = sample(trips, groups)
    lines = flat_lines(trips[np.concatenate([medoids[featured], drawn])])
    bold, thin = lines[: len(featured)], lines[len(featured) :]
    for group, color in zip([-1, *featured], [_TRAFFIC_COLOR, *PALETTE], strict=False):
        members = [thin[position] for position in np.flatnonzero(groups[drawn] == group)]
        _draw_faint(ax, members, color, _TRAFFIC_INK if group < 0 else _ROUTE_INK)

    sizes = np.array([np.count_nonzero(labels == route) for route in featured])
    widths = np.interp(np.sqrt(sizes / sizes.max(initial=1)), (0, 1), _WIDTHS)
    in_view, keys = _in_one_view(bold), {}
    for rank, route in enumerate(featured):
        pen = {"color": PALETTE[rank], "linewidth": widths[rank]}
        effects = [_TransitLine(directed=directed)]
        ax.plot(*bold[rank].T, path_effects=effects, zorder=4 - rank / 20, **pen)
        caption = f"{route}: {captions[route]}" + ("" if rank in in_view else " (elsewhere)")
        keys[route] = Line2D([], [], label=caption, **pen)
    if featured:
        ax.ignore_existing_data_limits = True
        ax.update_datalim(np.concatenate([bold[rank] for rank in in_view]))
        ax.margins(_MARGIN)
        title = "Route" if len(featured) == len(medoids) else "Routes with the most travel"
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "alignment": "left"}
        handles = [keys[route] for route in sorted(keys)]
        ax.legend(
            handles=handles, title=title, frameon=False, fontsize=9, handlelength=1.4, **place
        )
    frame_paths(ax, trips)
    _number_routes(ax, featured, bold)
    ax.set_title(titles[0], loc="left", pad=22, fontweight="bold")
    ax.annotate(titles[1], (0, 1), (0, 7), "axes fraction", "offset points", color="0.3", size=9)
    return ax


def _draw_faint(ax: Axes, lines: Sequence[Floats], color: str, ink: float) -> None:
    """The more lines there are, the fainter each is."""
    if lines:
        alpha = float(np.clip(ink / np.sqrt(len(lines)), 0.05, 0.45))
        faint = LineCollection(lines, colors=color, linewidths=0.5, alpha=alpha, rasterized=True)
        ax.add_collection(faint)


def _in_one_view(lines: Sequence[Floats]) -> list[int]:
    """Which lines to show, so that one in another city does not shrink the rest to dots."""
    boxes = np.array([[line.min(axis=0), line.max(axis=0)] for line in lines])

    def span(chosen: Any) -> float:
        return float((boxes[chosen, 1].max(axis=0) - boxes[chosen, 0].min(axis=0)).max())

    def around(first: int) -> list[int]:
        chosen = [first]
        for other in sorted(
            set(range(len(lines))) - {first}, key=lambda other: span([first, other])
        ):
            if span([*chosen, other]) <= _MOST_WIDENING * max(span(chosen), usual):
                chosen.append(other)
        return chosen

    usual = np.median([span([index]) for index in range(len(lines))]) if lines else 0
    return max(map(around, range(len(lines))), key=len, default=[])


def _number_routes(ax: Axes, routes: Sequence[int], lines: Sequence[Floats]) -> None:
    """Put each route's number on it, where it is farthest from other routes and their numbers."""
    stretch = (1, 1 if ax.get_aspect() == "auto" else ax.get_aspect())
    spots = [_evenly(line, 41) for line in lines]
    taken: list[Floats] = []
    for rank, (route, color) in enumerate(zip(routes, PALETTE, strict=False)):
        own = spots[rank][4:-4]

        def clearance(others: Sequence[Floats], own: Floats = own) -> Floats:
            apart = (own[:, None] - np.vstack([*others, [np.inf, 0]])) * stretch
            return np.asarray(np.linalg.norm(apart, axis=2).min(axis=1))

        room = np.ptp(ax.get_xlim()) / 15
        from_lines = clearance(spots[:rank] + spots[rank + 1 :])
        score = 3 * np.minimum(clearance(taken), room) + np.minimum(from_lines, room)
        # Of equally clear spots, the one nearest the middle.
        taken.append(own[np.argmax(score - 1e-3 * room * abs(np.linspace(-1, 1, len(own))))])
        badge = {"boxstyle": "round,pad=0.25,rounding_size=0.6", "fc": color, "ec": "white"}
        text = {"color": "white", "size": 8.5, "weight": "bold", "ha": "center", "va": "center"}
        ax.annotate(str(route), tuple(taken[-1]), bbox=badge, zorder=6, **text)


def _evenly(line: Floats, count: int) -> Floats:
    along = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    marks = np.linspace(0, along[-1], count)
    return np.column_stack([np.interp(marks, along, axis) for axis in line.T])


class _TransitLine(AbstractPathEffect):
    """A smooth line with a white edge. If it has a direction, it keeps to the right and ends in an
    arrow, so that the way there does not hide the way back."""

    def __init__(self, *, directed: bool) -> None:
        super().__init__()
        self._directed = directed

    def draw_path(self, renderer: Any, gc: Any, path: Any, affine: Any, fill: Any = None) -> None:
        width = renderer.points_to_pixels(gc.get_linewidth())
        line = _smooth(affine.transform(path.vertices), renderer.points_to_pixels(1.5))
        heading = np.gradient(line, axis=0)
        heading /= np.maximum(np.linalg.norm(heading, axis=1, keepdims=True), 1e-9)
        right = heading[:, ::-1] * (1, -1)
        if self._directed:
            line = line + 0.6 * width * right
        size = width + renderer.points_to_pixels(2)
        ahead, aside = size * heading[-1], 0.9 * size * right[-1]
        head = line[-1] + np.array(
            [1.4 * ahead, aside - 0.4 * ahead, -aside - 0.4 * ahead, 1.4 * ahead]
        )
        pen = renderer.new_gc()
        pen.copy_properties(gc)
        pen.set_capstyle("round")
        for color, edge in (((1, 1, 1, 1), 1.4), (gc.get_rgb(), 0)):
            pen.set_foreground(color)
            pen.set_linewidth(gc.get_linewidth() + edge)
            renderer.draw_path(pen, Path(line), IdentityTransform())
            if self._directed:
                pen.set_linewidth(edge)
                renderer.draw_path(pen, Path(head, closed=True), IdentityTransform(), color)
        pen.restore()


def _smooth(line: Floats, step: float) -> Floats:
    """Points about `step` apart, without the jitter that is too small to see."""
    length = np.linalg.norm(np.diff(line, axis=0), axis=1).sum()
    line = _evenly(line, int(np.clip(length / step, 3, 5000)))
    for _ in range(4):
        line[1:-1] = (line[:-2] + 2 * line[1:-1] + line[2:]) / 4
    return line
