"""Garmin's FIT files, which sports watches and bicycle computers write."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pathkin._extras import require
from pathkin._read.columns import Options
from pathkin._read.damage import as_damage
from pathkin._read.gzipped import opened
from pathkin._read.lines import line_rows
from pathkin._read.rows import Rows
from pathkin._read.space import place
from pathkin._read.tracks import refuse_columns
from pathkin._reference import LON_LAT

_FIELDS = ("position_long", "position_lat", "enhanced_altitude", "timestamp")
_DEGREES_A_SEMICIRCLE = 180 / 2**31


def read_fit(file: Path, options: Options, name: str) -> Rows:
    """One path a file."""
    refuse_columns(options, "FIT")
    require("fitdecode", "geo")
    import fitdecode

    # Many devices bend the rules of messages that are not used here. The checksum finds damage.
    checks = {
        "check_crc": fitdecode.CrcCheck.RAISE,
        "error_handling": fitdecode.ErrorHandling.IGNORE,
    }
    records, sports = [], []
    with as_damage("this is not a whole FIT file"), opened(file, "rb") as stream:
        for message in fitdecode.FitReader(stream, processor=None, **checks):
            kind = message.frame_type == fitdecode.FIT_FRAME_DATA and message.name
            if kind == "session":
                sports.append(str(message.get_value("sport", fallback=None) or ""))
            elif kind == "record":
                records.append([message.get_value(field, fallback=None) for field in _FIELDS])
        lon, lat, altitude, seconds = np.array(records, np.float64).reshape(-1, len(_FIELDS)).T
    degrees = [lon * _DEGREES_A_SEMICIRCLE, lat * _DEGREES_A_SEMICIRCLE]
    times = None if options.t is False else seconds + fitdecode.FIT_UTC_REFERENCE
    placed = place([*degrees, altitude], LON_LAT, options)
    sport = ", ".join(filter(None, dict.fromkeys(sports))) or None
    rows = line_rows([name], np.array([len(lon)]), placed, times, {"sport": [sport]})
    return replace(rows, roles={"t": "timestamp", "points": "position"}, dated=True, zone="UTC")
