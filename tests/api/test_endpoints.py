import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.callers import PLAN, Caller
from tests.support.states import everything_stored, plan_in
from tidepool.protocol import limits
from workplans.api.tools import TOOLS
from workplans.models import Agent
from workplans.plans import search
from workplans.support import database


def nested(levels):
    return b'{"extra":' + b"[" * (levels - 1) + b"]" * (levels - 1) + b"}"


def test_tools_are_listed_with_plain_schemas(agent, viewer, client):
    listed = agent.get("tools").ok()
    assert [tool["name"] for tool in listed["tools"]] == list(TOOLS)
    assert viewer.get("tools/").body == listed
    assert not any(word in json.dumps(listed) for word in ("$ref", "anyOf", "peek"))
    assert Caller(None).get("tools").status == 401
    client.force_login(viewer.user)
    assert client.get("/api/v1/tools").json() == listed


def test_a_browsers_sign_in_cannot_write(agent, reviewer, client):
    client.force_login(reviewer.user)
    decision = {"decision": "approve", "revision": 1}
    assert client.post(f"/api/v1/plans/{agent.submit()}/decision", decision, "application/json").status_code == 401


def test_the_openapi_schema_is_valid_and_has_every_tool(client, db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    paths = client.get("/api/schema/?format=json").json()["paths"]
    assert {f"/api/v1/tools/{name}" for name in TOOLS} | {"/api/v1/gate", "/api/v1/plans/{plan_id}"} <= set(paths)
    assert client.get("/api/docs/").status_code == 200


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "tools/plan_enter", b'{"goal": ', 400, "not JSON"),
        ("POST", "tools/plan_enter", b'{"goal": "\xff"}', 400, "UTF-8"),
        ("POST", "tools/plan_enter", b"[]", 400, "object"),
        ("POST", "tools/plan_enter", b"", 400, "goal"),
        ("POST", "tools/plan_status", b'{"wait": NaN}', 400, "not JSON"),
        ("POST", "tools/plan_status", b'{"wait": -1}', 400, "wait"),
        ("POST", "tools/todo_read", nested(33), 400, "32"),
        ("POST", "tools/todo_read", b"[" * 500_000, 400, "32"),
        ("POST", "tools/todo_read", b" " * (limits.BODY_BYTES + 1), 413, "2 MiB"),
        ("POST", "tools/plan_skip", b"{}", 404, "plan_enter"),
        ("POST", "gate", b'{"input": {}}', 400, "tool"),
        ("GET", "tools/plan_enter", b"", 405, "GET"),
        ("GET", "nothing", b"", 404, "/api/docs/"),
        ("GET", "plans/%00", b"", 404, "id"),
        ("GET", "plans?status=sleeping", b"", 400, "status"),
        ("GET", "plans?before=1e99", b"", 400, "before"),
        ("GET", "agents", b"", 403, "person"),
        ("GET", "events", b"", 403, "person"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_errors_have_one_shape(method, path, body, status, words, agent):
    before = everything_stored()
    answer = agent.request(method, path, body)
    assert answer.status == status
    assert answer.code
    assert words in answer["error"]["message"]
    assert everything_stored() == before


def test_what_is_at_a_limit_passes(agent):
    for body in (nested(32), b"{}".ljust(limits.BODY_BYTES), b"\xef\xbb\xbf{}"):
        assert agent.post("tools/todo_read/", body).status == 200


NAMES = sorted({name for tool in TOOLS.values() for name in tool.input_schema["properties"]})
KEYS = st.sampled_from([*NAMES, "tool", "input", "path", "command", "id", "content", "status", "steps", "description"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8) | st.just("Bash"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4) | inner.map(json.dumps),
    max_leaves=8,
)


def test_no_input_is_a_server_error(agent, reviewer):
    plan_in("executing", agent, reviewer)

    @settings(max_examples=300)
    @given(st.sampled_from(["gate", *(f"tools/{name}" for name in TOOLS)]), st.dictionaries(KEYS, VALUES, max_size=5))
    def attempt(path, body):
        answer = agent.post(path, body)
        assert answer.status == 200 or (answer.status < 500 and answer.code)

    attempt()


def test_lists_are_paged_newest_first_in_a_fixed_number_of_queries(agent, other_agent, reviewer, outsider):
    ids = [agent.submit(session=number) for number in range(5)]
    other_agent.submit()
    path, listed, queries = "plans?agent=builder&q=bucket&status=awaiting_approval&limit=3", [], set()
    search.catch_up()
    while path:
        with CaptureQueriesContext(connection) as captured:
            page = reviewer.get(path).ok()
        queries.add(len(captured))
        listed += [plan["id"] for plan in page["results"]]
        path = page["next"] and page["next"].removeprefix("http://127.0.0.1:8000/api/v1/")
    assert (listed, len(queries)) == (ids[::-1], 1)
    assert len(other_agent.get("plans")["results"]) == 1
    assert other_agent.get(f"plans/{ids[0]}").status == outsider.get(f"plans/{ids[0]}").status == 404
    for path in ("plans", "agents", f"events?plan={ids[0]}", "events?agent=builder"):
        assert outsider.get(path)["results"] == []
    assert [event["data"]["project"] for event in outsider.get("events")["results"]] == ["elsewhere"]


def test_agents_and_events(agent, other_agent, reviewer):
    plan_id = plan_in("executing", agent, reviewer)
    agent.call("todo_write", todos=[{"content": "Read", "status": "pending"}])
    agents = reviewer.get("agents")["results"]
    assert [(listed["name"], len(listed["todos"])) for listed in agents] == [("stranger", 0), ("builder", 1)]
    assert [(event["action"], event["actor"]) for event in reviewer.get(f"events?plan={plan_id}")["results"]] == [
        ("plan.approved", "ana"),
        ("plan.submitted", "builder"),
        ("plan.entered", "builder"),
    ]
    assert reviewer.get("events?agent=builder")["results"][0]["action"] == "todos.written"


def test_the_rate_limit_spares_reads_and_the_gate(agent, other_agent, settings):
    settings.TIDEPOOL_RATE_LIMIT = 3
    answers = [agent.call("todo_write", todos=[]) for _ in range(4)]
    assert [answer.status for answer in answers] == [200, 200, 200, 429]
    assert 1 <= int(answers[3].headers["Retry-After"]) <= 60
    assert agent.call("todo_read").status == agent.call("plan_status").status == 200
    assert agent.gate("write_file", path="a.py")["allow"]
    assert other_agent.call("todo_write", todos=[]).status == 200
    Agent.objects.update(window_start=(timezone.now() - timedelta(minutes=1)).timestamp())
    assert agent.call("todo_write", todos=[]).status == 200


def test_a_database_that_cannot_write_is_a_503_and_the_hold_stands(agent, monkeypatch):
    agent.call("plan_enter", goal="G")

    def full(*arguments):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(database, "writing", full)
    answer = agent.call("todo_write", todos=[])
    assert (answer.status, answer.code, answer.headers["Retry-After"]) == (503, "unavailable", "2")
    assert not agent.gate("write_file", path="a.py")["allow"]


def test_a_script_can_read_all_that_it_approves(agent, reviewer):
    agent.submit({**PLAN, "summary": "Old"})
    risk = {"risk": "Slow", "mitigation": "Cache"}
    plan_id = agent.submit({**PLAN, "risks": risk, "files_to_modify": ["./api/app.py"]})
    plan = reviewer.get(f"plans/{plan_id}").ok()
    assert (plan["summary"], plan["approach"], plan["risks"]) == (PLAN["summary"], PLAN["approach"], [risk])
    assert plan["files"] == ["api/app.py", "api/limits.py", "docs/"]
    assert reviewer.get("plans")["results"] == [plan]
    agent.submit("# Title\n\nSome prose.")
    assert reviewer.get(f"plans/{plan_id}")["markdown"] == "# Title\n\nSome prose."


@pytest.mark.parametrize("depth", [40, 5000])
def test_nesting_inside_a_json_string_meets_the_same_limit(depth, agent):
    answer = agent.call("todo_write", todos="[" * depth + "]" * depth)
    assert answer.code == "invalid"
    assert "limit of 32" in answer["error"]["message"]
