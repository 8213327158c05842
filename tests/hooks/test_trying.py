import pytest

from tests.support.callers import PLAN
from tests.support.hooks import Hook


@pytest.mark.parametrize(
    ("output", "is_kept"),
    [
        ("Exit code 1\n1 failed", True),
        ("Exit code 125\ntidepool try: Nothing was run. bubblewrap is not installed.", False),
        ("Exit code 127\n/bin/bash: line 1: tidepool: command not found", False),
        ("Exit code 1\nOSError: [Errno 30] Read-only file system: 'a'", False),
    ],
)
def test_a_sandbox_that_fails_is_no_failed_check(tmp_path, live_agent, live_reviewer, output, is_kept):
    (tmp_path / "project").mkdir()
    hook = Hook("claude", tmp_path / "project", tmp_path, live_agent, "one")
    plan_id = live_agent.submit(PLAN, session="one")
    call = {"tool_input": {"command": "tidepool try -- pytest -q"}}
    assert hook.before("shell-write", **call) == {}
    hook.send("PostToolUseFailure-shell-failure", error=output, **call)
    actions = [event["action"] for event in live_reviewer.get(f"events?plan={plan_id}")["results"]]
    assert ("command.tried" in actions) == is_kept
