"""The picture of a search."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from pathkin._arrays import Indices
from pathkin._plot.paths import draw_bold, draw_thin, flat_lines, frame_paths
from pathkin._plot.style import PALETTE, as_text, cluster_colors
from pathkin._trajectories import Trajectories

_MOST_IN_BACKGROUND = 2000


def draw_neighbors(
    paths: Trajectories, queries: Trajectories, found: list[Indices], ax: Axes
) -> None:
    """The first queries bold, with their neighbours in the same colour, over the rest in grey."""
    shown = queries[: len(PALETTE)]
    near = [paths[indices] for indices in found[: len(shown)]]
    rest = paths[:: len(paths) // _MOST_IN_BACKGROUND + 1]
    # Flattened together, all lie on one side of the map's seam.
    lines = iter(flat_lines(Trajectories([p for group in (*near, shown, rest) for p in group])))
    for color, group in zip(PALETTE, near, strict=False):
        for _ in range(len(group)):
            ax.plot(
                *next(lines).T, color=color, linewidth=1.1, marker=".", markersize=3, zorder=2.5
            )
    for color, id in zip(PALETTE, shown.ids, strict=False):
        draw_bold(ax, next(lines), color, as_text(id))
    # The view fits the queries and their neighbours, not the background.
    view = ax.dataLim.frozen()
    draw_thin(ax, list(lines), cluster_colors(np.full(len(rest), -1)))
    ax.dataLim.set(view)
    frame_paths(ax, paths)
    which = "" if len(shown) == len(queries) else f" of the first {len(shown)} queries"
    ax.set_title(f"Nearest paths{which} among {len(paths):,}", loc="left")
    ax.legend(title="query", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
