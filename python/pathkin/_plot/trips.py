"""Drawing trips and their stops."""

import numpy as np
from matplotlib.axes import Axes

from pathkin._arrays import Floats
from pathkin._plot.paths import draw_thin, frame_paths, sample
from pathkin._plot.style import axes_or_new, cluster_colors
from pathkin._reference import Lines


def draw_trips(paths: Lines, stops: Floats, title: str, ax: Axes | None) -> Axes:
    """Each trip in a colour of its own, and each stop as a dot."""
    ax = axes_or_new(ax)
    shown = sample(paths, np.zeros(len(paths), np.intp))
    # A series is drawn against its positions, where a stop has no place.
    dots = stops if stops.shape[1] > 1 else stops[:0]
    both = paths[shown] + Lines(dots, np.ones(len(dots), np.intp), paths.reference)
    if len(both):
        *lines, flat_dots = np.split(both.flat(), np.cumsum(paths.lengths[shown]))
        if lines:
            draw_thin(ax, lines, cluster_colors(shown))
        ax.plot(*flat_dots.T, ".", markersize=3, color="black", zorder=3, rasterized=True)
    frame_paths(ax, paths)
    ax.set_title(title, loc="left")
    return ax
