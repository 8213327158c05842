"""What changed in a text, word by word, as safe HTML."""

import re
from collections.abc import Iterator

from django.utils.safestring import SafeString

from workplans.markdown.hidden import reveal
from workplans.web.diff.align import align

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # In Chinese and Japanese each character counts as a word.
# Defined by what ends a word, so that vowel signs, joiners and emoji sequences stay whole.
_WORD = f"[^\\s!-/:-@\\[-^`{{-~،؛؟۔、。，{_UNSPACED}]+"
WORDS = re.compile(f"{_WORD}|[{_UNSPACED}]")
_TOKENS = re.compile(f"{_WORD}|\\s+|.")
# Longer texts are compared in pieces that end at a sentence or a line.
MAX_BY_WORD = 200_000
_PHRASES = re.compile(r".{1,40}[^.\n]{0,2000}+[.\n]?", re.DOTALL)


def word_diff(before: str, after: str) -> SafeString:
    """Both texts in one, with <del> and <ins>. Line breaks stay newlines: show it with `pre-wrap`."""
    if before == after:
        return reveal(after)
    return SafeString(
        "".join(
            reveal(new) if old == new else _wrap("del", old) + _wrap("ins", new)
            for old, new in _passages(before, after)
        )
    )


def _passages(before: str, after: str) -> Iterator[tuple[str, str]]:
    """The texts cut into (old, new) pairs. Changes with only a space between them are one change."""
    tokens = _TOKENS if len(before) + len(after) <= MAX_BY_WORD else _PHRASES
    old, new = tokens.findall(before), tokens.findall(after)
    blocks = align(old, new)
    removed: list[str] = []
    added: list[str] = []
    for index, block in enumerate(blocks):
        old_text, new_text = "".join(old[block.old]), "".join(new[block.new])
        if block.same and not (old_text == " " and 0 < index < len(blocks) - 1):
            yield "".join(removed), "".join(added)
            yield old_text, new_text
            removed, added = [], []
        else:
            removed.append(old_text)
            added.append(new_text)
    yield "".join(removed), "".join(added)


def _wrap(tag: str, text: str) -> str:
    return f"<{tag}>{reveal(text)}</{tag}>" if text else ""
