"""The release is installed, used, and upgraded in place to this checkout. Only commands, HTTP and files are used."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support import postgres
from tests.support.checkouts import git
from tests.support.hooks import context, refusal
from tests.support.receivers import Receiver
from tests.support.server import Server, eventually
from tests.support.states import STATUSES
from tests.support.visitors import signed_in
from tests.upgrade.installing import CHECKOUT, Environment, Machine, printed, unpack_release
from tests.upgrade.team import MARKDOWN, MARKED_TOOL, Team

ON_POSTGRESQL = bool(os.environ.get("DATABASE_URL"))
FORMATS = ("jsonl", "csv")

# The first machine shares the server's environment. The second keeps the release.
MACHINES = ("upgraded", "left-behind")
on_each_machine = pytest.mark.parametrize("machine", MACHINES)


@pytest.fixture(scope="module")
def upgrade(tmp_path_factory):
    """`before` and `after` are read here, so that the tests may go on with the plans in any order."""
    folder = tmp_path_factory.mktemp("upgrade")
    release = unpack_release(folder / "release")
    environments = {name: Environment(folder / f"{name}-venv", release) for name in MACHINES}
    server = Server(folder / "server", workers=1, program=environments["upgraded"].program)
    with Receiver() as alerts, server:
        team = Team(server, folder, environments, alerts.url)
        before = team.api_answers()
        exports = {format: folder / f"record.{format}" for format in FORMATS}
        for format, path in exports.items():
            with path.open("wb") as file:
                export = [*server.program, "audit", "export", "--format", format]
                subprocess.run(export, env=server.env, stdout=file, check=True)
        backup = take_backup(server, folder / "backup")
        assert server.stop() == 0

        environments["upgraded"].install(CHECKOUT)
        while_down = {
            (name, session): team.machines[name].hook(f"{name}-{session}").before("write")
            for name in MACHINES
            for session in ("held", "planless")
        }
        server.start()
        yield SimpleNamespace(
            team=team,
            release=release,
            alerts=alerts,
            exports=exports,
            backup=backup,
            while_down=while_down,
            before=before,
            after=team.api_answers(),
        )


@pytest.fixture
def team(upgrade):
    return upgrade.team


def take_backup(server, path):
    if ON_POSTGRESQL:
        dump = [postgres.programs() / "pg_dump", "--format=custom", f"--file={path}", server.env["DATABASE_URL"]]
        subprocess.run(dump, check=True)
    else:
        printed(server.run("backup", path))
    return path


def restore(backup, server):
    if ON_POSTGRESQL:
        subprocess.run([postgres.programs() / "pg_restore", "--dbname", server.env["DATABASE_URL"], backup], check=True)
    else:
        server.data.mkdir()
        shutil.copy(backup, server.data)


def fields_of(old, new):
    """`new` without the fields that have been added since `old`, at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: fields_of(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(fields_of, old, new), *new[len(old) :]]
    return new


def actions(team, plan):
    return [event["action"] for event in team.admin.get(f"events?plan={plan}")["results"]]


def test_the_release_stored_one_of_everything(upgrade):
    before = upgrade.before
    assert [before[status]["status"] for status in STATUSES] == list(STATUSES)
    assert before["revised"]["revision"] == 3
    assert [change["status"] for change in before["modified"]["deviations"]] == ["approved", "rejected", "pending"]
    assert [deviation["files"] for deviation in before["upgraded-working"]["deviations"]] == [["unplanned.txt"]]
    assert before["upgraded-working"]["steps"][0]["evidence"] == "observed"
    assert [todo["dropped"] for todo in before["todos"]["todos"]] == [True, False, False, False]
    assert "gate.refused" in [event["action"] for event in before["events?limit=200"]["results"]]


def test_the_api_gives_every_old_field_its_old_value(upgrade):
    assert fields_of(upgrade.before, upgrade.after) == upgrade.before


def test_changes_and_runs_are_kept_and_an_earlier_plan_waits_for_no_review(upgrade, team):
    finished = upgrade.after["upgraded-finished"]
    assert (finished["review"], [check["command"] for check in finished["checks"]]) == (None, ["test -s note.txt"])
    changes = team.admin.get(f"plans/{finished['id']}/changes")
    listed = [(file["path"], file["added"], file["planned"], file["withheld"]) for file in changes["files"]]
    assert (listed, changes["complete"]) == ([("note.txt", 1, True, "not_shared")], True)
    assert upgrade.after["upgraded-working"]["checks"] == [{"command": "grep -q third a.py", "evidence": "observed"}]


