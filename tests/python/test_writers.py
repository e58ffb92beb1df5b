"""A full disk or a kill in the middle of a write leaves the earlier file as it was."""

import os
import re
import signal
import subprocess
import sys

import numpy as np
import pathkin as pk
import pytest
from disk_helpers import resource, room_for

COMMANDS = {
    "a.csv": ["traclus", "--out"],
    "a.tsv.gz": ["traclus", "--out"],
    "a.parquet": ["traclus", "--out"],
    "a.geojson": ["traclus", "--out"],
    "a.gpkg": ["traclus", "--out"],
    "a.svg": ["traclus", "--plot"],
    "a.html": ["styles", "-k", 1, "--report"],
}


@pytest.fixture(scope="module")
def simulated():
    return pk.datasets.supermarket(6, styles=1, interval=5)


@pytest.fixture(scope="module")
def log(simulated, tmp_path_factory):
    return simulated.save(tmp_path_factory.mktemp("log"))[0]


def texts(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_on_a_full_disk(command, log, save, name):
    out = save("old", name)
    with room_for(100):
        status, _, error = command(*COMMANDS[name], out, log)
    assert (status, error.count("\n")) == (2, 1)
    assert "File too large" in error or name == "a.gpkg"
    assert name in error or name in ("a.parquet", "a.gpkg")
    assert texts(out.parent) == {name: "old"}


def test_standard_output_on_a_full_disk(log, tmp_path):
    script = "from pathkin.cli import main; main()"
    arguments = [sys.executable, "-EBc", script, "cluster", "-k", "1", log]
    with (tmp_path / "a.csv").open("w") as out, room_for(100):
        run = subprocess.run(arguments, stdout=out, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 2
    assert run.stderr.endswith("pathkin: error: [Errno 27] File too large\n")


def test_a_matrix_and_a_tree_on_a_full_disk(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X = np.zeros((300, 1, 3))
    writers = {
        "d.npy": lambda name: pk.pdist(X, "dtw", out=name),
        "t.vptree": pk.VPTree(X, "frechet").save,
    }
    for name, write in writers.items():
        save("earlier", name)
        with pytest.raises(OSError, match=f"^{re.escape(name)}:"), room_for(4096):
            write(name)
    assert texts(tmp_path) == dict.fromkeys(writers, "earlier")


def test_a_shop_on_a_full_disk(simulated, save):
    out = save("old", "a.toml")
    with pytest.raises(OSError, match=r"File too large: .*a\.toml"), room_for(100):
        simulated.store.save(out)
    assert texts(out.parent) == {"a.toml": "old"}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_in_a_write_leaves_only_a_hidden_draft(simulated, save):
    out = save("old", "a.toml")
    if (child := os.fork()) == 0:
        try:
            # Python ignores this signal, which otherwise ends a process whose file is too large.
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with room_for(100):
                simulated.store.save(out)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGXFSZ
    shown = {name: text for name, text in texts(out.parent).items() if name[0] != "."}
    assert shown == {"a.toml": "old"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_draft(save, tmp_path, number):
    file = save("id,x,y\n" + "".join(f"{i},{i},0\n" for i in range(400)))
    script = "from pathkin.cli import main; main()"
    arguments = [sys.executable, "-c", script, "matrix", file, "--id", "id"]
    arguments += ["--ids", tmp_path / "ids.csv"]
    # Under `nohup`, the command would inherit a signal that is ignored.
    before = signal.signal(number, signal.SIG_DFL)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
        signal.signal(number, before)
        # The rows fill the pipe, so the command waits there with its other output drafted.
        process.stdout.readline()
        assert len(list(tmp_path.glob(".pathkin-*"))) == 1
        process.send_signal(number)
        process.communicate()
    assert (process.returncode, list(tmp_path.iterdir())) == (128 + number, [file])


def test_outputs_appear_together_or_not_at_all(command, log, tmp_path):
    outputs = ["--plot", tmp_path / "a.svg", "--map", tmp_path / "a.html"]
    with room_for(2_000_000):
        status, _, error = command("cluster", log, "-k", 1, "--out", tmp_path / "a.csv", *outputs)
    assert (status, "a.html" in error, texts(tmp_path)) == (2, True, {})
