"""Routes, outlier scores, averages, and handing them on."""

import io
import pickle

import geopandas as gpd
import numpy as np
import pandas as pd
import pathkin as pk
import pytest
from matplotlib.figure import Figure

EAST, NORTH = np.linspace([0, 0], [1000, 0], 101), np.linspace([0, 0], [0, 1000], 101)


def lanes(*heights):
    return [[[0, y], [10, y]] for y in heights]


def gap(a, b):
    return pk.routes([a, b], radius=1e9, min_trips=2).distances.max()


@pytest.fixture(scope="module")
def found(demo_log):
    return pk.routes(pk.trips(pk.read(demo_log)))


def test_routes_go_from_the_busiest_down_and_leave_out_one_offs():
    found = pk.routes(lanes(50, 51, 52, 0, 1, 2, 3, 4, 1000), radius=2, min_trips=3)
    assert found.labels.tolist() == [1, 1, 1, 0, 0, 0, 0, 0, -1]
    assert (found.k, found.medoids.tolist(), found.sizes.tolist()) == (2, [5, 1], [5, 3])
    np.testing.assert_array_equal(found.distances, [1, 0, 1, 2, 1, 0, 1, 2, np.nan])
    assert found.params == {"radius": 2, "min_trips": 3, "directed": True}
    assert found.predict(lanes(4, 4.01, 49)).tolist() == [0, -1, 1]
    assert pickle.loads(pickle.dumps(found)).predict(lanes(51)).tolist() == [1]
    np.testing.assert_allclose(found.averages.points[::32], [[0, 2], [0, 51]])


@pytest.mark.parametrize("scale", [2.0**-200, 1, 2.0**200])
@pytest.mark.parametrize("apart", [3, 12_345_678_901])
def test_the_index_keeps_a_gap_of_just_the_radius_at_any_offset_and_scale(scale, apart):
    heights = np.arange(200.0) * apart
    medoids, beside, past = (np.array(lanes(*(heights + shift))) * scale for shift in (0, 1, 1.25))
    found = pk.routes(medoids, radius=scale, min_trips=1)
    assert found.k == 200
    np.testing.assert_array_equal(found.predict(beside), found.labels)
    assert set(found.predict(past)) == {-1}


def test_there_and_back_are_one_route_only_if_asked():
    trips = [EAST, EAST + 1, EAST[::-1] + 2, EAST[::-1] + 3, EAST[::-1] + 4]
    assert pk.routes(trips, min_trips=2).labels.tolist() == [1, 1, 0, 0, 0]
    either = pk.routes(trips, min_trips=2, directed=False)
    assert either.labels.tolist() == [0] * 5
    np.testing.assert_allclose(either.averages[0][[0, -1]], [[1002, 2], [2, 2]])


@pytest.mark.parametrize("where", [0, 50, 100])
@pytest.mark.parametrize("memory", [0, 0.9])
def test_jitter_while_standing_adds_no_length(where, memory):
    jitter = np.random.default_rng(where).normal(0, 3 * np.sqrt(1 - memory**2), (3600, 2))
    for fix in range(1, len(jitter)):
        jitter[fix] += memory * jitter[fix - 1]
    idled = np.insert(EAST, where, EAST[where] + jitter, axis=0)
    assert gap(idled, EAST) < 12
    as_degrees = pk.Trajectories([idled / 111_195, EAST / 111_195], geographic=True)
    assert gap(*as_degrees) < 12
    assert pk.routes([idled, NORTH, EAST, NORTH + 1], min_trips=2).k == 2


def test_laps_and_u_turns_are_no_jitter():
    angles = np.linspace(0, 8 * np.pi, 500)
    laps = 300 * np.column_stack([np.cos(angles), np.sin(angles)])
    out_and_back = np.vstack([EAST, EAST[::-1] + np.array([0, 1])])
    plain = pk.pdist(pk.resample([laps, out_and_back], 32), pk.DTW(window=4))[0] / 32
    assert gap(laps, out_and_back) == plain


def test_the_stray_is_oddest_for_routes_and_clusters_alike():
    paths = lanes(*range(10), *range(50, 60), 1000)
    for result in (pk.routes(paths, radius=5), pk.cluster(paths, k=3)):
        assert result.outlier_scores[[0, 5, 20]].tolist() == [3, 1.8, 943]
        assert sorted(result.summary()["trips"])[-2:] == [10, 10]
        assert len(result.averages) == result.k
    with pytest.raises(ValueError, match="clustering of paths"):
        pk.cluster(["ab", "cd"], k=1, measure="edit").summary()


def test_an_average_on_the_sphere_crosses_the_antimeridian_and_the_pole():
    across = pk.Trajectories([[[179, lat], [-179, lat]] for lat in (-1, 1)], geographic=True)
    mean = pk.average(across, points=3)
    assert mean.geographic
    np.testing.assert_allclose(abs(mean), [[179, 0], [180, 0], [179, 0]], atol=1e-9)
    around = pk.Trajectories([[[lon, 89]] for lon in (0, 120, -120)], geographic=True)
    np.testing.assert_allclose(pk.average(around)[:, 1], 90)


