"""Finds the files that a plan says it will create, change or delete, and leaves those it only reads."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from workplans.markdown import vocabulary as words
from workplans.markdown.drawn_trees import drawn_files
from workplans.markdown.outline import Node
from workplans.markdown.paths import find_paths
from workplans.markdown.sections import Role, numbered, role

_FIELD = re.compile(r"([^`:：./]{1,40})[:：]")
_SENTENCE_END = re.compile(r"[.;!?] (?=[A-Z`(])|[。；]|; ")
_CODE = re.compile(r"`[^`]*`|\S*[/.]\w\S*")
_IN_MANY_FOLDERS = (".md", ".json", ".toml", ".txt", "file")
_TEST_FIELD = re.compile(r"tests?", re.IGNORECASE)


class Sign(IntEnum):
    """How plainly the plan says that a path changes."""

    DRAWN = 0  # In a tree that marks nothing as new or changed
    IN_STEP = 1  # Somewhere in a step's text
    MARKED = 2  # In a tree, as new or changed
    STATED = 3  # "Update `a.py`", or in a step's title
    DECLARED = 4  # In a list of files


@dataclass(frozen=True, slots=True)
class Mention:
    path: str
    sign: Sign
    created: bool
    step: Node | None


@dataclass(frozen=True, slots=True)
class _Context:
    step: Node | None = None
    lists_files: bool = False
    only_read: bool = False
    work: bool = False
    created: bool = False


def find_files(root: Node, title: Node | None, steps: list[Node]) -> list[Mention]:
    mentions = list(_mentions(root, _Context(), title, set(steps)))
    # A step that lists its files names others only in passing. So does a plan that lists or marks them.
    declaring = {mention.step for mention in mentions if mention.sign is Sign.DECLARED}
    plain = sum(mention.sign in (Sign.MARKED, Sign.DECLARED) for mention in mentions) > 1
    mentions = _with_full_paths(mentions)
    certain = {mention.path for mention in mentions if mention.sign >= Sign.MARKED}
    return [
        mention
        for mention in mentions
        if mention.path in certain
        or (mention.sign is Sign.IN_STEP and not declaring & {mention.step, None})
        or (mention.sign is Sign.DRAWN and (mention.step or not plain))
    ]


def _mentions(node: Node, context: _Context, title: Node | None, steps: set[Node]) -> Iterator[Mention]:
    if node in steps:
        context = _Context(step=node, work=True)
    elif node is not title and (label := _label(node)):
        context = _under(label, role(node) if node.kind in ("heading", "label") else None, context)
    if node.kind == "code":
        yield from _in_tree(node, context)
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
    changes = bool(words.CREATE.search(label) or words.CHANGE.search(label))
    short = len(label.split()) <= 6
    created = bool(words.CREATE.search(label)) and not words.CHANGE.search(label)
    looked_at = short and not changes and (words.LOOKED_AT.match(label) or words.BACKGROUND.search(label))
    if looked_at or (short and (words.UNCHANGED.search(label) or section is Role.ASIDE) and not changes):
        return replace(context, only_read=True, lists_files=False)
    if words.UNCHANGED.search(label) and words.FILES.search(label):
        return replace(context, only_read=True, lists_files=False)
    only_verb = len(label.split()) <= 2 and (changes or (section is None and _TEST_FIELD.fullmatch(label)))
    if short and (words.FILES.search(label) or (only_verb and section is not Role.WORK)):
        return replace(context, lists_files=True, only_read=context.only_read and not changes, created=created)
    if section in (Role.STEPS, Role.WORK):
        return replace(context, work=True, lists_files=False)
    return replace(context, work=False) if section is Role.CHECKS else context


def _in_text(node: Node, context: _Context) -> Iterator[Mention]:
    heads = node is context.step or (node.kind in ("heading", "label") and context.work)
    text = found.title if (found := numbered(node.text)) and heads else node.text
    for index, sentence in enumerate(_SENTENCE_END.split(text)):
        paths = list(find_paths(sentence, declared=context.lists_files and not index))
        prose = _CODE.sub("", sentence) if paths else ""
        if not paths or words.UNCHANGED.search(prose[:60]):
            continue
        opening = prose.lstrip(" :：-—–([")
        stated = bool(words.CREATE.match(opening) or words.CHANGE.match(opening))
        start = 0
        for position, path in paths:
            before = _CODE.sub("", sentence[start:position])
            listed = not start or len(before) < 8 or before.rstrip().endswith((",", " and"))
            if words.LOOKED_AT.search(" ".join(before.split()[-3:])) and not (
                stated and not start and len(before) < 10
            ):
                break
            if path.endswith("/") and len(before) > 10:
                continue
            if context.lists_files and not index and listed and len(before) < 45:
                sign = Sign.DECLARED
            elif (stated and listed) or (heads and not index):
                sign = Sign.STATED
            elif context.step and context.work:
                sign = Sign.IN_STEP
            else:
                break
            yield Mention(path, sign, context.created or _is_new(before, sentence[position:]), context.step)
            start = position + 1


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
                sign = Sign.DECLARED if declared else Sign.IN_STEP
                yield from (Mention(path, sign, created, step) for _, path in find_paths(cell))


def _in_tree(code: Node, context: _Context) -> Iterator[Mention]:
    entries = [] if context.only_read else drawn_files(code.text)
    for entry in entries:
        if not words.UNCHANGED.search(entry.note):
            sign = Sign.MARKED if entry.marked else Sign.DRAWN
            created = context.created or bool(words.CREATE.search(entry.note))
            yield Mention(entry.path, sign, created, context.step)


def _with_full_paths(mentions: list[Mention]) -> list[Mention]:
    """`values.go` is `pkg/config/values.go` when the plan names one such file. With several, it is dropped."""
    longer: dict[str, set[str]] = defaultdict(set)
    for path in {mention.path for mention in mentions}:
        parts = path.split("/")
        for start in range(max(1, len(parts) - 4), len(parts)):
            longer["/".join(parts[start:])].add(path)
    # Where a drawing and the text disagree about a file's folders, the text is followed.
    written = {mention.path for mention in mentions if mention.sign is not Sign.DRAWN}
    named_in_part = {path for part in written if "/" in part for path in longer.get(part, ())} - written
    kept = []
    for mention in mentions:
        matches = longer.get(mention.path, set())
        if mention.sign is Sign.DRAWN and mention.path in named_in_part:
            continue
        if not matches or _is_whole(mention) or ("/" in mention.path and matches <= named_in_part):
            kept.append(mention)
        elif len(matches) == 1:
            kept.append(replace(mention, path=next(iter(matches))))
        elif mention.sign is Sign.DECLARED:
            kept.append(mention)
    return kept


def _is_whole(mention: Mention) -> bool:
    """A listed `README.md` is the top one, even in a plan that also changes `docs/README.md`."""
    if mention.sign is Sign.DECLARED:
        return mention.path.endswith(_IN_MANY_FOLDERS)
    return mention.sign in (Sign.MARKED, Sign.DRAWN)
