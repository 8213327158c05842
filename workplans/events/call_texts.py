"""The fuller text of a command, beside the event that only outlines it. It is masked, and it expires."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from tidepool.protocol.secrets import mask_eagerly
from workplans.models import CallText, Event
from workplans.support.database import batches, writing
from workplans.support.text import shortened, storable

_DAYS = 7
_LONGEST = 2000
_LONGEST_MASKED = 20_000


def masked(text: str) -> str:
    """Masked before it is cut, since half a secret no longer looks like one."""
    return shortened(mask_eagerly(storable(text[:_LONGEST_MASKED])), _LONGEST)


def keep(agent_id: int, command: str, reason: str = "", pattern: str = "") -> None:
    """For the event that this transaction has just added to the agent's chain."""
    event_id = Event.objects.filter(agent=agent_id).order_by("-sequence").values_list("pk", flat=True)[0]
    CallText.objects.create(event_id=event_id, command=masked(command), reason=masked(reason), pattern=pattern)


def of(events: Iterable[Event]) -> dict[int, CallText]:
    """By event, for those that still have one."""
    ids = [event.pk for event in events if event.data.get("outlined")]
    return {text.event_id: text for batch in batches(ids) for text in CallText.objects.filter(event__in=batch)}


def cutoff() -> datetime:
    return timezone.now() - timedelta(days=min(_DAYS, settings.TIDEPOOL_PATCH_DAYS))


def delete_old() -> None:
    if (old := CallText.objects.filter(at__lt=cutoff())).exists():
        with writing(None):
            old.delete()
