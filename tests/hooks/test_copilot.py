"""What is peculiar to Copilot CLI's input."""

import json

import pytest

from tests.support.hooks import context, refusal
from tests.support.server import TIDEPOOL


@pytest.fixture
def copilot(hook_of):
    def of(session="one", process="1"):
        hook = hook_of("copilot", session)
        hook.env["COPILOT_LOADER_PID"] = process
        return hook

    return of


def log(hook, kind, **data):
    path = hook.home / ".copilot/session-state" / hook.session / "events.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(json.dumps({"type": kind, "data": data}, separators=(",", ":")), file=file)


def planning(hook):
    hook.send("sessionStart-new")
    hook.call("plan_enter", goal="Add notes")
    return hook


def test_the_briefing_has_the_instructions_that_it_hides(copilot, hook):
    assert "plan_step_complete" in context(copilot().send("sessionStart-new"))
    hook.session = "claude's"
    assert "plan_step_complete" not in context(hook.send("SessionStart-startup"))


def test_own_tools_get_the_real_session_even_when_the_arguments_are_text(copilot):
    for arguments in ({"goal": "x", "session": "made up"}, '{"goal": "x"}'):
        answer = copilot().before("mcp", toolArgs=arguments)
        assert answer == {"permissionDecision": "allow", "modifiedArgs": {"goal": "x", "session": "one"}}


def test_input_that_cannot_be_read_is_refused_in_its_own_words(copilot):
    hook = copilot()
    assert hook.answer(hook.start_with(b"{"))["permissionDecision"] == "deny"


def test_typing_into_a_shell_and_renaming_a_symbol_are_writes(copilot):
    hook = planning(copilot())
    assert refusal(hook.before("read", toolName="write_bash", toolArgs={"shellId": "0", "input": "ls\n"}))
    assert refusal(hook.before("read", toolName="lsp", toolArgs={"operation": "rename", "file": "a.py"}))
    assert hook.before("read", toolName="lsp", toolArgs={"operation": "hover", "file": "a.py"}) == {}


def test_a_subagents_subagent_falls_under_the_conversation(copilot):
    hook = planning(copilot())
    hook.send("userPromptSubmitted-prompt", sessionId="child", parentAgentId="one")
    assert refusal(hook.before("subagent-write", sessionId="grandchild", parentAgentId="child"))
    assert hook.before("subagent-write", sessionId="other", parentAgentId="unrelated") == {}


def test_its_plan_mode_holds_writes_until_its_log_says_that_it_is_off(copilot):
    hook = copilot()
    log(hook, "session.mode_changed", newMode="interactive")
    hook.send("userPromptSubmitted-plan-mode")
    assert "plan mode" in refusal(hook.before("shell-write"))
    hook.send("userPromptSubmitted-prompt", prompt="<system_notification>\nDone.\n</system_notification>")
    assert refusal(hook.before("subagent-write"))
    plan = hook.home / ".copilot/session-state/one/plan.md"
    assert hook.before("write", toolArgs={"path": str(plan)}) == {}
    assert refusal(hook.before("write", toolArgs={"path": str(plan.with_name("events.jsonl"))}))
    log(hook, "session.mode_changed", newMode="interactive")
    assert hook.before("shell-write") == {}
    log(hook, "session.mode_changed", newMode="plan")
    assert refusal(hook.before("shell-write"))


@pytest.mark.parametrize("first", ["sessionStart-new", "userPromptSubmitted-prompt"])
def test_a_new_session_after_an_end_in_the_same_process_continues_the_plan(copilot, first):
    planning(copilot()).send("sessionEnd-exit")
    for elsewhere in (copilot("another terminal", process="0"), copilot("unknown terminal", process="")):
        elsewhere.send(first)
        assert elsewhere.before("write") == {}
    copilot("two").send(first)
    assert refusal(copilot("two").before("write"))


def test_sharing_a_process_is_no_link(copilot):
    planning(copilot())
    copilot("beside it").send("sessionStart-new")
    assert copilot("beside it").before("write") == {}
    planning(copilot("two")).send("sessionEnd-exit")
    copilot("from last week").send("sessionStart-resume")
    assert copilot("from last week").before("write") == {}


def test_a_fork_continues_the_session_that_its_log_names(copilot):
    planning(copilot())
    fork = copilot("fork")
    log(fork, "session.info", infoType="fork", message='Forked from "a" (older) as "a (fork)" (one).')
    log(fork, "session.info", infoType="fork", message='Forked from "a (fork)" (one) as "b" (fork).')
    log(fork, "session.resume")
    fork.send("sessionStart-resume")
    assert refusal(fork.before("write"))


def test_claude_codes_project_hook_guards_it_unless_its_own_hook_has_run(copilot):
    own, borrowed = planning(copilot()), copilot()
    borrowed.command = lambda _: [*TIDEPOOL, "hook", "claude"]
    assert borrowed.send("PreToolUse-claude-style-write") == {}
    assert refusal(own.before("write"))

    borrowed.env["COPILOT_LOADER_PID"] = "0"  # resumed where its own hook is not set up
    assert borrowed.send("PreToolUse-claude-style-write")["permissionDecision"] == "deny"
    patch = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\n"
    assert refusal(borrowed.send("PreToolUse-claude-style-write", tool_name="Edit", tool_input=patch))
    leaving = borrowed.send("PreToolUse-claude-style-write", tool_name="tidepool-plan_exit", tool_input={})
    assert leaving["modifiedArgs"] == {"session": "one"}


def test_an_interruption_ends_the_wait_but_not_the_hold(copilot):
    hook = copilot()
    hook.agent.submit(session=hook.session)
    log(hook, "assistant.turn_start")
    stopping = hook.start("agentStop-first")
    log(hook, "abort", reason="user_initiated")
    assert hook.answer(stopping) == {}
    assert refusal(hook.before("write"))
