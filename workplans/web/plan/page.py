"""All that a plan's page shows. Each part is fetched when the template first asks for it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from urllib.parse import urlencode

from tidepool.protocol import statuses
from workplans.accounts import access
from workplans.delivery.report import Delivery
from workplans.events.actors import PersonActor
from workplans.evidence import checks, tried
from workplans.models import Comment, Decision, Deviation, Plan, PlanRevision, PlanStep, Question
from workplans.plans.content import Content
from workplans.protection import quorum
from workplans.web import queue, refused_calls, todo_lists
from workplans.web.plan import asked, discussion, findings, graph, listed_files, overlap, seen, steps, timeline
from workplans.web.plan.discussion import Changes, Discussion
from workplans.web.plan.document import PlanDocument
from workplans.web.plan.drawing import Drawing
from workplans.web.plan.findings import Shown
from workplans.web.plan.reading import Reading
from workplans.web.plan.seen import Seen
from workplans.web.plan.sign_off import SignOff
from workplans.web.plan.steps import Row
from workplans.web.plan.timeline import Timeline
from workplans.web.refused_calls import RefusedCall
from workplans.web.sessions import OfPlan
from workplans.web.todo_lists import TodoList

_MOST_REVISIONS = 50


@dataclass
class PlanPage:
    actor: PersonActor
    plan: Plan
    reading: Reading
    questions_to_keep: Collection[int] = ()

    # The reviewer and what they may do

    @cached_property
    def can_review(self) -> bool:
        return access.can_review(self.actor.user, self.plan.project_id)

    @property
    def is_outdated(self) -> bool:
        return self.reading.revision < self.plan.revision

    @property
    def same_steps_from(self) -> int:
        """The first revision whose steps are numbered as in the one being read."""
        return min(self.reading.revision, self.plan.submitted_revision)

    @cached_property
    def can_comment(self) -> bool:
        return self.can_review and self.plan.is_open

    @property
    def asks_for_approval(self) -> bool:
        """Whether to show Approve. It stays when a new revision arrives mid-read; pressing it is then refused."""
        if self.plan.status != statuses.AWAITING_APPROVAL:
            return False
        answered = any(decision.revision >= self.reading.revision for decision in self.decisions)
        return not (self.is_outdated and (self.reading.chosen or answered))

    @property
    def asks_for_review(self) -> bool:
        return self.plan.review == Plan.Review.PENDING and not self.is_outdated

    @cached_property
    def sign_offs(self) -> dict[int, SignOff]:
        """By pending modification, and under 0 for the plan itself. Only what a protected path has a say in."""
        found = quorum.of_waiting([self.plan]).get(self.plan.pk, ())
        return {
            each.modification.pk if each.modification else 0: SignOff(each, self.actor.name)
            for each in found
            if each.reached
        }

    @property
    def sign_off(self) -> SignOff | None:
        return None if self.is_outdated else self.sign_offs.get(0)

    @property
    def change_waits_for_reader(self) -> bool:
        pending = [request.pk for request in self.requests if request.status == Deviation.Status.PENDING]
        return self.can_review and any(pk not in self.sign_offs or self.sign_offs[pk].is_wanted for pk in pending)

    @cached_property
    def seen(self) -> Seen:
        return seen.of(self.actor, self.plan)

    @property
    def is_unseen(self) -> bool:
        """The revision on screen is not the one that this reviewer saw last, and they have yet to ask for it."""
        return self.can_review and self.asks_for_approval and self.seen.missed(self.reading.revision)

    @property
    def is_decided_since_opened(self) -> bool:
        return (self.plan.decision_id or 0) != self.reading.decision

    @property
    def colleagues_decision(self) -> Decision | None:
        """One that someone else made while this page was open."""
        latest = self.plan.decision
        return latest if latest and self.is_decided_since_opened and latest.by != self.actor.name else None

    @cached_property
    def query(self) -> str:
        """The query string that an open page sends back with each update. `Reading.of` parses it."""
        reading = self.reading
        state = {
            "seen": reading.revision,
            "since": self.since if reading.revision else None,
            "revision": reading.revision if reading.chosen else None,
            "after": reading.decision,
            "asked": [request.pk for request in self.requests],
            "view": "source" if reading.as_source else None,
            "timeline": "all" if reading.whole_timeline else None,
        }
        return urlencode({name: value for name, value in state.items() if value is not None}, doseq=True)

    @cached_property
    def waiting(self) -> list[tuple[datetime, int]]:
        """Each plan in this person's queue, as when it began to wait and its id."""
        found = queue.waiting_for(self.actor).values_list("waiting_since", "pk")
        return [(since, pk) for since, pk in found if since]

    @cached_property
    def next_waiting(self) -> Plan | None:
        """The one behind this in the queue, or else the first. A plan that was just decided keeps its place."""
        others = [(since, pk) for since, pk in self.waiting if pk != self.plan.pk]
        place = self.plan.waiting_since
        if not place and self.is_decided_since_opened and self.revision:
            place = self.revision.created_at
        behind = [other for other in others if place and other > (place, self.plan.pk)]
        return Plan.objects.get(pk=(behind or others)[0][1]) if others else None

    # The revision

    @cached_property
    def revision(self) -> PlanRevision | None:
        return self.plan.revisions.filter(number=self.reading.revision).first()

    @cached_property
    def content(self) -> Content:
        return self.revision.content if self.revision else {}

    @property
    def goal(self) -> str:
        return str(self.content["goal"]) if self.is_outdated else self.plan.goal

    @cached_property
    def written(self) -> Content:
        """This revision as it was submitted, before any approved change."""
        is_changed = self.same_steps_from < self.reading.revision
        return self.plan.revisions.get(number=self.same_steps_from).content if is_changed else self.content

    @cached_property
    def document(self) -> PlanDocument | None:
        return (
            PlanDocument(self.written, self.step_rows, self.reading.as_source) if self.content.get("markdown") else None
        )

    @cached_property
    def revisions(self) -> list[PlanRevision]:
        return list(self.plan.revisions.defer("text").order_by("-number")[:_MOST_REVISIONS])

    @cached_property
    def since(self) -> int:
        """The revision to compare with, or 0. By default the last that this person saw, or the previous one."""
        revision, asked = self.reading.revision, self.reading.since
        if self.is_unseen:
            return min(asked or revision, self.seen.last)
        if asked is not None:
            return asked
        if self.plan.approved_at or revision < 2:
            return 0
        return next((number for number in self.seen if 0 < number < revision), revision - 1)

    @cached_property
    def changes(self) -> Changes:
        old = self.plan.revisions.get(number=self.since)
        return discussion.changes_between(old, self.content, self.comments, self.changed_steps)

    @cached_property
    def edits(self) -> list[PlanRevision]:
        """The revisions among those changes that a reviewer wrote, oldest first."""
        return [
            each
            for each in reversed(self.revisions)
            if each.author and self.since < each.number <= self.reading.revision
        ]

    # Steps and files

    @cached_property
    def steps(self) -> list[PlanStep]:
        return steps.as_written(self.content) if self.is_outdated else list(self.plan.steps.all())

    @cached_property
    def step_rows(self) -> list[Row]:
        if self.is_outdated:
            return steps.rows(self.steps, self.discussion.by_step, (), False, None)
        asking = {request.step_number for request in self.requests if request.status == Deviation.Status.PENDING}
        running = self.plan.status == statuses.EXECUTING
        return steps.rows(self.steps, self.discussion.by_step, asking, running, self.delivery)

    @cached_property
    def changed_steps(self) -> set[int | None]:
        """The steps of a Markdown plan that its text no longer describes, since a change to them was approved."""
        if not self.document:
            return set()
        if self.is_outdated:
            return {
                step["id"]
                for step, first in zip(self.content["steps"], self.written["steps"], strict=True)
                if step != first
            }
        approved = (asked for asked in self.deviations if asked.status == Deviation.Status.APPROVED)
        return {asked.step_number for asked in approved if asked.kind == Deviation.Kind.MODIFICATION}

    @cached_property
    def row_checksums(self) -> str:
        return steps.checksums(self.step_rows, can_comment=self.can_comment)

    @cached_property
    def rows_on_screen(self) -> set[int]:
        return steps.unchanged(self.step_rows, self.row_checksums, self.reading.row_checksums)

    @property
    def unverified(self) -> list[PlanStep]:
        """The whole plan's checks speak for the steps that have none of their own."""
        return [] if checks.own(self.plan) else [step for step in self.steps if not step.verification.strip()]

    @cached_property
    def tried_checks(self) -> list[checks.Check]:
        found = self.delivery.checks if self.delivery else tried.mark(self.plan, checks.of(self.plan, self.steps))
        return [check for check in found if check.before is not None]

    @cached_property
    def graph(self) -> Drawing | None:
        layout = graph.layout({step.number: step.depends_on for step in self.steps})
        return Drawing(layout, self.step_rows, self.rows_on_screen) if layout else None

    @cached_property
    def files(self) -> dict[str, str]:
        return listed_files.named(self.content) if self.content else {}

    @property
    def file_rows(self) -> list[listed_files.TreeRow]:
        return listed_files.file_tree(listed_files.as_listed(self.content, self.files))

    @cached_property
    def sweeping_paths(self) -> list[str]:
        return listed_files.sweeping(self.files, self.plan.root)

    @property
    def described_tests(self) -> list[str]:
        return listed_files.described_tests(self.content)

    @cached_property
    def overlaps(self) -> list[overlap.Overlap]:
        return overlap.of(self.plan, list(self.files)) if self.plan.is_open and self.files else []

    # What people said

    @cached_property
    def comments(self) -> list[Comment]:
        return list(self.plan.comments.prefetch_related("replies"))

    @cached_property
    def decisions(self) -> list[Decision]:
        return list(self.plan.decisions.all())

    @cached_property
    def discussion(self) -> Discussion:
        return discussion.placed(self.plan, self.revision, self.comments)

    @property
    def conversation(self) -> list[Comment | Decision | Question]:
        """Leaves out the latest decision, which is shown at the top of the page."""
        said: list[Comment | Decision | Question] = [
            *self.discussion.elsewhere,
            *self.decisions[:-1],
            *self.questions.answered,
        ]
        return sorted(said, key=lambda one: one.at)

    @cached_property
    def questions(self) -> asked.Asked:
        return asked.of(self.plan, self.questions_to_keep)

    # What the agent did

    @cached_property
    def deviations(self) -> list[Deviation]:
        return list(self.plan.deviations.all())

    @cached_property
    def requests(self) -> list[Deviation]:
        """The modifications to show: those pending, and those on screen that someone else has just decided.

        Removing one of the latter could move the next one's buttons under the pointer.
        """
        shown = self.reading.modifications
        return [
            asked
            for asked in self.deviations
            if asked.kind == Deviation.Kind.MODIFICATION
            if asked.status == Deviation.Status.PENDING or (asked.pk in shown and asked.decided_by != self.actor.name)
        ]

    @property
    def needs_attention(self) -> bool:
        """After approval, the delivery report has what is unverified or got past the gate."""
        is_unguarded = not self.plan.gated and not self.sessions.is_unattended
        if self.document and (self.document.read.risks or self.document.read.questions):
            return True
        if self.content.get("risks") or self.sweeping_paths or self.overlaps or is_unguarded:
            return True
        return not self.plan.approved_at and bool(self.unverified or self.breaches or self.sessions.possible_successors)

    @cached_property
    def breaches(self) -> list[Deviation]:
        return [deviation for deviation in self.deviations if deviation.is_breach]

    @cached_property
    def sessions(self) -> OfPlan:
        return OfPlan(self.plan)

    @cached_property
    def delivery(self) -> Delivery | None:
        if not self.plan.approved_at or self.is_outdated:
            return None
        return Delivery(self.plan, self.steps, self.deviations, self.decisions)

    @cached_property
    def findings(self) -> list[Shown]:
        return findings.of(self.delivery) if self.delivery else []

    @cached_property
    def digest(self) -> str:
        return self.plan.file_changes.current().digest()

    @cached_property
    def refused_calls(self) -> list[RefusedCall]:
        return refused_calls.under(self.plan)

    @cached_property
    def timeline(self) -> Timeline:
        return timeline.of(self.plan, whole=self.reading.whole_timeline)

    @property
    def todos(self) -> list[TodoList]:
        return todo_lists.of_plan(self.plan, self.sessions.all)
