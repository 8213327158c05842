"""What a model is told when its session starts, and again once compaction has made it forget."""

from collections.abc import Sequence

from workplans.api.hook_reports import news
from workplans.events.actors import AgentActor
from workplans.models import Agent, Plan, PlanStep, TodoItem
from workplans.support.text import shortened

# With the longest `news.situation`, the whole stays under what any client cuts.
_LIST_BYTES = 800
_LINE_CHARACTERS = 140

_INTRODUCTION = (
    "A person supervises this session in Tidepool. Before a feature, a refactor or a change across files, "
    "call plan_enter. Run each step's verification command as written, with no pipe after it, once your "
    "edits are made: that is the evidence the person sees."
)
_STRICT = "This agent is strict: nothing can be written without an approved plan."


def compose(actor: AgentActor, plan: Plan | None, *, introducing: bool) -> str:
    agent = actor.agent
    parts = [
        _INTRODUCTION if introducing else "",
        _STRICT if introducing and agent.strict else "",
        news.situation(actor, plan) if plan else "",
        _open_steps(plan) if plan and plan.is_open else "",
        _other_plans(agent, plan),
        _open_todos(agent),
    ]
    return "\n\n".join(filter(None, parts))


def _open_steps(plan: Plan) -> str:
    steps = plan.steps.filter(status=PlanStep.Status.PENDING).values_list("number", "description")
    return _listed("Open steps (plan_status has them whole):", [f"{number}. {text}" for number, text in steps])


def _other_plans(agent: Agent, plan: Plan | None) -> str:
    others = agent.plans.open().order_by("-pk")
    return _listed(
        "Other sessions' open plans (only if the user wants one continued, pass its plan_id to plan_status):",
        [f"- {other.key} ({other.status}): {other.goal}" for other in others if other != plan],
    )


def _open_todos(agent: Agent) -> str:
    todos = agent.todos.exclude(status=TodoItem.Status.COMPLETED).values_list("status", "content")
    return _listed("Open todos (todo_read has them whole):", [f"- ({status}) {text}" for status, text in todos])


def _listed(heading: str, items: Sequence[str]) -> str:
    lines: list[str] = []
    room = _LIST_BYTES
    for item in items:
        line = " ".join(shortened(item, _LINE_CHARACTERS).split())
        if (room := room - len(line.encode()) - 1) < 0:
            lines.append(f"… and {len(items) - len(lines)} more")
            break
        lines.append(line)
    return "\n".join([heading, *lines]) if lines else ""
