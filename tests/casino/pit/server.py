"""Pitbook on a port of its own, which a test can stop, hang and start again."""

import socket
import threading
from wsgiref.simple_server import WSGIRequestHandler

from django.core.servers.basehttp import ThreadedWSGIServer
from django.core.wsgi import get_wsgi_application


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *details):
        pass


def bad_gateway(environ, start_response):
    """What a proxy answers while Pitbook is stopped."""
    start_response("502 Bad Gateway", [("Content-Type", "text/html")])
    return [b"<h1>Bad Gateway</h1>"]


class Server:
    """Unlike `live_server`, it serves static files as the product does, with their caching headers."""

    def __init__(self):
        self._port, self._server, self._silent = 0, None, None
        self.start()
        self.url = f"http://localhost:{self._port}"

    def start(self, application=None):
        self.stop()
        self._server = ThreadedWSGIServer(("127.0.0.1", self._port), _QuietHandler)
        self._server.set_app(application or get_wsgi_application())
        self._port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def hang(self):
        """Take connections, and never answer."""
        self.stop()
        self._silent = socket.create_server(("127.0.0.1", self._port))

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
        if self._silent:
            self._silent.close()
        self._server = self._silent = None
