"""Finds where a plan mentions files, and decides which of them it will create, change or delete."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from workplans.markdown import vocabulary as words
from workplans.markdown.file_names import as_path, drawn_files, find_paths
from workplans.markdown.outline import Node, Role, numbered, role
from workplans.markdown.steps import description

_FIELD = re.compile(r"([^`:：./]{1,40})[:：]")
_SENTENCE_END = re.compile(r"[.;!?] (?=[A-Z`(])|[。；]|; ")
_CODE = re.compile(r"`[^`]*`|(?<![\w./-])[\w-]*+(?:[./]++[\w-]++)++", re.ASCII)
_INTRODUCTION = re.compile(r"^(?:(?:In|After|Before|Once|When|For|Finally|First|Next)\b[^,]{0,40}, |(?:Also|Then),? )")
_NEXT_CLAUSE = re.compile(r",? (?:and then|and|then) |, ")
_BEHAVIOUR = re.compile(r"already|(?:don't|do not) (?!touch|change|modify|edit)")
_LONGEST_LABEL = 6  # words
_FIRST_COMMENT = re.compile(r"(?://|#|--|/\*|<!--) (?:[Ff]ile: )?(\S{1,300})\s")
_TEST_FIELD = re.compile(r"tests?", re.IGNORECASE)

_IN_MANY_FOLDERS = (".md", ".json", ".toml", ".txt", "file")


class Certainty(IntEnum):
    """How plainly the plan says that a path changes."""

    DRAWN = 0  # In a tree that marks nothing as new or changed
    IN_STEP = 1  # Somewhere in a step's text
    MARKED = 2  # In a tree, as new or changed
    STATED = 3  # "Update `a.py`", or in a step's title
    DECLARED = 4  # In a list of files


@dataclass(frozen=True, slots=True)
class Mention:
    path: str
    certainty: Certainty
    created: bool
    step: Node | None


@dataclass(frozen=True, slots=True)
class _Context:
    step: Node | None = None
    lists_files: bool = False  # Under "Files"
    only_read: bool = False  # Under "Context" or "Out of scope"
    work: bool = False  # In a step or under "Changes", but not in their checks
    created: bool = False  # Under "New files"


def find_files(root: Node, title: Node | None, steps: list[Node]) -> list[Mention]:
    mentions = list(_mentions(root, _Context(), title, set(steps)))
    # When a step or the plan lists its files, other paths in its text are not counted as changes.
    declaring = {mention.step for mention in mentions if mention.certainty is Certainty.DECLARED}
    plain = sum(mention.certainty in (Certainty.MARKED, Certainty.DECLARED) for mention in mentions) > 1
    mentions = _with_full_paths(mentions)
    certain = {mention.path for mention in mentions if mention.certainty >= Certainty.MARKED}
    return [
        mention
        for mention in mentions
        if mention.path in certain
        or (mention.certainty is Certainty.IN_STEP and not declaring & {mention.step, None})
        or (mention.certainty is Certainty.DRAWN and (mention.step or not plain))
    ]


def _with_full_paths(mentions: list[Mention]) -> list[Mention]:
    """`values.go` is `pkg/config/values.go` when the plan names one such file. With several, it is dropped."""
    longer: dict[str, set[str]] = defaultdict(set)
    for path in {mention.path for mention in mentions}:
        parts = path.split("/")
        for start in range(max(1, len(parts) - 4), len(parts)):
            longer["/".join(parts[start:])].add(path)
    # Where a drawing and the text disagree about a file's folders, the text is followed.
    written = {mention.path for mention in mentions if mention.certainty is not Certainty.DRAWN}
    named_in_part = {path for part in written if "/" in part for path in longer.get(part, ())} - written
    kept = []
    for mention in mentions:
        matches = longer.get(mention.path, set())
        if mention.certainty is Certainty.DRAWN and mention.path in named_in_part:
            continue
        if not matches or _is_whole(mention) or ("/" in mention.path and next(iter(matches)) in named_in_part):
            kept.append(mention)
        elif len(matches) == 1:
            kept.append(replace(mention, path=next(iter(matches))))
        elif mention.certainty is Certainty.DECLARED:
            kept.append(mention)
    return kept


def _is_whole(mention: Mention) -> bool:
    """A listed `README.md` is the top one, even in a plan that also changes `docs/README.md`."""
    if mention.certainty is Certainty.DECLARED:
        return mention.path.endswith(_IN_MANY_FOLDERS)
    return mention.certainty in (Certainty.MARKED, Certainty.DRAWN)


def _mentions(node: Node, context: _Context, title: Node | None, steps: set[Node]) -> Iterator[Mention]:
    if node in steps:
        context = _Context(step=node, work=True)
    elif node is not title and (label := _label(node)):
        context = _under(label, role(node) if node.kind in ("heading", "label") else None, context)
    if node.kind == "code":
        yield from _in_tree(node, context)
        yield from _in_first_comment(node, context)
    elif node.kind == "table":
        yield from _in_table(node, context, steps)
        return
    elif node.kind != "front" and node is not title and not context.only_read:
        yield from _in_text(node, context)
    for child in node.children:
        yield from _mentions(child, context, title, steps)


def _label(node: Node) -> str:
    """The words that introduce what follows: a heading, or `Files` in `Files: a.py`."""
    if node.kind in ("heading", "label"):
        return _CODE.sub("", node.text[-120:])
    field = _FIELD.match(node.text) if node.kind in ("text", "item") else None
    return field[1] if field else ""


def _under(label: str, section: Role | None, context: _Context) -> _Context:
    """The context under a heading with that role, or under a field if there is none."""
    creates, changes = bool(words.CREATE.search(label)), bool(words.CHANGE.search(label))
    if len(label.split()) <= _LONGEST_LABEL:
        if _leaves_alone(label, section, has_verb=creates or changes):
            return replace(context, only_read=True, lists_files=False)
        if _lists_files(label, section):
            only_read = context.only_read and not (creates or changes)
            return replace(context, lists_files=True, only_read=only_read, created=creates and not changes)
    if section in (Role.STEPS, Role.WORK, Role.CHECKS):
        return replace(context, work=section is not Role.CHECKS)
    return context


def _leaves_alone(label: str, section: Role | None, *, has_verb: bool) -> bool:
    """As in "Context", "Patterns to follow" or "Files not modified"."""
    if words.UNCHANGED.search(label):
        return True
    return not has_verb and bool(
        section is Role.ASIDE or words.LOOKED_AT.match(label) or words.BACKGROUND.search(label)
    )


def _lists_files(label: str, section: Role | None) -> bool:
    """As in "Files to change", or "Create:" and "Test:" alone."""
    if words.FILES.search(label):
        return True
    if len(label.split()) > 2 or section is Role.WORK:
        return False
    verb = words.CREATE.search(label) or words.CHANGED.search(label) or words.CHANGE.match(label)
    return bool(verb or (section is None and _TEST_FIELD.fullmatch(label)))


def _in_text(node: Node, context: _Context) -> Iterator[Mention]:
    is_title = node is context.step or (node.kind in ("heading", "label") and context.work)
    text = description(node) if node.checkbox else node.text
    text = found.title if is_title and (found := numbered(text)) else text
    first, *rest = _SENTENCE_END.split(text)
    in_work = context.step is not None and context.work
    opens_with_path = in_work and next(find_paths(first), (1, ""))[0] == 0
    yield from _in_sentence(first, context, is_title=is_title or opens_with_path)
    for sentence in rest:
        yield from _in_sentence(sentence, replace(context, lists_files=False), is_title=False)


def _in_sentence(sentence: str, context: _Context, *, is_title: bool) -> Iterator[Mention]:
    paths = list(find_paths(sentence, declared=context.lists_files))
    prose = _CODE.sub("", sentence).lstrip(" :：-—–([") if paths else ""
    opening = _INTRODUCTION.sub("", prose) if not _orders_change(prose) else prose
    orders_change = _orders_change(opening)
    if not paths or (words.UNCHANGED.search(prose[:60]) and not (orders_change and _is_about_behaviour(prose))):
        return
    start, only_read, is_first = 0, False, True
    for position, path in paths:
        before = _CODE.sub("", sentence[start:position])  # The words since the last path.
        follows = bool(start) and (len(before) < 8 or before.rstrip().endswith((",", " and")))
        start = position + len(path) + 2 * (sentence[position] == "`")
        only_read = _is_only_read(before, orders_change=orders_change or is_title, after_one=only_read)
        if only_read or (path.endswith("/") and len(before) > 10):
            continue
        # The first path, or one that only a comma or an "and" separates from the one before.
        listed, is_first = is_first or follows, False
        if context.lists_files and listed and len(before) < 45:
            certainty = Certainty.DECLARED
        elif is_title or (orders_change and listed) or _is_ordered(before, context):
            certainty = Certainty.STATED
        elif context.step and context.work:
            certainty = Certainty.IN_STEP
        else:
            return
        created = context.created or _is_new(before, sentence[position : start + 30])
        yield Mention(path, certainty, created, context.step)


def _orders_change(prose: str) -> bool:
    return bool(words.CREATE.match(prose) or words.CHANGE.match(prose))


def _is_ordered(before: str, context: _Context) -> bool:
    """As in a step's "…, then update `b.py`"."""
    return bool(context.step and context.work and _NEXT_CLAUSE.search(before) and _orders_change(_last_clause(before)))


