"""Every example in the README and in docs/ runs, and every link leads somewhere."""

import re
import shlex
import shutil
from itertools import pairwise, takewhile
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from pathkin.cli import pathkin

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r'(?:\]\(|src=")(?!\w+:)([^)"#\s]*)(?:#([^)"\s]*))?')
FILE_NAME = re.compile(r"[^-].*\.[a-z]+")
OUTPUTS = {"--summary", "--out", "--plot", "--map", "--export", "--report", "--save-index"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def trips_csv():
    """Sixty trips of 20 to 39 fixes, along three routes of about 3 km."""
    random = np.random.default_rng(0)
    lines = ["id,t,lon,lat"]
    for trip in range(60):
        along = np.linspace(0, 0.03, 20 + trip % 20)
        heading = trip % 3
        points = np.outer(along, [np.cos(heading), np.sin(heading)]) + np.array([-8.61, 41.15])
        points += random.normal(0, 1e-4, points.shape)
        lines += [f"{trip},{15 * i},{lon:.6f},{lat:.6f}" for i, (lon, lat) in enumerate(points)]
    return "\n".join(lines)


def run_shell(block, command):
    """Runs the `pathkin` lines. Of one whose input is not there, only the options are checked."""
    for line in block.replace("\\\n", " ").splitlines():
        if not line.startswith("pathkin "):
            continue
        words = shlex.split(line, comments=True)
        args = list(takewhile(lambda word: word not in (">", "|"), words[1:]))
        files = [
            word
            for before, word in pairwise(args)
            if before not in OUTPUTS
            and (FILE_NAME.fullmatch(word) or (before == args[0] and not word.startswith("-")))
        ]
        if not all(any(Path().glob(file)) for file in files):
            pathkin.commands[args[0]].make_parser(pathkin.context_class(pathkin)).parse_args(
                args[1:]
            )
            continue
        status, output, error = command(*args)
        assert status == 0, f"{line}\n{error}"
        if ">" in words:
            Path(words[words.index(">") + 1]).write_text(output, encoding="utf-8")


@each_page
def test_examples_run(page, tmp_path, monkeypatch, command, request, demo_log):
    matplotlib.use("agg")
    request.addfinalizer(lambda: plt.close("all"))
    monkeypatch.chdir(tmp_path)
    Path("trips.csv").write_text(trips_csv())
    shutil.copytree(demo_log.parent, "demo")
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, source = block.groups()
        if language == "python":
            # With the lines above it left blank, a traceback points into the page.
            above = "\n" * text.count("\n", 0, block.start(2))
            exec(compile(above + source, str(page), "exec"), namespace)
        elif language == "sh":
            run_shell(source, command)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_resolve(page):
    for name, anchor in LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            assert anchor in anchors(target), f"{name}#{anchor}"
