"""A session that was started outside a connected checkout, and reaches into it, through the installed hook."""

import json
import shlex
import subprocess

import pytest

from tests.connect.test_commands import Machine
from tests.support.callers import PLAN
from tests.support.checkouts import git, new_checkout
from tests.support.hooks import CLIENTS, Hook, refusal
from tests.support.server import free_port

# For each client, the field that holds a call's arguments, and those of a write to a path.
WRITES = {
    "claude": ("tool_input", lambda path: {"content": 'say "hi" \\', "file_path": path}),
    "codex": ("tool_input", lambda path: {"command": f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"}),
    "copilot": ("toolArgs", lambda path: {"path": path, "file_text": "x"}),
    "gemini": ("tool_input", lambda path: {"file_path": path, "content": "x"}),
    "opencode": ("output", lambda path: {"args": {"filePath": path, "content": "x"}}),
}


class Visitor(Hook):
    """Started in `folder`."""

    def __init__(self, client, folder, machine):
        super().__init__(client, folder, machine.home, machine.agent, "visitor")
        self.env, self.installed = dict(machine.env), machine.hook_command()

    def command(self, raw):
        if self.client == "opencode":  # as its plugin does
            return ["sh", str(self.home / ".config/tidepool/connected"), "hook", "opencode", "--gate"]
        return ["sh", "-c", self.installed.replace("claude", self.client)]

    def answer(self, process):
        """None if no Python was started."""
        with process:
            return json.loads(process.stdout.read() or "null")

    def write(self, path):
        field, arguments = WRITES[self.client]
        return self.before("write", **{field: arguments(str(path))})

    def run(self, command, **more):
        return self.before("shell-write", tool_input={"command": command, **more})


@pytest.fixture
def machine(tmp_path, live_agent):
    machine = Machine(tmp_path, live_agent)
    machine.project = new_checkout(tmp_path / "app")
    assert machine.connect("claude").returncode == 0
    return machine


@pytest.fixture
def plan_id(machine):
    """It waits, and names api/app.py."""
    own = Hook("claude", machine.project, machine.home, machine.agent, "own")
    own.before("read")
    return machine.agent.submit(PLAN, session="own")


@pytest.mark.parametrize("client", CLIENTS)
def test_a_write_from_the_folder_above_is_refused_a_waiting_plans_file(machine, plan_id, tmp_path, client):
    visitor = Visitor(client, tmp_path, machine)
    for path in ("app/api/app.py", machine.project / "api/app.py"):
        said = refusal(visitor.write(path))
        assert plan_id in said and f"started outside {machine.project}" in said
    assert visitor.write("app/unrelated.py") == {}
    assert visitor.write("application/api/app.py") is None


def test_commands_links_and_worktrees_are_followed(machine, plan_id, tmp_path):
    (machine.project / "api").mkdir()
    (tmp_path / "a link").symlink_to("app/api")
    (tmp_path / "file").symlink_to("app/api/app.py")
    (machine.home / "app").symlink_to(machine.project)
    visitor = Visitor("claude", tmp_path, machine)
    for command in (
        "cd app && echo x > api/app.py",
        'echo "one"\nsed -i s/a/b/ app/api/app.py',
        'cd "a link"; touch app.py',
        "touch 'a link/app.py'",
        "rm -r ~/app/api",
        'cp x "$HOME/app/api/app.py"',
    ):
        assert plan_id in str(visitor.run(command)), command
    assert plan_id in refusal(visitor.write("file"))
    assert plan_id in refusal(Visitor("gemini", tmp_path, machine).run("touch app.py", dir_path="app/api"))
    assert visitor.run("cp app/api/app.py copy.py") == {}
    for command in ("ls -l /usr/bin . *", "echo 'the apps' > notes.md", "cat <<E\n" + "word " * 100_000):
        assert visitor.run(command) is None
    assert [each["id"] for each in machine.agent.get(f"plans/{plan_id}")["sessions"]] == ["own"]


def test_a_strict_agents_checkout_is_only_read_and_the_rest_stays_free(machine, server, tmp_path):
    machine.connect("claude", TIDEPOOL_TOKEN=server.agent("strict-host", strict=True).token)
    git(machine.project, "worktree", "add", "../linked")
    visitor = Visitor("claude", tmp_path, machine)
    for answer in (visitor.write("linked/new/a.py"), visitor.run("cd app && make"), visitor.run("git -C app stash")):
        assert "ask the user to start Claude Code there" in refusal(answer)
    assert visitor.run("cd app && git status") == visitor.run("cp -r app copy") == {}

    visitor.env["CLAUDE_PROJECT_DIR"], visitor.project = str(tmp_path), machine.project  # after a `cd`
    assert "ask the user to start Claude Code there" in refusal(visitor.run("make"))


def test_a_session_of_one_repository_is_refused_the_reserved_files_of_another(machine, plan_id, server, tmp_path):
    app, machine.project = machine.project, new_checkout(tmp_path / "other")
    machine.connect("claude", TIDEPOOL_TOKEN=server.agent("neighbour", project="neighbours").token)
    neighbour = Visitor("claude", machine.project, machine)
    assert plan_id in refusal(neighbour.write("../app/api/app.py"))
    assert plan_id in refusal(neighbour.run(f"cd {shlex.quote(str(app))} && touch api/app.py"))
    assert neighbour.write("api/app.py") == neighbour.write("../app/unrelated.py") == {}


def test_a_broken_install_refuses_a_visitor_nothing(machine, plan_id, tmp_path):
    subprocess.run("sed -i s/python/gone/ launch", shell=True, cwd=machine.home / ".config/tidepool", check=True)
    visitor = Visitor("claude", tmp_path, machine)
    assert visitor.write("app/api/app.py") is None


def test_a_protected_path_is_protected_in_every_worktree(machine, server, project):
    git(machine.project, "worktree", "add", "../linked")
    assert server.run("protect", "add", "infra", "--project", project).returncode == 0
    own = Visitor("claude", machine.project, machine)
    assert own.write("notes.md") == own.write("../linked/notes.md") == {}
    for answer in (own.write("../linked/infra/a.tf"), own.run("cd ../linked && touch infra/a.tf")):
        assert "`infra/a.tf` is protected" in refusal(answer)


def test_a_visitor_is_refused_a_protected_path_while_the_server_is_away(machine, server, project, tmp_path):
    assert server.run("protect", "add", "infra", "--project", project).returncode == 0
    visitor = Visitor("claude", tmp_path, machine)
    assert visitor.write("app/notes.md") == {}
    saved = machine.home / ".config/tidepool/connections.json"
    saved.write_text(saved.read_text().replace(server.url, f"http://127.0.0.1:{free_port()}"))
    assert "`infra/a.tf` is protected" in refusal(visitor.write("app/infra/a.tf"))
    assert visitor.write("app/notes.md") == {}
