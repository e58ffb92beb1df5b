"""The results of clustering and of choosing k, each of which holds the other."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from pathkin import _core
from pathkin._arrays import Floats, Indices, as_floats
from pathkin._groups import Groups
from pathkin._items import ItemsLike, as_items
from pathkin._job import Progress, start_job
from pathkin._measures import DTW
from pathkin._palette import PALETTE
from pathkin._reference import Reference
from pathkin._trajectories import Trajectories
from pathkin._wording import count_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Exemplars(NamedTuple):
    """A new item takes the label of the nearest of these, if it is within that one's reach."""

    positions: Indices
    reaches: Floats
    items: ItemsLike


def for_crate(params: dict[str, Any]) -> dict[str, Any]:
    """A result's `params` as the crate's options."""
    return params | {"default_measure": params["measure"] == DTW()}


@dataclass(frozen=True, eq=False)
class Clustering(Groups):
    """A partition of n items into k clusters, with a typical member for each cluster.

    Attributes:
        labels: Each item's cluster, of shape `(n,)`. Clusters count from 0, and noise is -1.
        medoids: For each cluster, the position of the member that is nearest to the rest, of shape
            `(k,)`.
        distances: Each item's distance to the medoid of its cluster, of shape `(n,)`.
        ids: Each item's id, of shape `(n,)`.
        params: The method, the measure and their options.
        linkage: After agglomeration, the hierarchy that was cut, as SciPy's linkage matrix.
        choice: If k was chosen, the candidates, their scores and how well the best is supported.
        sample_size: If the clusters were searched for on a sample, its size.
    """

    _medoid_items: ItemsLike = field(default=None, repr=False)
    # What `predict` goes by, unless that is the medoids.
    _exemplars: Exemplars | None = field(default=None, repr=False, kw_only=True)
    linkage: Floats | None = field(default=None, kw_only=True)
    choice: KChoice | None = field(default=None, kw_only=True)
    sample_size: int | None = field(default=None, kw_only=True)

    @property
    def sampled(self) -> bool:
        """Whether the clusters were searched for on a sample."""
        return self.sample_size is not None

    @property
    def cost(self) -> float:
        """The sum of the distances to the medoids."""
        return float(np.nansum(self.distances))

    def predict(
        self, Y: ItemsLike, *, threads: int | None = None, progress: Progress = None
    ) -> Indices:
        """Find the cluster that each new item would be in.

        After k-medoids or a linkage, that is the nearest medoid's. After the other methods it is
        the nearest clustered item's, or -1 if DBSCAN or HDBSCAN would call it noise. New paths are
        resampled if the clustered ones were.

        Args:
            Y: The new items. After a precomputed matrix, it is their distances to the clustered
                items, of shape `(new, n)`.

        Returns:
            The labels, of shape `(len(Y),)`.
        """
        by_medoids = Exemplars(self.medoids, np.full(self.k, np.inf), self._medoid_items)
        positions, reaches, known = self._exemplars or by_medoids
        if known is None:
            columns = self._columns_of(Y, positions)
            nearest, distances = columns.argmin(axis=1), columns.min(axis=1)
        else:
            measure = self.params["measure"]
            new, old = (each._native for each in as_items(measure, Y, known))
            options = for_crate(self.params)
            with start_job(threads, progress) as job:
                nearest, distances = _core.nearest_known(new, old, measure._native, options, job)
        # As one expression, this takes the type checker over a minute.
        labels: Indices = self.labels[positions][nearest]
        labels[distances > reaches[nearest]] = -1
        return labels

    def _columns_of(self, distances: ItemsLike, items: Indices) -> Floats:
        matrix = np.asanyarray(distances)
        if matrix.ndim != 2 or matrix.shape[1] != len(self.labels):
            raise ValueError(
                f"this clustering is of a precomputed matrix, so predict needs the distances to "
                f"its items, of shape (new, {len(self.labels)}), not {matrix.shape}"
            )
        columns = as_floats(matrix[:, items], "a precomputed matrix")
        if not (columns >= 0).all():
            raise ValueError("a distance is negative or NaN")
        return columns

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the paths by cluster, with each medoid bold and an arrow at its end.

        After `by="shape"`, the shapes of each cluster lie on one another, in a place of their own.
        """
        from pathkin._plot.clusters import draw_clusters, draw_shapes

        draw = draw_shapes if self.params.get("by") == "shape" else draw_clusters
        is_weak = self.choice is not None and self.choice.support == "weak"
        title = self._headline() + " (weakly supported)" * is_weak
        return draw(self._compared_paths()._lines(), self.labels, self.medoids, title, ax)

    def _compared_paths(self) -> Trajectories:
        paths = self._given_paths()
        if self.params.get("by") != "shape":
            return paths
        with start_job(self._threads, False) as job:
            shapes = _core.prepare(paths._native, self.params, job)
        return Trajectories._wrap(shapes, paths.ids, Reference(), files=paths._files)

    @property
    def _prominent(self) -> Indices:
        # While there is a colour for each, clusters keep the ones that `plot` gives them.
        is_many = self.k > len(PALETTE)
        return np.argsort(-self.sizes, kind="stable") if is_many else np.arange(self.k)

    def _headline(self) -> str:
        return f"{count_of(len(self.labels), 'path')} in {count_of(self.k, 'cluster')}"

    def plot_dendrogram(self, ax: Axes | None = None) -> Axes:
        """Draw the top of the hierarchy and its cut, with clusters in the colours of `plot`."""
        from pathkin._plot.dendrogram import draw_dendrogram

        if self.linkage is None:
            raise ValueError("only agglomerative clustering has a dendrogram")
        method, threshold = self.params["method"], self.params["threshold"]
        return draw_dendrogram(self.linkage, self.labels, self.ids, method, threshold, ax)

    def __repr__(self) -> str:
        sizes = np.array2string(self.sizes, threshold=12, separator=", ", max_line_width=200)
        noise = np.count_nonzero(self.labels < 0)
        sizes += f" and {noise:,} as noise" if noise else ""
        return (
            f"<Clustering: {count_of(len(self.labels), 'item')} in {count_of(self.k, 'cluster')} "
            f"of sizes {sizes}, cost {self.cost:.6g}{self._remarks()}>"
        )

    def _remarks(self) -> str:
        sampled = f"; searched on a sample of {self.sample_size:,}" if self.sampled else ""
        return sampled + ("" if self.choice is None else f"; {self.choice._verdict()}")


type Criterion = Literal["eigengap", "parsimony", "silhouette", "kl", "scree"]
type Support = Literal["strong", "weak"]

CRITERION_NAMES = {
    "eigengap": "eigengap",
    "parsimony": "parsimony score",
    "silhouette": "mean silhouette",
    "kl": "Krzanowski-Lai index",
    "scree": "elbow of the scree curve",
}
RUNNERS_UP = 3


@dataclass(frozen=True, eq=False)
class KChoice:
    """Candidates for the number of clusters, and how each scored.

    Attributes:
        criterion: The name of the criterion that scored them.
        ranked: The candidates, best first.
        scores: Each candidate's score, in order of k. Higher is better.
        support: "strong" if the data plainly has that many groups. "weak" if other numbers fit
            about as well, or if none fits.
        scree: For each k from 1, the summed squared distances to the medoids. The eigengap leaves
            it empty.
        others: The scores by "kl" and "scree", best first, where the scree curve gives them too.
        clustering: The clusters for the best candidate: by `spectral` if that or the recipe made
            the choice, and otherwise by `kmedoids`.
    """

    criterion: Criterion
    ranked: list[int]
    scores: dict[int, float]
    support: Support
    scree: dict[int, float]
    others: dict[Criterion, dict[int, float]]
    clustering: Clustering = field(repr=False)

    @classmethod
    def _of(cls, criterion: Criterion, chosen: dict[str, Any], clustering: Clustering) -> KChoice:
        ks, scores = [k for k, _ in chosen["ranked"]], dict(sorted(chosen["ranked"]))
        scree = dict(enumerate(chosen["scree"], 1))
        others = {name: dict(ranked) for name, ranked in chosen["others"]}
        return cls(criterion, ks, scores, chosen["support"], scree, others, clustering)

    @property
    def k(self) -> int:
        """The best candidate."""
        return self.ranked[0]

    def to_frame(self, *, backend: str | None = None) -> Any:
        """Make a frame with a row for each candidate, best first, that has its `k` and `score`."""
        from pathkin._write import make_frame

        scores = [self.scores[k] for k in self.ranked]
        return make_frame({"k": np.array(self.ranked), "score": np.array(scores)}, backend)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the scores against k, with the best and the runners-up marked."""
        from pathkin._plot.choice import draw_scores

        best, criterion = self.ranked[: 1 + RUNNERS_UP], CRITERION_NAMES[self.criterion]
        return draw_scores(self.scores, best, criterion, self._summary(), ax)

    def _by(self, criterion: Criterion) -> KChoice:
        """The candidates as one of the `others` ranks them, for its picture."""
        scores = self.others[criterion]
        return replace(
            self, criterion=criterion, ranked=list(scores), scores=dict(sorted(scores.items()))
        )

    def plot_scree(self, ax: Axes | None = None) -> Axes:
        """Draw the summed squared distances to the medoids against k."""
        from pathkin._plot.choice import draw_scree

        if not self.scree:
            raise ValueError('there is no scree curve: use a criterion other than "eigengap"')
        return draw_scree(self.scree, self.k, ax)

    def _summary(self) -> str:
        if len(self.ranked) == 1:
            return f"k = {self.k}, the only candidate"
        others = ", ".join(map(str, self.ranked[1 : 1 + RUNNERS_UP]))
        by = CRITERION_NAMES[self.criterion]
        return f"k = {self.k} by the {by}; runners-up {others}"

    def _verdict(self) -> str:
        return f"{self._summary()}; the support is {self.support}"

    def _caution(self) -> str:
        """What to tell a reader who is about to rely on a weak choice."""
        if self.support == "strong":
            return ""
        finding = "that many groups, and another number may describe it as well"
        if self.k == 1:
            finding = "groups, but that does not show that it is all alike"
        return (
            f"The support for k = {self.k} is weak: the data does not fall plainly into {finding}."
        )

    def __repr__(self) -> str:
        sampled = "; scored on a sample" if self.clustering.sampled else ""
        return f"<KChoice: {self._verdict()}{sampled}>"
