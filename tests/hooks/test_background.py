"""The installed hook leaves the results of edits and commands to a worker, and nothing is lost or misplaced by that."""

import contextlib
import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.checkouts import git
from tests.support.hooks import InstalledHook, notice, refusal
from tests.support.server import TIDEPOOL, eventually
from tests.support.working import Work, by_hand

CHECK = "grep -q first a.py"


@pytest.fixture
def hook(checkout, tmp_path, live_agent):
    return InstalledHook("claude", checkout, tmp_path / "home", live_agent, "one").install()


@pytest.fixture
def work(hook, live_reviewer):
    work = Work(hook, live_reviewer, check=CHECK, steps=2)
    work.run("true")
    reported(work)
    return work


def reported(work):
    eventually(lambda: not work.hook.spooled)
    return work.changed()


def of_step(work, number):
    return [file["path"] for file in work.reviewer.get(f"plans/{work.id}/changes?step={number}")["files"]]


def evidence(work):
    return work.hook.call("plan_status")["plan"]["steps"][0]["evidence"]


def unknown(work):
    exceptions = work.reviewer.get(f"plans/{work.id}/report")["exceptions"]
    return " ".join(each["text"] for each in exceptions if "had not reported" in each["text"])


def test_calls_go_on_while_the_workers_have_not_reported(work):
    with work.hook.with_workers_stuck():
        work.write("a.py", "first = 2\n")
        assert work.run("echo new > c.py") == {}
    assert reported(work) == {"a.py": "-first = 1 +first = 2", "c.py": "+new"}


def test_a_worker_holds_no_pipe_of_the_clients_and_leaves_its_process_group(work):
    work.begin("echo new > c.py")
    by_hand(work.hook.project, "echo new > c.py")
    event = {"session_id": "one", "cwd": str(work.hook.project), "hook_event_name": "PostToolUse", "tool_name": "Bash"}
    raw, pipe = json.dumps(event | {"tool_input": {"command": "echo new > c.py"}}).encode(), subprocess.PIPE
    options = {"cwd": work.hook.project, "env": work.hook.env, "stdin": pipe, "stdout": pipe, "stderr": pipe}

    def has_left(group):
        with contextlib.suppress(ProcessLookupError):
            return os.killpg(group, 0)
        return True

    with work.hook.with_workers_stuck(), subprocess.Popen(work.hook.command(raw), process_group=0, **options) as hook:
        assert hook.communicate(raw, timeout=30) == (b"{}\n", b"")
        eventually(lambda: has_left(hook.pid))
    assert reported(work) == {"c.py": "+new"}


def test_each_step_gets_its_own_changes_though_every_worker_is_killed(work):
    with work.hook.without_workers():
        work.write("a.py", "first = 2\n")
        work.run(CHECK)
        work.complete_step(1)
        work.run("echo new >> b.py")
        work.complete_step(2)
    assert (of_step(work, 1), of_step(work, 2), evidence(work), unknown(work)) == (["a.py"], ["b.py"], "observed", "")


@pytest.mark.parametrize("event", ["Stop-first", "UserPromptSubmit-prompt", "SessionEnd-exit"])
def test_a_killed_workers_report_is_made_when_the_turn_or_the_session_ends(work, event):
    with work.hook.without_workers():
        work.run("echo new > c.py")
    work.hook.send(event)
    assert (work.changed(), work.hook.spooled) == ({"c.py": "+new"}, [])


def test_and_before_any_call_once_it_is_overdue(work):
    with work.hook.without_workers():
        work.run("echo new > c.py")
    [saved] = work.hook.spooled
    os.utime(saved, (saved.stat().st_mtime - 3,) * 2)
    work.hook.before("read")
    assert work.changed() == {"c.py": "+new"}


def test_another_conversations_overdue_file_makes_no_call_wait_and_only_its_user_can_read_it(work):
    with work.hook.without_workers():
        work.run("echo new > c.py")
    [saved] = work.hook.spooled
    (others := saved.with_name("claude.1")).write_text(saved.read_text().replace('"one"', '"two"'))
    os.utime(others, (saved.stat().st_mtime - 3,) * 2)
    os.utime(saved, (saved.stat().st_mtime + 3600,) * 2)
    work.hook.before("read")
    assert (work.changed(), saved.parent.stat().st_mode & 0o077) == ({}, 0)


@pytest.mark.parametrize(
    ("before", "after", "by_a_person"),
    [("true", "echo other > a.py", False), ("true", "echo other > a.py", True), ("cp a.py c.py", "cat c.py", False)],
)
def test_a_check_speaks_only_for_the_files_that_it_ran_on(work, before, after, by_a_person):
    with work.hook.without_workers():
        work.run(before)
        work.run(CHECK)
        by_hand(work.hook.project, after) if by_a_person else work.run(after)
        work.complete_step()
    assert evidence(work) == ("reported" if ">" in after else "observed")


