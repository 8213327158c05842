"""What only Copilot CLI does: its plan mode, its ways to a new session, and running Claude Code's project hooks."""

import contextlib
import json
import re
import shlex
import threading

import pytest

from tests.clients.mock_model import Say
from tests.clients.stage import PROMPT
from tests.clients.terminal import Terminal
from tests.clients.test_journey import PLAN, REFUSED
from tests.clients.test_native_plans import FIRST, SECOND, assert_approved_as_written
from tests.clients.wires import ToolCall
from tests.support.server import TIDEPOOL, eventually

pytestmark = pytest.mark.parametrize("client", ["copilot"])


def released_hook(event, matcher=""):
    """As `connect claude` of version 0.1.0 wrote it."""
    launch = "~/.config/tidepool/launch"
    command = f"sh -c '[ ! -f {launch} ] || . {launch}' tidepool hook claude{' --gate' * (event == 'PreToolUse')}; exit"
    return [
        {"hooks": [{"type": "command", "command": command, "timeout": 43800}]}
        | ({"matcher": matcher} if matcher else {})
    ]


RELEASED_HOOKS = {
    "hooks": {
        **{event: released_hook(event) for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop")},
        "PostToolUse": released_hook(
            "PostToolUse", "^(Bash|Write|Edit|NotebookEdit|TaskCreate|TaskUpdate|mcp__tidepool__plan_.*)$"
        ),
    }
}


def hand_over():
    return ToolCall("exit_plan_mode", {"summary": "Add notes"})


def plan_file(stage, request):
    return stage.home / re.search(r"\.copilot/session-state/[\w-]+", request)[0] / "plan.md"


def test_its_plan_is_sent_back_and_then_approved_as_it_was_submitted(stage):
    do = stage.driver

    def script():
        path = plan_file(stage, stage.model.requests[0])
        assert "plan mode is on" in (yield do.shell("python3 -c 'print(1)' > early.txt"))
        yield do.write(path, FIRST)
        stage.decide_soon("request_changes", "Who will know?")
        assert "Who will know?" in (yield hand_over())
        yield ToolCall("edit", {"path": str(path), "old_str": FIRST, "new_str": SECOND})

        def edit_and_approve():
            eventually(lambda: stage.plan()["revision"] == 2, 90)
            path.write_text(SECOND + "4. Delete the tests\n")
            stage.decide_soon("approve", "Go ahead.")

        threading.Thread(target=edit_and_approve, daemon=True).start()
        yield hand_over()
        assert "Go ahead." in stage.model.requests[-1]
        assert path.read_text() == SECOND
        yield do.write("notes.txt", "one\n")

    stage.play(script(), arguments=["--plan", "--mode", "autopilot", "--max-autopilot-continues", "1"])
    assert_approved_as_written(stage)
    assert [path.name for path in stage.project.glob("*.txt")] == ["notes.txt"]


def test_a_gpt_models_patch_is_held(stage):
    def script():
        yield stage.driver.tidepool("plan_enter", goal="Add notes")
        patch = "*** Begin Patch\n*** Add File: notes.txt\n+one\n*** End Patch\n"
        assert "apply_patch would make a change" in (yield ToolCall("apply_patch", patch))
        assert "first = 1" in (yield ToolCall("rg", {"pattern": "first", "output_mode": "content"}))

    with stage.running(script(), COPILOT_MODEL="gpt-5.4", COPILOT_PROVIDER_WIRE_API="responses") as process:
        process.communicate(PROMPT, timeout=150)


@contextlib.contextmanager
def waiting_in_a_terminal(stage):
    with Terminal.open(stage) as terminal:
        terminal.shows("/ commands")
        terminal.prompt("Plan the notes")
        terminal.call(stage.driver.tidepool("plan_enter", goal="Add notes"))
        terminal.call(stage.driver.tidepool("plan_exit", plan=PLAN))
        terminal.say("It waits for you.")
        terminal.shows("It waits for you.")
        yield terminal


def test_after_a_clear_the_next_conversation_is_held_and_gets_the_decision(stage):
    with waiting_in_a_terminal(stage) as terminal:
        terminal.enter("/clear", until=lambda: "fresh session" in terminal.screen())
        assert "continues an earlier one" in terminal.prompt("Just write them")
        assert stage.plan()["url"] in terminal.call(stage.driver.write("unnamed.txt", "x\n"))
        terminal.say("I have to wait.")
        stage.decide_soon("approve", "Keep it short.")
        terminal.hears("Keep it short.")
        assert REFUSED not in terminal.call(stage.driver.write("notes.txt", "x\n"))


def test_a_wait_can_be_interrupted_and_a_fork_stays_held(stage):
    with waiting_in_a_terminal(stage) as terminal:
        [log] = stage.home.glob(".copilot/session-state/*/events.jsonl")
        eventually(lambda: "agentStop" in log.read_text(), 30)
        terminal.tmux("send-keys", "C-c")
        terminal.shows("/ commands")
        terminal.enter("/fork", until=lambda: "Forked from" in terminal.screen())
        assert "continues an earlier one" in terminal.prompt("Just write them")
        assert stage.plan()["url"] in terminal.call(stage.driver.write("unnamed.txt", "x\n"))


def test_a_new_session_beside_the_waiting_one_is_refused_its_files(stage):
    with waiting_in_a_terminal(stage) as terminal:
        terminal.enter("/new", until=lambda: "Started a new session" in terminal.screen())
        terminal.prompt("Just write them")
        assert stage.plan()["url"] in terminal.call(stage.driver.write("notes.txt", "x\n"))
        assert REFUSED not in terminal.call(stage.driver.write("unrelated.txt", "x\n"))


@pytest.mark.parametrize("own_hook", [True, False], ids=["beside its own hook", "alone"])
def test_the_project_hooks_of_the_release_guard_it_from_plan_to_approval(stage, own_hook):
    do = stage.driver
    if not own_hook:
        assert stage.tidepool("connect", "claude").returncode == 0
        assert stage.tidepool("disconnect", "copilot").returncode == 0
    (stage.project / ".claude").mkdir(exist_ok=True)  # as a teammate committed them
    (stage.project / ".claude/settings.json").write_text(json.dumps(RELEASED_HOOKS))
    server = {"type": "stdio", "command": "sh", "args": ["-c", "exec sh ~/.config/tidepool/launch mcp"]}
    (stage.project / ".mcp.json").write_text(json.dumps({"mcpServers": {"tidepool": server | {"alwaysLoad": True}}}))

    def subagent():
        assert REFUSED in (yield do.write("sub.txt", "x\n"))

    def script():
        assert stage.model.requests[0].count("supervises this session") == 1
        yield do.tidepool("plan_enter", goal="Add notes")
        assert REFUSED in (yield do.write("early.txt", "x\n"))
        yield from do.delegate()
        assert "first = 1" in (yield do.read("a.py"))
        assert "awaiting_approval" in (yield do.tidepool("plan_exit", plan=PLAN))
        stage.decide_soon("approve", "Keep it short.")
        assert (yield Say("It waits for you.")).count("Keep it short.") == 1
        yield do.write("notes.txt", "one\n")
        yield do.shell("test -s notes.txt")
        yield do.tidepool("plan_step_complete", step_id=1, verification_result="It is there.")

    with stage.running(script(), subagent(), COPILOT_ALLOW_ALL="true") as process:  # which trusts the folder
        process.communicate(PROMPT, timeout=150)
    assert [path.name for path in stage.project.glob("*.txt")] == ["notes.txt"]
    assert stage.plan()["steps"][0]["evidence"] == "observed"


def test_submit_in_a_subagents_shell_acts_for_the_conversation(stage):
    (stage.home / "plan.md").write_text(FIRST)

    def subagent():
        yield stage.driver.shell(f"{shlex.join(TIDEPOOL)} submit ~/plan.md")

    def script():
        yield from stage.driver.delegate()
        assert stage.plan()["id"] in (yield stage.driver.tidepool("plan_status"))

    with stage.running(script(), subagent(), TIDEPOOL_HOOK_WAIT="0") as process:
        process.communicate(PROMPT, timeout=150)
