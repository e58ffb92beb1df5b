"""Paths that are saved as lines read back the same, with no options."""

import geopandas as gpd
import pandas as pd
import pathkin as pk
import pytest
import shapely
from numpy.testing import assert_allclose

from_frame = pk.Trajectories.from_frame
NAMES = ["a.geojson", "a.gpkg", "a.geoparquet"]
DATES = pd.date_range("2024-01-31 12:00:00.25", periods=6, freq="min")
FIXES = pd.DataFrame({"id": [7] * 3 + [2**60 + 1] * 3, "mode": ["bus"] * 3 + ["tram"] * 3})
ACROSS, UP = [8.50001, 8.50012, 8.50023] * 2, [47.30001] * 3 + [47.30102] * 3
PATHS = {
    "degrees": from_frame(FIXES.assign(lon=ACROSS, lat=UP, t=DATES)),
    "a zone": from_frame(FIXES.assign(lon=ACROSS, lat=UP, t=DATES.tz_localize("UTC"))),
    "planar, like degrees": from_frame(FIXES.assign(x=ACROSS, y=UP, t=range(6)), geographic=False),
    "three dimensions": from_frame(FIXES.assign(x=range(6), y=5, z=range(6))),
    "the antimeridian": from_frame(FIXES.assign(lon=[178, 179, -177] * 2, lat=range(6), t=DATES)),
}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", PATHS)
def test_paths_read_back(tmp_path, name, kind):
    paths = PATHS[kind]
    paths.save(tmp_path / name)
    again = pk.read(tmp_path / name)
    assert again._reference == paths._reference
    pd.testing.assert_frame_equal(again.to_frame(), paths.to_frame(), check_exact=True)


@pytest.mark.parametrize("name", NAMES)
def test_projected_paths_and_altitudes_read_back(tmp_path, name):
    points = gpd.GeoDataFrame(FIXES, geometry=shapely.points(ACROSS, UP, range(6)), crs=4326)
    for options in ({}, {"altitude": "z"}):
        paths = from_frame(points.to_crs(32632), **options)
        paths.save(tmp_path / name)
        # GeoJSON is always in degrees.
        again = pk.read(tmp_path / name, **({"altitude": "z"} if "json" in name else options))
        found, expected = (each._reference.degrees(each.points) for each in (again, paths))
        assert_allclose(found, expected, atol=1e-7)
