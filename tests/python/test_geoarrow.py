"""Geometry in Arrow's tables and in Parquet."""

import json

import geopandas as gpd
import pathkin as pk
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from reading_helpers import contents

from_frame = pk.Trajectories.from_frame
A, B = [[5e5, 2, 7], [5e5, 4, 8]], [[4e5, 6, 9], [4e5, 8, 9], [4e5, 9, 9]]
LAYERS = {
    "lines": ([1, 3, 2], [shapely.LineString(A), None, shapely.LineString(B)]),
    "multi-lines": (
        [3, 1, 2],
        [None, shapely.MultiLineString([A]), shapely.MultiLineString([B])],
    ),
    "points": ([1, 1, 3, 2, 2, 2], [*shapely.points(A), None, *shapely.points(B)]),
}


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize("kind", LAYERS)
@pytest.mark.parametrize("encoding", ["WKB", "geoarrow"])
def test_tables_and_files(tmp_path, kind, encoding):
    ids, shapes = LAYERS[kind]
    layer = gpd.GeoDataFrame({"trip": ids}, geometry=shapes, crs=32631).rename_geometry("shape")
    layer.to_parquet(tmp_path / "a.parquet", geometry_encoding=encoding, write_covering_bbox=True)
    layer.to_feather(tmp_path / "a.feather")
    bare = layer.to_arrow(geometry_encoding=encoding)
    table = pa.table(layer.to_arrow(geometry_encoding=encoding, interleaved=False))
    with pa.ipc.new_stream(tmp_path / "a.arrow", table.schema) as stream:
        stream.write(table)
    chunked = pa.concat_tables([table[:1], table[1:]])
    frames = [bare, chunked, pl.from_arrow(table)]
    for paths in [*map(pk.read, tmp_path.iterdir()), *map(from_frame, frames)]:
        assert (contents(paths), paths.crs, paths.attributes) == ({1: A, 2: B}, "EPSG:32631", {})


def test_polygons_are_not_taken_for_multi_lines(tmp_path):
    layer = gpd.GeoDataFrame(geometry=[shapely.box(0, 0, 1, 1)], crs=4326)
    layer.to_parquet(tmp_path / "a.parquet", geometry_encoding="geoarrow")
    with pytest.raises(ValueError, match="polygons"):
        pk.read(tmp_path / "a.parquet")


def test_a_cut_arrow_file_is_an_error(tmp_path, save):
    gpd.GeoDataFrame(geometry=[shapely.LineString(A)], crs=32631).to_feather(tmp_path / "a.arrow")
    whole = (tmp_path / "a.arrow").read_bytes()
    with pytest.raises(ValueError, match="not a whole Arrow file"):
        pk.read(save(whole[: len(whole) * 3 // 4], "a.arrow"))


class Wkb(pa.ExtensionType):
    """What makes pyarrow write one of Parquet's own types."""

    def __init__(self, about):
        self.about = about
        super().__init__(pa.binary(), "geoarrow.wkb")

    def __arrow_ext_serialize__(self):
        return json.dumps(self.about).encode()

    @classmethod
    def __arrow_ext_deserialize__(cls, _storage, about):
        return cls(json.loads(about))


@pytest.mark.parametrize(
    ("about", "space"),
    [
        ({"crs": "OGC:CRS84"}, (True, None)),
        ({"crs": "OGC:CRS84", "edges": "spherical"}, (True, None)),
        ({"crs": "EPSG:32631"}, (False, "EPSG:32631")),
        ({"crs": "srid:32631"}, (False, "EPSG:32631")),
        ({"crs": "srid:0"}, (False, None)),
    ],
)
def test_parquets_own_types(tmp_path, about, space):
    line = [[1, 2], [3, 4]]
    column = Wkb(about).wrap_array(pa.array([shapely.LineString(line).wkb]))
    pq.write_table(pa.table({"way": column}), tmp_path / "a.parquet", store_schema=False)
    paths = pk.read(tmp_path / "a.parquet")
    assert (contents(paths), (paths.geographic, paths.crs)) == ({0: line}, space)


def test_m_is_no_height(save):
    file = save('wkt\n"LINESTRING M (500 2 7, 600 4 8)"\n')
    assert pk.read(file).points.tolist() == [[500, 2], [600, 4]]
