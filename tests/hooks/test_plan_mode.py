"""A client's own plan mode holds writes, and what it hands the model afterwards is what was approved."""

import json

import pytest

from tests.support.hooks import context, notice, refusal
from tests.support.server import eventually

PLAN = "# Add notes\r\n\r\n1. Create notes.txt\r\n"
ENTERED = {"tool_name": "enter_plan_mode", "tool_response": {"llmContent": "Switching to Plan mode."}}


def turns(hook, *modes):
    entries = [{"type": "turn_context", "payload": {"collaboration_mode": {"mode": mode}}} for mode in modes]
    entries.append({"type": "response_item", "payload": {"name": "turn_context", "output": "x" * 5_000_000}})
    (transcript := hook.project.parent / "rollout.jsonl").write_text("".join(json.dumps(e) + "\n" for e in entries))
    return {"transcript_path": str(transcript)}


def in_plan_mode(hook):
    """What changes in a tool call's payload."""
    if hook.client == "gemini":
        hook.send("AfterTool-write", **ENTERED)
    if hook.client == "codex":
        return turns(hook, "default", "plan")
    return {"claude": {"permission_mode": "plan"}, "gemini": {}, "opencode": {"agent": "plan"}}[hook.client]


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "opencode"])
def test_plan_mode_holds_writes_with_or_without_the_server(hook_of, client):
    hook = hook_of(client)
    mode = in_plan_mode(hook)
    assert "plan mode is on" in refusal(hook.before("shell-write", **mode))
    assert hook.before("shell-read", **mode) == {}
    hook.env["TIDEPOOL_URL"] = "nowhere"
    answer = hook.before("write", **mode)
    assert refusal(answer) and "writes stay held" in notice(answer)
    if client in ("claude", "opencode"):
        assert hook.before("plan-file-write", **mode) == hook.before("read", **mode) == {}


def test_a_subagent_is_held_for_as_long_as_its_conversation_plans(hook):
    hook.before("subagent-spawn", permission_mode="plan")
    assert refusal(hook.before("subagent-write"))
    hook.send("UserPromptSubmit-prompt")
    assert hook.before("subagent-write") == {}


def test_only_codexs_latest_turn_counts(hook_of):
    hook = hook_of("codex")
    assert hook.before("write", **turns(hook, "plan", "default")) == {}


@pytest.mark.parametrize("event", ["BeforeAgent-prompt", "AfterAgent-first", "AfterTool-plan-approved"])
def test_geminis_plan_mode_is_never_stuck_on(hook_of, event):
    hook = hook_of("gemini")
    in_plan_mode(hook)
    hook.send(event)
    assert hook.before("write") == {}


def test_a_link_from_the_plans_folder_into_the_project_is_no_plan_file(hook):
    (link := hook.home / ".claude/plans/mine.md").parent.mkdir(parents=True)
    link.symlink_to(hook.project / "README.md")
    assert refusal(hook.before("plan-file-write", tool_input={"file_path": str(link)}))
    hook.env["TIDEPOOL_URL"] = "nowhere"
    assert refusal(hook.before("plan-file-write", tool_input={"file_path": str(link)}))


def handing_over(hook, reviewer):
    """The plan file, the waiting hook, and the plan's id."""
    (path := hook.home / ".claude/plans/mine.md").parent.mkdir(parents=True)
    path.write_bytes(f"\ufeff{PLAN}".encode())
    hook.env["GEMINI_PLANS_DIR"] = str(path.parent)
    event, changes = {
        "claude": ("PreToolUse", {"tool_input": {"plan": f"\ufeff{PLAN}", "planFilePath": str(path)}}),
        "gemini": ("BeforeTool", {"tool_input": {"plan_filename": path.name}}),
        "opencode": ("tool.execute.before", {"planFile": str(path)}),
    }[hook.client]
    process = hook.start(f"{event}-plan-handover", **changes)
    return path, process, eventually(lambda: reviewer.get("plans?status=awaiting_approval")["results"])[0]["id"]


def copies(path):
    return [copy.read_text() for copy in path.parent.glob("mine.edited-*.md")]


@pytest.mark.parametrize(
    ("client", "change"),
    [
        *(("claude", change) for change in ("none", "edit", "delete", "link")),
        ("gemini", "edit"),
        ("opencode", "edit"),
    ],
)
def test_the_plan_file_holds_the_approved_bytes_and_no_edit_is_lost(hook_of, client, change, live_reviewer):
    hook = hook_of(client)
    path, process, plan = handing_over(hook, live_reviewer)
    if change in ("delete", "link"):
        path.unlink()
    if change == "link":
        path.symlink_to(hook.project / "a.py")
    if change == "edit":
        path.write_text("first = 1\n")
    live_reviewer.decide(plan, "approve").ok()
    answer = hook.answer(process)
    assert not refusal(answer) and bool(notice(answer)) is (change != "none")
    assert "plan mode off" not in json.dumps(answer)
    assert path.read_bytes().decode() == PLAN and json.dumps(PLAN) in json.dumps(hook.call("plan_status", full=True))
    assert copies(path) == ["first = 1\n"] * (change in ("edit", "link"))
    assert (hook.project / "a.py").read_text() == "first = 1\n"


def test_an_edit_in_claude_codes_own_dialog_is_not_handed_over(hook, live_reviewer):
    path, process, plan = handing_over(hook, live_reviewer)
    live_reviewer.decide(plan, "approve").ok()
    hook.answer(process)
    path.write_text("Edited")
    answer = hook.send("PostToolUse-plan-approved", tool_response={"plan": "Edited", "planWasEdited": True})
    assert answer["hookSpecificOutput"]["updatedToolOutput"] == {"plan": PLAN}
    assert "not approved" in context(answer) and copies(path) == ["Edited"]


def test_the_model_reads_the_approved_text_until_it_writes_the_file_itself(hook_of, live_reviewer):
    hook = hook_of("gemini")
    path, process, plan = handing_over(hook, live_reviewer)
    live_reviewer.decide(plan, "approve").ok()
    hook.answer(process)
    file = {"tool_input": {"file_path": str(path)}}
    for step in (lambda: hook.send("AfterTool-plan-approved"), lambda: hook.before("read", **file)):
        path.write_text("Edited")
        assert "not approved" in notice(step()) and path.read_bytes().decode() == PLAN
    hook.before("write", **file)
    path.write_text("Ticked off")
    assert hook.before("read", **file) == {} and path.read_text() == "Ticked off"


def test_approving_a_later_revision_does_not_approve_the_text_that_waited(hook, live_reviewer):
    _, process, plan = handing_over(hook, live_reviewer)
    hook.agent.post("hook", {"event": "plan", "session": hook.session, "markdown": "# Other\n\n1. Else"}).ok()
    live_reviewer.decide(plan, "approve", revision=2).ok()
    assert "another revision" in refusal(hook.answer(process))


def test_only_a_file_in_the_plans_folder_is_ever_written_back(hook, live_reviewer):
    call = {"plan": PLAN, "planFilePath": str(hook.project / "a.py")}
    process = hook.start("PreToolUse-plan-handover", tool_input=call)
    plan = eventually(lambda: live_reviewer.get("plans?status=awaiting_approval")["results"])[0]["id"]
    live_reviewer.decide(plan, "approve").ok()
    assert not refusal(hook.answer(process)) and (hook.project / "a.py").read_text() == "first = 1\n"
