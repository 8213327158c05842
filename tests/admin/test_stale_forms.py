"""A form that was opened earlier undoes nothing, and admin says "added" only of what it added."""

import pytest
from django.contrib import admin as django_admin
from django.contrib.auth.models import User

from tests.admin.test_every_model import MODELS
from tests.support.forms import form_in
from tests.support.operating import OPERATOR, tidepool
from tests.support.states import everything_stored
from workplans.accounts import people
from workplans.admin import display
from workplans.admin.base import BaseAdmin
from workplans.admin.people import PersonAdmin
from workplans.models import Agent, Event, Project

REFUSED = "changed after you opened this form"


def opened(site, row):
    url = display.page_of(row)
    return url, form_in(site.get(url), "shown")


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("disable ana", "Enabled"),
        ("admin ana --remove", "Admin"),
        ("role ana viewer", "Roles"),
        ("role ana none", "Roles"),
        ("role ana viewer --project web", "Roles"),
    ],
)
def test_a_person(command, named, site, reviewer):
    tidepool("user", "admin", "ana")
    url, form = opened(site, reviewer.user)
    tidepool("user", *command.split())
    before = everything_stored()
    page = site.post(url, {**form, "password1": "another one!", "password2": "another one!"}, follow=True)
    assert f"{REFUSED}: {named}." in page.text
    assert "successfully" not in page.text
    assert everything_stored() == before
    assert "changed successfully" in site.post(url, form_in(page, "shown"), follow=True).text
    assert everything_stored() == before


def test_an_agent_and_a_role(site, agent, reviewer):
    tidepool("agent", "set", "builder", "--relay")
    forms = [opened(site, Agent.objects.get()), opened(site, reviewer.user.memberships.get())]
    tidepool("agent", "set", "builder", "--no-relay")
    tidepool("user", "role", "ana", "viewer")
    for url, form in forms:
        assert REFUSED in site.post(url, {**form, "strict": "on"}, follow=True).text
    assert (Agent.objects.get().relay, reviewer.user.memberships.get().role) == (False, "viewer")


def test_what_the_form_cannot_change_does_not_outdate_it(site, agent):
    url, form = opened(site, Agent.objects.get())
    agent.call("todo_write", todos=[]).ok()
    site.post(url, {**form, "strict": "on"})
    assert Agent.objects.get().strict


def test_a_form_that_comes_back_with_an_error_is_as_old_as_before(site, reviewer):
    url, form = opened(site, reviewer.user)
    again = form_in(site.post(url, {**form, "is_superuser": "on", "password1": "short"}), "shown")
    assert again["shown"] == form["shown"]


def test_a_change_while_the_form_is_being_checked(site, reviewer, monkeypatch):
    url, form = opened(site, reviewer.user)
    monkeypatch.setattr(people, "check_password_strength", lambda _: people.set_active(OPERATOR, reviewer.user, False))
    assert REFUSED in site.post(url, {**form, "password1": "slow", "password2": "slow"}, follow=True).text
    assert not User.objects.get(username="ana").is_active


def test_a_save_is_whole_or_nothing(site, reviewer, monkeypatch):
    url, form = opened(site, reviewer.user)
    monkeypatch.setattr(PersonAdmin, "save_formset", lambda *_, **__: people.named("nobody"))
    site.post(url, {**form, "is_superuser": "on"})
    assert not User.objects.get(username="ana").is_superuser


def test_every_admin_class_has_the_rule(site, fill):
    fill()
    for model in MODELS:
        model_admin = django_admin.site.get_model_admin(model)
        assert isinstance(model_admin, BaseAdmin) and not model_admin.list_editable, model
        page = site.get(display.page_of(model.objects.latest("pk")))
        assert ('name="shown"' in page.text) == page.context["has_change_permission"], model


@pytest.mark.parametrize(
    ("model", "first", "second"),
    [
        ("project", {"name": "web"}, {"name": "Web"}),
        ("destination", *({"apprise_url": "json://127.0.0.1:9/", "label": label} for label in "ab")),
        ("allowedpattern", {"pattern": "flask routes *"}, {"pattern": "flask  routes *"}),
    ],
)
def test_what_exists_is_not_said_to_be_added(model, first, second, site, agent):
    url, project = f"/admin/workplans/{model}/add/", {"project": Project.objects.get().pk}
    assert "added successfully" in site.post(url, first | project, follow=True).text
    events = Event.objects.count()
    page = site.post(url, second | project, follow=True).text
    assert ("already exists" in page, "added successfully" in page, Event.objects.count()) == (True, False, events)
