import os

import pytest


def need(found, what):
    """Return `found`. Without it the test is skipped, except in CI, where it fails."""
    if found:
        return found
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}.")
    return pytest.skip(f"needs {what}")
