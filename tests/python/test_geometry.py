"""Columns of lines, and the objects of GeoPandas, shapely and MovingPandas."""

import json
import pickle
import warnings

import geopandas as gpd
import numpy as np
import pandas as pd
import pathkin as pk
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from numpy.testing import assert_allclose
from reading_helpers import NOON, contents

with warnings.catch_warnings(action="ignore"):
    import movingpandas as mpd

from_frame = pk.Trajectories.from_frame
LINES = {7: [[500.5, 200], [600, 300]], 2: [[700, 400], [800, 500], [900, 600]]}
TRIPS = {"a": [[-8.6, 41.1], [-8.601, 41.102]], "b": [[-8.7, 41.2], [-8.701, 41.201]]}
UTM = "EPSG:32629"

SPELLINGS = {
    "JSON": json.dumps,
    "tuples": lambda line: str(list(map(tuple, line))),
    "WKT": lambda line: shapely.LineString(line).wkt,
    "WKB in hexadecimal": lambda line: shapely.LineString(line).wkb_hex,
    "GeoJSON": lambda line: shapely.to_geojson(shapely.LineString(line)),
}
CELLS = SPELLINGS | {"lists": lambda line: np.array(line, float).tolist()}


def trips():
    lines = map(shapely.LineString, TRIPS.values())
    return gpd.GeoDataFrame({"trip": list(TRIPS)}, geometry=list(lines), crs=4326)


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize("separator", ",;")
def test_lines_in_a_text_file(save, spell, separator):
    table = pd.DataFrame({"id": LINES.keys(), "geom": map(spell, LINES.values())})
    paths = pk.read(save("Coordinates\n\n" + table.to_csv(index=False, sep=separator)))
    assert (contents(paths), paths.geographic) == (LINES, False)


@pytest.mark.parametrize("spell", CELLS.values(), ids=CELLS)
def test_lines_in_frames_and_parquet(tmp_path, spell):
    columns = {"id": [5, *LINES], "route": [None, *map(spell, LINES.values())]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    frames = [pd.DataFrame(columns), pl.DataFrame(columns), pd.read_parquet(tmp_path / "a.parquet")]
    for read, source in [(pk.read, tmp_path / "a.parquet"), *((from_frame, df) for df in frames)]:
        with pytest.warns(UserWarning, match="^left out 1 path with no position$"):
            assert contents(read(source, geometry="route")) == LINES


def test_many_polylines_keep_their_order(save):
    rows = "".join(f'{i},"[[{i},200],[{i},201]]"\n' for i in range(130_000))
    paths = pk.read(save("id,polyline\n" + rows))
    assert np.array_equal(paths.points[:, 0], np.repeat(paths.ids, 2))
    assert np.array_equal(paths.ids, np.arange(130_000))


def test_a_third_coordinate_is_an_altitude_only_on_a_map(save):
    file = save('polyline\n"[[1,2,3],[4,5,6]]"\n')
    assert pk.read(file, geographic=False).points.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert pk.read(file, geographic=True).points.tolist() == [[1, 2], [4, 5]]


def test_a_long_polyline(save):
    line = [[1000.123456 + i, 2000.123456] for i in range(80_000)]
    for ending in ("\n", "\n  \r\n"):
        assert contents(pk.read(save(f'id,polyline\n1,"{line}"{ending}'))) == {1: line}


@pytest.mark.parametrize(
    ("line", "geographic", "message"),
    [(TRIPS["a"], True, "as lon, lat"), ([[0, 0], [3, 4]], False, "as planar")],
)
def test_a_guess_at_the_space_is_announced(save, line, geographic, message):
    file = save(f'polyline\n"{line}"\n')
    with pytest.warns(UserWarning, match=message):
        assert pk.read(file).geographic == geographic
    for given in (True, False):
        assert pk.read(file, geographic=given).geographic == given


def test_lines_that_share_an_id_stay_apart(save):
    file = save('id,polyline\n1,"[[500,1]]"\n1,"[[500,2],[null,null]]"\n2,[]\n3,\n')
    with pytest.warns(UserWarning, match="1 row and 2 paths with no position; 1 line with the id"):
        paths = pk.read(file)
    assert (paths.ids.tolist(), paths.lengths.tolist()) == ([1, 1], [1, 1])


def test_a_list_of_times_orders_a_line(save):
    file = save('timestamp,times,polyline\n9,"[2, 1]","[[500,2],[500,1]]"\n')
    paths = pk.read(file)
    assert (contents(paths), paths.times[0].tolist()) == ({0: [[500, 1], [500, 2]]}, [1, 2])
    with pytest.raises(ValueError, match="not a list of 2 times"):
        pk.read(file, t="timestamp")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["[[1,2]]", "[[1,2],[3"], "row 2 has"),
        (["[[1,2]]", "[[1,2],[3]]"], "row 2 has"),
        (["[[1,2]]", "[[1,2],...]"], "row 2 has"),
        (["[[1,2]]", "LINESTRING (1 2, 3 4)"], "row 2 has"),
        (["LINESTRING (1 2, 3 4)", "LINESTRING (1 2, 3"], "row 2 has"),
        (["POLYGON ((0 0, 1 0, 1 1, 0 0))"], "POLYGON.*not a line"),
        (["_p~iF~ps|U"], "JSON, WKT or WKB"),
        (["[]"], "no row has a position"),
    ],
)
def test_bad_lines_are_named(save, cells, message):
    with pytest.raises(ValueError, match=message):
        pk.read(save("polyline\n" + "".join(f'"{cell}"\n' for cell in cells)))


