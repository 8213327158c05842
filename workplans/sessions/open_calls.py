"""The calls that the gate has passed under a plan, and whose work the hook has not reported yet.

A hook reports in the background. While a call is open, the server may lack some of the plan's changes and check runs.
"""

import json
from collections.abc import Callable

from tidepool.protocol import statuses
from workplans.models import Plan
from workplans.support import database

# A call that the person declines stays open until the turn or the step ends.
_MOST_KEPT = 100


def add(plan: Plan, call: str) -> None:
    """Calls that look alike have the same name, so it is listed once for each."""
    database.note(plan.agent_id, lambda: _change(plan, lambda calls: [*calls, call][-_MOST_KEPT:]))


def close(plan: Plan, call: str) -> None:
    def without_it(calls: list[str]) -> list[str]:
        if call in calls:
            calls.remove(call)
        return calls

    if call in plan.open_calls:
        with database.writing(plan.agent_id):
            _change(plan, without_it)


def close_all(plan: Plan) -> None:
    if plan.open_calls:
        with database.writing(plan.agent_id):
            _change(plan, lambda calls: [])


def _change(plan: Plan, change: Callable[[list[str]], list[str]]) -> None:
    """Those of a plan that has ended stay as they are, since no more of its changes are taken in.

    It is plain SQL, because QuerySets would make the gate take half as long again.
    """
    query = "SELECT status, CAST(open_calls AS text) FROM workplans_plan WHERE id = %s"
    [(status, calls)] = database.rows(query, [plan.pk])
    if status in statuses.OPEN:
        changed = json.dumps(change(json.loads(calls)))
        database.execute("UPDATE workplans_plan SET open_calls = %s WHERE id = %s", [changed, plan.pk])
