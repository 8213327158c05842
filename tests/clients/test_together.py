"""One response of the model holds both work and a completion, which most clients run in parallel."""

import pytest

from tests.clients.test_journey import until_decided
from tests.clients.wires import ToolCall

AGAIN = "make it again"


def approved(stage, count):
    steps = [
        {"description": "Write it", "files": [f"{number}.py"], "verification": f"grep -q ok {number}.py"}
        for number in range(1, count + 1)
    ]
    plan = {"summary": "Add files.", "approach": "One in each step.", "steps": steps}
    yield stage.driver.tidepool("plan_enter", goal="Add files")
    yield from until_decided(stage, stage.driver.tidepool("plan_exit", plan=plan), "approve", "Go on.")


def done(stage, number):
    return stage.driver.tidepool("plan_step_complete", step_id=number, verification_result="Written.")


def outcome(stage):
    """Each step's evidence, each file's steps, and the kinds of exception."""
    plan = stage.plan()
    files = stage.reviewer.get(f"plans/{plan['id']}/changes")["files"]
    exceptions = stage.reviewer.get(f"plans/{plan['id']}/report")["exceptions"]
    assert plan["status"] == "completed" and stage.server.run("audit", "verify").returncode == 0
    return (
        [step["evidence"] for step in plan["steps"]],
        {file["path"]: file["steps"] for file in files},
        {each["kind"] for each in exceptions},
    )


@pytest.mark.parametrize("client", ["claude", "copilot", "gemini", "opencode"])
def test_each_change_and_check_goes_to_the_step_that_it_was_sent_for(stage):
    do = stage.driver

    def script():
        yield from approved(stage, 3)
        yield do.write("1.py", "ok\n")
        if stage.client == "claude":  # it runs a command that only reads beside the completion, which doesn't wait
            yield do.shell("grep -q ok 1.py")
        if AGAIN in (yield do.together(do.shell("grep -q ok 1.py"), done(stage, 1), do.write("2.py", "ok\n"))):
            yield do.write("2.py", "ok\n")
        yield do.shell("grep -q ok 2.py")
        yield do.together(do.shell("sleep 1; echo no > 2.py"), done(stage, 2))
        finish = {"tool": "plan_complete", "summary": "Added them."}
        if AGAIN in (yield do.together(do.write("3.py", "ok\n"), done(stage, 3), do.tidepool(**finish))):
            yield do.tidepool(**finish)

    stage.play(script())
    files = {"1.py": [1], "2.py": [2], "3.py": [3]}
    assert outcome(stage) == (["observed", "reported", "reported"], files, {"outdated_check", "only_reported"})


@pytest.mark.parametrize("client", ["copilot", "opencode"])
def test_a_completion_waits_for_an_edit_but_not_for_one_that_failed(stage):
    do, path = stage.driver, str(stage.project / "a.py")
    failing = {
        "copilot": {"path": path, "old_str": "absent", "new_str": "x"},
        "opencode": {"filePath": path, "oldString": "absent", "newString": "x"},
    }

    def script():
        yield from approved(stage, 1)
        yield do.together(ToolCall("edit", failing[stage.client]), done(stage, 1))
        yield do.together(do.write("1.py", "ok\n"), do.tidepool("plan_complete", summary="Added it."))

    stage.play(script())
    assert outcome(stage) == (["reported"], {"1.py": []}, {"only_reported"})