def test_lines_beside_coordinates_need_a_choice(save):
    file = save('id,lon,lat,polyline\n1,2,3,"[[500,1]]"\n')
    with pytest.raises(ValueError, match="--geometry"):
        pk.read(file)
    assert contents(pk.read(file, geometry="polyline")) == {1: [[500, 1]]}
    assert contents(pk.read(file, lon="lon", lat="lat")) == {1: [[2, 3]]}


def test_a_geodataframe_of_points():
    columns = {"trip": ["a", "a", "b", "a"], "t": [1, 0, 0, 2], "x": [9, 9, 9, 9], "y": [9] * 4}
    points = [shapely.Point(1, 2, 50), shapely.Point(3, 4, 60), shapely.Point(5, 6, 70), None]
    with pytest.warns(UserWarning, match="1 row with no position") as caught:
        paths = from_frame(gpd.GeoDataFrame(columns, geometry=points, crs=4326))
    assert (contents(paths), paths.geographic) == ({"a": [[3, 4], [1, 2]], "b": [[5, 6]]}, True)
    assert caught[0].filename == __file__


def test_reference_systems():
    assert from_frame(trips()).geographic
    assert not from_frame(trips().set_crs(None, allow_override=True)).geographic
    projected = from_frame(trips().to_crs(UTM))
    for paths in (projected[:1], pk.resample(projected, 3), pickle.loads(pickle.dumps(projected))):
        assert (paths.geographic, paths.crs) == (False, UTM)
    expected = np.concatenate(list(TRIPS.values()))
    assert_allclose(from_frame(trips().to_crs(UTM), geographic=True).points, expected)
    # This one counts in grads, from Paris.
    assert_allclose(from_frame(trips().to_crs(4807)).points, expected, atol=1e-6)
    with pytest.raises(ValueError, match="different reference systems"):
        pk.cdist(projected, trips().to_crs(3763), "dtw")


def test_lines_with_no_id_column_take_the_index():
    lines = trips().set_index("trip").rename_axis("label")
    for source in (lines, lines.geometry, lines.rename_geometry("shape")):
        assert contents(from_frame(source)) == TRIPS
    assert from_frame(lines, id=False).ids.tolist() == [0, 1]


def test_collections_go_straight_into_functions():
    paths = pk.Trajectories(TRIPS.values(), ids=TRIPS, geographic=True)
    in_metres = pk.pdist(paths, "dtw").tolist()
    for X in (trips(), trips().geometry, paths.to_frame(), paths.to_frame(backend="polars")):
        assert pk.pdist(X, "dtw").tolist() == in_metres
    assert pk.cluster(trips(), k=2).ids.tolist() == ["a", "b"]
    assert contents(pk.resample(trips(), 2)) == contents(pk.Trajectories(trips())) == TRIPS
    a, b = lines = list(trips().geometry)
    assert pk.pdist(lines, "dtw").tolist() == pk.pdist(TRIPS.values(), "dtw").tolist()
    assert pk.distance(a, b, "dtw", geographic=True) == in_metres[0]
    assert pk.cdist(paths[:1], [b], "dtw").tolist() == [in_metres]
    assert contents(from_frame(lines)) == dict(enumerate(TRIPS.values()))


@pytest.mark.filterwarnings("ignore:Time zone information", "ignore:The inplace keyword")
def test_movingpandas():
    lon, lat = np.concatenate(list(TRIPS.values())).T
    when = pd.to_datetime([NOON, NOON + 5] * 2, unit="s", utc=True).tz_convert("Asia/Tokyo")
    df = pd.DataFrame({"bird": list("aabb"), "when": when, "e": lon, "n": lat})
    birds = mpd.TrajectoryCollection(df, "bird", t="when", x="e", y="n", crs=4326)
    paths = from_frame(birds)
    assert (contents(paths), paths.geographic) == (TRIPS, True)
    assert paths.times[1].tolist() == [NOON, NOON + 5]
    (expected,) = pk.pdist(paths, "dtw")
    assert pk.pdist(birds, "dtw").tolist() == [expected]
    assert pk.distance(*birds.trajectories, "dtw") == expected


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.fgb", "a.parquet", "a.geojson"])
@pytest.mark.parametrize("crs", ["EPSG:4326", UTM])
def test_files_that_geopandas_writes(tmp_path, name, crs):
    lines = trips().to_crs(crs)
    (lines.to_parquet if name.endswith("parquet") else lines.to_file)(tmp_path / name)
    paths = pk.read(tmp_path / name)
    assert (paths.geographic, paths.crs) == ((False, UTM) if crs == UTM else (True, None))
    assert_allclose(paths[np.argsort(paths.ids)].points, lines.get_coordinates())


