"""The space that geometries are measured in: reference systems, and numbers that have none."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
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


def test_a_fix_off_the_globe_is_left_out_on_any_datum():
    with pytest.warns(UserWarning, match="left out 1 row"):
        assert len(from_frame(lines([(139, 35), (139, 400), (139.1, 35)], crs=4301)).points) == 2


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


def walks(corner, size, step, seconds=None):
    """Twenty walks within a square, as a table with the columns x and y."""
    random = np.random.default_rng(0)
    headings = random.uniform(0, 7, (20, 1)) + random.normal(0, 0.1, (20, 200)).cumsum(axis=1)
    moves = step * np.stack([np.cos(headings), np.sin(headings)], axis=2)
    points = random.uniform(0, size, (20, 1, 2)) + moves.cumsum(axis=1)
    x, y = (abs((points + size) % (2 * size) - size) + corner).reshape(-1, 2).T
    times = {} if seconds is None else {"t": np.tile(1.7e9 + seconds * np.arange(200), 20)}
    return pd.DataFrame({"id": np.repeat(range(20), 200), "x": x, "y": y, **times})


@pytest.mark.parametrize(
    "table",
    [
        walks((116.3, 39.9), 0.2, 1e-4),
        walks((-0.2, 51.4), 0.3, 2e-3, seconds=15),
        walks((-120, 30), 30, 3e-4),
        walks((5, 40), 12, 5e-3, seconds=2),
    ],
    ids=["a town", "taxis", "a continent", "aircraft"],
)
def test_degrees_in_x_and_y(table):
    interleaved = table.assign(z=500.0).iloc[np.argsort(table.index % 200, kind="stable")]
    with pytest.warns(UserWarning, match="as lon, lat"):
        paths = from_frame(interleaved)
    assert (paths.geographic, paths.dimension) == (True, 2)
    assert not from_frame(table, geographic=False).geographic
    with pytest.raises(ValueError, match="pass altitude="):
        from_frame(interleaved, z="z")


@pytest.mark.parametrize(
    "table",
    [
        walks((0, 0), 12, 0.03, seconds=1 / 30),
        walks((-6, -6), 12, 0.004),
        walks((0, 0), 1, 0.001),
        walks((0.4, 0.4), 0.01, 1e-4),
        walks((20, 10), 10, 0.008),
        walks((40, 30), 1, 0.004, seconds=0.01),
        walks((40, 30), 1, 0.004).round(3),
        walks((50, 20), 2, 0.5),
    ],
    ids=["30 Hz", "centred", "0 to 1", "part of that", "a hall", "a desk", "in mm", "long steps"],
)
def test_small_planar_units_stay_planar(table):
    assert not from_frame(table).geographic


def test_slow_movers_with_long_steps_in_x_and_y_are_refused():
    with pytest.raises(ValueError, match="could be lon, lat or planar"):
        from_frame(walks((-70, 20), 20, 0.5, seconds=6 * 3600))


def test_real_tables_with_x_and_y(real_data):
    with pytest.warns(UserWarning, match="as lon, lat"):
        assert pk.read(real_data / "as-saved" / "geolife-xy.csv").geographic
    for name in ("edinburgh-forum", "libras", "pedes3", "traffic"):
        assert not pk.read(real_data / "trajectories" / f"{name}.csv.gz").geographic


def test_wkt_that_names_its_srid(save):
    text = 'id,geom\n1,"SRID=32632;LINESTRING(500000 5000000,500010 5000000)"\n'
    paths = pk.read(save(text))
    assert (paths.crs, paths.travelled.tolist()) == ("EPSG:32632", [10])
    with pytest.raises(ValueError, match="mix the SRIDs"):
        pk.read(save(text + '2,"SRID=4326;LINESTRING(8 47,9 47)"\n'))