def test_the_releases_plans_are_searched_and_say_who_allowed_each_file(upgrade, team):
    said = {path: printed(team.server.run("audit", "file", path)) for path in ("./other", "unplanned.txt")}
    rows = [line.split("\t") for line in "\n".join(said.values()).splitlines() if line]
    assert [(path, how.partition(",")[0], who == "Nobody") for _, path, how, who, _ in rows[:4]] == [
        ("other1.py", "Added by a change to step 1", False),
        ("other2.py", "Asked for in a change to step 2", True),
        ("other3.py", "Asked for in a change to step 3", True),
        ("unplanned.txt", "Never planned", True),
    ]
    assert team.plans["rejected"] in [plan["id"] for plan in team.admin.get("plans?q=%22note+on+reject%22")["results"]]


def test_the_pages_open_in_a_browser_that_signed_in_before(team):
    pages = {
        "/": "Add rate limiting",
        "/history/": "Add rate limiting",
        "/agents/": "careful",
        "/agents/builder/": "Try a window",
        "/account/": "root",
        "/admin/workplans/plan/": "Add rate limiting",
        "/admin/workplans/event/": "builder",
        f"/plans/{team.plans['revised']}/?revision=1": "Too vague, take 1.",
        f"/plans/{team.plans['upgraded-working']}/report.md": "grep -q third a.py",
        f"/plans/{team.plans['upgraded-working']}/": "unplanned.txt",
        f"/plans/{team.plans['rejected']}/": "Note on reject.",
    }
    for path, text in ({f"/plans/{plan}/": plan for plan in team.plans.values()} | pages).items():
        page = team.browser.get(path)
        assert (page.status, text in page.text) == (200, True), path


def test_passwords_and_roles_hold(team):
    viewer = signed_in(team.server, "vik")
    assert viewer.get(f"/plans/{team.plans['sessionless']}/").status == 200
    assert viewer.get(f"/plans/{team.plans['completed']}/").status == 404
    assert team.viewer.decide(team.plans["sessionless"], "pause").status == 403


def test_the_record_goes_on_and_verifies_against_the_old_exports(upgrade, team):
    team.builder.submit(session="after the upgrade")
    team.run("audit", "verify")
    for export in upgrade.exports.values():
        team.run("audit", "verify", "--against", export)
    old = [*map(json.loads, upgrade.exports["jsonl"].read_bytes().splitlines())]
    new = [*map(json.loads, team.run("audit", "export").encode().splitlines())]
    assert len(new) > len(old) == len(upgrade.before["events?limit=200"]["results"])
    assert fields_of(old, new[: len(old)]) == old


def test_the_releases_offline_check_reads_a_new_export(upgrade, team, tmp_path):
    team.builder.call("plan_enter", goal="Add to the record: ünï 🐚", session="offline").ok()
    (tmp_path / "record.jsonl").write_text(team.run("audit", "export"))
    [script] = re.findall(r"```python\n(.*?)```", (upgrade.release / "docs/audit.md").read_text(), re.S)
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_the_old_backup_restores(upgrade, team, tmp_path):
    restored = Server(tmp_path, workers=1, program=team.server.program, TIDEPOOL_URL=team.server.url)
    restore(upgrade.backup, restored)
    with restored:
        assert fields_of(upgrade.before, team.api_answers(restored.url)) == upgrade.before
    printed(restored.run("audit", "verify", "--against", upgrade.exports["jsonl"]))


def test_text_is_struck_from_what_the_release_stored(upgrade, team, tmp_path):
    restored = Server(tmp_path, workers=1, program=team.server.program)
    restore(upgrade.backup, restored)
    texts = ["rate limiting", "Try a window", "Too vague", "grep -q third"]
    assert all(text in printed(restored.run("audit", "export")) for text in texts)
    printed(restored.run("audit", "strike", "--why", "A drill.", "--yes", input="\n".join(texts)))
    now = printed(restored.run("audit", "export"))
    assert [text for text in texts if text in now] == []
    for export in upgrade.exports.values():
        printed(restored.run("audit", "verify", "--against", export))


