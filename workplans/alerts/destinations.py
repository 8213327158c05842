"""Adding, trying and removing the places that alerts go to."""

from django.conf import settings

from workplans.accounts import access, names, projects
from workplans.alerts import delivery, messages, outbox
from workplans.events.actors import Actor
from workplans.events.log import record
from workplans.models import Destination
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
    body = f"Alerts of the project {messages.inert(destination.project.name)} will arrive here."
    error = delivery.send(destination.url, "A test from Tidepool", f"{body}\n{settings.TIDEPOOL_URL}/")
    with writing(None):
        outbox.note_last_attempt(destination.pk, error)
    return error


def _record(actor: Actor, action: str, destination: Destination) -> None:
    detail = {"project": destination.project.name, "service": destination.service, "label": destination.label}
    record(actor, action, None, id=destination.pk, **detail)
