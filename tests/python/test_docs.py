"""Every example in the README and in docs/ runs, and every link leads somewhere."""

import re
import runpy
import shlex
import shutil
import sys
import tomllib
from pathlib import Path
from unittest.mock import patch

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r'(?:\]\(|src=")(?!\w+:)([^)"#\s]*)(?:#([^)"\s]*))?')
# These set up or build the project, which a test cannot do from inside it.
BUILDERS = {".", "source", "cd", "git", "pip", "cargo", "maturin"}
PICTURE_SIZE, PICTURE_COLORS = (800, 720), 96


def name_of(page):
    return page.relative_to(DOCS if DOCS in page.parents else ROOT).as_posix()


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


@pytest.fixture
def run_examples(tmp_path, monkeypatch, command, capsys):
    """Runs a page's blocks in order, in this process and in `tmp_path`; gives what they print."""

    def run_line(line):
        match shlex.split(line, comments=True):
            case ["pathkin", *args, ">", file]:
                Path(file).write_text(run_pathkin(args)[0], encoding="utf-8")
            case ["pathkin", *args]:
                return "".join(run_pathkin(args))
            case ["python", script, *args] if script.startswith("examples/"):
                with patch.object(sys, "argv", [script, *args]):
                    runpy.run_path(str(ROOT / script), run_name="__main__")
            case ["make", target, *_]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text(encoding="utf-8"), line
            case [program, *_]:
                assert program in BUILDERS, f"this test does not know how to run: {line}"
        return ""

    def run_pathkin(args):
        status, output, error = command(*args)
        assert status == 0, f"pathkin {shlex.join(args)}\n{error}"
        return output, error

    def run(page):
        text, namespace, printed = page.read_text(encoding="utf-8"), {"__name__": "__main__"}, ""
        for block in BLOCK.finditer(text):
            language, source = block.groups()
            if language == "python":
                # With the lines above it left blank, a traceback points into the page.
                above = "\n" * text.count("\n", 0, block.start(2))
                exec(compile(above + source, str(page), "exec"), namespace)
            elif language in ("sh", "bash"):
                printed += "".join(map(run_line, source.replace("\\\n", " ").splitlines()))
            printed += capsys.readouterr().out
        return printed

    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    yield run
    plt.close("all")


TUTORIALS = [page for page in PAGES if page.parent.name == "tutorials"]


@pytest.mark.parametrize("page", [page for page in PAGES if page not in TUTORIALS], ids=name_of)
def test_examples_run(page, run_examples, demo_log):
    """A page can read these two inputs, and must make any other itself."""
    Path("trips.csv").write_text(trips_csv())
    shutil.copytree(demo_log.parent, "demo")
    run_examples(page)


@pytest.mark.parametrize("page", TUTORIALS, ids=name_of)
def test_a_tutorial_makes_what_it_shows(page, run_examples, pytestconfig):
    """It starts in an empty folder. With `--redraw`, its pictures replace those in docs/."""
    printed, text = run_examples(page).splitlines(), page.read_text(encoding="utf-8")
    shown = "".join(source for language, source in BLOCK.findall(text) if language == "text")
    missing = set(shown.splitlines()) - set(map(str.rstrip, printed))
    assert not missing, "\n".join(printed)

    pictures = re.findall(rf"images/{page.stem}-([\w-]+\.png)", text)
    assert pictures
    for name in pictures:
        with Image.open(name) as drawn:
            if pytestconfig.getoption("redraw"):
                drawn.thumbnail(PICTURE_SIZE, Image.Resampling.LANCZOS)
                small = drawn.convert("RGB").quantize(PICTURE_COLORS, Image.Quantize.FASTOCTREE)
                small.save(DOCS / "images" / f"{page.stem}-{name}", optimize=True)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_resolve(page):
    for name, anchor in LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))):
        target = page.parent / name if name else page
        assert target.exists(), name
        # The site has nothing but docs/, and its builder does not check a link that leaves it.
        assert DOCS not in page.parents or DOCS in target.resolve().parents, name
        if anchor:
            assert anchor in anchors(target), f"{name}#{anchor}"


def test_the_navigation_lists_every_page():
    site = tomllib.loads((ROOT / "zensical.toml").read_text(encoding="utf-8"))["project"]
    listed = re.findall(r"[\w/-]+\.md", repr(site["nav"]))
    assert sorted(listed) == sorted(map(name_of, PAGES[1:]))
