"""A Markdown plan on its page: the text with each step in its place, and the risks and questions read out of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from django.utils.safestring import SafeString

from workplans.markdown.parsing import normalise_newlines
from workplans.markdown.reader import ReadPlan, read_plan
from workplans.markdown.render import Heading, Rendered, render_plan
from workplans.markdown.step_marks import StepPlace
from workplans.plans.content import Content
from workplans.web.plan.steps import Row

_CONTENTS_FROM_HEADINGS = 4
_MOST_HEADINGS = 300
_SLOW_TO_RENDER = 50_000  # characters

# Each live update asks for the risks. A rendered plan may take megabytes, so few of those are kept.
_read_cached = lru_cache(maxsize=16)(read_plan)
_render_cached = lru_cache(maxsize=4)(render_plan)


@dataclass
class PlanDocument:
    written: Content
    """The revision that brought this text. Approved changes alter its steps later, but never the text."""
    rows: Sequence[Row]
    as_source: bool

    @property
    def source(self) -> str:
        return normalise_newlines(self.written["markdown"])

    @property
    def read(self) -> ReadPlan:
        return _read_cached(self.written["markdown"], skim=True)

    @cached_property
    def contents(self) -> list[Heading]:
        headings = [heading for heading in self._rendered.contents if heading.level <= 3][:_MOST_HEADINGS]
        return headings if len(headings) >= _CONTENTS_FROM_HEADINGS else []

    @cached_property
    def listed_rows(self) -> list[Row]:
        """The steps that have no place in the text."""
        return [row for row in self.rows if self.as_source or row.step.number not in self._rendered.slots]

    @cached_property
    def placed_rows(self) -> list[Row]:
        """The others, each with the text that comes before it."""
        by_number, rows, start = {row.step.number: row for row in self.rows}, [], 0
        for number, end in self._rendered.slots.items():
            rows.append(replace(by_number[number], text_before=SafeString(self._rendered.html[start:end])))
            start = end
        return rows

    @property
    def text_after_steps(self) -> SafeString:
        return SafeString(self._rendered.html[max(self._rendered.slots.values(), default=0) :])

    @cached_property
    def _rendered(self) -> Rendered:
        markdown = self.written["markdown"]
        return (_render_cached if len(markdown) > _SLOW_TO_RENDER else render_plan)(markdown, self._places())

    def _places(self) -> tuple[StepPlace, ...]:
        """An earlier version may have read other steps out of a stored plan. The stored ones are what was approved."""
        stored, read = self.written["steps"], self.read.steps
        if [step["description"] for step in stored] != [step.description for step in read]:
            return ()
        return tuple(
            StepPlace(step["id"], found.line, found.last_line, found.label)
            for step, found in zip(stored, read, strict=True)
        )
