"""A call that ran although it was refused is reported, and no other is."""

import pytest

from tests.support.hooks import refusal

COMMAND = {"command": "echo x > a.py"}
AFTER = {
    "claude": "PostToolUse-shell-success",
    "codex": "PostToolUse-shell-success",
    "copilot": "postToolUse-shell-success",
    "gemini": "AfterTool-shell-success",
    "opencode": "tool.execute.after-shell-success",
}
each_client = pytest.mark.parametrize("client", AFTER)


def ask(hook):
    if hook.client == "opencode":
        call = {"tool": "bash", "sessionID": hook.session, "callID": "1"}
        return hook.before("shell-write", input=call, output={"args": COMMAND})
    return hook.before("shell-write", **fields(hook))


def ran(hook):
    if hook.client == "opencode":
        call = {"tool": "bash", "sessionID": hook.session, "callID": "1", "args": COMMAND}
        return hook.send(AFTER[hook.client], input=call)
    return hook.send(AFTER[hook.client], **fields(hook))


def fields(hook):
    if hook.client == "copilot":
        return {"toolArgs": COMMAND}
    return {"tool_input": COMMAND} | ({} if hook.client == "gemini" else {"tool_use_id": "1"})


def is_enforced(hook, plan):
    return hook.agent.get(f"plans/{plan}")["enforced"]


@each_client
def test_a_refused_command_that_ran_is_reported_even_after_the_approval(hook_of, client, live_reviewer):
    hook = hook_of(client)
    plan = hook.agent.submit(session=hook.session)
    assert refusal(ask(hook)) and is_enforced(hook, plan)
    live_reviewer.decide(plan, "approve").ok()
    ran(hook)
    assert not is_enforced(hook, plan)


@each_client
def test_a_command_that_passed_is_no_breach_whatever_came_before_or_after(hook_of, client, live_reviewer):
    hook = hook_of(client)
    plan = hook.agent.submit(session=hook.session)
    assert refusal(ask(hook))
    live_reviewer.decide(plan, "approve").ok()
    assert ask(hook) == {}
    live_reviewer.decide(plan, "pause").ok()
    assert refusal(ask(hook))
    ran(hook)
    assert is_enforced(hook, plan)


@pytest.mark.parametrize(
    ("client", "event", "changes"),
    [
        ("claude", "PostToolUseFailure-shell-failure", {"tool_input": COMMAND, "error": "Permission denied"}),
        ("gemini", "AfterTool-shell-failure", {"tool_input": COMMAND, "tool_response": {"error": {"message": "No"}}}),
        ("gemini", "AfterTool-write", {"tool_response": {"error": {"message": "No"}}}),
        ("codex", "PostToolUse-write", {"tool_response": "Exit code: 1\nOutput:\nFailed to write file"}),
    ],
)
def test_a_call_that_failed_to_start_did_not_run(hook_of, client, event, changes):
    hook = hook_of(client)
    plan = hook.agent.submit(session=hook.session)
    assert refusal(ask(hook))
    hook.send(event, **changes)
    assert is_enforced(hook, plan)


def test_one_that_ran_while_the_server_was_away_is_reported_later(hook):
    plan = hook.agent.submit(session=hook.session)
    hook.before("read")
    hook.env["TIDEPOOL_URL"] = "nowhere"
    assert refusal(ask(hook))
    ran(hook)
    hook.env["TIDEPOOL_URL"] = hook.agent.url
    hook.send("UserPromptSubmit-prompt")
    assert not is_enforced(hook, plan)
