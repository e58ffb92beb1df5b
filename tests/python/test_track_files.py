"""GPX, GeoJSON and GeoLife files, folders, and `pathkin info`."""

import gzip
import json
import subprocess
import sys

import pathkin as pk
import pytest
from reading_helpers import NOON, contents

PLT = (
    "Geolife trajectory\r\nWGS 84\r\nAltitude is in Feet\r\nReserved 3\r\n"
    "0,2,255,My Track,0,0,2,8421376\r\n0\r\n"
    "39.5,116.25,0,492,45322.5,2024-01-31,12:00:00\r\n"
    "39.75,116.5,0,-777,45322.5000578704,2024-01-31,12:00:05\r\n"
)
LINE = {"type": "LineString", "coordinates": [[1, 2, 30], [3, 4]]}


def point(lon, lat, time=None, tag="trkpt"):
    return f'<{tag} lon="{lon}" lat="{lat}">{f"<time>{time}</time>" if time else ""}</{tag}>'


def track(name, *segments):
    return f"<trk><name>{name}</name>{''.join(f'<trkseg>{s}</trkseg>' for s in segments)}</trk>"


def gpx(*parts):
    return f'<gpx xmlns="http://www.topografix.com/GPX/1/1">{"".join(parts)}</gpx>'


def feature(geometry, id=None, **properties):
    return {"type": "Feature", "id": id, "geometry": geometry, "properties": properties}


def collection(*features):
    return json.dumps({"type": "FeatureCollection", "features": features})


TIMED = track("am", point(1, 2, "2024-01-31T12:00:00Z"), point(3, 4, "2024-01-31T14:00:01+02:00"))
ROUTE = f"<rte>{point(5, 6, tag='rtept')}</rte>"


def test_a_track_is_a_path(save):
    text = gpx(point(9, 9, tag="wpt"), TIMED)
    for file in (save(text, "a.gpx"), save(gzip.compress(text.encode("utf-16")), "a.GPX.gz")):
        paths = pk.read(file)
        assert (contents(paths), paths.geographic) == ({"am": [[1, 2], [3, 4]]}, True)
        assert paths.times[0].tolist() == [NOON, NOON + 1]


def test_what_a_gpx_file_lacks_is_one_warning(save):
    file = save(gpx(ROUTE, TIMED, track("am", ""), track("pm", point("7,5", 8))), "a.gpx")
    with pytest.warns(UserWarning, match="1 path .* 1 route .* all times.* 1 point") as caught:
        paths = pk.read(file)
    assert (contents(paths), paths.times) == ({0: [[1, 2], [3, 4]], 2: [[7.5, 8]]}, None)
    assert len(caught) == 1
    assert contents(pk.read(file, layer="routes")) == {0: [[5, 6]]}


def test_names_of_tracks_count_only_within_their_file(save, tmp_path):
    save(gpx(TIMED), "a.gpx")
    save(gpx(TIMED, TIMED.replace(">am<", ">pm<")), "b.gpx")
    save(gpx(ROUTE), "c.gpx")
    with pytest.warns(UserWarning, match="ignored all times, because of 1 point"):
        assert pk.read(tmp_path).ids.tolist() == ["a", "b/am", "b/pm", "c"]


def test_geojson_ids_and_times(save):
    parts = {"type": "MultiLineString", "coordinates": [[[1, 2]], [[3, 4]]]}
    times = ["2024-01-31T12:00:01Z", "2024-01-31T12:00:00Z"]
    text = collection(
        feature({"type": "Point", "coordinates": [9, 9]}),
        feature(LINE, id="007", coordTimes=times),
        feature(parts, id=2**70, coordTimes=[times[:1], times[1:]]),
    )
    with pytest.warns(UserWarning, match="^left out 1 point beside the lines$"):
        paths = pk.read(save(text, "a.geojson"))
    assert contents(paths) == {"007": [[3, 4], [1, 2]], 2**70: [[3, 4], [1, 2]]}
    assert paths.times[1].tolist() == [NOON, NOON + 1]
    for document in (LINE, feature(LINE)):
        assert contents(pk.read(save(json.dumps(document), "a.json"))) == {0: [[1, 2], [3, 4]]}


def test_the_id_of_a_feature_may_be_any_number(save):
    text = collection(feature(LINE, id=1.5), feature(LINE, id=2))
    assert pk.read(save(text, "a.json")).ids.tolist() == [1.5, 2]


def test_gpx_1_0_in_every_spelling_of_its_schema(save):
    times = [
        "\n 2024-01-31T12:00:00\t",
        "2024-01-31T11:30:00.500000000-00:30",
        "2024-01-31T24:00:00Z",
    ]
    text = gpx(track("a", "".join(point("+1.", " .5 ", time) for time in times)))
    paths = pk.read(save(text.replace("GPX/1/1", "GPX/1/0"), "a.gpx"))
    assert contents(paths) == {"a": [[1, 0.5]] * 3}
    assert paths.times[0].tolist() == [NOON, NOON + 0.5, NOON + 12 * 3600]


