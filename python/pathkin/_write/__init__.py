"""Results as frames, tables, layers and maps. It takes plain values, and knows no result class."""

from pathkin._write.atomic import replacing, together
from pathkin._write.columns import point_columns, stacked, with_attributes
from pathkin._write.frames import make_frame, make_geoframe
from pathkin._write.geojson import geojson_text
from pathkin._write.layer import Batch
from pathkin._write.outputs import LAYERS, PAGES, PICTURES, TABLES, check_outputs, is_one_of
from pathkin._write.page import Map, explore, require_map_library
from pathkin._write.results import has_geometry, save

__all__ = [
    "LAYERS",
    "PAGES",
    "PICTURES",
    "TABLES",
    "Batch",
    "Map",
    "check_outputs",
    "explore",
    "geojson_text",
    "has_geometry",
    "is_one_of",
    "make_frame",
    "make_geoframe",
    "point_columns",
    "replacing",
    "require_map_library",
    "save",
    "stacked",
    "together",
    "with_attributes",
]
