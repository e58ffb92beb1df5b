"""Drawing trips and their stops."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from pathkin._arrays import Floats
from pathkin._plot.paths import draw_thin, flat_lines, frame_paths, sample
from pathkin._plot.style import axes_or_new, cluster_colors
from pathkin._reference import Lines
from pathkin._wording import count_of


def draw_trips(paths: Lines, stops: Floats, ax: Axes | None) -> Axes:
    ax = axes_or_new(ax)
    shown = sample(paths, np.zeros(len(paths), np.intp))
    if len(shown):
        draw_thin(ax, flat_lines(paths[shown]), cluster_colors(shown))
    if paths.dimension > 1:
        x, y = stops[:, :2].T
        if paths.geographic and len(paths):
            x = x - 360 * np.round((x - paths.centroid[0]) / 360)
        ax.scatter(x, y, s=5, c="black", linewidths=0, zorder=3, rasterized=True)
    frame_paths(ax, paths)
    ax.set_title(f"{count_of(len(paths), 'trip')} and {count_of(len(stops), 'stop')}", loc="left")
    return ax
