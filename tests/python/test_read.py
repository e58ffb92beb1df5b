import gzip
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import click
import numpy as np
import pathkin as pk
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pathkin._database import connect
from pathkin.cli._input import reads_trajectories
from reading_helpers import NOON, contents

CLEAN = "id,t,x,y\n7,0,1.5,2\n7,1,3,-4.25\n2,0,5,6\n2,1,7,8\n"
PATHS = {7: [[1.5, 2], [3, -4.25]], 2: [[5, 6], [7, 8]]}

SAME_AS_CLEAN = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in [";", "\t", "|", " ", ", "]},
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-4.25", '"-4,25"'),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "ids saved as floats": CLEAN.replace("\n7,", "\n7.0,").replace("\n2,", "\n2.0,"),
    "empty rows": CLEAN.replace("\n2,0", "\n\n  \n,,,\n2,0") + "\n",
    "trailing separators": CLEAN.replace("\n", ",\n").replace("y,", "y"),
    "header names": CLEAN.replace("id,t,x,y", "Track ID, Time [s],X (m),Y (m) "),
    "interleaved, out of order": "id,t,x,y\n7,1,3,-4.25\n2,1,7,8\n7,0,1.5,2\n2,0,5,6\n",
    "an empty z column": CLEAN.replace("\n", ",\n").replace("y,", "y,z"),
    **{
        f"title {title!r}, {end!r}": (title + CLEAN).replace("\n", end)
        for title in [
            "Trips\n\n",
            "\n\n",
            'a 5" disk\n',
            '"a\nb",c\n',
            "plot of, x, y\n",
            "a\r",
            '"a","b"\n',
        ]
        for end in ["\n", "\r\n", "\r"]
    },
}


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_files_as_people_save_them(save, text):
    paths = pk.read(save(text))
    assert list(contents(paths).items()) == list(PATHS.items())
    assert paths.ids.dtype == np.int64
    assert not paths.geographic


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "file is empty"),
        ("id,x,y\n", "no row has a position"),
        ("1,2,3\n1,4,5\n", "no header"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("id,a,b\n1,2,3\n", "--lon.*'id', 'a', 'b'"),
        ("id,x,X,y\n1,2,3,4\n", "x could be 'x' or 'X'"),
        ("id,x,y,lon,lat\n1,2,3,4,5\n", "--planar"),
        ("trip_id,track_id,x,y\n1,2,3,4\n", "'trip_id' or 'track_id'.*--id"),
        ("id,x,y\n1,0,0\n2,1,1\n3,2,2\n", "row number.*--id.*'id', 'x', 'y'"),
        ("bird,x,y\na,0,0\nb,1,1\na,2,2\nb,3,3\n", "'bird' could be one"),
        ("t,x,y\n0,0,0\n1,1,1\n0,2,2\n2,3,3\n", "times repeat"),
        ("user_id,trip,x,y\na,1,0,0\na,1,1,1\nb,1,2,2\nb,1,3,3\n", "more than one 'user_id'"),
        (CLEAN + "2,2,1,5,3\n", "line 6.*5 fields"),
        (CLEAN + "2,2,1", "line 6.*3 fields"),
        (CLEAN + '"2,2,1,1\n2,3,1,1\n', "line 6.*quote"),
        (CLEAN + "2,2,far,1\n", "row 5 has 'far' in column 'x'"),
        (CLEAN + ",2,1,1\n", "row 5 has a position but no id"),
        (CLEAN + "2,,1,1\n", "row 5 has a position but no time"),
        (CLEAN + "2,2,inf,1\n", r"path 1 \(id 2\), point 2"),
        (CLEAN + "Total,2,9,9\n", "totals"),
        (CLEAN.replace("\n7,", "\n1.37264E+18,"), "rounded"),
        ("x;y\n1,234;5\n", "decimals or thousands"),
        ("x;y\n1,5;1.234\n", "'1.234'"),
        ("x;y\n946;5\n1.995;7\n", "'1.995' could mark decimals or thousands"),
        ("lon,lat\n41,140\n", "swapped"),
        ("t,x,y\n01/02/2024 10:00,0,0\n", "day or the month first.*--time-format"),
        ("t,x,y\n13/02/2024,0,0\n02/14/2024,0,0\n", "--time-format"),
        ("t,x,y\n23:59:59,0,0\n00:00:01,1,1\n", "pass midnight"),
        ("t,x,y\n20-03-21 10:00,0,0\n", "'20-03-21 10:00'"),
        ("t,x,y\n2024-01-31 10:00:00 BST,0,0\n", "BST"),
    ],
)
def test_what_cannot_be_read_for_sure_names_its_cause(save, text, message):
    with pytest.raises(ValueError, match=message):
        pk.read(save(text))


