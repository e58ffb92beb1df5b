"""Reading and writing point files, and the `stream` command."""

import struct

import laspy
import numpy as np
import pathkin as pk
import plyfile
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from stream_helpers import ground

POINTS = [[1.5, -2.25, 3.0], [4.0, 5.5, 6.125]]
XYZ = "property float x\nproperty float y\nproperty float z\n"


def reference(path):
    if path.suffix == ".ply":
        vertices = plyfile.PlyData.read(path, known_list_len={"face": {"vertex_indices": 3}})
        return np.column_stack([vertices["vertex"][axis] for axis in "xyz"])
    if path.suffix in (".las", ".laz"):
        return laspy.read(path).xyz
    if path.suffix == ".csv":
        return np.loadtxt(path, delimiter=",", skiprows=1)[:, :3]
    return np.load(path) if path.suffix == ".npy" else np.loadtxt(path)


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return pk.read_points(tmp_path / name, **options)

    return write_and_read


def ply(encoding, elements, body, newline="\n"):
    header = f"ply\nformat {encoding} 1.0\n{elements}end_header\n"
    return header.replace("\n", newline).encode() + body


def write_las(path, points, version="1.2"):
    header = laspy.LasHeader(version=version, point_format=6 if version == "1.4" else 3)
    header.scales, header.offsets = [0.001] * 3, np.floor(np.min(points, axis=0))
    cloud = laspy.LasData(header)
    cloud.xyz = np.asarray(points)
    cloud.write(path)


