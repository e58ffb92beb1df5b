import pickle
from datetime import timedelta

import numpy as np
import pandas as pd
import pathkin as pk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

DEGREE = 111_195.08
MARCH = pd.Timestamp("2025-03-03").timestamp()
HOME, WORK = (0, 0), (5000, 3000)
# With a wait at a light each way.
COMMUTE = [HOME, 7200, (2000, 0), 80, (5000, 0), WORK, 28_000, (5000, 0), 45, HOME, 7200]


def track(*plan, speed=10, tick=5, noise=5, start=MARCH, seed=0):
    """Metres and seconds of a mover that goes through the corners. A number is a wait."""
    corners, times = [np.array(plan[0], float)], [0]
    for step in plan[1:]:
        to = corners[-1] if np.isscalar(step) else np.array(step, float)
        took = step if np.isscalar(step) else np.linalg.norm(to - corners[-1]) / speed
        corners.append(to)
        times.append(times[-1] + took)
    clock = np.arange(0, times[-1] + tick / 2, tick)
    points = np.column_stack([np.interp(clock, times, axis) for axis in np.transpose(corners)])
    return points + np.random.default_rng(seed).normal(0, noise, points.shape), start + clock


def log_of(*tracks, at=None):
    """Planar, or on the globe with the origin `at` a place."""
    points, times = zip(*tracks, strict=True)
    if at is not None:
        scale = DEGREE * np.array([np.cos(np.radians(at[1])), 1])
        points = [(at + each / scale + 180) % 360 - 180 for each in points]
    return pk.Trajectories(points, times=times, geographic=at is not None)


def cut(log, **options):
    found = pk.trips(log, **options)
    assert len(found.points) + sum(n for n, _ in found.removed.values()) == len(log.points)
    assert len(set(found.owners)) + sum(n for _, n in found.removed.values()) == len(log)
    return found


