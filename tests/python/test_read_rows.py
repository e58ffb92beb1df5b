"""What is done to rows of any format: positions, ids, order, and the columns that come along."""

import json
import warnings
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pathkin as pk
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading_helpers import NOON, contents

from_frame = pk.Trajectories.from_frame
WALK = [[8.5, 47.3], [8.501, 47.301], [8.502, 47.302]]


def fixes(points, **more):
    lon, lat = np.array(points, float).T
    return {"id": ["a"] * len(points), "lon": lon, "lat": lat, **more}


@pytest.mark.parametrize("bad", [[0, 0], [0, 91], [181, 91], [8.5, 400.17], [999, 47.3]])
def test_what_is_no_position_is_left_out(read, save, bad):
    points = [WALK[0], bad, *WALK[1:]]
    track = "".join(f'<trkpt lon="{lon}" lat="{lat}"/>' for lon, lat in points)
    for call in (
        lambda: read(fixes(points)),
        lambda: pk.read(save(f"<gpx><trk><trkseg>{track}</trkseg></trk></gpx>", "a.gpx")),
        lambda: pk.read(save(json.dumps({"type": "LineString", "coordinates": points}), "b.json")),
    ):
        with pytest.warns(UserWarning, match="left out 1 row with no position"):
            assert call().points.tolist() == WALK


@pytest.mark.parametrize("step", [1e-5, 0.5, 10])
def test_a_path_that_passes_the_origin_keeps_it(read, step):
    points = [[-2 * step, 0], [-step, 0], [0, 0], [step, step]]
    assert read(fixes(points)).points.tolist() == points


def test_a_receiver_that_never_had_a_fix_is_left_out(read):
    with pytest.warns(UserWarning, match="2 rows and 1 path with no position"):
        assert contents(read(fixes([*WALK, [0, 0], [0, 0]], id=list("aaabb")))) == {"a": WALK}


def test_rows_mostly_out_of_range_have_their_axes_swapped(read):
    with pytest.raises(ValueError, match="swapped"):
        read(fixes([[39.9, 116.3], [39.8, 116.4], [39.7, 80]]))


@pytest.mark.parametrize(
    "marks",
    [
        {"visible": [True, False, True, True]},
        {"manually-marked-outlier": [None, True, None, None]},
        {"algorithm-marked-outlier": [1, 1, 0, 0], "manually-marked-valid": [1, 0, 0, 0]},
    ],
)
def test_marked_outliers_are_left_out(read, marks):
    marks = {name: [v if v is None else bool(v) for v in each] for name, each in marks.items()}
    with pytest.warns(UserWarning, match="^left out 1 row that the file marks"):
        assert contents(read(fixes([WALK[0], [9, 48], *WALK[1:]], **marks))) == {"a": WALK}


@pytest.mark.parametrize(
    ("mover", "track", "ids"),
    [
        ("icao24", [90, 90, 91, 91], ["a"]),
        ("vehicle_id", [270, 270, 268, 268], ["a"]),
        ("user_id", [0.5, 0.5, 1.5, 1.5], ["a"]),
        ("user_id", [1, 1, 2, 2], [1, 2]),
    ],
)
def test_a_heading_is_no_id(read, mover, track, ids):
    columns = {mover: ["a"] * 4, "track": track, "x": [1, 2, 3, 4], "y": [0] * 4}
    assert read(columns).ids.tolist() == ids


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "user_id,trip_id,t,x,y\na,1,0,0,0\na,1,1,1,0\nb,1,5,0,9\nb,1,6,1,9\n"},
        {
            "a.csv": "user_id,trip_id,t,x,y\na,1,0,0,0\na,1,1,1,0\n",
            "b.csv": "user_id,trip_id,t,x,y\nb,1,5,0,9\nb,1,6,1,9\n",
        },
        {
            "a/1.csv": "user_id,trip_id,t,x,y\na,1,0,0,0\na,1,1,1,0\n",
            "b/1.tsv": "trip_id\tuser_id\tt\tx\ty\n1\tb\t5\t0\t9\n1\tb\t6\t1\t9\n",
        },
    ],
)
def test_two_users_trips_are_never_one_path(save, tmp_path, files):
    for name, text in files.items():
        save(text, name)
    with pytest.raises(ValueError, match="more than one 'user_id'"):
        pk.read(tmp_path)
    paths = pk.read(tmp_path, id=["user_id", "trip_id"])
    assert contents(paths) == {"a/1": [[0, 0], [1, 0]], "b/1": [[0, 9], [1, 9]]}


