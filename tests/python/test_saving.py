"""What the user brought is still there in every frame and file, and no input is saved over."""

import csv
import json
import os
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal

import geopandas as gpd
import numpy as np
import pandas as pd
import pathkin as pk
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from numpy.testing import assert_allclose

LAYERS = ["a.parquet", "a.gpkg", "a.geojson"]
LOG = """id,time,lon,lat,name,seats,day
7,2024-03-01T10:00:00.25Z,179.5,10,Zoë,4,2024-03-01
7,2024-03-01T10:10:00Z,-179.5,10.5,Zoë,4,2024-03-01
7,2024-03-01T10:20:00Z,-179.25,10.25,Zoë,4,2024-03-01
8,2024-03-02T09:00:00Z,178,11,Bo,,2024-03-02
"""


def described(paths):
    attributes = {name: column.tolist() for name, column in paths.attributes.items()}
    times = paths.times and [each.tolist() for each in paths.times]
    return paths.ids.tolist(), [np.asarray(p).tolist() for p in paths], times, attributes


def read_layer(file):
    return gpd.read_parquet(file) if file.suffix == ".parquet" else gpd.read_file(file)


@pytest.mark.parametrize("name", [*LAYERS, "a.csv", "a.tsv.gz", "a.geoparquet"])
@pytest.mark.parametrize("zone", ["Z", ""])
def test_paths_come_back(save, tmp_path, name, zone):
    paths = pk.read(save(LOG.replace("Z,", f"{zone},")))
    paths.save(tmp_path / name)
    back = pk.read(tmp_path / name)
    assert list(paths.attributes) == ["name", "seats", "day"]
    assert (described(back), back._reference) == (described(paths), paths._reference)


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("dimension", [2, 3])
def test_planar_paths_stay_planar(tmp_path, name, dimension):
    points = np.array([8.5, 47.3, 1])[:dimension] + np.arange(12).reshape(2, 6, 1) / 1e4
    paths = pk.Trajectories(points, times=[np.arange(6) / 3] * 2)
    paths.save(tmp_path / name)
    back = pk.read(tmp_path / name)
    assert (described(back), back.geographic, back.crs) == (described(paths), False, None)