@pytest.mark.parametrize(
    "time",
    [
        *(str(NOON), "2024-01-31T12:00:00Z", "2024-01-31 12:00", "2024/01/31 12:00:00.000"),
        *("2024-01-31T14:00:00+02:00", "2024-01-31 07:00:00 -0500", "2024-01-31 12:00:00 UTC"),
        *("2024-01-31 13:00:00 Europe/Paris", "31/01/2024 12:00", "1/31/2024 12:00:00 PM"),
        *("31.01.2024 12:00:00", "31 Jan 2024 12:00", "2024-01-31 12:00:00 PM"),
    ],
)
def test_spellings_of_one_time(save, time):
    assert pk.read(save(f"t,x,y\n{time},0,0\n")).times[0].tolist() == [NOON]


def test_a_late_row_settles_the_order_of_day_and_month(save):
    rows = "1,01/02/2024 12:00,0,0\n" * 30_000 + "1,01/31/2024 12:00,0,0\n"
    times = pk.read(save("id,t,x,y\n" + rows)).times[0]
    assert (times[0], times[-1]) == (NOON - 29 * 86_400, NOON)


def test_times_in_two_columns_or_of_the_day(save):
    file = save("date,time,x,y\n2024-02-01,01:00:00,1,1\n2024-01-31,12:00:00,0,0\n")
    assert pk.read(file).times[0].tolist() == [NOON, NOON + 13 * 3600]
    assert pk.read(file, t="time").times[0].tolist() == [3600, 12 * 3600]
    assert pk.read(file, t=False).points[0].tolist() == [1, 1]


def test_points_that_mark_decimals(save):
    assert pk.read(save("x;y\n946;1.995\n2.5;7\n")).points.tolist() == [[946, 1.995], [2.5, 7]]
    assert pk.read(save("x;y\n946;1.995\n"), decimal_comma=False).points.tolist() == [[946, 1.995]]


def test_a_time_with_an_unusual_name_is_pointed_out(save):
    file = save("id,fix_time,x,y\n1,2,0,0\n1,1,5,5\n")
    with pytest.warns(UserWarning, match="'fix_time' holds their times"):
        assert pk.read(file).times is None
    assert pk.read(file, t=False).times is None


def test_options_settle_what_is_ambiguous(save):
    file = save("u;n;when;a;b\nq;1;02/01/24;1,234;5\nr;1;02/01/24;6;7\n")
    names = {"id": ["u", "n"], "t": "WHEN", "x": "a", "y": "b"}
    paths = pk.read(file, **names, time_format="%d/%m/%y", decimal_comma=True)
    assert contents(paths) == {"q/1": [[1.234, 5]], "r/1": [[6, 7]]}
    assert paths.times[0][0] == NOON - 29.5 * 86_400


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (
            ["1372636858620000589", "1372636858620000590"],
            [1372636858620000589, 1372636858620000590],
        ),
        (["7", "007"], ["7", "007"]),
        (["1", "9223372036854775808"], ["1", "9223372036854775808"]),
        (["NA", "#1", "1.0", "1", "it's"], ["NA", "#1", "1.0", "1", "it's"]),
    ],
)
def test_ids_are_kept_exactly(save, ids, expected):
    file = save("id,x,y\n" + "".join(f"{id},0,0\n" for id in ids * 2))
    assert pk.read(file).ids.tolist() == expected


def test_large_offsets_stay_distinct(save):
    file = save("x,y\n5400000.01,0\n5400000.02,0\n5400000.2,0\n")
    assert pk.read(file).points[:, 0].tolist() == [5400000.01, 5400000.02, 5400000.2]


def test_rows_with_no_fix_are_counted_in_one_warning(save):
    file = save("MMSI,LAT,LON\n1,,\n2,1,2\n1,3,4\n1,NA,4\n3,91,181\n,,\n1,5,6\n")
    with pytest.warns(UserWarning, match="3 rows and 1 path with no position") as caught:
        assert contents(pk.read(file)) == {2: [[2, 1]], 1: [[4, 3], [6, 5]]}
    assert [warning.filename for warning in caught] == [__file__]


