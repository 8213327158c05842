"""A patch as HTML, a part at a time. A template's loop would be too slow for thousands of lines.

The same markup is shown unified or side by side: the stylesheet hides each `twin` and `filler` in the first case.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from zlib import crc32

from django.utils.safestring import SafeString

from workplans.markdown.escaping import reveal
from workplans.markdown.highlight import Run, colours, language_of
from workplans.support import patches
from workplans.support.matching import in_order, match_alike
from workplans.web.diff.text import passages

PART_LINES = 300
_PARTS_UNASKED = 4
LONGEST_LINE = 1000  # The rest of a line is shown on request.
_MOST_CHANGED = 0.7  # If more of a line than this has changed, marking its words would only add noise.

_LOOKS = {" ": "same", "+": "added", "-": "removed"}
_FILLER = '<div class="filler {}"></div>'


@dataclass(slots=True)
class Line:
    sign: str
    """As in a patch: a space, + or -. The start of a hunk is @, and its text is the heading."""
    old: int
    new: int
    text: str
    skipped: int = 0
    """Of a hunk: how many unchanged lines come before it."""
    ends_bare: bool = False
    """No newline follows it."""
    runs: list[Run] = field(default_factory=list)


@dataclass
class Part:
    path: str
    number: int
    lines: list[Line]
    lines_after: int
    whole_lines: bool = False

    @classmethod
    def of(cls, path: str, patch: str, number: int, whole_lines: bool = False) -> "Part":
        read = list(islice(_parts(patch), number + 1))
        lines = read[number] if number < len(read) else []
        rows = sum(1 + line.ends_bare for part in read for line in part)
        return cls(path, number, lines, patch.count("\n") - rows if lines else 0, whole_lines)

    @property
    def likely_next_lines(self) -> int:
        return min(self.lines_after, PART_LINES)

    @property
    def next_is_asked_for(self) -> bool:
        """Scrolling loads only so much of one file, or the files below it could never be reached."""
        return (self.number + 1) % _PARTS_UNASKED == 0

    @property
    def has_many_digits(self) -> bool:
        return any(max(line.old, line.new) > 9999 for line in self.lines[-1:])

    @property
    def html(self) -> SafeString:
        # A file whose lines all end in CRLF is ordinary. Where only some do, the CR is shown.
        code = [line for line in self.lines if line.sign != "@" and not line.ends_bare]
        is_crlf = all(line.text.endswith("\r") for line in code)
        writer = _Writer(None if self.whole_lines else LONGEST_LINE, "\r" if is_crlf else "")
        return SafeString("".join(writer.blocks(self.lines)))


def file_id(path: str) -> str:
    return f"file-{hashlib.sha256(path.encode()).hexdigest()[:12]}"


def fingerprint(text: str) -> str:
    """By this the browser finds a comment's line again after lines above it have come or gone."""
    return f"{crc32(text.strip()[:200].strip().encode(errors='replace')):x}"


def colour(parts: Sequence[Part]) -> None:
    """Each side of each hunk is read as one text, so that strings and comments of several lines come out right."""
    sides = [(language_of(part.path), side) for part in parts for side in _sides(part.lines)]
    # Pygments would drop or rewrite these two characters, and the lengths would no longer match.
    texts = ["\n".join(line.text[:LONGEST_LINE] for line in side) for _, side in sides]
    blocks = [(language, re.sub("[\r\ufeff]", " ", text)) for (language, _), text in zip(sides, texts, strict=True)]
    for (_, side), runs in zip(sides, colours(blocks), strict=True):
        classes = [name for name, length in runs for _ in range(length)]
        start = 0
        for line in side:
            end = start + min(len(line.text), LONGEST_LINE)
            line.runs = [(name, len(list(run))) for name, run in groupby(classes[start:end])]
            start = end + 1


def _parts(patch: str) -> Iterator[list[Line]]:
    """If it can, a part ends where no edit is cut in two."""
    part: list[Line] = []
    next_line = 1
    for sign, old, new, text in patches.rows(patch):
        if sign == "\\":
            for last in part[-1:]:
                last.ends_bare = True
            continue
        if len(part) >= PART_LINES * (1 if sign in " @" else 2):
            yield part
            part = []
        part.append(Line(sign, old, new, text, skipped=new - next_line))
        next_line = new + (sign in " +")
    yield part


def _sides(lines: list[Line]) -> Iterator[list[Line]]:
    for is_heading, group in groupby(lines, key=lambda line: line.sign == "@"):
        hunk = [] if is_heading else list(group)
        if any(line.sign == "-" for line in hunk):
            yield [line for line in hunk if line.sign != "+"]
        if after := [line for line in hunk if line.sign != "-"]:
            yield after


