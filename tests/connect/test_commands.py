"""`connect`, `disconnect` and `doctor`, run as a person runs them."""

import json
import os
import subprocess
import tomllib

import pytest

from tests.support.checkouts import git, new_checkout
from tests.support.hooks import CLIENTS, PAYLOADS, refusal
from tests.support.server import TIDEPOOL, free_port

THEIR_HOOK = {"hooks": [{"type": "command", "command": "./lint.sh"}]}
THEIRS = {
    "claude": {
        ".claude/settings.json": "\ufeff"
        + json.dumps(
            {"hooks": {"PreToolUse": [THEIR_HOOK]}, "permissions": {"allow": [], "deny": ["é"]}},
            indent=4,
            ensure_ascii=False,
        ).replace("\n", "\r\n"),
        ".claude.json": "{}",
    },
    "codex": {
        ".codex/hooks.json": json.dumps({"hooks": {"PreToolUse": [THEIR_HOOK]}}),
        ".codex/config.toml": '# ours\r\nmodel = "x"\r\n\r\n[mcp_servers.docs] # keep\r\ncommand = "docs"\r\n',
    },
    "gemini": {".gemini/settings.json": '// ours\n{\n\t"ui": {"theme": "a//b"} // dark\n}\n'},
    "opencode": {
        ".config/opencode/opencode.jsonc": '{\n  /* ours */\n  "mcp": {\n    "docs": {"type": "remote"},\n  },\n}\n'
    },
}


class Machine:
    def __init__(self, folder, agent):
        self.project, self.home = new_checkout(folder / "it's my project"), folder / "it's my home"
        self.agent = agent
        self.home.mkdir()
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.home)}

    def run(self, *arguments, input=None, **env):
        command = [*TIDEPOOL, *arguments]
        return subprocess.run(
            command, cwd=self.project, env=self.env | env, input=input, capture_output=True, text=True
        )

    def connect(self, client, **env):
        return self.run("connect", client, **{"TIDEPOOL_URL": self.agent.url, "TIDEPOOL_TOKEN": self.agent.token} | env)

    def write(self, files):
        for name, content in files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def files(self):
        paths = (
            path
            for path in self.home.parent.rglob("*")
            if path.is_file() and {".git", "tidepool"}.isdisjoint(path.parts[-2:])
        )
        return {path: path.read_bytes() for path in paths}

    def hook_command(self, event="PreToolUse"):
        """Tidepool's in Claude Code's settings, and not the waiter beside it."""
        entries = json.loads((self.home / ".claude/settings.json").read_text())["hooks"][event]
        commands = [hook["command"] for entry in entries for hook in entry["hooks"]]
        return next(command for command in commands if "tidepool" in command and "--waiter" not in command)

    def hook(self, event="PreToolUse", payload="PreToolUse-write", cwd=None, **env):
        """Run the command that is in Claude Code's settings."""
        sent = json.loads((PAYLOADS / f"claude/{payload}.json").read_text()) | {"cwd": str(cwd or self.project)}
        return subprocess.run(
            self.hook_command(event),
            shell=True,
            cwd=cwd or self.project,
            env=self.env | env,
            input=json.dumps(sent),
            capture_output=True,
            text=True,
        )


@pytest.fixture
def machine(tmp_path, live_agent):
    return Machine(tmp_path, live_agent)


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("existing", [False, True])
def test_connect_can_be_repeated_and_disconnect_restores_every_byte(machine, client, existing):
    machine.write(THEIRS.get(client, {}) if existing else {})
    before = machine.files()
    assert machine.connect(client).returncode == 0
    connected = machine.files()
    assert connected != before and git(machine.project, "status", "--porcelain") == ""
    for content in filter(None, connected.values()):
        assert machine.agent.token.encode() not in content and os.fsencode(machine.home) not in content
    assert (machine.home / ".config/tidepool/connections.json").stat().st_mode & 0o777 == 0o600

    assert "Wrote" not in machine.run("connect", client).stdout
    assert machine.files() == connected

    assert machine.run("disconnect", client).returncode == 0
    assert machine.files() == before
    assert not any(path.is_file() for path in (machine.home / ".config/tidepool").rglob("*"))


