"""Headless Chromium, driven over its DevTools protocol."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

import websocket

NAMES = ("chromium", "chromium-browser", "google-chrome")
PROGRAM = next(filter(None, map(shutil.which, NAMES)), None)
FLAGS = [
    "--headless",
    "--no-sandbox",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-3d-apis",
    "--remote-debugging-port=0",
    # No name leads anywhere, so that not even a faulty page can reach a real server.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (value := condition()):
        assert time.monotonic() < deadline, "the browser did not get there"
        time.sleep(0.05)
    return value


@contextmanager
def chromium(profile):
    command = [PROGRAM, *FLAGS, f"--user-data-dir={profile}", "about:blank"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            file = profile / "DevToolsActivePort"
            wait_for(lambda: file.exists() and len(file.read_text().split()) == 2)
            address = "ws://127.0.0.1:{}{}".format(*file.read_text().split())
            options = {"suppress_origin": True, "http_no_proxy": ["127.0.0.1"]}
            socket = websocket.create_connection(address, 90, **options)
            try:
                yield Tab(socket)
            finally:
                socket.close()
        finally:
            process.terminate()


class Tab:
    """One page, with the requests that it has made and the errors that it has met."""

    def __init__(self, socket):
        self._socket, self._numbers, self._session = socket, count(), {}
        self.requests, self.errors = [], []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        size = {"width": 1280, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def call(self, method, **params):
        number = next(self._numbers)
        request = {"id": number, "method": method, "params": params}
        self._socket.send(json.dumps(request | self._session))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            match message:
                case {"method": "Network.requestWillBeSent", "params": {"request": {"url": url}}}:
                    if not url.startswith("data:"):
                        self.requests.append(url)
                case {"method": "Runtime.exceptionThrown"} | {
                    "params": {"entry": {"level": "error"}} | {"type": "error"}
                }:
                    self.errors.append(message["params"])
        return message["result"]

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, file):
        self.requests.clear()
        self.errors.clear()
        self.call("Page.navigate", url=file.as_uri())
        self.until_drawn()
        self.requests.remove(file.as_uri())

    def until_drawn(self):
        is_drawn = "document.getElementById('map')?.ariaBusy === 'false'"
        wait_for(lambda: self.evaluate(is_drawn) or self.errors)
        assert self.errors == []

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def click(self, selector):
        self.evaluate(f"document.querySelector({selector!r}).click()")
        self.until_drawn()

    def texts(self, selector):
        found = f"[...document.querySelectorAll({selector!r})]"
        return self.evaluate(f"{found}.filter(each => !each.hidden).map(each => each.textContent)")
