import json
import re
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.support.states import everything_stored
from workplans.events.actors import AgentActor, PersonActor
from workplans.models import Agent, Event, TodoItem
from workplans.support.errors import Forbidden, Unauthenticated
from workplans.todos import lists, store
from workplans.todos.items import WriteArguments

# Writes, and the reads that Triggerfish (triggerfishblogs/triggerfish, adfaa9f) gave after them.
TRACES = json.loads(Path(__file__).with_name("traces.json").read_text())
FIELDS = ("id", "content", "status", "priority")


def item(key, status="pending", **more):
    return {"id": key, "content": f"Task {key}", "status": status, **more}


def write(agent, *todos, **more):
    return agent.call("todo_write", todos=todos, **more)


def stored(agent, *fields, **more):
    """From the database, and not from the cache."""
    store._cache.clear()
    return [tuple(todo[name] for name in fields) for todo in agent.call("todo_read", **more)["todos"]]


@pytest.mark.parametrize("trace", TRACES, ids=range(len(TRACES)))
def test_traces_replay_exactly(trace, agent):
    for step in trace:
        answer = write(agent, *(dict(zip(FIELDS, row, strict=True)) for row in step["write"])).ok()
        assert stored(agent, *FIELDS) == [tuple(row) for row in step["read"]]
        assert answer["todos"] == agent.call("todo_read")["todos"]


def test_omitted_open_items_are_dropped_until_reopened(agent):
    write(agent, *map(item, range(10)))
    [warning] = write(agent, item(4))["warnings"]
    assert "dropped" in warning
    assert "send" not in warning.lower()
    assert stored(agent, "status", "dropped") == [("completed", True)] * 9 + [("pending", False)]
    todos = write(agent, item(0, "completed", dropped=False), item(1), item(4, dropped=True))["todos"]
    assert [(todo["id"], todo["dropped"]) for todo in todos[-3:]] == [("0", True), ("1", False), ("4", False)]


def test_a_clean_slate_keeps_the_record_of_what_went(agent):
    write(agent, item(1), item(2))
    write(agent, item(1, "completed"))
    assert [todo["id"] for todo in Event.objects.latest("pk").data["removed_open"]] == ["2"]
    assert [todo["id"] for todo in write(agent, item(3))["todos"]] == ["3"]
    assert write(agent)["todos"] == []


def test_only_the_first_stays_in_progress(agent):
    answer = write(agent, item(1), item(2, "in_progress"), item(3, "In-Progress"))
    assert [todo["status"] for todo in answer["todos"]] == ["pending", "in_progress", "pending"]
    assert len(answer["warnings"]) == 1


def test_timestamps(agent):
    given = {"created_at": "2020-01-01T00:00:00+02:00", "updated_at": "2020-01-02T00:00:00Z"}
    write(agent, item(1, **given), item(2, **given))
    same, changed = write(agent, item(1), item(2, priority="high"))["todos"]
    assert {name: same[name] for name in given} == given
    assert changed["created_at"] == given["created_at"]
    assert changed["updated_at"] > "2026"


def test_items_without_ids_are_matched_by_content(agent):
    write(agent, item("a", content="Run tests"), item("b", content="Run tests"), item("c"))
    todos = write(agent, *({"content": text, "status": "pending"} for text in ("run  TESTS ", "Run tests", "New")))[
        "todos"
    ]
    assert [todo["id"] for todo in todos[:3]] == ["c", "a", "b"]
    assert todos[3]["id"] not in "abc"


def test_loose_arguments(agent):
    todos = [item(1, "DONE", priority="High"), json.dumps(item(2, priority=None, activeForm="Doing", created_at=None))]
    agent.call("todo_write", todos=json.dumps(todos)).ok()
    assert stored(agent, "id", "status", "priority") == [("1", "completed", "high"), ("2", "pending", "medium")]


@pytest.mark.parametrize(
    ("todos", "place"),
    [
        ([item(1), item("1")], "todos[1].id"),
        ([item(1, "blocked")], "todos[0].status"),
        ([item(1, priority="urgent")], "todos[0].priority"),
        ([item(1, content=" \n")], "todos[0].content"),
        ([item(True)], "todos[0].id"),
        ([item("x" * 300)], "todos[0].id"),
        (["Just text"], "todos[0]"),
        (None, "todos"),
        ("", "todos"),
        (item(1), "todos"),
        ([item(number) for number in range(1001)], "todos"),
    ],
)
def test_a_bad_list_changes_nothing(todos, place, agent):
    write(agent, item("kept"))
    before = everything_stored()
    answer = agent.call("todo_write", todos=todos)
    assert (answer.status, list(answer["error"]["fields"])) == (400, [place])
    assert everything_stored() == before


def test_a_persons_addition_is_not_overwritten(agent, reviewer, viewer):
    write(agent, item(1))
    with pytest.raises(Forbidden):
        lists.add(PersonActor(viewer.user, "web"), "builder", "No")
    lists.add(PersonActor(reviewer.user, "web"), "builder", "Update the changelog")
    agent.call("todo_read", peek=True)
    answer = write(agent, item(1, "completed"))
    assert (answer.code, answer["todos"][1]["content"]) == ("stale_list", "Update the changelog")


def test_the_oldest_completed_items_make_room(agent):
    write(agent, *map(item, range(1000)))
    todos = write(agent, item(999), item("new"), item("newer"))["todos"]
    assert (len(todos), todos[0]["id"], TodoItem.objects.count()) == (1000, "2", 1000)


def test_a_write_touches_only_what_changed(agent):
    queries = []
    for size in (10, 1000):
        write(agent, *map(item, range(size)))
        with CaptureQueriesContext(connection) as captured:
            write(agent, item(0, "completed"), *map(item, range(1, size)))
        queries.append([query["sql"] for query in captured])
    assert len(queries[0]) == len(queries[1])
    [written] = [sql for sql in queries[1] if "todoitem" in sql]
    assert written.count("INSERT INTO") == written.count("todoitem") == 1
    assert not re.match(r"([2-9]|\d\d+) times", written)
    events = Event.objects.count()
    write(agent, item(0, "completed"), *map(item, range(1, 1000)))
    assert Event.objects.count() == events


def test_a_write_that_queued_behind_another_builds_on_it(agent):
    queued = AgentActor(Agent.objects.get(), "api")
    write(agent, item(1))
    lists.write(queued, WriteArguments.read({"todos": [item(2)]}))
    assert set(stored(agent, "id", "dropped")) == {("1", True), ("2", False)}
    assert Agent.objects.get().window_calls == 2


@pytest.mark.parametrize("change", [{"revoked_at": timezone.now()}, {"token_digest": "replaced"}])
def test_a_write_is_refused_if_its_token_was_withdrawn_while_it_queued(agent, change):
    queued = AgentActor(Agent.objects.get(), "api")
    Agent.objects.update(**change)
    with pytest.raises(Unauthenticated):
        lists.write(queued, WriteArguments.read({"todos": [item(1)]}))
    assert not TodoItem.objects.exists()


@pytest.mark.parametrize("after", [[2, 1], [3], [1, 3], [3, 2, 4], []])
def test_a_few_rows_that_are_removed_moved_and_added_together_are_all_stored(agent, after):
    write(agent, item(1, "completed"), item(2, "completed"))
    answered = write(agent, *(item(key, "completed") for key in after))["todos"]
    assert stored(agent, "id") == [(todo["id"],) for todo in answered]
    assert [todo["id"] for todo in answered if int(todo["id"]) in after] == list(map(str, after))
