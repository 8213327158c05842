import json
import os

import pytest

from tests.support import outages
from tests.support.hooks import BEFORE, CLIENTS, PAYLOADS, notice, refusal
from tests.support.server import free_port

each_client = pytest.mark.parametrize("client", CLIENTS)
PASS_WHILE_HELD = ("read", "read-image", "shell-read", "mcp", "question", "subagent-spawn", "todo-write", "task-create")


def elsewhere(hook):
    port = free_port()
    hook.env["TIDEPOOL_URL"] = f"http://127.0.0.1:{port}"
    return port


@each_client
def test_while_planning_every_recorded_write_is_refused_and_every_read_passes(hook_of, client):
    hook = hook_of(client)
    link = hook.call("plan_enter", goal="Add notes")["plan"]["url"]
    for path in (PAYLOADS / client).glob(f"{BEFORE[client]}-*"):
        what = path.stem.removeprefix(f"{BEFORE[client]}-")
        if not what.startswith("plan-"):
            reason = refusal(hook.before(what))
            assert reason is None if what in PASS_WHILE_HELD else link in reason, what


@each_client
def test_a_pass_is_silent(hook_of, client, live_reviewer):
    hook = hook_of(client)
    live_reviewer.decide(hook.agent.submit(session=hook.session), "approve").ok()
    assert hook.before("write") == {}


@pytest.mark.parametrize(
    ("client", "expected"),
    [
        ("claude", {"hookEventName": "PreToolUse", "updatedInput": {"goal": "x", "session": "one"}}),
        (
            "codex",
            {
                "hookEventName": "PreToolUse",
                "permissionDecision": "allow",
                "updatedInput": {"goal": "x", "session": "one"},
            },
        ),
        ("gemini", {"hookEventName": "BeforeTool", "tool_input": {"goal": "x", "session": "one"}}),
    ],
)
def test_own_tools_get_the_real_session_whatever_the_model_wrote(hook_of, client, expected):
    answer = hook_of(client).before("mcp", tool_input={"goal": "x", "session": "made up"})
    assert answer == {"hookSpecificOutput": expected}


def test_another_servers_look_alike_is_not_an_own_tool(hook):
    hook.call("plan_enter", goal="Add notes")
    assert refusal(hook.before("mcp", tool_name="mcp__tidepool__other__plan_enter"))


@each_client
def test_contents_never_leave_the_machine(hook_of, client):
    hook = hook_of(client)
    with outages.impostor(elsewhere(hook), outages.ERROR) as requests:
        hook.before("subagent-write")
    assert b"sub.txt" in requests[0] and b"from subagent" not in requests[0]


def test_a_plan_file_passes_but_not_a_way_out_of_its_folder(hook):
    hook.call("plan_enter", goal="Add notes")
    assert hook.before("plan-file-write") == {}
    escape = {"file_path": f"{hook.home}/.claude/plans/../settings.json"}
    assert refusal(hook.before("plan-file-write", tool_input=escape))
    elsewhere(hook)
    assert not refusal(hook.before("plan-file-write"))
    assert refusal(hook.before("plan-file-write", tool_input=escape))


def test_a_plans_folder_that_the_user_moved_is_still_the_plans_folder(hook):
    hook.call("plan_enter", goal="Add notes")
    plan = {"file_path": f"{hook.project}/docs/plans/x.md"}
    assert refusal(hook.before("write", tool_input=plan))
    (hook.project / ".claude").mkdir()
    (hook.project / ".claude/settings.json").write_text('{"plansDirectory": "./docs/plans"}')
    assert hook.before("write", tool_input=plan) == {}
    assert refusal(hook.before("write", tool_input={"file_path": f"{hook.project}/docs/plans/x.py"}))
    assert refusal(hook.before("write", tool_input={"file_path": f"{hook.project}/docs/x.md"}))


def test_a_bare_name_from_gemini_never_reaches_the_project(hook_of):
    hook = hook_of("gemini")
    plans = hook.env["GEMINI_PLANS_DIR"] = f"{hook.home}/.gemini/tmp/project/one/plans"
    hook.call("plan_enter", goal="Add notes")
    assert f"{plans}/add-notes.md" in refusal(hook.before("plan-file-write"))
    hook.before("read", tool_name="enter_plan_mode")
    assert hook.before("plan-file-write")["hookSpecificOutput"]["tool_input"]["file_path"] == f"{plans}/add-notes.md"
    (hook.project / "add-notes.md").touch()
    assert refusal(hook.before("plan-file-write"))


def test_opencode_subagents_fall_under_their_ancestor(hook_of):
    hook_of("opencode", "parent").call("plan_enter", goal="Add notes")
    for parent, child in [("parent", "child"), ("child", "grandchild")]:
        event = {"type": "session.created", "properties": {"sessionID": child, "info": {"parentID": parent}}}
        hook_of("opencode").send("event-session-created-subagent", event=event)
    assert refusal(hook_of("opencode", "grandchild").before("write"))
    assert hook_of("opencode", "unrelated").before("write") == {}


