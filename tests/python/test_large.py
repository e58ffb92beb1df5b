"""What happens past the full matrix."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pathkin as pk
import pytest
from numpy.testing import assert_allclose, assert_array_equal

PAST_THE_LIMIT = 10_050
on_linux = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs /proc")


def routes(count, k=8, points=6, seed=0):
    random = np.random.default_rng(seed)
    centers = random.normal(scale=30, size=(k, points, 2))
    return pk.Trajectories(centers[np.arange(count) % k] + random.normal(size=(count, points, 2)))


def dots(count, seed=0):
    return pk.Trajectories(np.random.default_rng(seed).normal(size=(count, 1, 3)))


def growth_in_memory(code, *args):
    """How many megabytes `code` adds to the peak of a process that has 12,000 `paths`."""
    script = f"""
import re, sys, numpy as np, pathkin as pk
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
paths = pk.Trajectories(np.random.default_rng(0).normal(size=(12_000, 1, 3)))
before = peak()
{code}
print((peak() - before) / 1000)
"""
    return float(subprocess.check_output([sys.executable, "-c", script, *args]))


@pytest.mark.parametrize("measure", ["dtw", "discrete_frechet", "euclidean"])
def test_sampled_kmedoids_assigns_exactly_and_costs_little_more(measure):
    paths = routes(1500, k=20)
    found = pk.kmedoids(paths, measure, k=12, sample_size=300, threads=1)
    to_medoids = pk.cdist(paths, paths[found.medoids], measure)
    assert_array_equal(found.labels, to_medoids.argmin(axis=1))
    assert_array_equal(found.distances, to_medoids.min(axis=1))
    assert "a sample of 300" in repr(found)
    full = pk.kmedoids(paths, measure, k=12)
    assert (found.sampled, full.sampled) == (True, False)
    assert found.cost <= 1.03 * full.cost
    again = pk.kmedoids(paths, measure, k=12, sample_size=300, threads=3)
    assert_array_equal(again.medoids, found.medoids)


def test_a_sample_does_not_miss_a_few_far_items():
    points = np.random.default_rng(0).normal(size=(20_000, 1, 2))
    points[[5, 7000, 19_000]] += 1e5
    found = pk.kmedoids(points, "euclidean", k=3, sample_size=200)
    assert sorted(found.sizes)[0] == 3


def test_sampling_copies_and_words():
    assert pk.kmedoids(["a"] * 50, "edit", k=4, sample_size=4).sizes.min() == 1
    found = pk.kmedoids(["north", "south", "east"] * 40, "edit", k=3, sample_size=20)
    assert (found.cost, found.sizes.tolist()) == (0, [40, 40, 40])
    with pytest.raises(ValueError, match="sample_size must be at least k, 4"):
        pk.kmedoids(["a"] * 50, "edit", k=4, sample_size=3)


def test_k_is_chosen_on_a_sample():
    paths, steps = routes(2000), []
    found = pk.cluster(paths, sample_size=400, progress=lambda *step: steps.append(step))
    assert (found.k, found.sample_size, found.sizes.tolist()) == (8, 400, [250] * 8)
    assert steps[-1][0] == steps[-1][1]
    assert pk.choose_k(paths, "dtw", sample_size=400, seed=1).scores == (
        pk.choose_k(paths, "dtw", sample_size=400, seed=2).scores
    )


def test_the_command_says_that_it_sampled(command, tmp_path):
    routes(200).to_frame(backend="pandas").to_csv(tmp_path / "trips.csv", index=False)
    status, out, err = command("cluster", tmp_path / "trips.csv", "-k", 8, "--sample-size", 50)
    assert (status, out.count("\n")) == (0, 201)
    assert "searched on a sample of 50" in err


@pytest.fixture(scope="module")
def many():
    paths = dots(PAST_THE_LIMIT)
    return paths, pk.pdist(paths, "euclidean")


@pytest.mark.parametrize("method", ["single", "average", "centroid"])
def test_large_linkage_equals_that_of_the_matrix(many, method):
    paths, matrix = many
    found = pk.agglomerative(paths, "euclidean", k=40, method=method)
    exact = pk.agglomerative(matrix, "precomputed", k=40, method=method)
    assert_array_equal(found.linkage, exact.linkage)
    assert_array_equal(found.medoids, exact.medoids)


def test_large_linkage_in_float32(many):
    paths, matrix = many
    found = pk.linkage(paths, "euclidean", method="ward", dtype="float32")
    assert_allclose(found[:, 2], pk.linkage(matrix, "precomputed", method="ward")[:, 2], rtol=1e-4)


def test_a_height_too_large_for_float32_is_an_error():
    points = np.arange(PAST_THE_LIMIT)[:, None, None] * 1e34
    with pytest.raises(ValueError, match="too large for float32"):
        pk.linkage(points, "euclidean", method="ward", dtype="float32")


def test_large_single_linkage_among_ties():
    points = np.random.default_rng(0).integers(0, 9000, PAST_THE_LIMIT)
    found = pk.agglomerative(points[:, None, None], "euclidean", threshold=2, method="single")
    gaps = np.diff(np.sort(points))
    assert_array_equal(found.linkage[:, 2], np.sort(gaps))
    assert_array_equal(np.diff(found.labels[points.argsort()]) != 0, gaps > 2)


def test_a_mapped_matrix_is_read_as_it_is(tmp_path):
    mapped = pk.pdist(dots(300), "euclidean", dtype="float32", out=tmp_path / "d.npy")
    copy = mapped.astype(np.float64)
    assert_array_equal(pk.linkage(mapped, "precomputed"), pk.linkage(copy, "precomputed"))
    assert_array_equal(copy, mapped)


@on_linux
@pytest.mark.parametrize(
    ("code", "most"),
    [
        ("pk.linkage(paths, 'euclidean', method='single')", 40),
        ("pk.linkage(paths, 'euclidean', dtype='float32')", 288 + 130),
        ("pk.pdist(paths, 'euclidean', dtype='float32', out=sys.argv[1])", 60),
    ],
)
def test_memory_is_bounded(code, most, tmp_path):
    assert growth_in_memory(code, tmp_path / "d.npy") < most
    (tmp_path / "d.npy").unlink(missing_ok=True)


def test_what_cannot_fit_is_refused_with_the_way_out(tmp_path):
    paths = pk.Trajectories(np.zeros((10, 1, 1)))[np.zeros(3_000_000, int)]
    with pytest.raises(MemoryError, match=r"36\.0 TB.*single linkage"):
        pk.linkage(paths, "dtw")
    with pytest.raises(MemoryError, match=r"36\.0 TB.*sample_size"):
        pk.kmedoids(paths, "dtw", k=2, sample_size=len(paths))
    # A pilot search, or the choice of k, would fit, and must not be begun.
    for options in ({"k": 2, "sample_size": 10**6}, {"method": "average"}):
        with pytest.raises(MemoryError, match=r"among [13]000000 items"):
            pk.cluster(paths, points=None, progress=lambda *_: 1 / 0, **options)
    with pytest.raises(OSError, match=r"no room for an array of 36\.0 TB"):
        pk.pdist(paths, "dtw", out=tmp_path / "d.npy")
    assert not list(tmp_path.iterdir())


def long_paths(count):
    """Long paths make the pieces small, and the lock-step distance leaves them quick."""
    return pk.Trajectories(np.random.default_rng(count).normal(size=(count, 900, 1)))


@pytest.mark.parametrize(
    ("rows", "columns"), [(300, None), (250, 330), (700, 40), (3, 5000), (0, 4)]
)
def test_pieces_land_in_their_places(rows, columns, tmp_path):
    function = pk.pdist if columns is None else pk.cdist
    collections = [long_paths(count) for count in (rows, columns) if count is not None]
    stored = function(*collections, "euclidean", out=tmp_path / "d.npy")
    assert_array_equal(stored, function(*collections, "euclidean"))
    assert [path.name for path in tmp_path.iterdir()] == ["d.npy"]


SLOW = long_paths(500)
BANDED = pk.DTW(window=10)


def interrupt(out):
    """Stops a run once it is 40% done, and gives the file that it leaves."""

    def stop(done, total):
        if done > 0.4 * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pk.pdist(SLOW, BANDED, out=out, threads=1, progress=stop)
    return out.with_name("d.npy.pathkin-partial")


def mark_the_first_value(draft):
    with draft.open("r+b") as file:
        file.seek(128)
        file.write(np.float64(-7).tobytes())


def test_an_interrupted_matrix_is_continued(slow_matrix, tmp_path):
    out = tmp_path / "d.npy"
    out.write_text("earlier")
    draft = interrupt(out)
    assert out.read_text() == "earlier"
    with pytest.raises(ValueError, match="pickled"):
        np.load(draft)
    mark_the_first_value(draft)
    stored = pk.pdist(SLOW, BANDED, out=out)
    assert stored[0] == -7
    assert_array_equal(stored[1:], slow_matrix[1:])
    assert not draft.exists()


@pytest.mark.parametrize(
    ("paths", "measure"), [(SLOW[::-1], BANDED), (SLOW, pk.DTW(window=9))], ids=["data", "measure"]
)
def test_other_work_is_not_continued(paths, measure, tmp_path):
    interrupt(tmp_path / "d.npy")
    stored = pk.pdist(paths, measure, out=tmp_path / "d.npy")
    assert_array_equal(stored[:499], pk.cdist(paths[:1], paths[1:], measure)[0])


def test_a_matrix_never_mixes_precisions(tmp_path):
    interrupt(tmp_path / "d.npy")
    stored = pk.pdist(SLOW, BANDED, precision="single", out=tmp_path / "d.npy")
    assert_array_equal(stored[:499], pk.cdist(SLOW[:1], SLOW[1:], BANDED, precision="single")[0])


@pytest.fixture(scope="module")
def sound_draft(tmp_path_factory):
    return interrupt(tmp_path_factory.mktemp("draft") / "d.npy").read_bytes()


@pytest.fixture(scope="module")
def slow_matrix():
    return pk.pdist(SLOW, BANDED)


DAMAGE = {
    "count": lambda draft: draft[:-16] + bytes([draft[-16] + 1]) + draft[-15:],
    "header": lambda draft: draft.replace(b"<f8", b">f8", 1),
    "length": lambda draft: draft[:200] + draft[-16:],
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_draft_is_begun_anew(damage, sound_draft, slow_matrix, tmp_path):
    (tmp_path / "d.npy.pathkin-partial").write_bytes(damage(sound_draft))
    assert_array_equal(pk.pdist(SLOW, BANDED, out=tmp_path / "d.npy"), slow_matrix)


@on_linux
def test_a_matrix_harms_no_protected_or_linked_file(tmp_path):
    out, other = tmp_path / "d.npy", tmp_path / "other.npy"
    other.write_text("earlier")
    out.with_name("d.npy.pathkin-partial").symlink_to(other)
    with pytest.raises(OSError, match="in the way"):
        pk.pdist(dots(9), "dtw", out=out)
    other.chmod(0o444)
    with pytest.raises(PermissionError):
        pk.pdist(dots(9), "dtw", out=other)
    assert other.read_text() == "earlier"


def test_two_runs_cannot_write_one_file(tmp_path):
    def intrude(done, total):
        if 0 < done < total:
            pk.pdist(SLOW[:3], BANDED, out=tmp_path / "d.npy")

    with pytest.raises(OSError, match="another run"):
        pk.pdist(SLOW, BANDED, out=tmp_path / "d.npy", threads=1, progress=intrude)
