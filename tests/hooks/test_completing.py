"""`plan_complete` must not overtake a step's completion, which would leave that step skipped."""

import pytest

from tests.support.hooks import Hook, refusal
from tests.support.working import Work


@pytest.fixture
def hook(checkout, tmp_path, live_agent, live_reviewer):
    hook = Hook("gemini", checkout, tmp_path / "home", live_agent, "one")
    Work(hook, live_reviewer)
    assert not before(hook, "plan_step_complete", step_id="1")
    return hook


def before(hook, tool, **arguments):
    return refusal(hook.before("mcp", tool_name=f"mcp_tidepool_{tool}", tool_input=arguments))


def test_it_is_put_off_once_while_the_step_is_open(hook):
    assert "make it again" in before(hook, "plan_complete")
    assert not before(hook, "plan_complete")


def test_it_passes_once_the_step_has_ended_though_no_hook_heard_of_that(hook):
    hook.call("plan_step_complete", step_id=1, verification_result="Passed")
    assert not before(hook, "plan_complete")
