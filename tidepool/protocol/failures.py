"""How a request to the server can fail, and reading its answer. The hook and the commands share both."""

from __future__ import annotations

from tidepool.protocol import quick_json
from tidepool.protocol.limits import BODY_SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TRY_LATER = (429, 503)


class ClientError(Exception):
    """Its message is for the user."""

    is_transient = False  # the same request may succeed later


class Outage(ClientError):
    """No usable answer from Tidepool."""

    is_transient = True


class Refused(ClientError):
    """The server is there, and will not take this request. `answer` is in the form of the API's errors."""

    def __init__(self, status: int, message: str, answer: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.answer = answer or {"error": {"code": "invalid", "message": message}}
        self.code: str = self.answer["error"]["code"]
        self.is_transient = status in _TRY_LATER


def read_answer(url: str, status: int, content: bytes) -> dict[str, Any] | None:
    """A successful answer, or None if the answer is not Tidepool's. An error is raised as `Refused`."""
    try:
        answer = quick_json.loads(content)
    except (ValueError, RecursionError):
        answer = None
    match answer:
        case {"error": {"code": str(), "message": str(message)}}:
            raise Refused(status, message, answer)
        case dict() if status == 200:
            return answer
    if status == 413:
        raise Refused(status, f"A proxy at {url} refused a request this large. Raise its limit to {BODY_SIZE}.")
    return None
