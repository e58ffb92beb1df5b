"""Small valid files of every format, and seeded damage to them that keeps checksums right."""

import io
import json
import random
import re
import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import fitdecode
import geopandas
import laspy
import numpy as np
import pathkin as pk
import pyarrow as pa
import shapely
from las_helpers import survey
from test_gps_logs import LINE, LOGS, kml
from test_point_sources import pcd

FIXTURES = Path(__file__).parents[1] / "fixtures"
NUMBER = re.compile(rb"-?\d+(\.\d+)?")
JSON_VALUE = re.compile(rb'"[^"]*"|\[[^][]*\]|\{[^{}]*\}|true|false|null')
ODD_NUMBERS = b"0 -1 1 3 255 65536 4294967295 9223372036854775807 18446744073709551615".split()
ODD_NUMBERS += [b"1e308", b"-1e308", b"1e-320", b"1e999", b"nan", b"9" * 400, b"1000000000000"]
ODD_VALUES = [b"null", b"true", b"[]", b"{}", b'""', b'"x"', b"[[]]", b'{"a":[1]}', b"7", b"[0]"]
ODD_WORDS = [b"\xff" * 4, b"\xff" * 8, b"\xff\xff\xff\x7f", b"\xff" * 7 + b"\x7f", bytes(8)]


def mutated(content, seed):
    """With a flipped bit, a cut, a splice, a huge count or a value of another type."""
    choose = random.Random(seed)
    for _ in range(choose.choice([1, 1, 2, 4])):
        start = end = choose.randrange(len(content) + 1)
        match choose.randrange(8):
            case 0 | 1 if start < len(content):
                end, new = start + 1, bytes([content[start] ^ 1 << choose.randrange(8)])
            case 2:
                end, new = choose.choice([start + 1, start + 9, len(content)]), b""
            case 3:
                new = content[choose.randrange(len(content) + 1) :][: choose.randrange(1, 40)]
                end += choose.choice([0, len(new)])
            case 4 | 5 if found := list(NUMBER.finditer(content)):
                (start, end), new = choose.choice(found).span(), choose.choice(ODD_NUMBERS)
            case 6 if found := list(JSON_VALUE.finditer(content)):
                (start, end), new = choose.choice(found).span(), choose.choice(ODD_VALUES)
            case _:
                new = choose.choice(ODD_WORDS)
                end += len(new)
        content = content[:start] + new + content[end:]
    return content


def sealed_fit(content):
    body = content[:-2]
    return body and body + struct.pack("<H", fitdecode.utils.compute_crc(body))


def sealed_tree(content):
    start = 8 + int.from_bytes(content[:8], "little")
    try:
        header = json.loads(content[8:start])
        old, body = header.pop("__metadata__")["crc32"].encode(), content[start:]
        arrays = (n.encode() + body[slice(*header[n]["data_offsets"])] for n in sorted(header))
        return content.replace(old, b"%08x" % zlib.crc32(b"".join(arrays)), 1)
    except ValueError, LookupError, TypeError, AttributeError:
        return content


def _crc32c_of_byte(value):
    for _ in range(8):
        value = value >> 1 ^ 0x82F63B78 * (value & 1)
    return value


CRC32C = [*map(_crc32c_of_byte, range(256))]
E57_PAGE, E57_XML_START = 1020, 124


def sealed_e57(content):
    """A header, and pages that each end in their checksum."""
    count = (48 + len(content)) // E57_PAGE + 1
    sizes = (1024 * count, E57_XML_START, max(0, 48 + len(content) - E57_XML_START), 1024)
    content = (b"ASTM-E57" + struct.pack("<IIQQQQ", 1, 0, *sizes) + content).ljust(E57_PAGE * count)
    whole = b""
    for start in range(0, len(content), E57_PAGE):
        checksum = 0xFFFFFFFF
        for byte in (page := content[start : start + E57_PAGE]):
            checksum = CRC32C[(checksum ^ byte) & 255] ^ checksum >> 8
        whole += page + struct.pack(">I", checksum ^ 0xFFFFFFFF)
    return whole


def e57():
    """One scan of two points, in one packet."""
    streams = struct.pack("<4H", 16, 8, 4, 2) + struct.pack("<2d2f2H2B", 1, 2, 3, 4, 5, 6, 7, 8)
    packet = struct.pack("<BBHH", 1, 0, 43, 4) + streams
    xml = """<e57Root type="Structure" xmlns="http://www.astm.org/COMMIT/E57/2010-e57-v1.0">
<formatName type="String">ASTM E57 3D Imaging Data File</formatName><guid type="String">a</guid>
<versionMajor type="Integer">1</versionMajor><versionMinor type="Integer">0</versionMinor>
<data3D type="Vector"><vectorChild type="Structure"><guid type="String">b</guid>
<points type="CompressedVector" fileOffset="48" recordCount="2"><prototype type="Structure">
<cartesianX type="Float"/><cartesianY type="Float" precision="single"/>
<cartesianZ type="ScaledInteger" minimum="0" maximum="65535" scale="0.5"/>
<colorRed type="Integer" minimum="0" maximum="255"/>
</prototype></points></vectorChild></data3D></e57Root>"""
    return struct.pack("<B7xQQQ", 1, 32 + len(packet), 80, 0) + packet + xml.encode()


def zipped(name, content, method):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def arrow(table, writer=pa.ipc.new_file):
    with writer(buffer := io.BytesIO(), table.schema) as file:
        file.write_table(table)
    return buffer.getvalue()


def use_paths(file):
    repr(pk.read(file))


def use_headerless(file):
    pk.read(file, names=["id", "t", "lon", "lat"])


def use_cloud(file):
    pk.cluster_stream(file, threads=1).levels[0].save(file.with_name("out.las"))


