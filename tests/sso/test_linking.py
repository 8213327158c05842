"""Joining a person who exists to their account at the provider, and life with no passwords."""

from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client

from tests.support.callers import PASSWORD
from tests.support.operating import tidepool
from tests.support.states import everything_stored
from workplans.accounts import first_admin
from workplans.models import Identity
from workplans.sso import identities

pytestmark = pytest.mark.usefixtures("verified")


@pytest.fixture
def ana(reviewer, provider):
    """Her browser, signed in with her password."""
    browser = Client()
    browser.post("/login/", {"username": "ana", "password": PASSWORD})
    return browser


@pytest.fixture
def link(ana, provider):
    """Returns the callback, which has not been opened yet."""
    return lambda **claims: provider.vouch(ana.post("/sso/link/", {"password": PASSWORD}).context["url"], **claims)


def invitation():
    return urlsplit(tidepool("user", "invite", "ana").stdout.strip()).path


def linked():
    return dict(Identity.objects.values_list("subject", "user__username"))


def test_a_person_links_their_own_account(ana, link, sign_in, who, reviewer):
    assert ana.get(link()).url == "/account/"
    sign_in()
    assert (who(), reviewer.user.memberships.get().role) == ("ana", "reviewer")
    assert "already linked" in ana.get(link(subject="s2")).text
    assert linked() == {"s1": "ana"}


def test_linking_needs_the_password_and_throttles_guesses(ana):
    assert "prompt=login" in ana.post("/sso/link/", {"password": PASSWORD}).context["url"]
    assert [ana.post("/sso/link/", {"password": "wrong"}).status_code for _ in range(5)] == [400] * 4 + [429]


def test_a_link_ends_only_in_the_session_that_began_it(ana, link, client):
    callback = link()
    assert client.get(callback).status_code == 400
    tidepool("user", "disable", "ana")
    assert ana.get(callback).status_code == 403
    assert linked() == {}


def test_the_spare_account_of_someone_who_signed_in_first_is_retired(ana, link, sign_in, who):
    sign_in(preferred_username="ana", groups=["devs"])
    assert who() == "ana-2"
    ana.get(link(groups=["devs"]))
    spare = User.objects.get(username="ana-2")
    assert (linked(), spare.is_active, spare.memberships.count(), who()) == ({"s1": "ana"}, False, 0, "")


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("role nia viewer", "already signs in as nia"),
        ("admin nia", "already signs in as nia"),
        ("disable nia", "disabled"),
    ],
)
def test_an_account_that_an_admin_has_touched_is_not_taken_over(command, advice, ana, link, sign_in):
    sign_in()
    tidepool("user", *command.split())
    assert advice in ana.get(link()).text
    assert linked() == {"s1": "nia"}


def test_a_person_moves_to_a_new_provider(ana, link, reviewer, who):
    identities.link(reviewer.user, identities.Claims("https://earlier.example.com", "old"))
    assert ana.get(link()).status_code == 302
    assert (linked(), who(ana)) == ({"s1": "ana"}, "ana")


def test_an_invitation_works_once(provider, reviewer, client, who):
    path, late = invitation(), Client()
    assert "Continue as ana" in client.get(path).text
    late_url = late.post(path).context["url"]
    client.get(provider.vouch(client.post(path).context["url"]))
    assert who() == "ana"
    assert late.get(provider.vouch(late_url, subject="s2")).status_code == 404
    assert "already linked" in tidepool("user", "invite", "ana").stderr
    tidepool("user", "unlink", "ana")
    assert (late.get(path).status_code, linked()) == (404, {})


def test_an_invitation_is_for_one_enabled_person_and_expires(provider, reviewer, viewer, client, settings):
    path = invitation()
    assert client.get(path.replace(f"/{reviewer.user.pk}/", f"/{viewer.user.pk}/")).status_code == 404
    tidepool("user", "disable", "ana")
    assert client.post(path).status_code == 404
    tidepool("user", "enable", "ana")
    assert client.get(path).status_code == 200
    settings.PASSWORD_RESET_TIMEOUT = -1
    assert client.get(path).status_code == 404


def test_unlinking_ends_sessions_and_the_roles_of_groups(ana, link, who, reviewer, sign_in):
    sign_in(subject="s2")
    ana.get(link(groups=["devs", "cn=ops,ou=groups"]))
    assert tidepool("user", "unlink", "ana").exit_code == 0
    reviewer.user.refresh_from_db()
    assert [held.description for held in reviewer.user.memberships.all()] == ["reviewer in default"]
    assert (who(ana), who(), reviewer.user.is_superuser) == ("", "nia", False)


def test_every_address_turns_a_stranger_away(provider, reviewer):
    from workplans.web import sso

    paths = {
        "start/": 405,
        "callback/": 405,
        "link/": 302,
        "setup/0123/": 404,
        f"invitation/{reviewer.user.pk}/a-b/": 404,
    }
    assert len(paths) == len(sso.urlpatterns)
    assert {path: Client().post(f"/sso/{path}", {"password": PASSWORD}).status_code for path in paths} == paths
    assert Client(enforce_csrf_checks=True).post(invitation()).status_code == 403
    assert (linked(), Client().get("/sso/callback/").status_code) == ({}, 400)


@pytest.fixture
def no_passwords(settings):
    settings.TIDEPOOL_PASSWORD_SIGN_IN = False


def test_with_passwords_off_no_door_takes_or_sets_one(provider, no_passwords, admin, client, who):
    guess = {"username": "root", "password": PASSWORD}
    assert client.post("/login/", guess).status_code == 403
    assert client.post("/admin/login/?next=/admin/auth/", guess).url == "/login/?next=%2Fadmin%2Fauth%2F"
    assert not who()
    pages = [client.get("/login/")]
    client.force_login(admin.user)
    before = everything_stored()
    pages += [client.get(path) for path in ("/account/", "/admin/auth/user/add/")]
    assert [page for page in pages if 'type="password"' in page.text] == []
    new = {"old_password": PASSWORD, "new_password1": "another one!", "new_password2": "another one!"}
    assert client.post("/account/password/", new).status_code == client.post("/sso/link/", guess).status_code == 403
    for command in (["password", "root"], ["add", "new"]):
        assert "switched off" in tidepool("user", *command, "--password-stdin", input=PASSWORD).stderr
    for command in (["changepassword", "root"], ["createsuperuser"]):
        with pytest.raises(CommandError, match="switched off"):
            call_command(*command)
    assert everything_stored() == before
    assert "tidepool user invite new" in tidepool("user", "add", "new").stderr


def test_with_passwords_off_the_set_up_link_leads_through_the_provider(provider, no_passwords, client, who):
    path, late = urlsplit(first_admin.new_link()).path, Client()
    assert 'type="password"' not in client.get(path).text
    assert client.post(path, {"username": "root", "password": PASSWORD}).status_code == 403
    late_url = late.post(f"/sso{path}").context["url"]
    client.get(provider.vouch(client.post(f"/sso{path}").context["url"]))
    assert (who(), "Single sign-on accounts" in client.get("/admin/").text) == ("nia", True)
    assert late.get(provider.vouch(late_url, subject="s2")).status_code == 404
    assert User.objects.count() == 1
