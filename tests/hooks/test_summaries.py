import pytest

from tidepool.hooks.reporting import says_passed


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("....\n12 passed, 1 xfailed in 0.31s\n", True),
        ("\x1b[32m12 passed\x1b[0m in 0.31s", True),
        ("Ran 3 tests in 0.001s\n\nOK\n", True),
        ("test result: ok. 4 passed; 0 failed; 0 ignored", True),
        ("ok  \texample.com/api\t0.01s\n", True),
        ("All checks passed!\n", True),
        ("1 failed, 11 passed in 0.31s", False),
        ("\x1b[31m1 error\x1b[0m, 11 passed", False),
        ("FAIL Required test coverage of 90% not reached.\n12 passed in 1s", False),
        ("  3 passing (9ms)\n  1 failing\n", False),
        ("FAILED (failures=1)", False),
        ("!!!! KeyboardInterrupt !!!!\n3 passed in 9s", None),
        ("12 passed in 1s\nmake: *** [Makefile:4: lint] Error 1", None),
        ("12 passed in 1s\nnpm error Lifecycle script `test` failed", None),
        ("no tests ran in 0.01s", None),
        ("sh: 1: pytest: not found", None),
        ("", None),
    ],
)
def test_only_a_plain_summary_is_believed(output, expected):
    assert says_passed(output) is expected
