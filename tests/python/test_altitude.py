"""Making altitude count beside lon and lat."""

import geopandas as gpd
import pandas as pd
import pathkin as pk
import pytest
import shapely
from numpy.testing import assert_allclose

from_frame = pk.Trajectories.from_frame
FLIGHTS = pd.DataFrame(
    {"id": [1, 1, 2, 2], "lon": [8.5, 8.6] * 2, "lat": 60.0, "alt": [900, 900, 1020, 1020]}
)
POINTS = FLIGHTS[["lon", "lat", "alt"]].to_numpy()
LINES = gpd.GeoSeries(shapely.linestrings(POINTS.reshape(2, 2, 3)), crs=4326)


def check(paths, scale=1):
    assert (paths.geographic, paths.dimension, paths._reference.altitude_scale) == (False, 3, scale)
    assert pk.pdist(paths, "discrete_frechet")[0] == pytest.approx(120 * scale)
    assert_allclose(paths._reference.degrees(paths.points), POINTS)


@pytest.mark.parametrize("scale", [1, 0.3048, 20])
def test_a_column_of_altitudes(tmp_path, scale):
    FLIGHTS.to_csv(tmp_path / "a.csv", index=False)
    FLIGHTS.to_parquet(tmp_path / "a.parquet")
    points = gpd.GeoDataFrame(
        FLIGHTS[["id", "alt"]], geometry=shapely.points(POINTS[:, :2]), crs=4326
    )
    options = {"altitude": "alt", "altitude_scale": scale}
    for name in ("a.csv", "a.parquet"):
        check(pk.read(tmp_path / name, **options), scale)
    for frame in (FLIGHTS, points, points.to_crs(32632)):
        check(from_frame(frame, **options), scale)
    check(
        from_frame(LINES.force_2d().to_frame("geometry").assign(alt=[900, 1020]), **options), scale
    )


def test_the_third_coordinate_of_geometries(tmp_path):
    LINES.to_file(tmp_path / "a.geojson")
    LINES.to_wkt().to_csv(tmp_path / "a.csv", header=["wkt"], index=False)
    for name in ("a.geojson", "a.csv"):
        check(pk.read(tmp_path / name, altitude="z", geographic=True))
    check(from_frame(LINES.to_crs(32632), altitude="z"))
    check(from_frame(LINES.set_crs(4979, allow_override=True).to_crs(4978), altitude="z"))
    check(from_frame(LINES.to_crs(3857)))
    for crs in (32632, 3857):
        assert from_frame(LINES.to_crs(crs), altitude=False).dimension == 2


@pytest.mark.parametrize(
    ("lines", "lengths"),
    [
        ([[[8, 47, 10], [8.1, 47], [8.2, 47, 30]]], [2]),
        ([[[8, 47], [8.1, 47]], [[8, 47, 10], [8.2, 47, 30]]], [2]),
        (["LINESTRING (8 47, 8.1 47)", "LINESTRING Z (8 47 10, 8.2 47 30)"], [2]),
    ],
)
def test_lines_in_which_only_some_points_have_an_altitude(lines, lengths):
    frame = pd.DataFrame({"geometry": lines})
    with pytest.warns(UserWarning, match="left out"):
        paths = pk.Trajectories.from_frame(frame, geographic=True, altitude="z")
    assert paths.lengths.tolist() == lengths
    assert paths.to_frame()["altitude"].round(6).tolist() == [10, 30]
    assert pk.Trajectories.from_frame(frame, geographic=False).dimension == 2


def test_geolife_counts_in_feet(save):
    rows = [
        f"39.5,116.2{i},0,{feet},45322.{i},2024-01-31,12:00:00\n"
        for i, feet in enumerate([1000, -777])
    ]
    with pytest.warns(UserWarning, match="left out 1 row"):
        paths = pk.read(
            save("Geolife trajectory\n" + "0\n" * 5 + "".join(rows), "a.plt"), altitude="z"
        )
    assert_allclose(paths._reference.degrees(paths.points), [[116.2, 39.5, 304.8]])


def test_rows_with_no_position_or_altitude_are_left_out():
    bad = pd.DataFrame({"id": 2, "lon": [0, 8.6, 8.6], "lat": [0, 400, 60], "alt": [5, 5, None]})
    with pytest.warns(UserWarning, match="left out 3 rows"):
        check(from_frame(pd.concat([FLIGHTS, bad]), altitude="alt"))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (FLIGHTS, {"x": "lon", "y": "lat", "z": "alt"}, "pass altitude="),
        (FLIGHTS, {"lon": "lon", "lat": "lat", "z": "alt"}, "pass altitude="),
        (FLIGHTS, {"altitude": "height"}, "named 'height'"),
        (FLIGHTS, {"altitude": "alt", "geographic": False}, "goes with lon and lat"),
        (FLIGHTS, {"altitude": "alt", "altitude_scale": 0}, "above 0"),
        (FLIGHTS, {"altitude_scale": 2}, "no effect"),
        (FLIGHTS.assign(lat=120), {"altitude": "alt"}, "swapped"),
        (LINES.force_2d(), {"altitude": "z"}, "no altitude"),
    ],
)
def test_what_makes_no_sense_is_refused(frame, options, message):
    with pytest.raises(ValueError, match=message):
        from_frame(frame, **options)


def test_the_command_line(command, save):
    file = save(FLIGHTS.to_csv(index=False))
    status, out, _ = command("info", file, "--altitude", "alt", "--altitude-scale", 2)
    assert status == 0
    assert "altitude" in out