def test_space_and_altitude(save):
    file = save("lat,lon,z\n1,2,3\n")
    assert (pk.read(file).geographic, contents(pk.read(file))) == (True, {"trips": [[2, 1]]})
    assert not pk.read(file, geographic=False).geographic
    with pytest.raises(ValueError, match="z cannot be used"):
        pk.read(file, z="z")
    file = save("x,y,z\n1,2,3\n")
    assert pk.read(file).dimension == 3
    assert pk.read(file, x="x", y="y").dimension == pk.read(file, geographic=True).dimension == 2


@pytest.mark.parametrize(
    "name", ["a[1].csv", "a*.csv", "it's.csv", "x=3/a.CSV", "{a1}.csv", "a\\[1].csv"]
)
def test_a_name_that_exists_is_that_file(save, name):
    save("id,x,y\n9,9,9\n9,9,9\n", "a1.csv")
    assert contents(pk.read(save(CLEAN, name))) == PATHS


def test_names_that_are_no_table(save, tmp_path):
    with pytest.raises(FileNotFoundError, match="no such file"):
        pk.read(tmp_path / "absent.csv")
    for name, message in [
        (f"file://{save(CLEAN)}", "only local files"),
        ("", "name is empty"),
        (save("", "a.xlsx"), r"ends in \.csv"),
        (save(CLEAN, "a.parquet"), r"a\.parquet"),
        ([], "no files"),
    ]:
        with pytest.raises(ValueError, match=message):
            pk.read(name)


@pytest.mark.parametrize("cut", [4, 1000, 20_000])
def test_gzip_must_be_whole(save, cut):
    rows = "".join(f"1,{row},{row}\n" for row in range(20_000))
    data = gzip.compress(f"id,x,y\n{rows}".encode())
    assert len(pk.read(save(data, "a.csv.gz")).points) == 20_000
    with pytest.raises(ValueError, match="gzip"):
        pk.read(save(data[:-cut], "a.csv.gz"))


def test_parquet_keeps_types_and_takes_any_column_name(tmp_path):
    file, odd = tmp_path / "a[1].parquet", "a\"; b'"
    times = pa.array([NOON + 1, NOON], pa.timestamp("s", "Asia/Tokyo"))
    for id in (1372636858620000589, "12", 2**64 - 1):
        ids = pa.array([id, id], pa.uint64() if id == 2**64 - 1 else None)
        pq.write_table(pa.table({"id": ids, "t": times, odd: [1, 2], "y": [3.5, 4]}), file)
        paths = pk.read(file, x=odd)
        assert contents(paths) == {id: [[2, 4], [1, 3.5]]}
        assert paths.times[0].tolist() == [NOON, NOON + 1]


def test_typed_times_of_day_must_not_pass_midnight(tmp_path):
    file, clock = tmp_path / "a.parquet", pa.array([86_399, 1], pa.time32("s"))
    pq.write_table(pa.table({"t": clock, "x": [1, 2], "y": [0, 0]}), file)
    with pytest.raises(ValueError, match="pass midnight"):
        pk.read(file)
    assert pk.read(file, time_format="%H:%M:%S").times[0].tolist() == [1, 86_399]


@pytest.mark.parametrize(
    "name", ["geographic", "decimal_comma", "per_file", "time_format", "layer"]
)
def test_an_option_of_the_wrong_type_is_named(save, name):
    with pytest.raises(TypeError, match=f"{name} must be"):
        pk.read(save(CLEAN), **{name: b"no"})


def test_several_files(save, tmp_path):
    first, twin = save(CLEAN, "a.csv"), save(CLEAN, "b.csv")
    later = save("y,x,t,id\n0,9,5,7\n1,9,6,7\n", "c.csv")
    assert pk.read([later, first]).lengths.tolist() == [4, 2]
    with pytest.raises(ValueError, match=r"id 7 is in both.*--per-file"):
        pk.read([first, twin])
    assert pk.read([first, twin], per_file=False).lengths.tolist() == [4, 4]
    ids = pk.read(tmp_path / "*.csv", per_file=True).ids
    assert ids.tolist() == ["a/7", "a/2", "b/7", "b/2", "c/7"]
    pq.write_table(
        pa.table({"id": [7, 7], "t": [8, 9], "x": [0, 0], "y": [0, 0]}), tmp_path / "d.pq"
    )
    assert pk.read([first, tmp_path / "d.pq", later]).lengths.tolist() == [6, 2]
    assert pk.read([first, twin], id=False).ids.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match=r"planar points, but.*geographic"):
        pk.read([first, save("lon,lat\n1,2\n")])
    with pytest.warns(UserWarning, match="1 file with no position"):
        assert contents(pk.read([first, save("id,t,x,y\n")])) == PATHS