def steps(path, geographic=False):
    points = np.asarray(path)
    if geographic:
        lon, lat = np.radians(points.T)
        points = np.column_stack(
            [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
        )
        points *= np.degrees(DEGREE)
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


@pytest.mark.parametrize("at", [None, (8, 47), (179.98, -17), (0, 89.5)])
@pytest.mark.parametrize("tick", [0.5, 5, 60, 180])
def test_commutes_are_whole_at_any_rate_and_place(at, tick):
    found = cut(log_of(track(*COMMUTE * 3, tick=tick), at=at))
    assert list(found.ids) == [f"0/{number}" for number in range(1, 7)]
    assert len(found.stops) == 7
    assert_allclose([t[-1] - t[0] for t in found.times], 860, atol=60 + 2 * tick)


@pytest.mark.parametrize("at", [None, (8, 47)])
@pytest.mark.parametrize("start", [0, MARCH])
@pytest.mark.parametrize("unit", [1 / 3600, 1, 25, 1e3, 1e9])
def test_times_in_any_unit_give_the_same_trips(at, start, unit):
    points, times = track(*COMMUTE * 3, start=start)
    assert len(cut(log_of((points, times * unit), at=at))) == 6


@pytest.mark.parametrize("unit", [1e3, 1e9])
def test_limits_are_in_seconds_when_times_count_smaller_units_from_1970(unit):
    points, times = track(*COMMUTE * 3, start=MARCH)
    limits = {"min_stop": timedelta(minutes=10), "max_gap": 1800, "max_speed": 60}
    plain, fine = (pk.trips(log_of((points, times * u), at=(8, 47)), **limits) for u in (1, unit))
    assert (len(fine), fine.lengths.tolist()) == (6, plain.lengths.tolist())
    chosen = pk.trips(log_of((points, times * unit), at=(8, 47))).params
    assert (chosen["min_stop"], chosen["max_speed"]) == pytest.approx((300, 90))


@pytest.mark.parametrize("unit", [1e-3, 1e3])
@pytest.mark.parametrize("dimension", [1, 2, 4])
def test_lengths_in_any_unit_and_dimension_give_the_same_trips(unit, dimension):
    points, times = track(*COMMUTE * 3)
    assert len(cut(log_of((np.tile(points, 2)[:, :dimension] * unit, times)))) == 6


def test_a_ship_with_a_fix_every_ten_minutes_makes_one_trip():
    found = cut(log_of(track(HOME, (19 * 3600, 0), speed=6, tick=600, noise=0), at=(5, 55)))
    assert list(found.lengths) == [20]


def test_two_stops_can_be_one_step_apart():
    log = pk.Trajectories([[0, 0, 0, 50, 50, 50]], times=[[0, 30, 60, 70, 100, 130]])
    found = cut(log, stop_radius=1, min_stop=45)
    assert found.stops.to_numpy().tolist() == [[0, 0, 60, 0], [0, 70, 130, 50]]
    assert_array_equal(found.times, [[60, 70]])


def test_a_log_may_mix_rates_and_movers():
    walk = [HOME, 3600, (900, 0), 60, (900, 700), 3600, HOME, 3600]
    movers = [
        track(*COMMUTE, tick=1),
        track(*walk, speed=1.2, tick=10),
        track(HOME, 40_000, (200_000, 0), 40_000, (200_000, 150_000), speed=6, tick=1800),
        track(HOME, 3600, (900_000, 0), 3600, HOME, speed=230, tick=10),
        track(HOME, 90_000, tick=30),
    ]
    found = cut(log_of(*movers, at=(8, 47)))
    assert list(found.owners) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert found.removed["too_fast"].fixes == 0


def test_a_receiver_that_is_off_at_rest_still_stops():
    points, times = track(HOME, WORK, 600, (9000, 3000), 30_000, HOME)
    moving = np.r_[True, steps(points) > 30]
    found = cut(log_of((points[moving], times[moving]), at=(8, 47)))
    assert len(found) == 3
    assert_allclose(found.stops["end"] - found.stops["start"], [600, 30_000], atol=40)


def test_a_tunnel_is_no_stop_and_no_gap_unless_it_is_asked_for():
    points, times = track(HOME, (20_000, 0))
    seen = np.abs(points[:, 0] - 10_000) > 3000
    log = log_of((points[seen], times[seen]), at=(8, 47))
    assert (len(cut(log)), len(cut(log, max_gap=timedelta(minutes=9)))) == (1, 2)


def test_a_ferry_is_cut_at_its_terminals_and_not_at_the_piers_between():
    pier, far = (3000, 500), (6000, 0)
    found = cut(
        log_of(track(*[HOME, 150, pier, 150, far, 150, pier, 150] * 4, HOME, tick=30), at=(8, 47))
    )
    assert len(found) == 8
    assert_allclose([steps(trip, True).sum() for trip in found], 6100, rtol=0.05)


@pytest.mark.parametrize("at", [None, (8, 47)])
@pytest.mark.parametrize("last_stop", [5000, 5700])
def test_a_bus_is_not_cut_at_its_last_stop_before_the_terminal(at, last_stop):
    there = [(last_stop, 0), 90, (6000, 0), 200]
    back = [(6000 - last_stop, 0), 90, HOME, 200]
    found = cut(log_of(track(HOME, 200, *(there + back) * 4), at=at))
    assert_allclose([steps(trip[[0, -1]], at)[0] for trip in found], [6000] * 8, rtol=0.04)


@pytest.mark.parametrize(("course", "count"), [((400_000, 20_000), 1), ((200_000, -200_000), 2)])
def test_a_silence_is_no_gap_if_the_mover_holds_its_course(course, count):
    points, times = track(HOME, (200_000, 0), course, tick=60)
    seen = np.abs(times - MARCH - 20_000) > 3600
    log = log_of((points[seen], times[seen]), at=(8, 47))
    assert (len(cut(log)), len(cut(log, max_gap=3600))) == (count, 2)


@pytest.mark.parametrize("start", [0, MARCH])
@pytest.mark.parametrize("side", [60, 240])
def test_a_forklift_stops_for_less_than_a_car_does(start, side):
    lap = [(side, 0), side, (side, side / 2), (20, side / 2), side, (0, side / 2), HOME, side]
    assert (
        len(cut(log_of(track(HOME, *lap * 8, speed=2, tick=1 / 9, noise=0.1, start=start)))) == 24
    )


@pytest.mark.parametrize("at", [None, (8, 47)])
@pytest.mark.parametrize("tick", [300, 3600])
def test_cattle_make_trips_however_slowly_they_walk(at, tick):
    day = [(2000, 500), 30_000, HOME, 40_000]
    found = cut(log_of(track(HOME, 40_000, *day * 10, speed=0.25, tick=tick, noise=15), at=at))
    assert (len(found), found.removed["too_fast"].fixes) == (20, 0)


@pytest.mark.parametrize("echo", ["same time", "same place"])
def test_echoes_hide_neither_the_speed_nor_a_spike(echo):
    points, times = track(*COMMUTE)
    if echo == "same time":
        points, times = points.repeat(3, axis=0), times.repeat(3)
        points += np.random.default_rng(0).normal(0, 2, points.shape)
    else:
        points = points[np.arange(len(points)) // 6 * 6]
    points[np.searchsorted(times, MARCH + 7500)] += 20_000
    found = cut(log_of((points, times)))
    assert (len(found), found.removed["too_fast"].fixes) == (2, 1)


def test_a_tag_that_reports_in_bursts_sees_whole_trips():
    points, times = track(HOME, 50_000, *[(150_000, 0), 40_000, HOME, 50_000] * 2, tick=2)
    burst = times % 1800 < 10
    assert len(cut(log_of((points[burst], times[burst]), at=(8, 47)))) == 4


def test_a_boat_that_swings_at_anchor_makes_one_stop_and_says_why_there_is_no_trip():
    times = np.arange(0, 200_000, 60)
    tide = 3 * np.tanh(4 * np.sin(times / 7000))
    log = log_of((150 * np.column_stack([np.cos(tide), np.sin(tide)]), MARCH + times), at=(8, 47))
    with pytest.warns(UserWarning, match=r"found no trip.*min_length=400.*in stops"):
        found = cut(log)
    assert (len(found), len(found.stops), found.removed["stopped"].paths) == (0, 1, 1)


def test_a_month_parked_does_not_hide_a_trip():
    found = cut(log_of(track(HOME, 1_300_000, WORK, 1_300_000, tick=10), at=(8, 47)))
    assert_allclose(found.lengths, [59], atol=4)


def test_spikes_stale_starts_and_long_glitches_go():
    points, times = track(HOME, (30_000, 0))
    wild = [*range(20), 100, 200, 201, *range(300, 340), 599, 600]
    points[wild] = np.random.default_rng(0).normal((0, 900_000), 5, (len(wild), 2))
    points[400] += (0, 300)
    twice = np.r_[np.arange(len(times)), 50]
    log = log_of((points[twice], times[twice]), at=(8, 47))
    for step in (pk.clean, cut):
        for max_speed in (None, 30):
            kept = step(log, max_speed=max_speed)
            assert_array_equal(kept.times, [np.delete(times, [*wild, 400])])
            assert kept.removed["repeated"] == (1, 0)
    assert pk.clean(log, max_speed=np.inf).removed["too_fast"] == (0, 0)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3)), min_size=1, max_size=40))
