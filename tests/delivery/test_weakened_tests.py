import pytest

from tests.support.patches import changed
from workplans.delivery import diff, findings, report, weakened_tests
from workplans.models import Plan

TEST = "def test_a():\n    assert f()\n"


@pytest.fixture
def kinds(agent, reviewer):
    key = agent.submit()
    reviewer.decide(key, "approve").ok()

    def found(files):
        changed(agent, files)
        return [weakening.kind for weakening in weakened_tests.among(diff.of(Plan.objects.get(key=key)).files)]

    return found


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("tests/test_a.py", TEST, None, ["deleted_file"]),
        ("tests/test_a.py", TEST, "x = 1\n", ["deleted"]),
        ("tests/test_a.py", TEST, TEST.replace("a()", "a(db)"), []),
        ("tests/test_a.py", TEST, f"@pytest.mark.xfail\n{TEST}", ["skipped"]),
        ("tests/test_a.py", TEST, f"# @pytest.mark.skip\n{TEST}", []),
        ("tests/test_a.py", TEST, TEST.replace("f()", "True"), ["always_true"]),
        ("tests/test_a.py", TEST, TEST.replace("f()", "1 == f()"), []),
        ("app/views.py", "", "assert True\n", []),
        ("a.test.ts", "it('works', f)\n", "it.only('works', f)\n", ["skipped"]),
        ("a.spec.js", "test('works', f)\n", "expect(true).toBe(true)\n", ["deleted", "always_true"]),
        ("a_test.go", "func TestA(t *testing.T) {\n", 't.Skip("later")\n', ["deleted", "skipped"]),
        ("src/lib.rs", "#[test]\nfn adds() {}\n", "#[test]\n#[ignore]\nfn adds() {}\n", ["skipped"]),
        ("CartTest.java", "@Test\nvoid adds() {}\n", "@Disabled\n", ["deleted", "skipped"]),
        ("spec/a_spec.rb", 'it "adds" do\n', 'xit "adds" do\n', ["skipped"]),
        ("CartTests.cs", "[Fact]\nvoid Adds()\n", '[Fact(Skip = "no")]\nvoid Adds()\n', ["skipped"]),
    ],
)
def test_what_is_pointed_out(kinds, path, before, after, expected):
    assert kinds({path: (before, after)}) == expected


def test_the_report_has_it_too(kinds):
    kinds({"tests/test_a.py": (TEST, "x = 1\n")})
    assert "tests/test_a.py lost test_a." in [finding.text for finding in findings.of(report.of(Plan.objects.get()))]


def test_a_test_that_moved_to_another_file_is_not(kinds):
    assert kinds({"tests/test_a.py": (TEST, None), "tests/test_b.py": (None, TEST)}) == []
