"""How the hook and the server agree that a command is PowerShell."""

import json

import pytest

from tests.support.conversations import Conversation
from tests.support.hooks import BEFORE, PAYLOADS, refusal
from tidepool.hooks import events
from tidepool.hooks.clients import adapter_for

PLAN = {"summary": "Test.", "approach": "Run.", "steps": [{"description": "Test", "verification": "pytest tests/a"}]}


@pytest.mark.parametrize(
    ("client", "windows", "shell", "expected"),
    [
        ("codex", True, "", True),
        ("codex", False, "", False),
        ("gemini", True, "/usr/bin/bash", True),
        ("opencode", True, "", True),
        ("opencode", True, "C:\\Git\\bin\\bash.exe", False),
        ("claude", True, "", False),
    ],
)
def test_the_usual_shell_tool_takes_powershell_on_windows(monkeypatch, tmp_path, client, windows, shell, expected):
    monkeypatch.setattr(events, "WINDOWS", windows)
    monkeypatch.setenv("SHELL", shell)
    monkeypatch.setenv("HOME", str(tmp_path))
    payload = json.loads((PAYLOADS / client / f"{BEFORE[client]}-shell-read.json").read_text())
    assert adapter_for(client, payload).event().in_powershell is expected


def test_a_held_session_may_read_with_a_powershell_tool(hook):
    hook.call("plan_enter", goal="Look")
    assert hook.before("shell-read", tool_name="PowerShell", tool_input={"command": "gci | select Name"}) == {}
    answer = hook.before("shell-read", tool_name="PowerShell", tool_input={"command": "'a' | Set-Content b"})
    assert "`Set-Content` changes files" in refusal(answer)


@pytest.mark.parametrize(
    ("event", "command", "output", "expected"),
    [
        ("PostToolUse-shell-success", "pytest tests\\a", "", "observed"),
        ("PostToolUseFailure-shell-failure", "pytest tests\\a", "", "failed"),
        ("PostToolUse-shell-success", "pytest tests\\a; gci", "", "reported"),
        ("PostToolUse-shell-success", "git status; pytest tests/a", "'pytest' is not recognized as a name", "reported"),
    ],
)
def test_its_runs_are_evidence(hook, live_reviewer, event, command, output, expected):
    live_reviewer.decide(hook.agent.submit(PLAN, session=hook.session), "approve").ok()
    hook.send(event, tool_name="PowerShell", tool_input={"command": command}, tool_response={"stderr": output})
    hook.call("plan_step_complete", step_id=1, verification_result="All passed")
    assert hook.call("plan_status")["plan"]["steps"][0]["evidence"] == expected


@pytest.mark.parametrize(
    ("script", "allowed"),
    [
        ("tidepool.exe user token ana", False),
        ("& .\\.venv\\Scripts\\tidepool.exe serve", False),
        ("iex 'tidepool user token ana'", False),
        ("Start-Process tidepool -ArgumentList 'user token ana'", False),
        ("Start-Process -FilePath tidepool -ArgumentList user,token,ana", False),
        ("gc $env:LOCALAPPDATA\\tidepool\\secret-key", False),
        ("gc ~\\.config\\tidepool\\connections.json", False),
        ("[IO.File]::ReadAllText('/home/dev/.config/tidepool/connections.json')", False),
        ("'{}' | Set-Content .claude\\settings.json", False),
        ("ri -Recurse .codex", False),
        ("'a' | Set-Content src\\a.py; npm test", True),
        ("git commit -m 'Document tidepool serve'", True),
        ("gci -Recurse | sls 'tidepool serve'", True),
    ],
)
def test_tidepools_own_controls_are_guarded(agent, script, allowed):
    assert Conversation(agent, "one").shell(script, shell="powershell")["allow"] is allowed
