import io
from xml.etree import ElementTree

import numpy as np
import pathkin as pk
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from pathkin._palette import PALETTE
from pathkin._plot.paths import draw_bold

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


def test_an_arrowhead_covers_the_end_of_its_line():
    figure = Figure(figsize=(2, 1), dpi=288)
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, 144), ylim=(-36, 36), frameon=False)
    draw_bold(ax, np.array([[20.0, 0], [100, 0]]), "black")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    widths = (np.asarray(canvas.buffer_rgba())[10:-10, 200:-10, 0] < 128).sum(axis=0)
    line, head = widths[0], widths[widths.argmax() :]
    assert widths[200] > line
    assert (np.diff(head) <= 0).all()


def test_streams_and_facilities(ax):
    points = np.random.default_rng(0).random((500, 3)) * [1, 0.1, 2]
    hierarchy = pk.cluster_stream(points)
    drawn = hierarchy.plot(ax).collections[0].get_offsets()
    assert sorted(drawn.tolist()) == sorted(hierarchy.levels[0].centers[:, [0, 2]].tolist())
    assert hierarchy.plot(ax, level=-1).get_title("left") == "1 centre"
    found = pk.facility_location(points[:, :1])
    rings = found.plot(ax).collections[-1].get_offsets()
    assert rings[:, 0].tolist() == points[found.indices, 0].tolist()
    assert repr(found).startswith(f"<Facilities: {len(rings)} for 500 points")


def test_the_stages_of_traclus(ax):
    segments = pk.partition([[[0, 0], [90, 0], [90, 90]], [[0, 5], [80, 5]]])
    assert len(segments.plot(ax).collections[0].get_paths()) == len(segments) > 0
    curve = segments.entropy([1, 10, 100])
    assert curve.plot(ax).lines[0].get_ydata().tolist() == curve.entropy.tolist()


def test_odd_ids_and_tokens_leave_an_svg_valid():
    figure, svg = Figure(), io.BytesIO()
    left, right = figure.subplots(2)
    odd = ["a\0\v", r"$\bad{$"]
    pk.Trajectories([[0], [1]], ids=odd).plot(left)
    pk.align(odd, odd, "edit").plot(right)
    figure.savefig(svg, format="svg")
    assert ElementTree.fromstring(svg.getvalue()).tag.endswith("svg")
