"""Headless Chromium on local files, with real key presses, through its DevTools pipe."""

import json
import os
import select
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    *["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"],
    *["--disable-component-update", "--disable-sync"],
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
CONTROL = 2
_PATIENCE = 120  # seconds


@contextmanager
def chromium(profile):
    # Chromium reads commands from descriptor 3 and answers on 4.
    redirected = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    command = [*redirected, CHROMIUM, *FLAGS, "--remote-debugging-pipe", f"--user-data-dir={profile}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, bufsize=0, start_new_session=True, **pipes) as process:
        try:
            yield Browser(process)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Browser:
    def __init__(self, process):
        self._process, self._unread, self._count, self.events = process, b"", 0, []

    def send(self, method, session=None, **params):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params} | ({"sessionId": session} if session else {})
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        answer = self.wait(lambda event: event.get("id") == self._count)
        assert "error" not in answer, answer
        return answer["result"]

    def wait(self, is_wanted):
        """The first such message, which is taken from `events`."""
        while (found := next(filter(is_wanted, self.events), None)) is None:
            assert select.select([self._process.stdout], [], [], _PATIENCE)[0], "Chromium does not answer"
            chunk = self._process.stdout.read(2**20)
            assert chunk, "Chromium has ended"
            *whole, self._unread = (self._unread + chunk).split(b"\0")
            self.events += map(json.loads, whole)
        self.events.remove(found)
        return found

    def open(self, path, width=1280, height=800, first=""):
        """`first` is a script that runs before the page's own."""
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        tab = Tab(self, self.send("Target.attachToTarget", targetId=target, flatten=True)["sessionId"])
        for domain in "Page", "Network", "Runtime", "Log":
            tab.send(f"{domain}.enable")
        tab.send("Page.setLifecycleEventsEnabled", enabled=True)
        tab.resize(width, height)
        tab.send("Page.addScriptToEvaluateOnNewDocument", source=first)
        tab.load("Page.navigate", url=path.resolve().as_uri())
        return tab


class Tab:
    def __init__(self, browser, session):
        self._browser, self._session = browser, session

    def send(self, method, **params):
        return self._browser.send(method, self._session, **params)

    def load(self, method="Page.reload", **params):
        wait = self._browser.wait
        self.send(method, **params)
        arrived = wait(lambda event: self._is(event, "Page.frameNavigated") and "file:" in str(event))
        loaded = {"name": "load", "loaderId": arrived["params"]["frame"]["loaderId"]}
        wait(lambda event: self._is(event, "Page.lifecycleEvent") and loaded.items() <= event["params"].items())

    def resize(self, width, height):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def value(self, expression):
        found = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in found, found
        return found["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(each => each.innerText)")

    def press(self, keys, **more):
        for key in keys:
            for kind in "keyDown", "keyUp":
                self.send("Input.dispatchKeyEvent", type=kind, key=key, **more)

    def click(self, selector):
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        for kind in "mousePressed", "mouseReleased":
            self.send(
                "Input.dispatchMouseEvent", type=kind, x=box["x"] + 5, y=box["y"] + 5, button="left", clickCount=1
            )

    @contextmanager
    def downloading(self, folder):
        self._browser.send(
            "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder), eventsEnabled=True
        )
        yield
        begun = self._browser.wait(lambda event: event.get("method") == "Browser.downloadWillBegin")
        done = {"guid": begun["params"]["guid"], "state": "completed"}
        self._browser.wait(lambda event: done.items() <= event.get("params", {}).items())

    def heard(self, *methods):
        self.value("0")
        return [event["params"] for event in self._browser.events if self._is(event, *methods)]

    def _is(self, event, *methods):
        return event.get("sessionId") == self._session and event.get("method") in methods