def test_also_if_the_files_are_back_as_they_were_by_the_time_of_the_look(work):
    time.sleep(1 - time.time() % 1)  # git compares whole seconds, so it is hardest if all happens within one
    work.write("a.py", "first = 2\n")
    reported(work)
    with work.hook.without_workers():
        work.write("a.py", "broken\n")
        work.run(CHECK, fails=True)
        work.write("a.py", "first = 2\n")
        work.complete_step()
    assert evidence(work) == "reported"


def test_rest_waits_for_the_worker(work):
    with ThreadPoolExecutor() as pool:
        with work.hook.with_workers_stuck():
            work.write("a.py", "first = 2\n")
            completing = pool.submit(work.hook.call, "plan_step_complete", step_id=1, verification_result="Done")
            assert work.changed() == {} and not completing.done()
        completing.result()
    reported(work)
    assert of_step(work, 1) == ["a.py"] or unknown(work)  # on a very slow machine, the wait can run out


def test_and_says_what_it_does_not_know_if_none_comes(work):
    with work.hook.without_workers():
        work.write("a.py", "first = 2\n")
    work.hook.call("plan_step_complete", step_id=1, verification_result="Done")
    assert "when step 1 ended" in unknown(work)


def test_the_command_settles_first_even_in_the_middle_of_a_script(work):
    with work.hook.without_workers():
        work.run(CHECK)
        work.begin("./finish.sh")
        by_hand(work.hook.project, "echo new >> b.py")
        command = [*TIDEPOOL, "call", "plan_step_complete", '{"step_id": 1, "verification_result": "Done"}']
        env = work.hook.env | {"CLAUDE_CODE_SESSION_ID": "one"}
        subprocess.run(command, cwd=work.hook.project, env=env, check=True, capture_output=True)
    assert (of_step(work, 1), evidence(work), unknown(work)) == (["b.py"], "reported", "")


def test_parallel_calls_and_calls_that_look_alike(work):
    commands = ["echo x >> c.py", "echo x >> c.py", "echo y > d.py", "echo z > e.py"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work.run, commands))
    assert reported(work) == {"c.py": "+x +x", "d.py": "+y", "e.py": "+z"}
    work.hook.call("plan_step_complete", step_id=1, verification_result="Done")
    assert unknown(work) == ""


def test_two_plans_in_one_folder_keep_their_own_lines(work, live_reviewer):
    hook = work.hook
    other = Work(InstalledHook("claude", hook.project, hook.home, hook.agent, "two"), live_reviewer)
    with hook.without_workers():
        other.run("echo two >> b.py")
        work.begin("echo one >> b.py")
        other.hook.send("UserPromptSubmit-prompt")
        by_hand(hook.project, "echo one >> b.py")
        work.end("echo one >> b.py")
        work.complete_step()
        other.complete_step()
    assert (work.changed(), other.changed()) == ({"b.py": "+one"}, {"b.py": "+two"})


def test_a_worktrees_changes_and_a_secret_file_that_is_moved_at_once(work):
    git(work.hook.project, "worktree", "add", "../tree")
    with work.hook.without_workers():
        work.run("echo new > ../tree/c.py")
        work.write(".env", "KEY=value\n")
        work.run("mv .env notes.txt")
        work.complete_step()
    assert work.changed() == {"c.py": "+new", "notes.txt": "secret"}


def test_a_change_just_before_a_pause_is_shown(work):
    with work.hook.without_workers():
        work.run("echo new > c.py")
        work.reviewer.decide(work.id, "pause").ok()
        assert refusal(work.hook.before("write"))
    work.hook.send("UserPromptSubmit-prompt")
    assert work.changed() == {"c.py": "+new"}


def test_an_outage_that_a_worker_meets_is_told_and_loses_no_change(work):
    work.begin("echo new > c.py")
    by_hand(work.hook.project, "echo new > c.py")
    work.hook.env["TIDEPOOL_URL"] = "nowhere"
    work.end("echo new > c.py")
    assert reported(work) == {}
    assert "No answer" in notice(work.hook.before("read"))
    work.hook.env["TIDEPOOL_URL"] = work.hook.agent.url
    work.complete_step()
    assert (of_step(work, 1), unknown(work)) == (["c.py"], "")


@pytest.mark.parametrize("tool", ["plan_step_complete", "plan_complete"])
def test_work_is_not_closed_while_the_hook_cannot_report_it(work, tool):
    work.run("true")
    work.hook.env["TIDEPOOL_URL"] = "nowhere"
    assert "lacks your latest changes" in refusal(work.hook.before("mcp", tool_name=f"mcp__tidepool__{tool}"))
    assert not refusal(work.hook.before("mcp", tool_name="mcp__tidepool__plan_status"))
    work.hook.env["TIDEPOOL_URL"] = work.hook.agent.url
    assert not refusal(work.hook.before("mcp", tool_name=f"mcp__tidepool__{tool}"))


