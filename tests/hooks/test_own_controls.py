"""The guard on Tidepool's own controls, through the real hook. The commands are only data: none of them runs."""

import json
from pathlib import Path

import pytest

from tests.support.callers import PLAN
from tests.support.hooks import refusal
from tests.support.server import free_port

SOURCE = Path(__file__).parents[2]


def shell(hook, command):
    return refusal(hook.before("shell-write", tool_input={"command": command}))


def tool(hook, name, path):
    return refusal(hook.before("shell-write", tool_name=name, tool_input={"file_path": str(path)}))


@pytest.fixture(params=["with the server", "while it is away"])
def moved(request, hook, tmp_path):
    """A hook on a machine where nothing is in its usual place."""
    for folder in ("config/tidepool", "pool", "claude", "dotfiles"):
        (tmp_path / folder).mkdir(parents=True)
    connection = {"url": hook.agent.url, "token": hook.agent.token, "data": str(tmp_path / "pool")}
    (tmp_path / "config/tidepool/connections.json").write_text(json.dumps({str(hook.project): connection}))
    (tmp_path / "claude/settings.json").symlink_to(tmp_path / "dotfiles/mine.json")
    (hook.project / "shortcut").symlink_to(tmp_path / "pool")
    (hook.project / "manage.py").write_text("")
    hook.env |= {"XDG_CONFIG_HOME": str(tmp_path / "config"), "CLAUDE_CONFIG_DIR": str(tmp_path / "claude")}
    if request.param == "while it is away":
        hook.env["TIDEPOOL_URL"] = f"http://127.0.0.1:{free_port()}"
    return hook


def test_they_are_refused_where_they_really_are(moved, tmp_path):
    refused = [
        "uv run tide'pool' user token ana",
        "tidepool disconnect claude",
        "cd .. && cat pool/secret-key",
        "cat shortcut/secret-key",
        "cat $XDG_CONFIG_HOME/tidepool/connections.json",
        f"echo {{}} > {tmp_path}/dotfiles/mine.json",
        f"cd {SOURCE} && python manage.py shell",
    ]
    assert [command for command in refused if "ask the user" not in (shell(moved, command) or "").lower()] == []
    assert tool(moved, "Read", "shortcut/secret-key")
    assert tool(moved, "Write", tmp_path / "claude/settings.json")
    assert tool(moved, "Write", ".claude/settings.local.json")


def test_ordinary_work_passes(moved, tmp_path):
    assert not shell(moved, 'grep -r "tidepool user add" . ; ls ~; python manage.py migrate; tidepool user --help')
    assert not tool(moved, "Read", tmp_path / "claude/settings.json")
    assert not tool(moved, "Write", "a.py")


def test_the_servers_own_data_folder_is_refused(hook, server):
    assert tool(hook, "Read", server.data / "secret-key")


def test_a_plan_may_name_the_settings_from_home(hook, live_reviewer):
    plan_id = hook.agent.submit({**PLAN, "files_to_modify": ["~/.claude/settings.json"]}, session=hook.session)
    live_reviewer.decide(plan_id, "approve").ok()
    assert not tool(hook, "Write", hook.home / ".claude/settings.json")
    assert tool(hook, "Write", hook.home / ".codex/hooks.json")
