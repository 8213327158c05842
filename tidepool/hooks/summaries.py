"""What a test runner's closing lines say, for a run whose exit status is hidden."""

from __future__ import annotations

import re

_TAIL_CHARACTERS = 2000
_COLOUR = r"\x1b\[[\d;]*m"
_FAILED = r"(?m)\b[1-9]\d* (failed|failing|failures?|errors?)\b|\bFAIL(ED)?\b|^# fail [1-9]"
_DOUBTFUL = r"(?i)error|interrupt|traceback|panic|killed|aborted|segmentation|not found"
_PASSED = r"(?m)\b[1-9]\d* (passed|passing)\b|^(OK\b|ok +\t|# fail 0|All checks passed|Success: no issues)"


def says_passed(output: str) -> bool | None:
    """None unless it plainly says one or the other."""
    tail = re.sub(_COLOUR, "", output[-_TAIL_CHARACTERS:])
    if re.search(_FAILED, tail):
        return False
    return True if re.search(_PASSED, tail) and not re.search(_DOUBTFUL, tail) else None