@pytest.mark.filterwarnings("ignore:found no trip")
def test_no_step_is_left_above_a_given_speed(fixes):
    places, waits = zip(*fixes, strict=True)
    log = log_of((places, np.cumsum(waits)))
    cut(log)
    for path in [*pk.clean(log, max_speed=4), *cut(log, max_speed=4)]:
        assert (steps(path) <= 4 * np.diff(path.times)).all()


def test_infinity_turns_the_limits_off():
    points, times = track(*COMMUTE)
    times[2000:] += 1e6
    points[50] += 1e6
    off = dict.fromkeys(["max_gap", "min_stop", "max_speed"], np.inf)
    found = cut(log_of((points, times)), **off)
    assert list(found.lengths) == [len(times)]
    assert found.params.items() >= off.items()


def test_min_length_is_the_length_travelled():
    log = log_of(track(HOME, (1000, 0), (1000, 1000), (0, 1000), HOME, noise=0), track(HOME, WORK))
    assert [len(cut(log, min_length=length)) for length in (3990, 4010)] == [2, 1]


def test_paths_with_no_times_are_cleaned_and_never_cut():
    commute, parked = track(*COMMUTE, noise=0)[0], track(HOME, 500)[0]
    commute[1500] = (1e6, 0)
    log = pk.Trajectories([commute, parked, [(0, 0), (10, 0), (20, 0), (1500, 0)]])
    found = cut(log)
    assert (list(found.owners), found.lengths[1], len(found.stops)) == ([0, 2], 4, 0)
    assert found.removed["too_fast"] == (1, 0)
    assert found.params["min_stop"] is None
    for name, value in {"max_gap": 1, "min_stop": 1, "max_speed": 1, "every": "day"}.items():
        with pytest.raises(ValueError, match=f"{name} must be left out for paths with no times"):
            pk.trips(log, **{name: value})