@pytest.mark.filterwarnings("ignore:Non-conformant content")
def test_layers_of_a_geopackage(tmp_path):
    file = tmp_path / "a.gpkg"
    trips().drop(columns="trip").to_file(file, layer="lines")
    when = pd.to_datetime([NOON + 1, NOON], unit="s", utc=True).tz_convert("Asia/Tokyo")
    fixes = gpd.GeoDataFrame({"time": when}, geometry=shapely.points([[1, 2], [3, 4]]), crs=4326)
    fixes.to_file(file, layer="fixes")
    with pytest.raises(ValueError, match=r"--layer.*'lines', 'fixes'"):
        pk.read(file)
    assert pk.read(file, layer="lines").ids.tolist() == [1, 2]
    paths = pk.read(file, layer="fixes")
    assert contents(paths) == {"a": [[3, 4], [1, 2]]}
    assert paths.times[0].tolist() == [NOON, NOON + 1]


def test_a_clustering_is_saved_with_its_ids(tmp_path):
    result = pk.cluster(trips().to_crs(UTM), k=2)
    for name, read in [("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet)]:
        result.save(tmp_path / name)
        table = read(tmp_path / name).drop(columns="geometry", errors="ignore")
        assert table.to_dict() == result.to_frame().to_dict()
    result.save(tmp_path / "a.geojson")
    saved = gpd.read_file(tmp_path / "a.geojson")
    assert saved.drop(columns="geometry").to_dict() == result.to_frame().to_dict()
    assert_allclose(saved.get_coordinates(), trips().get_coordinates())
    with pytest.raises(ValueError, match="needs paths"):
        pk.kmedoids([1.0], "precomputed", k=1).save(tmp_path / "a.geojson")


def test_the_command_writes_geojson(command, save, tmp_path):
    file = save("id,lon,lat\n1372636858620000589,179,0\n1372636858620000589,-179,2\n5,1,1\n")
    assert command("cluster", file, "-k", 2, "--out", tmp_path / "a.geojson")[0] == 0
    crossing, lone = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert crossing["properties"]["id"] == "1372636858620000589"
    assert crossing["geometry"]["coordinates"] == [[[179, 0], [180, 1]], [[-180, 1], [-179, 2]]]
    assert lone["geometry"] == {"type": "LineString", "coordinates": [[1, 1], [1, 1]]}


def test_a_single_path_keeps_its_reference_system():
    line = [shapely.LineString([(0, 0), (5, 5)])]
    a, b = (pk.Trajectories(gpd.GeoSeries(line, crs=crs)) for crs in (32610, 3857))
    assert pk.Trajectories([a[0]]).crs == a.crs
    assert pk.distance(a[0], a[0], "dtw") == 0
    with pytest.raises(ValueError, match="different reference systems"):
        pk.distance(a[0], b[0], "dtw")


def test_the_srid_that_postgis_writes_is_the_reference_system(save):
    def read(*srids):
        lines = shapely.set_srid(shapely.LineString([(10, 20), (30, 40)]), srids)
        return pk.read(
            save("\n".join(["geom", *shapely.to_wkb(lines, hex=True, include_srid=True)]))
        )

    assert read(4326).geographic
    assert read(3857, 3857).crs == "EPSG:3857"
    with pytest.raises(ValueError, match="SRIDs 3857 and 4326"):
        read(4326, 3857)


@pytest.mark.parametrize("flavor", ["iso", "extended"])
@pytest.mark.parametrize(("byte_order", "hex"), [(0, False), (1, True)])
def test_long_lines_in_wkb_are_read_but_deep_nesting_is_refused(flavor, byte_order, hex):
    points = np.arange(600.0).reshape(-1, 3)
    lines = [shapely.LineString(points), shapely.MultiLineString([points[:100], points[100:]])]
    cells = shapely.to_wkb(lines, hex=hex, byte_order=byte_order, flavor=flavor)
    found = pk.Trajectories.from_frame(pd.DataFrame({"geometry": cells}))
    assert found.points.tolist() == points.tolist() * 2
    nested = (b"\1\5\0\0\0\1\0\0\0" * 100_000) + shapely.to_wkb(lines[0])
    with pytest.raises(ValueError, match="data row 1"):
        pk.Trajectories.from_frame(pd.DataFrame({"geometry": [nested.hex() if hex else nested]}))
