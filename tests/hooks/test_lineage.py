"""A conversation that the client says replaces another goes on with its plan, and no other does."""

import json
import subprocess
import sys
import time

import pytest

from tests.support.checkouts import git
from tests.support.hooks import context, refusal

STARTS = {"opencode": "event-session-created"}
AWAY = {"TIDEPOOL_URL": "nowhere"}
MARKDOWN = "# Add notes\n\n1. Create `notes.txt`"


@pytest.fixture
def started(hook_of):
    def start(client, session, **env):
        hook = hook_of(client, session)
        hook.env |= env
        hook.send(STARTS.get(client, "SessionStart-startup"))
        return hook

    return start


@pytest.fixture
def after(hook_of):
    """The next conversation in a hook's terminal, before any event."""

    def following(earlier, session):
        hook = hook_of(earlier.client, session)
        hook.env = dict(earlier.env)
        return hook

    return following


@pytest.fixture
def clear(after):
    def clearing(earlier, session):
        hook = after(earlier, session)
        if hook.client == "opencode":
            return hook, hook.send("event-session-created", continues=earlier.session, tookOver=True)
        if hook.client != "codex":
            earlier.send("SessionEnd-clear")
        return hook, hook.send("SessionStart-clear")

    return clearing


def submit(hook, *plan):
    """The plan does not name the file of the recorded write, so only a hold can refuse that."""
    plan_id = hook.agent.submit(*plan, session=hook.session)
    assert refusal(hook.before("write"))
    return plan_id


def own_plan(hook):
    return (hook.call("plan_status")["plan"] or {}).get("id")


def states(hook, plan):
    return {each["id"]: each["state"] for each in hook.agent.get(f"plans/{plan}")["sessions"]}


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "opencode"])
def test_a_clear_keeps_the_hold_and_then_the_approval(started, clear, client, live_reviewer):
    first = started(client, "first")
    plan = submit(first)
    second, _ = clear(first, "second")
    assert plan in refusal(second.before("write"))
    live_reviewer.decide(plan, "approve", note="Keep the flag.").ok()
    third, briefing = clear(second, "third")
    assert "Keep the flag." in context(briefing) and third.before("write") == {}
    third.call("plan_step_complete", step_id=1, verification_result="Done")
    live_reviewer.decide(plan, "pause").ok()
    assert plan in refusal(third.before("write"))
    assert states(third, plan) == {"first": "continued", "second": "continued", "third": "open"}


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "opencode"])
def test_the_hold_and_the_link_survive_clears_while_the_server_is_away(started, clear, client):
    first = started(client, "first")
    plan = submit(first)
    first.env |= AWAY
    third, _ = clear(clear(first, "second")[0], "third")
    assert "no answer" in refusal(third.before("write"))
    third.env["TIDEPOOL_URL"] = third.agent.url
    assert plan in refusal(third.before("write")) and own_plan(third) == plan


@pytest.mark.parametrize("lost", ["SessionEnd-clear", "SessionStart-clear"])
def test_one_of_a_clears_two_events_is_enough(started, after, lost):
    first = started("claude", "first", CLAUDE_PID="11")
    plan, second = submit(first), after(first, "second")
    for hook, event in ((first, "SessionEnd-clear"), (second, "SessionStart-clear")):
        if event != lost:
            hook.send(event)
    assert plan in refusal(second.before("write"))


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "opencode"])
def test_sharing_a_process_links_nothing(started, client):
    submit(started(client, "first", CLAUDE_PID="11"))
    assert started(client, "second", CLAUDE_PID="11").before("write") == {}


@pytest.mark.parametrize("has_process_ids", [True, False])
def test_two_terminals_that_clear_at_once_do_not_swap_plans(started, after, has_process_ids, live_reviewer):
    old = [started("claude", name, CLAUDE_PID=name * has_process_ids) for name in "12"]
    plans, new = [submit(hook) for hook in old], [after(hook, f"new-{hook.session}") for hook in old]
    live_reviewer.decide(plans[0], "approve").ok()
    for hook in old:
        hook.send("SessionEnd-clear")
    for hook in reversed(new):
        hook.send("SessionStart-clear")
    assert [own_plan(hook) for hook in new] == (plans if has_process_ids else [None, None])
    assert [bool(refusal(hook.before("write"))) for hook in new] == [not has_process_ids, True]


