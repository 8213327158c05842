"""What a client asks in its terminal shows in the inbox, for as long as it may be waiting."""

import json

import pytest

from tests.support.hooks import context
from tests.support.server import eventually

SECRET = "ghp_" + "A1b2C3d4" * 4


def shown(reviewer):
    return [(each["kind"], each["answerable"]) for each in reviewer.get("questions")["results"]]


@pytest.mark.parametrize(
    ("client", "opens", "kind", "ends"),
    [
        ("claude", "PermissionRequest-shell", "permission", "PostToolUse-shell-success"),
        ("claude", "PermissionRequest-plan-handover", "approval", "Notification-idle"),
        ("codex", "PermissionRequest-shell", "permission", "Interrupt-esc"),
        ("codex", "PreToolUse-question", "question", "PostToolUse-question"),
        ("gemini", "BeforeTool-question", "question", "AfterTool-question"),
        ("gemini", "Notification-permission", "permission", "BeforeAgent-prompt"),
        ("gemini", "Notification-plan-handover", "approval", "AfterAgent-first"),
        ("copilot", "preToolUse-question", "question", "postToolUse-question"),
        ("copilot", "notification-permission", "permission", "agentStop-first"),
        ("opencode", "event-permission-asked", "permission", "event-permission-replied"),
    ],
)
def test_a_dialog_shows_until_the_session_goes_on(hook_of, live_reviewer, client, opens, kind, ends):
    hook = hook_of(client)
    assert hook.send(opens) == {}
    assert shown(live_reviewer) == [(kind, False)]
    [asked] = live_reviewer.get("questions")["results"]
    assert live_reviewer.post(f"questions/{asked['id']}/answer", {"text": "Yes"}).status == 409
    assert hook.send(ends) == {}
    assert shown(live_reviewer) == []


def test_a_command_is_masked_and_short_and_only_its_own_agent_ends_the_wait(hook, live_reviewer):
    hook.send("PermissionRequest-shell", tool_input={"command": f"deploy {SECRET} {'x' * 5000}"})
    hook.before("subagent-write")
    [asked] = live_reviewer.get("questions")["results"]
    assert asked["question"].startswith("Bash: deploy [masked] x") and len(asked["question"]) == 200
    hook.send("SessionEnd-exit")
    assert shown(live_reviewer) == []


@pytest.mark.parametrize(("in_the_terminal", "is_late"), [("Postgres", False), ("SQLite", True)])
def test_an_answer_from_the_inbox_is_heard_whoever_is_first(hook, live_reviewer, in_the_terminal, is_late):
    asking = hook.start("PermissionRequest-question")
    [asked] = eventually(lambda: live_reviewer.get("questions")["results"])
    assert asked["options"] == ["SQLite", "Postgres"]
    live_reviewer.post(f"questions/{asked['id']}/answer", {"text": "Postgres"}).ok()
    decision = hook.answer(asking)["hookSpecificOutput"]["decision"]
    assert decision["updatedInput"]["answers"] == {"Which store?": "Postgres"}
    after = hook.send("PostToolUse-question", tool_response={"answers": {"Which store?": in_the_terminal}})
    assert ("Postgres" in (context(after) or "")) is is_late
    assert hook.send("Stop-first") == {}


@pytest.mark.parametrize("how", ["answered", "dismissed"])
def test_a_question_that_ends_in_the_terminal_leaves_the_inbox(hook, live_reviewer, how):
    asking = hook.start("PermissionRequest-question")
    eventually(lambda: shown(live_reviewer))
    hook.send("PostToolUse-question") if how == "answered" else asking.terminate()
    assert hook.answer(asking) == {}
    assert shown(live_reviewer) == []


def test_an_outage_never_touches_the_dialog(hook):
    hook.env["TIDEPOOL_URL"] = "nowhere"
    assert hook.send("PermissionRequest-question") == {}


@pytest.mark.parametrize("sharing", [True, False])
def test_the_prompt_goes_with_its_plan_only_where_code_is_shared(hook, live_reviewer, sharing):
    connection = {"url": hook.agent.url, "token": hook.agent.token, "share_code": sharing}
    (config := hook.home / ".config/tidepool").mkdir(parents=True)
    (config / "connections.json").write_text(json.dumps({str(hook.project): connection}))
    hook.env["TIDEPOOL_HOOK_WAIT"] = "0"
    for prompt in ("An earlier wish", f"Keep pelican notes with {SECRET} {'x' * 5000}"):
        hook.send("UserPromptSubmit-prompt", prompt=prompt)
    hook.before("plan-handover")
    hook.send("UserPromptSubmit-prompt", prompt="A later wish")
    hook.send("Stop-first")
    [plan] = live_reviewer.get("plans")["results"]
    prompt = live_reviewer.get(f"plans/{plan['id']}")["prompt"]
    assert prompt == (f"Keep pelican notes with [masked] {'x' * 2000}"[:1999] + "…" if sharing else None)
    assert "pelican" not in json.dumps(live_reviewer.get("events").ok())
