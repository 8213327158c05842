"""A project's events include who was given access to it."""

import json

import pytest

from tests.support.operating import tidepool
from workplans.models import Event, Project


@pytest.fixture(params=["with a project's id", "as 0.1.0 stored them"])
def changes(request, agent, viewer, outsider):
    tidepool("user", "role", "omar", "reviewer")
    tidepool("user", "role", "omar", "viewer", "--project", "elsewhere")
    tidepool("user", "role", "omar", "viewer", "--project", "default-2")
    tidepool("notify", "add", "json://127.0.0.1:9/")
    assert Event.objects.latest("pk").project.name == "default"
    if "0.1.0" in request.param:
        Event.objects.filter(agent=None).update(project=None)


def test_admins_filter_shows_every_change_to_the_project(changes, site):
    page = site.get("/admin/workplans/event/", {"project__id__exact": Project.objects.get(name="default").pk})
    actions = [event.action for event in page.context["cl"].result_list]
    assert actions == ["destination.added", *["person.role_changed"] * 2, "agent.added", "project.added"]


def test_its_people_see_its_roles_but_not_its_settings_or_other_projects(changes, viewer):
    events = viewer.get("events")["results"]
    assert [(event["action"], event["data"].get("person")) for event in events] == [
        ("person.role_changed", "omar"),
        ("person.role_changed", "vik"),
        ("agent.added", None),
    ]


def test_lists_of_events_leave_out_the_salt_and_an_events_own_page_has_it(agent, site):
    agent.call("plan_enter", goal="Look").ok()
    event = Event.objects.get(action="plan.entered")
    salt = json.loads(event.detail)["salt"]
    pages = ["event/", f"plan/{event.plan_id}/change/", f"event/{event.pk}/change/"]
    assert [salt in site.get(f"/admin/workplans/{page}").text for page in pages] == [False, False, True]
