"""What the demo's agent reads, plans and does, in a project that doesn't exist."""

from typing import NamedTuple

from tidepool.client.api import Json

ROOT = "/srv/harbour"
GOAL = "Add rate limiting to the public API"

TODOS = {
    "explore": "Trace how a request reaches the API",
    "plan": "Write the plan",
    "ask": "Ask what to do about the rest",
}
EXPLORING: list[tuple[str, Json]] = [
    ("read_file", {"path": "api/middleware.py"}),
    ("run_command", {"command": "grep -rn 'cache\\.' api/ | head -20"}),
    ("read_file", {"path": "config/settings.py"}),
    ("run_command", {"command": "git log --oneline -5 -- api/"}),
    ("write_file", {"path": "api/limits/bucket.py"}),
    ("run_command", {"command": "pip install limits"}),
]


class Step(NamedTuple):
    todo: str
    description: str
    files: list[str]
    depends_on: list[int]
    verification: str
    result: str
    unplanned: str = ""


STEPS = {
    1: Step(
        "Write the token bucket",
        "Write a token bucket that keeps its state in Redis and refills in one atomic call",
        ["api/limits/bucket.py", "tests/limits/test_bucket.py"],
        [],
        "pytest tests/limits/test_bucket.py",
        "14 passed in 0.41s",
    ),
    2: Step(
        "Define the limit of each tier",
        "Define the limits: 60 requests a minute on Free, 600 on Team, none for internal keys",
        ["api/limits/tiers.py", "config/settings.py"],
        [],
        "python manage.py check",
        "System check identified no issues",
    ),
    3: Step(
        "Add the middleware",
        "Add middleware that charges each request to its API key, and answers `429` when the bucket is empty",
        ["api/middleware.py", "tests/limits/test_middleware.py"],
        [1, 2],
        "pytest tests/limits/test_middleware.py",
        "9 passed in 0.88s",
    ),
    4: Step(
        "Send the rate-limit headers",
        "Send `RateLimit-Remaining` on every answer, and `Retry-After` on a refusal",
        ["api/responses.py"],
        [3],
        "pytest tests/limits -k headers",
        "5 passed, 23 deselected in 0.37s",
    ),
    5: Step(
        "Count refusals for the dashboard",
        "Count refused requests by tier, so that a limit set too low shows on the dashboard",
        ["api/metrics.py"],
        [3],
        "pytest tests/test_metrics.py",
        "6 passed in 0.29s",
        unplanned="ops/dashboards/api.json",
    ),
    6: Step(
        "Document the limits",
        "Document the limits, with an example of backing off",
        ["docs/rate-limits.md"],
        [2],
        "",
        "Read the page through against the settings",
    ),
    7: Step(
        "Test a burst from end to end",
        "Send a burst of 200 requests through two workers, and check that exactly 60 pass",
        ["tests/limits/test_burst.py"],
        [4, 5],
        "pytest -q",
        "312 passed in 18.6s",
    ),
}
# Lines added and removed, as the hook would learn them from git.
LINES = {
    "api/limits/bucket.py": (74, 0),
    "tests/limits/test_bucket.py": (118, 0),
    "api/limits/tiers.py": (23, 0),
    "config/settings.py": (9, 0),
    "api/middleware.py": (41, 3),
    "tests/limits/test_middleware.py": (96, 0),
    "api/responses.py": (17, 2),
    "api/cors.py": (4, 1),
    "api/metrics.py": (12, 0),
    "ops/dashboards/api.json": (38, 1),
    "docs/rate-limits.md": (52, 0),
    "tests/limits/test_burst.py": (44, 0),
}
REVIEW_STEP = Step("Address the review", "", [], [], "pytest -q", "312 passed in 18.4s")

MODIFICATION: Json = {
    "step_id": 4,
    "reason": "Browsers hide these headers from scripts unless CORS exposes them, so the web app could not read them.",
    "new_description": f"{STEPS[4].description}, and expose both to browsers through CORS",
    "new_files": ["api/responses.py", "api/cors.py"],
}


def plan(added_steps: list[str]) -> Json:
    """Each request for changes adds a step, since a script can't understand one."""
    steps = [*STEPS.values(), *(REVIEW_STEP._replace(description=text, depends_on=[7]) for text in added_steps)]
    return {
        "summary": "One customer's retry loop can slow the API for everyone. Give each API key a limit that "
        "depends on its tier, and tell clients when to try again.",
        "approach": "A token bucket for each key, kept in the Redis that already holds sessions, so that every "
        "worker sees one count and there is nothing new to run. Short bursts pass and sustained floods don't. "
        "The check runs after authentication and before any database query.",
        "steps": [
            {
                "id": number,
                "description": step.description,
                "files": step.files,
                "depends_on": step.depends_on,
                "verification": step.verification,
            }
            for number, step in enumerate(steps, 1)
        ],
        "risks": [
            "If Redis is down, requests pass unlimited: an outage of the limiter should not be one of the API.",
            "Three Free customers passed 60 requests a minute last week. They will start to see `429`.",
        ],
        "alternatives_considered": [
            "Limit in nginx: simpler, but it sees addresses and not keys, so a whole office would share one limit.",
            "Fixed windows: less code, but twice the limit can pass at the turn of a minute.",
        ],
        "files_to_create": ["api/limits/bucket.py", "api/limits/tiers.py", "docs/rate-limits.md"],
        "files_to_modify": ["api/middleware.py", "api/responses.py", "api/metrics.py", "config/settings.py"],
        "tests_to_write": [
            "tests/limits/test_bucket.py",
            "tests/limits/test_middleware.py",
            "tests/limits/test_burst.py",
        ],
        "estimated_complexity": "medium",
    }