def test_planar_layers_say_that_their_system_is_undefined(walks, tmp_path):
    for name in LAYERS:
        walks(3).save(tmp_path / name)
    assert json.loads((tmp_path / "a.geojson").read_text())["crs"] is None
    geo = json.loads(pq.read_metadata(tmp_path / "a.parquet").metadata[b"geo"])
    about = {"encoding": "WKB", "geometry_types": ["LineString"], "crs": None}
    assert geo == {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": about}}
    with closing(sqlite3.connect(tmp_path / "a.gpkg")) as database:
        assert database.execute("SELECT srs_id FROM gpkg_contents").fetchall() == [(-1,)]


@pytest.mark.parametrize("name", LAYERS[:2])
def test_a_projection_is_kept(tmp_path, name):
    lines = gpd.GeoSeries([shapely.LineString([(5e5, 4e6), (5e5, 4e6 + 9)])], crs=32610)
    found = pk.cluster(lines, k=1)
    found.save(tmp_path / name)
    for layer in (read_layer(tmp_path / name), found.to_geopandas()):
        assert (layer.crs, layer.geometry[0], layer.cluster[0]) == (lines.crs, lines[0], 0)


@pytest.mark.parametrize("name", LAYERS)
def test_altitude_goes_back_to_degrees(save, tmp_path, name):
    file = save("id,lon,lat,alt\n1,8,47,500\n1,8.1,47.1,900\n")
    paths = pk.read(file, altitude="alt", altitude_scale=10)
    paths.save(tmp_path / name)
    layer, given = read_layer(tmp_path / name), [[8, 47, 500], [8.1, 47.1, 900]]
    assert layer.crs.is_geographic
    assert_allclose(layer.get_coordinates(include_z=True), given)
    assert_allclose(paths.to_frame()[["lon", "lat", "altitude"]], given)


@pytest.mark.parametrize("name", ["a.parquet", "a.csv"])
@pytest.mark.parametrize("dimension", [1, 5])
def test_points_that_are_no_geometry_stay_a_table(tmp_path, name, dimension):
    paths = pk.Trajectories(np.arange(4.0 * dimension).reshape(2, 2, dimension))
    read = pd.read_csv if name == "a.csv" else pd.read_parquet
    for result in (paths, pk.cluster(paths, k=1)):
        result.save(tmp_path / name)
        assert read(tmp_path / name).to_dict() == result.to_frame().to_dict()
    with pytest.raises(ValueError, match="2 or 3 coordinates"):
        paths.save(tmp_path / "a.gpkg")


@pytest.mark.parametrize("name", LAYERS)
def test_no_paths(walks, tmp_path, name):
    walks(2)[:0].save(tmp_path / name)
    assert len(read_layer(tmp_path / name)) == 0


def test_a_geopackage_of_several_batches_in_an_odd_folder(walks, tmp_path, monkeypatch):
    monkeypatch.setattr("pathkin._write.geopackage._POINTS_AT_ONCE", 50)
    (folder := tmp_path / "now! or; when?").mkdir()
    walks(20).save(folder / "gpkg;1.gpkg")
    (folder / "gpkg;1.gpkg").rename(tmp_path / "a.gpkg")
    assert gpd.read_file(tmp_path / "a.gpkg").geometry.equals(walks(20).to_geopandas().geometry)
    assert list(folder.iterdir()) == []


TYPED = {
    "date": pa.array([date(2024, 1, 1), date(2024, 1, 2)]),
    "decimal": pa.array([Decimal("1.50"), Decimal("12345678901234567890.25")]),
    "binary": pa.array([b"\xff\x00", b"a"]),
    "unsigned": pa.array([2**64 - 1, 2**64 - 2], pa.uint64()),
    "moment": pa.array([1, 10**15], pa.timestamp("us")),
    "instant": pa.array([1, 10**15], pa.timestamp("us", "UTC")),
}


@pytest.mark.parametrize("kind", TYPED)
def test_ids_and_attributes_keep_their_types(tmp_path, kind):
    values = TYPED[kind]
    rows = {"id": values.take([0, 0, 1, 1]), "also": values.take([0, 0, None, None])}
    pq.write_table(pa.table(rows | dict.fromkeys("xy", range(4))), tmp_path / "in.parquet")
    found = pk.cluster(pk.read(tmp_path / "in.parquet", id="id"), k=1)
    for name in (*LAYERS, "a.csv"):
        found.save(tmp_path / name)
    tables = [pq.read_table(tmp_path / "a.parquet"), found.to_frame(backend="pyarrow")]
    tables += [found.to_frame(backend="polars").to_arrow(), pa.table(found.to_frame())]
    for table in tables:
        assert table["id"].to_pylist() == values.to_pylist()
        assert table["also"].to_pylist() == [values[0].as_py(), None]
    text = pd.read_csv(tmp_path / "a.csv", dtype=str)
    for table in (text, *map(gpd.read_file, tmp_path.glob("a.g*"))):
        assert (table["id"].nunique(), table["also"].isna().tolist()) == (2, [False, True])


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("zone", [None, "Europe/Zurich"])
def test_dates_in_a_frame(backend, zone):
    times = pd.date_range("2024-07-01 12:00", periods=2, freq="1500ms", tz=zone)
    paths = pk.Trajectories.from_frame(pd.DataFrame({"t": times, "x": [0, 1], "y": [0, 1]}))
    column = pa.table(paths.to_frame(backend=backend))["t"]
    assert (column.to_pylist(), column.type.tz) == (times.tolist(), zone)
    assert paths.to_geopandas()[["start", "end"]].iloc[0].tolist() == times.tolist()


@pytest.mark.parametrize("name", LAYERS)
def test_no_column_is_lost_to_a_clash(tmp_path, name):
    own = {"Cluster": "a", "cluster_1": "b", "FID": "c", "Geometry": "d", "ab": "e", "AB": "f"}
    frame = pd.DataFrame({"id": 1, "x": [0, 1], "y": [0, 1], **own})
    found = pk.cluster(pk.Trajectories.from_frame(frame, id="id", x="x", y="y"), k=1)
    found.save(tmp_path / name)
    names = ["cluster", "Cluster_2", "cluster_1", "FID_1", "Geometry_1", "ab", "AB_1"]
    for table in (read_layer(tmp_path / name), found.to_frame()):
        assert table[names].iloc[0].tolist() == [0, *"abcdef"]


def test_corridors_have_the_attributes_of_their_paths(save, tmp_path):
    rows = [f"{y},{x},{y},p{y},2024-01-01T00:00Z" for y in range(5) for x in (0, 100)]
    found = pk.traclus(pk.read(save("\n".join(["id,x,y,kind,seen", *rows])), t=False))
    kinds = [f"p{y}" for y in range(5)]
    assert found.to_frame()["kind_1"].tolist() == kinds
    for name in LAYERS:
        found.save(tmp_path / name)
        layer = read_layer(tmp_path / name)
        assert layer["kind_1"].dropna().tolist() == kinds
        assert layer["seen"].dropna().tolist() == [pd.Timestamp("2024-01-01T00:00Z")] * 5


def test_formulas_stay_text_and_distinct(tmp_path):
    ids = ["=a", "'=a", "''=a", "'b", "-1", "'-1"]
    frame = pd.DataFrame({"id": ids, "x": 0.0, "y": 1.0, "@note": "+c"})
    paths = pk.Trajectories.from_frame(frame, id="id")
    with pytest.warns(UserWarning, match="apostrophe before 5 texts"):
        paths.save(tmp_path / "a.csv")
    header, *rows = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert (header[-1], [row[0] for row in rows]) == (
        "'@note",
        [f"'{i}" for i in ids[:3]] + ids[3:],
    )
    assert described(pk.read(tmp_path / "a.csv", id="id")) == described(paths)


SAVES = {
    "paths": lambda paths, name: pk.resample(paths[:5], 4).save(name),
    "clustering": lambda paths, name: pk.cluster(paths, k=1).save(name),
    "map": lambda paths, name: pk.cluster(paths, k=1).explore().save(name),
    "corridors": lambda paths, name: pk.traclus(paths).save(name),
    "geojson": lambda paths, name: pk.traclus(paths).to_geojson(name),
    "tree": lambda paths, name: pk.VPTree(paths, "frechet").save(name),
}


@pytest.mark.parametrize("kind", SAVES)
def test_no_save_replaces_an_input(save, tmp_path, monkeypatch, kind):
    text = "id,x,y\n" + "".join(f"{y},{x},{y}\n" for y in range(5) for x in (0, 100))
    file = save(text, "in/a.csv")
    (tmp_path / "soft.csv").symlink_to(file)
    os.link(file, tmp_path / "hard.csv")
    monkeypatch.chdir(file.parent)
    paths = pk.read("a.csv")
    monkeypatch.chdir(tmp_path)
    for name in ("in/../in/a.csv", "soft.csv", "hard.csv"):
        with pytest.raises(ValueError, match="is an input"):
            SAVES[kind](paths, name)
    assert file.read_text() == text


def test_a_shapefile_keeps_its_sidecars(command, tmp_path):
    gpd.GeoSeries([shapely.LineString([(0, 0), (1, 1)])], crs=4326).to_file(tmp_path / "a.shp")
    (tmp_path / "b.png").symlink_to(tmp_path / "a.dbf")
    with pytest.raises(ValueError, match="is an input"):
        pk.VPTree(pk.read(tmp_path / "a.shp"), "frechet").save(tmp_path / "a.prj")
    run = ["cluster", tmp_path / "a.shp", "-k", 1]
    assert "is an input" in command(*run, "--plot", tmp_path / "b.png")[2]
    twice = ["--out", tmp_path / "c.csv", "--plot", tmp_path / "." / "c.csv"]
    assert "two outputs" in command(*run, *twice)[2]


def test_a_level_keeps_its_hierarchy_and_source(tmp_path):
    np.save(source := tmp_path / "in.npy", np.random.default_rng(0).random((200, 2)))
    made = pk.cluster_stream(source, out=tmp_path / "H")
    own = [tmp_path / "H" / name for name in ("labels.npy", "level-0-centers.npy")]
    for hierarchy, names in [
        (made, [source, *own]),
        (pk.Hierarchy.load(tmp_path / "H"), own),
        (pk.Hierarchy.merge([made, made]), [source, *own]),
        (pk.cluster_stream(np.load(source, mmap_mode="r")), [source]),
    ]:
        for level in (hierarchy.levels[0], hierarchy.reduce(2), hierarchy.select(budget=3)):
            for name in names:
                with pytest.raises(ValueError, match="is an input"):
                    level.save(name)
    made.levels[0].save(tmp_path / "H" / "mine.npy")
