"""What a model is told when its session starts, and again once compaction has made it forget."""

from collections.abc import Sequence

from tidepool.protocol import statuses
from tidepool.protocol.toolnames import tools_of
from workplans.api.tools import INSTRUCTIONS
from workplans.gate import exploring
from workplans.models import Agent, Plan, PlanStep
from workplans.plans import wording
from workplans.sessions.origins import Origin
from workplans.sessions.standing import Standing
from workplans.support.paths import is_outside
from workplans.support.text import shortened
from workplans.todos import lists, store
from workplans.todos.owners import Presence
from workplans.todos.store import Writer

# With the longest `news.situation`, the whole stays under what any client cuts.
_LIST_BYTES = 800
_LINE_CHARACTERS = 140
_MOST_DOUBTFUL = 3

_INTRODUCTION = (
    "A person supervises this session in Tidepool. Before a feature, a refactor or a change across files, "
    "call plan_enter. Run each step's verification command as written, with no pipe after it, once your "
    "edits are made: that is the evidence the person sees."
)
_WHOLE_TEXT = (
    "If you don't have the plan's text in this conversation, call plan_status with full=true before you act on it: "
    "that returns the whole text, exactly as the person saw it."
)


def compose(standing: Standing, origin: Origin, news: str, *, introducing: bool) -> str:
    agent, plan = standing.agent, standing.plan
    parts = [
        _INTRODUCTION if introducing else "",
        INSTRUCTIONS if introducing and tools_of(standing.session.client).hides_mcp_instructions else "",
        _subfolder(origin),
        _trying(origin) if introducing else "",
        _policy(agent) if introducing else "",
        _protected(standing) if introducing else "",
        _inheritance(plan, guessed=standing.session.has_guessed_its_plan)
        if plan and standing.session.inherited
        else "",
        news,
        _WHOLE_TEXT if plan and plan.is_open and plan.revision else "",
        _open_steps(plan) if plan and plan.is_open else "",
        *(wording.not_its_own(doubtful, agent) for doubtful in standing.doubtful_plans[:_MOST_DOUBTFUL]),
        wording.sent_back_elsewhere(agent.pk, unattended=False).strip() if introducing else "",
        _other_plans(agent, [*standing.plans[:1], *standing.doubtful_plans[:_MOST_DOUBTFUL]]),
        _open_todos(agent, standing.session.key),
    ]
    return "\n\n".join(filter(None, parts))


def _subfolder(origin: Origin) -> str:
    """A model takes the folder that it was started in for the project's root."""
    folder = origin.workspace.locate(".")
    if folder == "." or is_outside(folder):
        return ""
    folder = shortened(folder, _LINE_CHARACTERS)
    return f"You are in a subfolder. A plan names files from the project's root, so `NAME` here is `{folder}/NAME`."


def _trying(origin: Origin) -> str:
    command = exploring.try_command(origin)
    return command and (
        f"While writes are held, `{command} COMMAND` runs tests or any code with no network, and throws its changes "
        "away. Run your plan's checks that way first: the person sees which fail before the change."
    )


def _policy(agent: Agent) -> str:
    if agent.strict:
        return "This agent is strict: nothing can be written without an approved plan."
    return f"Changing more than {agent.plan_after} files for one prompt needs a plan." if agent.plan_after else ""


def _protected(standing: Standing) -> str:
    patterns = shortened(", ".join(f"`{rule.pattern}`" for rule in standing.rules), _LIST_BYTES // 2)
    return patterns and f"These paths are protected, so change them only under a plan that names them: {patterns}."


def _inheritance(plan: Plan, *, guessed: bool) -> str:
    leaving = " If the user asks for other work, plan_enter leaves it." if plan.status == statuses.EXECUTING else ""
    guess = " That is a guess, since the client doesn't say which one was cleared: tell the user." if guessed else ""
    return f"This conversation continues an earlier one, and has its plan.{guess}{leaving}"


def _open_steps(plan: Plan) -> str:
    steps = plan.steps.filter(status=PlanStep.Status.PENDING).values_list("number", "description")
    return _listed("Open steps (plan_status has them whole):", [f"{number}. {text}" for number, text in steps])


def _other_plans(agent: Agent, named: list[Plan]) -> str:
    others = agent.plans.open().order_by("-pk")
    return _listed(
        "Other sessions' open plans (only if the user wants one continued, call plan_status with plan_id and full):",
        [f"- {other.key} ({other.status}): {other.goal}" for other in others if other not in named],
    )


def _open_todos(agent: Agent, session: str) -> str:
    """Its own first. What another session is working on is left out, so that this one does not do it too."""
    stored, writer = store.load(agent), Writer(session)
    lines = [(todo, "") for todo in stored.of(writer).todos.values()]
    if stored.has_others_than(writer):
        others = lists.view_of(agent, stored, writer).others.values()
        lines += [(item.todo, f" [{item.owner.label}]") for item in others if item.owner.presence is not Presence.LIVE]
    return _listed(
        "Open todos (todo_read has them whole):",
        [f"- ({todo['status']}){whose} {todo['content']}" for todo, whose in lines if todo["status"] != "completed"],
    )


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
