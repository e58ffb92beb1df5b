import csv
import json

import numpy as np
import pathkin as pk
import pytest
from numpy.testing import assert_allclose
from pathkin._plot.style import new_figure

IDS = [1372636858620000589 + i for i in range(5)]


@pytest.fixture
def paths():
    """Five paths east over the antimeridian, and then north."""
    route = np.array([[179.9, 0], [179.95, 0], [-179.9, 0], [-179.9, 0.2]])
    return pk.Trajectories([route + i / 1e4 for i in range(5)], ids=IDS, geographic=True)


@pytest.fixture
def file(paths, tmp_path):
    paths.to_frame().to_csv(tmp_path / "trips.csv", index=False)
    return tmp_path / "trips.csv"


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_a_frame_maps_segments_back_to_their_paths(paths, backend):
    frame = pk.traclus(paths).to_frame(backend=backend)
    names = ("id", "cluster", "first_point", "last_point", "start_lon", "end_lat")
    second = [np.asarray(frame[name])[1] for name in names]
    assert second == [IDS[0], 1, 2, 3, -179.9, 0.2]


def test_geojson_is_cut_at_the_antimeridian(paths, tmp_path):
    collection = pk.traclus(paths).to_geojson(tmp_path / "out.geojson")
    assert json.loads((tmp_path / "out.geojson").read_text()) == collection
    east, north, first, *_ = collection["features"]
    assert east["properties"] == {"kind": "representative", "cluster": 0, "segments": 5, "paths": 5}
    assert (east["geometry"]["type"], north["geometry"]["type"]) == (
        "MultiLineString",
        "LineString",
    )
    assert first["geometry"]["coordinates"] == [[[179.9, 0], [180, 0]], [[-180, 0], [-179.9, 0]]]
    assert first["properties"]["id"] == str(IDS[0])


def test_geojson_longitudes_stay_within_180():
    paths = pk.Trajectories([[[200, y], [210, y]] for y in (0, 0.01, 0.02)], geographic=True)
    (feature,) = pk.traclus(paths).to_geojson(segments=False)["features"]
    assert_allclose(feature["geometry"]["coordinates"], [[-160, 0.01], [-150, 0.01]], atol=1e-3)


def test_the_plot_stays_together_across_the_antimeridian(paths):
    ax = pk.traclus(paths).plot(new_figure().add_subplot())
    assert len(ax.collections[0].get_segments()) == 10
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["0 (5)", "1 (5)"]
    assert np.ptp(ax.get_xlim()) < 1


@pytest.mark.parametrize("strays", [1, 10])
def test_stray_paths_do_not_shrink_the_plot(strays):
    paths = [[[0, y], [100, y]] for y in np.linspace(0, 5, 60)]
    paths += [[[0, 0], [1e6 * np.cos(turn), 1e6 * np.sin(turn)]] for turn in range(1, strays + 1)]
    assert np.ptp(pk.traclus(paths).plot(new_figure().add_subplot()).get_xlim()) < 200


def test_the_command_prints_segments_and_its_parameters(command, file):
    status, out, err = command("traclus", file)
    rows = list(csv.DictReader(out.splitlines()))
    assert status == 0
    assert [(int(row["id"]), int(row["cluster"])) for row in rows] == [
        (id, cluster) for id in IDS for cluster in (0, 1)
    ]
    summary, flags = err.split(", with ")
    assert summary == "pathkin: 10 of 10 segments in 2 clusters"
    assert command("traclus", file, *flags.split())[1] == out
    assert command("traclus", file, "--representatives")[1].startswith("cluster,lon,lat\n0,179.9")


def test_the_command_writes_geojson_and_a_picture(command, file, tmp_path):
    out, picture = tmp_path / "out.geojson", tmp_path / "out.png"
    assert command("traclus", file, "--out", out, "--plot", picture)[:2] == (0, "")
    assert len(json.loads(out.read_text())["features"]) == 12
    assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("default:no clusters")
def test_the_command_says_why_it_found_nothing(command, file, tmp_path):
    status, out, err = command("traclus", file, "--min-length", 1e9, "--plot", tmp_path / "a.png")
    assert (status, len(out.splitlines())) == (0, 1)
    assert "no segment is as long as min_length" in err


def test_the_command_refuses_mistakes_in_one_line(command, file, tmp_path):
    before = file.read_bytes()
    for mistake in (["--eps", -1], ["--out", file], ["--out", tmp_path / "out.shp"]):
        status, out, err = command("traclus", file, *mistake)
        assert (status, out, err.count("\n")) == (2, "", 1)
    assert file.read_bytes() == before
