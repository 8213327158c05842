"""The waiter, and what a hand-over does with a reviewer's question or edit."""

import json

import pytest

from tests.hooks.test_waiting import waiting_plan
from tests.support.checkouts import git
from tests.support.hooks import context, notice, refusal
from tests.support.server import eventually
from tidepool.hooks import memory
from tidepool.hooks.waiting import asks_the_user

EDITED = "# Add notes\r\n\r\n1. Create notes.md, not notes.txt\r\n"


@pytest.fixture
def hook(hook):
    hook.options, hook.env["CLAUDE_PID"] = ["--with-waiter"], "4242"
    return hook


def started_waiter(hook):
    process = hook.waiter()
    fact = hook.home / f".config/tidepool/memory/session-{memory.checksum(hook.session)}/waiter"
    eventually(lambda: fact.exists() and fact.read_text().startswith(f"{process.pid} "))
    return process


def status_of(waiter):
    with waiter:
        return waiter.wait(30)


def approve_an_edit(reviewer, plan):
    reviewer.post(f"plans/{plan}/revisions", {"revision": 1, "markdown": EDITED}).ok()
    reviewer.decide(plan, "approve", revision=2).ok()


def collected(reviewer, plan):
    return "plan.collected" in [event["action"] for event in reviewer.get(f"events?plan={plan}")["results"]]


def test_a_stop_shows_the_link_and_only_the_newest_waiter_wakes(hook, live_reviewer):
    plan = hook.agent.submit(session=hook.session)
    stopped = hook.send("Stop-first")
    assert plan in notice(stopped) and not refusal(stopped)
    first, second = started_waiter(hook), started_waiter(hook)
    assert status_of(first) == 0
    live_reviewer.decide(plan, "reject", note="No.").ok()
    assert status_of(second) == 2 and not collected(live_reviewer, plan)
    hook.send("UserPromptSubmit-rewake")
    assert "No." in refusal(hook.before("write"))
    assert status_of(hook.waiter()) == 0  # not twice for the same words


def test_a_waiter_tells_of_a_branch_that_was_checked_out_while_it_waited(hook, live_reviewer):
    plan = hook.agent.submit(session=hook.session)
    hook.send("Stop-first")
    waiter = started_waiter(hook)
    git(hook.project, "checkout", "-b", "meanwhile")
    live_reviewer.decide(plan, "approve").ok()
    assert status_of(waiter) == 2
    assert [row["branch"] for row in live_reviewer.get(f"plans/{plan}")["sessions"]] == ["meanwhile"]


def test_a_waiter_follows_a_clear_and_ends_with_its_terminal(hook, live_reviewer):
    plan = hook.agent.submit(session=hook.session)
    hook.send("Stop-first")
    waiter = started_waiter(hook)
    hook.send("SessionEnd-clear")
    hook.session = "two"
    live_reviewer.post(f"plans/{plan}/comments", {"text": "Why?", "ask": True}).ok()
    hook.send("SessionStart-clear")  # its briefing has the question, but starts no turn
    assert status_of(waiter) == 2
    waiter = started_waiter(hook)
    hook.send("SessionEnd-exit")
    assert status_of(waiter) == 0


def test_only_the_conversation_that_took_over_is_woken(hook, live_reviewer):
    plan = hook.agent.submit(session=hook.session)
    waiter = started_waiter(hook)
    hook.agent.post("hook", {"event": "start", "session": "fork", "continues": hook.session}).ok()
    live_reviewer.decide(plan, "approve").ok()
    assert status_of(waiter) == 0


def test_a_result_that_is_sent_back_wakes_its_conversation(hook, live_reviewer):
    plan = hook.agent.submit(session=hook.session)
    live_reviewer.decide(plan, "approve").ok()
    hook.agent.post(f"plans/{plan}/changes", b"--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n").ok()
    hook.call("plan_complete", summary="Done")
    waiter = started_waiter(hook)
    digest = live_reviewer.get(f"plans/{plan}/changes")["digest"]
    live_reviewer.decide(plan, "send_back", note="Add a test.", digest=digest).ok()
    assert status_of(waiter) == 2


def test_with_nothing_to_wait_for_or_headless_there_is_no_waiter(hook, live_reviewer):
    assert status_of(hook.waiter()) == 0
    hook.env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"
    plan = hook.agent.submit(session=hook.session)
    stopping = hook.start("Stop-first")
    assert status_of(hook.waiter()) == 0
    eventually(lambda: live_reviewer.get(f"plans/{plan}")["enforced"])
    live_reviewer.decide(plan, "approve", note="Go on.").ok()
    assert "Go on." in refusal(hook.answer(stopping))


def test_an_agent_that_asks_the_user_is_not_sent_to_its_next_step(hook, live_reviewer):
    plan = hook.agent.submit(session=hook.session)
    live_reviewer.decide(plan, "approve").ok()
    hook.call("plan_step_complete", step_id=1, verification_result="Done")
    assert hook.send("Stop-first", last_assistant_message="Shall I use Redis?") == {}
    live_reviewer.post(f"plans/{plan}/comments", {"text": "Mind the flag."}).ok()
    told = refusal(hook.send("Stop-first", last_assistant_message="Shall I use Redis?"))
    assert "Mind the flag." in told and "Do step" not in told


