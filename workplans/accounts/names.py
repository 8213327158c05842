"""What agents, projects, tokens and destinations may be called, and when two people's names are the same."""

import re
import unicodedata

from workplans.support.errors import Invalid
from workplans.support.text import storable

# No leading hyphen, which a command would take for an option.
_SLUG = re.compile(r"\w[\w-]{0,63}", re.ASCII)
LABEL_CHARACTERS = 100


def check_slug(name: str, field: str) -> None:
    if not _SLUG.fullmatch(name):
        raise Invalid.at({field: "Use 1 to 64 of a-z, A-Z, 0-9, _ and -, and don't start with a hyphen."})


def caseless(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def label(text: str) -> str:
    text = storable(text).strip()
    if len(text) > LABEL_CHARACTERS:
        raise Invalid.at({"label": f"Is longer than the limit of {LABEL_CHARACTERS} characters."})
    return text
