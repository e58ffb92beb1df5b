import os
import signal
from pathlib import Path

import numpy as np
import pathkin as pk
import pytest
from hypothesis import settings
from pathkin.cli import main
from simulated_log import write_log

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the tests of it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

REAL_DATA = Path(os.environ.get("PATHKIN_DATA", Path(__file__).parents[3] / "shared" / "data"))


def pytest_addoption(parser):
    parser.addoption("--redraw", action="store_true", help="replace the tutorials' pictures")
    parser.addoption("--mutations", type=int, default=6, help="damaged copies of each format")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A test on real data may skip in a bare clone, but not while the data is there."""
    report = yield
    has_data = "real_data" in item.fixturenames and REAL_DATA.is_dir()
    if has_data and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"The real data is at {REAL_DATA}. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the project does not ship."""
    if not REAL_DATA.is_dir():
        assert "PATHKIN_DATA" not in os.environ, f"PATHKIN_DATA is {REAL_DATA}, which is no folder"
        pytest.skip(f"no real data at {REAL_DATA}; set PATHKIN_DATA")
    return REAL_DATA


@pytest.fixture(scope="session")
def demo_log(tmp_path_factory):
    """The simulated raw log that `make demo` writes."""
    write_log(path := tmp_path_factory.mktemp("demo") / "log.csv")
    return path


@pytest.fixture(params=pk.simd_levels())
def each_simd_level(request, monkeypatch):
    monkeypatch.setenv("PATHKIN_SIMD", request.param)


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes to a temporary file, and gives its path."""

    def write(text, name="trips.csv"):
        data = text if isinstance(text, bytes) else text.encode()
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.fixture
def command(capsys):
    """Runs the command line; gives its exit status, standard output and standard error."""

    def run(*args):
        try:
            main([str(arg) for arg in args])
            status = 0
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def walks():
    """Makes seeded random walks of 1 to 24 points, which start all over a square."""

    def make(count):
        rng = np.random.default_rng(count)
        steps = (rng.normal(size=(rng.integers(1, 25), 2)) for _ in range(count))
        return pk.Trajectories([rng.uniform(0, 50, 2) + each.cumsum(axis=0) for each in steps])

    return make


@pytest.fixture(params=["csv", "parquet", "json", "frame"])
def read(request, tmp_path):
    """Reads columns by way of each kind of table."""

    def write_and_read(columns, **options):
        import polars as pl

        frame, file = pl.DataFrame(columns, strict=False), tmp_path / f"a.{request.param}"
        if request.param == "frame":
            return pk.Trajectories.from_frame(frame, **options)
        getattr(frame, f"write_{request.param}")(file)
        return pk.read(file, **options)

    return write_and_read
