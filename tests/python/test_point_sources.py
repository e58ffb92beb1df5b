"""Tiles, attributes, reference systems, and the formats of scanners and grids."""

import struct

import laspy
import numpy as np
import pathkin as pk
import plyfile
import pyproj
import pytest
from laspy.vlrs.known import WktCoordinateSystemVlr
from numpy.testing import assert_allclose, assert_array_equal
from stream_helpers import ground

CORNER = np.array([500_000.0, 4_000_000.0, 100.0])
SURVEY = np.round(CORNER + 100 * ground(600), 2)
CLASSES = np.arange(600) % 7


def las(path, points=SURVEY, form=3, scale=0.01, offset=CORNER, crs=None, **attributes):
    """`crs` is an EPSG code for GeoTIFF keys or WKT, as suits the format, or else text."""
    header = laspy.LasHeader(point_format=form, version="1.4" if form > 5 else "1.2")
    header.scales, header.offsets = np.broadcast_to(scale, 3), offset
    if isinstance(crs, int):
        header.add_crs(pyproj.CRS(crs))
    elif crs:
        header.vlrs.append(WktCoordinateSystemVlr(crs))
    cloud = laspy.LasData(header)
    cloud.xyz = points
    for name, values in attributes.items():
        cloud[name] = values
    cloud.write(path)
    return path


def everything(source, target, **options):
    """Writes each point that stays, and returns their rows."""
    level = pk.cluster_stream(source, spacing=1e-6, **options).levels[0]
    level.save(target)
    return level.indices


def test_a_folder_a_pattern_and_a_list_are_one_survey(tmp_path, command):
    tiles = [las(tmp_path / "a.laz", SURVEY[:200]), las(tmp_path / "b.LAS", SURVEY[200:])]
    (tmp_path / "notes.txt").write_text("flown in May")
    (tmp_path / "._a.laz").write_text("left by macOS")
    for source in (tmp_path, tmp_path / "[ab].*", tiles):
        assert_allclose(pk.read_points(source), SURVEY, rtol=0, atol=1e-6)
        level = pk.cluster_stream(source).levels[0]
        assert_allclose(level.centers, SURVEY[level.indices], rtol=0, atol=1e-6)
        assert len(level.assign(source)) == 600
    assert "600 points" in command("stream", *tiles, "-k", 3)[2]
    assert "is an input" in command("stream", tmp_path, "--export", tiles[1])[2]
    assert "points  600 in 3-D" in command("info", tmp_path)[1]


def test_what_is_no_survey_is_refused(tmp_path):
    tile = las(tmp_path / "a.las")
    pk.cluster_stream(tile, out=tmp_path / "stored")
    (tmp_path / "empty").mkdir()
    np.save(tmp_path / "flat.npy", SURVEY[:, :2])
    las(tmp_path / "a.laz")
    (tmp_path / "converted").mkdir()
    pk.cluster_stream(las(tmp_path / "converted/a.laz")).save(tmp_path / "converted/a.copc.laz")
    for source, message in [
        (tmp_path / "converted", "two formats"),
        (tmp_path / "stored", "stored hierarchy"),
        (tmp_path / "empty", "no point files"),
        ([tile, tile], "twice"),
        (tmp_path, "two formats"),
        ([tile, tmp_path / "flat.npy"], "2 coordinates"),
    ]:
        with pytest.raises(ValueError, match=message):
            pk.cluster_stream(source)
    with pytest.raises(FileNotFoundError, match="no file matches"):
        pk.cluster_stream(tmp_path / "*.e57")


