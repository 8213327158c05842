"""Every tool that a real client offers is in its description, or is left out of it on purpose."""

import json
import re

import pytest

from tests.clients.stage import PROMPT
from tests.clients.test_journey import PLAN
from tests.clients.wires import ToolCall
from tidepool.protocol.clients import describe

LEFT_OUT = {
    "claude": {"Skill", "DeferredToolPlaceholder"},  # a skill can run commands unseen; the other is never called
    "codex": {"exec"},  # it fires no hook, but the calls in its script do
}
SETTINGS = {
    "claude": [([], {}), (["--brief", "--model", "haiku"], {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"})],
    "codex": [([], {}), (["--model", "gpt-5.5"], {}), (["--enable", "token_budget"], {})],
    "copilot": [([], {}), (["--experimental", "--autopilot"], {"COPILOT_MODEL": "gpt-5.4"})],
    "gemini": [([], {})],
    "opencode": [([], {}), ([], {"OPENCODE_EXPERIMENTAL": "1", "OPENCODE_ENABLE_EXA": "1"})],
}


def names(tools, namespace=""):
    """As the hook gets them."""
    for tool in tools:
        if group := tool.get("tools") or tool.get("functionDeclarations"):
            space = tool.get("name", "").removeprefix("functions")
            yield from names(group, f"{space}__" if space.startswith("mcp__") else space)
            continue
        tool = tool.get("function") or tool.get("custom") or tool
        yield namespace + (tool.get("name") or tool["type"])
        if tool.get("name") == "exec":
            nested = re.findall(r"### `(\w+)`", tool["description"])
            yield from (name if name.startswith("mcp__") else name.replace("__", "") for name in nested)


def offered(request):
    body = json.loads(request)
    tools = [*body.get("tools", []), *(tool for item in body.get("input", []) for tool in item.get("tools", []))]
    deferred = re.search(r"load tool schemas before calling them:((?:\\n\w+)+)", request)  # by Claude Code
    return {*names(tools), *(deferred[1].split("\\n")[1:] if deferred else ())}


@pytest.mark.parametrize("client", SETTINGS)
def test_every_offered_tool_is_classified(stage):
    tools, found = describe(stage.client), set()
    for more, env in SETTINGS[stage.client]:
        with stage.running(None, arguments=lambda usual, more=more: [*usual, *more], **env) as process:
            process.communicate(PROMPT, timeout=150)
        found |= offered(stage.model.requests[0])
    known = {*tools.reads, *tools.writes, *tools.patches, *tools.shells, *tools.harmless}
    assert found & {*tools.shells} and tools.own_prefix + "plan_enter" in found
    assert {tool for tool in found - known if not tools.own_tool(tool)} == LEFT_OUT.get(stage.client, set())


@pytest.mark.parametrize("client", ["codex"])
def test_codex_may_look_at_the_clock_while_held(stage):
    def script():
        yield stage.driver.tidepool("plan_enter", goal="Add notes")
        assert "UTC" in (yield stage.driver.call("clock__curr_time", {}))
        assert "[Tidepool]" not in (yield ToolCall("sleep", {"duration_ms": 1}, namespace="clock"))

    stage.play(script())


@pytest.mark.parametrize("client", ["claude"])
def test_while_held_claude_code_keeps_its_memory_but_gets_no_worktree(stage):
    def script():
        memory = re.search(r"memory at `(.*?)`", stage.model.requests[0])[1]
        yield stage.driver.tidepool("plan_enter", goal="Add notes")
        yield stage.driver.write(f"{memory}MEMORY.md", "- Ana likes short plans\n")
        task = {"description": "Look", "prompt": "Look around", "isolation": "worktree"}
        assert "[Tidepool]" in (yield ToolCall("Agent", task))

    stage.play(script())
    assert len(list(stage.home.glob(".claude/projects/*/memory/MEMORY.md"))) == 1


@pytest.mark.parametrize("client", ["opencode"])
def test_opencodes_code_mode_can_leave_the_plan_that_it_entered_and_cannot_write(stage):
    def run(code):
        return ToolCall("execute", {"code": code})

    def script():
        assert "planning" in (yield run('return await tools.tidepool.plan_enter({goal: "Add notes"})'))
        assert "[Tidepool]" in (yield stage.driver.write("early.txt", "x\n"))
        yield run('(await import("node:fs")).writeFileSync("early.txt", "x")')
        yield run('await Bun.write("early.txt", "x")')
        plan = json.dumps({"plan": PLAN})
        assert "awaiting_approval" in (yield run(f"return await tools.tidepool.plan_exit({plan})"))

    with stage.running(script(), OPENCODE_EXPERIMENTAL="1", TIDEPOOL_HOOK_WAIT="0") as process:
        process.communicate(PROMPT, timeout=150)
    assert not (stage.project / "early.txt").exists()
