"""What only the hook can do for protected paths."""

import pytest

from tests.support.hooks import InstalledHook, context, refusal
from tests.support.server import eventually, free_port

SCRIPT = "python3 -c \"open('infra/main.tf', 'a').write('x'); open('b.py', 'a').write('x')\""


@pytest.fixture(autouse=True)
def protected(server, project, hook):
    (hook.project / "infra").mkdir()
    (hook.project / "infra/main.tf").write_text("size = 1\n")
    assert server.run("protect", "add", "infra/", "--project", project).returncode == 0
    assert "`infra`" in context(hook.send("SessionStart-startup"))


@pytest.fixture
def flagged(live_agent, live_reviewer):
    def events():
        found = live_reviewer.get(f"events?agent={live_agent.name}").ok()["results"]
        return [(each["plan"], each["data"]["files"]) for each in found if each["action"] == "file.protected_changed"]

    return events


def write(hook, path):
    return hook.before("write", tool_input={"file_path": str(hook.project / path), "content": "x"})


def test_it_is_refused_through_a_link_and_while_the_server_is_away(hook):
    (hook.project / "short").symlink_to("infra")
    assert "protected" in refusal(write(hook, "short/main.tf"))
    hook.env["TIDEPOOL_URL"] = f"http://127.0.0.1:{free_port()}"
    assert "protected" in refusal(write(hook, "Infra/new.tf"))
    assert "protected" in refusal(hook.before("shell-write", tool_input={"command": "cd infra && rm main.tf"}))
    assert refusal(write(hook, "infrastructure.md")) is None


@pytest.mark.parametrize("rule", ["deploy/prod.yml", "deploy/**", "."])
def test_with_the_server_away_the_folder_that_holds_it_cannot_be_removed(rule, server, project, hook):
    assert server.run("protect", "add", rule, "--project", project).returncode == 0
    hook.before("read")
    hook.env["TIDEPOOL_URL"] = f"http://127.0.0.1:{free_port()}"
    assert "protected" in refusal(hook.before("shell-write", tool_input={"command": "git rm -r deploy"}))


def test_an_approval_also_expires_while_the_server_is_away(server, project, hook, live_reviewer):
    assert server.run("protect", "expire", "1h", "--project", project).returncode == 0
    live_reviewer.decide(hook.agent.submit(session="one"), "approve").ok()
    assert write(hook, "a.py") == {}
    hook.env["TIDEPOOL_URL"] = f"http://127.0.0.1:{free_port()}"
    assert refusal(write(hook, "a.py")) is None
    [noted] = hook.home.glob(".config/tidepool/memory/session-*/expires_at")
    noted.write_text(str(float(noted.read_text()) - 3600))
    assert "can only use read tools" in refusal(write(hook, "a.py"))


def test_a_script_with_no_plan_is_flagged_and_a_persons_edit_is_not(hook, flagged):
    hook.shell("python3 -c pass")
    (hook.project / "infra/by hand.tf").write_text("size = 2\n")
    hook.shell(SCRIPT)
    assert eventually(flagged) == [(None, ["infra/main.tf"])]


@pytest.mark.parametrize("folder", ["infra", "infra/empty", "infra/empty/new"])
def test_a_file_that_came_since_the_last_command_is_watched_too(hook, flagged, folder):
    (hook.project / "infra/empty").mkdir()
    hook.shell("python3 -c pass")
    (hook.project / folder).mkdir(exist_ok=True)
    for name in ("kept.tf", "lost.tf"):
        (hook.project / folder / name).write_text("size = 2\n")
    hook.shell(f"python3 -c \"import os; os.remove('{folder}/lost.tf')\"")
    assert flagged() == [(None, [f"{folder}/lost.tf"])]


def test_the_same_command_again_does_not_hide_what_no_worker_has_reported(hook, flagged):
    hook = InstalledHook("claude", hook.project, hook.home, hook.agent, hook.session).install()
    with hook.without_workers():
        hook.shell(SCRIPT)
        hook.before("shell-write", tool_input={"command": SCRIPT})
    assert flagged() == [(None, ["infra/main.tf"])]


@pytest.mark.parametrize("named", ["b.py", "infra"])
def test_a_script_under_a_plan_is_flagged_unless_the_plan_covers_the_file(named, hook, live_reviewer, flagged):
    plan = {"summary": "Resize.", "approach": "Edit.", "steps": [{"description": "Do it", "files": [named]}]}
    key = hook.agent.submit(plan, session="one")
    live_reviewer.decide(key, "approve").ok()
    hook.shell(SCRIPT)
    hook.shell(SCRIPT)
    hook.call("plan_complete", summary="Done.")
    assert flagged() == ([] if named == "infra" else [(key, ["infra/main.tf"])])
    assert live_reviewer.get(f"plans/{key}")["enforced"] == (named == "infra")
