"""Write the made-up raw data of one of the tutorials into the current folder.

Usage: python examples/simulate.py {ships,commutes,birds,shop,survey}
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pathkin as pk
from numpy.random import Generator
from numpy.typing import ArrayLike
from simulated_log import CENTRE, METRES_A_DEGREE, Town

MINUTE, HOUR, DAY = 60, 3600, 86_400


class Mover:
    """Gathers the fixes of one track, as rows of seconds, x and y."""

    def __init__(self, start: float, place: ArrayLike, interval: float) -> None:
        self.interval = interval
        self.fixes = np.array([[start, *np.asarray(place)]])

    @property
    def now(self) -> float:
        return self.fixes[-1, 0]

    def go(self, corners: ArrayLike, speed: float) -> None:
        corners = np.vstack([self.fixes[-1, 1:], corners])
        arrivals = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()] / speed
        times = np.arange(0, arrivals[-1], self.interval) + self.interval
        places = [np.interp(times, arrivals, axis) for axis in corners.T]
        self.fixes = np.vstack([self.fixes, np.column_stack([self.now + times, *places])])

    def wait(self, seconds: float, *, interval: float) -> None:
        steps = np.r_[np.arange(interval, seconds, interval), seconds]
        self.fixes = np.vstack([self.fixes, self.fixes[-1] + np.outer(steps, [1, 0, 0])])

    def log(self, first_day: str, noise: float, random: Generator) -> tuple[np.ndarray, np.ndarray]:
        """The dates and places that a receiver reports. It jitters, spikes and misses fixes."""
        fixes = self.fixes[random.random(len(self.fixes)) > 0.03]
        errors = np.where(random.random((len(fixes), 1)) < 0.001, 1000 * noise, noise)
        dates = np.datetime64(first_day, "s") + fixes[:, 0].astype("timedelta64[s]")
        return dates, random.normal(fixes[:, 1:], errors)


def write(name: str, lines: Iterable[str]) -> str:
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return name


def vessels(random: Generator) -> Iterator[tuple[str, Mover]]:
    """Three days in an estuary, in metres. Ships come in from the east, along one channel."""
    channel = [(19_000, -2000), (13_000, 0), (7000, 300), (3000, 1500)]
    lanes = {
        "Cargo": [*channel, (-1000, 4500), (-3500, 9000)],
        "Tanker": [*channel, (-1500, 500), (-5000, -3500)],
    }
    for kind in ["Cargo"] * 16 + ["Tanker"] * 8:
        *lane, berth = random.normal(lanes[kind], 90)
        speed = random.normal(6.5 if kind == "Cargo" else 5, 0.4)
        ship = Mover(random.uniform(0, 2.3 * DAY), lane[0], MINUTE)
        ship.go([*lane, berth], speed)
        ship.wait(random.uniform(6, 12) * HOUR, interval=6 * MINUTE)
        ship.go(np.add(lane[::-1], (0, -300)), speed)
        yield kind, ship

    piers, ferry = [(8500, 4500), (10_500, -4500)], Mover(6 * HOUR, (10_500, -4500), MINUTE)
    for crossing in range(30):
        ferry.go([random.normal((9500, 0), 120), piers[crossing % 2]], random.uniform(5, 6))
        ferry.wait(11 * HOUR if crossing % 10 == 9 else HOUR, interval=6 * MINUTE)
    yield "Passenger", ferry

    for _ in range(2):
        boat = Mover(random.uniform(3, 9) * HOUR, harbour := (4000, -5500), MINUTE)
        for _ in range(3):
            grounds = random.uniform((6000, -7000), (18_000, 8000))
            boat.go([*grounds + random.normal(0, 900, (6, 2)).cumsum(axis=0), harbour], 3.5)
            boat.wait(20 * HOUR, interval=6 * MINUTE)
        yield "Fishing", boat


def ships(random: Generator) -> str:
    lines = ["MMSI,BaseDateTime,LON,LAT,VesselType"]
    for mmsi, (kind, vessel) in enumerate(vessels(random), 999_000_001):
        dates, metres = vessel.log("2025-06-02", 8, random)
        fixes = zip(dates, (-20, 50) + metres / METRES_A_DEGREE, strict=True)
        lines += [f"{mmsi},{date},{lon:.5f},{lat:.5f},{kind}" for date, (lon, lat) in fixes]
    return write("ais.csv", lines)


def commutes(random: Generator) -> str:
    """Eight weeks of one person's phone. The way to work is slowest at eight o'clock."""
    town = Town(random)
    places = [(-3300, -2300), (3300, 1900), (2400, -2300), (-2000, 2400)]
    home, work, gym, market = map(town.nearest, places)
    person = Mover(0, town.crossings[home], 15)

    def leave(day: int, hour: float, start: int, end: int, speed: float) -> None:
        person.wait(day * DAY + hour * HOUR - person.now, interval=20 * MINUTE)
        person.go([*town.drive(start, end, 5), town.crossings[end]], random.normal(speed, 0.3))

    for day in range(56):
        if day % 7 < 5:
            hour = random.uniform(7, 9.3)
            leave(day, hour, home, work, 8.5 - 3.5 * np.exp(-(((hour - 8) / 0.5) ** 2)))
            call = gym if day % 7 in (1, 3) else home
            leave(day, random.normal(17, 0.4), work, call, 7)
        else:
            call = market if day % 7 == 5 else random.integers(len(town.crossings))
            leave(day, random.normal(11, 1), home, call, 8)
        if call != home:
            leave(day, random.normal(19.5, 0.3), call, home, 8)

    # The town's midnight, in UTC.
    dates, metres = person.log("2025-01-05T23:00", 6, random)
    fixes = zip(dates, CENTRE + metres / METRES_A_DEGREE, strict=True)
    points = [
        f'<trkpt lat="{lat:.6f}" lon="{lon:.6f}"><time>{date}Z</time></trkpt>'
        for date, (lon, lat) in fixes
    ]
    start = '<gpx version="1.1" creator="pathkin" xmlns="http://www.topografix.com/GPX/1/1">'
    return write("phone.gpx", [start, "<trk><trkseg>", *points, "</trkseg></trk></gpx>"])


def birds(random: Generator) -> str:
    """A year of tagged birds, in degrees. Each flyway has one place where many of them rest."""
    flyways = [
        [(14, 58), (7, 50), (-1, 44), (-6, 36), (-12, 25), (-15, 13)],
        [(17, 59), (20, 52), (28, 44), (35, 36), (33, 24), (31, 10)],
    ]
    lines = ["timestamp,location-long,location-lat,individual-local-identifier"]
    for number in range(18):
        flyway = np.array(flyways[number % 3 // 2])
        way = random.normal(flyway, [[1], [0.8], [0.3], [0.5], [1], [1.2]])
        bird = Mover(0, way[0], 6 * HOUR)
        bird.wait(random.normal(60, 8) * DAY, interval=DAY)
        for corners, rests, stay in [(way[1:], True, 170), (way[-2::-1], False, 60)]:
            for corner in corners:
                halfway = random.normal((bird.fixes[-1, 1:] + corner) / 2, 0.5)
                bird.go([halfway, corner], random.uniform(1.8, 2.8) / DAY)
                if rests and (corner == way[2]).all():
                    bird.wait(random.uniform(3, 7) * DAY, interval=6 * HOUR)
            bird.wait(random.normal(stay, 8) * DAY, interval=DAY)
        fixes = zip(*bird.log("2024-07-01", 0.01, random), strict=True)
        lines += [f"{date},{lon:.3f},{lat:.3f},bird-{number + 1}" for date, (lon, lat) in fixes]
    return write("birds.csv", lines)


def shop(_: Generator) -> str:
    log, plan = pk.datasets.supermarket(200).save(".")
    return f"{log} and {plan}"


def survey(random: Generator) -> str:
    """Two tiles of hills, trees and houses, in metres. Two flight lines overlap in the middle."""
    x = random.uniform(0, 240, 60_000)
    y = np.r_[random.uniform(0, 110, 30_000), random.uniform(70, 180, 30_000)]
    ground = 100 + 4 * np.sin(x / 45) * np.cos(y / 35) + 0.03 * y
    z, classes = ground.copy(), np.full(len(x), 2)
    for east, north, radius in random.uniform((130, 5, 3), (235, 175, 7), (60, 3)):
        crown = 1 - (np.hypot(x - east, y - north) / radius) ** 2
        hit = (crown > 0) & (random.random(len(x)) < 0.7)
        z[hit], classes[hit] = ground[hit] + radius * (1.5 + crown[hit]), 5
    for east, north in np.mgrid[20:110:32, 25:160:42].reshape(2, -1).T:
        roof = (abs(x - east) < 10) & (abs(y - north) < 7)
        z[roof], classes[roof] = ground[roof].max() + 9 - 0.5 * abs(y[roof] - north), 6
    points = np.column_stack([x + 500_000, y + 5_400_000, random.normal(z, 0.03), classes])

    Path("survey").mkdir(exist_ok=True)
    with TemporaryDirectory() as folder:
        table = Path(folder, "tile.csv")
        for name, tile in [("west", points[x < 120]), ("east", points[x >= 120])]:
            np.savetxt(table, tile, "%.2f", ",", header="x,y,z,classification", comments="")
            # So small a spacing keeps every point, which makes this a conversion to LAZ.
            pk.cluster_stream(table, spacing=0.001).levels[0].save(f"survey/{name}.laz")
    return "survey/east.laz and survey/west.laz"


if __name__ == "__main__":
    makers = {make.__name__: make for make in (ships, commutes, birds, shop, survey)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=makers)
    print("wrote", makers[parser.parse_args().kind](np.random.default_rng(0)))
