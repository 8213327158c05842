"""Adding, trying and removing the places that alerts go to."""

from typing import Any

from django.conf import settings
from django.db.models import OuterRef, QuerySet, Subquery

from workplans.accounts import access, names, projects
from workplans.alerts import delivery
from workplans.events.actors import Actor
from workplans.events.log import record
from workplans.models import Alert, Destination
from workplans.support.database import writing
from workplans.support.errors import Invalid
from workplans.support.text import storable


def add(actor: Actor, url: str, project: str, label: str = "") -> Destination:
    """A URL that the project already has is not added again."""
    access.require_admin(actor)
    url, label = storable(url).strip(), names.label(label)
    service = service_of(url)
    with writing(None):
        destination, created = projects.named(actor, project).destinations.get_or_create(
            url=url, defaults={"service": service, "label": label}
        )
        if created:
            _record(actor, "destination.added", destination)
    return destination


def service_of(url: str) -> str:
    if (service := delivery.service_for(url)) is not None:
        return str(service.service_name)
    raise Invalid.at(
        {
            "url": "Apprise can't use this URL. It takes ones such as slack://TOKEN_A/TOKEN_B/TOKEN_C, "
            "ntfys://HOST/TOPIC, mailtos://USER:PASSWORD@HOST or, for a plain webhook, jsons://HOST/PATH."
        }
    )


def remove(actor: Actor, destination: Destination) -> None:
    """Its alerts go with it, sent or not."""
    access.require_admin(actor)
    with writing(None):
        if stored := Destination.objects.select_for_update().filter(pk=destination.pk).first():
            _record(actor, "destination.removed", stored)
            stored.delete()


def send_test(actor: Actor, destination: Destination) -> str | None:
    """Why it failed, or None."""
    access.require_admin(actor)
    body = f"Alerts of the project {destination.project} will arrive here.\n{settings.TIDEPOOL_URL}/"
    return delivery.send(destination.url, "A test from Tidepool", body)


def with_health(destinations: QuerySet[Destination]) -> QuerySet[Destination]:
    tried = Alert.objects.filter(destination=OuterRef("pk"), attempts__gt=0).order_by("-pk")
    return destinations.annotate(last_error=Subquery(tried.values("error")[:1]))


def health(destination: Any) -> str:
    """For a row of `with_health`."""
    return "none yet" if destination.last_error is None else destination.last_error or "sent"


def _record(actor: Actor, action: str, destination: Destination) -> None:
    detail = {"project": destination.project.name, "service": destination.service, "label": destination.label}
    record(actor, action, None, id=destination.pk, **detail)
