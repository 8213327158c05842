"""Finds the one list in a plan that is its steps.

Every run of numbered headings, list and table is a candidate, ranked by its form and by the heading
over it. The best one wins whole: plans often give the same work twice, so lists are never added up.
"""

from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

from workplans.markdown import vocabulary as words
from workplans.markdown.outline import Node
from workplans.markdown.paths import find_paths
from workplans.markdown.sections import Role, numbered, role
from workplans.markdown.sequences import Sequence, lists, numbered_runs, places_in, subheadings

_SHORT_PLAN = 3  # headings under the title
_LONG_DOCUMENT = 6  # chapters
_WORK = (Role.STEPS, Role.WORK)
_CHAPTERS = (Role.DESCRIPTION, Role.BACKGROUND, Role.ASIDE, Role.STEPS)


class Rank(IntEnum):
    NONE = 0
    GUESS = 1  # Nothing over it says what it is, but it reads like instructions.
    POSSIBLE = 2  # Instructions in bullets or plain headings under "Changes"
    LIKELY = 3  # Numbers or checkboxes under "Changes", or straight under the title
    HEADINGS = 4  # "2. Add the flag" anywhere, or plain headings under "Steps"
    ANNOUNCED = 5  # A list under "Steps", or numbered headings under "Changes"
    NAMED = 6  # "Task 2: Add the flag"


@dataclass(frozen=True)
class Candidate:
    rank: Rank
    steps: list[Node]


def find_steps(root: Node, title: Node | None) -> list[Node]:
    places = list(places_in(root, title))
    short = sum(place.node.kind == "heading" for place in places) <= _SHORT_PLAN
    runs = [Candidate(_rank_run(run), run.nodes) for run in numbered_runs(places)]
    candidates = [
        *runs,
        *(Candidate(_rank_list(found, short=short), found.nodes) for found in lists(places)),
        *(Candidate(_rank_subheadings(found), found.nodes) for found in subheadings(places)),
    ]
    best = max(candidates, key=_preference, default=None)
    return _finest(best, runs).steps if best and best.rank else []


def description(step: Node) -> str:
    """A step's own words, without "Task 2:" in front."""
    found = numbered(step.text)
    if found and (step.kind in ("heading", "label") or words.STEP_NAME.fullmatch(found.name)):
        return found.title.rstrip(":： ")
    return step.text.rstrip(":： ")


def _preference(candidate: Candidate) -> tuple[bool, Rank, int, int]:
    """One step alone is a last resort. Between equals, the outer wins, then the longer."""
    several = len(candidate.steps) > 1 and candidate.rank > Rank.GUESS
    return several, candidate.rank, -(candidate.steps[0].level or 9), len(candidate.steps)


def _finest(best: Candidate, runs: list[Candidate]) -> Candidate:
    """Where every phase is divided into tasks, the tasks are the steps."""
    phases = set(best.steps)
    phase_of = {node: phase for phase in phases for node in phase.walk() if node is not phase}
    for run in runs:
        if run.rank is Rank.NAMED and len(run.steps) > 1 and set(map(phase_of.get, run.steps)) == phases:
            return run
    return best


def _rank_run(run: Sequence) -> Rank:
    over, first = run.place.role, numbered(run.nodes[0].text)
    if not first or over in (Role.ASIDE, Role.CHECKS) or words.NOT_A_STEP.fullmatch(first.name):
        return Rank.NONE
    if words.STEP_NAME.search(first.name) and (len(run.nodes) > 1 or first.number == (1,)):
        return Rank.GUESS if over in (Role.BACKGROUND, Role.DESCRIPTION) else Rank.NAMED
    if len(run.nodes) == 1 or over is Role.BACKGROUND or _are_chapters(run):
        return Rank.NONE
    if over in _WORK:
        return Rank.ANNOUNCED
    if over is Role.UNKNOWN and (run.place.at_top or _set_work(run.nodes)):
        return Rank.HEADINGS
    return Rank.POSSIBLE if _are_instructions(run.nodes) else Rank.NONE


def _rank_list(found: Sequence, *, short: bool) -> Rank:
    place, first = found.place, found.nodes[0]
    ordered = first.marker.isdecimal() or first.checkbox or first.kind == "row"
    heading = "" if place.at_top else place.section.text[-40:]
    if place.role not in (*_WORK, Role.UNKNOWN):
        return Rank.NONE
    if words.FILES.search(heading) or words.NEXT.search(heading):
        return Rank.GUESS if ordered and _are_instructions(found.nodes) else Rank.NONE
    if place.role is Role.STEPS and (place.direct or first.checkbox):
        return Rank.ANNOUNCED
    under_work = place.at_top or (place.role in _WORK and (place.direct or first.checkbox))
    if ordered and under_work:
        return Rank.LIKELY
    if under_work:
        return Rank.POSSIBLE if _are_instructions(found.nodes) else Rank.NONE
    # The verbs of most languages are unknown here, so in a short plan their only list has to do.
    foreign = short and any(letter.isalpha() and not letter.isascii() for letter in heading + first.text)
    return Rank.GUESS if ordered and (foreign or _are_instructions(found.nodes)) else Rank.NONE


def _rank_subheadings(found: Sequence) -> Rank:
    if len(found.nodes) == 1 or found.place.role not in _WORK or _are_chapters(found):
        return Rank.NONE
    if found.place.role is Role.STEPS:
        return Rank.HEADINGS
    return Rank.POSSIBLE if _set_work(found.nodes) else Rank.NONE


def _are_chapters(headings: Sequence) -> bool:
    """Whether these are a document's own parts, as in "1. Overview", "2. Risks"."""
    nodes = headings.nodes
    chapters = [node for node in nodes if role(node) in _CHAPTERS and not _is_instruction(node)]
    introduced = nodes[0] in chapters
    if introduced and Role.STEPS in map(role, chapters[1:]):
        return True
    if headings.place.role is not Role.UNKNOWN:
        return len(chapters) * 2 > len(nodes)
    if introduced:
        return len(chapters) > 1 or len(nodes) > _LONG_DOCUMENT
    return len(chapters) > 1 and len(chapters) * 3 >= len(nodes)


def _set_work(sections: list[Node]) -> bool:
    """Whether most of these sections open with an instruction or a file."""
    openings = ([node for node in islice(section.walk(), 4) if node.kind != "code"] for section in sections)
    working = [any(_is_instruction(node) or any(find_paths(node.text)) for node in nodes) for nodes in openings]
    return sum(working) * 2 > len(sections)


def _are_instructions(nodes: list[Node]) -> bool:
    return sum(map(_is_instruction, nodes)) * 2 > len(nodes)


def _is_instruction(node: Node) -> bool:
    text = description(node)
    return any(verbs.match(text) for verbs in (words.CREATE, words.CHANGE, words.ACTION))
