"""Several conversations on one agent's list."""

import random
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from tests.todos.test_lists import item, write
from tidepool.protocol import limits
from workplans.events.actors import PersonActor
from workplans.models import Event, Session, TodoItem
from workplans.todos import lists, store


def hook(agent, session, event="start", **more):
    return agent.post("hook", {"event": event, "session": session, "client": "claude", "branch": session, **more})


def rows(session, subagent=""):
    found = TodoItem.objects.filter(session=session, subagent=subagent)
    return [(todo.key, todo.content, "dropped" if todo.dropped else todo.status) for todo in found]


def read(agent, session):
    return agent.call("todo_read", session=session)["todos"]


def time_passes(**span):
    Session.objects.update(seen_at=F("seen_at") - timedelta(**span))
    TodoItem.objects.update(written_at=F("written_at") - timedelta(**span).total_seconds())
    store._cache.clear()


OF_A = [("1", "Task 1", "in_progress"), ("2", "Task 2", "pending")]


@pytest.fixture
def first(agent):
    hook(agent, "a").ok()
    write(agent, item(1, "in_progress"), item(2), session="a").ok()


@pytest.mark.parametrize("hooked", [True, False])
def test_two_sessions_keep_their_own_items_and_ids(agent, hooked):
    for session in "ab":
        if hooked:
            hook(agent, session).ok()
        answer = write(agent, item(1, "in_progress"), item(2), session=session).ok()
        assert ([todo["id"] for todo in answer["todos"]], answer["warnings"]) == (["1", "2"], [])
    assert rows("a") == rows("b") == OF_A
    seen = read(agent, "b")
    assert len({todo["id"] for todo in seen}) == 4
    assert [todo["id"] for todo in seen if "owner" not in todo] == ["1", "2"]
    write(agent, *seen, session="b").ok()
    assert rows("a") == rows("b") == OF_A
    write(agent, session="b").ok()
    assert (rows("a"), rows("b")) == (OF_A, [])


def test_a_change_to_a_live_sessions_item_makes_a_copy(agent, first):
    one, two = read(agent, "b")
    assert (one["session"], one["owner"]) == ("a", "Claude Code, a")
    answer = write(agent, one, two | {"status": "completed"}, session="b").ok()
    assert (rows("a"), rows("b")) == (OF_A, [("2", "Task 2", "completed")])
    assert len(answer["warnings"]) == 2


def test_a_killed_terminals_items_can_be_taken_up_and_after_a_day_dropped(agent, first):
    time_passes(minutes=16)
    one, _ = read(agent, "b")
    write(agent, one | {"status": "completed"}, session="b").ok()
    assert (rows("a"), rows("b")) == (OF_A[1:], [("1", "Task 1", "completed")])
    time_passes(hours=24)
    Session.objects.update(todos_seen_at=F("todos_seen_at") - 25 * 3600)
    assert write(agent, item(3), session="b").code == "stale_list"
    write(agent, item(3), session="b").ok()
    assert rows("a") == [("2", "Task 2", "dropped")]


def test_a_new_session_with_no_hook_reads_the_list_and_writes_it_back(agent):
    write(agent, item(1, "in_progress"), item(2), item(3), session="a")
    one, two, three = read(agent, "b")
    sent = [one | {"status": "completed"}, two | {"status": "in_progress", "content": "Reworded"}, three, item(4)]
    answer = write(agent, *sent, session="b").ok()
    expected = [(str(todo["id"]), todo["content"], todo["status"]) for todo in sent]
    for todos in (answer["todos"], read(agent, "b")):
        assert [(todo["id"], todo["content"], todo["status"]) for todo in todos] == expected


def test_an_old_reading_does_not_undo_anothers_progress(agent):
    write(agent, item(1), item(2), session="a")
    seen = read(agent, "b")
    write(agent, item(1, "completed"), item(2), session="a").ok()
    assert write(agent, *seen, session="b").code == "stale_list"
    assert rows("a")[0] == ("1", "Task 1", "completed")


def test_what_an_ended_session_left_is_shown_and_then_taken_or_dropped(agent, first):
    read(agent, "b")
    hook(agent, "a", "end").ok()
    mine = item(1, content="Mine")
    refused = write(agent, mine, session="b")
    assert (refused.code, refused["todos"][0]["owner"]) == ("stale_list", "Claude Code, a (ended)")
    write(agent, mine, item(2), session="b").ok()
    assert (rows("a"), rows("b")) == ([("1", "Task 1", "dropped")], [("1", "Mine", "pending"), OF_A[1]])
    assert Event.objects.latest("pk").data["removed_open"] == []
    write(agent, session="b").ok()
    assert not TodoItem.objects.exists()


