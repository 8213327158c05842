"""All that the page of a plan's changes shows. Each part is fetched when the template first asks for it."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote

from django.core.paginator import Page, Paginator
from django.http import QueryDict

from workplans.accounts import access
from workplans.delivery import diff, weakened_tests
from workplans.delivery.diff import File
from workplans.delivery.report import Delivery
from workplans.delivery.weakened_tests import Weakening
from workplans.events.actors import PersonActor
from workplans.models import Comment, Decision, FileChange, Plan, PlanStep
from workplans.support.errors import NotFound
from workplans.web import queue
from workplans.web.changes.lines import PART_LINES, Part, file_id, fingerprint
from workplans.web.plan import findings
from workplans.web.plan.steps import failing

FILES_A_PAGE = 150
FIRST_SCREEN_LINES = 80
_FIRST_SCREEN_FILES = 8
_MOST_WEAKENINGS = 12
_MOST_STEPS_BESIDE = 50
_MODES = {"100644": "an ordinary file", "100755": "executable", "120000": "a symbolic link", "160000": "a submodule"}


@dataclass(frozen=True)
class Scope:
    """Which changes are shown: one step's, those since the last review, or else all."""

    step: int | None = None
    since_review: bool = False

    @classmethod
    def of(cls, plan: Plan, query: QueryDict) -> "Scope":
        if step := query.get("step"):
            if not (step.isdecimal() and len(step) < 10 and plan.steps.filter(number=int(step)).exists()):
                raise NotFound("This plan has no such step. Open its changes without `?step` to see them all.")
            return cls(step=int(step))
        is_a_later_round = plan.review in (Plan.Review.PENDING, Plan.Review.SENT_BACK)
        is_wanted = query.get("since", "review" if is_a_later_round else "") == "review"
        return cls(since_review=is_wanted and diff.last_review(plan) is not None)

    @property
    def name(self) -> str:
        return "step" if self.step is not None else "review" if self.since_review else "all"

    @property
    def query(self) -> str:
        if self.step is not None:
            return f"step={self.step}"
        return "since=review" if self.since_review else "since=approval"

    def diff(self, plan: Plan) -> diff.Diff:
        return diff.of(plan, step=self.step, since_review=self.since_review)


@dataclass(frozen=True)
class LineComment:
    comment: Comment

    @property
    def file_id(self) -> str:
        return file_id(self.comment.path)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.comment.quote) if self.comment.line or self.comment.quote else ""


@dataclass
class ShownFile:
    file: File
    comments: list[LineComment]
    weakenings: list[Weakening]
    first_part: Part | None = None
    id: str = field(init=False)
    folder: str = field(init=False)
    name: str = field(init=False)

    def __post_init__(self) -> None:
        folder, slash, self.name = self.file.path.rstrip("/").rpartition("/")
        self.id, self.folder = file_id(self.file.path), folder + slash

    @property
    def has_lines(self) -> bool:
        file = self.file
        return not file.withheld and bool(file.row.patch_bytes if file.loaded is None else file.loaded)

    @property
    def likely_lines(self) -> int:
        """How much room to keep for its first part."""
        return min((self.file.added or 0) + (self.file.removed or 0) + 6, PART_LINES)

    @property
    def mode(self) -> str:
        row = self.file.row
        is_news = row.mode != row.old_mode if row.old_mode else row.mode != "100644"
        return _MODES.get(row.mode, "") if is_news else ""

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(weakening.label for weakening in self.weakenings))


