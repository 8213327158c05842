import json

import pytest

from tests.support.hooks import context, notice, refusal
from tests.support.server import eventually

STOPS = {
    "copilot": "agentStop-first",
    "claude": "Stop-first",
    "codex": "Stop-first",
    "gemini": "AfterAgent-first",
    "opencode": "event-session-idle",
}
PROMPTS = {
    "copilot": "userPromptSubmitted-prompt",
    "claude": "UserPromptSubmit-prompt",
    "gemini": "BeforeAgent-prompt",
    "opencode": "chat.message-prompt",
}


def waiting_plan(reviewer):
    return eventually(lambda: reviewer.get("plans?status=awaiting_approval")["results"])[0]


@pytest.mark.parametrize("client", STOPS)
def test_a_stopped_agent_is_woken_with_the_note_and_comments(hook_of, client, live_reviewer):
    hook = hook_of(client)
    plan = hook.agent.submit(session=hook.session)
    stopping = hook.start(STOPS[client])
    eventually(lambda: live_reviewer.get(f"plans/{plan}")["enforced"])
    assert stopping.poll() is None
    comments = [{"text": "Use the cache.", "step_id": 2, "quote": "Wire it"}]
    live_reviewer.decide(plan, "approve", note="Keep the flag.", comments=comments).ok()
    told = refusal(hook.answer(stopping))
    assert 'approved revision 1: "Keep the flag."' in told
    assert 'on the step "Wire it in" (revision 1) about "Wire it": Use the cache.' in told


def test_with_no_decision_the_wait_ends_and_the_hold_does_not(hook):
    hook.env["TIDEPOOL_HOOK_WAIT"] = "1"
    hook.agent.submit(session=hook.session)
    answer = hook.send("Stop-first")
    assert "Still waiting" in notice(answer) and not refusal(answer)
    assert "Still waiting" in refusal(hook.before("plan-handover"))
    assert refusal(hook.before("write"))


def test_one_reminder_for_each_change_of_state(hook, live_reviewer):
    live_reviewer.decide(hook.agent.submit(session=hook.session), "approve").ok()
    assert [bool(hook.send("Stop-first")) for _ in range(5)] == [True, False, False, False, False]
    hook.call("plan_step_complete", step_id=1, verification_result="Done")
    assert "Do step 2" in refusal(hook.send("Stop-first"))
    assert hook.send("Stop-first") == {}


def test_an_agent_that_is_still_planning_may_stop_to_ask_the_user(hook):
    hook.call("plan_enter", goal="Add notes")
    assert hook.send("Stop-first") == {}


def test_after_submitting_the_model_gets_one_instruction(hook):
    hook.before("mcp")
    hook.agent.submit(session=hook.session)
    instruction = hook.call("plan_status")["next"]
    assert "end your turn" in instruction and "plan_status" not in instruction
    assert hook.send("PostToolUse-shell-success", tool_name="mcp__tidepool__plan_exit") == {}


@pytest.mark.parametrize(("client", "event"), [(name, PROMPTS[name]) for name in ("claude", "copilot", "gemini")])
def test_a_rejection_holds_until_the_user_really_speaks(hook_of, client, event, live_reviewer):
    hook = hook_of(client)
    live_reviewer.decide(hook.agent.submit(session=hook.session), "reject", note="No.").ok()
    told = refusal(hook.send(STOPS[client]))
    for not_the_user in (told, "<task-notification>\ndone"):
        hook.send(event, prompt=not_the_user)
        assert "No." in refusal(hook.before("write"))
    assert hook.send(STOPS[client]) == {}
    hook.send(event)
    assert hook.before("write") == {}


