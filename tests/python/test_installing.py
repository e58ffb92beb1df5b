"""What importing pathkin loads, and what it says when an extra is missing."""

import subprocess
import sys

import pathkin as pk
import pytest


def test_importing_loads_only_what_every_use_needs():
    script = (
        "import sys, numpy; before = set(sys.modules)\n"
        "import pathkin; print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {name.split(".")[0] for name in loaded} - sys.stdlib_module_names == {"numpy", "pathkin"}
    later = (
        "pathkin.retail",
        "pathkin.datasets",
        "pathkin.cli",
        "pathkin._plot",
        "pathkin._read.rows",
    )
    assert [name for name in loaded if name.startswith(later)] == []


def test_every_public_name_is_listed_and_loads():
    script = "import pathkin as pk; print(*(n for n in dir(pk) if getattr(pk, n)))"
    names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(names) >= {*pk.__all__, "retail", "datasets"}
    assert not hasattr(pk, "retails")


@pytest.mark.parametrize(
    ("module", "use", "package"),
    [
        ("scipy", "pk.neighbor_graph([[0], [1]], 'dtw', k=1)", "scipy"),
        ("matplotlib", "pk.Trajectories([[0]]).plot()", "matplotlib"),
        ("sklearn", "import pathkin.sklearn", "scikit-learn"),
    ],
)
def test_a_missing_extra_gives_the_command(module, use, package):
    script = f"import sys; sys.modules[{module!r}] = None; import pathkin as pk; {use}"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f"ImportError: this needs {module}: run `pip install {package}`" in run.stderr
