"""Tables with no header or an odd one, JSON records, archives, folders, and damage."""

import gzip
import json
import zipfile

import numpy as np
import pathkin as pk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading_helpers import NOON, contents

ROWS = "7,0,1.5,2\n7,1,3,-4.25\n"
CLEAN = "id,t,x,y\n" + ROWS
PATHS = {7: [[1.5, 2], [3, -4.25]]}
RECORDS = [
    {"id": 7, "t": "31/01/2024 12:00", "at": {"x": 1.5, "y": 2}, "kind": "bus"},
    {"id": 7, "t": "01/02/2024 12:00", "at": {"x": "3", "y": -4.25}, "kind": "bus"},
]


@pytest.mark.parametrize(
    "text",
    [
        "id,t,x,y\n,s,m,m\n" + ROWS,
        "id,t,x,y\n,UTC,degrees_east,degrees_north\n" + ROWS,
        'id,"t\n(s)","x\r\n(m)",y\n' + ROWS,
        'id, t, x, y, note\n7, 0, 1.5, 2, "a, b"\n7, 1, 3, -4.25, "c\nd"\n',
        "# made by hand\n# id t x y\n  7  0\t1.5   2\n  7  1\t3  -4.25\n# the end\n",
        CLEAN.replace("\n7,1", "\nid,t,x,y\n7,1"),
    ],
)
def test_headers_as_people_write_them(save, text):
    assert contents(pk.read(save(text))) == PATHS


@pytest.mark.parametrize("row", ['"1,200.5",2', '"1.200,5",2', '"1\xa0200,5",2'])
def test_thousands_beside_a_decimal_mark(save, row):
    file = save(f"x,y\n{row}\n")
    assert pk.read(file).points.tolist() == pk.read_points(file).tolist() == [[1200.5, 2]]


def test_rows_above_the_header_are_not_dropped_silently(save):
    file = save("2,0,9,9\n" + CLEAN)
    with pytest.raises(ValueError, match=r"above the header.*--skip"):
        pk.read(file)
    assert contents(pk.read(file, skip=1)) == PATHS


@pytest.mark.parametrize("separator", ",; \t")
def test_a_table_with_no_header(save, command, separator):
    file = save(ROWS.replace(",", separator))
    with pytest.raises(ValueError, match=r"no header.*4 fields.*names=.*--names"):
        pk.read(file)
    assert contents(pk.read(file, names=["id", "t", "x", "y"])) == PATHS
    assert pk.read(file, names=["id", "x", "y"]).points.tolist() == [[0, 1.5], [1, 3]]
    status, printed, _ = command("info", save(CLEAN), "--names", "id,t,y,x", "--skip", 1)
    assert (status, "x       -4.25 to 2\n" in printed) == (0, True)


@pytest.mark.parametrize("options", [{"names": "id,x,y"}, {"names": []}, {"skip": -1}])
def test_odd_names_and_skips_are_named(save, options):
    with pytest.raises((TypeError, ValueError), match=f"{next(iter(options))} must be"):
        pk.read(save(CLEAN), **options)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.json.gz"])
def test_a_flipped_bit_is_noticed(save, name):
    text = CLEAN if "csv" in name else json.dumps(RECORDS)
    data = gzip.compress(text.encode(), compresslevel=0)
    with pytest.raises(ValueError, match="not a whole gzip"):
        pk.read(save(data.replace(b"1.5", b"3.5"), name))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(RECORDS, indent=1)),
        ("a.json", "\n".join(map(json.dumps, RECORDS))),
        ("a.jsonl", "\n".join(map(json.dumps, RECORDS))),
    ],
)
def test_json_records(save, name, text):
    paths = pk.read(save(text, name))
    assert (contents(paths), paths.times[0].tolist()) == (PATHS, [NOON, NOON + 86_400])
    assert paths.attributes["kind"].tolist() == ["bus"]


@pytest.mark.parametrize("nested", [False, True])
def test_records_with_endless_keys_are_refused(save, nested):
    extras = ({f"key{i}": 1} for i in range(20_000))
    records = [{"x": 0, "y": 0} | ({"seen": extra} if nested else extra) for extra in extras]
    with pytest.raises(ValueError, match="more than 1,000 different keys"):
        pk.read(save(json.dumps(records), "a.json"))


def test_json_dates_are_milliseconds_or_must_be_certain(save):
    def read(time):
        return pk.read(save(json.dumps([{"timestamp": time, "x": 0, "y": 0}]), "a.json"))

    assert read(NOON * 1000 + 500).times[0].tolist() == [NOON + 0.5]
    with pytest.raises(ValueError, match="day or the month"):
        read("01-02-2024")


