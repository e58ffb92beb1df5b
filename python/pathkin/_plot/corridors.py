"""The picture of what TRACLUS found."""

import numpy as np
from matplotlib.axes import Axes

from pathkin._arrays import AnyArray, Floats, Indices
from pathkin._palette import PALETTE
from pathkin._plot.paths import draw_bold, draw_thin, flat_lines
from pathkin._plot.style import axes_or_new, cluster_colors, frame_map
from pathkin._reference import Lines
from pathkin._wording import count_of

# More than these would hide each other, and take long to draw.
_MOST_ARROWS = 60
_MOST_SEGMENTS = 100_000


def draw_corridors(
    segments: Lines,
    labels: Indices,
    representatives: Lines,
    support: Indices,
    title: str,
    ax: Axes | None,
) -> Axes:
    """Segments by colour, over the noise in grey, with the representatives bold."""
    ax = axes_or_new(ax)
    sizes = np.bincount(labels[labels >= 0], minlength=len(representatives))
    arrows = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_ARROWS])
    if len(arrows) < len(representatives):
        title += f"; arrows for the {len(arrows)} largest"
    shown = np.random.default_rng(0).permutation(len(labels))[:_MOST_SEGMENTS]
    if len(shown) < len(labels):
        title += f"; {len(shown):,} drawn"
    if len(shown):
        shown = shown[np.argsort(labels[shown] >= 0, kind="stable")]
        lines = flat_lines(representatives[arrows] + segments[shown])
        bold, thin = lines[: len(arrows)], lines[len(arrows) :]
        draw_thin(ax, thin, cluster_colors(labels[shown]))
        for label, line, color in zip(arrows, bold, cluster_colors(arrows), strict=True):
            draw_bold(ax, line, color, f"{label} ({support[label]:,})")
        _look_at(ax, np.concatenate(thin), np.repeat(labels[shown] >= 0, 2), bold)
    frame_map(ax, geographic=segments.reference.in_degrees)
    ax.set_title(title, loc="left")
    if 0 < len(arrows) <= len(PALETTE):
        ax.legend(title="cluster (paths)", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def draw_segments(segments: Lines, ax: Axes | None) -> Axes:
    """Neighbouring segments differ in colour, so that the cuts show."""
    ax = axes_or_new(ax)
    shown = np.random.default_rng(0).permutation(len(segments))[:_MOST_SEGMENTS]
    if len(shown):
        draw_thin(ax, flat_lines(segments[shown]), cluster_colors(shown % 2))
    frame_map(ax, geographic=segments.reference.in_degrees)
    title = count_of(len(segments), "segment")
    ax.set_title(title + f"; {len(shown):,} drawn" * (len(shown) < len(segments)), loc="left")
    return ax


def draw_entropy(eps: Floats, entropy: Floats, ax: Axes | None) -> Axes:
    """The entropy against `eps`."""
    ax = axes_or_new(ax)
    ax.plot(eps, entropy, "o-", color=PALETTE[0], markersize=4)
    ax.set(xlabel="eps", ylabel="entropy of neighbourhood sizes (bits)")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _look_at(ax: Axes, ends: Floats, is_clustered: AnyArray, bold: list[Floats]) -> None:
    """Keep the clusters' bulk and every arrow in view, so that far noise does not shrink them."""
    low, high = np.quantile(
        ends[is_clustered] if is_clustered.any() else ends, [0.02, 0.98], axis=0
    )
    margin = 0.15 * (high - low).max()
    near = ends[((ends >= low - margin) & (ends <= high + margin)).all(axis=1)]
    ax.ignore_existing_data_limits = True
    ax.update_datalim(np.concatenate([near, *bold]))