@pytest.mark.parametrize("version", ["WKT1_GDAL", "WKT1_ESRI", "WKT2_2019"])
@pytest.mark.parametrize(("code", "other"), [(32610, 32611), (26910, 32610), (2992, 2991)])
def test_tiles_must_share_a_system_however_it_is_written(tmp_path, version, code, other):
    keys = las(tmp_path / "a.las", crs=code)
    same = las(tmp_path / "b.las", crs=pyproj.CRS(code).to_wkt(version))
    assert len(pk.read_points([keys, las(tmp_path / "none.las"), same])) == 1800
    different = las(tmp_path / "c.las", crs=pyproj.CRS(other).to_wkt(version))
    for first in (keys, same):
        with pytest.raises(ValueError, match=r"c\.las: .*different reference systems"):
            pk.cluster_stream([first, different])


@pytest.mark.parametrize("shift", [0, 0.005, 1 / 3])
def test_tiles_of_other_scales_and_formats_lose_nothing(tmp_path, shift):
    times, red = np.arange(300) + 0.25, np.arange(300) * 200
    first = {"gps_time": times, "classification": CLASSES[:300], "scan_angle_rank": [-30] * 300}
    tiles = [
        las(tmp_path / "a.laz", SURVEY[:300], 1, crs=32610, key_point=[1] * 300, **first),
        las(tmp_path / "b.laz", SURVEY[300:], 7, 0.001, CORNER + 50 + shift, 32610, red=red),
    ]
    rows = everything(tiles, tmp_path / "all.laz")
    written = laspy.read(tmp_path / "all.laz")
    assert written.header.parse_crs().to_epsg() == 32610
    written = written[np.lexsort(written.xyz.T[:2])]
    order = np.lexsort(SURVEY.T[:2])
    assert len(rows) == 600
    exact = np.vstack([laspy.read(tile).xyz for tile in tiles])[order]
    assert_allclose(written.xyz, exact, rtol=0, atol=1e-5 if shift > 0.1 else 1e-8)
    none = np.zeros(300)
    assert_array_equal(written.gps_time, np.r_[times, none][order])
    assert_array_equal(written.red, np.r_[none, red][order])
    assert_array_equal(written.classification, np.r_[CLASSES[:300], none][order])
    assert_array_equal(written.key_point, order < 300)
    assert_array_equal(written.scan_angle, np.where(order < 300, -5000, 0))


def test_tiles_with_no_common_records_say_why(tmp_path):
    other = laspy.read(las(tmp_path / "a.las"))
    other.add_extra_dim(laspy.ExtraBytesParams("echo", "u2"))
    other.write(tmp_path / "b.las")
    level = pk.cluster_stream(tmp_path).levels[0]
    with pytest.raises(ValueError, match="extra bytes differ"):
        level.save(tmp_path / "thin.laz")


@pytest.fixture(params=["3.las", "3.laz", "7.laz", "csv", "text.ply", "binary.ply", "pcd"])
def classified(request, tmp_path):
    path, intensity = tmp_path / f"a.{request.param}", np.arange(600)
    table = np.column_stack([SURVEY, CLASSES, intensity])
    names = ["x", "y", "z", "Classification", "intensity"]
    if request.param[0].isdigit():
        las(path, form=int(request.param[0]), classification=CLASSES, intensity=intensity)
    elif path.suffix == ".ply":
        rows = np.rec.fromarrays(table.T, formats="f8,f8,f8,u1,u2", names=names)
        vertices = plyfile.PlyElement.describe(rows, "vertex")
        plyfile.PlyData([vertices], text="text" in path.name, byte_order=">").write(path)
    elif path.suffix == ".pcd":
        header = pcd_header(" ".join(names), "8 8 8 1 2", "F F F U U", 600, "ascii")
        np.savetxt(path, table, "%.12g", header=header.strip(), comments="")
    else:
        np.savetxt(path, table, "%.12g", ",", header=",".join(names), comments="")
    return path


