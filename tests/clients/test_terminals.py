"""Plan mode, /clear and forks, in the real terminal UIs of Claude Code and Codex."""

import json
import re
import socket
from pathlib import Path

import pytest

from tests.clients.terminal import SECONDS, Terminal
from tests.clients.wires import ToolCall
from tests.support.server import eventually

PLAN = "# Add notes\n\n1. Create `notes.txt`\n2. Check it with git status\n"
READY = {"claude": "for agents", "codex": "Ask Codex"}
both = pytest.mark.parametrize("client", READY)


def waiting(stage):
    return eventually(lambda: (plan := stage.plan())["status"] == "awaiting_approval" and plan, SECONDS)


def is_untouched(stage):
    return (stage.project / "a.py").read_text() == "first = 1\n"


def is_refused(terminal, plan):
    """The plan doesn't name this file, so only the conversation's own hold can refuse it."""
    said = terminal.call(terminal.stage.driver.shell("echo x > a.py"))
    return plan["url"] in said and is_untouched(terminal.stage)


def ends_turn(terminal, words):
    """While a person has to decide."""
    terminal.say(words)
    eventually(lambda: "You can go on typing." in terminal.screen().partition(words)[2], SECONDS)


def clear(terminal, seen):
    terminal.command("/clear", until=lambda: seen not in terminal.screen())


def fork(terminal):
    if terminal.stage.client == "claude":
        terminal.command("/branch", until=lambda: "Branched" in terminal.screen())
    else:
        terminal.command("/fork", until=lambda: "Use current Git worktree" in terminal.screen())
        terminal.press("Enter", until=lambda: "forked from" in terminal.screen())


@both
def test_a_plan_holds_and_goes_on_through_a_clear_and_a_fork(stage):
    driver, reviewer = stage.driver, stage.reviewer
    with Terminal.open(stage) as terminal:
        terminal.shows(READY[stage.client])
        terminal.prompt("First request")
        terminal.call(driver.tidepool("plan_enter", goal="Add notes"))
        terminal.call(driver.tidepool("plan_exit", markdown=PLAN))
        terminal.say("Submitted.")
        plan = waiting(stage)
        terminal.shows(plan["url"])

        clear(terminal, "First request")
        terminal.prompt("Second request")
        assert is_refused(terminal, plan)
        ends_turn(terminal, "Still held.")

        fork(terminal)
        terminal.prompt("Third request")
        assert is_refused(terminal, plan)
        ends_turn(terminal, "Held again.")
        reviewer.decide(plan["id"], "approve", note="Keep it short.").ok()
        terminal.hears("A person has responded")
        assert "Keep it short." in terminal.call(driver.tidepool("plan_status"))
        terminal.say("Shall I stop here?")
        terminal.shows("Shall I stop here?")

        clear(terminal, "Third request")
        assert "Keep it short." in terminal.prompt("Fourth request")
        terminal.call(driver.shell("echo x > notes.txt; echo x > stray.txt"))
        terminal.call(driver.tidepool("plan_step_complete", step_id=1, verification_result="Made"))
        now = stage.plan()
        assert now["steps"][0]["status"] == "completed" and "stray.txt" in json.dumps(now["deviations"])
        reviewer.decide(plan["id"], "pause").ok()
        assert is_refused(terminal, plan)
        assert stage.plan()["enforced"]


@pytest.mark.parametrize("client", ["claude"])
@pytest.mark.parametrize("choice", ["clear context", "manually approve"])
def test_claude_codes_plan_mode_holds_and_hands_over_only_the_approved_text(stage, choice):
    # Tidepool's approval spares Claude Code's own dialog, unless a rule of the person's asks for it.
    settings = {"showClearContextOnPlanAccept": True, "permissions": {"ask": ["ExitPlanMode"]}}
    with Terminal.open(stage, "--permission-mode", "plan", "--settings", json.dumps(settings)) as terminal:
        terminal.shows("plan mode on")
        path = Path(re.search(rf"{stage.home}/\.claude/plans/[\w-]+\.md", terminal.prompt("Plan it"))[0])
        assert "plan mode is on" in terminal.call(stage.driver.shell("echo x > a.py"))
        terminal.call(stage.driver.write(path, PLAN))
        terminal.begin(ToolCall("ExitPlanMode", {}))
        plan = waiting(stage)
        path.write_text(PLAN + "3. Edited in review\n")
        stage.reviewer.decide(plan["id"], "approve", note="Keep it short.").ok()

        terminal.shows("Would you like to proceed?")
        path.write_text(PLAN + "3. Edited in the dialog\n")
        key = re.search(rf"(\d)\. Yes, {choice}", terminal.screen())[1]
        terminal.press(key, until=lambda: "Would you like to proceed?" not in terminal.screen())
        sent = terminal.hears(json.dumps(PLAN)[1:-1])
        assert "Keep it short." in sent and "Edited in" not in sent
        assert path.read_text() == PLAN and len(list(path.parent.glob("*.edited-*.md"))) == 2

        terminal.call(stage.driver.tidepool("plan_step_complete", step_id=1, verification_result="Made"))
        assert stage.plan()["steps"][0]["status"] == "completed" and is_untouched(stage)


@pytest.mark.parametrize("client", ["codex"])
def test_codexs_plan_mode_holds_and_its_plan_survives_clear_and_implement(stage):
    with Terminal.open(stage) as terminal:
        terminal.shows(READY["codex"])
        terminal.press("BTab", until=lambda: "Plan mode" in terminal.screen())
        terminal.prompt("Plan it")
        assert "plan mode is on" in terminal.call(stage.driver.shell("echo x > a.py"))
        terminal.say(f"<proposed_plan>\n{PLAN}</proposed_plan>")
        plan = waiting(stage)
        terminal.shows(plan["url"])
        # With a second conversation in the checkout, only the plan's text shows which one was cleared.
        place = {"client": "codex", "root": str(stage.project), "machine": socket.gethostname()}
        stage.agent.post("hook", {"event": "start", "session": "another", **place}).ok()
        stage.reviewer.decide(plan["id"], "approve", note="Keep it short.").ok()
        [asked] = eventually(lambda: stage.reviewer.get("questions")["results"], SECONDS)
        assert asked["kind"] == "approval"

        terminal.shows("2. Yes, clear context and implement")
        terminal.press("2", until=lambda: "Implement this plan?" not in terminal.screen())
        assert "Keep it short." in terminal.hears("approved-plan.md")
        terminal.call(stage.driver.write("notes.txt", "one\n"))
        terminal.call(stage.driver.tidepool("plan_step_complete", step_id=1, verification_result="Made"))
        now = stage.plan()
        assert (now["id"], now["steps"][0]["status"]) == (plan["id"], "completed")
        assert (stage.project / "notes.txt").exists() and is_untouched(stage)
