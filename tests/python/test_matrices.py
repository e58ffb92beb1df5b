import numpy as np
import pathkin as pk
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance as scipy


def test_the_order_is_scipys(walks):
    cube = np.random.default_rng(0).normal(size=(600, 7, 2))
    assert_allclose(pk.pdist(cube, "euclidean"), scipy.pdist(cube.reshape(600, -1)), rtol=1e-13)
    T = walks(600)
    assert_array_equal(scipy.squareform(pk.pdist(T, "dtw")), pk.cdist(T, T, "dtw"))


def test_few_items_give_empty_matrices(walks):
    assert pk.pdist([], "dtw").shape == pk.pdist(walks(1), "dtw").shape == (0,)
    assert pk.cdist([], walks(3), "dtw").shape == (0, 3)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_file_holds_what_memory_would(walks, tmp_path, dtype):
    T, file = walks(100), tmp_path / "d.npy"
    mapped = pk.pdist(T, "dtw", dtype=dtype, out=file)
    assert (mapped.dtype, mapped.flags.writeable) == (dtype, False)
    assert_array_equal(np.load(file), pk.pdist(T, "dtw").astype(dtype))
    assert_array_equal(pk.cdist(T, T[:3], "dtw", out=file), pk.cdist(T, T[:3], "dtw"))
    assert [path.name for path in tmp_path.iterdir()] == ["d.npy"]


def test_a_failure_keeps_the_earlier_file(tmp_path):
    file = tmp_path / "d.npy"
    file.write_bytes(b"earlier")
    with pytest.raises(ValueError, match="float32"):
        pk.pdist([[0.0], [1e50]], "dtw", dtype="float32", out=file)
    with pytest.raises(ValueError, match="path 1"):
        pk.pdist([[0.0], [np.nan]], "dtw", out=file)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_a_matrix_too_large_is_refused_with_its_size_and_the_way_out():
    with pytest.raises(MemoryError, match=r"16.0 TB.*float32.*out"):
        pk.pdist([""] * 2_000_000, "edit")
