import io

import numpy as np
import pathkin as pk
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from pathkin._plot.style import PALETTE

SERIES = [[0], [1], [5], [12]]


@pytest.fixture
def ax():
    figure = Figure(dpi=30)
    yield figure.add_subplot()
    figure.savefig(io.BytesIO())


def test_a_few_paths_are_named_as_they_are(ax):
    paths = pk.Trajectories([[[0, 0], [1, 2]], [[3, 3]]], ids=["$\\nosuch$", "_b"])
    assert paths.plot(ax) is ax
    assert len(ax.get_legend().get_texts()) == 2
    assert ax.lines[0].get_xydata().tolist() == [[0, 0], [1, 2]]


def test_no_paths(ax):
    assert pk.Trajectories([]).plot(ax).get_title("left") == "0 paths"


def test_a_sample_says_so_and_keeps_small_clusters(ax):
    points = np.random.default_rng(0).random((4000, 150, 2)) / 100
    labels = (np.arange(4000) < 3).astype(np.intp)
    paths = pk.Trajectories(points + labels[:, None, None])
    pk.Clustering(labels, np.array([3, 0]), np.zeros(4000), paths.ids, {}, paths).plot(ax)
    drawn = [line.vertices[0, 0] >= 1 for line in ax.collections[0].get_paths()]
    assert (sum(drawn), len(drawn)) == (3, pytest.approx(2000, abs=5))
    assert ax.get_title("left").endswith(f"; {len(drawn):,} drawn")
    ax.clear()


@pytest.mark.parametrize(
    ("cut", "height"),
    [({"k": 2}, 7.25), ({"threshold": 2}, 2), ({"k": 4}, 0.5), ({"k": 1}, 10.5)],
)
def test_a_dendrogram_shows_its_cut_and_clusters(ax, cut, height):
    found = pk.agglomerative(SERIES, "euclidean", **cut)
    assert np.array_equal(found.linkage, pk.linkage(SERIES, "euclidean"))
    found.plot_dendrogram(ax)
    assert ax.lines[-1].get_ydata()[0] == pytest.approx(height)
    leaves = [int(label.get_text()) for label in ax.get_xticklabels()]
    colors = [to_hex(color).upper() for color in ax.collections[-1].get_facecolors()]
    assert colors == [PALETTE[label] for label in found.labels[leaves]]


def test_a_deep_dendrogram_is_folded(ax):
    chain = np.cumsum(np.arange(3000.0))[:, None, None]
    pk.cluster(chain, k=3, method="single", points=None).plot_dendrogram(ax)
    assert "2,961" in [label.get_text() for label in ax.get_xticklabels()]
    with pytest.raises(ValueError, match="only agglomerative"):
        pk.kmedoids(SERIES, "euclidean", k=2).plot_dendrogram(ax)