def test_where_leaves_rows_out_and_keeps_their_numbers(classified):
    heights = pk.read_points(classified)[:, 2].round(2)
    for where, kept in [
        ({"classification": [2, 6]}, np.isin(CLASSES, [2, 6])),
        ({"classification": 2, "intensity": ">=100"}, (CLASSES == 2) & (np.arange(600) >= 100)),
        (["classification != 0,2..5", "z<101"], np.isin(CLASSES, [1, 6]) & (heights < 101)),
        ({"z": heights[7]}, heights == heights[7]),
    ]:
        assert_allclose(pk.read_points(classified, where=where), SURVEY[kept], rtol=0, atol=1e-6)
        hierarchy = pk.cluster_stream(classified, where=where)
        assert_array_equal(hierarchy.labels() >= 0, kept)
        assert kept[hierarchy.levels[0].indices].all()


def test_a_filter_that_leaves_nothing_says_so(tmp_path):
    with pytest.raises(ValueError, match=f"all {len(SURVEY)} rows fail `where`"):
        pk.cluster_stream(las(tmp_path / "a.las"), where="classification=77")


def test_a_weighted_attribute_is_a_further_dimension(classified):
    weighted = pk.cluster_stream(classified, column_weights={"z": 2, "classification": 1e4})
    level = weighted.reduce(7)
    assert sorted(level.centers[:, 3]) == list(range(7))
    assert_allclose(level.centers[:, :3], SURVEY[level.indices], rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": {"colour": 1}}, 'no attribute of numbers called "colour".*"intensity"'),
        ({"where": {"classification": "ground"}}, "where must be like"),
        ({"where": {"classification": []}}, "where must be like"),
        ({"where": "classification"}, "where must be like"),
        ({"column_weights": {"z": -1}}, "weight in column_weights"),
        ({"column_weights": [1, 2]}, "list of 3 numbers"),
    ],
)
def test_bad_options_name_the_cause(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        pk.cluster_stream(las(tmp_path / "a.las"), **options)


@pytest.mark.parametrize("row", ['1.5,2,"1,234","0,125"', "1,5;2;1.234;0,125"])
def test_attributes_may_group_their_thousands(save, row):
    header = "x;y;count;share" if ";" in row else "x,y,count,share"
    file = save(f"{header}\n{row}\n", "a.csv")
    assert pk.read_points(file, where={"count": 1234, "share": 0.125}).tolist() == [[1.5, 2]]


def test_the_command_filters_and_weighs(tmp_path, command):
    file = las(tmp_path / "a.las", classification=CLASSES)
    options = ["--where", "classification=2,6", "--where", "z>0", "--column-weights", "z=2"]
    status, _, messages = command("stream", file, "--out", tmp_path / "out", *options)
    assert (status, "171 points" in messages) == (0, True)
    assert "leave out --where" in command("stream", tmp_path / "out", *options[:2])[2]


def test_arrays_take_weights_and_skip_invalid_rows():
    points = ground(2000)
    weighted = pk.cluster_stream(points, column_weights=[1, 1, 4]).levels[0]
    assert_array_equal(weighted.indices, pk.cluster_stream(points * [1, 1, 4]).levels[0].indices)
    points[5, 1] = np.inf
    assert np.flatnonzero(pk.cluster_stream(points, skip_invalid=True).labels() < 0) == [5]


@pytest.mark.parametrize(("name", "form"), [("a.las", 3), ("a.laz", 3), ("a.laz", 6)])
def test_withheld_points_are_left_out_unless_asked_for(tmp_path, name, form):
    withheld = np.arange(600) % 20 == 3
    file = las(tmp_path / name, form=form, withheld=withheld)
    assert_array_equal(pk.cluster_stream(file).labels() < 0, withheld)
    assert_array_equal(np.isnan(pk.read_points(file)[:, 0]), withheld)
    assert len(pk.read_points(file, where={"withheld": [False, True]})) == 600


def test_missing_vertices_are_left_out_and_missing_cells_on_request(save):
    header = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
    depth = save(header + "end_header\n1 2\n3 nan\n5 6\n", "a.ply")
    assert pk.cluster_stream(depth).labels().tolist() == [0, -1, 0]
    with pytest.raises(ValueError, match="row 1"):
        pk.cluster_stream(depth, skip_invalid=False)
    table = save("x,y\n1,2\n3,\nNA,4\n5,6\n", "a.csv")
    assert pk.cluster_stream(table, skip_invalid=True).labels().tolist() == [0, -1, -1, 0]
    assert pk.read_points(table, skip_invalid=True).tolist() == [[1, 2], [5, 6]]


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
def test_las_1_5_and_a_count_left_at_0(tmp_path, name):
    path = las(tmp_path / name, form=6)
    expected, content = pk.read_points(path), bytearray(path.read_bytes())
    struct.pack_into("<Q", content, 247, 0)
    path.write_bytes(content)
    assert_array_equal(pk.read_points(path), expected)
    cloud = laspy.create(point_format=6, file_version="1.5")
    cloud.xyz = SURVEY
    cloud.write(path)
    assert_array_equal(pk.read_points(path), cloud.xyz)


def test_a_count_of_0_that_nothing_makes_up_for_is_refused(tmp_path):
    for path in (las(tmp_path / "a.las"), las(tmp_path / "a.laz")):
        content = path.read_bytes()
        path.write_bytes(content[:107] + bytes(4) + content[111:])
    assert len(pk.read_points(tmp_path / "a.las")) == 600
    with pytest.raises(ValueError, match="count of 0"):
        pk.read_points(tmp_path / "a.laz")


def in_degrees(metres, lon, lat=60.0):
    degree = np.radians(6_371_008.8)
    places = metres / [degree * np.cos(np.radians(lat)), degree, 1] + [lon, lat, 0]
    places[:, 0] = (places[:, 0] + 180) % 360 - 180
    return places


@pytest.mark.parametrize(
    ("header", "unit"),
    [("lon,lat,alt", 1), ("Longitude,Latitude,Altitude (ft)", 0.3048), ("lon,lat", 0), (None, 1)],
)
@pytest.mark.parametrize("lon", [10, 179.999])
def test_degrees_are_measured_in_metres(tmp_path, header, unit, lon):
    metres = 200 * ground(3000) * [1, 1, 5 * bool(unit)]
    places = (in_degrees(metres, lon) / [1, 1, unit or 1])[:, : 3 if unit else 2]
    if header:
        np.savetxt(path := tmp_path / "a.csv", places, delimiter=",", header=header, comments="")
    else:
        path = las(tmp_path / "a.las", places, 0, [1e-7, 1e-7, 0.001], [0, 0, 0], 4326)
    hierarchy = pk.cluster_stream(path, spacing=10)
    level = hierarchy.levels[0]
    assert_array_equal(level.centers, pk.read_points(path)[level.indices])
    gaps = np.linalg.norm(metres - metres[level.indices][hierarchy.labels()], axis=1)
    assert 9 < gaps.max() < 10.02
    assert level.radii.max() == pytest.approx(gaps.max(), abs=0.02)


def test_heights_in_feet_count_in_the_unit_of_the_map(tmp_path):
    column = CORNER + np.outer(np.arange(11), [0, 0, 1])
    path = las(tmp_path / "a.las", column, 6, crs=pyproj.CRS("EPSG:26910+8228").to_wkt())
    assert pk.cluster_stream(path, spacing=3.1).levels[0].weights.tolist() == [11]


def test_a_projected_tile_with_no_system_cannot_join_degrees(tmp_path):
    las(tmp_path / "a.las", [[10, 60, 0]], offset=[0, 0, 0], crs=4326)
    las(tmp_path / "b.las")
    with pytest.raises(ValueError, match=r"b\.las: row 0: longitude"):
        pk.cluster_stream(tmp_path)


def test_copc_is_read_with_its_attributes(tmp_path):
    file, copc = las(tmp_path / "a.las", classification=CLASSES), tmp_path / "b.copc.laz"
    pk.cluster_stream(file).save(copc)
    given, read = (pk.read_points(path, where="classification=2") for path in (file, copc))
    assert sorted(read.tolist()) == sorted(given.tolist())


def test_tables_in_degrees(save):
    assert pk.read_points(save("id,t,lon,lat\n1,0,8.5,47.5\n", "a.csv")).tolist() == [[8.5, 47.5]]
    file = save("lat,lon\n60,0\n60,0.001\n", "b.csv")
    for columns in (None, ["lat", "lon"]):
        assert pk.cluster_stream(file, columns=columns).levels[-1].radii == pytest.approx(
            55.6, 0.01
        )
    with pytest.raises(ValueError, match="row 1: latitude 120"):
        pk.cluster_stream(save("lon,lat\n1,2\n45,120\n", "c.csv"))


@pytest.mark.parametrize("corner", ["xllcorner 10\nyllcorner 20", "XLLCENTER 11\r\nYLLCENTER 21"])
def test_an_esri_grid_gives_its_cells(save, corner):
    header = f"ncols 3\nnrows 2\n{corner}\ncellsize 2\nNODATA_value -1\n"
    cells = [[11, 23, 1], [13, 23, 2], [np.nan] * 3, [11, 21, 4], [13, 21, 5], [15, 21, 6.5]]
    assert_array_equal(pk.read_points(save(header + " 1 2 -1\n4 5\n6.5\n", "a.asc")), cells)
    commas = header.replace("cellsize 2", "cellsize 2,0") + "1 2 -1\n4 5 6,5\n"
    assert_array_equal(pk.read_points(save(commas, "commas.asc")), cells)
    with pytest.raises(ValueError, match="claims 6 points, but it holds only 3"):
        pk.read_points(save(header + "1 2 3\n", "b.asc"))


def pcd_header(fields, sizes, types, count, data):
    return (
        f"# .PCD v0.7\nVERSION 0.7\nFIELDS {fields}\nSIZE {sizes}\nTYPE {types}\nWIDTH {count}\n"
        f"HEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA {data}\n"
    )


def pcd(data):
    rows = np.array([(1.5, 2, 3, 0x102030), (np.nan, 0, 0, 0), (4, 5, 6, 0xFF0001)], "f4,f4,f4,u4")
    columns = b"".join(rows[name].tobytes() for name in rows.dtype.names)
    # LZF, as two runs of 24 literal bytes.
    packed = b"\x17" + columns[:24] + b"\x17" + columns[24:]
    body = {
        "ascii": "".join("{} {} {} {}\n".format(*row) for row in rows.tolist()).encode(),
        "binary": rows.tobytes(),
        "binary_compressed": struct.pack("<II", len(packed), len(columns)) + packed,
    }
    return pcd_header("x y z rgb", "4 4 4 4", "F F F U", 3, data).encode() + body[data]


@pytest.mark.parametrize("data", ["ascii", "binary", "binary_compressed"])
def test_pcd_with_packed_colours(tmp_path, data):
    (path := tmp_path / "a.pcd").write_bytes(pcd(data))
    points = pk.read_points(path, columns=["x", "y", "z", "red", "green", "blue"])
    assert_array_equal(points, [[1.5, 2, 3, 16, 32, 48], [np.nan] * 6, [4, 5, 6, 255, 0, 1]])
    everything(path, tmp_path / "a.ply")
    assert sorted(plyfile.PlyData.read(tmp_path / "a.ply")["vertex"]["red"]) == [16, 255]
    path.write_bytes(pcd(data).replace(b"POINTS 3", b"POINTS 4000000000000"))
    with pytest.raises(ValueError, match="cut short"):
        pk.read_points(path)


def test_damage_anywhere_in_a_header_is_an_error_and_no_panic(tmp_path, capfd):
    cloud = laspy.read(las(tmp_path / "a.las", SURVEY[:3], crs=32610))
    cloud.add_extra_dim(laspy.ExtraBytesParams("echo", "u2"))
    cloud.write(tmp_path / "a.las")
    files = {"b.las": (tmp_path / "a.las").read_bytes(), "b.pcd": pcd("binary_compressed")}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        assert len(pk.read_points(tmp_path / name)) == 3
        refused = 0
        for place in range(len(content)):
            for byte in (b"\0", b"\xff"):
                (tmp_path / name).write_bytes(content[:place] + byte + content[place + 1 :])
                try:
                    pk.read_points(tmp_path / name)
                except ValueError:
                    refused += 1
        assert refused > 20
    assert not capfd.readouterr().err


def test_info_shows_the_system_and_the_attributes(tmp_path, command):
    file = las(tmp_path / "a.laz", crs=2992, withheld=np.arange(600) < 5)
    pk.cluster_stream(file, out=tmp_path / "out")
    for source in (file, tmp_path / "*.laz", tmp_path / "out"):
        printed = command("info", source)[1]
        assert "points  595 in 3-D" in printed
        assert "(EPSG:2992), in feet\n" in printed
        assert "x, y, z, with the attributes intensity, return_number" in printed
    printed = command("info", file, las(tmp_path / "b.las", crs=32610))[1]
    assert "different reference systems" in printed


def test_the_picture_has_a_scale_and_a_key(tmp_path):
    from matplotlib.figure import Figure

    ax = Figure().add_subplot()
    pk.cluster_stream(las(tmp_path / "a.las", crs=32610), spacing=2).plot(ax)
    assert ax.artists[0].txt_label.get_text() == "20 metres"
    assert ax.child_axes[0].get_ylabel() == "z (metres)"


def test_real_pcd_and_e57_files(real_data):
    clouds = real_data / "clouds"
    fields = "f8,f8,f8,u2,u1,u1,u1,u1,u1,f4,u1,u2,f8,u2,u2,u2"
    content = (clouds / "autzen-utm.pcd").read_bytes().partition(b"DATA binary\n")[2]
    rows = np.frombuffer(content, fields, 1065)
    points = pk.read_points(clouds / "autzen-utm.pcd", columns=["x", "z", "gps_time"])
    assert_array_equal(points.T, [rows["f0"], rows["f2"], rows["f12"]])
    content = (clouds / "samp11-utm.pcd").read_bytes().partition(b"binary_compressed\n")[2]
    columns = np.frombuffer(unpack_lzf(content[8:], 38_010 * 12), "f4").reshape(3, -1)
    assert_array_equal(pk.read_points(clouds / "samp11-utm.pcd").T, columns)
    # The first and the last point as PDAL reads them, from two scans.
    points = pk.read_points(clouds / "A_moved_B.e57", columns=["x", "y", "z", "red", "scan"])
    ends = [[-42.6395, 1.8726, 0.6667, 255, 0], [-44.1194, 0.7053, -0.6077, 0, 1]]
    assert_allclose(points[[0, 5]], ends, rtol=0, atol=1e-4)


def unpack_lzf(packed, size):
    source, out = iter(packed), bytearray()
    while len(out) < size:
        if (control := next(source)) < 32:
            out += bytes(next(source) for _ in range(control + 1))
            continue
        count = (control >> 5) + 2 + (next(source) if control >> 5 == 7 else 0)
        back = ((control & 31) << 8) + next(source) + 1
        for _ in range(count):
            out.append(out[-back])
    return out


def test_a_real_cloud_in_degrees_is_thinned_as_its_projection_is(real_data):
    file = real_data / "clouds" / "epsg_4326.las"
    projection = pyproj.Transformer.from_crs(4326, 32615, always_xy=True)
    metres = np.column_stack(projection.transform(*pk.read_points(file).T))

    def mean_gap(source):
        kept = metres[pk.cluster_stream(source, budget=800).reduce(200).indices]
        return np.linalg.norm(metres[:, None] - kept, axis=2).min(1).mean()

    assert mean_gap(file) < 1.05 * mean_gap(metres)
