"""Which characters would hide from a reader, and their visible form. Standard library only."""

import re
from collections.abc import Callable
from functools import lru_cache

# Controls other than tab and line feed, line separators, and Unicode's default-ignorable code points.
_INVISIBLE = (
    "\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
RIGHT_TO_LEFT = "\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
# Arabic to Sinhala, then Tibetan and Myanmar, Khmer, Mongolian and the Arabic presentation forms.
_JOINING = "\u0600-\u061b\u061d-\u0dff\u0f00-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18aa\ufb50-\ufdff\ufe70-\ufefc"
_EMOJI = "©®‼⁉™ℹ\u2190-\u2bff〰〽㊗㊙\U0001f000-\U0001faff"
_IDEOGRAPHS = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_TAG_OFFSET = 0xE0000
_FLAGS = "|".join(
    "".join(chr(_TAG_OFFSET + ord(letter)) for letter in region + "\x7f") for region in ("gbeng", "gbsct", "gbwls")
)

# Ordinary uses of one invisible character. Each needs a visible neighbour, so a run of them is still shown.
_ORDINARY = "|".join(
    [
        "\r(?=\n)",
        f"(?<=[{_JOINING}])[\u200c\u200d]",
        f"(?<=[^{_INVISIBLE}])[\u200c\u200d](?=[{_JOINING}])",
        f"(?<=[{_EMOJI}])\ufe0f?\u200d(?=[{_EMOJI}])",
        f"(?<=[{_EMOJI}])[\ufe0e\ufe0f]",
        "(?<=[0-9#*])\ufe0f(?=\u20e3)",
        f"(?<=\U0001f3f4)(?:{_FLAGS})",
        f"(?<=[{_IDEOGRAPHS}])[\ufe00-\ufe02\U000e0100-\U000e011f]",
        "(?<=[\u1820-\u18aa])[\u180b-\u180f]",
        f"(?:(?<=[{RIGHT_TO_LEFT}])|(?<=[{RIGHT_TO_LEFT}][ .,:;!?)]))[\u200e\u200f\u061c]",
        f"(?<![{_INVISIBLE}])[\u200e\u200f\u061c](?= ?[{RIGHT_TO_LEFT}])",
    ]
)
_ANY_INVISIBLE = re.compile(f"[{_INVISIBLE}]")
_RUNS = re.compile(f"(?=[{_INVISIBLE}])(?:{_ORDINARY}|(?P<hidden>[{_INVISIBLE}]{{1,1000}}))")
_NOT_TAGS = re.compile("[^\U000e0020-\U000e007e]+")
_UNTAG = {_TAG_OFFSET + code: code for code in range(0x20, 0x7F)}


def visible(text: str) -> str:
    """Plain text that is safe for a terminal: each run of hidden characters becomes `<U+202E>`."""
    return replace_hidden(text, "<{}>".format)


def replace_hidden(text: str, mark: Callable[[str], str]) -> str:
    """Replace each run of hidden characters with `mark(label)`."""
    if not _ANY_INVISIBLE.search(text):
        return text
    return _RUNS.sub(lambda run: mark(_label(run[0])) if run["hidden"] else run[0], text)


@lru_cache(maxsize=64)
def _label(run: str) -> str:
    """The code points, then the message if they are tag characters, which mirror ASCII."""
    points = run.translate({ord(character): f"U+{ord(character):04X} " for character in set(run)})
    spelled = _NOT_TAGS.sub("", run).translate(_UNTAG)
    return f"{points}“{spelled}”" if spelled else points.rstrip()
