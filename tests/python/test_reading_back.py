"""Paths that are saved read back the same, with no options."""

import json
from datetime import date
from decimal import Decimal
from uuid import UUID

import geopandas as gpd
import pandas as pd
import pathkin as pk
import pyogrio
import pytest
import shapely
from numpy.testing import assert_allclose

from_frame = pk.Trajectories.from_frame
NAMES = ["a.geojson", "a.gpkg", "a.geoparquet"]
DATES = pd.date_range("2024-01-31 12:00:00.25", periods=6, freq="min")
ZONED = DATES.tz_localize("Europe/Zurich")
FIXES = pd.DataFrame({"id": [7] * 3 + [2**60 + 1] * 3, "mode": ["bus"] * 3 + ["tram"] * 3})
ACROSS, UP = [8.50001, 8.50012, 8.50023] * 2, [47.30001] * 3 + [47.30102] * 3
DEGREES = FIXES.assign(lon=ACROSS, lat=UP)
POINTS = gpd.GeoDataFrame(FIXES, geometry=shapely.points(ACROSS, UP, range(6)), crs=4326)
PATHS = {
    "degrees": from_frame(DEGREES.assign(t=DATES)),
    "UTC": from_frame(DEGREES.assign(t=DATES.tz_localize("UTC"))),
    "a zone": from_frame(DEGREES.assign(t=ZONED)),
    "planar, like degrees": from_frame(FIXES.assign(x=ACROSS, y=UP, t=range(6)), geographic=False),
    "three dimensions": from_frame(FIXES.assign(x=range(6), y=5, z=range(6))),
    "the antimeridian": from_frame(FIXES.assign(lon=[178, 179, -177] * 2, lat=range(6), t=DATES)),
    "one point": from_frame(DEGREES[2:]),
    "one timed point": from_frame(DEGREES.assign(t=DATES)[2:]),
    "a point twice": pk.Trajectories([[[1, 2], [1, 2]]], times=[[5, 5]]),
    "columns with usual names": from_frame(
        DEGREES.assign(trip_id=1, track=2, timestamps=3, bbox=4), id="id", t=False
    ),
}
LABELS = [
    ("7", "9"),
    ("2024-01-01", "2024-01-02"),
    ("total", "1.5E+18"),
    (1.0, 2.5),
    (True, False),
    (2**63 + 1, 2**63 + 2),
    (Decimal("1.10"), Decimal("2.20")),
    (b"\0a", b"\xff"),
    (UUID(int=1), UUID(int=2)),
    (date(2024, 1, 1), date(2024, 1, 2)),
    DATES[:2],
    ZONED[:2],
    pd.to_timedelta([1.5, 90], "s"),
]
each_format = pytest.mark.parametrize("name", NAMES)


def read_back(paths, file, **options):
    paths.save(file)
    return pk.read(file, **options)


def assert_same(again, paths):
    assert again._reference == paths._reference
    pd.testing.assert_frame_equal(again.to_frame(), paths.to_frame(), check_exact=True)


@each_format
@pytest.mark.parametrize("kind", PATHS)
def test_paths_read_back(tmp_path, name, kind):
    assert_same(read_back(PATHS[kind], tmp_path / name), PATHS[kind])


@each_format
@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: str(labels[0]))
def test_ids_and_attributes_keep_their_types(tmp_path, name, labels):
    column = pd.Series(labels).repeat(3).reset_index(drop=True)
    paths = from_frame(DEGREES.assign(id=column, other=column), id="id", t=False)
    assert_same(read_back(paths, tmp_path / name), paths)


@each_format
@pytest.mark.parametrize("scale", [1, 0.3048])
def test_altitudes_read_back(tmp_path, name, scale):
    paths = from_frame(DEGREES.assign(h=range(6), z=900), altitude="h", altitude_scale=scale)
    again = read_back(paths, tmp_path / name)
    assert (again._reference, list(again.attributes)) == (paths._reference, ["mode", "z"])
    assert_allclose(again.points, paths.points, 0, 1e-7)
    assert pk.read(tmp_path / name, altitude=False).geographic


def test_altitudes_of_two_scales_are_not_mixed(tmp_path):
    for scale in (1, 2):
        from_frame(POINTS, altitude="z", altitude_scale=scale).save(tmp_path / f"{scale}.geojson")
    with pytest.raises(ValueError, match=r"scale of 1.*scale of 2"):
        pk.read(tmp_path, per_file=True)


@each_format
@pytest.mark.parametrize("crs", [32632, 3857, "+proj=aeqd +lat_0=47 +lon_0=8 +ellps=WGS84"])
def test_projected_paths_read_back(tmp_path, name, crs):
    paths = from_frame(POINTS.to_crs(crs), geographic=False)
    again = read_back(paths, tmp_path / name)
    if name.endswith("json"):
        degrees = shapely.get_coordinates(POINTS.geometry, include_z=True)
        assert_allclose(again._reference.degrees(again.points), degrees, atol=1e-7)
    else:
        assert_same(again, paths)


def test_a_layer_that_another_tool_has_reprojected(tmp_path):
    from_frame(POINTS.to_crs(32632), altitude=False).save(file := tmp_path / "a.gpkg")
    note = pyogrio.read_info(file)["layer_metadata"]
    gpd.read_file(file).to_crs(3857).to_file(tmp_path / "b.gpkg", metadata=note)
    assert_allclose(pk.read(tmp_path / "b.gpkg").points, DEGREES[["lon", "lat"]])


def test_a_damaged_note_is_named_and_other_layers_keep_their_text(tmp_path):
    PATHS["degrees"].save(file := tmp_path / "a.geojson")
    document = json.loads(file.read_text())
    file.write_text(json.dumps(document | {"pathkin_layer": 3}))
    with pytest.raises(ValueError, match=r"note.*damaged"):
        pk.read(file)
    del document["pathkin_layer"]
    file.write_text(json.dumps(document))
    assert pk.read(file).ids[0] == "7"


def test_rows_of_paths_that_share_an_id_stay_apart(tmp_path):
    paths = pk.Trajectories([[[1, 2], [1, 3]], [[3, 4], [5, 6]]], ids=["a", "a"])
    again = read_back(paths, tmp_path / "a.csv")
    assert (again.lengths.tolist(), again.attributes["id"].tolist()) == ([2, 2], ["a", "a"])


def test_an_attribute_does_not_become_a_coordinate(tmp_path):
    paths = from_frame(FIXES.assign(x=range(6), y=5, z=3), x="x", y="y")
    assert read_back(paths, tmp_path / "a.csv").points.tolist() == paths.points.tolist()


@each_format
def test_corridors_and_their_segments_read_back(tmp_path, name):
    found = pk.traclus([[[0, y], [90, y]] for y in range(4)], eps=5, min_lines=2)
    assert len(read_back(found, tmp_path / name)) == 5


def test_the_other_layers_of_a_geopackage_are_not_lost(tmp_path):
    POINTS.to_file(file := tmp_path / "a b.gpkg", layer="stops")
    POINTS.to_file(file, layer="shops")
    with pytest.raises(ValueError, match="all 2 layers"):
        PATHS["degrees"].save(file)
    assert len(gpd.list_layers(file)) == 2