@pytest.mark.parametrize(
    "answer",
    [
        outages.HANG,
        outages.ERROR,
        outages.HTML,
        outages.http(200, b'{"allow": "yes", "held": false}'),
        outages.http(200, b'{"allow": true}'),
        outages.http(200, b"[" * 5000),
        outages.http(302, b""),
        b"SSH-2.0-OpenSSH\r\n",
        b"",
    ],
    ids=["hang", "500", "html", "not a boolean", "not ours", "deep", "redirect", "not http", "hang-up"],
)
def test_a_held_session_stays_held_with_no_usable_answer(hook, answer):
    hook.call("plan_enter", goal="Add notes")
    hook.before("read")
    with outages.impostor(elsewhere(hook), answer):
        assert "tidepool doctor" in refusal(hook.before("write"))
        assert hook.before("read") == {}


@each_client
def test_seeing_plan_enter_counts_as_held(hook_of, client):
    hook = hook_of(client)
    elsewhere(hook)
    assert not refusal(hook.before("mcp"))
    assert refusal(hook.before("write")) and refusal(hook.before("shell-write"))


def test_so_does_seeing_it_called_through_the_shell(hook):
    hook.before("shell-write", tool_input={"command": 'tidepool call plan_enter \'{"goal": "x"}\''})
    elsewhere(hook)
    assert refusal(hook.before("write"))


@each_client
def test_others_work_on_with_one_notice_for_each_outage(hook_of, client):
    hook = hook_of(client)
    for _ in range(2):
        hook.env["TIDEPOOL_URL"] = hook.agent.url
        assert hook.before("write") == {}
        elsewhere(hook)
        first = hook.before("write")
        assert "unsupervised" in notice(first) and not refusal(first)
        assert hook.before("write") == {}


def test_a_strict_agent_is_held_in_sessions_that_the_server_never_met(hook_of, server, project):
    strict = server.agent(f"strict-{project}", project=project, strict=True)
    hook_of("claude", "earlier", strict).before("read")
    hook = hook_of("claude", "later", strict)
    for remembered in (hook.home / ".config/tidepool/memory").iterdir():
        os.utime(remembered, (0, 0))  # however long ago that was
    elsewhere(hook)
    hook.send("SessionStart-startup")
    assert refusal(hook.before("write"))


@pytest.mark.parametrize("token", ["tpa_revoked", "two\r\nlines", "é"])
def test_a_refused_token_refuses_writes_and_says_how_to_mend_it(hook, token):
    hook.env["TIDEPOOL_TOKEN"] = token
    assert "tidepool connect" in refusal(hook.before("write"))
    assert not refusal(hook.before("read"))
    assert not refusal(hook.send("Stop-first"))


def test_a_crash_refuses_writes_but_lets_the_agent_read_and_stop(hook):
    (hook.home / ".config/tidepool").mkdir(parents=True)
    (hook.home / ".config/tidepool/connections.json").write_text("{")
    assert "connections.json is damaged" in refusal(hook.before("write"))
    assert not refusal(hook.before("read"))
    assert not refusal(hook.send("Stop-first"))


def test_a_command_past_the_limit_is_refused_not_waved_through(hook):
    assert "limit" in refusal(hook.before("shell-write", tool_input={"command": "x" * 3_000_000}))


def test_a_chunked_answer_from_a_proxy_is_read(hook):
    body = json.dumps({"allow": False, "reason": "Not yet.", "held": True}).encode()
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:20], body[20:], b""))
    with outages.impostor(elsewhere(hook), b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks):
        assert refusal(hook.before("write")) == "[Tidepool] Not yet."


def test_a_folder_that_is_not_connected_is_left_alone(hook):
    hook.call("plan_enter", goal="Add notes")
    del hook.env["TIDEPOOL_TOKEN"]
    assert hook.before("write") == {}


@pytest.mark.parametrize(("planned", "written"), [("src/x.py", "link/x.py"), ("link/x.py", "src/x.py")])
def test_a_strict_agent_may_write_a_planned_file_by_any_of_its_names(
    hook_of, server, project, live_reviewer, planned, written
):
    hook = hook_of("claude", agent=server.agent(f"strict-{project}", project=project, strict=True))
    (hook.project / "src").mkdir()
    (hook.project / "link").symlink_to("src")
    plan = hook.agent.submit(f"# Add it\n\n1. Create `{planned}`", session=hook.session)
    live_reviewer.decide(plan, "approve").ok()
    assert hook.before("write", tool_input={"file_path": f"{hook.project}/{written}"}) == {}
    assert hook.before("shell-write", tool_input={"command": f"echo x > {written}"}) == {}
    assert refusal(hook.before("shell-write", tool_input={"command": "echo x > link/other.py"}))
