import pytest

from tests.support.callers import PLAN
from workplans.models import CommandRun, Event, FileChange, Plan

MARKDOWN = "# Add notes\n\n1. Create `notes.txt`\n"


@pytest.fixture
def report(agent):
    def send(event, session="one", **fields):
        return agent.post("hook", {"event": event, "session": session, "root": "/work/app", **fields}).ok()

    return send


@pytest.fixture
def start(agent, reviewer):
    def executing(verification="pytest -q"):
        steps = [{"description": "Change", "files": ["a.py", "b.py"], "verification": verification}]
        key = agent.submit(PLAN | {"steps": steps}, session="one")
        reviewer.decide(key, "approve").ok()
        return Plan.objects.get(key=key)

    return executing


def evidence(agent):
    agent.call("plan_step_complete", session="one", step_id=1, verification_result="All passed").ok()
    return agent.call("plan_status", session="one")["plan"]["steps"][0]["evidence"]


def todos(agent):
    return [(todo["content"], todo["status"]) for todo in agent.call("todo_read")["todos"]]


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([], "reported"),
        ([False, True], "observed"),
        ([True, False], "failed"),
        ([True, None], "reported"),
        ([False, None], "failed"),
    ],
)
def test_the_last_run_counts(agent, report, start, results, expected):
    start()
    for succeeded in results:
        report("ran", command="pytest -q", succeeded=succeeded)
    assert evidence(agent) == expected


@pytest.mark.parametrize(
    ("verification", "command", "says_passed", "expected"),
    [
        ("pytest -q", "pytest -q 2>&1 | tail -5", True, "observed"),
        ("pytest -q", "pytest -q 2>&1 | tail -5", False, "failed"),
        ("pytest -q", "pytest -q 2>&1 | tail -5", None, "reported"),
        ("pytest -q", "pytest -q | grep passed", True, "reported"),
        ("pytest -q", "pytest -q", False, "observed"),
        ("pytest | tail", "pytest | tail", False, "failed"),
        ("ls | tail", "ls | tail", None, "observed"),
    ],
)
def test_output_speaks_only_for_a_trimmed_run(agent, report, start, verification, command, says_passed, expected):
    start(verification)
    answer = report("ran", command=command, succeeded=True, output_says_passed=says_passed)
    assert ("no pipe" in answer.get("advice", "")) is (expected == "reported")
    assert evidence(agent) == expected


def test_a_write_outdates_a_run_but_not_a_completed_step(agent, report, start):
    plan = start()
    report("ran", command="pytest -q", succeeded=False)
    report("wrote", paths=["../a.py"], cwd="/work/app/src")
    assert plan.command_runs.get().files_state != Plan.objects.get().files_state
    assert plan.file_changes.get().path == "a.py"
    report("ran", command="pytest -q", succeeded=True)
    assert evidence(agent) == "observed"
    report("wrote", paths=["a.py"])
    assert evidence(agent) == "observed"


@pytest.mark.parametrize(("commands", "expected"), [(["pytest"], "reported"), (["pytest", "ruff check"], "observed")])
def test_every_command_of_a_verification_must_run(agent, report, start, commands, expected):
    start("`pytest` and `ruff check`")
    for command in commands:
        report("ran", command=command, succeeded=True)
    assert evidence(agent) == expected


def test_only_verifications_are_stored_and_their_secrets_are_masked(agent, report, start):
    start()
    report("ran", command="make other", succeeded=True)
    report("ran", command="MY_TOKEN=hunter2 pytest -q", succeeded=True)
    assert CommandRun.objects.get().command == "MY_TOKEN=… pytest -q"
    assert not Event.objects.filter(detail__contains="hunter2")
    assert evidence(agent) == "observed"


def test_changes_in_the_checkout(report, start):
    plan = start()
    files = [{"path": "a.py", "added": 2, "removed": 1}, {"path": "c.py", "added": 5, "removed": 0}]
    report("changed", files=[*files, {"path": "b.py"}, {"path": ".opencode/plans/x.md"}])
    report("changed", files=[{"path": "b.py", "restored": True}, {"path": "c.py", "added": 6, "removed": 0}])
    changes = plan.file_changes.order_by("path").values_list("path", "lines_added", "lines_removed")
    assert list(changes) == [("a.py", 2, 1), ("c.py", 6, 0)]
    assert plan.deviations.get().description.startswith("c.py was changed in the checkout")
    assert Plan.objects.get().checkout_watched


def test_nothing_is_stored_before_approval_or_for_another_session(agent, report, start):
    start()
    agent.submit(session="two")
    for session in ("two", "three"):
        report("ran", session, command="pytest -q", succeeded=True)
        report("changed", session, files=[{"path": "c.py"}])
    assert not CommandRun.objects.exists() and not FileChange.objects.exists()


def test_a_native_plan_closes_one_left_executing(report, start):
    old = start()
    new = report("plan", markdown=MARKDOWN)["plan"]
    assert new["status"] == "awaiting_approval" and new["id"] != old.key
    assert (Plan.objects.get(pk=old.pk).status, old.steps.get().status) == ("completed", "skipped")


