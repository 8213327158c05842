"""The example in the docs, run as it is printed."""

import re
from concurrent.futures import ThreadPoolExecutor, wait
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
        asked = live_reviewer.post(f"plans/{plan['id']}/comments", {"text": "Why a bucket?", "ask": True}).ok()
        assert "Why a bucket?" in submitting.result()
        submitting = pool.submit(run, "plan_reply", comment_id=asked["id"], text="It allows bursts.")
        eventually(lambda: live_reviewer.get(f"plans/{plan['id']}")["comments"][0]["replies"])
        live_reviewer.decide(plan["id"], "approve", note="Go on.").ok()
        assert "Go on." in submitting.result()
        asking = pool.submit(run, "plan_ask", question="Which limit?")
        [question] = eventually(lambda: live_reviewer.get("questions")["results"])
        live_reviewer.post(f"questions/{question['id']}/answer", {"text": "A hundred."}).ok()
        assert "A hundred." in asking.result()
    assert run("write_file", path="api/app.py", content="x") == "written"

    example["tidepool"]("hook", {"event": "ran", "command": "pytest -q", "succeeded": True})
    run("plan_step_complete", step_id=1, verification_result="12 passed")
    assert '"evidence": "observed"' in run("plan_status")


def test_a_loop_that_waits_only_for_a_decision_does_not_spin_on_a_reviewers_question(live_agent, live_reviewer):
    plan = live_agent.submit()
    live_reviewer.post(f"plans/{plan}/comments", {"text": "Why a bucket?", "ask": True}).ok()
    assert live_agent.call("plan_status", wait=50)["mode"] == "awaiting_approval"
    with ThreadPoolExecutor() as pool:
        again = pool.submit(live_agent.call, "plan_status", wait=50)
        assert not wait([again], timeout=0.5).done
        live_reviewer.decide(plan, "approve").ok()
        assert again.result()["plan"]["comments"][0]["text"] == "Why a bucket?"
