"""A log that is streamed gives what it gives in memory."""

import os
import re
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pathkin as pk
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from pathkin._read.sizes import estimate_fixes
from pathkin._scratch import scratch_folder

SMALL = 1.5e6

pytestmark = pytest.mark.filterwarnings("always::UserWarning")


def ferries(ships=12, fixes=600):
    """Rows in time order, a minute apart. Each ferry sails for 70 minutes and lies still for 30."""
    random = np.random.default_rng(0)
    minute, ship = np.divmod(np.arange(ships * fixes), ships)
    voyage, since = np.divmod(minute + 13 * ship, 100)
    along = np.abs(voyage % 2 - np.minimum(since / 70, 1))
    noise = random.normal(0, 5e-5, (2, len(ship)))
    return pd.DataFrame(
        {
            "MMSI": 900 - 7 * ship,
            "time": np.datetime64("2024-02-03T19:00:00") + minute.astype("m8[m]"),
            "lon": (5 + 0.3 * along + noise[0]).round(5),
            "lat": (53 + 0.1 * along * (ship % 3) + noise[1]).round(5),
            "SOG": random.integers(20, size=len(ship)),
        }
    )


def daily(log, folder, ending):
    folder.mkdir()
    for day, rows in log.groupby(log["time"].dt.date):
        write = rows.to_parquet if ending == "parquet" else rows.to_csv
        write(folder / f"{day}.{ending}", index=False)
    return folder


@pytest.fixture(scope="module")
def log():
    """With the untidiness that portions could disagree about."""
    log = ferries()
    log["name"] = log["MMSI"].map({900: "007", 893: "12", 823: "Sally"})
    log["crew"] = log["MMSI"].map({823: 4}).astype("Int64")
    log["port"] = np.where(log["time"] < "2024-02-04", "Hull", "Brest")
    log.loc[::501, "lat"] = 91
    log.loc[7::1777, "lon"] += 1
    log.loc[log["MMSI"] == 886, "lat"] = np.nan
    return log[(log["MMSI"] != 823) | (log["time"] > "2024-02-04T01")]


@pytest.fixture(scope="module")
def days(log, tmp_path_factory):
    return daily(log, tmp_path_factory.mktemp("ais") / "days", "csv")


