"""The space that geometries are measured in: reference systems, and numbers that have none."""

import json

import geopandas as gpd
import numpy as np
import pathkin as pk
import pytest
import shapely
from numpy.testing import assert_allclose

from_frame = pk.Trajectories.from_frame


def lines(*paths, crs=4326):
    return gpd.GeoSeries([shapely.LineString(path) for path in paths], crs=crs)


def neighbours(lon, lat):
    """Two lines that are 111.2 m apart."""
    return lines(*([(lon, y), (lon + 0.01, y)] for y in (lat, lat + 0.001)))


def gap(paths):
    return pk.pdist(paths, "discrete_frechet")[0]


@pytest.mark.parametrize(
    ("crs", "lon", "lat", "geographic"),
    [
        (3857, 10, 60, True),
        (3395, 10, -35, True),
        (4087, 10, 60, True),  # True to scale northwards, but not eastwards.
        ("ESRI:54009", 140, 50, True),
        (32631, 35, 10, True),  # Far outside its zone.
        (3031, 0, -40, True),
        (32631, 5, 60, False),
        (3035, -9, 39, False),
        (27572, 2, 47, False),  # Its angles are in grads.
        (3857, 104, 1, False),
    ],
)
def test_a_map_is_measured_only_where_it_is_true_to_scale(crs, lon, lat, geographic):
    projected = neighbours(lon, lat).to_crs(crs)
    paths = from_frame(projected)
    assert paths.geographic == geographic
    assert gap(paths) == pytest.approx(111.2, rel=1e-3 if geographic else 0.02)
    assert_allclose(from_frame(projected, geographic=False).points, projected.get_coordinates())


def test_a_grid_in_feet_stays_in_feet():
    assert gap(neighbours(-74, 40.7).to_crs(2263)) == pytest.approx(111.2 / 0.3048, rel=0.01)


@pytest.mark.parametrize(
    ("crs", "lon", "lat"), [(4301, 139.7, 35.7), (4277, -1, 52), (4230, 2, 41)]
)
def test_other_datums_become_wgs_84(crs, lon, lat):
    track = neighbours(lon, lat)[:1]
    assert pk.cdist(track, track.to_crs(crs), "discrete_frechet").item() < 0.1


@pytest.mark.parametrize(("crs", "unit"), [("EPSG:32631", 1), ("EPSG:2263+5703", 1200 / 3937)])
def test_heights_count_on_a_map_in_the_unit_of_its_other_axes(crs, unit):
    paths = from_frame(lines(*([(5e5, 2e5, z), (5e5, 2.1e5, z)] for z in (0, 120)), crs=crs))
    assert gap(paths) == pytest.approx(120 / unit)
    assert_allclose(paths._reference.degrees(paths.points)[:, 2], [0, 0, 120, 120])


def test_geocentric_coordinates():
    places = [[(10, lat, 0), (10.01, lat, 500)] for lat in (50, -50)]
    geocentric = lines(*places, crs=4979).to_crs(4978)
    paths = from_frame(geocentric)
    assert gap(paths) == pytest.approx(9_726e3, rel=1e-3)
    assert_allclose(paths._reference.degrees(paths.points), np.concatenate(places), atol=1e-4)
    on_the_globe = from_frame(geocentric, geographic=True)
    assert_allclose(on_the_globe.points, np.concatenate(places)[:, :2])


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("crs", [None, 'LOCAL_CS["Shop",UNIT["metre",1]]'])
def test_a_file_that_says_it_has_no_reference_system_is_planar(tmp_path, save, crs):
    layer = neighbours(10, 60).set_crs(crs, allow_override=True).to_frame("geometry")
    layer.to_file(tmp_path / "a.gpkg")
    save(json.dumps(layer.__geo_interface__ | {"crs": None}), "a.geojson")
    for name in ("a.gpkg", "a.geojson"):
        paths = pk.read(tmp_path / name)
        assert (paths.geographic, paths.crs, gap(paths)) == (False, None, pytest.approx(0.001))


@pytest.mark.parametrize("start", [(-70, 30), (4, 52), (140, -35), (0, 50)])
def test_lines_that_could_be_degrees_or_not_are_refused(save, start):
    ships = [np.add(start, np.outer(range(9), [0.5, turn])) for turn in (0.5, -0.1)]
    file = save("wkt\n" + "".join(f'"{shapely.LineString(ship)}"\n' for ship in ships))
    with pytest.raises(ValueError, match=r"could be lon, lat or planar.*geographic=True"):
        pk.read(file)
    assert pk.read(file, geographic=True).geographic