def finish(team, session):
    agent = team.builder
    assert agent.gate("write_file", session, path="notes.txt")["allow"]  # no plan that still waits names it
    for step in agent.call("plan_approve", session=session)["plan"]["steps"]:
        agent.call("plan_step_complete", step_id=step["id"], verification_result="Passed.", session=session).ok()
    done = agent.call("plan_complete", summary="Done.", session=session)["plan"]
    assert (done["id"], done["status"]) == (team.plans[session], "completed")
    assert done["progress"] == {"done": 3, "total": 3}


def test_a_plan_in_planning_goes_on_with_its_read_only_mark(team):
    assert team.builder.gate(MARKED_TOOL, "planning")["allow"]
    assert not team.builder.gate(f"{MARKED_TOOL}_more", "planning")["allow"]
    team.builder.call("plan_exit", markdown=f"{MARKDOWN}3. Test it\n", session="planning").ok()
    team.reviewer.decide(team.plans["planning"], "approve").ok()
    finish(team, "planning")


@pytest.mark.parametrize(
    ("session", "decision", "revision"),
    [("awaiting_approval", "approve", 1), ("revised", "approve", 3), ("paused", "resume", 1)],
)
def test_a_held_plan_goes_on_once_a_person_decides(team, session, decision, revision):
    assert not team.builder.gate("write_file", session, path="api/limits.py")["allow"]
    team.reviewer.decide(team.plans[session], decision, revision).ok()
    finish(team, session)


def test_an_executing_plan_goes_on_and_the_old_destination_hears_of_it(upgrade, team):
    finish(team, "executing")
    plan = team.plans["executing"]
    eventually(
        lambda: any("completed" in sent["title"] and plan in sent["message"] for sent in upgrade.alerts.accepted)
    )


def test_modifications_keep_their_effect(team):
    def may_write():
        return [team.builder.gate("write_file", "modified", path=f"other{step}.py")["allow"] for step in (1, 2, 3)]

    assert may_write() == [True, False, False]
    team.reviewer.post(f"deviations/{team.pending}/decision", {"decision": "approve"}).ok()
    assert may_write() == [True, False, True]
    finish(team, "modified")


@pytest.mark.parametrize(("session", "note"), [("rejected", "Note on reject."), ("cancelled", "Note on cancel.")])
def test_an_ending_that_the_agent_has_not_heard_still_holds_it(team, session, note):
    assert note in team.builder.gate("write_file", session, path="a.py")["reason"]
    team.builder.call("plan_reject", session=session).ok()
    assert team.builder.gate("write_file", session, path="a.py")["allow"]


def test_a_strict_agent_stays_strict(team):
    assert team.strict.gate("write_file", path="api/limits.py")["allow"]
    assert not team.strict.gate("write_file", path="unplanned.py")["allow"]
    assert team.strict.call("plan_complete", summary="Done.")["plan"]["id"] == team.plans["sessionless"]
    assert not team.strict.gate("write_file", path="api/limits.py")["allow"]


def test_the_todo_list_goes_on(upgrade, team):
    _, *todos = upgrade.before["todos"]["todos"]
    done = [{"content": todo["content"], "status": "completed"} for todo in todos]
    assert [todo["id"] for todo in team.builder.call("todo_write", todos=done)["todos"]] == [t["id"] for t in todos]


@on_each_machine
def test_the_hook_remembers_the_hold_while_the_server_is_down(upgrade, machine):
    assert refusal(upgrade.while_down[machine, "held"])
    assert not refusal(upgrade.while_down[machine, "planless"])


@on_each_machine
def test_the_hook_holds_until_a_person_approves(team, machine):
    hook, plan = team.machines[machine].hook(f"{machine}-held"), team.plans[f"{machine}-held"]
    refused = actions(team, plan).count("gate.refused")
    assert plan in refusal(hook.before("shell-write"))
    assert actions(team, plan).count("gate.refused") == refused + 1
    assert refusal(hook.before("write"))
    assert hook.before("read") == hook.before("shell-read") == {}
    assert plan in context(hook.send("SessionStart-resume"))
    team.reviewer.decide(plan, "approve", note="Mind the cache.").ok()
    assert "Mind the cache." in context(hook.send("UserPromptSubmit-prompt"))
    assert hook.before("write") == {}


@on_each_machine
def test_the_hook_goes_on_reporting_work(team, machine):
    hook, plan = team.machines[machine].hook(f"{machine}-working"), team.plans[f"{machine}-working"]
    hook.shell("echo 2 > later.txt")
    both = [["unplanned.txt"], ["later.txt"]]
    eventually(lambda: [each["files"] for each in team.admin.get(f"plans/{plan}")["deviations"]] == both)


