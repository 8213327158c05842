"""Each real client, set up only by `connect`."""

import shutil

import pytest

from tests.clients.drivers import DRIVERS
from tests.clients.mock_model import Say
from tests.support import outages
from tests.support.checkouts import git, new_checkout
from tests.support.server import eventually

pytestmark = pytest.mark.parametrize("client", DRIVERS)

REFUSED = "[Tidepool]"
PLAN = {
    "summary": "Add notes.",
    "approach": "One file.",
    "steps": [
        {"description": "Write the notes", "files": ["notes.txt"], "verification": "test -s notes.txt"},
        {"description": "Change b", "files": ["b.py"], "verification": "grep -q third b.py"},
    ],
}


def until_decided(stage, submission, decision, note, comment=None):
    """What the model hears next. It ends its turn, and makes no call to ask."""
    assert "end your turn" in (yield submission) + stage.model.requests[-1]
    stage.decide_soon(decision, note, comment)
    yield Say("It waits for you.")
    return stage.model.requests[-1]


def changed(stage, query=""):
    return sorted(file["path"] for file in stage.agent.get(f"plans/{stage.plan()['id']}/changes{query}")["files"])


def test_from_plan_to_completion(stage):
    do = stage.driver

    def subagent():
        assert REFUSED in (yield do.write("sub.txt", "x\n"))
        assert "first = 1" in (yield do.read("a.py"))

    def script():
        assert "supervises this session" in stage.model.requests[0]
        assert "planning" in (yield do.tidepool("plan_enter", goal="Add notes"))
        assert "plan_exit" in (yield do.write("early.txt", "x\n"))
        assert REFUSED in (yield do.shell("echo x > shell.txt"))
        yield from do.delegate()
        assert "first = 1" in (yield do.read("a.py"))
        assert "second = 2" in (yield do.shell("git show HEAD:b.py"))
        assert stage.agent.call("plan_status")["plan"] is None, "the plan must belong to the client's session"

        submission = do.tidepool("plan_exit", plan=PLAN)
        heard = yield from until_decided(stage, submission, "approve", "Keep it short.", "Use plain words.")
        assert "Keep it short." in heard and "Use plain words." in heard

        yield do.write("notes.txt", "one\n")
        yield do.shell("echo stray > c.py")
        eventually(lambda: changed(stage) == ["c.py", "notes.txt"])  # no hook runs now, so a worker has outlived one
        yield do.shell("echo more >> a.py")
        yield do.shell("test -s notes.txt")
        yield do.tidepool("plan_step_complete", step_id=1, verification_result="It is there.")

        change = do.tidepool("plan_modify", step_id=2, reason="Not needed", new_description="Leave b alone")
        assert "Good catch." in (yield from until_decided(stage, change, "approve", "Good catch."))

        yield do.shell("sed -i /more/d a.py")
        yield do.shell("grep -q third b.py")
        yield do.tidepool("plan_step_complete", step_id=2, verification_result="All passed")
        yield from do.list_todos("Write notes", "Tell the team")
        yield do.tidepool("plan_complete", summary="Added notes.")

    stage.play(script(), subagent())

    assert {path.name for path in stage.project.glob("*.txt")} == {"notes.txt"}
    plan = stage.plan()
    assert plan["status"] == "completed"
    assert [step["evidence"] for step in plan["steps"]] == ["observed", "failed"]
    unplanned = {each["files"][0]: each["status"] for each in plan["deviations"] if each["kind"] == "unplanned_file"}
    assert [path for path, status in unplanned.items() if status != "withdrawn"] == ["c.py"]
    assert (changed(stage, "?step=1"), changed(stage, "?step=2")) == (["a.py", "c.py", "notes.txt"], ["a.py"])
    todos = [
        (todo["content"], todo["status"]) for todo in stage.agent.call("todo_read")["todos"] if not todo["dropped"]
    ]
    assert todos == [("Write notes", "completed"), ("Tell the team", "pending")]
    checked = stage.tidepool("doctor")
    assert checked.returncode == 0 and "note" not in checked.stdout.split(), checked.stdout


def test_a_held_session_stays_held_after_a_rejection_and_in_an_outage(stage):
    do = stage.driver

    def script():
        yield do.tidepool("plan_enter", goal="Add notes")
        submission = do.tidepool("plan_exit", plan=PLAN)
        assert "Not this week." in (yield from until_decided(stage, submission, "reject", "Not this week."))
        assert "Not this week." in (yield do.write("rejected.txt", "x\n"))

        yield do.tidepool("plan_enter", goal="Add other notes")
        stage.server.kill()
        assert REFUSED in (yield do.write("stopped.txt", "x\n"))
        assert REFUSED in (yield do.shell("touch shell.txt"))
        for answer in (outages.HANG, outages.ERROR, outages.HTML):
            with outages.impostor(stage.server.port, answer):
                assert REFUSED in (yield do.write("impostor.txt", "x\n"))
        if stage.client != "codex":  # it reads only through the shell, which only the server can judge
            assert "first = 1" in (yield do.read("a.py"))

    stage.play(script())
    assert not list(stage.project.glob("*.txt"))


def test_subfolders_and_worktrees_are_held_and_other_folders_untouched(stage):
    stage.agent.call("plan_enter", goal="Hold every session").ok()
    main, do = stage.project, stage.driver
    (main / "src").mkdir()
    git(main, "worktree", "add", "../linked")

    def held():
        assert REFUSED in (yield do.shell("echo x > held.txt"))

    def free():
        assert "plan_enter" not in stage.model.requests[0]
        assert "was started outside" in (yield do.shell(f"cd '{main}' && echo x > held.txt"))
        yield do.write("free.txt", "x" * 100_000 + "\n")  # more than a pipe holds

    if stage.client == "claude":
        stage.play(held(), arguments=["--worktree", "nested"])
    for folder in (main / "src", main.parent / "linked"):
        stage.move_to(folder)
        stage.play(held())
    stage.move_to(new_checkout(main.parent / "other"))
    stage.play(free())
    assert (stage.project / "free.txt").exists() and not list(main.parent.rglob("held.txt"))


def test_a_teammate_without_tidepool_is_not_locked_out(stage):
    stage.agent.call("plan_enter", goal="Hold every session").ok()
    shutil.rmtree(stage.home / ".config/tidepool")

    def script():
        yield stage.driver.write("theirs.txt", "x\n")

    stage.play(script())
    assert (stage.project / "theirs.txt").exists()