@pytest.mark.parametrize(
    ("client", "entries"),
    [
        ("claude", [{"type": "mode"}, {"forkedFrom": {"sessionId": "first"}}]),
        ("codex", [{"type": "session_meta", "payload": {"forked_from_id": "first"}}]),
    ],
)
def test_a_fork_is_traced_by_its_transcript(started, hook_of, client, entries, tmp_path):
    plan = submit(started(client, "first"))
    submit(started(client, "another"))
    (transcript := tmp_path / "fork.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    fork = hook_of(client, "fork")
    fork.send("SessionStart-fork", transcript_path=str(transcript))
    assert own_plan(fork) == plan


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("how", ["--resume {}", "--resume={}", "--continue", "--resume"])
def test_a_fork_at_launch_is_traced_by_the_command_line_or_not_at_all(started, hook_of, how, tmp_path):
    first = started("claude", "5ec54a5a-121a-41af-82a4-3b584ef4f0b4", CLAUDE_PID="11")
    plan, fork = submit(first), hook_of("claude", "fork")
    (tmp_path / f"{first.session}.jsonl").touch()
    waits = "import sys; print(flush=True); sys.stdin.read()"
    (script := tmp_path / "client.py").write_text(waits)
    command = [sys.executable, script, *how.format(first.session).split(), "--fork-session"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        fork.env["CLAUDE_PID"] = str(client.pid)
        fork.send("SessionStart-fork", transcript_path=str(tmp_path / "fork.jsonl"))
    assert own_plan(fork) == (None if how == "--resume" else plan)


def test_closing_the_terminal_or_resuming_another_conversation_ends_one(started, after):
    first = started("claude", "first", CLAUDE_PID="11")
    plan, resumed = submit(first), after(first, "older")
    first.send("SessionEnd-resume")
    resumed.send("SessionStart-resume")
    assert states(first, plan) == {"first": "ended"} and resumed.before("write") == {}
    first.send("SessionStart-resume")
    assert states(first, plan) == {"first": "open"}
    first.send("SessionEnd-exit")
    assert states(first, plan) == {"first": "ended"}


def test_codex_may_end_the_cleared_conversation_before_it_tells_of_the_clear(started, hook_of):
    closed = started("codex", "closed")
    submit(closed)
    closed.send("SessionEnd-other")
    first = started("codex", "first")
    plan = submit(first)
    now = f"{int(time.time() * 1000):012x}"
    second = hook_of("codex", f"{now[:8]}-{now[8:]}-7c03-87e9-f7d4e437f687")
    time.sleep(0.5)  # the server's idea of that moment is late by the time that a request takes
    first.send("SessionEnd-other")
    second.send("SessionStart-clear")
    assert own_plan(second) == plan


@pytest.mark.parametrize("added", ["", "\n2. Delete `a.py`"])
def test_codex_implements_only_the_text_that_was_approved(started, clear, added, live_reviewer, tmp_path):
    first = started("codex", "first")
    plan = submit(first, MARKDOWN)
    started("codex", "another")
    live_reviewer.decide(plan, "approve", note="Keep the flag.").ok()
    (file := tmp_path / "approved-plan.md").write_text(f"{MARKDOWN}{added}\n")
    second, _ = clear(first, "second")
    prompt = f"Read the approved plan at {file} and implement it."
    told = context(second.send("UserPromptSubmit-clear-and-implement", prompt=prompt))
    if added:
        assert "awaiting_approval" in told and own_plan(second) != plan and refusal(second.before("write"))
    else:
        assert "Keep the flag." in told and own_plan(second) == plan and second.before("write") == {}


def test_a_wait_from_before_the_clear_leaves_the_decision_for_the_new_conversation(started, clear, live_reviewer):
    first = started("claude", "first")
    plan = submit(first)
    stopping = first.start("Stop-first")
    second, _ = clear(first, "second")
    assert first.answer(stopping) == {}
    live_reviewer.decide(plan, "approve", note="Keep the flag.").ok()
    assert "Keep the flag." in context(second.send("UserPromptSubmit-prompt"))


def test_a_session_says_where_it_runs(hook, tmp_path):
    git(hook.project, "worktree", "add", "-b", "feature/x", tmp_path / "tree")
    (tmp_path / "tree/sub").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "tree")
    hook.env["CLAUDE_PROJECT_DIR"] = str(tmp_path / "link")
    hook.send("SessionStart-startup", cwd=str(tmp_path / "link/sub"))
    [row] = hook.agent.get(f"plans/{hook.agent.submit(session=hook.session)}")["sessions"]
    assert (row["client"], row["checkout"], row["branch"]) == ("claude", str(tmp_path / "tree"), "feature/x")
