"""The map, in a headless browser that has no WebGL and can reach only this computer."""

import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pathkin as pk
import pytest
from browser_helpers import PROGRAM, chromium, wait_for
from pathkin._write import explore
from PIL import Image

HOSTILE = '</script><img src=x onerror="throw 1"> %{x} $title <b>\'\\'
MAP = "document.getElementById('map')"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    if PROGRAM is None:
        pytest.skip("the map is not tested in a browser, as Chromium is not installed")
    with chromium(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def tile_server():
    """Its address, and the paths that were asked for."""
    asked, png = [], io.BytesIO()
    Image.new("RGB", (1, 1)).save(png, "png")

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(png.getvalue())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def lanes(*, geographic):
    """Two bundles of three paths, which cross the antimeridian if they are degrees."""
    heights = [0, 0.1, 0.2, 1, 1.1, 1.2]
    ends = (179, -179) if geographic else (179, 181)
    rows = [(f"{i}{HOSTILE}", x, y, HOSTILE) for i, y in enumerate(heights) for x in ends]
    frame = pd.DataFrame(rows, columns=["id", "x", "y", HOSTILE])
    return pk.Trajectories.from_frame(frame, id="id", x="x", y="y", geographic=geographic)


def view(tab):
    return tab.evaluate(f"[{MAP}.layout.xaxis.range, {MAP}.layout.yaxis.range]")


def pixel(tab, x, y):
    """Near the equator, the map's own y is the latitude."""
    (left, right), (bottom, top) = view(tab)
    box = tab.evaluate(f"{MAP}.getBoundingClientRect().toJSON()")
    x += 360 * round(((left + right) / 2 - x) / 360)
    across, down = (x - left) / (right - left), (top - y) / (top - bottom)
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def hover(tab, x, y):
    tab.mouse("Moved", *pixel(tab, x, y))
    return "".join(tab.texts("#tip")).splitlines()


@pytest.mark.parametrize("geographic", [True, False])
def test_hover_filter_and_hostile_text(tab, tmp_path, geographic):
    pk.cluster(lanes(geographic=geographic), k=2).save(tmp_path / "a.html")
    tab.open(tmp_path / "a.html")
    assert 2 < np.ptp(view(tab)[0]) < 3
    assert tab.texts(".annotation-text") == ["0", "1"]
    assert tab.texts("#scale") == ["20 km" if geographic else "0.2"]
    name, id, *_, note = hover(tab, 180.5, 0.2)
    assert (name, id, note) == ("Cluster 0", f"id: 2{HOSTILE}", f"{HOSTILE}: {HOSTILE}")
    assert hover(tab, 180.5, 1.1)[0] == "Cluster 1, its most typical path"
    assert hover(tab, 180.5, 0.6) == []

    # A click on the map picks a cluster and leaves the view; one in the list adds another.
    for kind in ("Pressed", "Released"):
        tab.mouse(kind, *pixel(tab, 180.5, 1.2), button="left", clickCount=1)
    wait_for(lambda: tab.texts(".annotation-text") == ["1"])
    assert (hover(tab, 180.5, 0.2), hover(tab, 180.5, 1)[0]) == ([], "Cluster 1")
    tab.click(".group")
    assert hover(tab, 180.5, 0.2)[0] == "Cluster 0"
    tab.click("#all")
    assert tab.texts(".group:has(:checked)") == []
    assert (tab.texts("img"), tab.requests, tab.errors) == ([], [], [])


def test_the_paths_are_drawn_anew_after_a_zoom_and_a_pan(tab, tmp_path):
    pk.cluster(lanes(geographic=False), k=2).save(tmp_path / "a.html")
    tab.open(tmp_path / "a.html")
    first = view(tab)[0]
    tab.mouse("Wheel", 800, 400, deltaX=0, deltaY=-200)
    zoomed = wait_for(lambda: (now := view(tab)[0]) != first and now)
    tab.until_drawn()
    for kind, x in [("Pressed", 800), ("Moved", 750), ("Moved", 700), ("Released", 700)]:
        tab.mouse(kind, x, 400, button="left", buttons=1, clickCount=1)
    tab.until_drawn()
    left, right = view(tab)[0]
    assert (right - left < np.ptp(first), left > zoomed[0]) == (True, True)
    assert tab.evaluate(f"{MAP}.layout.images.map(each => each.x)") == [left]


def test_tiles_load_only_once_they_are_switched_on(tab, tile_server, tmp_path):
    address, asked = tile_server
    page = pk.cluster(lanes(geographic=True), k=2).explore(tiles=address + "/{z}/{x}/{y}.png")
    page.save(tmp_path / "a.html")
    tab.open(tmp_path / "a.html")
    assert (asked, tab.requests) == ([], [])
    tab.click("#streets")
    # At zoom 9, these two meet where the antimeridian crosses the equator.
    wait_for(lambda: {"/9/511/255.png", "/9/0/255.png"} <= set(asked))
    assert {url.startswith(address) for url in tab.requests} == {True}


@pytest.mark.parametrize("routes", [0, 1])
def test_the_first_view_leaves_out_far_one_offs(tab, tmp_path, routes):
    paths = pk.Trajectories([[[0, y], [10, y]] for y in (0, 1, 2)] + [[[1e6, 1e6]]])
    labels, groups = np.array([0, 0, 0, -routes]) + routes - 1, np.arange(routes)
    words = {"title": HOSTILE, "noun": "route", "summary": {HOSTILE: groups}}
    page = explore(
        paths._lines(),
        labels,
        groups,
        columns={},
        order=groups,
        counts=(len(labels), int((labels < 0).sum())),
        **words,
    )
    page.save(tmp_path / "a.html")
    tab.open(tmp_path / "a.html")
    assert 10 < np.ptp(view(tab)[0]) < 15
    assert tab.texts("h1, title") == [HOSTILE] * 2
    assert tab.texts(".group small") == [f"{HOSTILE}\N{NO-BREAK SPACE}0"] * routes


def test_too_many_paths_and_points_are_thinned(tab, walks, tmp_path, monkeypatch):
    monkeypatch.setattr("pathkin._write.page._MOST_PATHS", 250)
    monkeypatch.setattr("pathkin._write.page._MOST_POINTS", 1000)
    pk.cluster(walks(300), k=230, points=4).save(tmp_path / "a.html")
    tab.open(tmp_path / "a.html")
    assert tab.texts("#hint")[0].endswith("Of 300 paths, 250 are drawn.")
    assert 950 < len(tab.texts("#offsets")[0]) * 3 // 4 // 8 <= 1000
    tab.click("#more")
    assert len(tab.texts(".group")) == 230


def test_the_command_and_a_notebook_get_the_same_page(command, save, tmp_path):
    file = save("id,x,y\n1,0,0\n1,1,1\n")
    assert command("cluster", file, "-k", 1, "--map", tmp_path / "a.html")[0] == 0
    page = pk.cluster(pk.read(file), k=1).explore()
    assert (tmp_path / "a.html").read_text("utf-8") == page.html
    assert page._repr_html_().count("<") == 2
    assert "must end in" in command("cluster", file, "--map", tmp_path / "a.png")[2]
