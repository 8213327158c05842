"""Text as the index holds it, and the terms in what a person types."""

import re
import unicodedata

from workplans.support.text import storable

_MOST_TERMS = 12
_TRIGRAM = 3
_SHORT_WORD = re.compile(r"(?<![^\W_])[^\W_]{1,2}(?![^\W_])")
# In Chinese, Japanese and Korean, any one or two characters of a run may be a word.
_UNSPACED_SCRIPT = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]+")
_ACCENT = re.compile("[\u0300-\u036f]")  # not the marks of Indic scripts or of kana, which make other letters
_QUOTES = '"“”„«»「」『』'
_PHRASE_OR_WORD = re.compile(f"[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]|([^\\s,;、،{_QUOTES}]+)")
_PUNCTUATION = " ,;:!?¿¡'()[]{}<>、。،؟"


def folded(text: str) -> str:
    """One spelling for every letter case. Turkish has two kinds of i, and both count as the plain one."""
    lower = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", storable(text)).casefold())
    return lower.replace("i\u0307", "i").replace("\u0131", "i")


def as_read(text: str) -> str:
    """Without accents, or Markdown's emphasis and line breaks, so that a phrase from a page matches its source."""
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", folded(text))))
    return " ".join(plain.replace("`", "").replace("*", "").replace("\u2019", "'").split())


def terms(typed: str) -> list[str]:
    """Each word or quoted phrase, without the punctuation around it."""
    parts = (phrase or word for phrase, word in _PHRASE_OR_WORD.findall(as_read(typed)))
    bare = [part.lstrip(_PUNCTUATION).rstrip(_PUNCTUATION + ".") for part in parts]
    found = [term for term in bare if not all(unicodedata.category(each)[0] == "P" for each in term)]
    return (found or folded(typed).split())[:_MOST_TERMS]


def findable(term: str) -> str:
    """The index needs three characters, so a shorter term is looked for as a whole word, between spaces."""
    return term if len(term) >= _TRIGRAM else f" {term} "


def with_short_words(text: str) -> str:
    """Followed by its short words, each between spaces. Two spaces part them, so that no phrase matches there."""
    short = _SHORT_WORD.findall(text)
    for run in _UNSPACED_SCRIPT.findall(text):
        short += [*run, *map(str.__add__, run, run[1:])]
    return f" {text}  {'  '.join(dict.fromkeys(short))} "
