"""All that people say to an agent: decisions, comments, and answers to its questions.

An item is delivered when the model has been shown it. It stays in the agent's answers after that, until a later
decision closes its round, so an answer that is lost on the way loses nothing.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any
from zlib import crc32

from django.db.models import Q, QuerySet
from django.utils import timezone

from tidepool.protocol import statuses
from workplans.events.actors import AgentActor
from workplans.events.log import record
from workplans.models import Agent, Comment, Decision, Deviation, Plan, Question, Session
from workplans.support.database import writing

Item = Decision | Comment | Deviation | Question

_NAMES: dict[type[Item], str] = {
    Decision: "decisions",
    Comment: "comments",
    Deviation: "modifications",
    Question: "answers",
}
_WITHIN_A_ROUND = (Decision.Kind.PAUSE, Decision.Kind.RESUME)
_EARLIER_QUESTIONS = 3
_WORTH_TELLING = timedelta(days=7)
_TAKING_UP = ("plan.entered", "plan.joined", "plan.continued")


class Mailbox:
    """What people have said on a plan, to a session without one, or both. Each part is read only when needed."""

    def __init__(self, plan: Plan | None, session: Session | None = None) -> None:
        self.plan, self._session = plan, session

    @cached_property
    def decisions(self) -> list[Decision]:
        """Those of this round, and any that the agent never heard. The last is the plan's latest."""
        start = self._rounds[-1] if self._rounds else None
        return [each for each in self._all_decisions if not start or each.at >= start or self._is_late(each)]

    @cached_property
    def comments(self) -> list[Comment]:
        """A comment goes with the first decision after it, and stays until the one after that."""
        if self.plan is None:
            return []
        found = list(self.plan.comments.filter(self._of_this_round("at")).prefetch_related("replies"))
        early = self._notes_of_early_yeses(self.plan) if found and self.plan.waiting_since else ()
        return [comment for comment in found if comment.pk not in early]

    @cached_property
    def modifications(self) -> list[Deviation]:
        return list(self.plan.deviations.modifications()) if self.plan and self.plan.approved_at else []

    @cached_property
    def questions(self) -> list[Question]:
        """Those that are open, and those that were answered. A dialog in the terminal does its own waiting."""
        standing = Q(closed_at=None, kind=Question.Kind.ASKED) | ~Q(answered_by="")
        found = list(self.plan.questions.filter(standing, self._of_this_round("closed_at"))) if self.plan else []
        if self._session and self._session.pk and not (self.plan and self.plan.is_open):
            alone = self._session.questions.filter(standing, plan=None)
            latest = alone.order_by("-pk").values_list("pk", flat=True)[:_EARLIER_QUESTIONS]
            found += alone.filter(Q(collected_at=None) | Q(pk__in=list(latest)))
        return found

    @property
    def items(self) -> list[Item]:
        decided = [each for each in self.modifications if each.decided_at]
        return [*self.decisions, *decided, *self.comments, *(each for each in self.questions if each.answered_by)]

    @property
    def undelivered(self) -> list[Item]:
        return [item for item in self.items if item.collected_at is None]

    @property
    def open_questions(self) -> list[Question]:
        return [question for question in self.questions if question.closed_at is None]

    @property
    def unanswered_asks(self) -> list[Comment]:
        return [each for each in self.comments if each.kind == Comment.Kind.ASK and not each.replies.all()]

    @property
    def overwritten_edit(self) -> Comment | None:
        """The note of a reviewer's edit that the agent's own revision replaced before it had heard of it."""
        if self.plan is None or self.plan.status != statuses.AWAITING_APPROVAL:
            return None
        last = next((each for each in reversed(self.comments) if each.kind == Comment.Kind.EDIT), None)
        return last if last and last.collected_at is None and last.revision < self.plan.revision else None

    @property
    def awaits_a_person(self) -> bool:
        return bool((self.plan and self.plan.waiting_since) or self.open_questions)

    @property
    def calls_for_the_agent(self) -> bool:
        """Whether it has something for which a waiting agent should wake. A plain comment waits for the decision."""
        can_work = self.plan is not None and not self.plan.holds_writes
        return self.overwritten_edit is not None or any(
            isinstance(item, Question)
            or (isinstance(item, Comment) and item.kind == Comment.Kind.ASK)
            or (isinstance(item, Deviation | Decision) and can_work)
            or (isinstance(item, Decision) and self.plan is not None and not self.plan.waiting_since)
            for item in self.undelivered
        )

    @cached_property
    def _all_decisions(self) -> list[Decision]:
        return list(self.plan.decisions.all()) if self.plan and self.plan.decision_id else []

    @cached_property
    def _rounds(self) -> list[datetime]:
        return [decision.at for decision in self._all_decisions if decision.kind not in _WITHIN_A_ROUND]

    def _notes_of_early_yeses(self, plan: Plan) -> set[int | None]:
        """While more people must approve, a note such as "go ahead" would mislead the agent."""
        undecided = Q(modification__status=Deviation.Status.PENDING)
        if plan.status == statuses.AWAITING_APPROVAL:
            undecided = Q(revision=plan.revision)
        return set(plan.approvals.filter(undecided).values_list("comment", flat=True))

    def _is_late(self, item: Item) -> bool:
        return item.collected_at is None or item.collected_at > self._rounds[-1]

    def _of_this_round(self, said_at: str) -> Q:
        if len(self._rounds) < 2:
            return Q()
        is_late = Q(collected_at=None) | Q(collected_at__gt=self._rounds[-1])
        return is_late | Q(**{f"{said_at}__gt": self._rounds[-2]})