def test_geojson_points(save):
    rows = [("a", 1, [1, 2]), ("b", 0, [5, 6]), ("a", 0, [3, 4])]
    points = (feature({"type": "Point", "coordinates": at}, trip=id, t=t) for id, t, at in rows)
    paths = pk.read(save(collection(*points), "a.geojson"))
    assert contents(paths) == {"a": [[3, 4], [1, 2]], "b": [[5, 6]]}


def test_a_geolife_folder(save, tmp_path):
    for name in ("000/1.plt", "001/1.plt", "001/.hidden.plt", "001/labels.txt", "001/a.pdf"):
        save(PLT, name)
    with pytest.warns(UserWarning, match=r"skipped 1 \.txt"):
        paths = pk.read(tmp_path)
    assert contents(paths) == {f"00{n}/1.plt": [[116.25, 39.5], [116.5, 39.75]] for n in "01"}
    assert (paths.geographic, paths.times[0].tolist()) == (True, [NOON, NOON + 5])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gpx", gpx(TIMED)[:-9], "not a whole GPX"),
        ("a.gpx", "<kml/>", "not a GPX"),
        ("a.gpx", gpx(), "no points"),
        ("a.gpx", gpx(track("a", point("far", 1))), "'far'"),
        ("a.gpx", gpx(track("a", point(1, 1, "noon"))), "'noon'"),
        ("a.json", collection(feature(LINE))[:-9], "not a whole JSON"),
        ("a.json", '{"x": 1}', "not GeoJSON"),
        ("a.json", collection(), "no row"),
        ("a.json", collection(feature(LINE | {"coordinates": [[1, 2], [3]]})), "row 1 has"),
        ("a.json", collection(feature(LINE | {"type": "Polygon"})), "'Polygon'"),
        ("a.json", collection(feature(LINE, coordTimes=[1])), "list of 2 times"),
        ("a.json", collection(feature(LINE, trip=1), feature(LINE)), "row 2 .* no id"),
        ("a.json", collection(feature("line"), feature(LINE)), "row 1 has 'line'"),
        ("a.json", collection(feature("\ud800")), "row 1 has"),
        ("a.csv", 'wkt\n"POINT(1 2)"\n"CIRCULARSTRING(0 0,1 1,2 0)"', "curved"),
        pytest.param(
            "a.csv", 'wkt\n"POINT(1 2)"\n' + "GEOMETRYCOLLECTION(" * 50_000, "row 2", id="nested"
        ),
        ("a.plt", PLT[:-25], "line 8.*5 fields"),
        ("a.plt", PLT[PLT.index("39.5") :], "header"),
        ("a.plt", PLT[: PLT.index("39.5")], "empty"),
        ("a.vptree", "", "saved index"),
        ("a.gpkg", "text", "not a whole .gpkg"),
    ],
)
def test_damage_is_named(save, name, text, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        pk.read(save(text, name))


def test_only_layers_and_well_known_text_need_the_geo_extra(save):
    script = (
        "import sys\n"
        "sys.modules.update(shapely=None, pyproj=None, pyogrio=None, pandas=None)\n"
        "import pathkin as pk\n"
        "print(len(pk.read(sys.argv[2:], t=False)))\n"
        "pk.read(sys.argv[1])"
    )
    texts = {"a.gpkg": "", "b.gpx": gpx(TIMED), "c.json": json.dumps(LINE), "d.plt": PLT}
    files = [save(text, name) for name, text in texts.items()]
    run = subprocess.run([sys.executable, "-c", script, *files], capture_output=True, text=True)
    assert run.stdout == "3\n"
    assert "pip install pyogrio" in run.stderr


@pytest.mark.filterwarnings("default:left out")
def test_info(command, save):
    file = save("MMSI;When;LAT;LON\n7;31/01/2024 12:00;1,5;2\n7;01/02/2024 12:00;3;4\n8;;;\n")
    status, out, err = command("info", file, "--t", "When")
    assert (status, err) == (0, "pathkin: left out 1 row and 1 path with no position\n")
    facts = dict(line.split(maxsplit=1) for line in out.splitlines())
    assert facts["ids"] == "7; from 'MMSI'"
    assert facts["times"].endswith("2024-01-31 12:00:00 to 2024-02-01 12:00:00 UTC; from 'When'")
    assert facts["space"] == "geographic, with distances in metres; from 'LON', 'LAT'"
    assert (facts["paths"], facts["lon"], facts["lat"]) == ("1", "2 to 4", "1.5 to 3")


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize(
    ("name", "paths", "points"),
    [
        ("porto-polylines.csv", 998, 47_304),
        ("cerknicko-jezero.gpx", 7, 296),
        ("korita-zbevnica.gpx", 3, 871),
        ("route.gpx", 1, 55),
        ("walk-1.json", 1, 423),
    ],
)
def test_real_files(real_data, name, paths, points):
    found = pk.read(real_data / "as-saved" / name)
    assert (len(found), len(found.points), found.geographic) == (paths, points, True)
