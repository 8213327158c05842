"""Callers of the API. The same ones work through Django's test client and against a real server."""

import http.client
import json
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.test import Client

PASSWORD = "rock pools at low tide"

PLAN = {
    "summary": "Limit each client to 100 requests a minute.",
    "approach": "A token bucket in the existing cache.",
    "risks": ["Shared addresses may be limited together."],
    "steps": [
        {"id": 1, "description": "Add the bucket", "files": ["api/limits.py"], "verification": "pytest -q"},
        {"id": 2, "description": "Wire it in", "files": ["api/app.py"], "depends_on": [1]},
        {"id": 3, "description": "Document it", "files": ["docs/"]},
    ],
}


@dataclass
class Answer:
    status: int
    body: dict
    headers: dict

    def __getitem__(self, name):
        return self.body[name]

    @property
    def code(self):
        return self.body.get("error", {}).get("code")

    def ok(self):
        assert self.status == 200, self.body
        return self.body


class Caller:
    """With no `url` it calls Django in this process."""

    def __init__(self, token, name="", url=None):
        self.token, self.name, self.url = token, name, url

    def get(self, path):
        return self.request("GET", path, b"")

    def post(self, path, body):
        return self.request("POST", path, body if isinstance(body, bytes) else json.dumps(body).encode())

    def request(self, method, path, body):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if self.url is None:
            response = Client().generic(method, f"/api/v1/{path}", body, "application/json", headers=headers)
            return Answer(response.status_code, response.json(), response.headers)
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=70)
        try:
            connection.request(method, f"/api/v1/{path}", body, {"Content-Type": "application/json", **headers})
            response = connection.getresponse()
            return Answer(response.status, json.loads(response.read()), response.headers)
        finally:
            connection.close()

    # As an agent

    def call(self, tool, **arguments):
        return self.post(f"tools/{tool}", arguments)

    def gate(self, tool, session=None, cwd="/work/app", root=None, **input):
        call = {"tool": tool, "input": input, "session": session, "cwd": cwd, "root": root}
        return self.post("gate", call).ok()

    def submit(self, plan=PLAN, goal="Add rate limiting", **common):
        """Enter plan mode and submit a plan object, or Markdown. Returns the plan's id."""
        self.call("plan_enter", goal=goal, **common).ok()
        content = {"markdown": plan} if isinstance(plan, str) else {"plan": plan}
        return self.call("plan_exit", **content, **common).ok()["plan"]["id"]

    # As a person

    def decide(self, plan_id, decision, revision=1, **more):
        return self.post(f"plans/{plan_id}/decision", {"decision": decision, "revision": revision, **more})
