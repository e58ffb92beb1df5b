"""The result of choosing k."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pathkin._clustering import Clustering

Criterion: TypeAlias = Literal["eigengap", "silhouette", "kl", "scree"]

CRITERION_NAMES = {
    "eigengap": "eigengap",
    "silhouette": "mean silhouette",
    "kl": "Krzanowski-Lai index",
    "scree": "elbow of the scree curve",
}
RUNNERS_UP = 3


@dataclass(frozen=True, eq=False)
class KChoice:
    """Candidates for the number of clusters, and how each scored.

    Attributes:
        criterion: What scored them.
        ranked: The candidates, best first.
        scores: Each candidate's score, in order of k. Higher is better.
        scree: For each k from 1, the summed squared distances to the medoids. The eigengap
            leaves it empty.
        clustering: What `kmedoids` gives for the best candidate.
    """

    criterion: Criterion
    ranked: list[int]
    scores: dict[int, float]
    scree: dict[int, float]
    clustering: Clustering = field(repr=False)

    @classmethod
    def _of(
        cls,
        criterion: Criterion,
        ranked: list[tuple[int, float]],
        scree: list[float],
        clustering: Clustering,
    ) -> KChoice:
        ks = [k for k, _ in ranked]
        return cls(criterion, ks, dict(sorted(ranked)), dict(enumerate(scree, 1)), clustering)

    @property
    def k(self) -> int:
        """The best candidate."""
        return self.ranked[0]

    def to_frame(self, *, backend: str | None = None) -> Any:
        """One row a candidate, best first: `k` and `score`."""
        from pathkin._write import make_frame

        scores = [self.scores[k] for k in self.ranked]
        return make_frame({"k": np.array(self.ranked), "score": np.array(scores)}, backend)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the scores against k, with the best and the runners-up marked."""
        from pathkin._plot.choice import draw_scores

        best, criterion = self.ranked[: 1 + RUNNERS_UP], CRITERION_NAMES[self.criterion]
        return draw_scores(self.scores, best, criterion, self._summary(), ax)

    def plot_scree(self, ax: Axes | None = None) -> Axes:
        """Draw the summed squared distances to the medoids against k."""
        from pathkin._plot.choice import draw_scree

        if not self.scree:
            raise ValueError('there is no scree curve: use "kl", "scree" or "silhouette"')
        return draw_scree(self.scree, self.k, ax)

    def _summary(self) -> str:
        if len(self.ranked) == 1:
            return f"k = {self.k}, the only candidate"
        others = ", ".join(map(str, self.ranked[1 : 1 + RUNNERS_UP]))
        return f"k = {self.k} by the {CRITERION_NAMES[self.criterion]}; runners-up {others}"

    def __repr__(self) -> str:
        sampled = "; scored on a sample" if self.clustering.sampled else ""
        return f"<KChoice: {self._summary()}{sampled}>"