@dataclass
class _Writer:
    longest: int | None
    line_end: str

    def blocks(self, lines: list[Line]) -> Iterator[str]:
        for is_edit, group in groupby(lines, key=lambda line: line.sign in "+-"):
            if is_edit:
                yield f'<div class="edit">{"".join(self._edit(list(group)))}</div>'
            else:
                yield from (_heading(line) if line.sign == "@" else self._line(line) for line in group)

    def _edit(self, lines: list[Line]) -> Iterator[str]:
        """The removed lines, then the added ones. Fillers bring each line level with the one that it became."""
        old, new = ([line for line in lines if line.sign == sign] for sign in "-+")
        left: list[str] = []
        right: list[str] = []
        i = j = 0
        for next_i, next_j in [*_pairs(old, new), (len(old), len(new))]:
            left += map(self._line, old[i:next_i])
            right += map(self._line, new[j:next_j])
            left += [_FILLER.format("left")] * (len(right) - len(left))
            right += [_FILLER.format("right")] * (len(left) - len(right))
            if next_i < len(old):
                lost, gained = _changed_words(self._shown(old[next_i]), self._shown(new[next_j]))
                left.append(self._line(old[next_i], lost))
                right.append(self._line(new[next_j], gained))
            i, j = next_i + 1, next_j + 1
        yield from left + right

    def _line(self, line: Line, marks: Sequence[range] = ()) -> str:
        shown = self._shown(line)
        code = "".join(_code(shown, line.runs, marks, "del" if line.sign == "-" else "ins"))
        if self.longest and len(line.text) > self.longest + 1:
            more = f"{len(line.text) - self.longest:,}"
            code += f'<button type="button" class="aside" data-whole-lines>Show {more} more characters</button>'
        if line.ends_bare:
            code += '<span class="aside">No newline at the end</span>'
        old, new = "" if line.sign == "+" else line.old, "" if line.sign == "-" else line.new
        twin = f'<span class="twin" aria-hidden="true"><i>{old}</i><code>{code}</code></span>' if old and new else ""
        return (
            f'<div class="ln {_LOOKS[line.sign]}" data-line="{new or old}" data-print="{fingerprint(line.text)}">{twin}'
            f'<button type="button" class="gutter" tabindex="-1"><i>{old}</i> <i>{new}</i> <b>{line.sign}</b></button>'
            f"<code>{code}</code></div>"
        )

    def _shown(self, line: Line) -> str:
        text = line.text.removesuffix(self.line_end)
        return text[: self.longest] if self.longest and len(line.text) > self.longest + 1 else text


def _heading(hunk: Line) -> str:
    if hunk.skipped <= 0:
        return ""
    count = f"{hunk.skipped:,} unchanged line{'s' if hunk.skipped > 1 else ''}"
    return f'<div class="hunk"><span>{count}</span> <code>{reveal(hunk.text[:200])}</code></div>'


def _pairs(old: list[Line], new: list[Line]) -> list[tuple[int, int]]:
    if len(old) == len(new) == 1:
        return [(0, 0)]
    found: dict[int, int] = {}
    if old and new:
        match_alike([line.text for line in old], [line.text for line in new], found)
    return in_order(sorted(found.items()))


def _changed_words(before: str, after: str) -> tuple[list[range], list[range]]:
    lost: list[range] = []
    gained: list[range] = []
    i = j = 0
    for old, new in passages(before, after):
        if old != new:
            lost.append(range(i, i + len(old)))
            gained.append(range(j, j + len(new)))
        i, j = i + len(old), j + len(new)
    changed = sum(map(len, lost + gained))
    is_rewritten = changed > _MOST_CHANGED * (len(before) + len(after))
    return ([], []) if is_rewritten else (lost, gained)


def _code(text: str, runs: Iterable[Run], marks: Sequence[range], tag: str) -> Iterator[str]:
    """The text in its colours, with each of `marks` inside that tag."""
    if not runs and not marks:
        yield reveal(text)
        return
    tags: dict[int, str] = defaultdict(str)
    for mark in filter(None, marks):
        tags[mark.start] += f"<{tag}>"
        tags[mark.stop] += f"</{tag}>"
    classes, start = {}, 0
    for name, length in runs:
        classes[start] = name
        start += length
    classes[start] = name = ""
    cuts = sorted({0, len(text), *tags, *(cut for cut in classes if cut < len(text))})
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        name = classes.get(start, name)
        html = reveal(text[start:end])
        yield tags.get(start, "") + (f'<span class="{name}">{html}</span>' if name and html else html)
