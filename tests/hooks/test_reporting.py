import json
import os
import shutil
import time

import pytest

from tests.support.checkouts import git
from tests.support.hooks import CLIENTS, context

CHECK = "grep -q first a.py"
PLAN = {
    "summary": "Change both.",
    "approach": "Edit.",
    "steps": [{"description": "Change them", "files": ["a.py", "b.py"], "verification": CHECK}],
}


@pytest.fixture
def approve(live_reviewer):
    def approved(hook, plan=PLAN):
        key = hook.agent.submit(plan, session=hook.session)
        live_reviewer.decide(key, "approve").ok()
        return lambda: sorted(
            path for each in live_reviewer.get(f"plans/{key}")["deviations"] for path in each["files"]
        )

    return approved


def evidence(hook):
    hook.call("plan_step_complete", step_id=1, verification_result="All passed")
    return hook.call("plan_status")["plan"]["steps"][0]["evidence"]


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ([CHECK, "cat b.py"], "observed"),
        (["echo other > a.py", CHECK], "failed"),
        ([CHECK, "echo more >> b.py"], "reported"),
        ([f"touch cache.bin && {CHECK}"], "observed"),
    ],
)
def test_evidence_follows_what_really_ran(hook, approve, commands, expected, in_git):
    if not in_git:
        shutil.rmtree(hook.project / ".git")
    approve(hook)
    for command in commands:
        hook.shell(command)
    assert evidence(hook) == expected


@pytest.mark.parametrize(("output", "expected"), [("3 passed", "observed"), ("1 failed", "failed"), ("", "reported")])
@pytest.mark.parametrize("client", CLIENTS)
def test_a_run_piped_into_tail_is_judged_by_its_summary(hook_of, approve, client, output, expected):
    hook, call = hook_of(client), {"command": "pytest -q 2>&1 | tail -5"}
    approve(hook, PLAN | {"steps": [{"description": "Test", "verification": "pytest -q"}]})
    if client == "opencode":
        ran = {"tool": "bash", "sessionID": hook.session, "args": call}
        hook.send("tool.execute.after-shell-success", input=ran, output={"output": output, "metadata": {"exit": 0}})
    elif client == "copilot":
        result = {"textResultForLlm": f"{output}\n<shellId: 0 completed with exit code 0>"}
        hook.send("postToolUse-shell-success", toolArgs=call, toolResult=result)
    elif client == "gemini":
        hook.send("AfterTool-shell-success", tool_input=call, tool_response={"llmContent": f"Output: {output}"})
    else:
        response = {"stdout": output} if client == "claude" else output
        hook.send("PostToolUse-shell-success", tool_input=call, tool_response=response)
    assert evidence(hook) == expected


def test_the_model_is_told_when_a_run_shows_nothing(hook, approve):
    approve(hook)
    answer = hook.send("PostToolUse-shell-success", tool_input={"command": f"{CHECK} || true"})
    assert "on its own" in context(answer)


def test_a_write_outdates_a_run_even_if_its_result_is_lost(hook, approve):
    approve(hook)
    hook.shell(CHECK)
    hook.before("write")
    (hook.project / "a.py").write_text("first = 2\n")
    hook.before("mcp", tool_name="mcp__tidepool__plan_step_complete")
    assert evidence(hook) == "reported"


def test_a_background_command_shows_nothing(hook, approve):
    approve(hook)
    hook.send("PostToolUse-shell-background", tool_input={"command": CHECK})
    assert evidence(hook) == "reported"


def test_an_edit_that_no_tool_made_is_seen_before_the_step_is_completed(hook, approve):
    approve(hook)
    hook.shell(CHECK)
    (hook.project / "a.py").write_text("changed in an editor\n")
    hook.before("mcp", tool_name="mcp__tidepool__plan_step_complete")
    assert evidence(hook) == "reported"


@pytest.mark.parametrize(("client", "event"), [("gemini", "AfterTool"), ("opencode", "tool.execute.after")])
@pytest.mark.parametrize(
    ("ending", "command", "expected"),
    [("success", "git status --short", "observed"), ("failure", "echo failing >&2; exit 3", "failed")],
)
def test_each_clients_way_of_giving_a_result(hook_of, approve, client, event, ending, command, expected):
    hook = hook_of(client)
    approve(hook, PLAN | {"steps": [{"description": "Look", "verification": command}]})
    hook.send(f"{event}-shell-{ending}")
    assert evidence(hook) == expected


@pytest.mark.parametrize(("code", "expected"), [(0, "observed"), (3, "failed"), (None, "reported")])
def test_codex_gives_its_result_only_in_the_transcript(hook_of, approve, tmp_path, code, expected):
    hook, transcript = hook_of("codex"), tmp_path / "rollout.jsonl"
    items = [
        {"type": "CommandExecution", "id": call, "exit_code": code} for call, code in [("this", code), ("other", 0)]
    ]
    transcript.write_text(
        "".join(json.dumps({"payload": {"item": item}}) + "\n" for item in items) + '{"CommandExecution'
    )
    approve(hook)
    call = {"tool_input": {"command": CHECK}, "tool_use_id": "this", "transcript_path": str(transcript)}
    hook.send("PostToolUse-shell-success", **call)
    assert evidence(hook) == expected


def test_drift_counts_only_what_changed_since_approval(hook, approve):
    for name in ("idle.txt", "busy.txt", ".gitignore"):
        (hook.project / name).write_text("*.log\n")
        os.utime(hook.project / name, (time.time() - 60,) * 2)
    objects = git(hook.project, "count-objects")
    unplanned = approve(hook)
    hook.shell("echo more >> a.py; echo new > 'ç é.py'; echo x > build.log; rm build.log; sh -c 'date >$0' run.log")
    assert unplanned() == ["ç é.py"]
    assert git(hook.project, "count-objects") == objects and git(hook.project, "diff", "--cached") == ""
    hook.shell("echo more >> busy.txt")
    assert unplanned() == ["busy.txt", "ç é.py"]


def test_committing_or_moving_a_file_hides_nothing(hook, approve):
    unplanned = approve(hook)
    hook.shell("git mv b.py d.py && git -c user.name=A -c user.email=a@example.com commit -m Move")
    assert unplanned() == ["d.py"]


@pytest.mark.parametrize("event", ["PostToolUse-shell-success", "Stop-first"])
def test_a_change_between_approval_and_the_next_event_counts(hook, approve, event):
    unplanned = approve(hook)
    time.sleep(0.5)
    (hook.project / "c.py").write_text("x\n")
    hook.send(event)
    assert unplanned() == ["c.py"]


def test_a_project_inside_a_larger_repository_with_no_commit_yet(hook, approve, tmp_path):
    shutil.rmtree(hook.project / ".git")
    git(tmp_path, "init")
    unplanned = approve(hook)
    hook.shell("touch c.py $(echo ../outside.py)")
    assert unplanned() == ["c.py"]


@pytest.mark.parametrize("client", [name for name in CLIENTS if name != "copilot"])  # its list is in a database
def test_a_native_list_feeds_the_agents(hook_of, client):
    hook = hook_of(client)
    assert hook.before("todo-write") == {}
    assert [(todo["content"], todo["status"]) for todo in hook.call("todo_read")["todos"]] == [
        ("Write notes", "in_progress")
    ]


def test_a_native_list_that_is_refused_is_not_lost_silently(hook):
    todos = [{"content": f"Task {number}", "status": "pending"} for number in range(1001)]
    assert "This todo list was not saved" in context(hook.before("todo-write", tool_input={"todos": todos}))
