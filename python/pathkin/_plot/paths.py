"""Drawing many paths at once."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from pathkin._arrays import Floats
from pathkin._plot.style import frame_map
from pathkin._trajectories import Trajectories


def flat_lines(paths: Trajectories) -> list[Floats]:
    """Each path as `(n, 2)` points: its first two axes, or a series against its positions."""
    ends = np.cumsum(paths.lengths)
    points = paths.points[:, :2]
    if paths.dimension == 1:
        positions = np.arange(len(points)) - np.repeat(ends - paths.lengths, paths.lengths)
        points = np.column_stack([positions, points[:, 0]])
    if not paths.geographic:
        return np.split(points, ends[:-1])
    # The map's seam goes opposite the data, and a path that crosses it runs on past the edge.
    centre = paths.centroid[0]
    longitudes = np.unwrap(points[:, 0], period=360)
    turns = np.round((longitudes[ends - paths.lengths] - centre) / 360)
    longitudes -= 360 * np.repeat(turns, paths.lengths)
    return np.split(np.column_stack([longitudes, points[:, 1]]), ends[:-1])


def draw_thin(ax: Axes, lines: list[Floats], colors: Floats) -> None:
    """Lines with one RGBA row each, the fainter the more there are. A lone point is a dot."""
    alpha = float(np.clip(12 / np.sqrt(len(lines)), 0.04, 0.7))
    ax.add_collection(
        LineCollection(lines, colors=colors, linewidths=0.7, alpha=alpha, rasterized=True)
    )
    lone = [index for index, line in enumerate(lines) if len(line) == 1]
    if lone:
        x, y = np.concatenate([lines[index] for index in lone]).T
        ax.scatter(x, y, s=4, c=colors[lone], linewidths=0)


def draw_bold(ax: Axes, line: Floats, color: Any, label: str | None = None) -> None:
    """A thick line from a dot at its start to an arrowhead at its end."""
    halo = [withStroke(linewidth=4.6, foreground="white")]
    ax.plot(*line.T, color=color, linewidth=2.6, path_effects=halo, label=label, zorder=3)
    ax.plot(*line[0], "o", color=color, markersize=7, markeredgecolor="white", zorder=4)
    # The last step alone may be jitter, so the heading comes from a longer stretch.
    from_end = np.linalg.norm(line - line[-1], axis=1)
    if from_end.max() > 0:
        behind = line[np.flatnonzero(from_end >= 0.05 * from_end.max())[-1]]
        arrow = {"arrowstyle": "-|>", "mutation_scale": 22, "fc": color, "ec": "white"}
        tail = line[-1] + 1e-3 * (behind - line[-1])
        arrow |= {"shrinkA": 0, "shrinkB": 0, "linewidth": 0.8}
        ax.annotate("", xy=tuple(line[-1]), xytext=tuple(tail), arrowprops=arrow, zorder=5)


def frame_paths(ax: Axes, paths: Trajectories) -> None:
    """Fit the view to what was drawn, and label the axes."""
    if paths.dimension > 1:
        frame_map(ax, geographic=paths.geographic)
    else:
        ax.autoscale_view()
        ax.set(xlabel="position", ylabel="value")
