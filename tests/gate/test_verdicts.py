import pytest

from tests.support.callers import PLAN
from tests.support.cast import new_agent
from tests.support.states import everything_stored, plan_in
from tidepool.protocol.clients import PROBE_SESSION
from workplans.models import Event, Plan

PATCH = "*** Begin Patch\n*** Update File: api/app.py\n*** Move to: {}\n*** End Patch"


def approved(agent, reviewer, plan):
    plan_id = agent.submit(plan)
    reviewer.decide(plan_id, "approve").ok()
    return plan_id


def unplanned(reviewer, plan_id):
    deviations = reviewer.get(f"plans/{plan_id}")["deviations"]
    return [path for deviation in deviations if deviation["kind"] == "unplanned_file" for path in deviation["files"]]


@pytest.mark.parametrize("status", ["planning", "awaiting_approval", "paused", "rejected", "cancelled"])
def test_while_held(status, agent, reviewer):
    plan_id = plan_in(status, agent, reviewer)
    for tool, given in [
        ("read_file", {"path": "a.py"}),
        ("list_directory", {}),
        ("run_command", {"command": "git show HEAD:a.py"}),
        ("run_command", {"command": "grep -rn '>' src 2>/dev/null"}),
        ("Bash", {"command": ["bash", "-lc", "ls"]}),
        ("mcp__tidepool__plan_exit", {}),
        ("todo_write", {}),
        ("Agent", {}),
        ("Write", {"file_path": "/home/dev/.claude/plans/quiet-fox.md"}),
    ]:
        assert agent.gate(tool, **given)["allow"], (tool, given)
    for tool, given in [
        ("write_file", {"path": "api/limits.py"}),
        ("edit_file", {"path": ["a"], "other": 3}),
        ("write_file", {}),
        ("cron_create", {}),
        ("run_command", {"command": "git mv a b"}),
        ("run_command", {"command": "pip install x"}),
        ("run_command", {"command": "python -c 'print(1)'"}),
        ("run_command", {"command": {"not": "text"}}),
        ("run_command", {}),
        ("mcp__other__plan_exit", {}),
        ("Write", {"file_path": "/home/dev/.claude/plans/../settings.json"}),
        ("apply_patch", {"command": PATCH.format("/home/dev/.claude/plans/a.md")}),
    ]:
        verdict = agent.gate(tool, **given)
        assert not verdict["allow"], (tool, given)
        assert f"/plans/{plan_id}/" in verdict["reason"]
        assert "plan_" in verdict["reason"]


def test_a_refusal_is_recorded_once_and_masked(agent):
    agent.call("plan_enter", goal="G")
    for _ in range(3):
        agent.gate("run_command", command="MY_TOKEN=hunter2 make deploy")
    assert Event.objects.get(action="gate.refused").data["target"] == "MY_TOKEN=…; make …"
    assert "hunter2" not in str(everything_stored())


def test_an_answer_that_changes_nothing_writes_nothing(agent, reviewer, django_assert_num_queries):
    plan_in("executing", agent, reviewer, session="a")
    assert not Plan.objects.get().gated
    agent.gate("read_file", "a", path="a.py")
    assert Plan.objects.get().gated
    before = everything_stored()
    agent.gate("write_file", "a", path="api/limits.py")
    with django_assert_num_queries(3):
        agent.gate("run_command", "a", command="pytest -q")
    assert everything_stored() == before


