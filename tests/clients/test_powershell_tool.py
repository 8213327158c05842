"""Claude Code's PowerShell tool, which it also offers outside Windows."""

import os
import shutil

import pytest

from tests.clients.mock_model import Say
from tests.clients.wires import ToolCall
from tests.support.needs import need

STEPS = [{"description": word, "files": ["a.py"], "verification": f"git grep -q {word}"} for word in ("first", "third")]


def powershell(command):
    return ToolCall("PowerShell", {"command": command})


@pytest.mark.parametrize("client", ["claude"])
def test_it_reads_while_held_and_its_runs_are_evidence(stage):
    pwsh = need(os.environ.get("TIDEPOOL_PWSH") or shutil.which("pwsh"), "PowerShell (pwsh, or TIDEPOOL_PWSH)")
    stage.env["PATH"] += f":{os.path.dirname(pwsh)}"
    stage.env |= {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    do = stage.driver

    def script():
        yield do.tidepool("plan_enter", goal="Look")
        assert "first = 1" in (yield powershell("Get-Content a.py | Select-Object -First 1"))
        assert "[Tidepool]" in (yield powershell("'x' | Set-Content early.txt"))
        yield do.tidepool("plan_exit", plan={"summary": "Look.", "approach": "Search.", "steps": STEPS})
        stage.decide_soon("approve", "Go on.")
        yield Say("It waits for you.")
        for number, step in enumerate(STEPS, start=1):
            yield powershell(f"{step['verification']} 2>&1 | Out-String")
            yield do.tidepool("plan_step_complete", step_id=number, verification_result="Passed")

    stage.play(script(), arguments=["--allowedTools=PowerShell"])
    assert not (stage.project / "early.txt").exists()
    assert [step["evidence"] for step in stage.plan()["steps"]] == ["observed", "failed"]
