"""A real client's own plan mode, for a plan that two people must approve."""

import re
import threading

import pytest

from tests.clients.stage import PROMPT
from tests.clients.wires import ToolCall
from tests.support.server import eventually


@pytest.mark.parametrize("client", ["claude"])
def test_the_hand_over_passes_only_at_the_second_yes(stage):
    second = stage.server.person("rita")
    assert stage.server.run("protect", "add", "notes.txt", "--approvers", "2").returncode == 0

    def approve_in_turn():
        eventually(lambda: stage.plan()["status"] == "awaiting_approval", 90)
        stage.reviewer.decide(stage.plan()["id"], "approve", note="Keep it short.")
        threading.Event().wait(1)  # time for the hook to pass too early, if it would
        second.decide(stage.plan()["id"], "approve", note="Go ahead.")

    def script():
        path = re.search(rf"{stage.home}/\.claude/plans/[\w-]+\.md", stage.model.requests[0])[0]
        yield stage.driver.write(path, "# Add notes\n\n1. Create `notes.txt`\n")
        threading.Thread(target=approve_in_turn, daemon=True).start()
        yield ToolCall("ExitPlanMode", {})
        assert all(
            said in stage.model.requests[-1] for said in ("ana and rita approved", "Keep it short.", "Go ahead.")
        )
        yield stage.driver.write("notes.txt", "one\n")

    asking = ["--permission-prompt-tool", "mcp__tidepool__todo_read", "--allowedTools=Write"]
    with stage.running(script(), arguments=lambda _: ["--print", "--permission-mode", "plan", *asking]) as process:
        process.communicate(PROMPT, timeout=150)
    assert (stage.project / "notes.txt").exists()
