"""`pathkin cluster`, `matrix` and `search`, as a user runs them."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pathkin as pk
import pytest

TRIPS = {"007": (0, 0), "b": (0, 1), "c": (0, 3), "1372636858620000589": (50, 0), "e": (50, 2)}


@pytest.fixture(autouse=True)
def trips(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"{id},{5400000.01 + x + step},{y}" for id, (x, y) in TRIPS.items() for step in range(3)
    ]
    Path("trips.csv").write_text("\n".join(["id,x,y", *rows]))


def table(text):
    return list(csv.reader(text.splitlines()))


@pytest.mark.parametrize(
    "options",
    [
        ["-k", 2],
        ["--threshold", 20, "--measure", "discrete_frechet"],
        ["-k", 2, "--method", "ward", "--measure", "erp", "--points", 0],
        ["-k", 2, "--measure", "edr", "--eps", 5],
        ["-k", 2, "--measure", "edit", "--cell", 10],
    ],
)
def test_cluster(command, options):
    status, out, _ = command("cluster", "trips.csv", *options)
    header, *rows = table(out)
    assert (status, header) == (0, ["id", "cluster", "is_medoid", "distance"])
    assert [row[:2] for row in rows] == [
        [id, label] for id, label in zip(TRIPS, "00011", strict=True)
    ]


def test_the_installed_program_on_real_trips(real_data):
    program, file = (
        Path(sys.executable).with_name("pathkin"),
        real_data / "trajectories" / "porto-taxi.csv.gz",
    )
    outputs = ["--out", "labels.csv", "--plot", "routes.png"]
    subprocess.run([program, "cluster", file, "-k", "10", *outputs], check=True)
    rows = table(Path("labels.csv").read_text())[1:]
    assert [int(row[1]) for row in rows] == pk.cluster(pk.read(file), k=10).labels.tolist()
    assert Path("routes.png").read_bytes().startswith(b"\x89PNG")


def test_matrix(command):
    rows = table(command("matrix", "trips.csv", "--measure", "euclidean")[1])
    assert rows[0] == ["id_a", "id_b", "distance"]
    assert (len(rows), rows[1][:2], float(rows[1][2])) == (11, ["007", "b"], 3**0.5)
    command("matrix", "trips.csv", "--against", "trips.csv", "--out", "d.npy", "--ids", "ids.csv")
    assert np.load("d.npy")[0, :3].tolist() == [0, 3, 9]
    assert Path("ids.csv").read_text().split() == ["id", *TRIPS]


def found(command, *args):
    status, out, err = command("search", *args)
    assert status == 0, err
    return [(query, int(rank), id, float(distance)) for query, rank, id, distance in table(out)[1:]]


def test_search_by_id_leaves_the_query_out(command):
    assert found(command, "trips.csv", "--query", "007", "-k", 2) == [
        ("007", 1, "b", 3),
        ("007", 2, "c", 9),
    ]
    assert len(found(command, "trips.csv", "--query", "007")) == 4
    near = found(
        command, "trips.csv", "--query", "c", "--query", "e", "--radius", 6, "--plot", "a.png"
    )
    assert near == [("c", 1, "b", 6), ("e", 1, "1372636858620000589", 6)]
    assert Path("a.png").exists()
    same = found(command, "trips.csv", "--query", "c", "-k", 1, "--measure", "edit", "--cell", 10)
    assert same == [("c", 1, "007", 0)]


def test_search_saves_and_reuses_an_index(command):
    Path("new.csv").write_text("id,x,y\nq,5400000.01,2.5\nq,5400002.01,2.5\n")
    options = ["--query", "new.csv", "-k", 1]
    first = found(
        command, "trips.csv", "--measure", "frechet", "--save-index", "a.vptree", *options
    )
    Path("trips.csv").unlink()
    assert found(command, "a.vptree", *options) == first == [("q", 1, "c", pytest.approx(0.5))]
    assert "built under Frechet()" in command("search", "a.vptree", "--measure", "dtw", *options)[2]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("cluster absent.csv -k 2", "absent.csv"),
        ("cluster trips.csv -k 9 --out a.csv --plot a.png", "k must be"),
        ("cluster trips.csv -k 2 --threshold 1", "either"),
        ("cluster trips.csv -k 2 --out trips.csv", "is an input"),
        ("cluster trips.csv -k 2 --out a.csv --plot nowhere/a.png", "no folder"),
        ("cluster trips.csv -k 2 --measure lcss", "--eps"),
        ("cluster trips.csv -k 2 --eps 1", "does not apply"),
        ("cluster trips.csv -k 2 --x east --y y", "east"),
        ("matrix trips.csv --out a.doc", ".csv"),
        ("search trips.csv", "--query"),
        ("search trips.csv --query 7", "nor an id"),
        ("search trips.csv --query b -k 5", "only 4"),
        ("search trips.csv --query b --save-index a.vptree", "needs a metric"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(command, args, message):
    status, out, err = command(*args.split())
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
    assert [path.name for path in Path().iterdir()] == ["trips.csv"]


@pytest.mark.parametrize("args", ["matrix trips.csv --against", "search trips.csv --query"])
def test_cells_of_two_spaces_are_not_compared(command, args):
    Path("gps.csv").write_text("id,lon,lat\na,1,2\na,2,3\n")
    status, _, err = command(*args.split(), "gps.csv", "--measure", "edit", "--cell", 100)
    assert (status, "planar paths with geographic" in err) == (2, True)


def test_output_is_utf_8_in_any_locale(monkeypatch):
    Path("names.csv").write_text("id,x,y\nZoë,0,0\nZoë,1,1\n", encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    program = Path(sys.executable).with_name("pathkin")
    assert "Zoë".encode() in subprocess.check_output([program, "cluster", "names.csv", "-k", "1"])
