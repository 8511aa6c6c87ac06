"""WebKitGTK, driven through the W3C WebDriver protocol. It is Safari's engine, but it is not an iPad."""

import json
import os
import signal
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from tests.casino.ops.installation import PATIENCE_SECONDS, eventually, free_port, get

PROGRAMS = ("WebKitWebDriver", "xvfb-run")
ENTER = "\ue007"


@contextmanager
def webkit(home):
    port = free_port()
    command = [
        "xvfb-run",
        "--auto-servernum",
        "--server-args=-screen 0 1280x1280x24",
        "WebKitWebDriver",
        f"--port={port}",
    ]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}
    with subprocess.Popen(command, env=environment, start_new_session=True) as driver:
        try:
            eventually(lambda: get(port, "/status"))
            yield WebKit(port)
        finally:
            os.killpg(driver.pid, signal.SIGTERM)


class WebKit:
    def __init__(self, port):
        self._port, self._session = port, "/session"
        self._session += f"/{self._send('', capabilities={})['sessionId']}"

    def _send(self, path, **body):
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE_SECONDS)) as connection:
            connection.request("POST", self._session + path, json.dumps(body))
            response = connection.getresponse()
            value = json.load(response)["value"]
            assert response.status == 200, value
            return value

    def open(self, url):
        self._send("/url", url=url)

    def reload(self):
        self._send("/refresh")

    def evaluate(self, expression, *arguments):
        return self._send("/execute/sync", script=f"return {expression}", args=arguments)

    def resize(self, width, height):
        """Give the page, and not the window, this size."""
        bars = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self._send("/window/rect", width=width + bars[0], height=height + bars[1])
        eventually(lambda: self.evaluate("[innerWidth, innerHeight]") == [width, height])

    def _ready(self, selector):
        """The path of the first match that is shown and enabled, once there is one."""
        find = "[...document.querySelectorAll(arguments[0])].find((e) => e.offsetHeight && !e.disabled)"
        (element,) = eventually(lambda: self.evaluate(find, selector), lambda: f"{selector}\n{self.text()}").values()
        return f"/element/{element}"

    def click(self, selector):
        self._send(f"{self._ready(selector)}/click")

    def type(self, selector, text):
        self._send(f"{self._ready(selector)}/value", text=text)

    def text(self, selector="body"):
        return " ".join(self.evaluate("document.querySelector(arguments[0])?.innerText ?? ''", selector).split())

    def sees(self, selector, text):
        eventually(lambda: text in self.text(selector), lambda: f"{text}\n{self.text()}")