@dataclass
class ChangesPage:
    actor: PersonActor
    plan: Plan
    asked: QueryDict
    is_update: bool

    @cached_property
    def can_review(self) -> bool:
        return access.can_review(self.actor.user, self.plan.project_id)

    @property
    def can_comment(self) -> bool:
        return self.can_review and (self.plan.is_open or self.plan.review == Plan.Review.PENDING)

    @cached_property
    def next_ready(self) -> Plan | None:
        return queue.ready_for(self.actor).reviewable_by(self.actor.user).exclude(pk=self.plan.pk).last()

    # Which changes

    @cached_property
    def scope(self) -> Scope:
        return Scope.of(self.plan, self.asked)

    @property
    def search(self) -> str:
        return self.asked.get("q", "").strip()

    @cached_property
    def query_of_any_page(self) -> str:
        return f"{self.scope.query}&q={quote(self.search)}" if self.search else self.scope.query

    @property
    def query(self) -> str:
        """What an open page sends back with each update, so that it goes on showing the same changes."""
        return f"{self.query_of_any_page}&page={self.paging.number}"

    @cached_property
    def all_steps(self) -> list[PlanStep]:
        return list(self.plan.steps.all())

    @property
    def steps_beside(self) -> list[PlanStep]:
        """A longer plan is read on its own page."""
        has_code = self.diff.files or self.step
        return self.all_steps if has_code and len(self.all_steps) <= _MOST_STEPS_BESIDE else []

    @cached_property
    def steps(self) -> list[PlanStep]:
        """Those that have begun."""
        changing = {number for file in self.diff.files for number in file.steps} | {self.scope.step}
        return [step for step in self.all_steps if step.moment is not None or step.number in changing]

    @property
    def step(self) -> PlanStep | None:
        return next((step for step in self.all_steps if step.number == self.scope.step), None)

    @cached_property
    def last_review(self) -> Decision | None:
        return diff.last_review(self.plan)

    @property
    def verdict(self) -> Decision | None:
        """The latest Accept or Send back."""
        is_accepted = self.plan.review == Plan.Review.ACCEPTED
        return self.plan.decision if is_accepted else self.last_review

    @cached_property
    def alarms(self) -> list[findings.Shown]:
        return findings.alarms(self._delivery)

    @cached_property
    def failing_steps(self) -> set[int]:
        return failing(self._delivery)

    @cached_property
    def _delivery(self) -> Delivery:
        return Delivery(self.plan, self.all_steps, list(self.plan.deviations.all()), list(self.plan.decisions.all()))

    # The files

    @cached_property
    def diff(self) -> diff.Diff:
        return self.scope.diff(self.plan)

    @cached_property
    def totals(self) -> dict[str, int | None]:
        counted = [file for file in self.diff.files if file.added is not None]
        added, removed = sum(file.added or 0 for file in counted), sum(file.removed or 0 for file in counted)
        return {"added": added if counted else None, "removed": removed}

    @cached_property
    def paging(self) -> "Page[File]":
        words = self.search.casefold()
        found = [file for file in self.diff.files if words in file.path.casefold()]
        found.sort(key=lambda file: (file.planned is not False, file.path.split("/")[:-1]))
        return Paginator(found, FILES_A_PAGE).get_page(self.asked.get("page"))

    @cached_property
    def files(self) -> list[ShownFile]:
        comments, weakenings = defaultdict(list), defaultdict(list)
        for one in self.comments:
            comments[one.comment.path].append(one)
        for weakening in self.weakenings:
            weakenings[weakening.path].append(weakening)
        files = [ShownFile(file, comments[file.path], weakenings[file.path]) for file in self.paging]
        if not self.is_update:
            _fill_first_screen(files)
        return files

    @cached_property
    def withheld(self) -> set[str]:
        return {file.withheld for file in self.diff.files}

    @property
    def is_not_shared(self) -> bool:
        return FileChange.Withheld.NOT_SHARED in self.withheld

    @property
    def still_lacks_code(self) -> bool:
        """Sharing code fills in the files as they are now, and never the versions that earlier steps left."""
        lacking = self.plan.file_changes.current().filter(withheld=FileChange.Withheld.NOT_SHARED)
        return self.scope.name == "all" or lacking.exists()

    @property
    def has_expired(self) -> bool:
        return FileChange.Withheld.EXPIRED in self.withheld

    @cached_property
    def weakenings(self) -> list[Weakening]:
        return weakened_tests.among(self.diff.files)

    @property
    def first_weakenings(self) -> list[tuple[Weakening, str]]:
        """Each with a link to its file."""
        shown = {one.file.path: f"#{one.id}" for one in self.files}
        return [
            (weakening, shown.get(weakening.path) or f"?{self.scope.query}&q={quote(weakening.path)}")
            for weakening in self.weakenings[:_MOST_WEAKENINGS]
        ]

    @property
    def more_weakenings(self) -> int:
        return max(len(self.weakenings) - _MOST_WEAKENINGS, 0)

    # What people said

    @cached_property
    def comments(self) -> list[LineComment]:
        return [LineComment(comment) for comment in self.plan.comments.exclude(path="").prefetch_related("replies")]

    @property
    def other_comments(self) -> list[LineComment]:
        shown = {one.file.path for one in self.files}
        return [one for one in self.comments if one.comment.path not in shown]


def _fill_first_screen(files: list[ShownFile]) -> None:
    room = FIRST_SCREEN_LINES
    for shown in files[:_FIRST_SCREEN_FILES]:
        if room > 0 and shown.has_lines:
            shown.first_part = Part.of(shown.file.path, shown.file.patch or "", 0)
            room -= len(shown.first_part.lines)
