"""The editor: its form, the preview of what it would change, and saving that as a revision."""

from dataclasses import dataclass
from functools import cached_property

from django.http import HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect

from workplans.accounts import access
from workplans.events.actors import PersonActor
from workplans.models import Plan, PlanRevision
from workplans.plans import content, edits
from workplans.plans.arguments import EditArguments, WholePlan
from workplans.support.errors import Invalid, NotFound, StaleRevision, WrongState
from workplans.support.paths import normalised
from workplans.web.edit import drafts
from workplans.web.pages import HtmxRequest, for_people, number, show, without_link
from workplans.web.plan import discussion, seen


@dataclass
class Preview:
    latest: PlanRevision
    draft: drafts.MarkdownDraft | drafts.StepsDraft
    result: content.Content
    clashes: bool

    @classmethod
    def of(cls, latest: PlanRevision, draft: drafts.MarkdownDraft | drafts.StepsDraft) -> "Preview":
        whole_plan, clashes = draft.applied_to(latest.content)
        result = {**latest.content, **content.submitted(WholePlan.read(whole_plan)).content}
        return cls(latest, draft, result, clashes)

    @cached_property
    def changes(self) -> discussion.Changes:
        return discussion.changes_between(self.latest, self.result, [])

    @property
    def dropped_files(self) -> list[str]:
        return edits.dropped_files(self.latest.content, self.result)

    @property
    def lingering_files(self) -> list[str]:
        """Files of struck steps that other words of the Markdown still name."""
        if not isinstance(self.draft, drafts.MarkdownDraft):
            return []
        named = content.named_files(self.result)
        return [path for path in self.draft.struck_files if normalised(path) in named]


@for_people("GET", "POST")
def edit(request: HtmxRequest, actor: PersonActor, key: str) -> HttpResponse:
    """`?base=` is the revision that the form was begun on. A POST previews, unless it says `save`."""
    plan = access.get_plan(actor, key)
    access.require_reviewer(actor, plan.project_id)
    base = _revision(plan, request.GET.get("base"))
    draft = drafts.of(base.content, request.POST)
    context: dict[str, object] = {"base": base, "draft": draft}
    status = 200
    if "save" in request.POST:
        try:
            return _save(request, actor, plan, base, draft)
        except (Invalid, StaleRevision, WrongState) as refusal:
            if isinstance(refusal, StaleRevision):
                refusal.message = (
                    "The plan was revised just now, so nothing was saved. Check your edits, and save again."
                )
            refusal.message = without_link(refusal.message, plan.url)
            if request.htmx:
                raise
            context["refusal"], status = refusal, refusal.status
    latest = _revision(plan, None)
    try:
        if request.method == "POST" or latest != base:  # otherwise nothing differs yet
            context["preview"] = Preview.of(latest, draft)
    except Invalid as problem:
        context["problem"] = problem.message
    return show(request, actor, "edit/page.html", status, plan=plan, latest=latest, **context)


def _save(
    request: HtmxRequest,
    actor: PersonActor,
    plan: Plan,
    base: PlanRevision,
    draft: drafts.MarkdownDraft | drafts.StepsDraft,
) -> HttpResponse:
    """`onto` is the revision that the preview was made against."""
    onto = _revision(plan, request.POST.get("onto", str(base.number)))
    arguments = EditArguments.read({**draft.applied_to(onto.content).whole_plan, "revision": onto.number})
    saved = edits.revise(actor, plan.key, arguments)
    if saved.revision == onto.number:
        raise Invalid("You have changed nothing yet.")
    # What someone else changed meanwhile is still to be read before approval.
    if onto == base and not seen.of(actor, plan).missed(base.number):
        seen.mark(actor, saved, saved.revision)
    result = f"{plan.get_absolute_url()}?since={onto.number}"
    return HttpResponseClientRedirect(result) if request.htmx else redirect(result)


def _revision(plan: Plan, asked: str | None) -> PlanRevision:
    found = plan.revisions.filter(number=number(asked) or plan.revision).first()
    if found is None:
        raise NotFound("The plan has no such revision to edit. Open the plan, and choose Edit there.")
    return found
