import pickle

import numpy as np
import pathkin as pk
import pytest
from numpy.testing import assert_allclose, assert_array_equal

CORNER = [(0, 0), (2, 0), (2, 2)]


@pytest.fixture
def T():
    paths = [CORNER, [(5, 5)], [(1, 1), (3, 3)]]
    return pk.Trajectories(paths, times=[[0, 1, 4], [7], [9, 8]], ids=["007", "b", 2**70])


def test_a_path_is_a_read_only_array_with_its_id_and_times(T):
    assert (len(T), T.dimension, T.lengths.tolist()) == (3, 2, [3, 1, 2])
    assert (T[-1].id, T[-1].times.tolist(), T[-1].tolist()) == (2**70, [8, 9], [[3, 3], [1, 1]])
    with pytest.raises(ValueError, match="read-only"):
        T[0][0, 0] = 1
    with pytest.raises(IndexError):
        T[3]


@pytest.mark.parametrize("key", [slice(None, None, 2), [0, 2], np.array([True, False, True])])
def test_selections_keep_ids_and_times(T, key):
    assert T[key].ids.tolist() == ["007", 2**70]
    assert T[key].times[1].tolist() == [8, 9]


def test_pickling_keeps_everything(T):
    copy = pickle.loads(pickle.dumps(T))
    assert copy.to_frame().equals(T.to_frame())
    path = pickle.loads(pickle.dumps(pk.Trajectories([CORNER], geographic=True)[0]))
    assert path.geographic


def test_a_block_of_another_type_is_converted_whole():
    block = np.arange(3000 * 400, dtype=np.float32).reshape(3000, 200, 2)
    T = pk.Trajectories(block, times=np.tile(np.arange(200)[::-1], (3000, 1)))
    assert_array_equal(T.points, block[:, ::-1].reshape(-1, 2))


def test_errors_name_the_id():
    with pytest.raises(ValueError, match=r"path 1 \(id 'b'\), point 0"):
        pk.Trajectories([CORNER, [(np.nan, 0)]], ids="ab")
    with pytest.raises(ValueError, match="swapped"):
        pk.Trajectories([[(41, 140)]], geographic=True)


def test_resampling(T):
    by_length, by_time = (pk.resample(T, 5, by=by) for by in ("length", "time"))
    assert_allclose(by_length[0], [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2)])
    assert_allclose(by_time[0], [(0, 0), (2, 0), (2, 2 / 3), (2, 4 / 3), (2, 2)])
    assert_array_equal(by_length[1], [(5, 5)] * 5)
    assert_array_equal(by_length.ids, T.ids)
    with pytest.raises(ValueError, match="no times"):
        pk.resample([CORNER], 5, by="time")


def test_the_sphere_has_no_seam():
    T = pk.Trajectories([[(179, 0), (-179, 0)]], geographic=True)
    assert abs(pk.resample(T, 3)[0][1, 0]) == pytest.approx(180)
    assert abs(T.centroid[0]) == pytest.approx(180)


def test_symbols_are_the_cells_visited():
    paths = [[(0.1, 0.1), (0.2, 0.3), (1.5, 0.1)], [(0.9, 0.9), (1.1, 0.5), (1.5, 1.5)]]
    symbols = pk.symbolize(paths, cell=1)
    assert symbols == [[(0, 0), (1, 0)], [(0, 0), (1, 0), (1, 1)]]
    assert pk.pdist(symbols, "edit")[0] == 1
