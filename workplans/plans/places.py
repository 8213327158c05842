"""Where in a plan a comment is: which step, and which passage. Also where a step went in a later revision."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, islice, takewhile
from typing import Any, NamedTuple

from rapidfuzz.distance import Prefix

from workplans.markdown.parsing import normalise_newlines
from workplans.markdown.reader import ReadPlan, read_plan
from workplans.models import Comment, Plan, PlanRevision
from workplans.plans.content import Content, remark_text
from workplans.support.matching import match_alike, match_equal

Step = Mapping[str, Any]

_MOST_REVISIONS = 10
_MOST_OCCURRENCES = 500
_SURROUNDINGS = 60  # characters on each side
_SURE_FROM = 6  # characters of those in common
# What differs between Markdown and its rendering. passages.js leaves out the same, so both count occurrences alike.
_MARKUP = re.compile(r"[\s*_`~#>|\[\]\\-]+")
_NOT_LETTERS = re.compile(r"[\W_]+")
_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")
# A structured plan's passages, in the order of its page.
_PARTS = {
    "summary": "Summary",
    "approach": "Approach",
    "risks": "Risks",
    "tests_to_write": "Tests to write",
    "alternatives_considered": "Alternatives considered",
}


class _Match(NamedTuple):
    first: int
    last: int
    """The texts in which it starts and ends, from 0."""
    near: tuple[str, str]
    """What stands before it, backwards, and after it, in those texts."""
    far: tuple[str, str]
    """The same, whichever texts it is in."""

    def likeness(self, other: "_Match") -> tuple[int, int]:
        return sum(map(Prefix.similarity, self.near, other.near)), sum(map(Prefix.similarity, self.far, other.far))


class Passages:
    """Finds a quote among some texts. It was taken from the rendered page, so markup is not compared."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._joined: dict[re.Pattern[str], tuple[str, list[int]]] = {}

    @classmethod
    def of_lines(cls, markdown: str) -> "Passages":
        return cls(normalise_newlines(markdown).split("\n"))

    def find(self, quote: str, occurrence: int) -> tuple[int, int] | None:
        """The texts in which it starts and ends, from 0. Past the last occurrence, it is the last."""
        found = deque(islice(self._matches(quote), max(occurrence, 0) + 1), maxlen=1)
        return found[0][:2] if found else None

    def count_before(self, quote: str, text: int) -> int:
        return sum(1 for _ in takewhile(lambda match: match.first < text, self._matches(quote)))

    def follow(self, quote: str, occurrence: int, later: "Passages") -> int | None:
        """Which occurrence it has become in the later texts, going by what surrounds it. None when in doubt."""
        if self._texts == later._texts:
            return occurrence
        old, new = (list(islice(each._matches(quote), _MOST_OCCURRENCES)) for each in (self, later))
        if not new or not 0 <= occurrence < len(old):
            return None
        if len(old) == len(new) == 1:
            return 0
        best = _most_alike(old[occurrence], new)
        return best if best is not None and _most_alike(new[best], old) == occurrence else None

    def _matches(self, quote: str) -> Iterator[_Match]:
        """A rendering may add signs of its own, so a quote that isn't found is looked for by its letters alone."""
        for ignored in (_MARKUP, _NOT_LETTERS):
            (whole, ends), wanted = self._without(ignored), ignored.sub("", _LINK_TARGET.sub("", quote))
            if not wanted or wanted not in whole:
                continue
            for start, end in (found.span() for found in re.finditer(re.escape(wanted), whole)):
                first, last = bisect_right(ends, start), bisect_right(ends, end - 1)
                before, after = whole[max(0, start - _SURROUNDINGS) : start][::-1], whole[end : end + _SURROUNDINGS]
                near = before[: start - (ends[first - 1] if first else 0)], after[: ends[last] - end]
                yield _Match(first, last, near, (before, after))
            return

    def _without(self, ignored: re.Pattern[str]) -> tuple[str, list[int]]:
        """All the texts as one, and where each ends in it."""
        if ignored not in self._joined:
            kept = [ignored.sub("", _LINK_TARGET.sub("", text)) for text in self._texts]
            self._joined[ignored] = "".join(kept), list(accumulate(map(len, kept)))
        return self._joined[ignored]


def _most_alike(match: _Match, others: Sequence[_Match]) -> int | None:
    """The one that is clearly ahead. A few characters in common may be chance."""
    ranked = sorted(((match.likeness(other), place) for place, other in enumerate(others)), reverse=True)
    (near, far), place = ranked[0]
    rival_near, rival_far = ranked[1][0] if len(ranked) > 1 else (0, 0)
    return place if near - rival_near >= _SURE_FROM or far - rival_far >= _SURE_FROM else None


