"""Why a request is refused. Every door shows these, and each message says what to do next."""

from typing import Any

from tidepool.protocol import limits


class Refusal(Exception):
    status: int
    code: str

    def __init__(
        self,
        message: str,
        *,
        fields: dict[str, str] | None = None,
        beside: dict[str, Any] | None = None,
        retry_after: int | None = None,
        on_record: bool = False,
    ) -> None:
        """`beside` goes next to `error` in the answer. `on_record` keeps what the attempt wrote."""
        super().__init__(message)
        self.message = message
        self.fields = fields
        self.beside = beside or {}
        self.retry_after = retry_after
        self.on_record = on_record

    def body(self) -> dict[str, Any]:
        fields = {"fields": self.fields} if self.fields else {}
        return {"error": {"code": self.code, "message": self.message, **fields}, **self.beside}

    def headers(self) -> dict[str, str]:
        return {"Retry-After": str(self.retry_after)} if self.retry_after else {}


class Invalid(Refusal):
    status, code = 400, "invalid"

    @classmethod
    def at(cls, fields: dict[str, str]) -> "Invalid":
        problems = " ".join(f"{place}: {problem}" for place, problem in fields.items())
        return cls(f"{problems} Nothing was changed; mend this and try again.", fields=fields)


class Unauthenticated(Refusal):
    status, code = 401, "unauthenticated"

    def headers(self) -> dict[str, str]:
        return {"WWW-Authenticate": "Bearer"}


class PersonRequired(Refusal):
    status, code = 403, "person_required"


class AgentRequired(Refusal):
    status, code = 403, "agent_required"


class Forbidden(Refusal):
    status, code = 403, "forbidden"


class NotFound(Refusal):
    status, code = 404, "not_found"


class WrongMethod(Refusal):
    status, code = 405, "invalid"


class WrongState(Refusal):
    status, code = 409, "wrong_state"


class StaleRevision(Refusal):
    status, code = 409, "stale_revision"


class StaleDigest(StaleRevision):
    code = "stale_digest"


class StaleList(Refusal):
    status, code = 409, "stale_list"


class Unresolved(Refusal):
    status, code = 409, "unresolved"

    def __init__(self, paths: list[str]) -> None:
        super().__init__("Ask again, with each path of `resolve` in `links`.", beside={"resolve": paths})


class TooLarge(Refusal):
    status, code = 413, "too_large"

    def __init__(self) -> None:
        super().__init__(f"The body is past the limit of {limits.BODY_SIZE} ({limits.BODY_BYTES} bytes). Send less.")


class RateLimited(Refusal):
    status, code = 429, "rate_limited"


class Unavailable(Refusal):
    status, code = 503, "unavailable"

    def __init__(self) -> None:
        super().__init__(
            "Tidepool's database is busy or out of reach. Try again in a few seconds; a repeat is safe.",
            retry_after=2,
        )
