"""A seeded walk: people speak while answers are lost and things restart, through REST, `submit` and the hook."""

import json
import random
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from tests.support.server import Server
from tidepool.cli.submit import submit
from tidepool.client.api import Client
from tidepool.hooks import main, memory
from tidepool.hooks import server as hooks_server
from tidepool.protocol.failures import ClientError, Outage

MOVES = 30
WORDS_IN = {"comment": "text", "decision": "note", "question": "answer"}


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("walk"), workers=1, DATABASE_URL="") as running:
        yield running


class Walk:
    def __init__(self, seed, server, folder):
        self.seed, self.random, self.server, self.folder = seed, random.Random(seed), server, folder
        self.agent, self.reviewer = server.agent(f"agent-{seed}"), server.person(f"reviewer-{seed}")
        self.said, self.shown, self.version, self.is_reliable = [], "", 0, False
        self.plan_id = self.agent.submit(self.markdown, goal="Notes", session="one")

    @property
    def markdown(self):
        return f"# Notes\n\n1. Write draft {self.version}\n"

    def plan(self):
        return self.reviewer.get(f"plans/{self.plan_id}").ok()

    def happens(self, chance):
        return not self.is_reliable and self.random.random() < chance

    def say(self, path, field, **more):
        word = f"<{self.seed}.{len(self.said)}>"
        self.reviewer.post(path, {field: word, **more}).ok()
        self.said.append(word)

    # The reviewer

    def comment(self):
        self.say(f"plans/{self.plan_id}/comments", "text", ask=self.happens(0.3))

    def decide(self, *choices):
        if (plan := self.plan())["status"] == "awaiting_approval":
            decision = self.random.choice(choices or ["request_changes"])
            self.say(f"plans/{self.plan_id}/decision", "note", decision=decision, revision=plan["revision"])

    def answer_a_question(self):
        asked = self.agent.call("plan_ask", question=f"Is {len(self.said)} right?", session="one", receipts=True)
        self.say(f"questions/{asked.ok()['questions'][-1]['id']}/answer", "text")

    # The agent

    def on_the_way(self, send, loss):
        """Before any request a comment may arrive, and any answer may be lost."""
        if self.happens(0.15):
            self.comment()
        answer = send()
        if self.happens(0.15):
            raise loss
        return answer

    def call(self, tool="plan_status", **arguments):
        answer = self.agent.call(tool, session="one", receipts=True, **arguments).ok()
        if not self.happens(0.3):
            self.shown += json.dumps(answer)
            self.agent.post("delivered", {"receipt": answer.get("receipt", [])}).ok()

    def hook(self, event=None, **fields):
        event = event or self.random.choice(["Stop", "UserPromptSubmit", "SessionStart"])
        payload = {"hook_event_name": event, "session_id": "one", "cwd": str(self.folder), **fields}
        reply, answer = main.respond("claude", json.dumps(payload).encode)
        if not self.happens(0.3):  # otherwise the client has gone before the hook could print
            self.shown += (output := json.dumps(reply))
            if answer.once_printed:
                answer.once_printed(output)

    def revise_by_rest(self):
        self.version += 1
        self.call("plan_exit", markdown=self.markdown)

    def revise_by_hand_over(self):
        self.version += 1
        self.hook("PreToolUse", tool_name="ExitPlanMode", tool_input={"plan": self.markdown})

    def revise_by_submit(self):
        self.version += 1
        waits = ["--wait"] * self.happens(0.6)
        ran = CliRunner().invoke(submit, ["-", "--session", "one", *waits], self.markdown)
        assert isinstance(ran.exception, ClientError | SystemExit | None), ran.exception
        self.shown += ran.output

    def restart_the_client(self):
        memory.of_session("one").forget()
        self.hook("SessionStart")

    def delivered(self):
        query = " UNION ".join(
            f"SELECT {column} FROM workplans_{table} WHERE collected_at IS NOT NULL"
            for table, column in WORDS_IN.items()
        )
        [database] = self.server.data.glob("*.sqlite3")
        with closing(sqlite3.connect(database)) as db:
            return {word for (word,) in db.execute(query)} & set(self.said)

    def check(self):
        assert [word for word in self.delivered() if word not in self.shown] == []


@pytest.mark.parametrize("seed", range(4))
def test_what_is_called_delivered_was_shown_and_all_is_shown_in_the_end(seed, own_server, tmp_path, monkeypatch):
    walk = Walk(seed, own_server, tmp_path)
    settings = {"URL": own_server.url, "TOKEN": walk.agent.token, "CONFIG": tmp_path / "config", "HOOK_WAIT": 0}
    for name, value in settings.items():
        monkeypatch.setenv(f"TIDEPOOL_{name}", str(value))
    monkeypatch.chdir(tmp_path)
    hook_posts, command_posts = hooks_server.post, Client.post

    def command_post(client, endpoint, body, wait=0):
        if wait:
            walk.decide()
        return walk.on_the_way(lambda: command_posts(client, endpoint, body, wait), SystemExit(1))

    monkeypatch.setattr(hooks_server, "post", lambda *call: walk.on_the_way(lambda: hook_posts(*call), Outage("lost")))
    monkeypatch.setattr(Client, "post", command_post)

    def wander(count, *more):
        moves = [walk.comment, walk.answer_a_question, walk.call, walk.hook, walk.restart_the_client, *more]
        for move in walk.random.choices(moves, k=count):
            move()
            walk.check()

    wander(MOVES, walk.decide, walk.decide, walk.revise_by_rest, walk.revise_by_hand_over, walk.revise_by_submit)
    if seed == 0:
        own_server.kill()
        own_server.start()
    walk.revise_by_rest()
    walk.decide("approve", "approve", "reject")
    wander(5)

    walk.is_reliable = True
    walk.hook("UserPromptSubmit") if seed % 2 else walk.call()
    walk.check()
    assert walk.delivered() == set(walk.said) and len(walk.said) > 5