class Places:
    """Of one revision."""

    def __init__(self, content: Content) -> None:
        self._content, self._markdown = content, content["markdown"]
        self.steps: dict[int, Step] = {step["id"]: step for step in content["steps"]}

    def describe(self, step_id: int | None, quote: str, occurrence: int) -> dict[str, Any]:
        """The fields of a Comment that name its place in words."""
        if step_id is not None:
            return self._step(step_id)
        found = self.passages.find(quote, occurrence) if quote else None
        if not found:
            return {}
        return self._at_line(found[0] + 1) if self._markdown else {"heading": self._parts[found[0]][0]}

    def occurrences_before(self, quote: str, within: str) -> int:
        """How often a quote occurs before a line of the Markdown, given by number, or a part, given by title."""
        if self._markdown:
            start = int(within) - 1 if within.isdecimal() and len(within) < 10 else 0
        else:
            start = next((place for place, (title, _) in enumerate(self._parts) if title == within), 0)
        return self.passages.count_before(quote, start)

    def in_step(self, step_id: int) -> Passages:
        return Passages(whole_text(self.steps[step_id]).split("\n"))

    @cached_property
    def passages(self) -> Passages:
        return Passages.of_lines(self._markdown) if self._markdown else Passages([text for _, text in self._parts])

    def _step(self, step_id: int) -> dict[str, Any]:
        """A Markdown plan numbers its steps in its own way, so its own heading is what the agent will know."""
        description = self.steps[step_id]["description"]
        read = self._read.steps[step_id - 1 : step_id] if self._markdown else []
        if read and read[0].description == description:
            return {"step_text": read[0].label, "source_line": read[0].line}
        return {"step_text": description}

    def _at_line(self, line: int) -> dict[str, Any]:
        above = [text for start, text in self._read.headings.items() if start <= line]
        return {"heading": above[-1] if above else "", "source_line": line}

    @cached_property
    def _read(self) -> ReadPlan:
        return read_plan(self._markdown)

    @cached_property
    def _parts(self) -> list[tuple[str, str]]:
        return [(title, remark_text(text)) for name, title in _PARTS.items() for text in _listed(self._content[name])]


def of(plan: Plan, number: int) -> Places | None:
    found = plan.revisions.filter(number=number).values_list("pk", "digest").first()
    return _of(*found) if found else None


@lru_cache(maxsize=1)  # a decision may bring a thousand comments on one long plan
def _of(revision_id: int, digest: str) -> Places:
    return Places(PlanRevision.objects.get(pk=revision_id).content)


def steps_now(plan: Plan, shown: int, comments: Sequence[Comment]) -> dict[int, int | None]:
    """By comment, the id that its step has in revision `shown`. None if that step has gone."""
    # A modification keeps the steps' ids. A resubmission may not, so those steps are found by their content.
    same_ids_from = min(shown, plan.submitted_revision)
    on_steps = [(comment, step) for comment in comments if (step := comment.step_number) is not None]
    earlier = sorted({comment.revision for comment, _ in on_steps if comment.revision < same_ids_from})
    wanted = plan.revisions.filter(number__in=[*earlier[-_MOST_REVISIONS:], shown]) if earlier else ()
    steps = {revision.number: revision.content["steps"] for revision in wanted}
    moves = {number: match_steps(old, steps[shown]) for number, old in steps.items() if number != shown}
    return {
        comment.pk: step if comment.revision >= same_ids_from else moves.get(comment.revision, {}).get(step)
        for comment, step in on_steps
    }


def quotes_now(
    plan: Plan, shown: PlanRevision, comments: Sequence[Comment], steps: Mapping[int, int | None]
) -> dict[int, int | None]:
    """By comment, which occurrence its quote is in revision `shown`. `steps` is from `steps_now`."""
    quoted = [comment for comment in comments if comment.quote and not comment.path]
    earlier = sorted({comment.revision for comment in quoted} - {shown.number})[-_MOST_REVISIONS:]
    then = {revision.number: Places(revision.content) for revision in plan.revisions.filter(number__in=earlier)}
    now = Places(shown.content)

    def follow(comment: Comment) -> int | None:
        if comment.revision == shown.number:
            return comment.occurrence
        if (old := then.get(comment.revision)) is None:
            return None
        if comment.step_number is None:
            return old.passages.follow(comment.quote, comment.occurrence, now.passages)
        if (step := steps.get(comment.pk)) is None:
            return None
        return old.in_step(comment.step_number).follow(comment.quote, comment.occurrence, now.in_step(step))

    return {comment.pk: follow(comment) for comment in quoted}


def match_steps(old: Sequence[Step], new: Sequence[Step]) -> dict[int, int]:
    """Old id → new id, by content: agents renumber and reorder. A removed step is absent."""
    return {old[i]["id"]: new[j]["id"] for i, j in match_places(old, new).items()}


def match_places(old: Sequence[Step], new: Sequence[Step]) -> dict[int, int]:
    found: dict[int, int] = {}
    old_texts, new_texts = [whole_text(step) for step in old], [whole_text(step) for step in new]
    old_names, new_names = [step["description"] for step in old], [step["description"] for step in new]
    match_equal(old_texts, new_texts, found)
    match_equal(old_names, new_names, found)
    match_alike(old_names, new_names, found)
    match_alike(old_texts, new_texts, found)
    return found


def whole_text(step: Step) -> str:
    return "\n".join([step["description"], *step.get("files", []), step.get("verification", "")])


def _listed(part: Any) -> list[Any]:
    return part if isinstance(part, list) else [part]
