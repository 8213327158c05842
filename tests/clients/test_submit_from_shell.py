"""`tidepool submit`, run by each real client, acts for its conversation."""

import shlex

import pytest

from tests.clients.drivers import DRIVERS
from tests.clients.mock_model import Say
from tests.support.server import TIDEPOOL

pytestmark = pytest.mark.parametrize("client", DRIVERS)


def test_the_plan_is_the_conversations(stage):
    do = stage.driver
    (stage.project / "plan.md").write_text("# Notes\n\n1. Write `notes.txt`\n")

    def script():
        assert "/plans/" in (yield do.shell(shlex.join([*TIDEPOOL, "submit", "plan.md"])))
        assert stage.agent.call("plan_status")["plan"] is None
        stage.decide_soon("approve", "Keep it short.")
        yield Say("It waits for you.")
        assert "Keep it short." in stage.model.requests[-1]

    stage.play(script())
    assert stage.plan()["status"] == "executing"
