import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.operating import tidepool
from workplans.models import Event

ROOT = "/work/app"
PATCH = "*** Begin Patch\n*** Update File: infra/main.tf\n@@\n-a\n+b\n*** End Patch"


def ask(agent, tool="write_file", cwd=ROOT, more=None, **input):
    """As a hook does, it answers the gate's questions about links."""
    call = {"tool": tool, "input": input, "cwd": cwd, "root": ROOT, "links": {}, **(more or {})}
    links = dict(call["links"])
    while (answer := agent.post("gate", call)).code == "unresolved":
        for path in answer["resolve"]:
            absolute = path if path.startswith("/") else f"{cwd}/{path}"
            real = (target + absolute[len(link) :] for link, target in links.items() if absolute.startswith(link))
            call["links"][path] = next(real, "")
    return answer.ok()


@pytest.mark.parametrize(
    "call",
    [
        {"path": "infra/main.tf"},
        {"path": f"{ROOT}/docs/../infra/new/a.tf"},
        {"path": "../infra/main.tf", "cwd": f"{ROOT}/api"},
        {"path": "main.tf", "cwd": f"{ROOT}/infra"},
        {"path": "INFRA/main.tf"},
        {"path": "/Work/App/Infra/main.tf"},
        {"path": "../app/infra/main.tf"},
        {"path": "short/main.tf", "more": {"links": {f"{ROOT}/short": f"{ROOT}/infra"}}},
        {"path": "real/main.tf", "more": {"links": {f"{ROOT}/infra": f"{ROOT}/real"}}},
        {"path": "/work/tree/infra/main.tf", "more": {"checkouts": ["/work/tree"]}},
        {"tool": "apply_patch", "patch": PATCH},
        {"tool": "run_command", "command": "cd infra && echo x >> main.tf"},
        {"tool": "run_command", "command": "sed -i s/a/b/ deploy/*.yml"},
        {"tool": "run_command", "command": "mv infra old"},
        {"tool": "run_command", "command": "rm -r deploy"},
        {"tool": "run_command", "command": "rm -rf ../app"},
        {"tool": "run_command", "command": "cp x.tf infra/"},
    ],
    ids=str,
)
def test_with_no_plan_a_write_there_is_refused(call, protect, agent):
    protect("infra/")
    protect("deploy/prod.yml")
    verdict = ask(agent, **call)
    assert not verdict["allow"]
    assert "protected" in verdict["reason"]
    assert "plan_enter" in verdict["reason"]


def test_everything_else_is_as_free_as_before(protect, agent):
    protect("infra")
    protect("*.pem")
    assert ask(agent, path="docs/infra/a.md")["allow"]
    assert ask(agent, path="/tmp/infra/a.pem")["allow"]
    assert ask(agent, "read_file", path="infra/main.tf")["allow"]
    assert ask(agent, "run_command", command="cp infra/main.tf /tmp/ && rm -rf node_modules *.log")["allow"]


def test_a_checkout_that_another_session_works_in_is_protected_too(protect, agent):
    protect("infra")
    agent.gate("read_file", "other", "/work/tree", "/work/tree", path="a")
    assert not ask(agent, path="../tree/infra/main.tf")["allow"]
    agent.gate("read_file", "bare", path="a")
    assert not agent.gate("write_file", "bare", f"{ROOT}/infra", path="main.tf")["allow"]


def test_a_plan_frees_only_what_it_covers_and_only_while_it_runs(protect, submit, agent, ana):
    protect("infra")
    ana.decide(submit("infra/main.tf", "infra/old/"), "approve").ok()
    assert ask(agent, path="infra/main.tf")["allow"]
    assert ask(agent, "run_command", command="rm -r infra/old")["allow"]
    assert ask(agent, path="unplanned.py")["allow"]
    assert "The plan doesn't name it. Call plan_modify" in ask(agent, path="infra/other.tf")["reason"]
    assert not ask(agent, "run_command", command="rm -r infra")["allow"]
    assert not ask(agent, path="infra/main.tf", more={"session": "another"})["allow"]
    agent.call("plan_complete", summary="Done").ok()
    assert not ask(agent, path="infra/main.tf")["allow"]


def test_a_markdown_plan_that_names_no_file_covers_none(protect, agent, ana):
    protect("infra")
    ana.decide(agent.submit("# Tidy up\n\nMake it all better."), "approve").ok()
    assert not ask(agent, path="infra/main.tf")["allow"]


def test_a_rule_added_while_a_plan_runs_asks_for_the_missing_yeses(protect, submit, modify, agent, ana, rita):
    ana.decide(submit("infra/main.tf"), "approve").ok()
    protect("infra")
    assert ask(agent, path="infra/main.tf")["allow"]
    protect("infra", 2)
    assert "was not approved in that way" in ask(agent, path="infra/main.tf")["reason"]
    asked = modify("infra/main.tf")
    for person in (ana, rita):
        person.post(asked, {"decision": "approve"}).ok()
    assert ask(agent, path="infra/main.tf")["allow"]


def test_naming_it_through_a_link_does_not_save_a_yes(protect, submit, agent, ana):
    protect("infra", 2)
    assert ana.decide(submit("short/main.tf"), "approve").ok()["status"] == "executing"
    assert not ask(agent, path="short/main.tf", more={"links": {f"{ROOT}/short": f"{ROOT}/infra"}})["allow"]


def test_without_rules_the_gate_asks_the_database_nothing_about_them(agent, submit, ana):
    ana.decide(submit("a.py"), "approve").ok()
    agent.gate("write_file", path="a.py")
    with CaptureQueriesContext(connection) as ran:
        agent.gate("write_file", path="a.py")
    [about_rules] = [
        each["sql"] for each in ran if "protectedpath" in each["sql"] or "workplans_project" in each["sql"]
    ]
    assert "token_digest" in about_rules


def test_a_write_that_never_came_to_the_gate_is_recorded(protect, agent):
    protect("infra")
    for path in ("a.py", "infra/main.tf"):
        agent.post("hook", {"event": "wrote", "paths": [path], "root": ROOT}).ok()
    assert Event.objects.get(action="gate.bypassed").data["target"] == "infra/main.tf"


def test_the_hook_is_asked_to_watch_only_commands_that_could_write_unseen(protect, agent):
    protect("infra")
    commands = {"make": True, "git apply x.patch": True, "cat infra/a": False, "cd infra && git pull": False}
    for command, is_watched in commands.items():
        assert ("watch_protected" in ask(agent, "Bash", more={"client": "claude"}, command=command)) == is_watched


def test_what_is_flagged_afterwards_shows_and_verifies(protect, submit, agent, ana, browser_of):
    protect("infra")
    agent.post("hook", {"event": "protected", "paths": ["infra/a.tf", "infra.md"], "root": ROOT}).ok()
    assert "<code>infra/a.tf</code> changed while" in browser_of(ana).get("/agents/builder/").text
    ana.decide(key := submit("a.py"), "approve").ok()
    agent.post("hook", {"event": "changed", "files": [{"path": "infra/b.tf"}], "root": ROOT}).ok()
    assert "without the approval that its rule asks for: infra/b.tf." in browser_of(ana).get(f"/plans/{key}/").text
    assert tidepool("audit", "verify").exit_code == 0
