"""Where in a plan a comment is: which step, and which passage. Also where a step went in a later revision."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

from workplans.markdown.parsing import normalise_newlines
from workplans.markdown.reader import ReadPlan, read_plan
from workplans.models import Comment, Plan, PlanRevision
from workplans.plans.content import Content, remark_text
from workplans.support.matching import match_alike, match_equal

Step = Mapping[str, Any]

_MOST_REVISIONS = 10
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


class Passages:
    """Finds a quote among some texts. It was taken from the rendered page, so only its letters are compared."""

    def __init__(self, texts: Sequence[str]) -> None:
        letters = [_NOT_LETTERS.sub("", _LINK_TARGET.sub("", text)) for text in texts]
        self._letters, self._ends = "".join(letters), list(accumulate(map(len, letters)))

    @classmethod
    def of_lines(cls, markdown: str) -> "Passages":
        return cls(normalise_newlines(markdown).split("\n"))

    def find(self, quote: str, occurrence: int) -> tuple[int, int] | None:
        """The texts in which it starts and ends, from 0. Past the last occurrence, it is the last."""
        letters, start = _NOT_LETTERS.sub("", quote), -1
        for place, found in enumerate(self._starts(letters)):
            start = found
            if place == occurrence:
                break
        if start < 0:
            return None
        return bisect_right(self._ends, start), bisect_right(self._ends, start + len(letters) - 1)

    def _starts(self, letters: str) -> Iterator[int]:
        start = self._letters.find(letters) if letters else -1
        while start >= 0:
            yield start
            start = self._letters.find(letters, start + len(letters))


class Places:
    """Of one revision."""

    def __init__(self, content: Content) -> None:
        self._content, self._markdown = content, content["markdown"]
        self.steps: dict[int, Step] = {step["id"]: step for step in content["steps"]}

    def describe(self, step_id: int | None, quote: str, occurrence: int) -> dict[str, Any]:
        """The fields of a Comment that name its place in words."""
        if step_id is not None:
            return self._step(step_id)
        if not self._markdown:
            parts = [
                (title, remark_text(text)) for name, title in _PARTS.items() for text in _listed(self._content[name])
            ]
            found = Passages([text for _, text in parts]).find(quote, occurrence)
            return {"heading": parts[found[0]][0]} if found else {}
        found = self._lines.find(quote, occurrence) if quote else None
        return self._at_line(found[0] + 1) if found else {}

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
    def _lines(self) -> Passages:
        return Passages.of_lines(self._markdown)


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