@on_each_machine
@pytest.mark.parametrize("decision", ["approve", "request_changes"])
def test_the_hook_waits_for_a_decision(team, machine, decision):
    hook = team.machines[machine].hook(f"{machine}-{decision}")
    plan = hook.agent.submit(session=hook.session)
    stopping = hook.start("Stop-first")
    eventually(lambda: team.admin.get(f"plans/{plan}")["enforced"])
    with pytest.raises(subprocess.TimeoutExpired):
        stopping.wait(0.3)
    team.reviewer.decide(plan, decision, note="Keep the flag.", comments=[{"text": "Use the cache."}]).ok()
    told = refusal(hook.answer(stopping))
    assert "Keep the flag." in told and "Use the cache." in told
    assert bool(refusal(hook.before("write"))) is (decision != "approve")


@on_each_machine
def test_the_hook_hands_over_a_native_plan(team, machine):
    handing_over = (hook := team.machines[machine].hook(f"{machine}-native")).start("PreToolUse-plan-handover")
    [plan] = eventually(lambda: hook.agent.get("plans?status=awaiting_approval&q=notes")["results"])
    team.reviewer.decide(plan["id"], "approve").ok()
    assert hook.answer(handing_over)["hookSpecificOutput"]["permissionDecision"] == "allow"


@on_each_machine
def test_the_mcp_command_in_the_old_settings_answers(team, machine):
    connected, pipe = team.machines[machine], subprocess.PIPE
    settings = json.loads((connected.project / ".mcp.json").read_text())["mcpServers"]["tidepool"]
    call = {"name": "plan_status", "arguments": {"session": f"{machine}-working", "peek": True}}
    command = [settings["command"], *settings["args"]]
    with subprocess.Popen(command, cwd=connected.project, env=connected.env, stdin=pipe, stdout=pipe, text=True) as mcp:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}), file=mcp.stdin)
        mcp.stdin.flush()
        assert team.plans[f"{machine}-working"] in json.loads(mcp.stdout.readline())["result"]["content"][0]["text"]


def test_doctor_accepts_the_old_connection(team):
    assert "Claude Code" in team.machines["upgraded"].run("doctor")


def test_connecting_again_cleans_the_project_and_still_holds(team, tmp_path):
    environment = Environment(tmp_path / "venv", unpack_release(tmp_path / "release"))
    machine = Machine(tmp_path, environment, team.machines["upgraded"].agent)
    assert git(machine.project, "status", "--porcelain")
    environment.install(CHECKOUT)
    machine.run("connect", "claude")
    assert git(machine.project, "status", "--porcelain") == ""
    hook = machine.hook("connected-again")
    hook.call("plan_enter", goal="Hold this session")
    assert refusal(hook.before("write"))


def test_old_work_that_went_on_still_verifies(team):
    """Last in the file, so that it sees what the other tests did to the old plans."""
    team.run("audit", "verify")


@pytest.mark.skipif(ON_POSTGRESQL, reason="it alters the backup, which is a database only on SQLite")
def test_what_the_release_stored_is_compared_with_its_events(upgrade, team, tmp_path):
    alterations = {
        "agent SET strict = 0": "strict is false, but the record says true",
        "plan SET status = 'executing' WHERE status = 'paused'": 'but the record says "paused"',
        "decision SET by = 'vik' WHERE kind = 'reject'": 'by is "vik", but the record says "ana"',
        "planstep SET evidence = 'observed' WHERE evidence = 'reported'": 'evidence is "observed"',
        "comment SET text = 'Fine.'": 'text is "Fine."',
        "deviation SET note = 'Fine.'": 'note is "Fine."',
        "todoitem SET content = 'Rest'": 'content is "Rest"',
        "membership SET role = 'reviewer'": 'but the record says "viewer"',
        "commandrun SET succeeded = 1": "succeeded is true",
    }
    altered = shutil.copy(upgrade.backup, tmp_path / "altered")
    with closing(sqlite3.connect(altered)) as database, database:
        for alteration in alterations:
            database.execute(f"UPDATE workplans_{alteration}")
    restored = Server(tmp_path, program=team.server.program)
    restore(altered, restored)
    findings = restored.run("audit", "verify").stdout
    assert [words for words in alterations.values() if words not in findings] == []
