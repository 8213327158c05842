"""The installed hook command, wherever the client starts and whatever is broken."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.connect.test_commands import Machine
from tests.support.checkouts import git, new_checkout
from tests.support.hooks import CLIENTS, PAYLOADS, refusal
from tests.support.needs import need
from tests.support.server import Server
from tidepool.connect import managed, trust
from tidepool.hooks import compiled
from tidepool.protocol.clients import describe

# Each starts in a checkout, `main`: how it is laid out, where `connect` runs, and the folders that are then held.
LAYOUTS = {
    "subfolder": ("mkdir main/a main/b; ln -s main/b link", "main/a", "main main/b link"),
    "worktrees": (
        "git -C main worktree add ../one; git -C main worktree add .claude/worktrees/two",
        "one",
        "main one main/.claude/worktrees/two",
    ),
    "relative": ("git -C main worktree add ../one; echo gitdir: ../main/.git/worktrees/one >one/.git", "main", "one"),
    "bare": ("git clone --bare main r.git; git -C r.git worktree add ../one", "r.git", "one"),
    "dot-bare": (
        "git clone --bare main p/.bare; cd p; echo gitdir: ./.bare >.git; git worktree add a; git worktree add ../b",
        "p/a",
        "p p/a b",
    ),
    "separate": ("git clone --separate-git-dir kept main one; git -C one worktree add ../two", "one", "one two"),
    "nested": ("git clone main main/in; git -C main/in worktree add ../../out", "main", "main/in out"),
    "submodule": (
        "git clone main lib; git -C main -c protocol.file.allow=always submodule add ../lib; "
        "git -C main/lib worktree add ../../out",
        "main",
        "main/lib out",
    ),
    "moved": (
        "git -C main worktree add ../a; git -C main worktree add ../b; git -C main worktree move ../a ../one; mv b two",
        "main",
        "one two",
    ),
    "dotfiles": ('git init "$HOME"; mkdir "$HOME/notes"; ln -s "$HOME/notes" notes', "notes", "notes"),
}
LIST_TOOLS = '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n'
RELEASED = "sh -c '[ ! -f ~/.config/tidepool/launch ] || . ~/.config/tidepool/launch' tidepool hook claude --gate; exit"


@pytest.fixture
def machine(tmp_path, live_agent):
    live_agent.call("plan_enter", goal="Hold every session").ok()
    return Machine(tmp_path, live_agent)


def said(ran):
    return ran.returncode, ran.stdout, ran.stderr


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_checkout_is_held_and_no_other_folder(machine, tmp_path, layout):
    commands, connected, held = LAYOUTS[layout]
    new_checkout(tmp_path / "main")
    subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=machine.env, check=True, capture_output=True)
    unconnected, machine.project = machine.project, tmp_path / connected
    assert machine.connect("claude").returncode == 0
    for folder in held.split():
        assert "Hold every session" in refusal(json.loads(machine.hook(cwd=tmp_path / folder).stdout)), folder
    for folder in (unconnected, tmp_path, machine.home):
        assert said(machine.hook(cwd=folder, TIDEPOOL_TOKEN=machine.agent.token)) == (0, "", "")


@pytest.mark.parametrize("damage", ["rm launch", "sed -i s/python/gone/ launch", "echo { >connections.json"])
def test_a_broken_install_blocks_only_connected_folders(machine, tmp_path, damage):
    machine.connect("claude")
    subprocess.run(damage, shell=True, cwd=machine.home / ".config/tidepool", check=True)
    assert said(machine.hook(cwd=tmp_path)) == (0, "", "")
    ran = machine.hook()
    assert ran.returncode == 2 or refusal(json.loads(ran.stdout))


def test_connects_at_once_share_one_install_until_the_last_has_gone(machine, tmp_path):
    others = [Machine(tmp_path / name, machine.agent) for name in "abc"]
    for other in others:
        other.env, other.home = machine.env, machine.home
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda other: other.connect("claude"), others))
    for other in others:
        assert refusal(json.loads(other.hook().stdout))
        other.run("disconnect", "claude")
    assert not any(path.is_file() for path in machine.home.rglob("*"))


def test_a_hook_left_in_the_project_answers_once_and_connect_removes_it(machine):
    machine.connect("claude")
    left = machine.project / ".claude/settings.json"
    left.parent.mkdir()
    left.write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": RELEASED}]}]}}))
    event = json.loads((PAYLOADS / "claude/PreToolUse-write.json").read_text()) | {"cwd": str(machine.project)}
    assert refusal(json.loads(machine.hook().stdout)) and refusal(json.loads(machine.hook().stdout))
    twin = subprocess.check_output(
        RELEASED, shell=True, cwd=machine.project, env=machine.env, input=json.dumps(event), text=True
    )
    assert json.loads(twin) == {}
    assert "an earlier `connect`" in machine.run("doctor").stdout
    machine.connect("claude")
    assert git(machine.project, "status", "--porcelain") == "" and not left.parent.exists()


def test_codex_answers_a_doubled_event_once(machine):
    machine.connect("codex")
    hooks = json.loads((machine.home / ".codex/hooks.json").read_text())["hooks"]
    released = RELEASED.replace("claude", "codex")
    (machine.project / ".codex").mkdir()
    (machine.project / ".codex/hooks.json").write_text(json.dumps({"hooks": {"PreToolUse": [{"command": released}]}}))
    event = json.loads((PAYLOADS / "codex/PreToolUse-write.json").read_text()) | {"cwd": str(machine.project)}

    def refuses(command):
        run = {"shell": True, "cwd": machine.project, "env": machine.env, "input": json.dumps(event).encode()}
        return bool(refusal(json.loads(subprocess.check_output(command, **run))))

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(refuses, [hooks["PreToolUse"][-1]["hooks"][0]["command"], released])) == [False, True]


@pytest.mark.parametrize("client", [name for name in CLIENTS if name != "opencode"])  # its variable moves Tidepool too
def test_settings_go_where_a_variable_has_moved_them_and_are_restored_without_it(machine, tmp_path, client):
    before = machine.files()
    assert machine.connect(client, **{describe(client).user_settings[0]: str(tmp_path / "moved")}).returncode == 0
    written = machine.files().keys() - before.keys()
    assert written and all(path.is_relative_to(tmp_path / "moved") for path in written)
    assert machine.run("disconnect", client).returncode == 0
    assert machine.files() == before and not (machine.home / ".config/tidepool/launch").exists()


@pytest.mark.parametrize(
    ("client", "file", "content"),
    [
        ("claude", "managed-settings.json", '{"disableAllHooks": true}'),
        ("claude", "managed-settings.d/10.json", '{"allowManagedHooksOnly": true}'),
        ("codex", "requirements.toml", "[features]\nhooks = false"),
        ("copilot", "managed-settings.json", '{"allowManagedHooksOnly": true}'),
        ("gemini", "settings.json", '{"hooksConfig": {"enabled": false}}'),
    ],
)
def test_managed_settings_that_switch_hooks_off_are_named(tmp_path, monkeypatch, client, file, content):
    monkeypatch.setitem(managed.FOLDERS, client, str(tmp_path))
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(content)
    assert file in trust.obstacle(client, tmp_path).cure


def test_sessions_start_their_own_server_once(tmp_path):
    need(shutil.which("pgrep"), "pgrep")
    machine = Machine(tmp_path, None)
    with Server(tmp_path / "server", workers=1, DATABASE_URL="") as server:
        assert machine.run("connect", "claude", "--url", server.url, TIDEPOOL_DATA=str(server.data)).returncode == 0
    log = server.data / "serve.log"
    try:
        with ThreadPoolExecutor() as pool:
            listing = pool.submit(machine.run, "mcp", "--if-connected", input=LIST_TOOLS)
            starts = list(pool.map(lambda _: machine.hook("SessionStart", "SessionStart-startup"), range(4)))
        assert all("supervises this session" in ran.stdout for ran in starts), (starts, log.read_text())
        assert "plan_enter" in listing.result().stdout
        assert log.read_text().count("Tidepool is at") == 1 and "in use" not in log.read_text()
    finally:
        found = subprocess.run(["pgrep", "-of", f"serve --bind 127.0.0.1:{server.port} "], capture_output=True)
        if found.stdout:
            os.killpg(os.getpgid(int(found.stdout)), signal.SIGKILL)


def test_the_hook_runs_the_source_as_it_is_now_whatever_was_compiled(tmp_path):
    package = tmp_path / "tidepool"
    shutil.copytree(Path(compiled.__file__).parents[1] / "hooks", package / "hooks")
    (word := package / "hooks/word.py").write_text("print('old')")
    (tmp_path / compiled.FILE).write_bytes(compiled.build(str(package)))
    code = "from tidepool.hooks import compiled as c; c.use(); from tidepool.hooks import word; print(word.__loader__)"

    def run():
        options = {"cwd": tmp_path, "env": {"TIDEPOOL_CONFIG": str(tmp_path)}, "text": True}
        return subprocess.check_output([sys.executable, "-S", "-c", code], **options)

    assert run().startswith("old\n<tidepool.hooks.compiled")
    word.write_text("print('newer')")
    assert run().startswith("newer\n")
    (tmp_path / compiled.FILE).write_bytes(b"damaged")
    assert run().startswith("newer\n")
