"""Under a cap on memory, too large a job is refused with its cause, and the process lives on."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows its limits")

# Each needs from 2 GB up, and most would fit in a large machine.
TOO_LARGE = {
    "pk.pdist(many, 'dtw')": "float32",
    "pk.cdist(many, many, 'dtw')": "float32",
    "pk.linkage(many, 'dtw')": "fewer items",
    "pk.agglomerative(many, 'dtw', k=2)": "fewer items",
    "pk.kmedoids(many, 'dtw', k=2, sample_size=10**6)": "sample_size",
    "pk.choose_k(many, 'dtw', sample_size=10**6)": "sample_size",
    "pk.choose_k(many, 'dtw', ks=range(2, 10**12))": "candidates",
    "pk.knn(many, many, 'dtw', k=10_000)": "lower k",
    "pk.neighbor_graph(many, 'dtw', k=10_000)": "lower k",
    "pk.resample(many, 10_000)": "fewer points",
    "pk.resample(many[:1], 10**8)": "fewer points",
    "pk.percentile_paths(many, points=2**62)": "fewer points",
    "pk.Trajectories([long[0].view(np.ndarray)] * 10_000)": "fewer paths",
    "pk.Trajectories(np.broadcast_to(0.0, (10**4, 10**4, 3)))": "fewer paths",
    "long[[0] * 10_000]": "fewer paths",
    "pk.pdist(['a' * 10**6] * 1000, 'edit')": "fewer",
    "pk.pdist(many, 'dtw', threads=10**6)": "1024",
    "pk.datasets.supermarket(10**6)": "visits",
    "pk.retail.occupancy(pk.datasets.supermarket(3, styles=1).log, cell=1e-4)": "cell",
    "pk.cluster_stream(many.points, block_size=10**9)": "block_size",
}
PROGRAM = """
import json, resource, sys
import numpy as np, pathkin as pk

many = pk.Trajectories(np.arange(30_000.0).reshape(-1, 1, 1))
long = pk.Trajectories([np.zeros(50_000)])
pk.neighbor_graph(many[:2000], "dtw", k=1), pk.retail, pk.datasets
used = next(int(line.split()[1]) for line in open("/proc/self/status") if "VmSize" in line)
resource.setrlimit(resource.RLIMIT_AS, (used * 1024 + 10**9,) * 2)
for call in sys.argv[1:]:
    try:
        print(json.dumps([call, repr(eval(call))]), flush=True)
    except (MemoryError, ValueError) as error:
        print(json.dumps([call, f"refused: {error}"]), flush=True)
"""


@pytest.fixture(scope="module")
def outcomes():
    run = subprocess.run([sys.executable, "-c", PROGRAM, *TOO_LARGE], stdout=subprocess.PIPE)
    return dict(map(json.loads, run.stdout.splitlines()))


@pytest.mark.parametrize(("call", "cause"), TOO_LARGE.items())
def test_it_is_refused_with_the_way_out(outcomes, call, cause):
    assert outcomes[call].startswith("refused")
    assert cause in outcomes[call]


# Each is tried with ever more room, so it first runs with little more than it asks for.
ANY_SIZE = [
    *(f"pk.cdist(part, T, {name!r})" for name in ("dtw", "hausdorff", "sspd", "frechet")),
    "pk.cdist(part, T, pk.TWED(0.1, 1))",
    "pk.align(part[0], T[0], 'dtw')",
    "pk.knn(part, T, 'dtw', k=2)",
    "pk.VPTree(T if len(T) > 2 else part, 'discrete_frechet')",
    "pk.resample(T, 3)",
    "pk.symbolize(T, cell=50)",
    "pk.trips(T)",
    "pk.clean(T)",
    "pk.find(part, T)",
    "pk.passing(part, T, within=3)",
    "pk.routes(T, radius=1)",
    "pk.traclus(T, eps=0.1, min_lines=3)",
    "pk.retail.extract_visits(T)",
    "pk.facility_location(T.points)",
]
SQUEEZE = """
import os, resource, sys
import numpy as np, pathkin as pk, pathkin.retail

def walks(count, points):
    random = np.random.default_rng(0)
    steps = random.normal(size=(count, points, 2)) + random.normal(size=(count, 1, 2))
    degrees = (steps.cumsum(1) + random.uniform(0, 3000, (count, 1, 2))) * 1e-5
    times = np.tile(np.arange(points) * 10.0, (count, 1))
    return pk.Trajectories(degrees, times=times, geographic=True)

part, T = walks(1, 4), walks(*map(int, sys.argv[1:3]))
for call in sys.argv[3:]:
    if os.fork() == 0:
        pk.trips(part)
        used = next(int(line.split()[1]) for line in open("/proc/self/status") if "VmSize" in line)
        for refusals in range(60):
            resource.setrlimit(resource.RLIMIT_AS, (used * 1024 + int(1e6 * 1.15**refusals), -1))
            try:
                eval(call)
            except MemoryError:
                continue
            print(call, "was refused" if refusals else "ran at once", flush=True)
            break
        os._exit(0)
    os.wait()
"""


@pytest.mark.parametrize("shape", [(30_000, 2), (2, 70_000)])
def test_with_any_room_a_call_runs_or_is_refused_and_never_aborts(shape):
    command = [sys.executable, "-Wignore", "-c", SQUEEZE, *map(str, shape), *ANY_SIZE]
    # With one arena, no thread has address space of its own to fall back on.
    settings = os.environ | {"MALLOC_ARENA_MAX": "1"}
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=settings)
    assert run.stdout.splitlines() == [f"{call} was refused" for call in ANY_SIZE]