def frame_of(points, times, **columns):
    lon, lat = ((8, 47) + points / DEGREE).T
    return pd.DataFrame({"id": 7, "t": times, "lon": lon, "lat": lat, **columns})


@pytest.mark.parametrize("zone", [None, "UTC", "America/New_York"])
@pytest.mark.parametrize(("every", "unit"), [("day", "D"), ("month", "M"), ("year", "Y")])
def test_periods_follow_the_local_calendar(zone, every, unit):
    times = pd.date_range("1999-12-20", "2001-01-10", freq="h", tz=zone)
    points = np.outer(np.arange(len(times)), [1000, 0])
    found = cut(pk.Trajectories.from_frame(frame_of(points, times)), every=every, min_length=1)
    sizes = np.unique(times.tz_localize(None).to_period(unit).asi8, return_counts=True)[1]
    assert_array_equal(found.lengths, sizes[sizes > 1])


def test_trips_keep_what_the_user_brought():
    points, seconds = track(*COMMUTE)
    times = pd.to_datetime(seconds, unit="s", utc=True).tz_convert("Europe/Zurich")
    found = pk.trips(frame_of(points, times, owner="Ann", kind="van"))
    for each in (found, pickle.loads(pickle.dumps(found))):
        assert {name: list(column) for name, column in each.attributes.items()} == {
            "owner": [7, 7],
            "log_owner": ["Ann", "Ann"],
            "kind": ["van", "van"],
        }
        assert list(each.stops.columns) == ["id", "start", "end", "lon", "lat"]
        assert (list(each.stops["id"]), each.stops["start"][0]) == ([7] * 3, times[0])
        assert repr(each).startswith("<Trips: 2 trips and 3 stops; fixes left out: ")
    assert type(found[:1]) is pk.Trajectories
    assert found.plot().get_title("left") == "2 trips and 3 stops"


def test_paths_with_an_altitude_stop_at_one():
    frame = frame_of(*track(*COMMUTE), alt=400.0)
    found = cut(pk.Trajectories.from_frame(frame, altitude="alt"))
    assert len(found) == 2
    assert_allclose(found.stops.iloc[0, 3:].astype(float), [8, 47, 400], atol=0.01)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("max_gap", 0), ("max_gap", "5min"), ("min_stop", timedelta(-1)), ("min_stop", np.nan)],
        *[("stop_radius", np.inf), ("max_speed", -1), ("min_length", -1), ("every", "week")],
    ],
)
def test_bad_options_are_named(name, value):
    with pytest.raises((ValueError, TypeError), match=f"{name} must be"):
        pk.trips(log_of(track(HOME, WORK)), **{name: value})


def test_an_empty_log_has_no_trips():
    found = pk.trips([])
    assert (len(found), len(found.stops), len(pk.clean([]))) == (0, 0, 0)