# plyfile warns of each empty list in a range grid.
@pytest.mark.filterwarnings("ignore:loadtxt. input contained no data")
def test_real_files_read_as_other_libraries_read_them(real_data):
    paths = sorted((real_data / "clouds").iterdir())
    paths = [path for path in paths if path.suffix in (".ply", ".xyz", ".las", ".laz")]
    assert len(paths) >= 8
    for path in paths:
        assert_array_equal(pk.read_points(path), reference(path), err_msg=path.name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xyz", "1.5 -2.25 3\n4 5.5 6.125"),
        ("a.xyz", "# scan 7\n  1.5\t-2.25  3 255 0 0\n\n4 5.5 6.125 0 0 9\n"),
        ("a.xyz", "1,5 -2,25 3\r4 5,5 6,125\r"),
        ("a.PTS", "2\n1.5 -2.25 3 -80\n4 5.5 6.125 -7\n"),
        ("a.pts", "1\n1.5 -2.25 3 -80\n1\n4 5.5 6.125 -7\n"),
        ("a.xyz", "1.5 -2.25 3\r\r\n4 5.5 6.125\n"),
        ("a.csv", "name\tx\ty\tz\npole 1\t1.5\t-2.25\t3\npole 2\t4\t5.5\t6.125\n"),
        ("a.csv", 'kind,x,y,z\n,m,m,m\n6" pipe,1.5,-2.25,3\n"a ""b"", c",4,5.5,6.125\n'),
        ("a.asc", "//X Y Z R\n1.5 -2.25 3 1\n4 5.5 6.125 1\n"),
        ("a.xyz", "X Y H\n1.5 -2.25 3\n4 5.5 6.125\n"),
        ("a.csv", "Elev,X,Y\n3,1.5,-2.25\n6.125,4,5.5\n"),
        ("a.csv", "1.5,-2.25,3,\n4,5.5,6.125,\n"),
        ("a.txt", "1.5, -2.25, 3\n4, 5.5, 6.125\n"),
        ("a.csv", "\ufeffx,y,z\r\n1.5,-2.25,3\r\n4,5.5,6.125\r\n,,\r\n"),
        ("a.csv", "Survey 2024;;\nX (m);Y (m);Z (m)\n1,5;-2,25;3\n4;5,5;6,125\n"),
        ("a.csv", 'note,z,y,x\n"a, b",3,-2.25,"1.5"\n,6.125,5.5,4\n'),
        ("a.csv", ",0,1,2\n0,1.5,-2.25,3\n1,4,5.5,6.125\n"),
        ("a.csv", "0,1,2\n1.5,-2.25,3.0\n4,5.5,6.125\n"),
        ("a.tsv", "id\teasting\tnorthing\televation\n1\t1.5\t-2.25\t3\n2\t4\t5.5\t6.125\n"),
        ("a.obj", "# v 9 9 9\nv 1.5 -2.25 3 1 0 0\nvn 0 0 1\nv\t4 5.5 6.125\r\nf 1 2 1\n"),
    ],
)
def test_text_as_people_save_it(read, name, text):
    assert_array_equal(read(name, text), POINTS)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xyz", "1 2 3\n4 5 6\n7 8", "line 3: it has 2 values"),
        ("a.xyz", "1 2\n4 5 6\n7 8 9", "line 2: it has 3 values"),
        ("a.xyz", "1 a b\n4 5 6\n", 'line 1: "a" is not a number'),
        ("a.csv", "x,y\n1,2\n3,\n", "line 3: a coordinate is missing"),
        ("a.csv", "x,y\n1,2\n#N/A,4\n", "line 3"),
        ("a.csv", "1,2,3,4\n5,6,7,8\n", "columns"),
        ("a.csv", 'x,y\n"1,234",2\n', "decimals or thousands"),
        ("a.csv", "x;y\n1,5;2\n1.5;2\n", "line 3.*has a point"),
        ("a.csv", "1,2,\n4,5,6\n", "line 2: it has 3 values"),
        ("a.csv", "x,y\n1,2\n".encode("utf-16"), "UTF-8"),
        ("a.obj", "v 1 2 3\n".encode("utf-16"), "UTF-8"),
        ("a.csv", "name,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "line 4.*totals"),
        ("a.csv", 'name,x,y\n"a\nb",1,2\nc,3,4\n', "line 2: a quote is not closed"),
        ("a.csv", "x,y,z\n1\n4,5,6\n", "line 2: it has 1 values"),
        ("a.csv", "", "no rows"),
        ("a.csv", ",0,1\n", "line 1: a coordinate is missing"),
        ("a.pts", "3\n1 2 3\n4 5 6\n", "claims 3 points"),
        ("a.obj", "v 1 2 3\nv 1 2\n", "line 2"),
        ("a.stl", "solid", r"\.ply"),
        ("a.npy", "1 2 3", "npy header"),
        ("a.npy", b"\x93NUMPY\x02\0\xff\xff\xff\xff{}", "npy header"),
        ("a.npy", b"\x93NUMPY\x01\0\x64\0" + b"(" * 99 + b"\n", "npy header"),
        ("a.las", "1 2 3", "LAS header"),
        ("a.ply", "ply\nformat ascii 1.0\n", "no end"),
        ("a.ply", ply("ascii", f"element vertex 2\n{XYZ}", b"1 2 3\n"), "claims 2 points"),
        ("a.ply", ply("ascii", f"element vertex 2\n{XYZ}", b"1 2 3\n3 0 0 0\n"), "2 claimed"),
    ],
)
def test_bad_files_name_the_cause(read, name, text, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read(name, text)


def test_columns_by_name_or_position(read):
    assert_array_equal(read("a.csv", "a,b,c,d\n1,2,3,4\n", columns=["d", 0]), [[4, 1]])
    with pytest.raises(ValueError, match='no column "e"'):
        read("a.csv", "a,b,c,d\n1,2,3,4\n", columns=["e"])


def test_a_first_point_that_looks_like_numbered_columns_is_kept(read):
    assert_array_equal(read("a.csv", "0,1\n0.5,0.9\n1,0.5\n"), [[0, 1], [0.5, 0.9], [1, 0.5]])


def test_text_ply_keeps_the_digits_that_a_float_cannot_hold(read):
    body = b"5400000.01 5.40000002e6 1e39\n0.1 1e-1 0.100000001\n"
    points = read("a.ply", ply("ascii", f"element vertex 2\n{XYZ}", body))
    assert points.tolist() == [[5400000.01, 5400000.02, 1e39], [float(np.float32(0.1))] * 3]


def test_long_text_keeps_its_order_and_line_numbers(read):
    text = "".join(f"{row}.00000000000000 0.00000000000000\n" for row in range(300_000))
    assert_array_equal(read("a.xyz", text)[:, 0], range(300_000))
    with pytest.raises(ValueError, match="line 300001"):
        read("a.xyz", text + "1 ?\n")


@pytest.mark.parametrize("kind", ["<f8", ">f8", "<f4", "<i2"])
@pytest.mark.parametrize("order", "CF")
def test_npy(tmp_path, read, kind, order):
    points = np.arange(3000).reshape(-1, 5).astype(kind, order=order)
    np.save(tmp_path / "a.npy", points)
    assert_array_equal(pk.read_points(tmp_path / "a.npy"), points)
    with pytest.raises(ValueError, match="claims 600 points, but it holds only 599"):
        read("b.npy", (tmp_path / "a.npy").read_bytes()[:-1])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_first_float_that_starts_like_a_newline(read, newline):
    body = bytes.fromhex("0A00803F") + bytes(8)
    content = ply("binary_little_endian", f"element vertex 1\n{XYZ}", body, newline)
    assert_array_equal(read("a.ply", content), [[np.float32(1.0000012), 0, 0]])


def test_ply_with_faces_before_or_after_the_vertices(read):
    faces = "element face 1\nproperty list uchar int vertex_indices\n"
    vertices = f"comment caf\xe9\nelement vertex 2\n{XYZ}"
    face, points = struct.pack(">B3i", 3, 0, 1, 0), np.array(POINTS, ">f4").tobytes()
    text = b"1.5 -2.25 3\n4 5.5 6.125\n"
    for content in (
        ply("binary_big_endian", vertices + faces, points + face),
        ply("binary_big_endian", faces + vertices, face + points),
        ply("ascii", vertices + faces, text + b"3 0 1 0\n"),
        ply("ascii", faces + vertices, b"3 0 1 0\n" + text),
    ):
        assert_array_equal(read("a.ply", content), POINTS)
    with pytest.raises(ValueError, match="claims more"):
        read("a.ply", ply("binary_big_endian", vertices.replace("2", "3") + faces, points + face))


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
@pytest.mark.parametrize("version", ["1.2", "1.4"])
def test_las_headers_are_not_trusted(tmp_path, read, name, version):
    points = np.round(10 * ground(60_000), 3)
    write_las(tmp_path / name, points, version)
    content = bytearray((tmp_path / name).read_bytes())
    struct.pack_into("<d", content, 195, 9.999)  # The greatest y, which is really 10.
    assert_allclose(read(name, content), points, atol=1e-9)
    with pytest.raises(ValueError, match="cut short"):
        read(name, content[: len(content) // 2])
    struct.pack_into(*(("<Q", content, 247) if version == "1.4" else ("<I", content, 107)), 60_100)
    with pytest.raises(ValueError, match="claims"):
        read(name, content)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [(96, 0, "start of the points"), (107, 99, "both 99 and 100"), (227, 675, "holds only 10;")],
    ids=["start", "old count", "waveforms"],
)
def test_a_las_header_at_odds_with_itself_is_refused(tmp_path, read, place, value, message):
    write_las(tmp_path / "a.las", ground(100), "1.4")
    content = bytearray((tmp_path / "a.las").read_bytes())
    struct.pack_into("<I", content, place, value)
    with pytest.raises(ValueError, match=message):
        read("b.las", content)


@pytest.mark.parametrize("version", ["1.2", "1.4"])
def test_damage_anywhere_in_a_laz_file_prints_no_panic(tmp_path, read, capfd, version):
    write_las(tmp_path / "a.laz", 50 * ground(20), version)
    content = (tmp_path / "a.laz").read_bytes()
    (start,) = struct.unpack_from("<I", content, 96)
    assert len(read("b.laz", content)) == 20
    causes = []
    for place in range(start, len(content)):
        try:
            read("b.laz", content[:place] + b"\xff" * 4 + content[place + 4 :])
        except ValueError as error:
            causes.append(str(error))
    assert any("bad data" in cause for cause in causes)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("point_format", range(11))
def test_laz_of_every_point_format(tmp_path, point_format):
    cloud = laspy.create(point_format=point_format, file_version="1.4")
    cloud.add_extra_dim(laspy.ExtraBytesParams("extra", "u2"))
    cloud.xyz, cloud.intensity = 100 * ground(500), np.arange(500)
    cloud.write(tmp_path / "a.laz")
    assert_array_equal(pk.read_points(tmp_path / "a.laz"), reference(tmp_path / "a.laz"))


def test_sizes_in_a_laz_file_are_not_trusted(tmp_path, read):
    write_las(tmp_path / "a.laz", ground(100), "1.4")
    content = (tmp_path / "a.laz").read_bytes()
    (start,) = struct.unpack_from("<I", content, 96)
    (table,) = struct.unpack_from("<q", content, start)
    first_layer = start + 8 + 30 + 4
    for place, message in ((table + 4, "too many chunks"), (first_layer, "too short")):
        with pytest.raises(ValueError, match=message):
            read("b.laz", content[:place] + b"\xf0\xff\xff\xff" + content[place + 4 :])


@pytest.mark.parametrize("suffix", [".ply", ".las", ".laz", ".npy", ".csv"])
def test_large_offsets_survive_reading_clustering_and_writing(tmp_path, read, suffix):
    points = read("a.xyz", "5400000.01 7 1\n5400000.02 7 1\n5400000.2 7 1\n")
    level = pk.cluster_stream(tmp_path / "a.xyz").reduce(3)
    path = (tmp_path / "b").with_suffix(suffix)
    level.save(path)
    tolerance = 1e-8 if suffix in (".las", ".laz") else 0
    assert_allclose(reference(path), points[level.indices], rtol=0, atol=tolerance)
    assert_array_equal(pk.read_points(path), reference(path))


def test_exports_carry_weights_and_rows(tmp_path):
    level = pk.cluster_stream(ground(5000)[:, :2]).levels[0]
    level.save(tmp_path / "a.ply")
    level.save(tmp_path / "a.csv")
    vertices = plyfile.PlyData.read(tmp_path / "a.ply")["vertex"]
    for table in (vertices, np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)):
        assert_array_equal(table["weight"], level.weights)
        assert_array_equal(table["index"], level.indices)
        assert_array_equal(table["radius"], level.radii)


@pytest.mark.parametrize("dimension", [1, 2, 5])
def test_a_saved_table_reads_back_and_never_replaces_its_source(tmp_path, dimension):
    path = tmp_path / "a.npy"
    np.save(path, np.random.default_rng(0).random((500, dimension)))
    mapped, level = np.load(path, mmap_mode="r"), pk.cluster_stream(path).levels[0]
    with pytest.raises(ValueError, match="is an input"):
        level.save(path)
    for target in (tmp_path / "b.npy", tmp_path / "a.csv"):
        level.save(target)
        assert_array_equal(pk.read_points(target), mapped[level.indices])


def test_exports_that_would_lose_data_are_refused(tmp_path):
    with pytest.raises(ValueError, match="4 coordinates"):
        pk.cluster_stream(np.eye(4)).levels[0].save(tmp_path / "a.ply")
    with pytest.raises(OSError, match="too few digits"):
        pk.cluster_stream([[0, 0], [0.001, 0], [1e12, 0]]).reduce(3).save(tmp_path / "a.las")


@pytest.fixture
def cloud(tmp_path):
    np.save(tmp_path / "cloud.npy", ground(100_000))
    return tmp_path / "cloud.npy"


def test_the_command_suits_the_cost_to_the_budget(command, cloud, tmp_path):
    out, model, plot = tmp_path / "out", tmp_path / "model.ply", tmp_path / "levels.png"
    status, printed, messages = command(
        "stream", cloud, "--out", out, "--budget", 10_000, "--export", model, "--plot", plot
    )
    assert (status, printed) == (0, "")
    assert "100,000 points" in messages
    assert 9900 < len(reference(model)) <= 10_000
    assert plot.read_bytes().startswith(b"\x89PNG")

    status, printed, _ = command("stream", out, "-k", 7)
    header, *rows = printed.splitlines()
    assert (status, header, len(rows)) == (0, "x,y,z,weight,index,radius", 7)
    status, _, messages = command("stream", out, "--cost-factor", 2)
    assert (status, "leave out --cost-factor" in messages) == (2, True)


def test_the_command_counts_text_whose_size_misleads(command, save):
    file = save("0.5 " + "0" * 2_100_000 + "\n1 " + "0" * 2_100_000 + "\n2 0\n3 0\n", "a.xyz")
    assert command("stream", file, "-k", 4)[1].count("\n") == 5
    assert command("stream", file, "--budget", 10**400)[0] == 0


def test_info_describes_clouds_and_hierarchies(command, save, tmp_path):
    file = save("a b c\n1 2 3\n-4 5 6.5\n", "a.xyz")
    pk.cluster_stream(file, out=tmp_path / "out")
    status, printed, _ = command("info", file, tmp_path / "out")
    assert status == 0
    assert "points  2 in 3-D\nx       -4 to 1\ny       2 to 5\nz       3 to 6.5\n" in printed
    assert "levels  1\n" in printed
    assert "2-D\nx       3 to 6.5\n" in command("info", file, "--x", "c", "--y", "a")[1]
    status, _, messages = command("info", save("1 2\n3 nan\n", "b.xyz"))
    assert (status, "row 1" in messages) == (2, True)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-k", 5, "--budget", 5], "not both"),
        (["-k", 100_001], "number of points, 100,000"),
        (["--export", "a.stl"], ".ply"),
        (["--export", "cloud.npy"], "is an input"),
        (["--export", "missing/a.ply"], "no folder"),
        (["--plot", "a.ply"], ".png"),
        (["--budget", 5, "--no-presort"], "needs --cost-factor"),
        (["--budget", 5, "--viewpoint", "1,2"], "3 numbers"),
        (["--budget", 5, "--box", "1,1,1,0,0,0"], "low corner"),
    ],
)
def test_the_command_refuses_before_it_works(command, cloud, monkeypatch, args, message):
    monkeypatch.chdir(cloud.parent)
    status, _, messages = command("stream", cloud, "--out", "out", *args)
    assert (status, messages.count("\n")) == (2, 1)
    assert message in messages
    assert not (cloud.parent / "out").exists()
