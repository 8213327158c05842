import re

import pytest
from django.contrib.auth.models import User

from tests.support.callers import PASSWORD, Caller
from workplans.accounts import first_admin
from workplans.models import Agent
from workplans.web import agents

NEW_PASSWORD = "kelp forest at noon"


@pytest.mark.parametrize(("wanted", "reached"), [("/history/", "/history/"), ("https://a.invalid/", "/"), ("", "/")])
def test_signing_in_goes_on_only_to_this_site(client, reviewer, wanted, reached):
    assert client.post("/login/", {"username": "ana", "password": PASSWORD, "next": wanted}).url == reached


def test_wrong_passwords_are_explained_and_then_locked_out(client, reviewer):
    answers = [client.post("/login/", {"username": "ana", "password": "wrong"}) for _ in range(6)]
    assert "don’t match" in answers[0].text
    assert answers[-1].status_code == 429 and re.search(r"Try again in \d+ minute", answers[-1].text)


def test_the_set_up_link_works_once(client, db):
    link = first_admin.new_link()
    assert "Nobody has an account yet" in client.get("/login/").text
    assert client.get("/setup/wrong/").status_code == 404
    weak = client.post(link, {"username": "ana", "password": "short"})
    assert weak.status_code == 400 and "too short" in weak.text and 'value="ana"' in weak.text
    assert "Nothing waits" in client.post(link, {"username": "ana", "password": PASSWORD}, follow=True).text
    assert client.post(link, {"username": "eve", "password": PASSWORD}).status_code == 404
    assert User.objects.get().is_superuser


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(browser, browser_of, reviewer):
    other = browser_of(reviewer)
    form = {"new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}
    assert browser.post("/account/password/", {**form, "old_password": "wrong"}).status_code == 400
    assert (
        "has been changed" in browser.post("/account/password/", {**form, "old_password": PASSWORD}, follow=True).text
    )
    assert User.objects.get().check_password(NEW_PASSWORD) and other.get("/").status_code == 302


def test_a_token_is_shown_once_and_only_its_owner_revokes_it(browser, browser_of, reviewer, viewer):
    token = re.search(r"<code>([\w-]{20,})</code>", browser.post("/account/tokens/", {"label": "CI"}).text)[1]
    assert token not in browser.get("/account/").text
    revoke = f"/account/revoke-{reviewer.user.tokens.get(label='CI').pk}/"
    assert browser_of(viewer).post(revoke).status_code == 404 and Caller(token).get("plans").status == 200
    browser.post(revoke)
    assert Caller(token).get("plans").status == 401


def test_only_an_admin_adds_an_agent(browser, browser_of, admin):
    form = {"name": "new", "project": "harbour", "strict": "on"}
    assert browser.post("/add-agent/", form).status_code == 403
    added = browser_of(admin).post("/add-agent/", form)
    assert "no-store" in added["Cache-Control"]
    assert Caller(re.search(r"TIDEPOOL_TOKEN=(\S+)", added.text)[1]).call("todo_read").status == 200
    assert list(Agent.objects.values_list("project__name", "strict", "relay")) == [("harbour", True, False)]
    for name in ("new", "not a slug", ""):
        refused = browser_of(admin).post("/add-agent/", {**form, "name": name})
        assert refused.status_code == 400 and 'value="harbour"' in refused.text


@pytest.mark.parametrize("form", [{"content": " "}, {"content": "Tidy up", "priority": "now"}])
def test_a_bad_todo_is_refused(browser, agent, form):
    assert browser.post("/agents/builder/todos/", form).status_code == 400
    assert agent.call("todo_read")["todos"] == []


def test_agents_are_listed_a_page_at_a_time(browser, agent, other_agent, monkeypatch):
    monkeypatch.setattr(agents, "_PAGE", 1)
    first, second = browser.get("/agents/").text, browser.get("/agents/?after=builder").text
    assert "?after=builder" in first and "stranger" not in first and "stranger" in second