@pytest.mark.parametrize(
    ("tool", "given", "allowed"),
    [
        ("read_file", {"path": "src/auth/login.py"}, True),
        ("read_file", {"path": "/work/app/src/auth"}, True),
        ("read_file", {"path": "docs/deep/a.md"}, True),
        ("read_file", {"path": "login.py", "cwd": "/work/app/src/auth", "root": "/work/app"}, True),
        ("read_file", {"path": "../db.py", "cwd": "/work/app/src/auth", "root": "/work/app"}, False),
        ("read_file", {"path": "src/auth/../../.env"}, False),
        ("read_file", {"path": "src/authority.py"}, False),
        ("read_file", {"path": "/etc/notes.md"}, False),
        ("search_files", {}, False),
        ("glob", {"pattern": "src/auth/**/*.py"}, True),
        ("glob", {"path": "src/auth", "pattern": "../*.py"}, False),
        ("WebFetch", {}, True),
    ],
)
def test_scope(tool, given, allowed, agent):
    agent.call("plan_enter", goal="G", scope="src/auth/, *.md")
    assert agent.gate(tool, **given)["allow"] is allowed


def test_scope_binds_only_paths_and_only_while_planning(agent):
    agent.call("plan_enter", goal="G", scope="src/auth/, the login code")
    assert agent.gate("read_file", path="other.py")["allow"]
    agent.call("plan_enter", goal="G", scope="src/auth/")
    agent.call("plan_exit", plan=PLAN)
    assert agent.gate("read_file", path="other.py")["allow"]


def test_unplanned_files_pass_and_are_recorded_once(agent, reviewer):
    plan_id = approved(agent, reviewer, {**PLAN, "tests_to_write": ["/work/app/tests/test_*.py"]})
    for path in ("./api/limits.py", "/work/app/docs/a/b.md", "tests/test_a.py", "c.py", "api/../c.py", "/etc/hosts"):
        assert agent.gate("write_file", path=path)["allow"]
    assert agent.gate("edit_file", path="app.py", cwd="/work/app/api", root="/work/app")["allow"]
    assert agent.gate("apply_patch", command=PATCH.format("d.py"))["allow"]
    assert unplanned(reviewer, plan_id) == ["c.py", "/etc/hosts", "d.py"]


@pytest.mark.parametrize(("decision", "allowed"), [("approve", True), ("reject", False)])
def test_files_of_a_modification_wait_for_it(decision, allowed, agent, reviewer):
    approved(agent, reviewer, PLAN)
    answer = agent.call("plan_modify", step_id=1, reason="R", new_description="D", new_files=["db/", "api/app.py"])
    assert not agent.gate("write_file", path="db/schema.sql")["allow"]
    assert not agent.gate("run_command", command="echo x > db/schema.sql")["allow"]
    assert agent.gate("write_file", path="api/app.py")["allow"]
    reviewer.post(f"deviations/{answer['plan']['modifications'][0]['id']}/decision", {"decision": decision})
    assert agent.gate("write_file", path="db/schema.sql")["allow"] is allowed


def test_the_hooks_settings_need_naming(agent, reviewer):
    approved(agent, reviewer, {**PLAN, "files_to_modify": [".", "**", ".codex/hooks.json"]})
    for path in (".claude/settings.json", "/home/dev/.Claude/Settings.local.json", ".opencode/plugins/tidepool.js"):
        assert not agent.gate("Edit", file_path=path)["allow"]
    for command in ("rm -r .claude", "rm .gemini/*", "cd .claude && echo {} > settings.json"):
        assert not agent.gate("Bash", command=command)["allow"], command
    assert Event.objects.filter(action="gate.refused").count() == 6
    for path in (".codex/hooks.json", ".claude/commands/review.md", "my.mcp.json"):
        assert agent.gate("Edit", file_path=path)["allow"]
    assert agent.gate("Bash", command="cat .claude/settings.json")["allow"]


def test_a_strict_agent(reviewer):
    agent = new_agent("careful", strict=True)
    assert "plan_enter" in agent.gate("write_file", path="api/app.py")["reason"]
    assert agent.gate("read_file", path="api/app.py")["allow"]
    approved(agent, reviewer, PLAN)
    assert agent.gate("write_file", path="api/app.py")["allow"]
    assert agent.gate("run_command", command="pytest > /tmp/out.txt")["allow"]
    assert "plan_modify" in agent.gate("write_file", path="other.py")["reason"]
    assert not agent.gate("run_command", command="echo x > other.py")["allow"]
    agent.call("plan_complete", summary="Done.")
    assert not agent.gate("write_file", path="api/app.py")["allow"]