def test_joined_ids_stay_distinct(read):
    columns = {"u": ["a/b", "a"], "v": ["c", "b/c"], "x": [0, 1], "y": [0, 1]}
    assert read(columns, id=["u", "v"]).ids.tolist() == ["a\\/b/c", "a/b\\/c"]


def test_a_no_break_space_makes_no_second_path(read):
    columns = {"id": ["bus 7", "bus\xa07", "bus 7"], "x": [0, 1, 2], "y": [0] * 3}
    assert contents(read(columns)) == {"bus 7": [[0, 0], [1, 0], [2, 0]]}


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4, 5], [0, 3, 1, 4, 2, 5]])
def test_two_movers_with_one_id_are_refused(read, order):
    t, x = np.array([[1, 2, 3, 1, 2, 3], [0, 1, 2, 900, 901, 902]])[:, order]
    with pytest.raises(ValueError, match=r"zigzags.*--id"):
        read({"id": [7] * 6, "t": t, "x": x, "y": [0] * 6})


@pytest.mark.parametrize(
    ("day", "clock"),
    [("UTC Date", "UTC Time"), ("date", "gps_time"), ("day", "time"), ("Date", "Local time")],
)
@pytest.mark.parametrize("midnight", ["", " 00:00:00"])
def test_a_date_and_a_clock_are_joined(read, day, clock, midnight):
    days = [f"2024-{each}{midnight}" for each in ("02-01", "01-31", "01-31", "02-01")]
    clocks = ["12:00:00", "12:00:00", "13:00:00", "13:00:00"]
    paths = read({day: days, clock: clocks, "x": [2, 0, 1, 3], "y": [0] * 4})
    assert (paths.times[0] - NOON).tolist() == [0, 3600, 86_400, 90_000]
    assert paths.points[:, 0].tolist() == [0, 1, 2, 3]


def test_days_that_are_counted_or_in_parts(read):
    rest = {"time": ["09:00:00", "12:00:00"], "x": [1, 0], "y": [0, 0]}
    assert read({"day": [2, 1], **rest}).points[:, 0].tolist() == [0, 1]
    paths = read({"year": [2024] * 2, "month": [2, 1], "day": [1, 31], **rest})
    assert paths.times[0].tolist() == [NOON, NOON + 21 * 3600]


@pytest.mark.parametrize(
    "spelling",
    ["2024-10-27 02:{}:00", "2024-10-27 02:{}:00 Europe/Paris", "2024-11-03 01:{} America/Chicago"],
)
def test_rows_keep_their_order_when_the_clocks_go_back(read, spelling):
    times = [spelling.format(minute) for minute in ("20", "40", "00", "20")]
    with pytest.warns(UserWarning, match="2 points where the clock went back"):
        paths = read({"t": times, "x": [0, 1, 2, 3], "y": [0] * 4})
    assert paths.points[:, 0].tolist() == [0, 1, 2, 3]
    assert np.diff(paths.times[0]).tolist() == [1200] * 3


@pytest.mark.parametrize(
    ("rows", "error"),
    [(slice(20, None), -300), (slice(20, None), -619_315_200), (20, -NOON), (20, 2e9)],
    ids=["corrected", "week rollover", "one in 1970", "one in 2087"],
)
def test_a_faulty_clock_scrambles_nothing(read, rows, error):
    right = NOON + 30.0 * np.arange(40)
    shown = right.copy()
    shown[rows] += error
    with pytest.warns(UserWarning, match="clock went back"):
        paths = read({"id": [1] * 40, "t": shown, "x": range(40), "y": [0] * 40})
    assert (paths.points[:, 0].tolist(), paths.times[0].tolist()) == ([*range(40)], right.tolist())


@given(st.permutations(range(12)), st.sampled_from([1, 600, 1200, 86_400]))
def test_rows_out_of_order_with_a_true_clock_are_sorted(order, interval):
    steps = np.array(order)
    times = NOON - 12 * 3600 + interval * steps
    paths = from_frame(pl.DataFrame({"id": [1] * 12, "t": times, "x": steps, "y": steps}))
    assert (paths.points[:, 0].tolist(), paths.times[0].tolist()) == ([*range(12)], sorted(times))


