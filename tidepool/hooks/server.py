"""Asking the server."""

from __future__ import annotations

from tidepool.hooks.deadline import within
from tidepool.protocol import quick_json
from tidepool.protocol.failures import Outage, Refused, read_answer
from tidepool.protocol.wire import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LARGEST_ANSWER = 16 * 1024 * 1024


class TokenRefused(Refused):
    pass


def post(url: str, token: str, endpoint: str, body: dict[str, Any], seconds: float) -> dict[str, Any]:
    """Raises `Refused` only if the request or the token is at fault. Any other failure is an `Outage`."""
    if not (token.isascii() and token.isprintable()):
        raise TokenRefused(401, "It holds characters that no token has.")
    try:
        status, content = within(seconds, lambda: _exchange(url, token, endpoint, body, seconds))
        answer = read_answer(url, status, content)
    except (OSError, ValueError) as error:
        raise Outage(str(error)) from error
    except Refused as refusal:
        if refusal.status in (400, 409, 413):
            raise
        message = str(refusal)
        raise (TokenRefused(refusal.status, message) if refusal.status in (401, 403) else Outage(message)) from None
    if status == 401:
        raise TokenRefused(status, "")
    if not answer:
        raise Outage(f"its answer, with status {status}, is not Tidepool's")
    return answer


def _exchange(url: str, token: str, endpoint: str, body: dict[str, Any], seconds: float) -> tuple[int, bytes]:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json", "Connection": "close"}
    connection = Connection(url, seconds, LARGEST_ANSWER)
    try:
        return connection.exchange("POST", f"/api/v1/{endpoint}", headers, quick_json.dumps(body).encode(), seconds)
    finally:
        connection.close()