def unheard_on_earlier_plans(session: Session) -> list[Plan]:
    """Plans that this session has finished and gone on from, of which people have lately said something."""
    unheard = {"plan__agent": session.agent_id, "collected_at": None, "at__gt": timezone.now() - _WORTH_TELLING}
    comments, notes = Comment.objects.filter(**unheard), Decision.objects.filter(**unheard).exclude(note="")
    spoken_of = Plan.objects.filter(Q(pk__in=comments.values("plan")) | Q(pk__in=notes.values("plan")), in_force=False)
    return [
        plan
        for plan in spoken_of.order_by("pk")
        if plan.pk != session.plan_id
        and any(event.data.get("session") == session.key for event in plan.events.filter(action__in=_TAKING_UP))
    ]


def receipt_for(items: Iterable[Item]) -> list[str]:
    """Names those that are not yet delivered. A comment that is edited meanwhile no longer matches."""
    return [
        f"{_NAMES[type(item)]}:{item.pk}:{crc32(item.text.encode()) if isinstance(item, Comment) else 0}"
        for item in items
        if item.collected_at is None
    ]


def deliver(actor: AgentActor, items: Iterable[Item]) -> list[str]:
    """These items are in an answer. Returns their receipt, if the caller will send it back once the model has them."""
    receipt = receipt_for(items)
    if actor.sends_receipts:
        return receipt
    note_delivered(actor, receipt)
    return []


def note_delivered(actor: AgentActor, receipt: list[str]) -> None:
    """Repeating it changes nothing, and nor does a part of it that no longer matches."""
    if not receipt:
        return
    wanted, ids = set(receipt), defaultdict(list)
    for name, _, rest in (token.partition(":") for token in wanted):
        if (number := rest.partition(":")[0]).isdecimal() and len(number) < 19:
            ids[name].append(int(number))
    with writing(actor.agent.pk):
        delivered: dict[int | None, dict[str, list[int]]] = defaultdict(dict)
        for model, name in _NAMES.items():
            if name not in ids:
                continue
            rows = _said_to(actor.agent, model).filter(pk__in=ids[name], collected_at=None)
            shown = [item for item in rows if wanted.issuperset(receipt_for([item]))]
            rows.filter(pk__in=[item.pk for item in shown]).update(collected_at=timezone.now())
            for item in shown:
                delivered[item.plan_id].setdefault(name, []).append(item.pk)
        for plan_id, items in delivered.items():
            about = Plan.objects.get(pk=plan_id) if plan_id else actor.agent
            counts = {name: len(items.get(name, ())) for name in _NAMES.values()}
            record(actor, "plan.collected", about, **counts, ids=items)


def _said_to(agent: Agent, model: type[Item]) -> QuerySet[Any]:
    if model is Question:
        return Question.objects.filter(Q(plan__agent=agent) | Q(plan=None, agent=agent)).exclude(answered_by="")
    return (
        Deviation.objects.decided().filter(plan__agent=agent)
        if model is Deviation
        else model.objects.filter(plan__agent=agent)
    )
