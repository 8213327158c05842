import pytest
from hypothesis import given
from hypothesis import strategies as st

from workplans.support.paths import Workspace, normalised


@pytest.mark.parametrize(
    ("pattern", "path", "covered"),
    [
        ("src", "src/a/b.py", True),
        ("src/", "src2/a.py", False),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src/a/b.py", False),
        ("src/*", "src/a/b.py", True),
        ("src/**/*.py", "src/a.py", True),
        ("src/**/*.py", "src/a/b/c.py", True),
        ("*.md", "docs/a.md", True),
        ("*.{js,css}", "a.css", True),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("app/[id].tsx", "app/i.tsx", False),
        ("src\\a.py", "src/a.py", True),
        ("disen\u0303o.md", "diseño.md", True),
        ("/work/app/a.py", "a.py", True),
        ("../lib/", "/work/lib/a.py", True),
        (".", "a.py", True),
        (".", "../a.py", False),
        ("**", "/work/app2/a.py", False),
        ("/etc/*", "/etc/hosts", True),
    ],
)
def test_what_a_pattern_covers(pattern, path, covered):
    workspace = Workspace("/work/app/")
    assert workspace.patterns([normalised(pattern)]).covers(workspace.locate(path)) is covered


def test_windows_paths():
    assert Workspace("c:\\work\\app\\src", "C:\\work\\app").locate("..\\docs\\a.md") == "docs/a.md"


def test_a_hard_glob_is_matched_without_backtracking():
    patterns = Workspace().patterns(["**/a/" * 400 + "b", "*a" * 1000 + "b", "{a,b}" * 500])
    assert not patterns.covers("a/" * 500 + "a" * 2000)


names = st.text("ab./\\*?[]{},~: ", max_size=20)


@given(pattern=names, path=names, cwd=names, root=names)
def test_any_text_is_a_path(pattern, path, cwd, root):
    workspace = Workspace(cwd, root)
    assert workspace.patterns([normalised(pattern)]).covers(workspace.locate(path)) in (True, False)
    assert Workspace("/app").patterns([normalised(path)]).covers(Workspace("/app").locate(path))


@given(st.lists(st.sampled_from(["..", ".", "src", "app", "a"]), max_size=8))
def test_dots_never_escape_a_folder_unnoticed(parts):
    at = ["app"]
    for part in parts:
        at = at[:-1] if part == ".." else at if part == "." else [*at, part]
    workspace = Workspace("/app")
    assert workspace.patterns(["src"]).covers(workspace.locate("/".join(parts))) is (at[:2] == ["app", "src"])
