import pickle
from datetime import date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pathkin as pk
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading_helpers import NOON

from_frame = pk.Trajectories.from_frame
LONG_ID = 1372636858620000589


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "arrow"])
def frame(request):
    return request.param


@pytest.mark.parametrize("ids", [[LONG_ID + 1, LONG_ID], ["007", "7"], ["2", "1"], [2.5, 1.5]])
def test_ids_are_kept_exactly(frame, ids):
    paths = from_frame(frame({"ID": ids * 2, "Lat": [1, 2, 3, 4], "Lon": [5, 6, 7, 8]}))
    assert paths.ids.tolist() == ids
    assert paths.geographic
    assert np.asarray(paths[0]).tolist() == [[5, 1], [7, 3]]


def test_a_null_does_not_turn_ids_into_floats():
    table = pa.table({"id": [LONG_ID, None, LONG_ID], "x": [1, None, 2], "y": [1, 1, 2]})
    for df in (table, pl.from_arrow(table), table.to_pandas(types_mapper=pd.ArrowDtype)):
        with pytest.warns(UserWarning, match="1 row with no position") as caught:
            assert from_frame(df).ids.tolist() == [LONG_ID]
        assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="rounded"):
        from_frame(table.to_pandas())


@pytest.mark.parametrize(
    ("time", "seconds"),
    [
        (datetime(2024, 1, 31, 12), NOON),
        (datetime(2024, 1, 31, 14, tzinfo=timezone(timedelta(hours=2))), NOON),
        (date(2024, 1, 31), NOON - 43_200),
        (timedelta(minutes=1), 60),
        ("31/01/2024 12:00", NOON),
        ("2024-01-31T12:00:00.5Z", NOON + 0.5),
        (3, 3),
    ],
)
def test_kinds_of_time(frame, time, seconds):
    assert from_frame(frame({"t": [time], "x": [0], "y": ["1.5"]})).times[0].tolist() == [seconds]


def test_refusals(frame):
    for columns, message in [
        ({"id": [1, 2], "x": [0, 1], "y": [0, 1]}, "row number"),
        ({"id": ["a", None], "x": [0, 1], "y": [0, 1]}, "row 2 has a position but no id"),
        ({"t": [datetime(2024, 1, 1), None], "x": [0, 1], "y": [0, 1]}, "no time"),
        ({"t": ["01/02/2024"], "x": [0], "y": [0]}, "month first"),
        ({"x": ["far"], "y": [0]}, "'far'"),
        ({"who": list("abab"), "x": [0] * 4, "y": [0] * 4}, "'who' could be one"),
        ({"id": [], "x": [], "y": []}, "no row"),
    ]:
        with pytest.raises(ValueError, match=message):
            from_frame(frame(columns))
    with pytest.raises(TypeError, match="not list"):
        from_frame([[1, 2]])


def test_pandas_index_categories_and_numbered_columns():
    times = pd.to_datetime([NOON + 1, NOON], unit="s")
    df = pd.DataFrame({"id": pd.Categorical(["a", "a"]), "t": times, "x": [1, 2], "y": [3, 4]})
    for indexed in (df.set_index(["id", "t"]), df.set_index("t").rename_axis(None)):
        paths = from_frame(indexed)
        assert (paths.ids.tolist(), paths.points.tolist()) == (["a"], [[2, 4], [1, 3]])
    assert from_frame(pd.DataFrame([[5, 1, 2]]), id=0, x=1, y=2).ids.tolist() == [5]


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_round_trip(backend):
    paths = pk.Trajectories([[[5400000.01, 2], [5400000.02, 4]]], times=[[0, 0.5]], ids=["007"])
    again = from_frame(paths.to_frame(backend=backend))
    assert (again.ids.tolist(), again.times[0].tolist()) == (["007"], [0, 0.5])
    assert again.points.tolist() == paths.points.tolist()


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 5)), min_size=1), st.booleans())
def test_grouping_matches_a_dictionary(rows, spread):
    ids = [id * 10**18 if spread else id for id, _ in rows]
    times, places = [t for _, t in rows], range(len(rows))
    expected = {id: [] for id in ids}
    for row in sorted(places, key=times.__getitem__):
        expected[ids[row]].append(row)
    paths = from_frame(pl.DataFrame({"id": ids, "t": times, "x": places, "y": places}), id="id")
    assert [(p.id, np.asarray(p)[:, 0].tolist()) for p in paths] == list(expected.items())


def test_a_saved_tree_keeps_the_reference_system(tmp_path):
    lines = pytest.importorskip("geopandas").GeoSeries.from_wkt(["LINESTRING (0 0, 5 5)"], crs=3763)
    tree = pk.VPTree(lines, "discrete_frechet")
    tree.save(tmp_path / "index")
    for copy in (pk.VPTree.load(tmp_path / "index"), pickle.loads(pickle.dumps(tree))):
        assert copy.paths.crs == "EPSG:3763"