def use_hierarchy(folder):
    hierarchy = pk.Hierarchy.load(folder)
    hierarchy.labels(len(hierarchy.levels) - 1), hierarchy.reduce(3), hierarchy.select(budget=5)
    for name in ("out.las", "out.csv"):
        hierarchy.levels[0].save(folder.with_name(name))
    pk.Hierarchy.merge([hierarchy] * 2)


def use_routes(folder):
    hierarchy = pk.RouteHierarchy.load(folder)
    found = hierarchy.routes(1)
    found.predict(found.paths), [level.medoids for level in hierarchy.levels]
    hierarchy.labels(len(hierarchy.levels) - 1)
    pk.RouteHierarchy.merge([hierarchy] * 2)


WALKS = np.random.default_rng(0).normal(size=(12, 3, 2)).cumsum(axis=1)
VISITS = pk.Trajectories([[[2, 2], [13, 20], [23, 20], [25, 2]]], times=[[0, 30, 60, 90]])


def use_tree(file):
    tree = pk.VPTree.load(file)
    tree.add(WALKS[:1])
    tree.query(WALKS[:2], k=3)


def use_shop(file):
    pk.retail.zone_stays(VISITS, file).summary()


SHOP = b"""name = "High Street"
hours = "08:00-22:00"
timezone = "Europe/Paris"
outline = [[0, 0], [48, 0], [48, 30], [0, 30]]
entrance = [[1, 0], [7, 4]]
[zones]
bakery = [[12, 18], [22, 30]]
dairy = [[[22, 18], [34, 30]], [[40, 4], [44, 4], [42, 9]]]
"""


def samples(folder):
    """For each name: its use, and its bytes or the folder that it is a copy of."""
    fixes = [
        {"id": "ab"[i // 2], "time": f"2024-01-31T12:00:0{i}Z", "lon": 8 + i / 10, "lat": 47.5}
        for i in range(4)
    ]
    text = "".join("{id},{time},{lon},{lat}\n".format(**fix) for fix in fixes).encode()
    table, nested = b"id,time,lon,lat\n" + text, [{"fix": fix, "tags": [1]} for fix in fixes]
    lines = geopandas.GeoDataFrame({"id": [1, 2]}, geometry=shapely.linestrings(WALKS[:2]))
    lines.to_parquet(folder / "a.parquet", geometry_encoding="geoarrow", compression=None)
    logs = LOGS | {
        "a.json": json.dumps(fixes).encode(),
        "a.jsonl": "\n".join(map(json.dumps, nested)).encode(),
        "deflate.zip": zipped("a.csv", table, zipfile.ZIP_DEFLATED),
        "bzip2.zip": zipped("a.csv", table, zipfile.ZIP_BZIP2),
        "lzma.zip": zipped("a.csv", table, zipfile.ZIP_LZMA),
        "zstd.zip": zipped("a.csv", table, zipfile.ZIP_ZSTANDARD),
        "lines.kml": kml(f"<name>a</name>{LINE}", LINE).encode(),
        "a.kmz": zipped("doc.kml", LOGS["a.kml"], zipfile.ZIP_DEFLATED),
        "table.arrow": arrow(pa.Table.from_pylist(fixes)),
        "wkb.arrow": arrow(pa.table(lines.to_arrow()), pa.ipc.new_stream),
        "lines.arrow": arrow(pa.table(lines.to_arrow(geometry_encoding="geoarrow"))),
        "a.parquet": (folder / "a.parquet").read_bytes(),
    }

    cloud = survey(9, 6)
    cloud.evlrs.clear()
    cloud.write(folder / "a.las")
    pk.cluster_stream(folder / "a.las", spacing=1e-3).save(folder / "a.copc.laz")
    laspy.convert(cloud, file_version="1.5").write(folder / "a.las")
    grid = b"ncols 3\nnrows 2\nxllcorner 5\nyllcorner 7\ncellsize 2\nNODATA_value 0\n1 2 3\n4 0 6\n"
    clouds = {f"{data}.pcd": pcd(data) for data in ("ascii", "binary", "binary_compressed")}
    clouds |= {name: (folder / name).read_bytes() for name in ("a.las", "a.copc.laz")}
    clouds |= {"a.asc": grid, "a.e57": e57()}

    tree = pk.VPTree(WALKS[:9], "frechet")
    tree.add(WALKS[9:])
    tree.save(folder / "a.vptree")
    zones = geopandas.GeoDataFrame(
        {"name": [*"ab"]}, geometry=shapely.box([9, 22], 9, [22, 34], 30)
    )
    return {
        **{name: (use_paths, content) for name, content in logs.items()},
        **{name: (use_cloud, content) for name, content in clouds.items()},
        "headerless.csv": (use_headerless, text),
        "a.vptree": (use_tree, (folder / "a.vptree").read_bytes()),
        "shop.toml": (use_shop, SHOP),
        "shop.geojson": (use_shop, zones.to_json().encode()),
        "hierarchy": (use_hierarchy, FIXTURES / "hierarchy-v2"),
        "routes": (use_routes, FIXTURES / "routes-v1"),
    }


def write(path, source, seed=None):
    """The sample at `path`: whole, or with the damage of this seed."""
    if isinstance(source, Path):
        shutil.rmtree(path, ignore_errors=True)
        files = sorted(shutil.copytree(source, path).iterdir())
        path = random.Random(seed).choice(files + [path / "manifest.json"] * len(files))
        source = path.read_bytes()
    seal = {".fit": sealed_fit, ".e57": sealed_e57, ".vptree": sealed_tree}.get(path.suffix, bytes)
    path.write_bytes(seal(source if seed is None else mutated(source, seed)))
