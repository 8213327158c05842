"""A change to a waiting plan's files is reported, and nothing else is."""

import os
import shutil
import time

import pytest

from tests.support.callers import PLAN
from tests.support.server import eventually

CLOCK_ERROR_SECONDS = 1  # the hook and the server compare times only to within a request's delay


@pytest.fixture
def plan_id(hook):
    (hook.project / "docs").mkdir()
    (hook.project / "docs/old.md").write_text("old\n")
    (hook.project / ".gitignore").write_text("*.log\n")
    hook.send("SessionStart-startup")
    steps = [{"description": "Do it", "files": ["a.py", "new.py", "docs", "src/**/*.ts"]}]
    return hook.agent.submit({**PLAN, "steps": steps, "files_to_create": [], "files_to_modify": []}, session="one")


@pytest.fixture
def reported(live_reviewer, plan_id):
    def files():
        deviations = live_reviewer.get(f"plans/{plan_id}").ok()["deviations"]
        return sorted(path for each in deviations if each["kind"] == "changed_while_held" for path in each["files"])

    return files


def look(hook):
    hook.send("SessionStart-startup")


def write_call(hook):
    return {"tool_name": "Write", "tool_input": {"file_path": str(hook.project / "a.py")}}


@pytest.mark.parametrize("in_git", [True, False])
def test_changed_new_and_deleted_files_count_at_any_sessions_look(in_git, hook, hook_of, reported):
    if not in_git:
        shutil.rmtree(hook.project / ".git")
    look(hook)
    before = (hook.project / "a.py").stat()
    (hook.project / "a.py").write_text("first = 2\n")
    os.utime(hook.project / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    (hook.project / "docs/old.md").unlink()
    (hook.project / "src/deep").mkdir(parents=True)
    for name in ("new.py", "docs/new.md", "src/deep/x.ts", "src/deep/x.css", "b.py"):
        (hook.project / name).write_text("x")
    look(hook_of("claude", "another"))
    assert reported() == ["a.py", "docs/new.md", "docs/old.md", "new.py", "src/deep/x.ts"]


def test_a_touch_an_ignored_file_and_an_edit_after_approval_do_not(hook, plan_id, reported, live_reviewer):
    look(hook)
    (hook.project / "a.py").touch()
    (hook.project / "docs/build.log").write_text("x")
    look(hook)
    live_reviewer.decide(plan_id, "approve").ok()
    (hook.project / "a.py").write_text("approved\n")
    (hook.project / "docs/old.md").unlink()
    look(hook)
    assert reported() == []
    assert not list(hook.home.glob(".config/tidepool/memory/watch-*/*"))


def test_a_change_before_the_first_look_counts(hook, reported):
    time.sleep(CLOCK_ERROR_SECONDS)
    (hook.project / "a.py").write_text("early\n")
    look(hook)
    assert reported() == ["a.py"]


def test_it_shows_while_the_hook_waits(hook, plan_id, reported, live_reviewer):
    waiting = hook.start("Stop-first")
    try:
        eventually(lambda: list(hook.home.glob(".config/tidepool/memory/watch-*/*")), 30)
        (hook.project / "a.py").write_text("meanwhile\n")
        eventually(lambda: reported() == ["a.py"], 30)
    finally:
        live_reviewer.decide(plan_id, "approve").ok()
        hook.answer(waiting)


def test_the_last_look_comes_before_the_first_write_also_after_a_pause(hook, plan_id, reported, live_reviewer):
    live_reviewer.decide(plan_id, "approve").ok()
    hook.shell("echo allowed > a.py")
    live_reviewer.decide(plan_id, "pause").ok()
    look(hook)
    assert reported() == []
    (hook.project / "a.py").write_text("while paused\n")
    time.sleep(CLOCK_ERROR_SECONDS)
    live_reviewer.decide(plan_id, "resume").ok()
    assert hook.before("shell-write", **write_call(hook)) == {}
    assert reported() == ["a.py"]


@pytest.mark.parametrize("by_shell", [False, True])
def test_a_write_that_was_passed_just_before_a_pause_does_not_count(by_shell, hook, plan_id, reported, live_reviewer):
    call = {"tool_input": {"command": "make"}} if by_shell else write_call(hook)
    live_reviewer.decide(plan_id, "approve").ok()
    assert hook.before("shell-write", **call) == {}
    live_reviewer.decide(plan_id, "pause").ok()
    look(hook)
    (hook.project / "a.py").write_text("late\n")
    hook.send("PostToolUse-shell-success", **call)
    look(hook)
    assert reported() == []
    (hook.project / "a.py").write_text("later still\n")
    look(hook)
    assert reported() == ["a.py"]


def test_the_submitted_file_may_be_edited(hook, server, live_reviewer):
    file = hook.project / "PLAN.md"
    file.write_text("# Plan\n\n1. Edit `a.py`, then delete `PLAN.md`\n")
    link = server.run("submit", "PLAN.md", cwd=hook.project, **hook.env).stdout
    look(hook)
    file.write_text("# Plan\n")
    (hook.project / "a.py").write_text("x")
    look(hook)
    deviations = live_reviewer.get(f"plans/{link.split('/')[-2]}").ok()["deviations"]
    assert [each["files"] for each in deviations] == [["a.py"]]
