"""What a browser sends to a real server, with a say in its headers and in the loopback address that it comes from."""

import http.client
import json
from http.cookies import SimpleCookie
from urllib.parse import urlencode, urlsplit

from tests.support.callers import PASSWORD


class Visitor:
    def __init__(self, url, address="127.0.0.1", headers=None, tls=None):
        self.url, self.address, self.headers, self.tls = url, address, headers or {}, tls
        self.cookies = SimpleCookie()

    def sign_in(self, name, password=PASSWORD, path="/login/"):
        """The status: 302 for a success."""
        self.get(path)
        return self.post(path, username=name, password=password).status

    def get(self, path):
        return self._whole(self.open("GET", path))

    def post(self, path, **form):
        return self._whole(self.submit(path, **form))

    def submit(self, path, **form):
        """The response, unread."""
        body = urlencode({"csrfmiddlewaretoken": self.cookies["csrftoken"].value, **form})
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Origin": self.url}
        return self.open("POST", path, body, headers)

    def changes(self):
        """The actions that the open stream announces. It ends when the server ends the stream."""
        response = self.open("GET", "/live/")
        assert response.status == 200
        actions = (json.loads(line[5:]).get("action") for line in response if line.startswith(b"data:"))
        assert next(actions) == "anything"
        return (action for action in actions if action)

    def open(self, method, path, body=None, headers=None):
        options = {"timeout": 30, "source_address": (self.address, 0), **({"context": self.tls} if self.tls else {})}
        kind = http.client.HTTPSConnection if self.tls else http.client.HTTPConnection
        connection = kind(urlsplit(self.url).netloc, **options)
        cookie = "; ".join(f"{name}={morsel.value}" for name, morsel in self.cookies.items())
        connection.request(method, path, body, {"Cookie": cookie, **self.headers, **(headers or {})})
        response = connection.getresponse()
        response.connection = connection  # open for as long as the response is in use
        return response

    def _whole(self, response):
        response.text = response.read().decode()
        response.connection.close()
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        return response


def signed_in(server, name):
    visitor = Visitor(server.url)
    assert visitor.sign_in(name) == 302
    return visitor