def test_files_need_no_data_frame_library(save, tmp_path):
    script = (
        "import sys, pathlib\n"
        "sys.modules.update(pandas=None, polars=None, pyarrow=None)\n"
        "import pathkin as pk\n"
        "from pathkin._write import save\n"
        "assert 'duckdb' not in sys.modules\n"
        "T, out = pk.read(sys.argv[1]), pathlib.Path(sys.argv[2])\n"
        "save(out, {'id': T.ids, 'x': T.lengths, 'y': T.lengths})\n"
        "print(*pk.read(out, id='id').ids)"
    )
    arguments = [save(CLEAN.replace("\n7", "\na")), tmp_path / "out.parquet"]
    assert subprocess.check_output([sys.executable, "-c", script, *arguments]).split() == [
        b"a",
        b"2",
    ]


def test_command_options(save):
    seen = []

    @click.command()
    @reads_trajectories
    def show(source):
        seen.append(source.read())

    file = save(CLEAN)

    def run(*args):
        show.main([str(arg) for arg in (file, *args)], standalone_mode=False)
        return seen.pop()

    assert contents(run()) == PATHS
    assert run("--geographic").geographic
    assert run("--no-id", "--no-t", "--x", "y", "--y", "x").points[:, 0].tolist() == [
        2,
        -4.25,
        6,
        8,
    ]


@pytest.mark.filterwarnings("ignore:left out 1,071 rows")
@pytest.mark.parametrize(
    ("name", "paths", "points"),
    [
        ("trajectories/porto-taxi.csv.gz", 998, 47_304),
        ("trajectories/sf-taxi.csv.gz", 3_950, 41_978),
        ("trajectories/grand-central.csv.gz", 12_684, 456_410),
        ("trajectories/edinburgh-forum.csv.gz", 1_262, 111_230),
        ("trajectories/vehicles.csv.gz", 1_500, 143_383),
        ("trajectories/pendigits.csv.gz", 7_494, 304_216),
        ("trajectories/hurricanes.csv.gz", 608, 18_951),
        ("trajectories/elk.csv.gz", 33, 47_204),
        ("trajectories/deer.csv.gz", 32, 20_065),
        ("as-saved/boat-positions.csv", 256, 22_287),
        ("as-saved/route14_outbound.csv", 16, 1_533),
        ("as-saved/leroy.csv.gz", 1, 919),
        ("as-saved/raw_uwbtags.csv", 1, 827),
    ],
)
def test_real_files(real_data, name, paths, points):
    found = pk.read(real_data / name)
    assert (len(found), len(found.points)) == (paths, points)


def test_ctrl_c_in_a_query_is_a_keyboard_interrupt():
    def run_until_interrupted(size):
        with connect(size) as database:
            threading.Timer(0.02, signal.raise_signal, [signal.SIGINT]).start()
            database.rows("SELECT sum(hash(i)) FROM range(1000000000000) r(i)")

    # Left to itself, DuckDB would miss the signal in about one run of three.
    for size in (0, 10**9) * 2:
        with pytest.raises(KeyboardInterrupt):
            run_until_interrupted(size)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_threads_and_a_forked_child_read_beside_the_open_database(save):
    files = [save(f"id,x,y\n{id},0,0\nb,1,1\n{id},2,2\n", f"{id}.csv") for id in "cdef"]
    with ThreadPoolExecutor(4) as pool:
        assert [T.ids[0] for T in pool.map(pk.read, files * 3)] == list("cdef") * 3
    program = """
import os, sys, pathkin as pk
pk.read(sys.argv[1])
if os.fork() == 0:
    sys.exit(len(pk.read(sys.argv[1])))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.check_output([sys.executable, "-c", program, files[0]], timeout=60) == b"2\n"