def test_a_conversation_inherits_the_items_of_the_one_it_continues(agent, first):
    assert "- (in_progress) Task 1" in hook(agent, "b", continues="a")["briefing"]
    hook(agent, "c", continues="b").ok()
    assert "Task 1" not in hook(agent, "other")["briefing"]
    write(agent, item(9), session="other").ok()
    assert rows("c") == OF_A
    assert write(agent, item(1, "completed"), item(2), session="c")["warnings"] == []


def test_a_caller_with_no_session_is_shown_the_list_and_drops_nothing_live(agent, first):
    assert write(agent, item(1, content="Mine")).code == "stale_list"
    assert len(write(agent, item(1, content="Mine"))["todos"]) == 3
    write(agent).ok()
    assert (rows("a"), rows("")) == (OF_A, [])


def test_a_persons_addition_waits_for_the_session_that_takes_it(agent, reviewer, first):
    lists.add(PersonActor(reviewer.user, "web"), "builder", "Update the changelog")
    assert write(agent, item(1), session="b").code == "stale_list"
    added, _ = write(agent, item(1), session="b")["todos"]
    assert (added["owner"], len(rows(None))) == ("Added by a person", 1)
    write(agent, item(1), added, session="b").ok()
    assert (rows(None), rows("b")[1][1]) == ([], "Update the changelog")


def test_a_subagents_list_lasts_as_long_as_its_session(agent, first):
    hook(agent, "a", "todos", subagent="helper", todos=[item(1)]).ok()
    write(agent, session="a").ok()
    assert len(rows("a", "helper")) == 1
    hook(agent, "a", "end").ok()
    read(agent, "b")
    write(agent, session="b").ok()
    assert rows("a", "helper") == []


def test_a_native_list_takes_up_what_it_names_and_drops_nothing(agent, first):
    write(agent, item(7, "completed"), session="done").ok()
    for session in ("a", "done"):
        hook(agent, session, "end").ok()
    hook(agent, "b", "todos", todos=[{"content": "Task 2", "status": "in_progress"}]).ok()
    assert (rows("a"), rows("b"), rows("done")) == (OF_A[:1], [("2", "Task 2", "in_progress")], [])


def test_one_sessions_full_list_leaves_room_for_another(agent, monkeypatch):
    write(agent, *map(item, range(1000)), session="a").ok()
    hook(agent, "b", "todos", todos=[item(1, "completed"), item(2)]).ok()
    assert (len(rows("a")), len(rows("b"))) == (1000, 2)
    monkeypatch.setattr(limits, "AGENT_TODOS", 1002)
    for refused in (write(agent, item(1), session="c"), hook(agent, "c", "todos", todos=[item(1)])):
        assert "nothing was written" in refused["error"]["message"]
    write(agent, item(2, "completed"), session="b").ok()


def test_a_writer_that_is_alone_makes_no_query_about_sessions(agent, first):
    with CaptureQueriesContext(connection) as captured:
        write(agent, item(1, "completed"), item(2), session="a").ok()
        read(agent, "a")
    assert [query for query in captured if "workplans_session" in query["sql"]] == []


def test_no_write_changes_a_live_sessions_items(agent):
    chance, sessions = random.Random(12), ["a", "b", "c", ""]
    for session in sessions[:3]:
        hook(agent, session).ok()
    for _ in range(120):
        writer = chance.choice(sessions)
        before = {session: rows(session) for session in sessions[:3] if session != writer}
        known = {todo["id"]: todo for todo in read(agent, writer)} if chance.random() < 0.5 else {}
        known |= {str(key): item(str(key)) for key in chance.sample(range(4), 2)}
        sent = [todo | {"status": chance.choice(["pending", "completed"])} for todo in [*known.values()][-6:]]
        assert write(agent, *sent, session=writer).code in (None, "stale_list")
        assert {session: rows(session) for session in before} == before
        cached = read(agent, writer)
        store._cache.clear()
        assert sorted(cached, key=str) == sorted(read(agent, writer), key=str)
        assert len({todo["id"] for todo in cached}) == len(cached)
