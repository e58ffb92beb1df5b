"""`precision="single"` keeps its stated error wherever the paths lie."""

import numpy as np
import pathkin as pk
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import squareform

MEASURES = [pk.DTW(), pk.DTW(cost="squared", window=4, normalize=True), pk.DiscreteFrechet()]


def walks(count=60):
    random = np.random.default_rng(0)
    return [random.normal(size=(random.integers(1, 80), 2)).cumsum(axis=0) for _ in range(count)]


def errors(paths, measure):
    """Each pair's relative error, once all are checked against the bound."""
    exact, found = pk.pdist(paths, measure), pk.pdist(paths, measure, precision="single")
    lengths = np.array([len(path) for path in paths])
    steps = squareform(np.add.outer(lengths, lengths), checks=False)
    assert found.dtype == np.float64
    assert np.all(np.abs(found - exact) <= (1e-4 + 6e-8 * steps) * exact)
    return np.abs(found - exact)[exact > 0] / exact[exact > 0]


@pytest.mark.parametrize("measure", MEASURES, ids=str)
@pytest.mark.parametrize(
    ("offsets", "scale", "geographic"),
    [
        ([[0, 0]], 1, False),
        ([[5e5, 5e6]], 1, False),
        ([[0, 0], [1e12, -1e12]], 1, False),
        ([[116, 40], [-8.6, 41], [179.9999, -17]], 1e-5, True),
    ],
    ids=["origin", "UTM", "far groups", "three cities"],
)
def test_offsets_cost_no_digits(measure, offsets, scale, geographic):
    paths = [path * scale + offsets[i % len(offsets)] for i, path in enumerate(walks())]
    assert 1e-9 < errors(pk.Trajectories(paths, geographic=geographic), measure).max() < 5e-6


@pytest.mark.parametrize("measure", MEASURES, ids=str)
def test_what_single_precision_cannot_hold_is_computed_in_double(measure):
    path = walks()[0]
    near_copies = [path + gap for gap in (0, 0, 1e-12, 1e-8, 1e-4)]
    antipodes = [path * 1e-3, path * -1e-3 + [180, 0]]
    for paths in (
        near_copies,
        [path * 1e-60 for path in walks(9)],
        [path * 1e60 for path in walks(9)],
        pk.Trajectories(antipodes, geographic=True),
    ):
        assert errors(paths, measure).max() == 0


@pytest.mark.parametrize("name", ["porto-taxi", "pendigits"])
def test_real_paths(real_data, name):
    paths = pk.read(real_data / "trajectories" / f"{name}.csv.gz")[:200]
    assert np.median(errors(paths, pk.DTW())) < 1e-6


def test_a_distance_depends_only_on_its_pair(tmp_path):
    paths = walks(150)
    condensed = pk.pdist(paths, "dtw", precision="single", threads=1)
    on_disk = pk.pdist(paths, "dtw", precision="single", threads=3, out=tmp_path / "matrix.npy")
    assert_array_equal(on_disk, condensed)
    assert_array_equal(
        pk.cdist(paths, paths[:3], "dtw", precision="single"), squareform(condensed)[:, :3]
    )


@pytest.mark.parametrize("measure", [pk.LCSS(1), pk.ERP([0, 0]), pk.Hausdorff()], ids=str)
def test_other_measures_do_not_change(measure):
    assert errors(walks(9), measure).max() == 0


def test_the_command_line(command, tmp_path):
    paths, file, out = pk.Trajectories(walks(9)), tmp_path / "paths.csv", tmp_path / "matrix.npy"
    paths.save(file)
    status, _, error = command("matrix", file, "--measure=dtw", "--precision=single", "--out", out)
    assert status == 0, error
    assert_array_equal(np.load(out), pk.pdist(pk.read(file), "dtw", precision="single"))


def test_an_unknown_precision_is_refused():
    with pytest.raises(ValueError, match=r"precision.*double.*single"):
        pk.pdist(walks(2), "dtw", precision="float32")
