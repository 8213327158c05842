"""The example in the docs, run as it is printed."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.callers import PLAN
from tests.support.server import eventually

PAGE = Path(__file__).parents[2] / "docs/own-loop.md"


def test_the_example_holds_a_write_until_approval(live_agent, live_reviewer, monkeypatch):
    monkeypatch.setenv("TIDEPOOL_URL", live_agent.url)
    monkeypatch.setenv("TIDEPOOL_TOKEN", live_agent.token)
    example = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1], example)

    def run(name, **arguments):
        return example["run_tool"](name, arguments, {"write_file": lambda path, content: "written"})

    run("plan_enter", goal="Add rate limiting")
    assert "plan_exit" in run("write_file", path="api/app.py", content="x")
    with ThreadPoolExecutor() as pool:
        submitting = pool.submit(run, "plan_exit", plan=PLAN)
        [plan] = eventually(lambda: live_reviewer.get("plans?status=awaiting_approval")["results"])
        live_reviewer.decide(plan["id"], "approve", note="Go on.").ok()
        assert "Go on." in submitting.result()
    assert run("write_file", path="api/app.py", content="x") == "written"

    example["tidepool"]("hook", {"event": "ran", "command": "pytest -q", "succeeded": True})
    run("plan_step_complete", step_id=1, verification_result="12 passed")
    assert '"evidence": "observed"' in run("plan_status")
