"""250 million fixes from daily Parquet files to routes, under a cap of 2 GB.

It needs Linux and 17 GB under TMPDIR. `python benches/peers/bench_large_logs.py DAYS` runs it on
fewer days, of 5 million fixes each.
"""

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import duration
from pathkin._scratch import temporary_folder

SHIPS, FIXES_A_DAY, DAYS = 5_000, 1_000, 50
PORTS, LANES = 80, 400
CAP = 2 * 10**9
# In degrees: about 10 m, and about 5 m a second.
NOISE, SPEED = 1e-4, 5e-5
DETOURS = 0.05
OUTPUTS = {
    "--out": "trips.csv",
    "--summary": "routes.parquet",
    "--map": "map.html",
    "--plot": "routes.png",
}

# A cap on address space is stricter than a container's, which is on resident memory.
CAPPED = f"""
import re, resource
resource.setrlimit(resource.RLIMIT_AS, ({CAP}, {CAP}))
from pathkin.cli import main
main()
print(1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
"""


def run(days: int = DAYS) -> None:
    print("\n### From daily Parquet files to routes (floor: 250 million fixes under 2 GB)\n")
    print("| Fixes | Cap | Time | Million fixes/s | Peak memory | Result |")
    print("|--:|---|--:|--:|--:|---|")
    with temporary_folder() as name:
        write_days(folder := Path(name, "ais"), days)
        measure(folder, days * SHIPS * FIXES_A_DAY)


def write_days(folder: Path, days: int) -> None:
    """Ships that shuttle along lanes between ports, and now and then stray far from them.

    Rows are in time order with the ships interleaved, and voyages run on past midnight.
    """
    random = np.random.default_rng(0)
    ports = random.uniform(0, 3, PORTS) + 1j * random.uniform(0, 3, PORTS)
    homes = random.integers(PORTS, size=LANES)
    nearest = np.argsort(abs(ports[homes, None] - ports), axis=1)
    aways = nearest[np.arange(LANES), random.integers(2, 14, LANES)]
    shares = 1 / np.arange(10, LANES + 10)
    lanes = random.choice(LANES, SHIPS, p=shares / shares.sum())
    start, course = ports[homes][lanes], (ports[aways] - ports[homes])[lanes]
    bends = random.normal(0, 0.08, (2, LANES))[:, lanes].astype(np.float32)
    sailing = abs(course) / SPEED * random.uniform(0.8, 1.25, SHIPS)
    period = sailing + random.uniform(3600, 7200, SHIPS)
    phase, lag = random.uniform(0, 2, SHIPS), np.sort(random.uniform(0, 1, SHIPS))
    strays = random.normal(0, np.where(random.random((SHIPS, 1024)) < DETOURS, 0.3, 0.005))
    ships = np.tile(random.choice(10**8, SHIPS, replace=False) + 3 * 10**8, FIXES_A_DAY)
    kinds = np.tile(random.choice([30, 52, 60, 70, 80], SHIPS), FIXES_A_DAY)

    def write_day(day: int) -> None:
        seconds = (86_400 * (day + (np.arange(FIXES_A_DAY)[:, None] + lag) / FIXES_A_DAY)).round()
        elapsed, voyage = np.modf(seconds / period + phase)
        voyage = voyage.astype(np.intp)
        along = (elapsed * (period / sailing)).clip(max=1).astype(np.float32)
        along = np.where(voyage & 1, 1 - along, along)
        bulge = bends[0] + strays[np.arange(SHIPS), voyage & 1023]
        aside = bulge * np.sin(np.pi * along) + bends[1] * np.sin(2 * np.pi * along)
        places = (start + course * (along + 1j * aside)).ravel()
        noise = (
            (np.random.default_rng(day + 1).random((2, len(places)), np.float32) - 0.5) * 2 * NOISE
        )
        columns = {
            "MMSI": ships,
            "BaseDateTime": np.datetime64("2025-01-01", "s") + seconds.ravel().astype("m8[s]"),
            "LON": (places.real + noise[0] + 23).round(5),
            "LAT": (places.imag + noise[1] + 36).round(5),
            "VesselType": kinds,
        }
        file = folder / f"{np.datetime64('2025-01-01') + np.timedelta64(day, 'D')}.parquet"
        pq.write_table(pa.table(columns), file, use_dictionary=["MMSI", "VesselType"])

    folder.mkdir()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write_day, range(days)))


def measure(folder: Path, fixes: int) -> None:
    command = [sys.executable, "-c", CAPPED, "routes", str(folder)]
    for option, name in OUTPUTS.items():
        command += [option, str(folder.with_name(name))]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    assert done.returncode == 0, done.stderr
    (result,) = re.findall(r"[\d,]+ routes carry \d+% of [\d,]+ trips", done.stderr)
    cells = f"{duration(seconds)} | {fixes / seconds / 1e6:.1f} | {int(done.stdout) / 1e6:.0f} MB"
    print(f"| {fixes:,} | `ulimit -v`, {CAP / 1e9:.0f} GB | {cells} | {result} |", flush=True)


if __name__ == "__main__":
    run(*map(int, sys.argv[1:]))
