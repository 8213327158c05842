"""A webhook on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.server import free_port

SECRET = "s3cr3t-path"


class Receiver:
    """It is down until it is entered. `status` is what it answers, and None makes it hang."""

    def __init__(self, status=200):
        self.port, self.status = free_port(), status
        self.url = f"json://127.0.0.1:{self.port}/{SECRET}?rto=60"
        self.requests, self.accepted = [], []
        self._closing = threading.Event()

    def __enter__(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status = receiver.status
                receiver.requests.append(message)
                if status is None:
                    receiver._closing.wait()
                    return
                if status == 200:
                    receiver.accepted.append(message)
                self.send_response(status)
                self.end_headers()

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def titles(self):
        return [message["title"].partition(":")[0] for message in self.accepted]
