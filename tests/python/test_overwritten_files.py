"""Results outlive their files. Each case has a process of its own, since a fault would kill it."""

import subprocess
import sys

import pytest

START = """
import pathlib, numpy as np, pathkin as pk
points = np.random.default_rng(0).normal(size=(20_000, 2))
def overwrite(folder):
    for file in pathlib.Path(folder).iterdir():
        file.write_bytes(b"another file")
"""
TREE = """
items = {}
pk.VPTree(items, "{}").save("tree")
tree = pk.VPTree.load("tree")
before = tree.query(items[-9:], k=3)
overwrite(".")
assert np.array_equal(before, tree.query(items[-9:], k=3))
"""
HIERARCHY = """
made = pk.cluster_stream(points, out="H")
loaded = pk.Hierarchy.load("H")
labels, centers = np.array(made.labels()), np.array(made.levels[0].centers)
overwrite("H")
for each in made, loaded:
    assert np.array_equal(each.labels(), labels) and np.array_equal(each.levels[0].centers, centers)
    assert len(each.reduce(5)) == 5
"""
CASES = {
    "tree of paths": TREE.format("points.reshape(-1, 10, 2)", "discrete_frechet"),
    "tree of words": TREE.format("[str(x) for x in points[:5000, 0]]", "edit"),
    "hierarchy": HIERARCHY,
}


@pytest.mark.parametrize("case", CASES)
def test_overwriting_a_loaded_file_has_no_effect(case, tmp_path):
    subprocess.run([sys.executable, "-c", START + CASES[case]], cwd=tmp_path, check=True)
