import dataclasses
import pickle
import subprocess
import sys

import numpy as np
import pathkin as pk
import pytest
from matplotlib.figure import Figure

A = [(0, 0), (1, 0), (9, 9), (2, 0)]
B = [(0, 0), (1, 0), (2, 0)]
SKIPPING = [[0, 0], [1, 1], [2, -1], [3, 2]]


@pytest.mark.parametrize(
    ("a", "b", "measure", "pairs"),
    [
        (A, B, "dtw", [[0, 0], [1, 1], [2, 2], [3, 2]]),
        (A, B, "discrete_frechet", [[0, 0], [1, 1], [2, 2], [3, 2]]),
        (A, B, pk.LCSS(0.5), SKIPPING),
        (A, B, pk.EDR(0.5), SKIPPING),
        (A, B, pk.ERP((9, 8)), SKIPPING),
        ("cart", "cat", "edit", SKIPPING),
        ("cat", "cut", "edit", [[0, 0], [1, 1], [2, 2]]),
        ("cat", "cut", pk.LCSS(0), [[0, 0], [1, -1], [-1, 1], [2, 2]]),
        ("", "ab", "edit", [[-1, 0], [-1, 1]]),
        ("", "", "edit", []),
    ],
)
def test_known_alignments_and_their_pictures(a, b, measure, pairs):
    alignment = pickle.loads(pickle.dumps(pk.align(a, b, measure)))
    assert alignment.pairs.tolist() == pairs
    assert alignment.distance == pk.distance(a, b, measure)
    ax = alignment.plot(Figure().add_subplot())
    assert len(ax.collections[-1].get_segments()) == sum(-1 not in pair for pair in pairs)
    assert f"{sum(-1 in pair for pair in pairs)} gaps" in repr(alignment)


def test_an_alignment_is_a_plain_value():
    assert dataclasses.asdict(pk.align(A, B, "dtw"))["distance"] == pk.distance(A, B, "dtw")


def test_geographic_paths_align_in_metres():
    T = pk.Trajectories(
        [[(179.5, 0), (-179.5, 0)], [(179.5, 0), (180, 0), (-179.5, 0)]], geographic=True
    )
    assert pk.align(T[0], T[1], "dtw").distance == pytest.approx(111_195.08 / 2, abs=0.01)


@pytest.mark.parametrize("measure", ["euclidean", "frechet", "hausdorff", "sspd"])
def test_other_measures_are_refused(measure):
    with pytest.raises(ValueError, match="have an alignment"):
        pk.align(B, B, measure)


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's figure for peak memory")
def test_long_paths_align_in_little_memory():
    program = """
import numpy as np, pathkin as pk
a, b = np.random.default_rng(0).normal(size=(2, 50_000, 2)).cumsum(axis=1)
alignment = pk.align(a, b, "dtw")
i, j = alignment.pairs.T
print(np.linalg.norm(a[i] - b[j], axis=1).sum() / alignment.distance)
print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""
    ratio, kilobytes = subprocess.check_output([sys.executable, "-c", program]).split()
    assert np.isclose(float(ratio), 1, rtol=1e-10)
    assert int(kilobytes) < 100_000
