"""The picture of a clustering."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from pathkin._arrays import Indices
from pathkin._palette import PALETTE
from pathkin._plot.paths import draw_bold, draw_thin, flat_lines, frame_paths, sample
from pathkin._plot.style import axes_or_new, cluster_colors
from pathkin._reference import Lines

# More bold lines than this would hide the paths, so only the largest clusters get one.
_MOST_MEDOIDS = 60


def draw_clusters(paths: Lines, labels: Indices, medoids: Indices, ax: Axes | None) -> Axes:
    """Paths by colour, with the medoids bold."""
    ax = axes_or_new(ax)
    sizes = np.bincount(labels[labels >= 0], minlength=len(medoids))
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_MEDOIDS])
    thin = sample(paths, labels)
    # Noise goes under the clusters.
    thin = thin[np.argsort(labels[thin] >= 0, kind="stable")]
    lines = flat_lines(paths[np.concatenate([thin, medoids[shown]])])
    draw_thin(ax, lines[: len(thin)], cluster_colors(labels[thin]))
    for label, line, color in zip(shown, lines[len(thin) :], cluster_colors(shown), strict=True):
        draw_bold(ax, line, color, f"{label} ({sizes[label]:,})")
    frame_paths(ax, paths)
    title = f"{len(paths):,} paths in {len(medoids):,} clusters"
    if len(shown) < len(medoids):
        title += f"; medoids of the {len(shown)} largest"
    if len(thin) < len(paths):
        title += f"; {len(thin):,} drawn"
    ax.set_title(title, loc="left")
    if 0 < len(medoids) <= len(PALETTE):
        ax.legend(title="cluster (paths)", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax
