"""Whose plan `submit` and `call` act on."""

import json

import pytest

from tests.support.callers import PLAN
from tests.support.checkouts import new_checkout
from tests.support.hooks import Hook, refusal


@pytest.fixture
def checkout(tmp_path):
    folder = new_checkout(tmp_path / "project")
    (folder / "plan.md").write_text("# Limits\n\n1. Edit `a.py`\n")
    return folder


@pytest.fixture
def run(server, live_agent, checkout, tmp_path):
    def run(*arguments, cwd=checkout, **env):
        done = server.run(*arguments, cwd=cwd, TIDEPOOL_TOKEN=live_agent.token, HOME=str(tmp_path / "home"), **env)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def hook_of(live_agent, checkout, tmp_path):
    return lambda client, session: Hook(client, checkout, tmp_path / "home", live_agent, session)


def with_plans(agent, *sessions):
    return [session for session in sessions if agent.call("plan_status", session=session, peek=True)["plan"]]


def passes(hook, command="tidepool submit plan.md", **more):
    assert not refusal(hook.before("shell-write", tool_input={"command": command}, **more))


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "TIDEPOOL_SESSION"])
def test_they_act_for_the_conversation_that_runs_them(variable, run, live_agent):
    link = run("submit", "plan.md", **{variable: "mine"}).stdout.strip()
    assert json.loads(run("call", "plan_status", **{variable: "mine"}).stdout)["plan"]["url"] == link
    assert with_plans(live_agent, "", "mine") == ["mine"]


def test_a_named_session_wins(run, live_agent):
    run("submit", "plan.md", "--session", "a", CODEX_THREAD_ID="mine")
    run("call", "plan_enter", '{"goal": "G", "session": ""}', CODEX_THREAD_ID="mine")
    assert with_plans(live_agent, "", "a", "mine") == ["", "a"]


def test_the_innermost_client_counts_and_a_subagent_is_its_conversation(run, hook_of, live_agent):
    passes(hook_of("claude", "outer"), "codex exec 'submit it with tidepool'")
    passes(hook_of("codex", "inner"), agent_id="helper")
    run("submit", "plan.md", CLAUDE_CODE_SESSION_ID="outer", CODEX_THREAD_ID="helper")
    assert with_plans(live_agent, "", "outer", "inner", "helper") == ["inner"]


def test_geminis_conversation_is_known_only_while_it_alone_runs_the_command(run, hook_of, live_agent):
    def goal(**env):
        return json.loads(run("call", "plan_status", **env).stdout)["goal"]

    passes(hook_of("gemini", "one"))
    run("submit", "plan.md", GEMINI_CLI="1")
    assert (goal(GEMINI_CLI="1"), goal()) == ("Limits", None)
    passes(hook_of("gemini", "two"))
    assert goal(GEMINI_CLI="1") is None


def test_the_plan_reserves_its_files_in_this_checkout_alone(run, hook_of, live_agent, tmp_path):
    run("submit", "plan.md", "--session", "a")
    write = {"tool_input": {"command": "echo x > a.py"}}
    assert "reserved" in refusal(hook_of("claude", "here").before("shell-write", **write))
    elsewhere = Hook("claude", new_checkout(tmp_path / "clone"), tmp_path / "home", live_agent, "there")
    assert not refusal(elsewhere.before("shell-write", **write))


@pytest.mark.parametrize("state", ["structured", "markdown", "approved", "rejected", "planning over MCP"])
def test_submit_leaves_someone_elses_plan_alone(state, run, live_agent, live_reviewer, checkout):
    if state == "planning over MCP":
        enter = {"name": "plan_enter", "arguments": {"goal": "Theirs"}}
        run("mcp", input=json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": enter}) + "\n")
    else:
        plan_id = live_agent.submit("# Theirs" if state == "markdown" else PLAN)
        if decision := {"approved": "approve", "rejected": "reject"}.get(state):
            live_reviewer.decide(plan_id, decision).ok()
    theirs = live_agent.call("plan_status", peek=True).ok()
    first = run("submit", "plan.md")
    (checkout / "plan.md").write_text("# Retitled\n\n1. Edit `b.py`\n")
    second = run("submit", "plan.md")
    assert first.stdout == second.stdout != f"{theirs['plan']['url']}\n"
    assert "separate plan" in first.stderr and "Revision 2" in second.stderr
    after = live_agent.call("plan_status", peek=True).ok()
    assert (after["plan"], after["in_force"]) == (theirs["plan"], True)


def test_from_another_checkout_only_the_same_title_revises_it(run, checkout, tmp_path):
    link = run("submit", "plan.md").stdout
    clone = new_checkout(tmp_path / "clone")
    (clone / "other.md").write_text("# Other\n")
    (clone / "plan.md").write_text("# Limits\n\n1. Edit `b.py`\n")
    assert run("submit", "other.md", cwd=clone).stdout != link
    assert run("submit", "plan.md", cwd=clone).stdout == link