def test_a_sequence_orders_points_that_have_no_times(read):
    rows = [("b", 47.2, 8.2, 20), ("a", 47.3, 8.3, 10), ("b", 47.1, 8.1, 3), ("a", 47.4, 8.4, 9)]
    names = ["shape_id", "shape_pt_lat", "shape_pt_lon", "shape_pt_sequence"]
    paths = read(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))
    assert contents(paths) == {"b": [[8.1, 47.1], [8.2, 47.2]], "a": [[8.4, 47.4], [8.3, 47.3]]}
    assert paths.times is None


def test_an_unnamed_time_index_survives_parquet(tmp_path):
    frame = pd.DataFrame({"x": [1, 0], "y": [0, 0]}, pd.to_datetime([NOON + 1, NOON], unit="s"))
    frame.to_parquet(tmp_path / "a.parquet")
    assert pk.read(tmp_path / "a.parquet").times[0].tolist() == [NOON, NOON + 1]


def test_a_format_takes_only_zones_that_have_one_meaning(read):
    def at(zone):
        columns = {"t": [f"31/01/24 13:00 {zone}"], "x": [0], "y": [0]}
        return read(columns, time_format="%d/%m/%y %H:%M %Z").times[0].tolist()

    assert at("Europe/Paris") == at("+01:00") == [NOON]
    with pytest.raises(ValueError, match="BST"):
        at("BST")


@pytest.mark.parametrize("name", ["SID", "flight_id", "Callsign"])
def test_more_usual_names(read, name):
    paths = read(
        {name: ["a"] * 2, "ISO_TIME": ["2024-01-31 12:00:00"] * 2, "x": [0, 0], "y": [1, 1]}
    )
    assert (paths.ids.tolist(), paths.times[0].tolist()) == (["a"], [NOON] * 2)


def test_both_coordinates_in_one_cell(read):
    assert read({"Position": ["47.3,8.5", "47.301, 8.501"]}).points.tolist() == WALK[:2]
    assert read({"lon_lat": ["8.5,47.3", "8.501,47.301"]}).points.tolist() == WALK[:2]


def test_columns_that_are_constant_along_each_path_are_attributes(read):
    own = {"name": ["Ann", None], "size": [3, 4], "weight": [0.5, None], "laden": [True, False]}
    columns = {"trip": [1, 2] * 3, "x": range(6), "y": range(6), "speed": [1, 1, 1, 1, 1, 2]}
    found = read(columns | {name: values * 3 for name, values in own.items()}).attributes
    assert [column.dtype.kind for column in found.values()] == list("Oifb")
    np.testing.assert_equal(
        {k: v.tolist() for k, v in found.items()}, own | {"weight": [0.5, np.nan]}
    )


def test_a_column_that_varies_late_or_between_files_is_no_attribute(read, save, tmp_path):
    count = 20_000
    columns = {"id": [1] * count, "x": range(count), "y": range(count), "kind": ["a"] * count}
    assert list(read(columns | {"late": [0] * (count - 1) + [1]}).attributes) == ["kind"]
    files = [save(f"id,t,x,y,kind,day\n1,{day},0,0,a,{day}\n", f"{day}.csv") for day in (1, 2)]
    assert list(pk.read(files).attributes) == ["kind"]


def test_the_properties_of_lines_and_subfolders_are_attributes(save, tmp_path):
    line = {"type": "LineString", "coordinates": WALK}
    for user, mode in (("000", "bus"), ("001", "walk")):
        feature = {"type": "Feature", "geometry": line, "properties": {"mode": mode}}
        (tmp_path / user).mkdir()
        save(json.dumps(feature), f"{user}/Trajectory/{mode}.geojson")
    found = {name: column.tolist() for name, column in pk.read(tmp_path).attributes.items()}
    assert found == {"mode": ["bus", "walk"], "folder": ["000", "001"]}


def test_a_partition_is_a_column(save, tmp_path):
    for user in (1, 2):
        save(f"trip_id,t,x,y\n1,{user}0,0,0\n1,{user}1,1,1\n", f"user_id={user}/part.csv")
    with pytest.raises(ValueError, match="more than one 'user_id'"):
        pk.read(tmp_path)
    assert pk.read(tmp_path, per_file=True).attributes["user_id"].tolist() == [1, 2]