@pytest.mark.parametrize("unit", [None, 1, 25])
def test_most_visits_to_a_shop_are_whole_trips_with_no_floor_plan(unit):
    simulated = pk.datasets.supermarket(200)
    log, start = simulated.log, simulated.starts.min()
    times = log.times if unit is None else [(each - start) * unit for each in log.times]
    found = cut(pk.Trajectories(list(map(np.asarray, log)), times=times))
    spans = np.array([each[[0, -1]] for each in found.times])
    spans = spans if unit is None else spans / unit + start
    holds = (log.ids[found.owners, None] == simulated.tags) & (
        (spans[:, :1] < simulated.starts + 30) & (spans[:, 1:] > simulated.ends - 30)
    )
    assert np.mean(holds.sum(axis=1) == 1) > 0.7


def test_days_in_town_between_two_small_jumps_are_no_glitch():
    away = [HOME, (50_000, 0), HOME]
    points, times = track(*away, *[(300, 0), 3000, HOME, 3000] * 5, *away)
    points[2000:-2000] += (0, 900)
    assert len(pk.clean(log_of((points, times), at=(8, 47))).points) == len(points)


def test_no_moored_boat_makes_a_trip(real_data):
    log = pk.read(real_data / "logs" / "new-york-ais.csv.gz")
    found = cut(log)
    assert 60 <= len(set(found.owners)) <= 82
    assert min(steps(np.asarray(trip), True).sum() for trip in found) > 300


def test_a_bird_makes_migrations(real_data):
    found = cut(pk.read(real_data / "logs" / "osprey.csv.gz"))
    assert np.median([steps(np.asarray(trip)[[0, -1]], True) for trip in found]) > 4e6


@pytest.mark.parametrize("max_speed", [None, 500])
def test_a_long_glitch_of_a_flight_goes(real_data, max_speed):
    file = real_data / "logs" / "dublin-arrivals.txt.gz"
    rows = pd.read_csv(file, sep=" ", usecols=[0, 2, 3, 4], names=["id", "t", "lat", "lon"])
    found = cut(pk.Trajectories.from_frame(rows), max_speed=max_speed)
    # The last aircraft flies out and, hours later, back.
    assert list(found.owners) == [*range(24), 23]
    assert np.ptp(found.points[:, 0]) < 2.5


@pytest.mark.parametrize("name", ["porto-taxi", "sf-taxi", "edinburgh-forum"])
def test_paths_that_are_trips_mostly_stay_whole(real_data, name):
    log = pk.read(real_data / "trajectories" / f"{name}.csv.gz")
    assert np.mean(np.bincount(cut(log).owners) == 1) > 0.9


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_the_command_writes_trips_that_read_back(command, tmp_path, ending):
    points, seconds = track(*COMMUTE)
    log, out, stops = (tmp_path / name for name in ("log.csv", f"trips.{ending}", "stops.csv"))
    frame_of(points, pd.to_datetime(seconds, unit="s"), kind="van").to_csv(log, index=False)
    limits = ["--min-stop", "10min", "--min-length", "2km", "--max-speed", "180km/h"]
    status, _, said = command("trips", log, "--out", out, "--stops", stops, *limits)
    assert status == 0
    assert "2 trips and 3 stops; fixes left out: " in said
    assert "--min-stop 10min --stop-radius 100m --max-speed 50m/s --min-length 2km" in said
    expected = pk.trips(pk.read(log), min_stop=600, min_length=2000, max_speed=50)
    found = pk.read(out)
    assert list(found.ids) == ["7/1", "7/2"]
    assert_array_equal(found.points, expected.points)
    assert_array_equal(np.concatenate(found.times), np.concatenate(expected.times))
    assert len(pd.read_csv(stops)) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--min-stop", "5m"], "'5m' is not a number, alone or with one of s, min, h, d"),
        (["--stop-radius", "-2km"], "stop_radius must be"),
        (["--stops", "log.csv"], "input"),
    ],
)
def test_a_mistake_in_the_command_is_one_line(command, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    frame_of(*track(HOME, WORK)).to_csv("log.csv", index=False)
    status, output, said = command("trips", "log.csv", *options)
    assert (status, output, said.count("\n")) == (2, "", 1)
    assert message in said