def assert_streams_alike(source, cutting=None, memory=SMALL, **reading):
    with warnings.catch_warnings(record=True, action="always") as in_memory:
        whole = pk.trips(pk.read(source, **reading), **cutting or {})
    with warnings.catch_warnings(record=True, action="always") as streamed:
        batches = list(pk.read_trips(source, memory=memory, **cutting or {}, **reading))
    assert len(batches) > 1
    assert [str(each.message) for each in streamed] == [str(each.message) for each in in_memory]
    assert all(batch.params == whole.params for batch in batches)
    for name in ("points", "lengths", "ids", "owners"):
        assert_array_equal(
            np.concatenate([getattr(b, name) for b in batches]), getattr(whole, name)
        )
    assert batches[0].attributes.keys() == whole.attributes.keys()
    for name, column in whole.attributes.items():
        joined = np.concatenate([batch.attributes[name] for batch in batches])
        assert list(map(repr, joined)) == list(map(repr, column))
    if whole.times is not None:
        assert_frame_equal(
            pd.concat([b.stops for b in batches if len(b.stops)], ignore_index=True), whole.stops
        )
    return whole


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_daily_files_give_the_same_trips_and_none_is_cut_at_midnight(log, tmp_path, ending):
    whole = assert_streams_alike(daily(log, tmp_path / "days", ending))
    assert list(whole.attributes) == ["owner", "name", "crew"]
    assert any(times[0] // 86_400 < times[-1] // 86_400 for times in whole.times)


def test_limits_are_chosen_alike_where_only_a_sample_is_looked_at(tmp_path):
    log = ferries(27, 10_000)
    log["lon"] += np.random.default_rng(1).normal(0, 1e-6, len(log)) * (log["MMSI"] - 690)
    log = log.rename(columns={"lon": "east", "lat": "north"})
    log.to_parquet(tmp_path / "log.parquet", row_group_size=90_000)
    assert_streams_alike(
        tmp_path / "log.parquet", memory=1e8, x="east", y="north", geographic=False
    )


def test_options_hold_for_every_part(days):
    assert_streams_alike(days, {"min_stop": 600, "every": "day"}, per_file=True)
    assert_streams_alike(days, id=["MMSI", "port"], t=False)


@pytest.mark.parametrize("spelling", [r"\3/\2/\1", r"\2/\3/\1"])
def test_a_late_date_settles_the_order_of_day_and_month(tmp_path, spelling):
    text = ferries(3, 15_000).to_csv(index=False)
    for day in set(re.findall(pattern := r"(2024)-(02)-(..)", text)):
        text = text.replace(iso := "-".join(day), re.sub(pattern, spelling, iso))
    (file := tmp_path / "log.csv").write_text(text)
    assert_streams_alike(file)
    file.write_text("".join(text.splitlines(keepends=True)[:-6000]))
    with pytest.raises(ValueError, match="could have the day or the month first"):
        next(pk.read_trips(file, memory=SMALL))


def test_ids_that_are_numbers_at_first_go_on_as_text(tmp_path):
    log = ferries(12, 2500).astype({"MMSI": str})
    log.loc[len(log) - 1, "MMSI"] = "pilot"
    log.to_csv(file := tmp_path / "log.csv", index=False)
    assert assert_streams_alike(file).attributes["owner"][0] == "900"


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_a_day_whose_integers_were_saved_as_floats_has_the_same_ships(tmp_path, ending):
    log = ferries(4, 600).assign(kind=lambda log: log["MMSI"] % 10)
    for name, rows in (("a", log[:2].astype({"MMSI": float, "kind": float})), ("b", log[2:])):
        getattr(rows, f"to_{ending}")(tmp_path / f"{name}.{ending}", index=False)
    found = assert_streams_alike(tmp_path, memory=1e6).attributes
    assert set(map(repr, found["owner"].tolist())) == {"900", "893", "886", "879"}
    assert found["kind"].dtype == float


def test_ids_are_row_numbers_only_if_the_whole_log_says_so(tmp_path):
    log = ferries(1600, 2)
    log.to_parquet(file := tmp_path / "log.parquet")
    assert sum(map(len, pk.read_trips(file, memory=1e6, min_length=0, max_speed=1e3)))
    log.assign(MMSI=log.index).to_parquet(file)
    with pytest.raises(ValueError, match="differs in every row"):
        next(pk.read_trips(file, memory=1e6))


def test_neither_long_text_nor_a_damaged_file_misleads_the_estimate(tmp_path):
    log = ferries(2, 100)
    log.assign(remark=[f"{row:0200}" for row in log.index]).to_parquet(tmp_path / "log.parquet")
    assert estimate_fixes([file := str(tmp_path / "log.parquet")]) == len(log)
    (damaged := tmp_path / "damaged.parquet").write_bytes(bytes(100_000))
    assert estimate_fixes([file, str(damaged)]) > len(log)


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_lines_keep_their_numbers_and_stay_apart(tmp_path, ending):
    lines = [str([[x, line] for x in range(40)]) for line in range(1500)]
    table = pd.DataFrame({"trip_id": np.arange(1500) % 1400, "polyline": lines})
    getattr(table, f"to_{ending}")(file := tmp_path / f"lines.{ending}", index=False)
    assert 1500 * 15 < estimate_fixes([str(file)]) < 1500 * 80
    assert len(assert_streams_alike(file, memory=6e6, geographic=False)) == 1500
    assert_streams_alike(file, memory=6e6, id=False, geographic=False)


@pytest.mark.parametrize(
    ("ending", "column", "value", "message"),
    [
        ("csv", "lon", "west", "data row 29,?001 has 'west'"),
        ("csv", "time", None, "data row 29,001 has a position but no time"),
        ("parquet", "time", None, "data row 29,001 has a position but no time"),
    ],
)
def test_a_late_fault_is_named_by_its_row_in_the_file(tmp_path, ending, column, value, message):
    log = ferries(12, 2500).astype({} if value is None else {column: object})
    log.loc[29_000, column] = value
    getattr(log, f"to_{ending}")(file := tmp_path / f"log.{ending}", index=False)
    with pytest.raises(ValueError, match=message):
        next(pk.read_trips(file, memory=8e6))


def test_doubtful_ids_are_refused_across_portions(tmp_path):
    for name in "ab":
        ferries(2).to_parquet(tmp_path / f"{name}.parquet")
    with pytest.raises(ValueError, match="no times show that one goes on from the other"):
        next(pk.read_trips(tmp_path, memory=SMALL))
    log = ferries(2, 900).rename(columns={"MMSI": "id"})
    folder = daily(log.assign(vehicle=log["time"].dt.day), tmp_path / "days", "parquet")
    with pytest.raises(ValueError, match="more than one 'vehicle'"):
        next(pk.read_trips(folder, memory=1e6))


def test_bad_options_are_refused_before_any_reading(days):
    with pytest.raises(ValueError, match="memory must be 1 MB or more"):
        pk.read_trips(days, memory=2)
    with pytest.raises(ValueError, match="min_stop"):
        next(pk.read_trips(days, min_stop=-1, id="no such column"))


def test_a_mover_that_cannot_fit_is_refused(days, monkeypatch):
    monkeypatch.setattr(pk._core, "free_memory", lambda: 80_000)
    with pytest.raises(MemoryError, match=r"the id '\d+' has over 500 fixes"):
        next(pk.read_trips(days))


def table_of(path):
    if path.suffix == ".csv":
        return pd.read_csv(path)
    return gpd.read_parquet(path) if path.suffix == ".parquet" else gpd.read_file(path)


@pytest.mark.parametrize("ending", ["csv", "parquet", "geojson", "gpkg"])
def test_the_trips_command_writes_the_same_files(days, command, tmp_path, ending):
    def run(name, *more):
        out, stops = tmp_path / f"{name}.{ending}", tmp_path / f"{name}-stops.parquet"
        status, _, said = command("trips", days, "--out", out, "--stops", stops, *more)
        assert status == 0, said
        return table_of(out), pd.read_parquet(stops), said.splitlines()

    trips, stops, said = run("whole")
    streamed_trips, streamed_stops, (notice, *rest) = run("streamed", "--memory", "1.5MB")
    assert "do not fit in 1.5 MB of memory: streaming" in notice
    assert rest == said
    assert_frame_equal(streamed_trips, trips)
    assert_frame_equal(streamed_stops, stops)


def test_the_routes_command_finds_the_same_routes(days, command, tmp_path):
    def run(name, *more):
        out, summary = tmp_path / f"{name}.csv", tmp_path / f"{name}.parquet"
        status, _, said = command("routes", days, "--out", out, "--summary", summary, *more)
        assert status == 0, said
        return table_of(out), table_of(summary), said.splitlines()

    trips, summary, said = run("whole")
    pictures = ("--map", tmp_path / "map.html", "--plot", tmp_path / "routes.png")
    streamed, streamed_summary, (notice, *rest) = run("streamed", "--memory", "1.5MB", *pictures)
    assert "streaming" in notice
    assert rest[:4] == said[:4]
    assert len(summary) >= 6
    # Routes of one size may swap their numbers, and a like trip may be the medoid.
    assert_array_equal(streamed["route"].factorize()[0], trips["route"].factorize()[0])
    chosen = ["route", "is_medoid", "distance"]
    assert_frame_equal(
        streamed.drop(columns=chosen), trips.drop(columns=[*chosen, "outlier_score"])
    )
    medoids = streamed[streamed["is_medoid"]].sort_values("route")
    assert list(streamed_summary["medoid"]) == list(medoids["id"])
    assert_array_equal(
        streamed_summary["trips"], streamed["route"].value_counts().drop(-1, errors="ignore")
    )
    figures = ["trips", "length", "share", "owners", "duration"]
    assert sorted(streamed_summary[figures].values.tolist()) == sorted(
        summary[figures].values.tolist()
    )
    assert all(path.stat().st_size for path in pictures[1::2])


def test_saved_trips_stream_into_routes_with_a_sample_on_the_map(
    days, command, tmp_path, monkeypatch
):
    monkeypatch.setattr("pathkin._large_logs.stored._SAMPLE_TRIPS", 40)
    command("trips", days, "--out", saved := tmp_path / "trips.parquet")
    options = (
        "routes",
        saved,
        "--no-split",
        "--radius",
        "1km",
        "--map",
        page := tmp_path / "a.html",
    )
    _, _, said = command(*options)
    size = page.stat().st_size
    assert command(*options, "--memory", "1MB")[2].splitlines()[1] == said.splitlines()[0]
    assert page.stat().st_size < size


def test_a_log_with_no_trip_says_why_once(days, command, tmp_path):
    out, stops = tmp_path / "none.parquet", tmp_path / "stops.csv"
    options = ("--memory", "1.5MB", "--min-length", "900km", "--min-stop", "9d")
    status, _, said = command("trips", days, *options, "--out", out, "--stops", stops)
    assert (status, said.count("found no trip")) == (0, 1)
    assert len(table_of(out)) == len(table_of(stops)) == 0
    assert "times" in table_of(out)


def test_too_small_a_radius_gets_a_suggestion(days, command):
    said = command("routes", days, "--memory", "1.5MB", "--radius", "1m")[2]
    assert re.search("streaming.*no repeated route.*finds some", said, re.DOTALL)


@pytest.mark.skipif(not Path("/dev/shm").exists(), reason="needs a folder in memory")
def test_scratch_files_keep_out_of_memory(days, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", "/dev/shm")
    monkeypatch.delenv("TMPDIR", raising=False)
    assert scratch_folder() == "/var/tmp"
    monkeypatch.setenv("TMPDIR", "/dev/shm")
    with pytest.warns(UserWarning) as said:  # noqa: PT030
        next(pk.read_trips(days, memory=SMALL))
    assert str(said[0].message).startswith("/dev/shm is held in memory")


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files")
def test_a_full_disk_and_a_kill_leave_nothing_behind(days, tmp_path):
    def start(first="", **pipes):
        code = f"import resource; from pathkin.cli import main; {first}main()"
        arguments = ["trips", days, "--memory", "1.5MB", "--stops", tmp_path / "stops.parquet"]
        environment = os.environ | {"TMPDIR": str(tmp_path)}
        return subprocess.Popen(
            [sys.executable, "-c", code, *arguments],
            env=environment,
            text=True,
            stderr=subprocess.PIPE,
            **pipes,
        )

    with start("resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2); ") as process:
        assert f"make room in {tmp_path}, or set TMPDIR" in process.communicate()[1]
    assert process.returncode == 2
    with start(stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith("id,t,lon,lat")
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert process.returncode == 143
    assert list(tmp_path.iterdir()) == []


def test_real_ships(real_data, tmp_path):
    log = pd.read_csv(real_data / "logs" / "virginia-ais.csv.gz", parse_dates=["BaseDateTime"])
    log = log.rename(columns={"BaseDateTime": "time"}).sort_values("time", kind="stable")
    assert_streams_alike(daily(log, tmp_path / "days", "csv.gz"), memory=8e6)
    assert_streams_alike(real_data / "logs" / "new-york-ais.csv.gz", memory=2e6)
