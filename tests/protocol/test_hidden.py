import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidepool.protocol.hidden import visible


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


@pytest.mark.parametrize(
    "text",
    [
        "plain\ttext\r\nand año",
        "می\u200cخواهم",
        "خوب\u200cصورت",
        "க்\u200cஷ",
        "क्\u200dष",
        "ශ්\u200dරී",
        "שלום!\u200f",
        "👩\u200d👩\u200d👧 👩🏽\u200d💻 🏳\ufe0f\u200d🌈 🏃\u200d♀\ufe0f",
        "⚠\ufe0f ✔\ufe0f 1\ufe0f\u20e3",
        "🏴" + tags("gbsct\x7f"),
        "葛\U000e0100",
    ],
)
def test_ordinary_writing_is_left_alone(text):
    assert visible(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\u202eb", "a<U+202E>b"),
        ("س\u2066س", "س<U+2066>س"),
        ("ad\u200bmin", "ad<U+200B>min"),
        ("ad\u200dmin", "ad<U+200D>min"),
        ("a\u200fb", "a<U+200F>b"),
        ("س\u200c\u200d\u200cس", "س\u200c<U+200D U+200C>س"),
        ("\x1b[2Ja\x9b\x07", "<U+001B>[2Ja<U+009B U+0007>"),
        ("safe\rrm", "safe<U+000D>rm"),
        ("a\ufe0f", "a<U+FE0F>"),
        ("😀\ufe0f\ufe01\U000e0151", "😀\ufe0f<U+FE01 U+E0151>"),
        ("a" + tags("hi"), "a<U+E0068 U+E0069 “hi”>"),
        ("🏴" + tags("rm\x7f"), "🏴<U+E0072 U+E006D U+E007F “rm”>"),
        ("\u3164\xad\ud800", "<U+3164 U+00AD U+D800>"),
    ],
)
def test_what_hides_is_named(text, shown):
    assert visible(text) == shown


@settings(derandomize=True, deadline=None)
@given(st.text("aس😀🏴 \r\n\x1b\u200c\u200d\u200f\u202e\ufe0f\U000e0067"))
def test_no_override_or_escape_survives_in_any_company(text):
    assert not set(visible(text)) & set("\x1b\u202e\U000e0067")


def test_it_needs_only_the_standard_library():
    subprocess.run([sys.executable, "-S", "-I", visible.__code__.co_filename], check=True)
