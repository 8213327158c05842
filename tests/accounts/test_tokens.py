"""A form that is sent twice makes one token, and a new password offers to revoke tokens."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest import mock

import pytest
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.utils import timezone

from tests.support.callers import PASSWORD, Caller
from tests.support.forms import form_in
from tests.support.operating import tidepool
from tests.support.states import everything_stored
from tests.support.visitors import signed_in
from workplans.admin import display
from workplans.models import Agent, Event

AGENTS = "/admin/workplans/agent/"
NEW = "kelp forest at noon"


@pytest.fixture
def site(admin, client):
    client.force_login(admin.user)
    return client


def token_on(page):
    found = re.search(r"tp[ap]_[0-9a-f]{48}", page.text)
    return found and found[0]


def works(token):
    return Caller(token).get("plans").status == 200


@pytest.fixture(params=["create", "add", "add in admin", "rotate in the list", "rotate on its page"])
def filled(request, site, agent):
    """Opens the form afresh. Returns where it posts, what, and the command that revokes its token."""
    stored = Agent.objects.get()
    page, url, values, holder = {
        "create": ("/account/", "/account/tokens/", {"label": "CI"}, "user root"),
        "add": ("/add-agent/", "/add-agent/", {"name": "new"}, "agent new"),
        "add in admin": (f"{AGENTS}add/", f"{AGENTS}add/", {"name": "new", "project": stored.project_id}, "agent new"),
        "rotate in the list": (AGENTS, AGENTS, {"action": "rotate", "_selected_action": stored.pk}, "agent builder"),
        "rotate on its page": (display.page_of(stored), AGENTS, {}, "agent builder"),
    }[request.param]
    kind, name = holder.split()
    return lambda: (url, form_in(site.get(page), "ticket") | values, (kind, "revoke", name))


def test_sending_it_again_shows_the_same_token_and_changes_nothing(filled, site):
    url, form, _ = filled()
    token = token_on(site.post(url, form))
    before = everything_stored()
    assert token_on(site.post(url, form)) == token
    assert everything_stored() == before and works(token)
    stored = repr([before, [session.get_decoded() for session in Session.objects.all()], site.cookies])
    assert token[8:] not in stored and form["ticket"][0][-32:] not in stored
    assert token_on(site.post(*filled()[:2])) != token


def test_it_does_not_bring_back_a_revoked_token(filled, site):
    url, form, revoke = filled()
    token = token_on(site.post(url, form))
    tidepool(*revoke)
    events = Event.objects.count()
    assert token_on(site.post(url, form, follow=True)) is None
    assert (works(token), Event.objects.count()) == (False, events)


def test_it_is_not_shown_again_later(filled, site):
    url, form, _ = filled()
    token = token_on(site.post(url, form))
    with mock.patch.object(timezone, "now", return_value=timezone.now() + timedelta(minutes=11)):
        assert token_on(site.post(url, form, follow=True)) is None
    assert works(token)


@pytest.mark.parametrize("verb", ["rotate", "revoke"])
def test_rotating_from_an_old_page_undoes_nothing(verb, site, agent, other_agent):
    form = form_in(site.get(AGENTS), "ticket") | {"action": "rotate"}
    tidepool("agent", verb, "builder")
    before = Agent.objects.values().get(name="builder")
    page = site.post(AGENTS, {**form, "_selected_action": [each.pk for each in Agent.objects.all()]})
    assert "builder changed after you opened" in page.text
    assert Agent.objects.values().get(name="builder") == before
    assert works(token_on(page)) and not works(other_agent.token)


def change_in_account(site, user, revoke):
    form = {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW}
    assert 'name="revoke_tokens"' in site.get("/account/").text
    return site.post("/account/password/", form | ({"revoke_tokens": "on"} if revoke else {}), follow=True).text


def change_in_admin(site, user, revoke):
    page = site.get(url := display.page_of(user))
    assert 'name="revoke_tokens"' in page.text
    form = form_in(page, "password1") | {"password1": NEW, "password2": NEW}
    return site.post(url, form | ({"revoke_tokens": "on"} if revoke else {}), follow=True).text


def change_by_command(site, user, revoke):
    return tidepool("user", "password", user, "--password-stdin", *["--revoke-tokens"] * revoke, input=NEW).stderr


def change_at_a_terminal(site, user, revoke):
    with mock.patch("tidepool.cli.people.sys"):
        return tidepool("user", "password", user, input=f"{NEW}\n{NEW}\n{'y' if revoke else ''}\n").stderr


@pytest.mark.parametrize("revoke", [True, False])
@pytest.mark.parametrize("change", [change_in_account, change_in_admin, change_by_command, change_at_a_terminal])
def test_a_new_password_offers_to_revoke_tokens(change, revoke, site, admin, reviewer):
    said = change(site, admin.user, revoke)
    assert ("1 API token was revoked" if revoke else "1 API token still works") in said
    assert (works(admin.token), works(reviewer.token)) == (not revoke, True)
    assert Event.objects.filter(action="token.revoked").count() == revoke


def test_manage_py_says_that_tokens_live_on(reviewer):
    with mock.patch("getpass.getpass", return_value=NEW):
        assert "1 API token still works" in call_command("changepassword", "ana")


@pytest.mark.parametrize("path", ["/add-agent/", f"{AGENTS}add/", "/account/tokens/"])
def test_clicks_that_arrive_together_get_one_token(path, server, project, live_agent):
    visitor = signed_in(server, server.person(f"admin-of-{project}", admin=True).name)
    page = visitor.get(path.removesuffix("tokens/"))
    chosen = re.search(rf'value="(\d+)">{project}<', page.text)
    form = {name: value for name, [value] in form_in(page, "ticket").items()}
    form |= {"name": project, "project": chosen[1] if chosen else project}
    with ThreadPoolExecutor() as threads:
        [token] = set(threads.map(lambda _: token_on(visitor.post(path, **form)), range(3)))
    assert Caller(token, url=server.url).get("plans").status == 200
