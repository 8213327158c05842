"""Forms that make a token. Sent twice, by a reload or a double click, one makes a single token and shows it both times.

No token is stored, so it is worked out again from a random ticket in the form, which only that browser holds.
"""

import re
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from workplans.models import Event

SHOWN_AGAIN_FOR = timedelta(minutes=10)
_FORMAT = re.compile(r"([0-9]{1,18})-[0-9a-f]{32}")


@dataclass(frozen=True)
class Ticket:
    last_event: int  # the newest when the form was opened
    seed: str = field(repr=False)

    def token(self, prefix: str, holder: str) -> str:
        return (
            prefix
            + salted_hmac("tidepool.token", ascii([prefix, holder, self.seed]), algorithm="sha256").hexdigest()[:48]
        )


def new() -> str:
    """For a form's hidden field `ticket`."""
    return f"{Event.objects.newest_id()}-{secrets.token_hex(16)}"


def of(request: HttpRequest) -> Ticket | None:
    """The same form with other values in it is another request, and gets another token."""
    found = _FORMAT.fullmatch(request.POST.get("ticket", ""))
    return found and Ticket(int(found[1]), ascii([request.user.pk, sorted(request.POST.lists())]))


def may_show_again(made_at: datetime) -> bool:
    return timezone.now() - made_at < SHOWN_AGAIN_FOR
