"""Tables that resemble each other, and yet must be read differently."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pathkin as pk
import polars as pl
import pyarrow as pa
import pytest
from reading_helpers import NOON

from_frame = pk.Trajectories.from_frame
EAST = {"lon": [8.1, 8.2, 8.3, 8.4], "lat": [47.5] * 4}
pytestmark = pytest.mark.filterwarnings("ignore:kept the order")


def along_x(count):
    return {"x": list(range(count)), "y": [0] * count}


@pytest.mark.parametrize(
    ("columns", "ids"),
    [
        ({"flight_id": ["f"] * 4, "track": [90, 90, 91, 91]}, ["f"]),
        ({"mmsi": [7] * 4, "track": [0, 0, 1, 1]}, [7]),
        ({"bird_id": ["b"] * 4, "track": [90, 90, 91, 91]}, ["b"]),
        ({"track": [101, 101, 102, 102], "t": [0, 1, 0, 1], "speed": [1] * 4}, [101, 102]),
        ({"trip": [1.1, 1.1, 1.25, 1.25]}, ["1.1", "1.25"]),
        ({"id": [7] * 4, "trip": [0.0, 0.4, 0.9, 0.9]}, [7]),
    ],
)
def test_a_heading_or_a_mileage_is_no_id(read, columns, ids):
    assert list(map(str, read(columns | EAST).ids)) == list(map(str, ids))


def test_long_tracks_of_one_user_are_ids(read):
    columns = {"user_id": [7] * 60, "track": [101] * 30 + [102] * 30}
    assert read(columns | along_x(60)).ids.tolist() == [101, 102]


def test_the_first_rows_may_be_in_several_files(save):
    rows = ["f,0,0,0\nf,1,1,0\n", "f,359,2,0\nf,359,3,0\n"]
    files = [save(f"id,track,x,y\n{text}", f"{n}.csv") for n, text in enumerate(rows)]
    assert pk.read(files, per_file=False).ids.tolist() == ["f"]


@pytest.mark.parametrize("mover", ["user", "driver_id", "participant"])
def test_one_trip_of_two_movers_is_refused(read, mover):
    with pytest.raises(ValueError, match=f"more than one '{mover}'"):
        read({mover: list("aabb"), "trip": [1] * 4} | EAST)


def test_columns_that_change_only_after_the_first_rows(read):
    start = {"id": [1] * 1200, "lon": np.linspace(8, 9, 1200), "lat": [47.5] * 1200}
    with pytest.warns(UserWarning, match="not visible"):
        assert read(start | {"visible": [1] * 1199 + [0]}).lengths.tolist() == [1199]
    with pytest.raises(ValueError, match="more than one 'trip_id'"):
        read(start | {"trip_id": [1] * 1100 + [2] * 100})
    assert read(start | {"timestamp": [NOON] * 1199 + [NOON + 1]}).durations.tolist() == [1]


@pytest.mark.parametrize("t", [[0, 0, 1, 1], [0, 1, 2, 3]])
def test_going_back_and_forth_is_no_zigzag(read, t):
    for rows in ([0, 1, 2, 3], [0, 2, 1, 3])[: 1 + t[1]]:
        columns = {"t": np.array(t)[rows], "x": np.array([0, 10, 0, 10])[rows], "y": [0] * 4}
        assert read({"trip": [1] * 4} | columns).points[:, 0].tolist() == [0, 10, 0, 10]


def test_a_named_id_that_zigzags(read):
    columns = {"bus": [1] * 6, "t": [1, 2, 3] * 2, "x": [0, 1, 2, 900, 901, 902], "y": [0] * 6}
    with pytest.raises(ValueError, match=r"zigzags.*--no-t"):
        read(columns, id="bus")
    others = {"bus": [2, 2], "t": [1, 2], "x": [0, 1], "y": [0, 0]}
    with pytest.warns(UserWarning, match="1 id may stand for several"):
        assert len(read({name: columns[name] + others[name] for name in columns}, id="bus")) == 2


@pytest.mark.parametrize(
    "t",
    [
        [100, 101, 102, 103, 104, 0, 1, 2, 3, 4],
        [NOON, NOON + 1, 0, NOON + 3, NOON + 4],
        [NOON + minutes * 60 for minutes in (-10, 20, 50, -640, -610)],
    ],
    ids=["a counter is reset", "a clock is unset", "a clock has 12 hours"],
)
def test_a_faulty_clock_scrambles_nothing(read, t):
    paths = read({"id": [1] * len(t), "t": t} | along_x(len(t)))
    assert paths.points[:, 0].tolist() == list(range(len(t)))


@pytest.mark.parametrize(
    ("name", "days", "second_day"),
    [
        ("Datum", ["13.01.2024", "14.01.2024"], True),
        ("doy", [13, 14], True),
        ("validated", [0, 1], False),
        ("birthdate", ["1/2/1990", "2/2/1990"], False),
    ],
)
def test_which_dates_belong_to_a_clock(read, name, days, second_day):
    paths = read({"id": [1, 1], name: days, "time": ["10:00:00", "11:00:00"]} | along_x(2))
    assert paths.durations.tolist() == [3600 + 86_400 * second_day]


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("20240131T120000Z", None),
        ("Wed Jan 31 12:00:00 UTC 2024", "%a %b %d %H:%M:%S %Z %Y"),
        ("Wed Jan 31 14:00:00 +02:00 2024", "%a %b %d %H:%M:%S %z %Y"),
        ("[31/Jan/2024:07:00:00 -0500]", "[%d/%b/%Y:%H:%M:%S %z]"),
    ],
)
def test_more_spellings_of_noon(read, text, format):
    assert read({"t": [text]} | along_x(1), time_format=format).times[0].tolist() == [NOON]


def test_swapped_axes_name_the_fix(read):
    columns = {"lat": [116.3, 116.4], "lon": [39.9, 39.9]}
    with pytest.raises(ValueError, match=r"latitude 116.3.*swapped.*--lon"):
        read(columns)
    assert read(columns, lon="lat", lat="lon").points[0].tolist() == [116.3, 39.9]


def test_a_drawn_line_may_start_at_the_origin(read):
    assert read({"lon": [0, 90], "lat": [0, 0]}).lengths.tolist() == [2]


def test_no_break_spaces_in_parts_and_at_either_end(read):
    columns = {"u": ["a\xa0", "\xa0a"], "v": [1, 1]} | along_x(2)
    assert len(read(columns, id="u")) == len(read(columns, id=["u", "v"])) == 1


@pytest.mark.parametrize(
    "other",
    [
        pa.array([{"a": 1}] * 2),
        pa.array([[1.0, 2.0]] * 2, pa.list_(pa.float32(), 2)),
        pa.array([2**62] * 2, pa.timestamp("us", "UTC")),
        pa.array([datetime(9999, 12, 31, 23, tzinfo=UTC)] * 2, pa.timestamp("us", "Asia/Tokyo")),
    ],
)
def test_no_other_column_stops_a_read(other):
    table = pa.table({"id": [1, 1], "other": other} | along_x(2))
    for frame in (table, pl.from_arrow(table)):
        assert from_frame(frame).lengths.tolist() == [2]


def test_a_named_zone_comes_back_from_parquet(tmp_path):
    times = pd.date_range("2024-01-31", periods=2, freq="h", tz="Europe/Paris")
    frame = pd.DataFrame({"id": [1, 1]} | along_x(2), index=times)
    frame.to_parquet(tmp_path / "pandas.parquet")
    from_frame(frame).save(tmp_path / "saved.parquet")
    for name in ("pandas.parquet", "saved.parquet"):
        back = pk.read(tmp_path / name).to_frame(backend="pandas")["t"]
        assert (str(back.dt.tz), back.tolist()) == ("Europe/Paris", times.tolist())


def test_two_columns_are_not_one_pair(save):
    with pytest.warns(UserWarning, match="left out 1 row"):
        assert pk.read(save("lat,lon\n47.1,8.1\n47.2,\n")).lengths.tolist() == [1]


def test_folders_are_columns(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    for user, t in (("a", 0), ("b", 5)):
        write(f"users/user={user}/0.csv", f"trip,t,x,y\n1,{t},0,0\n1,{t + 1},1,0\n")
    with pytest.raises(ValueError, match="more than one 'user'"):
        pk.read(tmp_path / "users")
    assert pk.read(tmp_path / "users", id=["user", "trip"]).ids.tolist() == ["a/1", "b/1"]
    for trip, t in ((1, 0), (1, 5), (2, 0)):
        write(f"trips/trip_id={trip}/{t}.csv", f"t,x,y,mode\n{t},0,0,a\n{t + 1},1,0,b\n")
    for options in ({}, {"id": "trip_id"}):
        paths = pk.read(tmp_path / "trips", **options)
        assert (paths.ids.tolist(), paths.lengths.tolist()) == ([1, 2], [4, 2])


def test_movers_are_compared_whatever_the_case_of_their_column(save):
    first = save("user_id,trip,t,x,y\na,1,0,0,0\na,1,1,1,0\n", "a.csv")
    second = save("User_ID,trip,t,x,y\nb,1,5,0,0\nb,1,6,1,0\n", "b.csv")
    with pytest.raises(ValueError, match="more than one 'user_id'"):
        pk.read([first, second])


def test_midnight_does_not_pass_between_files(save):
    files = [save(f"time,x,y\n{h}:00:00,0,0\n{h}:01:00,1,0\n", f"{h}.csv") for h in (23, 10)]
    assert pk.read(files).durations.tolist() == [60, 60]


@pytest.mark.parametrize("is_interleaved", [False, True])
def test_a_long_table_is_judged_from_all_its_paths(is_interleaved):
    steps = np.random.default_rng(0).normal(0, 1e-4, (500, 60, 2)).cumsum(axis=1)
    starts = np.random.default_rng(1).uniform(0, 0.1, (500, 1, 2))
    ids, times = np.indices((500, 60))

    def read(origin):
        x, y = np.moveaxis(origin + starts + steps, 2, 0)
        columns = {"id": ids, "t": times, "x": x, "y": y}
        order = "F" if is_interleaved else "C"
        return pk.Trajectories.from_frame(
            pd.DataFrame({k: v.ravel(order) for k, v in columns.items()})
        )

    with pytest.warns(UserWarning, match="lon, lat"):
        assert read(np.array([116.3, 39.9])).geographic
    assert not read(np.zeros(2)).geographic
