import csv
import io
import sys

import numpy as np
import pandas as pd
import pathkin as pk
import pyarrow.parquet as pq
import pytest
from pathkin._write import TABLES, check_outputs, make_frame, replacing, save


@pytest.mark.parametrize(
    "name",
    ["a.csv", "a.TSV", "a.csv.gz", "it's [1].parquet", f"v1.{'a' * 240}.csv"],
    ids=lambda name: name[-20:],
)
@pytest.mark.parametrize("ids", [[1372636858620000589, -2], ["007", 'é,"\t\r\n7'], ["a\rb", "c"]])
def test_round_trip(tmp_path, name, ids):
    x, y = [5400000.01, 5400000.02], [0.1 + 0.2, -1e-50]
    save(tmp_path / name, {"id": np.array(ids), "x": np.array(x), "y": np.array(y)})
    paths = pk.read(tmp_path / name, id="id")
    assert (paths.ids.tolist(), paths.points.T.tolist()) == (ids, [x, y])
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_text_cannot_run_as_a_formula(capsys):
    risky, safe = ["=1+1", "+a", "-2+3", "@a", "\t=a", " =a"], ["-2", "-2.5", "a=b", -3]
    ids = np.array(risky + safe, object)
    with pytest.warns(UserWarning, match="apostrophe before 6 texts"):
        save(None, {"id": ids, "x": np.full(10, -1.5), "ok": np.ones(10, bool)})
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
    assert header == ["id", "x", "ok"]
    assert rows == [
        [id, "-1.5", "true"] for id in [f"'{id}" for id in risky] + list(map(str, safe))
    ]


@pytest.mark.parametrize("rows", [0, 2])
def test_parquet_keeps_types_and_text(tmp_path, rows):
    columns = {"id": np.array(["=a", "b"], object), "n": np.arange(2), "ok": np.ones(2, bool)}
    columns = {name: column[:rows] for name, column in columns.items()}
    save(tmp_path / "a.parquet", columns)
    assert pq.read_table(tmp_path / "a.parquet").to_pydict() == {
        name: column.tolist() for name, column in columns.items()
    }


def test_bad_paths_are_refused(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    for name, message in [
        ("a.xlsx", "must end in"),
        ("no/a.csv", "no folder"),
        ("folder.csv", "is a"),
    ]:
        with pytest.raises((ValueError, OSError), match=message):
            check_outputs([], (tmp_path / name, TABLES))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(ValueError, match="shorter"):
        save(tmp_path / "a.csv", {"a": np.zeros(2), "b": np.zeros(1)})
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_replacing_follows_links_and_keeps_permissions(tmp_path):
    plain, real, link = tmp_path / "plain", tmp_path / "real", tmp_path / "link.png"
    plain.touch()
    link.symlink_to(real)
    for mode in (plain.stat().st_mode, 0o100640):
        with replacing(link) as draft:
            assert draft.suffix == ".png"
            draft.write_text(str(mode))
        assert (link.is_symlink(), real.read_text(), real.stat().st_mode) == (True, str(mode), mode)
        real.chmod(0o640)


def test_frame_backends(monkeypatch):
    columns = {"id": np.array([1, "a"], object)}
    assert isinstance(make_frame(columns, None), pd.DataFrame)
    assert make_frame(columns, "pyarrow").to_pydict() == {"id": ["1", "a"]}
    with pytest.raises(ValueError, match="backend must be"):
        make_frame(columns, "excel")
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert make_frame(columns, None)["id"].to_list() == ["1", "a"]
    monkeypatch.setitem(sys.modules, "polars", None)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        make_frame(columns, None)
