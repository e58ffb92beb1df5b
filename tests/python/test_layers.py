"""GeoPackages, shapefiles and FlatGeobuf."""

import geopandas as gpd
import pandas as pd
import pathkin as pk
import pytest
import shapely
from reading_helpers import contents

LINES = [shapely.LineString([(i, 2), (3, 4), (5, 6)]) for i in range(40)]


def layer(geometries, **columns):
    return gpd.GeoDataFrame(columns, geometry=list(geometries), crs=4326)


@pytest.mark.parametrize("name", ["a.gpkg", "a.fgb"])
def test_long_integer_ids_beside_a_null_stay_apart(tmp_path, name):
    ids = [1372636858620000589, 1372636858620000590]
    points = layer(
        [shapely.Point(1, 2), None, shapely.Point(3, 4)],
        trip_id=pd.array([ids[0], None, ids[1]], "Int64"),
    )
    points.to_file(tmp_path / name, SPATIAL_INDEX="NO")
    assert contents(pk.read(tmp_path / name, id="trip_id")) == {ids[0]: [[1, 2]], ids[1]: [[3, 4]]}


def test_a_primary_key_may_be_the_id(tmp_path):
    lines = layer(LINES[:2], trip_id=[5, 9], user_id=[1, 1])
    lines.to_file(tmp_path / "a.gpkg", FID="trip_id")
    for options in ({}, {"id": "trip_id"}):
        assert pk.read(tmp_path / "a.gpkg", **options).ids.tolist() == [5, 9]


@pytest.mark.parametrize("ending", [".gpkg", ".shp", ".fgb"])
@pytest.mark.parametrize("stem", ["r;2", "r!2", "r#2,3"])
def test_marks_in_the_name_of_a_file(tmp_path, stem, ending):
    layer(LINES[:2], trip=[5, 9]).to_file(tmp_path / f"a{ending}")
    for file in list(tmp_path.iterdir()):
        file.rename(file.with_stem(stem))
    assert sorted(pk.read(tmp_path / f"{stem}{ending}").ids) == [5, 9]


def test_an_index_has_scrambled_untimed_points(tmp_path):
    path = [[1, 1], [9, 1], [9, 9], [1, 9], [1, 2]]
    points = layer(shapely.points(path), trip=[1] * 5, step=range(5))
    points.to_file(tmp_path / "a.fgb")
    points.to_file(tmp_path / "plain.fgb", SPATIAL_INDEX="NO")
    assert contents(pk.read(tmp_path / "a.fgb", t="step")) == {1: path}
    assert contents(pk.read(tmp_path / "plain.fgb", t=False)) == {1: path}
    points.drop(columns="step").to_file(tmp_path / "a.fgb")
    with pytest.raises(ValueError, match="spatial index"):
        pk.read(tmp_path / "a.fgb")


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.dbf", "a.shx", "a.fgb"])
def test_a_file_that_was_cut_short_is_an_error(tmp_path, name):
    part = tmp_path / name
    file = part if part.suffix in (".gpkg", ".fgb") else part.with_suffix(".shp")
    layer(LINES, trip=range(40)).to_file(file)
    whole = part.read_bytes()
    # Among these cuts is one between two features.
    for size in [len(whole) * 3 // 4, *range(len(whole) - 128, len(whole), 8)]:
        part.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="not a whole"):
            pk.read(file)


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson", "a.parquet"])
def test_properties_are_attributes_in_their_own_types(tmp_path, name):
    start = pd.to_datetime(["2024-01-31 12:00", "2024-02-01 08:30"])
    seats = pd.array([40, None], "Int64")
    lines = layer(LINES[:2], trip=[5, 9], code=["07", "8"], seats=seats, start=start)
    (lines.to_parquet if name.endswith("parquet") else lines.to_file)(tmp_path / name)
    found = {key: each.tolist() for key, each in pk.read(tmp_path / name).attributes.items()}
    assert found == {"code": ["07", "8"], "seats": [40, None], "start": start.to_list()}
