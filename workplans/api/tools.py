"""The registry of tools. REST, OpenAPI, MCP and the command all read it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tidepool.protocol import limits
from workplans.api import schemas
from workplans.api.waits import Answer, Wait
from workplans.delivery import completing
from workplans.events.actors import AgentActor, PersonActor
from workplans.plans import arguments, expiry, modifications, outcomes, planning, questions
from workplans.plans.answers import PlanAnswer
from workplans.support.arguments import ToolArguments
from workplans.support.errors import AgentRequired, NotFound
from workplans.support.text import shortened
from workplans.todos import lists
from workplans.todos.items import ReadArguments, TodoAnswer, WriteArguments

INSTRUCTIONS = (
    "Tidepool lets a person approve your plan before you change anything. Plan features, refactors and changes "
    "across files; skip it for a typo or a rename. Call plan_enter, explore read-only, then plan_exit with your "
    "plan, give the user its link, and wait as `next` says. Writes are refused until a person approves it in the "
    "browser. Then do each step, run its verification and call plan_step_complete; ask with plan_modify "
    "before departing from a step; finish with plan_complete. Each answer's `next` says what to do. For work of "
    "three or more steps, keep a list with todo_write: people watch it live."
)

_CLOSING = (arguments.StepCompleteArguments, arguments.CompleteArguments)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[ToolArguments]
    rule: Callable[[AgentActor, Any], Answer]
    answer: type = PlanAnswer

    @cached_property
    def input_schema(self) -> schemas.Schema:
        return schemas.input_schema(self.arguments)


TOOLS = {
    tool.name: tool
    for tool in (
        Tool(
            "plan_enter",
            "Start planning. Use it before a feature, a refactor or any change across files, but not for a typo "
            "or a rename. From now until a person approves your plan you can read and can't write. Explore, then "
            "call plan_exit.",
            arguments.EnterArguments,
            planning.enter,
        ),
        Tool(
            "plan_exit",
            "Submit your plan, or a revision of it, for a person to review. This does not start the work: give "
            "the user the link, then wait as `next` says. Give each step its files and a verification command, "
            "and be frank about risks.",
            arguments.ExitArguments,
            planning.submit,
        ),
        Tool(
            "plan_status",
            "The plan's state, steps, and the person's decision, note and comments. With `wait`, it answers as "
            "soon as a person decides or asks; wait only when `next` says so. "
            "With `full`, it has the whole text.",
            arguments.StatusArguments,
            outcomes.status,
        ),
        Tool(
            "plan_approve",
            "Collect a person's approval, and get the approved text and steps. You can't approve your own plan.",
            arguments.CollectArguments,
            outcomes.approve,
        ),
        Tool(
            "plan_reject",
            "Collect a person's rejection or cancellation, and return to normal mode. It can't end an open plan.",
            arguments.CollectArguments,
            outcomes.reject,
        ),
        Tool(
            "plan_step_complete",
            "Mark a step of the approved plan as done. Run its verification after your last edit, and report "
            "what it really showed.",
            arguments.StepCompleteArguments,
            completing.complete_step,
        ),
        Tool(
            "plan_modify",
            "Ask to change an open step of the approved plan. The step changes only if a person approves; "
            "meanwhile go on with other steps.",
            arguments.ModifyArguments,
            modifications.request,
        ),
        Tool(
            "plan_complete",
            "Finish the approved plan. Steps that are still open are shown to people as skipped.",
            arguments.CompleteArguments,
            completing.complete,
        ),
        Tool(
            "plan_ask",
            "Ask the person who supervises you a question, in their inbox, when a wrong guess would be costly. It "
            "needs no plan. Wait as `next` says; the answer comes in `questions`.",
            arguments.AskArguments,
            questions.ask,
        ),
        Tool(
            "plan_reply",
            "Answer a reviewer's comment, by its id. The reply shows in its thread, and decides nothing.",
            arguments.ReplyArguments,
            questions.reply,
        ),
        Tool(
            "todo_read",
            "Your todo list. It outlives sessions, and a person may add to it. An item with an `owner` is not yours.",
            ReadArguments,
            lists.read,
            TodoAnswer,
        ),
        Tool(
            "todo_write",
            "Replace your todo list, which people watch live. Use it for work of three or more steps. Keep one "
            "item in_progress, and mark each completed as soon as it is done. Send the whole list: an open item "
            "that you leave out is shown as dropped.",
            WriteArguments,
            lists.write,
            TodoAnswer,
        ),
    )
}


def call(actor: AgentActor | PersonActor, name: str, given: Any) -> Answer | Wait:
    caller = require_agent(actor)
    tool = TOOLS.get(name)
    if tool is None:
        raise NotFound(f"There is no tool {shortened(name, 64)!r}. Call one of: {', '.join(TOOLS)}.")
    parsed = tool.arguments.read(given)
    if tool.answer is PlanAnswer:
        expiry.pause_those_of(caller.agent)
    if parsed.receipts:
        caller = replace(caller, sends_receipts=True)
    if isinstance(parsed, arguments.StatusArguments) and parsed.wait and (before := outcomes.undecided(caller, parsed)):
        return Wait(
            caller,
            parsed.wait,
            until=lambda caller: outcomes.undecided(caller, parsed) != before,
            then=lambda caller: tool.rule(caller, parsed),
        )
    if isinstance(parsed, _CLOSING) and not completing.is_settled(caller, parsed):
        return Wait(
            caller,
            limits.SETTLING_SECONDS,
            until=lambda caller: completing.is_settled(caller, parsed),
            then=lambda caller: tool.rule(caller, parsed),
            every=0.05,
        )
    return tool.rule(caller, parsed)


def require_agent(actor: AgentActor | PersonActor) -> AgentActor:
    if not isinstance(actor, AgentActor):
        raise AgentRequired("This takes an agent's token, not a person's. Get one with `tidepool agent add NAME`.")
    return actor
