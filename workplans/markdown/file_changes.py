"""Settles which of the paths that a plan mentions it will create, change or delete."""

from collections import defaultdict
from dataclasses import replace

from workplans.markdown.mentions import Mention, Sign, find_mentions
from workplans.markdown.outline import Node

_IN_MANY_FOLDERS = (".md", ".json", ".toml", ".txt", "file")


def find_files(root: Node, title: Node | None, steps: list[Node]) -> list[Mention]:
    mentions = find_mentions(root, title, steps)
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
        if not matches or _is_whole(mention) or ("/" in mention.path and next(iter(matches)) in named_in_part):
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
