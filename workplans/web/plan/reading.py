"""What an open plan page is showing. It sends this with each update, so the revision never changes mid-read."""

from dataclasses import dataclass

from django.http import QueryDict

from workplans.models import Plan
from workplans.support.errors import NotFound
from workplans.web.pages import number


@dataclass(frozen=True)
class Reading:
    revision: int
    chosen: bool
    """The reader asked for this revision by its number."""
    since: int | None
    """The revision to show changes from: 0 for none, and None to let the page choose."""
    on_screen: bool
    """The browser already has this revision's text and changes."""
    text_on_screen: bool
    """It has this revision's Markdown, which an approved modification leaves as it is."""
    modifications: frozenset[int]
    """The requests that the browser is showing."""
    row_checksums: str
    """Checksums of the steps that the browser is showing, from `steps.checksums`."""
    decision: int
    """The id of the plan's latest decision when the page was opened, or 0."""
    as_source: bool
    whole_timeline: bool

    @classmethod
    def of(cls, plan: Plan, query: QueryDict, *, is_update: bool) -> "Reading":
        chosen, seen, since, decision = (number(query.get(name)) for name in ("revision", "seen", "since", "after"))
        if chosen is not None and not 1 <= chosen <= plan.revision:
            raise NotFound(f"This plan has no revision {chosen}. Open it without `?revision` to read the latest.")
        # The page moves on to a revision made by an approved modification, but only announces a resubmitted plan.
        resubmitted = seen if seen and seen < plan.submitted_revision else None
        revision = chosen or (resubmitted if is_update else None) or plan.revision
        if resubmitted and not is_update:
            since = resubmitted
        on_screen = is_update and seen == revision
        return cls(
            revision=revision,
            chosen=chosen is not None,
            since=since if since is None or since < revision else 0,
            on_screen=on_screen,
            text_on_screen=on_screen or (is_update and 0 < plan.submitted_revision <= (seen or 0) < revision),
            modifications=frozenset(filter(None, map(number, query.getlist("asked")))) if is_update else frozenset(),
            row_checksums=query.get("rows", "") if on_screen else "",
            decision=(plan.decision_id or 0) if decision is None else decision,
            as_source=query.get("view") == "source",
            whole_timeline=query.get("timeline") == "all",
        )