def archive(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, text in members.items():
            file.writestr(name, text)
    return path


def test_an_archive_is_read_as_a_folder(tmp_path):
    members = {"a/1.csv": CLEAN, "b/2.csv": CLEAN.replace("\n7", "\n8"), "readme.txt": "Trips"}
    file = archive(tmp_path / "a.zip", members | {"__MACOSX/._1.csv": "\0", "a.jpg": ""})
    paths = pk.read(file)
    assert (paths.ids.tolist(), paths.attributes["folder"].tolist()) == ([7, 8], ["a", "b"])
    assert paths._files == (str(file),)
    with pytest.raises(ValueError, match=r"b\.zip.1\.csv: data row 3 has 'far'"):
        pk.read(archive(tmp_path / "b.zip", {"1.csv": CLEAN + "7,2,far,0\n"}))
    file.write_bytes(file.read_bytes()[:-30])
    with pytest.raises(ValueError, match="not a whole"):
        pk.read(file)


def test_an_archive_stays_in_its_folder_and_within_bounds(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    assert contents(pk.read(archive(tmp_path / "a.zip", {"../../out.csv": CLEAN}))) == PATHS
    monkeypatch.setattr("pathkin._read.archives._HARMLESS_BYTES", 0)
    with pytest.raises(ValueError, match="would unpack to 1,000,000 bytes"):
        pk.read(archive(tmp_path / "a.zip", {"a.csv": "\n" * 10**6}))
    assert sorted(file.name for file in tmp_path.rglob("*")) == ["a.zip", "scratch"]


def test_linked_subfolders_are_read_once(save, tmp_path):
    save(CLEAN, "all/a.csv")
    save(CLEAN.replace("\n7", "\n8"), "elsewhere/b.csv")
    (tmp_path / "all/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "all")
    assert pk.read([tmp_path / "all", tmp_path / "all/a.csv"]).lengths.tolist() == [2, 2]


def test_a_fault_among_many_files_names_its_own(save, tmp_path):
    for number in range(9):
        save(CLEAN.replace("\n7", f"\n{number}"), f"{number}.csv")
    for row, message in [
        ("5,2,1", "line 4: .*3 fields"),
        ("5,2,far,1", "data row 3 has 'far'"),
        (",2,1,1", "data row 3 has a position but no id"),
    ]:
        save(CLEAN + row, "5.csv")
        with pytest.raises(ValueError, match=rf"5\.csv: {message}"):
            pk.read(tmp_path)


def test_rows_cross_the_pieces_of_a_large_file(save):
    rows = [f'{i % 3},{i},{i},"a ""{i}""\r\nb",6" pipe\r\n' for i in range(60_000)]
    text = "id,x,y,note,part\r\n" + "".join(rows)
    paths = pk.read(save(text))
    assert np.array_equal(paths.points[:, 0], np.arange(60_000).reshape(-1, 3).T.ravel())
    assert list(paths.attributes) == ["part"]
    with pytest.raises(ValueError, match="line 120002:"):
        pk.read(save(text + "1,2\r\n"))


@given(st.text('xy,;"\n\r\t .-1:#é[]', max_size=40), st.sampled_from(["", "t,x,y\n", "polyline\n"]))
@pytest.mark.filterwarnings("ignore")
def test_any_text_is_read_or_refused(tmp_path_factory, text, header):
    file = tmp_path_factory.getbasetemp() / "any.csv"
    file.write_bytes((header + text).encode())
    for read in (lambda: pk.read(file).points, lambda: pk.read_points(file)):
        try:
            assert read().size
        except ValueError:
            continue


@given(
    st.lists(st.tuples(st.integers(-999, 999), st.integers(-999, 999)), min_size=1, max_size=5),
    st.sampled_from(",;\t "),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_valid_table_is_read(tmp_path_factory, points, separator, line_end):
    file = tmp_path_factory.getbasetemp() / "valid.csv"
    rows = [("t", "x", "y"), *((time, *point) for time, point in enumerate(points))]
    file.write_bytes(line_end.join(separator.join(map(str, row)) for row in rows).encode())
    assert np.array_equal(pk.read(file).points, points)
    assert np.array_equal(pk.read_points(file), points)


def test_a_cloud_headed_like_a_log_gives_its_two_coordinates(save):
    assert pk.read_points(save("id,t,lon,lat\n" + ROWS)).tolist() == PATHS[7]


def test_the_escape_of_formulas_is_undone(save):
    paths = pk.read(save("id,x,y,note\n" + "'=a,0,0,'+b\n''=a,0,0,'c\n" * 2))
    assert (paths.ids.tolist(), paths.attributes["note"].tolist()) == (["=a", "'=a"], ["+b", "'c"])


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize(
    ("name", "paths", "points", "first"),
    [
        ("as-saved/zurich-adsb.json.gz", 10, 17_132, "4b18b8"),
        ("as-saved/albatrosses.zip", 2, 1_624, "4261-2228"),
        ("as-saved/flight-position-column.csv", 1, 305, "JAL516"),
        ("logs/dublin-arrivals.txt.gz", 24, 43_689, "220708EIN104"),
        ("logs/new-york-ais.csv.gz", 295, 8_689, 367000140),
        ("logs/osprey.csv.gz", 18, 4_469, "Ma50-96/50-00"),
        ("logs/pacific-storms.csv.gz", 1_049, 26_112, "EP011949"),
    ],
)
def test_real_files(real_data, name, paths, points, first):
    names = ["flight", "sequence", "time", "lat", "lon"] if "dublin" in name else None
    found = pk.read(real_data / name, names=names)
    assert (len(found), len(found.points), found.ids[0]) == (paths, points, first)
    assert found.geographic
    assert -1e9 < found.times[0][0] < 2e9