def _last_clause(before: str) -> str:
    return _NEXT_CLAUSE.split(before)[-1].strip()


def _is_about_behaviour(prose: str) -> bool:
    """As in "Add a guard so that we don't retry", but not "Add tests, and don't touch"."""
    return not words.UNCHANGED.search(_BEHAVIOUR.sub("", prose[:80]))


def _is_only_read(before: str, *, orders_change: bool, after_one: bool) -> bool:
    """Whether the words before a path make it a source or an example. `after_one` if the path before it was one."""
    clause = _last_clause(before)
    near = clause.lower().split()[-3:] or before.lower().split()[-3:]
    last, changes = near[-1] if near else "", _orders_change(clause)
    if last == "from":
        verbs = words.TAKES_OUT.match(clause) or words.TAKES_OUT.match(_INTRODUCTION.sub("", before).strip())
        return not verbs or bool(words.EXAMPLE.search(clause) or words.BRINGS_IN.match(clause))
    if last in ("to", "into") and not words.EXAMPLE.search(" ".join(near)):
        return after_one and not (changes or len(clause.split()) < 4)
    # In "Add a health check in `a.py`", "check" is the thing that is added.
    if last in ("in", "inside") and (changes or (orders_change and clause == before.strip())):
        return bool(words.EXAMPLE.search(clause if after_one else " ".join(clause.split()[-4:])))
    return bool(words.LOOKED_AT.search(" ".join(near))) or (after_one and not changes)


