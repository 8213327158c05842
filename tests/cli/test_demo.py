import contextlib
import stat
from urllib.request import Request, urlopen

import pytest

from tests.support.commands import running
from tests.support.server import Server


@pytest.fixture
def demo(server, live_agent):
    @contextlib.contextmanager
    def started(patience=600):
        with running(server, "demo", "--pace", 0, "--patience", patience, TIDEPOOL_TOKEN=live_agent.token) as command:
            command.prints("Review the plan")
            yield command

    return started


def newest(reviewer):
    return reviewer.get("plans")["results"][0]


def decide_modification(reviewer, decision):
    [modification] = newest(reviewer)["modifications"]
    reviewer.post(f"deviations/{modification['id']}/decision", {"decision": decision}).ok()


@pytest.mark.parametrize(("decision", "touches_cors"), [("approve", True), ("reject", False)])
def test_the_whole_story(server, demo, live_reviewer, decision, touches_cors):
    with demo() as command:
        plan_id = newest(live_reviewer)["id"]
        assert command.output.count("refused") == 2
        live_reviewer.decide(plan_id, "request_changes", note="Log first.").ok()
        command.prints("Review the plan", times=2)
        assert "Log first." in newest(live_reviewer)["steps"][-1]["description"]
        live_reviewer.decide(plan_id, "approve", revision=2).ok()
        command.prints("Approve or reject the change")
        live_reviewer.decide(plan_id, "pause").ok()
        command.prints("Resume the plan")
        live_reviewer.decide(plan_id, "resume").ok()
        decide_modification(live_reviewer, decision)
        command.prints("Read the code")
        first = live_reviewer.get(f"plans/{plan_id}/changes")
        comment = {"text": "Read it from the key.", "path": "api/limits/tiers.py", "line": 8}
        live_reviewer.decide(plan_id, "send_back", digest=first["digest"], comments=[comment]).ok()
        command.prints("Read the code", times=2)
        second = live_reviewer.get(f"plans/{plan_id}/changes")
        live_reviewer.decide(plan_id, "accept", digest=second["digest"]).ok()
        assert command.ends() == 0
        assert ("api/cors.py" in command.output) is touches_cors
    plan = newest(live_reviewer)
    assert (plan["status"], plan["progress"], plan["enforced"]) == ("completed", {"done": 8, "total": 8}, True)
    assert [deviation["kind"] for deviation in plan["deviations"]] == ["modification", "unplanned_file"]
    assert {step["evidence"] for step in plan["steps"]} == {"observed", "reported"}
    assert ["mark.skip" in str(changes.body) for changes in (first, second)] == [True, False]
    assert "# TODO: Read it from the key." in str(second.body)
    cookie = {"Cookie": server.sign_in(live_reviewer.name)}
    with urlopen(Request(f"{plan['url']}report.md", headers=cookie)) as report:
        assert "api/limits/bucket.py" in report.read().decode()


@pytest.mark.parametrize("decision", ["reject", "cancel"])
def test_a_no_stops_it_and_ends_the_hold(demo, live_agent, live_reviewer, decision):
    with demo() as command:
        live_reviewer.decide(newest(live_reviewer)["id"], decision, note="Not now.").ok()
        assert command.ends() == 0
        assert "Not now." in command.output
        assert "7 dropped" in command.output
    assert live_agent.gate("write_file", path="a.py")["allow"]


def test_a_script_that_only_approves_the_plan_sees_every_step_done(server, live_agent, live_reviewer):
    with running(server, "demo", "--pace", 0, TIDEPOOL_TOKEN=live_agent.token) as command:
        command.prints("Review the plan")
        live_reviewer.decide(newest(live_reviewer)["id"], "approve").ok()
        assert command.ends() == 0
    plan = newest(live_reviewer)
    assert (plan["status"], plan["progress"]) == ("completed", {"done": 7, "total": 7})


def test_an_unanswered_modification_is_not_carried_out(demo, live_reviewer):
    with demo(patience=0.1) as command:
        live_reviewer.decide(newest(live_reviewer)["id"], "approve").ok()
        assert command.ends() == 0
    assert [step["id"] for step in newest(live_reviewer)["steps"] if step["status"] == "skipped"] == [4, 7]


def test_it_keeps_the_agents_own_todos(demo, live_agent):
    live_agent.call("todo_write", todos=[{"content": "Real work", "status": "in_progress"}]).ok()
    with demo():
        [kept] = [todo for todo in live_agent.call("todo_read")["todos"] if todo["content"] == "Real work"]
    assert (kept["status"], kept["dropped"]) == ("in_progress", False)


def test_with_no_token_it_registers_once_and_takes_up_its_plan_again(tmp_path):
    with Server(tmp_path, workers=1) as server:
        reviewer = server.person("ana")
        for _ in range(2):
            with running(server, "demo", "--pace", 0) as command:
                command.prints("Review the plan")
        assert [agent["name"] for agent in reviewer.get("agents")["results"]] == ["demo"]
        assert [plan["revision"] for plan in reviewer.get("plans")["results"]] == [1]
    assert stat.S_IMODE((tmp_path / ".config/tidepool/demo.json").stat().st_mode) == 0o600
