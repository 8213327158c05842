"""Each real client follows a refusal's way on while it is held, with no `tidepool` on its PATH."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.clients.drivers import DRIVERS
from tests.clients.mock_model import Say
from tests.support.needs import need

pytestmark = pytest.mark.parametrize("client", DRIVERS)


def test_a_held_agent_runs_its_check(stage):
    need(shutil.which("bwrap"), "bubblewrap")
    assert "`tidepool try` works, with bubblewrap" in stage.tidepool("doctor").stdout
    do = stage.driver
    (stage.project / "check.sh").write_text("touch left.txt && echo wrote $(ls left.txt)\nexit 1\n")
    (stage.project / "plan.md").write_text(
        "# Notes\n\n1. Write `notes.txt`\n\n## Verification\n\n```sh\nsh check.sh\n```\n"
    )
    program = Path(sys.executable).with_name("tidepool")

    def script():
        assert "/plans/" in (yield do.shell(f"{program} submit plan.md"))
        way_on = re.search(r"use `(\S+ try --) COMMAND`", (yield do.shell("sh check.sh")))[1]
        assert "wrote left.txt" in (yield do.shell(f"{way_on} sh check.sh"))
        stage.decide_soon("approve", "Go on.")
        yield Say("It waits for you.")

    stage.play(script())
    assert not (stage.project / "left.txt").exists()
    events = stage.reviewer.get(f"events?plan={stage.plan()['id']}")["results"]
    assert [event["data"]["succeeded"] for event in events if event["action"] == "command.tried"] == [False]