@pytest.mark.parametrize(
    ("message", "asks"),
    [
        ("Step 1 is done. **Should I use Redis?**", True),
        ("Which store?\n\n1. SQLite\n2. Postgres\n\nI lean to the first.", True),
        ("要用哪个数据库\uff1f", True),
        ("I need the key's name. Please tell me.", True),
        ("Step 1 is done.", False),
        ("It calls `a ? b : c` at https://example.com/a?b=1 now.\n```\nwhy?\n```", False),
        ("Why did it fail? A typo.\n\nI have mended it.\n\nStep 1 is done.", False),
    ],
)
def test_a_question_is_told_from_a_report(message, asks):
    assert asks_the_user(message) is asks


def test_comments_from_around_a_revision_come_with_the_approval(hook, live_reviewer):
    handing_over = hook.start("PreToolUse-plan-handover")
    plan = waiting_plan(live_reviewer)["id"]
    live_reviewer.decide(plan, "request_changes", note="Add docs.").ok()
    assert "Add docs." in refusal(hook.answer(handing_over))
    live_reviewer.post(f"plans/{plan}/comments", {"text": "Said while it revised."}).ok()
    handing_over = hook.start("PreToolUse-plan-handover", tool_input={"plan": "# Add notes\n\n1. Two\n"})
    waiting_plan(live_reviewer)
    live_reviewer.post(f"plans/{plan}/comments", {"text": "Saved just before."}).ok()
    with handing_over:
        handing_over.kill()
    handing_over = hook.start("PreToolUse-plan-handover", tool_input={"plan": "# Add notes\n\n1. Three\n"})
    eventually(lambda: waiting_plan(live_reviewer)["revision"] == 3)
    live_reviewer.decide(plan, "approve", revision=3).ok()
    told = context(hook.answer(handing_over))
    assert "Said while it revised." in told and "Saved just before." in told


def test_a_hand_over_brings_a_question_and_then_the_approved_edit(hook, live_reviewer):
    path = hook.home / ".claude/plans/mine.md"
    path.parent.mkdir(parents=True)
    path.write_text(own := "# Add notes\n\n1. Create notes.txt\n")
    call = {"tool_input": {"plan": own, "planFilePath": str(path)}}
    handing_over = hook.start("PreToolUse-plan-handover", **call)
    plan = waiting_plan(live_reviewer)["id"]
    live_reviewer.post(f"plans/{plan}/comments", {"text": "Why text?", "ask": True}).ok()
    told = refusal(hook.answer(handing_over))
    assert "Why text?" in told and "plan_reply" in told

    approve_an_edit(live_reviewer, plan)
    assert "hands over the plan again" in refusal(hook.send("Stop-first"))
    answer = hook.before("plan-handover", **call)
    assert answer["hookSpecificOutput"]["updatedInput"]["plan"] == EDITED and not notice(answer)
    assert path.read_bytes() == EDITED.encode() and list(path.parent.iterdir()) == [path]
    assert [each["status"] for each in live_reviewer.get("plans")["results"]] == ["executing"]


def test_an_edit_approved_during_the_hand_over_replaces_the_text_and_is_explained(hook, live_reviewer):
    handing_over = hook.start("PreToolUse-plan-handover")
    plan = waiting_plan(live_reviewer)["id"]
    approve_an_edit(live_reviewer, plan)
    answer = hook.answer(handing_over)
    assert answer["hookSpecificOutput"]["updatedInput"]["plan"] == EDITED
    assert "+1. Create notes.md" in context(answer)


def test_codex_is_given_the_edit_when_it_clears_to_implement_its_own_text(hook_of, live_reviewer, tmp_path):
    hook, path = hook_of("codex"), tmp_path / "approved-plan.md"
    path.write_text(own := "# Add notes\n\n1. Create notes.txt")
    plan = hook.agent.submit(own, session="before")
    approve_an_edit(live_reviewer, plan)
    told = hook.send("UserPromptSubmit-prompt", prompt=f"Read the approved plan at {path} and implement it.")
    assert "I edited the plan" in context(told) and path.read_bytes() == EDITED.encode()
    assert len(live_reviewer.get("plans")["results"]) == 1


def test_codex_is_given_the_edit_of_the_plan_that_it_proposed(hook_of, live_reviewer, tmp_path):
    hook, transcript = hook_of("codex"), tmp_path / "rollout.jsonl"
    proposal = {"role": "assistant", "content": [{"text": "<proposed_plan># Add notes\n1. Do it</proposed_plan>"}]}
    transcript.write_text(json.dumps({"payload": proposal}))
    stopping = hook.start("Stop-plan-handover", transcript_path=str(transcript))
    approve_an_edit(live_reviewer, waiting_plan(live_reviewer)["id"])
    assert refusal(hook.answer(stopping)).endswith(EDITED)


def test_a_client_that_reads_its_plan_file_finds_the_edit_there(hook_of, live_reviewer):
    hook = hook_of("gemini")
    (plans := hook.home / ".gemini/tmp/project/plans").mkdir(parents=True)
    (plans / "mine.md").write_text("# Add notes\n\n1. Create notes.txt\n")
    hook.env["GEMINI_PLANS_DIR"], call = str(plans), {"tool_input": {"plan_filename": "mine.md"}}
    handing_over = hook.start("BeforeTool-plan-handover", **call)
    approve_an_edit(live_reviewer, waiting_plan(live_reviewer)["id"])
    assert hook.answer(handing_over) == {} and (plans / "mine.md").read_bytes() == EDITED.encode()
    assert "I edited the plan" in context(hook.send("AfterTool-question", tool_name="exit_plan_mode", **call))
