"""A team at work, with a plan in every state. For the tests that visit every page, and for the screenshots."""

from tidepool.cli.demo import code, script

MARKDOWN = """# Move sessions from cookies to Redis

Signed cookies can't be revoked, so a stolen one works until it expires. Keep sessions in Redis, and leave only
an id in the cookie. <!-- ask ops about the memory limit -->

## Context

| Store | Revocable | Read, ms | New service |
|---|:-:|--:|---|
| Signed cookie | no | 0 | none |
| PostgreSQL | yes | 1.4 | none |
| Redis | yes | 0.2 | none, the cache runs on it |

## Steps

1. Add a session store in `auth/store.py`, with the same interface as the cookie one.
2. Switch `config/settings.py` to it, and read old cookies for one more week.
3. Add "Sign out everywhere" to `auth/views.py`.

```python
def revoke_all(user: User) -> int:
    # One round trip, however many devices they use.
    return redis.delete(*redis.smembers(f"sessions:{user.pk}"))
```

## Verification

- [x] Measure the read on staging
- [ ] `pytest tests/auth/test_store.py`

> If Redis restarts without persistence, everyone is signed out. See [the Redis docs](https://redis.io/docs/).
"""


def small_plan(summary, *steps):
    listed = [{"description": text, "files": [path], "verification": "pytest -q"} for text, path in steps]
    return {"summary": summary, "approach": "Keep to the patterns that the code already has.", "steps": listed}


def todos(active, *contents):
    statuses = ["completed"] * active + ["in_progress"] + ["pending"] * len(contents)
    return [{"content": content, "status": status} for content, status in zip(contents, statuses, strict=False)]


def others_at_work(new_agent, reviewer):
    """Returns the plans' ids by name."""
    plans = {}
    auth = new_agent("auth-claude")
    plans["markdown"] = auth.submit(MARKDOWN, "Move sessions from cookies to Redis")
    auth.gate("mcp__sentry__list_issues")
    auth.gate("run_command", command="pip install django-redis")
    written = todos(2, "Find where sessions are read", "Compare the stores", "Get the plan approved", "Build the store")
    auth.call("todo_write", todos=written).ok()

    billing = new_agent("billing-codex")
    steps = [
        ("Store each event's id when it arrives", "billing/events.py"),
        ("Skip events that were already handled", "billing/webhooks.py"),
        ("Replay last week's events against staging", "tests/billing/test_replay.py"),
    ]
    plan = small_plan("A retried webhook can charge a customer twice.", *steps)
    plans["modification"] = _started(billing, reviewer, plan, "Make payment webhooks idempotent", done=1)
    billing.call(
        "plan_modify",
        step_id=2,
        reason="Two workers can take the same event at once, so checking first is not enough.",
        new_description="Skip events that were already handled, with a unique index on the event's id",
        new_files=["billing/webhooks.py", "billing/migrations/0012_event_id.py"],
    ).ok()

    web = new_agent("web-gemini")
    steps = [(f"Port the {page} page", f"web/{page}.tsx") for page in ("orders", "invoices", "team", "usage", "keys")]
    plan = small_plan("The old table can't be used with a keyboard.", *steps)
    plans["executing"] = _started(web, reviewer, plan, "Port the settings pages to the new table", done=3)
    web.call("todo_write", todos=todos(3, *(text for text, _ in steps))).ok()

    docs = new_agent("docs-opencode")
    plans["rejected"] = docs.submit(small_plan("One page is too long.", ("Split it", "docs/")), "Split the API guide")
    reviewer.decide(plans["rejected"], "reject", note="The new docs site replaces this guide next month.").ok()
    docs.call("plan_reject").ok()
    plans["planning"] = docs.call("plan_enter", goal="Generate the changelog from merged pull requests")["plan"]["id"]
    return plans