@pytest.mark.parametrize("decision", ["approve", "request_changes", "reject"])
@pytest.mark.parametrize("client", PROMPTS)
def test_a_decision_that_nobody_waited_for_comes_with_the_next_prompt(hook_of, client, decision, live_reviewer):
    hook = hook_of(client)
    plan = hook.agent.submit(session=hook.session)
    live_reviewer.decide(plan, decision, note="Mind the cache.", comments=[{"text": "And the flag."}]).ok()
    told = context(hook.send(PROMPTS[client]))
    assert "Mind the cache." in told and "And the flag." in told
    assert bool(refusal(hook.before("write"))) is (decision == "request_changes")


def test_a_hook_whose_client_has_gone_leaves_the_decision_uncollected(hook, live_reviewer):
    plan = hook.agent.submit(session=hook.session)
    with hook.start("Stop-first") as stopping:
        eventually(lambda: live_reviewer.get(f"plans/{plan}")["enforced"])
        stopping.stdout.close()
        live_reviewer.decide(plan, "approve").ok()
    assert "plan.collected" not in [event["action"] for event in live_reviewer.get(f"events?plan={plan}")["results"]]


def test_a_native_plan_is_allowed_only_once_a_person_approves(hook, live_reviewer):
    handing_over = hook.start("PreToolUse-plan-handover")
    plan = waiting_plan(live_reviewer)
    assert plan["goal"] == "Add notes"
    eventually(lambda: waiting_plan(live_reviewer)["enforced"])
    live_reviewer.decide(plan["id"], "approve", note="Yes.").ok()
    for answer in (hook.answer(handing_over), hook.before("plan-handover")):
        assert answer["hookSpecificOutput"]["permissionDecision"] == "allow"
        assert answer["hookSpecificOutput"]["updatedInput"]["plan"].startswith("# Add notes")
        assert "Yes." in context(answer)


def test_a_hand_over_with_no_text_finds_this_sessions_file_or_is_refused(hook, hook_of, live_reviewer):
    hook.env["TIDEPOOL_HOOK_WAIT"] = "0"
    path = hook.home / ".claude/plans/mine.md"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"\xef\xbb\xbf# From the file\r\n\r\n1. Do it\r\n")
    hook.before("plan-file-write", tool_input={"file_path": str(path)})
    assert "Write the plan" in refusal(hook_of("claude", "another").before("plan-handover", tool_input={}))
    assert live_reviewer.get("plans")["results"] == []
    hook.before("plan-handover", tool_input={})
    assert waiting_plan(live_reviewer)["goal"] == "From the file"


def test_an_outage_is_never_a_yes(hook):
    hook.env["TIDEPOOL_URL"] = "nowhere"
    assert refusal(hook.before("plan-handover"))


def test_codex_hands_over_only_this_turns_plan(hook_of, live_reviewer, tmp_path):
    hook, transcript = hook_of("codex"), tmp_path / "rollout.jsonl"
    hook.env["TIDEPOOL_HOOK_WAIT"] = "0"

    def stop_after(*entries):
        transcript.write_text("".join(json.dumps({"payload": entry}) + "\n" for entry in entries))
        hook.send("Stop-plan-handover", transcript_path=str(transcript))
        return [plan["goal"] for plan in live_reviewer.get("plans")["results"]]

    def said(text):
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}

    proposal = said("Here.\n<proposed_plan>\n# Add notes\n1. Do it\n</proposed_plan>")
    assert stop_after(proposal, {"type": "task_started"}) == []
    assert stop_after(proposal, said("Use a `<proposed_plan>` and `</proposed_plan>` pair.")) == []
    assert stop_after({"type": "task_started"}, proposal) == ["Add notes"]


@pytest.mark.parametrize(
    ("client", "event"),
    [
        ("claude", "SessionStart-compact"),
        ("codex", "SessionStart-resume"),
        ("gemini", "SessionStart-startup"),
        ("gemini", "BeforeAgent-prompt"),
        ("opencode", "event-session-compacted"),
    ],
)
def test_the_briefing_reaches_each_client(hook_of, client, event):
    hook = hook_of(client)
    plan = hook.agent.submit(session=hook.session)
    assert plan in context(hook.send(event))
