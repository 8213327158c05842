"""Signs in a diff that tests were deleted, switched off or made to prove nothing. It reads names and lines only."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from workplans.delivery import diff
from workplans.support import patches

_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|e2e|testing)/"
    r"|(?:^|/)(?:test_[^/]*|tests?|conftest)\.\w+$"
    r"|[._-](?:tests?|spec|cy)\.\w+$"
    r"|[a-z0-9](?:Tests?|Spec|IT)\.\w+$"
)
_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kts?|scala|cs|fs|php|swift|exs?|dart|c|cc|cpp|sh|bats|lua)$")
_LONGEST_LINE = 500

_QUOTED = r"""["'`](?P<title>.+?)["'`]\s*(?:[,)]|do\b|$)"""
_DEFINITIONS = [
    re.compile(pattern)
    for pattern in (
        r"(?:async )?def (?P<title>test\w*)",  # Python, Ruby
        r"func (?:\([^)]*\) )?(?P<title>(?:Test|test|Fuzz)\w*)\(",  # Go, Swift
        r"(?:public )?function (?P<title>test\w*)\(",  # PHP
        rf"[xf]?(?:it|test|specify|testWidgets)(?:\.\w+)*[ (]\s*{_QUOTED}",  # JavaScript, RSpec, Elixir, Dart
        r"TEST(?:_[FP]|_CASE)?\((?P<title>[^)]+)\)",  # GoogleTest, Catch2
    )
]
# In Java, Kotlin, C# and Rust a line above the function says that it is a test.
_ANNOTATION = re.compile(r"@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b|#\[(?:\w+::)?test\b")
_FUNCTION = re.compile(r"(?![@#\[])[^(]*?(?P<title>\w+|`[^`]+`)\s*\(")
_SKIP = re.compile(
    r"\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|\.skipTest\(|\braise (?:\w+\.)?SkipTest\b"
    r"|^@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b"
    r"|^(?:it|test|describe|context|suite)(?:\.\w+)*\.(?:skip|skipIf|only|todo|fixme|failing|fails?)\b"
    r"""|^[xf](?:it|describe|context)\s*[("']|^xtest\(|\bthis\.skip\(|^(?:skip|pending)(?:$|[ (]["':])"""
    r"""|[,{]\s*skip: (?:true|["'])|\b[tb]\.Skip(?:f|Now)?\(|^#\[ignore\b|^@(?:Disabled\w*|Ignore)\b"""
    r"|^\[Ignore\b|^\[(?:Fact|Theory)\(Skip\b|\bmarkTest(?:Skipped|Incomplete)\(|\bXCTSkip|^@(?:module)?tag :skip\b"
    r"|\bGTEST_SKIP\(|^TEST\w*\(.*\bDISABLED_"
)
_ALWAYS_TRUE = re.compile(
    r"^(?:[\w.$>-]+[.>])?(?:assert(?:_?true|\.ok|\.(?:is)?true|!)?|XCTAssert(?:True)?|(?:EXPECT|ASSERT)_TRUE)"
    r"[ (]\s*(?:t, )?(?:true|1|1 ===? 1)\s*(?:[,);#]|$)"
    r"|^expect\((true|1)\)\.to(?:Be|Equal|\.be|\.equal| be| eq)?[(. ](?:\1)\b|^expect\(true\)\.toBeTruthy\(",
    re.IGNORECASE,
)
# Each match of the two above has one of these, and looking for them first is many times faster.
_WORTH_A_LOOK = re.compile(r"skip|fail|only|todo|fixme|pending|ignore|disabled|incomplete|true|[ (]1|^[xf]")
_COMMENT = re.compile(r"//|#(?!\[)|/?\*")

Kind = Literal["deleted_file", "deleted", "skipped", "always_true"]
_LABELS = {
    "deleted_file": "Test file deleted",
    "deleted": "Test deleted",
    "skipped": "Test skipped",
    "always_true": "Asserts nothing",
}


@dataclass(frozen=True)
class Weakening:
    kind: Kind
    path: str
    text: str = ""
    """The deleted test's name, or the line that was added."""
    line: int = 0
    """In the old file for a deleted test, and otherwise in the new one."""

    @property
    def label(self) -> str:
        return "Other tests skipped" if re.search(r"\.only\b|^f(?:it|describe)", self.text) else _LABELS[self.kind]


def among(files: Iterable[diff.File]) -> list[Weakening]:
    """A test that moved from one file to another is not reported."""
    # Rust keeps its unit tests beside the code.
    files = [file for file in files if is_test_file(file.path) or file.path.endswith(".rs")]
    diff.load(files)
    read = [(file, _read(file.path, file.patch or "")) for file in files]
    arrived = Counter(name for _, (_, new_tests) in read for name in new_tests)
    found = []
    for file, (weakenings, _) in read:
        left = []
        for weakening in weakenings:
            if weakening.kind == "deleted" and arrived[weakening.text]:
                arrived[weakening.text] -= 1
            else:
                left.append(weakening)
        has_moved = weakenings and not left
        is_gone = file.status == "deleted" and is_test_file(file.path) and not has_moved
        found += [Weakening("deleted_file", file.path)] if is_gone else left
    return found


def is_test_file(path: str) -> bool:
    return bool(_CODE.search(path) and _TEST_PATH.search(path)) and not path.endswith("__init__.py")


def _read(path: str, patch: str) -> tuple[list[Weakening], list[str]]:
    """What one patch weakens, and the names of its new tests. A line that only moved within it is neither."""
    lines = [
        (sign, new if sign == "+" else old, text[:_LONGEST_LINE].strip())
        for sign, old, new, text in patches.rows(patch)
    ]
    kept = Counter(name for name, _ in _tests(lines, "+"))
    found = []
    for name, number in _tests(lines, "-"):
        kept[name] -= 1
        if kept[name] < 0:
            found.append(Weakening("deleted", path, name, number))
    removed = Counter(text for sign, _, text in lines if sign == "-")
    for sign, number, text in lines:
        if sign == "+" and not _COMMENT.match(text):
            removed[text] -= 1
            if removed[text] >= 0 or not _WORTH_A_LOOK.search(text.lower()):
                continue
            if _SKIP.search(text):
                found.append(Weakening("skipped", path, text, number))
            elif _ALWAYS_TRUE.search(text):
                found.append(Weakening("always_true", path, text, number))
    return found, list(kept.elements())


def _tests(lines: list[tuple[str, int, str]], side: str) -> Iterator[tuple[str, int]]:
    """The name and line of each test that is defined on one side of a patch."""
    is_announced = False
    for sign, number, text in lines:
        if sign not in (side, " "):
            continue
        is_announced = is_announced or bool(_ANNOTATION.match(text))
        patterns = [_FUNCTION] if is_announced else _DEFINITIONS
        if defined := next(filter(None, (pattern.match(text) for pattern in patterns)), None):
            is_announced = False
            yield defined["title"], number
