"""Two conversations, each with an approved plan, in one folder."""

import pytest

from tests.support.working import by_hand


@pytest.fixture
def plans(start, hook_of):
    return start("a.py"), start("b.py", hook=hook_of("claude", session="two"))


def settled(*plans):
    for work in plans:
        work.run("true")
    return [work.changed() for work in plans]


def test_each_has_its_own_files_and_its_own_lines(plans):
    one, two = plans
    one.run("echo one >> a.py; echo one >> b.py")
    two.run("echo two >> b.py; echo two > c.py; git add .; git commit -m All")
    one.write("d.py", "one\n")
    expected = [{"a.py": "+one", "b.py": "+one", "d.py": "+one"}, {"b.py": "+two", "c.py": "+two"}]
    assert settled(one, two) == expected
    two.run("git stash -u; git checkout HEAD~")
    two.run("git checkout -")
    two.run("git stash pop")
    assert settled(one, two) == expected


def test_calls_that_run_at_once(plans, checkout):
    one, two = plans
    one.begin("make one.txt")
    two.begin("make")
    by_hand(checkout, "echo x | tee -a a.py b.py one.txt unclear.txt")
    one.end("make one.txt")
    two.end("make")
    assert [sorted(work.files) for work in plans] == [["a.py", "one.txt", "unclear.txt"], ["b.py", "unclear.txt"]]


def test_a_change_that_no_call_explains_is_shown(plans, checkout):
    settled(*plans)
    by_hand(checkout, "echo person | tee -a b.py notes")
    assert settled(*plans) == [{"notes": "+person"}, {"b.py": "+person", "notes": "+person"}]


def test_a_later_plan_starts_from_the_earlier_ones_work(start, live_reviewer, checkout):
    one = start("a.py")
    one.run("echo one >> a.py")
    one.complete_step()
    one.close("plan_complete", summary="Done")
    two = start("b.py")
    two.run("echo two >> b.py")
    by_hand(checkout, "echo person >> a.py")
    assert settled(two) == [{"a.py": "+person", "b.py": "+two"}]
    two.complete_step()
    two.close("plan_complete", summary="Done")
    live_reviewer.decide(one.id, "send_back", digest=one.diff["digest"], note="Again").ok()
    one.hook.call("plan_status", plan_id=one.id, full=True)
    assert one.run("echo again > c.py") == {"a.py": "+one", "c.py": "+again"}


def test_a_plan_in_review_keeps_its_files_until_its_conversation_ends(plans, checkout):
    one, two = plans
    one.run("echo one >> a.py")
    one.complete_step()
    one.close("plan_complete", summary="Done")
    two.begin("make test")
    one.run("sed -i s/one/formatted/ a.*")
    two.end("make test")
    by_hand(checkout, "echo person >> a.py")
    assert settled(one, two) == [{"a.py": "+formatted +person"}, {}]
    one.hook.send("SessionEnd-exit")
    by_hand(checkout, "echo later >> a.py")
    assert settled(two) == [{"a.py": "+later"}]