@pytest.mark.parametrize(
    "values",
    [
        [date(2024, 1, 31), date(1949, 6, 11)],
        [datetime(2024, 1, 31, 12), datetime(2024, 1, 31, 13)],
        [Decimal("1.50"), Decimal("12345678901234567890.25")],
        [b"\x00\xff", b"a'\\x"],
        [2**64 - 1, 3],
    ],
    ids=lambda values: type(values[0]).__name__,
)
def test_ids_and_attributes_keep_their_types(tmp_path, values):
    column = pa.array(values * 2, pa.uint64() if type(values[0]) is int else None)
    table = pa.table({"id": column, "x": [0, 1, 2, 3], "y": [0] * 4, "own": column})
    pq.write_table(table, tmp_path / "a.parquet")
    frames = (table, pl.from_arrow(table), table.to_pandas())
    for paths in (pk.read(tmp_path / "a.parquet"), *map(from_frame, frames)):
        for found in (paths.ids.tolist(), paths.attributes["own"].tolist()):
            assert (found, type(found[0])) == (values, type(values[0]))


@pytest.mark.parametrize(
    ("time", "dated", "zone"),
    [
        (5, False, None),
        ("12:00:00", False, None),
        ("2024-01-31 12:00", True, None),
        ("2024-01-31T12:00:00Z", True, "UTC"),
        ("2024-01-31 12:00 Asia/Tokyo", True, "Asia/Tokyo"),
        (datetime(2024, 1, 31, tzinfo=UTC), True, "UTC"),
    ],
)
def test_times_are_known_for_dates_and_keep_their_zone(read, time, dated, zone):
    reference = read({"t": [time], "x": [0], "y": [0]})._reference
    assert (reference.dated, reference.zone) == (dated, zone)


def test_a_frame_keeps_the_name_of_its_zone():
    time = datetime(2024, 1, 31, 21, tzinfo=ZoneInfo("Asia/Tokyo"))
    for frame in (pd.DataFrame, pl.DataFrame, pa.table):
        paths = from_frame(frame({"t": [time], "x": [0], "y": [0], "start": [time]}))
        assert (paths.times[0].tolist(), paths._reference.zone) == ([NOON], "Asia/Tokyo")
        assert paths.attributes["start"].dtype.metadata == {"zone": "Asia/Tokyo"}


@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_movingpandas_with_naive_times_or_a_fix_in_the_repeated_hour(zone):
    when = pd.to_datetime(["2024-10-26 23:30", "2024-10-27 00:30"], utc=zone is not None)
    frame = pd.DataFrame({"when": when.tz_convert(zone) if zone else when, "e": 1, "n": [2, 3]})
    with warnings.catch_warnings(action="ignore"):
        import movingpandas

        trajectory = movingpandas.Trajectory(frame, 7, t="when", x="e", y="n", crs=4326)
    paths = from_frame(trajectory)
    assert paths.times[0].tolist() == [time.timestamp() for time in when]
    assert (paths._reference.zone, paths.attributes) == (zone, {})


@pytest.mark.filterwarnings("ignore:put an apostrophe")
@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.parquet"])
@pytest.mark.parametrize("t", [False, "when"])
def test_saved_paths_read_back_the_same(tmp_path, name, t):
    own = {
        "trip_id": [5, 5],
        "user_id": ["=a", "'=a"],
        "timestamp": [NOON, NOON + 9],
        "x": [0.5, 2.0],
        "day": [date(2024, 1, 31), None],
        "laden": [True, False],
    }
    when = [datetime(2024, 1, 31, 12, minute, 0, 250, UTC) for minute in range(6)]
    columns = fixes(WALK * 2, id=["-a", "007"] * 3, when=when)
    frame = pl.DataFrame(columns | {name: values * 3 for name, values in own.items()})
    paths = from_frame(frame, id="id", t=t, lon="lon", lat="lat")
    paths.save(tmp_path / name)
    again = pk.read(tmp_path / name)
    assert (contents(again), again._reference) == (contents(paths), paths._reference)
    np.testing.assert_equal(again.times, paths.times)
    assert {name: column.tolist() for name, column in again.attributes.items()} == own
    with pytest.raises(ValueError, match="input"):
        again.save(tmp_path / name)