def conversations(agent, reviewer):
    """One agent in several terminals, each with something to ask. Returns the id of the plan among them."""
    places = [
        ("claude", "checkout-retry"),
        ("codex", "search-facets"),
        ("opencode", ""),
        ("claude", "fix-vat-rounding"),
    ]
    for number, (client, branch) in enumerate(places):
        place = {"client": client, "branch": branch, "root": f"/home/ana/shop-{number}"}
        agent.post("hook", {"event": "start", "session": str(number), **place}).ok()
    steps = [("Retry with a back-off", "shop/payments.py"), ("Tell the customer", "shop/emails.py")]
    key = agent.submit(small_plan("A declined card ends the order.", *steps), "Retry failed payments", session="0")
    asked = agent.call("plan_ask", question="How many tries?", session="0")["questions"][0]["id"]
    question = "Should a retry reuse the first attempt's idempotency key?"
    agent.call("plan_ask", question=question, options=["Reuse it", "Make a new one"], session="0").ok()
    agent.call("plan_ask", question="Which currency should the price facet use for guests?", session="1").ok()
    dialogs = {
        "2": ("permission", {"text": "Run npm install stripe@18"}),
        "3": ("question", {"text": "Which totals should I round?", "options": ["Lines", "Invoice"], "multiple": True}),
    }
    for session, (kind, one) in dialogs.items():
        dialog = {"id": "d", "kind": kind, "questions": [one], "answerable": True}
        agent.post("hook", {"event": "dialog", "session": session, "dialog": dialog}).ok()
    agent.call("todo_write", todos=todos(1, "Read the payment flow", "Get the plan approved"), session="0").ok()
    agent.call("todo_write", todos=todos(0, "Index the prices", "Add the facet"), session="1").ok()
    reviewer.post(f"questions/{asked}/answer", {"text": "Three, over two days."}).ok()
    return key


def every_state(new_agent, reviewer):
    plans = others_at_work(new_agent, reviewer)
    plans["asking"] = conversations(new_agent("shop"), reviewer)
    plans["revised"] = _revised(new_agent("api-claude"), reviewer)
    plans["delivered"] = _delivered(new_agent("api-codex"), reviewer)
    ops = new_agent("ops-claude", relay=True, strict=True)
    plans["paused"] = ops.submit(small_plan("It is out of support.", ("Bump it", "Dockerfile")), "Upgrade Python")
    ops.call("plan_approve", revision=1, user_said="Yes, go ahead").ok()
    reviewer.decide(plans["paused"], "pause", note="Wait for the release to go out.").ok()
    writer = new_agent("auth-gemini")
    plans["revised_markdown"] = key = writer.submit(MARKDOWN, "Keep sessions in Redis")
    comment = {"text": "Make it a month: some people are on leave.", "quote": "read old cookies"}
    reviewer.decide(key, "request_changes", comments=[comment]).ok()
    revised = MARKDOWN.replace("one more week", "one more month").replace("3. Add", "3. Turn on persistence.\n4. Add")
    writer.call("plan_exit", markdown=revised).ok()
    return plans


def _started(agent, reviewer, plan, goal, done):
    key = agent.submit(plan, goal)
    agent.gate("read_file", path="README.md")
    reviewer.decide(key, "approve").ok()
    for number in range(1, done + 1):
        agent.post("hook", {"event": "ran", "command": "pytest -q", "succeeded": True}).ok()
        agent.call("plan_step_complete", step_id=number, verification_result="212 passed in 9.1s").ok()
    return key


def _revised(agent, reviewer):
    plan = script.plan([])
    key = agent.submit(plan, script.GOAL)
    agent.gate("write_file", path="api/limits/bucket.py")
    comments = [
        {"step_id": 2, "text": "Sixty is too low: the mobile app makes 40 calls when it starts."},
        {"quote": "kept in the Redis that already holds sessions", "text": "Use a separate database number."},
    ]
    reviewer.decide(key, "request_changes", note="Close. Two things before you start.", comments=comments).ok()
    agent.call("plan_status").ok()
    plan = script.plan(["Log what would be refused for a week before enforcing"])
    plan["steps"][1]["description"] = plan["steps"][1]["description"].replace("60 requests", "120 requests")
    plan["approach"] = plan["approach"].replace("holds sessions,", "holds sessions, in a database of its own,")
    agent.call("plan_exit", plan=plan).ok()
    return key


def _delivered(agent, reviewer):
    key = agent.submit(script.plan([]), "Limit the partner API too")
    agent.gate("read_file", path="README.md")
    reviewer.decide(key, "approve", note="Keep the old flag.").ok()
    changed = ["api/limits/bucket.py", "api/limits/tiers.py", "api/middleware.py", "ops/dashboards/api.json"]
    files = [*map(code.written, [*changed, code.SKIPPED_TEST]), {"path": "logo.png", "withheld": "binary"}]
    agent.post("hook", {"event": "changed", "files": files}).ok()
    for number in (1, 2, 3, 6):
        step = script.STEPS[number]
        if step.verification:
            ran = {"event": "ran", "command": step.verification, "succeeded": number != 3, "checkout_watched": True}
            agent.post("hook", ran).ok()
        agent.call("plan_step_complete", step_id=number, verification_result=step.result).ok()
    asked = agent.call("plan_modify", **script.MODIFICATION)["plan"]["modifications"][0]["id"]
    reviewer.post(f"deviations/{asked}/decision", {"decision": "approve", "note": "Only those two headers."}).ok()
    agent.call("plan_complete", summary="Partner keys are limited.", deviations=["Headers are left for later."]).ok()
    return key
