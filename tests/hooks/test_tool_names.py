import json
import re
import subprocess

import pytest

from tests.support.hooks import refusal
from tests.support.server import free_port


@pytest.fixture
def held(hook):
    hook.call("plan_enter", goal="Add notes")
    return hook


@pytest.mark.parametrize(
    ("client", "tools"),
    [
        ("claude", "SendUserMessage ListMcpResourcesTool ReadMcpResourceTool ReadMcpResourceDirTool"),
        ("codex", "webrun clocksleep clockcurr_time multi_agent_v1wait_agent get_context_remaining"),
        ("gemini", "list_mcp_resources read_mcp_resource get_internal_docs tracker_create_task"),
        ("opencode", "list_mcp_resources list_mcp_resource_templates read_mcp_resource invalid"),
    ],
)
def test_tools_that_change_no_file_pass_while_held(live_agent, client, tools):
    live_agent.call("plan_enter", goal="Add notes").ok()
    for tool in tools.split():
        assert live_agent.post("gate", {"tool": tool, "client": client}).ok()["allow"], tool


@pytest.mark.parametrize(
    ("client", "tool"),
    [("opencode", "sleep"), ("opencode", "webrun"), ("codex", "task"), ("gemini", "sql"), ("", "sql"), ("", "execute")],
)
def test_a_name_that_is_harmless_in_one_client_is_unknown_in_another(live_agent, client, tool):
    live_agent.call("plan_enter", goal="Add notes").ok()
    assert "doesn't know" in live_agent.post("gate", {"tool": tool, "client": client}).ok()["reason"]


def test_another_clients_plans_folder_is_an_ordinary_folder(held):
    assert refusal(held.before("write", tool_input={"file_path": f"{held.project}/.opencode/plans/x.md"}))


@pytest.mark.parametrize("outage", [False, True])
def test_an_isolated_subagent_is_held(held, outage):
    assert held.before("subagent-spawn") == {}
    if outage:
        held.env["TIDEPOOL_URL"] = f"http://127.0.0.1:{free_port()}"
    for isolation in ("worktree", "remote"):
        assert refusal(held.before("subagent-spawn", tool_input={"prompt": "x", "isolation": isolation}))
    script = {"script": "await agent('x', {isolation: 'worktree'})"}
    assert refusal(held.before("subagent-spawn", tool_name="Workflow", tool_input=script))
    assert not refusal(held.before("subagent-spawn", tool_name="Workflow", tool_input={"script": "await agent('x')"}))


def may_write(hook, path, **changes):
    return not refusal(hook.before("write", tool_input={"file_path": str(path)}, **changes))


def usual_memory(config, project):
    return config / "projects" / re.sub("[^a-zA-Z0-9]", "-", str(project)) / "memory"


def test_claude_code_may_write_its_own_memory_and_nothing_that_only_looks_like_it(held):
    memory = usual_memory(held.home / ".claude", held.project)
    memory.mkdir(parents=True)
    (memory / "link.md").symlink_to(held.project / "README.md")
    assert may_write(held, memory / "MEMORY.md") and may_write(held, memory / "topics/tests.md")
    for path in (
        *(memory / "link.md", memory / "run.sh", memory / "../notes.md"),
        usual_memory(held.home / ".claude", "/another/project") / "MEMORY.md",
        usual_memory(held.project / ".claude", held.project) / "MEMORY.md",
    ):
        assert not may_write(held, path), path


def test_a_worktree_shares_the_memory_of_its_repository(held, tmp_path):
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "tree"], cwd=held.project, check=True)
    assert may_write(held, usual_memory(held.home / ".claude", held.project) / "a.md", cwd=str(tmp_path / "tree"))


def test_the_memory_moves_with_the_settings_but_never_into_the_project(held):
    config = held.home / "elsewhere"
    config.mkdir(parents=True)
    held.env["CLAUDE_CONFIG_DIR"] = str(config)
    assert may_write(held, usual_memory(config, held.project) / "a.md")
    assert not may_write(held, usual_memory(held.home / ".claude", held.project) / "a.md")
    (config / "settings.json").write_text('{"autoMemoryDirectory": "~/notes"}')
    assert may_write(held, held.home / "notes/a.md")
    assert not may_write(held, usual_memory(config, held.project) / "a.md")
    (config / "settings.json").write_text(json.dumps({"autoMemoryDirectory": str(held.project.parent)}))
    assert not may_write(held, held.project / "README.md")


def test_a_memory_note_is_no_unplanned_file(hook, live_reviewer):
    plan = hook.agent.submit(session=hook.session)
    live_reviewer.decide(plan, "approve").ok()
    note = {"file_path": str(usual_memory(hook.home / ".claude", hook.project) / "a.md")}
    assert hook.before("write", tool_input=note) == {}
    assert hook.send("PostToolUse-shell-success", tool_name="Write", tool_input=note) == {}
    assert live_reviewer.get(f"plans/{plan}").ok()["deviations"] == []
