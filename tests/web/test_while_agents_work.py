import re
import sqlite3
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection

from tests.faults.load import busy
from tests.support.callers import PLAN
from tests.support.server import Server
from workplans.accounts import access
from workplans.web import queue


@pytest.fixture
def elsewhere(transactional_db, key, browser, tmp_path):
    """Acts on a connection of its own. SQLite's test database moves to a file: in memory, readers block writers."""
    if connection.vendor != "sqlite":
        yield _in_another_thread
        return
    with closing(sqlite3.connect(tmp_path / "copy")) as copy:
        connection.connection.backup(copy)
        copy.execute("PRAGMA journal_mode = WAL")
    in_memory = connection.settings_dict["NAME"], connection.connection
    connection.settings_dict["NAME"], connection.connection = str(tmp_path / "copy"), None
    yield _in_another_thread
    connection.close()
    connection.settings_dict["NAME"], connection.connection = in_memory


def _in_another_thread(act):
    def run():
        try:
            act()
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        pool.submit(run).result()


def test_the_inbox_shows_one_moment(elsewhere, browser, key, reviewer, monkeypatch):
    def decide_then_sort(items):
        monkeypatch.undo()
        elsewhere(lambda: reviewer.decide(key, "approve").ok())
        return sorted(items)

    monkeypatch.setattr(queue, "sorted", decide_then_sort, raising=False)
    assert "row plan-awaiting_approval" in browser.get("/").text
    assert "row plan-executing" in browser.get("/").text


def test_a_plan_is_not_shown_with_the_steps_of_a_later_revision(elsewhere, browser, agent, key, monkeypatch):
    def find_then_revise(*arguments):
        monkeypatch.undo()
        plan = access.get_plan(*arguments)
        elsewhere(lambda: agent.submit({**PLAN, "steps": [{"description": "Drop the table"}]}))
        return plan

    monkeypatch.setattr(access, "get_plan", find_then_revise)
    page = browser.get(f"/plans/{key}/").text
    assert "Add the bucket" in page and "Drop the table" not in page
    assert "Drop the table" in browser.get(f"/plans/{key}/").text


def test_no_page_fails_while_agents_race_through_plans(tmp_path):
    with Server(tmp_path) as server, busy(server, 8, 0.01):
        cookie = server.sign_in("ana")

        def load(path, **headers):
            request = urllib.request.Request(server.url + path, headers={"Cookie": cookie, **headers})
            with urllib.request.urlopen(request) as response:
                assert response.status == 200
                return response.read().decode()

        for _ in range(4):
            plans = re.findall(r'href="(/plans/\w+/)"', load("/"))[:3]
            for path in ("/inbox/plans/", "/inbox/todos/", "/agents/", "/agents/agent-0/", "/history/"):
                load(path, **{"HX-Request": "true"})
            for path in plans:
                load(path)
                load(f"{path}?seen=1", **{"HX-Request": "true"})
                load(f"{path}report.md")