def test_no_repeated_route_is_said_with_a_radius_that_finds_one(command, tmp_path):
    apart = pk.Trajectories(lanes(0, 30, 60, 200))
    with pytest.warns(UserWarning, match="no repeated route among 4 trips.*radius of 30 finds"):
        none = pk.routes(apart)
    assert (none.k, none.predict(apart).tolist(), len(none.averages)) == (0, [-1] * 4, 0)
    assert none.summary().empty
    assert pk.routes(apart, radius=none.suggested_radius).k == 1
    apart.save(tmp_path / "apart.csv")
    outputs = ["--plot", tmp_path / "a.png", "--map", tmp_path / "a.html"]
    outputs += ["--summary", tmp_path / "a.gpkg", "--out", tmp_path / "b.gpkg"]
    status, _, error = command("routes", tmp_path / "apart.csv", "--planar", *outputs)
    assert (status, "radius of 30 finds" in error) == (0, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": -1}, "radius must be"),
        ({"radius": np.nan}, "radius must be"),
        ({"radius": "1km"}, "radius must be a number"),
        ({"min_trips": 0}, "min_trips must be at least 1"),
        ({"min_trips": 2.5}, "min_trips must be an integer"),
        ({"directed": "no"}, "directed must be True or False"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        pk.routes(lanes(0, 1), **options)


def test_paths_of_another_space_are_refused(found):
    with pytest.raises(ValueError, match="planar paths with geographic"):
        found.predict(pk.Trajectories(lanes(0)))


def test_the_summary_agrees_with_the_trips(found):
    trips, summary = found.to_frame(), found.summary()
    groups = trips[trips["route"] >= 0].groupby("route")
    assert summary["route"].tolist() == list(range(found.k))
    np.testing.assert_array_equal(summary["trips"], groups.size())
    np.testing.assert_array_equal(summary["owners"], groups["owner"].nunique())
    np.testing.assert_allclose(summary["share"], groups.size() / len(trips))
    np.testing.assert_allclose(
        summary[["length", "duration"]], groups[["length", "duration"]].median()
    )
    np.testing.assert_allclose(summary["spread"], groups["distance"].mean())
    assert summary["medoid"].tolist() == found.ids[found.medoids].tolist()


def test_the_vans_usual_runs_are_routes_and_their_errands_are_odd(found):
    trips = found.to_geopandas()
    assert (trips.crs.is_geographic, set(trips["fleet"])) == (True, {"parcels", "groceries"})
    assert trips["start"].dtype.kind == "M"
    is_usual = trips["route"] >= 0
    assert 0.75 < is_usual.mean() < 0.95
    assert (
        trips["outlier_score"][is_usual].quantile(0.9) < trips["outlier_score"][~is_usual].median()
    )
    assert found.predict(found._paths).tolist() == found.labels.tolist()


def test_the_picture_names_the_main_routes_and_leaves_a_far_one_out_of_view():
    near = [EAST + np.array([0, y]) for y in (0, 1, 2, 3, 300, 301, 302)]
    ax = Figure().add_subplot()
    pk.routes([*near, EAST + 1e6, EAST + 1e6], min_trips=2).plot(ax).figure.savefig(io.BytesIO())
    captions = [text.get_text() for text in ax.get_legend().get_texts()]
    assert captions == [
        "0: 4 trips, 1,000 long",
        "1: 3 trips, 1,000 long",
        "2: 2 trips, 1,000 long (elsewhere)",
    ]
    assert ax.get_xlim()[1] < 2000


def test_routes_too_short_to_see_get_a_close_up():
    hops = [EAST / 50 + np.array([500, 300 + y]) for y in (0, 0.1, 0.2)]
    ax = pk.routes([EAST, EAST + 1, *hops], radius=2, min_trips=2).plot(Figure().add_subplot())
    (close_up,) = ax.child_axes
    assert [text.get_text() for text in close_up.texts] == ["0"]
    assert np.ptp(close_up.get_xlim()) < 100


def test_the_command_goes_from_a_raw_log_to_every_output(command, demo_log, found, tmp_path):
    files = {"--map": "a.html", "--plot": "a.svg", "--out": "a.gpkg", "--summary": "a.parquet"}
    status, output, error = command(
        "routes", demo_log, *(w for o, f in files.items() for w in (o, tmp_path / f))
    )
    assert (status, output) == (0, "")
    assert f"{found.k} routes carry" in error
    trips, summary = gpd.read_file(tmp_path / "a.gpkg"), gpd.read_parquet(tmp_path / "a.parquet")
    assert (trips["route"].tolist(), "fleet" in trips) == (found.labels.tolist(), True)
    assert summary.geometry.tolist() == trips.geometry[found.medoids].tolist()

    status, output, _ = command(
        "routes", demo_log, "--radius", "0.1km", "--undirected", "--no-split"
    )
    assert (status, len(pd.read_csv(io.StringIO(output)))) == (0, len(pk.read(demo_log)))
    assert command("routes", demo_log, "--no-split", "--max-gap", "1h")[0] == 2
    assert command("routes", demo_log, "--out", demo_log)[0] == 2


@pytest.mark.filterwarnings("ignore:left out")
def test_no_route_in_a_harbour_is_a_moored_boat(real_data):
    found = pk.routes(pk.trips(pk.read(real_data / "logs" / "new-york-ais.csv.gz")))
    assert found.k > 0
    assert (found.summary()["length"] > 1000).all()