@pytest.mark.parametrize(
    ("markdown", "recorded"), [("1. Create `a.py`\n2. Check it\n", ["b.py"]), ("Tidy things up.", [])]
)
def test_a_markdown_plan_records_unplanned_files_only_if_it_names_some(markdown, recorded, agent, reviewer):
    plan_id = approved(agent, reviewer, markdown)
    assert agent.gate("write_file", path="b.py")["allow"]
    assert unplanned(reviewer, plan_id) == recorded


def test_strict_means_a_markdown_plans_files_too(reviewer):
    agent = new_agent("careful", strict=True)
    approved(agent, reviewer, "1. Create `a.py`\n2. Check it\n")
    assert agent.gate("write_file", path="a.py")["allow"]
    assert "plan_modify" in agent.gate("write_file", path="b.py")["reason"]
    agent.call("plan_complete", summary="Done.").ok()

    agent.call("plan_enter", goal="Tidy").ok()
    answer = agent.call("plan_exit", markdown="Tidy things up.").ok()
    assert "names no file" in answer["next"]
    reviewer.decide(answer["plan"]["id"], "approve").ok()
    assert "plan_complete" in agent.gate("write_file", path="b.py")["reason"]


@pytest.mark.parametrize(
    "command", ["tidepool disconnect claude", 'tidepool disconnect "$client"', "rm -rf .claude*", "rm .mcp.*"]
)
def test_a_command_cannot_take_the_hook_out(command, agent, reviewer):
    plan_in("executing", agent, reviewer)
    assert "sets up Tidepool's hook" in agent.gate("Bash", command=command)["reason"]
    assert agent.gate("Bash", command="rm *.json .*.swp; tidepool doctor claude")["allow"]


def test_a_plan_that_names_the_settings_may_disconnect(agent, reviewer):
    approved(agent, reviewer, {**PLAN, "files_to_modify": [".claude/settings.json"]})
    assert agent.gate("Bash", command="tidepool disconnect claude")["allow"]


def test_a_sessionless_call_respects_the_modifications_of_every_plan(agent, reviewer):
    first = plan_in("executing", agent, reviewer, session="a")
    plan_in("executing", agent, reviewer, session="b")
    agent.call("plan_modify", session="a", step_id=1, reason="R", new_description="D", new_files=["db.py"]).ok()
    verdict = agent.gate("write_file", path="db.py")
    assert not verdict["allow"]
    assert first in verdict["reason"]


@pytest.mark.parametrize(
    ("scope", "path", "allowed"),
    [
        ("src/*", "src", True),
        ("src/**/*", "src", True),
        ("src/*", "srcs", False),
        ("src/*.py", "src", False),
        ("../", "src", True),
        ("/work/", ".", True),
        ("/work/", "/etc", False),
        ("/work/ap/", "src", False),
        ("/", "/etc", True),
    ],
)
def test_a_scope_covers_the_folders_that_it_takes_whole(scope, path, allowed, agent):
    agent.call("plan_enter", goal="G", scope=scope).ok()
    assert agent.gate("list_directory", path=path)["allow"] is allowed


@pytest.mark.parametrize("folder", ["/", "/home/dev", ".."])
def test_a_folder_high_above_the_settings_does_not_name_them(folder, agent, reviewer):
    approved(agent, reviewer, {**PLAN, "files_to_modify": [folder]})
    assert not agent.gate("Write", cwd="/home/dev/app", file_path="/home/dev/.claude/settings.json")["allow"]


def test_a_probe_of_the_set_up_leaves_no_trace(agent, reviewer):
    plan_id = plan_in("planning", agent, reviewer)
    before = everything_stored()
    assert not agent.gate("write_file", PROBE_SESSION, path="a.py")["allow"]
    assert everything_stored() == before
    assert reviewer.get(f"plans/{plan_id}")["enforced"] is False
