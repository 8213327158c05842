"""A reviewer's own edit of a plan that waits: a new revision, with a comment that tells the agent what changed."""

from collections.abc import Iterator, Sequence
from difflib import unified_diff

from tidepool.protocol import statuses
from workplans.accounts import access
from workplans.events.actors import PersonActor
from workplans.events.fingerprints import fingerprint
from workplans.events.log import record
from workplans.markdown.parsing import normalise_newlines
from workplans.models import Comment, Plan
from workplans.plans import content, decisions, places, revisions, status
from workplans.plans.arguments import EditArguments
from workplans.plans.content import Content
from workplans.support.errors import WrongState
from workplans.support.paths import Patterns, is_glob
from workplans.support.text import shortened

_MOST_CHARACTERS = 4000
# Comparing line by line is quadratic at worst, so a longer change is not spelled out.
_MOST_LINES = 2000


def revise(actor: PersonActor, plan_key: str, arguments: EditArguments) -> Plan:
    edited = content.submitted(arguments)  # slow for a long plan, so before the transaction
    with access.reviewing(actor, plan_key) as plan:
        apply(actor, plan, arguments.revision, edited)
    return plan


def apply(actor: PersonActor, plan: Plan, read: int, edited: content.Submission) -> None:
    """Inside a transaction. The plan goes on waiting, for a yes to this revision."""
    whole, current = {"goal": plan.goal, **edited.content}, revisions.current(plan)
    is_same = current is not None and current.text == revisions.as_text(whole)
    if current and is_same and current.author == actor.name and read == plan.revision - 1:
        return  # sent twice
    if current:
        decisions.require_current(plan, read)
    if current is None or plan.status != statuses.AWAITING_APPROVAL:
        raise WrongState(f"The plan is {plan.status}, and only one that awaits approval can be edited: {plan.url}")
    if is_same:
        return
    before = current.content
    gone = dropped_files(before, whole)
    plan.struck_files = dropped_files(before, whole, plan.struck_files)
    revision = revisions.resubmit(plan, edited, author=actor.name)
    status.save_with_wait(plan)
    changes = shortened("\n".join(_changes(before, whole, gone)), _MOST_CHARACTERS)
    text = (
        f"I edited the plan. Revision {revision.number} replaces yours; plan_status with full=true has it.\n{changes}"
    )
    note = plan.comments.create(kind=Comment.Kind.EDIT, revision=revision.number, by=actor.name, text=text)
    detail = {"comment_id": note.pk, "comment": fingerprint(text), "struck_files": plan.struck_files}
    record(actor, "plan.edited", plan, **revisions.described(plan, revision), **detail)


def dropped_files(before: Content, after: Content, earlier: Sequence[str] = ()) -> list[str]:
    """With those of `earlier` edits. A file for which this edit puts in a folder or a glob is not dropped."""
    old, new = content.named_files(before), content.named_files(after)
    added = Patterns(new.keys() - old.keys())
    return [path for path in dict.fromkeys([*earlier, *old]) if path not in new and not added.covers(path)]


def _changes(old: Content, new: Content, gone: list[str]) -> Iterator[str]:
    """What matters most comes first, in case the rest is cut."""
    moved = places.match_places(old["steps"], new["steps"])
    for place, step in enumerate(old["steps"]):
        if place not in moved:
            yield f'Struck, so do not do it: "{shortened(step["description"])}"'
    if gone:
        overlaps = any(map(is_glob, gone)) or any(map(Patterns(gone).covers, content.named_files(new)))
        unless = " (but for what the plan still names)" if overlaps else ""
        yield f"Do not change: {shortened(', '.join(gone), 1000)}{unless}"
    earlier = {new_place: old["steps"][old_place] for old_place, new_place in moved.items()}
    for place, step in enumerate(new["steps"]):
        if place not in earlier:
            yield f'Added, as step {step["id"]}: "{shortened(step["description"])}"'
            continue
        for name in ("description", "files", "verification"):
            if step[name] != earlier[place][name]:
                yield f"Step {step['id']} now has the {name}: {shortened(str(step[name]), 500)}"
    if any(step["id"] != earlier[place]["id"] for place, step in enumerate(new["steps"]) if place in earlier):
        yield "The steps have new ids."
    if old["markdown"] and new["markdown"]:
        yield from _changed_lines(old["markdown"], new["markdown"])
    elif not new["markdown"]:
        for name in ("summary", "approach", "risks", "alternatives_considered"):
            if old[name] != new[name]:
                yield f"The {name.replace('_', ' ')} is now: {shortened(str(new[name]), 1000)}"


def _changed_lines(old: str, new: str) -> Iterator[str]:
    before, after = (normalise_newlines(text).split("\n") for text in (old, new))
    if max(len(before), len(after)) <= _MOST_LINES:
        yield "The changed lines:"
        yield from list(unified_diff(before, after, n=0, lineterm=""))[2:]
