"""A waiting plan's files are reserved, and paths are compared by the file that they mean."""

import pytest

from tests.support.callers import PLAN
from tests.support.cast import new_agent
from tests.support.conversations import Conversation


def naming(*files):
    return {**PLAN, "steps": [{"description": "Do it", "files": list(files)}]}


@pytest.fixture
def planner(agent):
    return Conversation(agent, "planner")


@pytest.fixture
def other(agent):
    return Conversation(agent, "other")


def test_they_are_reserved_while_it_waits_or_is_paused(planner, other, reviewer):
    plan_id = planner.submit()
    for decision, allowed in [(None, False), ("approve", True), ("pause", False), ("cancel", True)]:
        if decision:
            reviewer.decide(plan_id, decision).ok()
        for verdict in (other.write("api/app.py"), other.write("docs/new.md"), other.shell("sed -i s/a/b/ api/*.py")):
            assert verdict["allow"] is allowed
            assert allowed or f"/plans/{plan_id}/" in verdict["reason"]
        assert other.write("api/unrelated.py")["allow"] and other.shell("pytest && mkdir -p api")["allow"]


@pytest.mark.parametrize(
    "name", [".", "./", "**", "*", "**/*", "*.py", "**/*.py", "..", "/", "/work", "/work/app", "~"]
)
def test_a_catch_all_reserves_nothing(name, planner, other):
    planner.submit(naming(name))
    assert other.write("api/app.py")["allow"]


@pytest.mark.parametrize("name", ["api", "api/*.py", "**/app.py", "a*.py", "/work/app/api/app.py", "api/{app,b}.py"])
def test_anything_more_exact_does(name, planner, other):
    planner.submit(naming(name))
    assert not other.write("app.py", cwd="/work/app/api")["allow"]


@pytest.mark.parametrize(("own", "allowed"), [("api/app.py", True), ("api/", True), (".", False), ("b.py", False)])
def test_a_session_whose_own_approved_plan_names_the_file_may_write_it(own, allowed, planner, other, reviewer):
    reviewer.decide(other.submit(naming(own)), "approve").ok()
    planner.submit()
    assert other.write("api/app.py")["allow"] is allowed


def test_only_in_its_checkout(agent, other_agent, planner):
    planner.submit(naming("api/app.py", "test_*.py"))
    for root in ("/work/app-two", "/work/app/.claude/worktrees/one"):
        worktree = Conversation(agent, root, root=root)
        assert worktree.write("api/app.py")["allow"] and worktree.write("test_a.py")["allow"]
        assert not worktree.write("/work/app/api/app.py")["allow"]
    assert Conversation(agent, "far", machine="desktop").write("api/app.py")["allow"]
    assert not Conversation(other_agent, "same folder").write("api/app.py")["allow"]
    assert other_agent.gate("write_file", "no machine", path="api/app.py")["allow"]
    assert Conversation(new_agent("outsider", project="elsewhere"), "a").write("api/app.py")["allow"]


LINKS = {"/work/app/current": "/work/app/api", "/home/dev/app": "/work/app", "/work/app/docs/out": "/work/app/secret"}
SPELLINGS = ["api/app.py", "current/app.py", "/home/dev/app/api/app.py"]


@pytest.mark.parametrize("planned", ["api/app.py", "current/app.py", "current/*.py"])
@pytest.mark.parametrize("written", SPELLINGS)
def test_a_link_on_either_side_means_the_same_file(planned, written, reviewer):
    agent = new_agent("careful", strict=True)
    planner = Conversation(agent, "planner", links=LINKS)
    plan_id = planner.submit(naming(planned))
    assert plan_id in Conversation(new_agent("free"), "other", links=LINKS).write(written)["reason"]
    reviewer.decide(plan_id, "approve").ok()
    assert planner.write(written)["allow"] and planner.shell(f"echo x > {written}")["allow"]
    planner.report("changed", files=[{"path": "api/app.py"}])
    assert agent.get(f"plans/{plan_id}")["deviations"] == []


def test_a_link_out_of_a_planned_folder_is_not_planned(reviewer):
    planner = Conversation(new_agent("careful", strict=True), "planner", links=LINKS)
    reviewer.decide(planner.submit(naming("docs/")), "approve").ok()
    assert "secret/key" in planner.write("docs/out/key")["reason"]


def test_a_plan_file_that_links_into_the_project_is_held(agent):
    planner = Conversation(agent, "planner", links={"/home/dev/.claude/plans/a.md": "/work/app/README.md"})
    planner.submit()
    assert not planner.write("/home/dev/.claude/plans/a.md")["allow"]
    assert planner.write("/home/dev/.claude/plans/b.md")["allow"]


def test_the_clients_own_plan_mode_holds_writes(other, reviewer):
    assert "plan mode" in other.shell("echo x > a.py", plan_mode=True)["reason"]
    assert other.shell("git log", plan_mode=True)["allow"]
    assert other.write("/home/dev/.claude/plans/a.md", plan_mode=True)["allow"]
    assert other.write("a.py")["allow"]
    reviewer.decide(other.submit(), "approve").ok()
    assert "switch plan mode off" in other.write("api/app.py", plan_mode=True)["reason"]


def test_a_folder_that_holds_them_cannot_be_removed_or_moved(planner, other):
    planner.submit(naming("api/v1/app.py"))
    for command in ("rm -rf api", "git mv api x", "git checkout -- api", "mv api/v1/ x", "git -C api restore ."):
        assert "reserved" in other.shell(command)["reason"], command
    for command in ("mkdir -p api", "cp notes.txt api/", "mv Makefile api", "rm -r api/v2 ap", "touch api"):
        assert other.shell(command)["allow"], command


def test_removing_a_link_leaves_its_target_alone(planner, other):
    planner.submit(naming("api/app.py"))
    other.links = {"/work/app/link": "/work/app/api/app.py", "/work/app/folder": "/work/app/api"}
    assert other.shell("rm link; mv folder elsewhere")["allow"]
    for command in ("echo x > link", "rm folder/app.py", "rm -r folder/", "echo x > link; rm link"):
        assert not other.shell(command)["allow"], command