def test_a_late_report_leaves_the_next_calls_dialog_open(work):
    with work.hook.with_workers_stuck():
        work.run("true")
        work.hook.send("PermissionRequest-shell")
    reported(work)
    assert list(work.hook.home.glob(".config/tidepool/memory/session-*/dialog-*"))


@pytest.mark.parametrize("is_run_again", [False, True])
def test_the_model_hears_of_a_hidden_result_once_before_it_completes_the_step(work, is_run_again):
    work.run(f"{CHECK} || true")
    if is_run_again:
        work.run(CHECK)
    answers = [refusal(work.hook.before("mcp", tool_name="mcp__tidepool__plan_step_complete")) for _ in range(2)]
    assert ["on its own" in (answer or "") for answer in answers] == [not is_run_again, False]


def test_with_no_folder_for_the_spool_the_hook_reports_by_itself(work):
    work.begin("echo new > c.py")
    by_hand(work.hook.project, "echo new > c.py")
    (work.config / "memory/spool").rmdir()
    work.end("echo new > c.py")
    assert work.changed() == {"c.py": "+new"}


def test_a_failure_that_is_out_of_date_does_not_leave_an_earlier_pass_standing(work):
    work.run(CHECK)
    reported(work)
    with work.hook.without_workers():
        work.begin(CHECK)
        work.end(CHECK, failed=True)
        work.run("touch a.py")
        work.complete_step()
    assert evidence(work) == "reported"


def test_a_hook_that_could_not_catch_up_does_not_say_that_all_is_reported(work):
    work.run(CHECK)
    reported(work)
    [lock] = work.config.glob("memory/session-*/reporting.lock")
    with work.hook.without_workers():
        work.begin(CHECK)
        work.end(CHECK, failed=True)
        lock.unlink()
        lock.mkdir()  # quicker than waiting for a stuck worker
        work.complete_step()
    assert evidence(work) == "reported" and "when step 1 ended" in unknown(work)


def test_no_worker_is_left_to_look_in_the_middle_of_a_checkout(work):
    project = work.hook.project
    by_hand(project, "git worktree add -b other ../other; cd ../other; echo theirs >> b.py; git commit -am Theirs")
    by_hand(project, "git worktree remove ../other")
    with work.hook.without_workers():
        work.write("a.py", "first = 2\n")
        work.begin("git checkout other")
    by_hand(project, "git read-tree -mu HEAD other")  # git changes the files first, and HEAD last
    work.hook.send("UserPromptSubmit-prompt")  # in place of a late worker
    assert work.changed() == {"a.py": "-first = 1 +first = 2"}


def test_a_check_that_needed_a_file_which_is_cleaned_away_at_once(work):
    with work.hook.without_workers():
        work.write("c.py", "needed\n")
        work.run(CHECK)
        work.run("find . -name 'c.*' -delete")
        work.complete_step()
    assert evidence(work) == "reported"


def test_a_result_that_the_hook_reports_by_itself_comes_after_the_earlier_ones(work):
    with work.hook.without_workers():
        work.run(CHECK)
        work.begin(CHECK)
    launch = work.config / "launch"
    launch.write_text(launch.read_text().replace("$1.$$", work.hook.spooled[0].name))  # a process id is used again
    work.end(CHECK, failed=True)
    work.complete_step()
    assert evidence(work) == "failed"


def test_a_full_disk_is_named_and_leaves_no_half_of_a_file(work, tmp_path):
    (cat := tmp_path / "bin/cat").parent.mkdir()
    cat.write_text("#!/bin/sh\nhead -c 20; echo 'No space left on device' >&2; exit 1\n")
    cat.chmod(0o755)
    work.begin("echo new > c.py")
    by_hand(work.hook.project, "echo new > c.py")
    raw = json.dumps({"hook_event_name": "PostToolUse", "tool_name": "Bash"}).encode()
    env = work.hook.env | {"PATH": f"{cat.parent}:{os.environ['PATH']}"}
    ran = subprocess.run(work.hook.command(raw), input=raw, cwd=work.hook.project, env=env, capture_output=True)
    assert (ran.returncode, ran.stdout, ran.stderr, work.hook.spooled) == (1, b"", b"No space left on device\n", [])
    work.complete_step()
    assert of_step(work, 1) == ["c.py"]


def test_a_cancelled_plans_late_reports_are_not_the_next_ones(work, live_reviewer):
    with work.hook.without_workers():
        work.run("echo old > c.py")
        work.run(CHECK)
        live_reviewer.decide(work.id, "cancel").ok()
        following = Work(work.hook, live_reviewer, check=CHECK)
        following.complete_step()
    assert "changes may be missing" in work.diff["missing"][0]
    assert (following.changed(), evidence(following)) == ({}, "reported")