def _is_new(before: str, rest: str) -> bool:
    """Whether "Create" comes just before the path, or "(new)" just after it."""
    note = re.match(r"\S+ ?[(（\[—–-] ?([^\W\d]+(?: file)?)\s*(?:[)）\],:]|$)", rest)
    leads = [word for word in before.split()[-4:] if word.lower() not in ("a", "the", "file", "test")]
    return bool((leads and words.CREATE.search(leads[-1])) or (note and words.CREATE.match(note[1])))


def _in_table(table: Node, context: _Context, steps: set[Node]) -> Iterator[Mention]:
    columns = {index for index, name in enumerate(table.cells) if words.FILES.search(name)}
    for row in table.children:
        step = row if row in steps else context.step
        notes = [_CODE.sub("", cell)[:25].strip(" (") for cell in row.cells]
        if (context.only_read and row not in steps) or any(map(words.UNCHANGED.match, notes)):
            continue
        created = context.created or any(words.CREATE.fullmatch(note.strip(")")) for note in notes)
        for index, cell in enumerate(row.cells):
            declared = index in columns or (context.lists_files and not columns and index < 2)
            if declared or (step and index < 2):
                certainty = Certainty.DECLARED if declared else Certainty.IN_STEP
                yield from (Mention(path, certainty, created, step) for _, path in find_paths(cell))


def _in_tree(code: Node, context: _Context) -> Iterator[Mention]:
    for path, note in [] if context.only_read else drawn_files(code.text):
        if not words.UNCHANGED.search(note):
            is_new = bool(words.CREATE.search(note))
            certainty = Certainty.MARKED if is_new or words.CHANGED.search(note) else Certainty.DRAWN
            yield Mention(path, certainty, context.created or is_new, context.step)


def _in_first_comment(code: Node, context: _Context) -> Iterator[Mention]:
    """A step's code often starts with `// src/limits.ts`."""
    found = _FIRST_COMMENT.match(code.text)
    if found and context.step and context.work and not context.only_read and (path := as_path(found[1])):
        yield Mention(path, Certainty.IN_STEP, context.created, context.step)