def test_the_users_hooks_keep_their_place_and_later_edits_survive(machine):
    machine.write(THEIRS["codex"])
    machine.connect("codex")
    hooks, config = machine.home / ".codex/hooks.json", machine.home / ".codex/config.toml"
    edited = json.loads(hooks.read_text())
    assert edited["hooks"]["PreToolUse"][0] == THEIR_HOOK  # Codex ties its trust to the position
    edited["hooks"]["Stop"][0]["hooks"] += THEIR_HOOK["hooks"]
    hooks.write_text(json.dumps(edited))
    config.write_text(config.read_text() + "\n# About later\n[later]\nkept = true\n")
    machine.run("disconnect", "codex")
    assert json.loads(hooks.read_text()) == {"hooks": {"PreToolUse": [THEIR_HOOK], "Stop": [THEIR_HOOK]}}
    assert tomllib.loads(config.read_text()) == {
        "model": "x",
        "mcp_servers": {"docs": {"command": "docs"}},
        "later": {"kept": True},
    }
    assert "# About later" in config.read_text()


@pytest.mark.parametrize(
    ("client", "name", "content"),
    [
        ("claude", ".claude/settings.json", "// Claude Code would ignore this file\n{}"),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": {}}}'),
        ("claude", ".claude.json", "[]"),
        ("claude", ".claude.json", "{}".encode("utf-16")),
        ("codex", ".codex/config.toml", "model = "),
        ("codex", ".codex/config.toml", "mcp_servers = {}"),
        ("gemini", ".gemini/settings.json", '{"hooks": 1}'),
        ("opencode", ".config/opencode/opencode.json", '{"mcp": '),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_nothing_changes(machine, client, name, content):
    machine.write({name: content})
    before = machine.files()
    ran = machine.connect(client)
    assert ran.returncode == 1 and name in ran.stderr and "Traceback" not in ran.stderr
    assert machine.files() == before and not (machine.home / ".config/tidepool").exists()


def test_a_byte_order_mark_goes_where_it_would_silence_the_hooks(machine):
    machine.write({".codex/hooks.json": "\ufeff{}"})
    machine.connect("codex")
    assert (machine.home / ".codex/hooks.json").read_bytes().startswith(b"{")


def test_a_linked_settings_file_stays_a_link_with_its_mode(machine):
    real = machine.home / "shared.json"
    real.write_text("{}")
    real.chmod(0o640)
    (machine.home / ".claude.json").symlink_to(real)
    machine.connect("claude")
    assert "tidepool" in real.read_text() and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_the_last_line_is_about_trust(machine, client):
    assert "trust" in machine.connect(client).stdout.splitlines()[-1]


def test_a_refused_token_connects_nothing(machine, live_reviewer):
    before = machine.files()
    for token in ("tpa_unknown", live_reviewer.token):
        assert "refused the token" in machine.connect("claude", TIDEPOOL_TOKEN=token).stderr
    assert machine.files() == before


def test_on_the_servers_machine_no_token_or_address_is_needed(machine, server):
    database = {name: server.env.get(name, "") for name in ("TIDEPOOL_DATA", "DATABASE_URL")}
    ran = machine.run("connect", "claude", **database)
    assert f"as the agent it-s-my-project, at {server.url}" in ran.stdout and "--plan-after 5" in ran.stdout, ran.stderr
    assert machine.run("call", "todo_read").returncode == 0


def test_a_terminal_with_another_config_folder_does_not_end_the_guard(machine, tmp_path):
    assert machine.connect("claude").returncode == 0
    elsewhere = {"XDG_CONFIG_HOME": str(tmp_path / "xdg")}
    for ran in (machine.connect("codex", **elsewhere), machine.run("disconnect", "claude", **elsewhere)):
        assert ran.returncode == 1 and "TIDEPOOL_CONFIG=" in ran.stderr
    assert machine.connect("codex", **elsewhere, TIDEPOOL_CONFIG=str(machine.home / ".config/tidepool")).returncode == 0
    assert not (tmp_path / "xdg/tidepool").exists()


def test_the_installed_hook_needs_no_environment_and_follows_the_agent_about(machine, tmp_path, server, project):
    ran = machine.run(
        "connect",
        "claude",
        "--url",
        machine.agent.url,
        "--token-stdin",
        input=f"{machine.agent.token}\r\n",
        XDG_CONFIG_HOME=str(tmp_path / "xdg"),
    )
    assert ran.returncode == 0 and (tmp_path / "xdg/tidepool/connections.json").exists()
    machine.agent.call("plan_enter", goal="Hold every session").ok()
    other = Machine(tmp_path / "other", server.agent(f"other-{project}"))
    assert other.connect("claude", HOME=str(machine.home), XDG_CONFIG_HOME=str(tmp_path / "xdg")).returncode == 0
    (machine.project / "src/deep").mkdir(parents=True)
    git(machine.project, "worktree", "add", str(tmp_path / "worktree"))
    for ran in (
        machine.hook(),
        machine.hook(cwd=machine.project / "src/deep"),
        machine.hook(cwd=tmp_path / "worktree"),
        machine.hook(cwd=other.project, CLAUDE_PROJECT_DIR=str(machine.project)),
        machine.hook(cwd="/tmp", CLAUDE_PROJECT_DIR=str(machine.project)),
    ):
        assert "Hold every session" in refusal(json.loads(ran.stdout))


def test_a_teammate_passes_but_a_broken_install_refuses(machine, tmp_path):
    machine.connect("claude")
    teammate = machine.hook(HOME=str(tmp_path))
    assert (teammate.returncode, teammate.stdout, teammate.stderr) == (0, "", "")
    launcher = machine.home / ".config/tidepool/launch"
    launcher.write_text(launcher.read_text().replace("python", "gone"))
    broken = machine.hook()
    assert broken.returncode == 2 and "tidepool connect" in broken.stderr
    assert machine.hook("Stop", "Stop-first").returncode == 1  # 2 would never let the agent stop
    assert "tidepool connect claude" in machine.run("doctor").stdout


def test_the_token_stays_until_the_folders_last_client_goes(machine):
    machine.connect("claude")
    machine.connect("opencode")
    machine.run("disconnect", "claude")
    assert machine.run("doctor").returncode == 0
    machine.run("disconnect", "opencode")
    assert "not connected" in machine.run("doctor").stdout


@pytest.mark.parametrize(
    ("client", "files", "env", "cure"),
    [
        (
            "claude",
            {"../it's my project/.claude/settings.local.json": '{"disableAllHooks": true}'},
            {},
            "disableAllHooks",
        ),
        ("claude", {".claude/settings.json": "{}"}, {}, "Run `tidepool connect claude`"),
        ("claude", {}, {"TIDEPOOL_TOKEN": "tpa_revoked"}, "tidepool agent rotate"),
        ("codex", {}, {}, "trust"),
        ("gemini", {}, {}, "trust this folder"),
        ("opencode", {".config/opencode/plugins/tidepool.js": "export {"}, {}, "plugin is missing or changed"),
    ],
)
def test_doctor_names_the_cure(machine, client, files, env, cure):
    machine.connect(client)
    machine.write(files)
    ran = machine.run("doctor", **env)
    assert ran.returncode == 1
    assert [cure in line for line in ran.stdout.splitlines() if line.startswith("FAIL")] == [True], ran.stdout


def test_a_server_that_is_away_is_a_warning_to_connect_and_a_failure_to_doctor(machine):
    ran = machine.connect("opencode", TIDEPOOL_URL=f"http://127.0.0.1:{free_port()}")
    assert ran.returncode == 0 and "no answer" in ran.stdout
    assert "tidepool serve" in machine.run("doctor").stdout