def test_a_native_plan_does_not_lift_a_pause(agent, reviewer, start):
    plan = start()
    reviewer.decide(plan.key, "pause").ok()
    assert agent.post("hook", {"event": "plan", "session": "one", "markdown": MARKDOWN}).code == "wrong_state"
    assert Plan.objects.get().status == "paused"


def test_a_retitled_native_plan_is_the_next_revision(report, reviewer):
    key = report("plan", markdown=MARKDOWN)["plan"]["id"]
    reviewer.decide(key, "request_changes", note="Rename it.").ok()
    assert report("plan", markdown=MARKDOWN)["plan"]["status"] == "planning"
    report("plan", markdown=MARKDOWN.replace("Add", "Write"))
    assert list(Plan.objects.values_list("goal", "revision")) == [("Write notes", 2)]


def test_handing_over_a_rejected_plan_again_does_not_start_afresh(report, reviewer):
    reviewer.decide(report("plan", markdown=MARKDOWN)["plan"]["id"], "reject").ok()
    answer = report("plan", markdown=MARKDOWN)
    assert answer["held"] and answer["plan"]["status"] == "rejected"


def test_native_tasks_follow_one_by_one(agent, report):
    report("task", id="1", content="First")
    report("task", id="2", content="Second")
    report("task", "two", id="1", content="Another session's")
    report("task", id="1", status="completed")
    report("task", id="2", status="deleted")
    report("task", id="9", status="completed")
    assert sorted(todos(agent)) == [("Another session's", "pending"), ("First", "completed")]


def test_a_native_list_touches_only_its_writers_items(agent, report):
    agent.call("todo_write", session="two", todos=[{"content": "Theirs", "status": "pending"}]).ok()
    report("todos", todos=[{"content": "Mine", "status": "pending"}])
    report("todos", subagent="helper", todos=[{"content": "Delegated", "status": "pending"}])
    assert len(todos(agent)) == 3
    report("todos", todos=[])
    assert todos(agent) == [("Theirs", "pending"), ("Delegated", "pending")]


def test_one_of_two_modifications_decided_is_news_and_the_other_is_waited_for(agent, reviewer, report):
    key = agent.submit(session="one")
    reviewer.decide(key, "approve").ok()
    for step in (1, 2):
        answer = agent.call("plan_modify", session="one", step_id=step, reason="Why", new_description="New")
    assert report("news")["waiting"]
    first = answer["plan"]["modifications"][0]["id"]
    reviewer.post(f"deviations/{first}/decision", {"decision": "reject", "note": "As planned."}).ok()
    assert 'step 1 is rejected: "As planned."' in report("news")["news"]
    assert report("news")["waiting"]


def test_the_briefing_has_the_plan_other_plans_and_open_todos(agent, report, start):
    other = agent.submit(goal="Elsewhere", session="two")
    plan = start()
    items = [{"content": "Still open", "status": "pending"}, {"content": "Long done", "status": "completed"}]
    agent.call("todo_write", todos=items).ok()
    briefing = report("start")["briefing"]
    for part in (plan.url, "0 of 1 steps done", "1. Change", f"{other} (awaiting_approval): Elsewhere", "Still open"):
        assert part in briefing
    assert "Long done" not in briefing


@pytest.mark.parametrize(("cwd", "is_told"), [("/work/app/docs/api", True), ("/work/app", False), ("/tmp", False)])
def test_the_briefing_says_how_to_name_the_files_of_a_subfolder(agent, cwd, is_told):
    briefing = agent.post("hook", {"event": "start", "root": "/work/app", "cwd": cwd})["briefing"]
    assert ("subfolder" in briefing, "`docs/api/NAME`" in briefing) == (is_told, is_told)


@pytest.mark.parametrize("word", ["word ", "தமிழ்"])
def test_the_briefing_stays_short_whatever_there_is(agent, reviewer, report, word):
    long = word * 2000
    for session in range(20):
        agent.call("plan_enter", goal=long, session=str(session)).ok()
    key = agent.submit(PLAN | {"steps": [{"description": long[:200]}] * 1000}, goal=long, session="one")
    reviewer.decide(key, "approve", note=long, comments=[{"text": long}] * 5).ok()
    agent.call("todo_write", todos=[{"id": n, "content": long[:200], "status": "pending"} for n in range(1000)]).ok()
    briefing = report("start")["briefing"]
    assert len(briefing.encode()) < 9900
    assert "call plan_status to read it all" in briefing


def test_only_an_agent_reports_and_only_known_events(agent, reviewer):
    assert reviewer.post("hook", {"event": "start"}).code == "agent_required"
    assert agent.post("hook", {"event": "approve"}).code == "invalid"
    assert agent.post("hook", {"event": "plan", "markdown": " "}).code == "invalid"
    assert not Plan.objects.exists()
