"""Who someone is after they sign in, and what they may do."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from tests.support.callers import PASSWORD
from tests.support.operating import last_event, tidepool
from workplans.models import Event, Identity, Membership
from workplans.sso import identities

pytestmark = pytest.mark.usefixtures("verified")
OPS = "cn=ops,ou=groups"


def roles():
    return sorted(held.description for held in Membership.objects.filter(user__username="nia"))


def is_admin():
    return User.objects.get(username="nia").is_superuser


def test_a_newcomer_has_no_role_and_is_told_what_to_do(sign_in, client, provider, agent):
    plan = f"/plans/{agent.submit()}/"
    assert sign_in(next=plan, groups=["unmapped", "Devs", {"odd": 1}]).url == "/"
    assert (roles(), is_admin(), client.get(plan).status_code) == ([], False, 404)
    assert "tidepool user role nia reviewer" in client.get("/").text
    assert not User.objects.get(username="nia").has_usable_password()
    events = list(Event.objects.filter(via="sso").order_by("pk"))
    assert [event.action for event in events] == ["person.added", "person.linked", "person.signed_in"]
    assert events[-1].data == {"person": "nia", "issuer": provider.issuer, "subject": "s1", "groups": []}
    tidepool("user", "role", "nia", "viewer")
    assert client.get(plan).status_code == 200


def test_the_subject_says_who_it_is(sign_in, who, client, admin):
    admin.user.email = "root@example.com"
    admin.user.save()
    sign_in(preferred_username="ROOT", email="root@example.com", email_verified=True)
    assert (who(), client.get("/admin/", follow=True).status_code) == ("ROOT-2", 403)
    assert "Another account is named ROOT" in client.get("/").text
    sign_in(preferred_username="renamed")
    assert who() == "ROOT-2"
    sign_in(subject="S1", preferred_username="root")
    assert who() == "root-3"


def test_the_same_subject_at_another_issuer_is_another_person(sign_in, who, admin):
    identities.link(admin.user, identities.Claims("https://earlier.example.com", "s1"))
    sign_in()
    assert who() == "nia"


@pytest.mark.parametrize(
    ("claims", "name"),
    [
        ({"email": "ceo@example.com", "email_verified": True}, "ceo@example.com"),
        ({"email": "ceo@example.com", "email_verified": "false", "name": "Zoë Ng"}, "Zoe-Ng"),
        ({"preferred_username": "r\u043e\u043et"}, "rt"),  # Cyrillic letters that look like "oo"
        ({"preferred_username": "--$(x)\0"}, "x"),
        ({"preferred_username": 5, "name": "李"}, "person"),
    ],
)
def test_a_newcomers_name(claims, name, sign_in, who):
    sign_in(**{"preferred_username": None, **claims})
    assert who() == name


def test_groups_give_the_highest_role_and_take_it_back(sign_in):
    sign_in(groups=["staff", "devs", OPS])
    assert (roles(), is_admin()) == (["reviewer in web (group devs)", "viewer in docs (group staff)"], True)
    sign_in(groups=["staff", "devs", OPS])
    assert last_event()[0] == "person.signed_in"
    sign_in(groups="staff")
    assert (roles(), is_admin()) == (["viewer in docs (group staff)", "viewer in web (group staff)"], False)
    sign_in()
    assert roles() == []


def test_what_an_admin_gave_outlasts_the_group(sign_in):
    sign_in()
    tidepool("user", "role", "nia", "viewer", "--project", "web")
    tidepool("user", "role", "nia", "reviewer", "--project", "docs")
    sign_in(groups=["devs", "staff"])
    assert roles() == ["reviewer in docs", "reviewer in web (group devs)"]
    sign_in()
    assert roles() == ["reviewer in docs", "viewer in web"]


def test_an_admin_can_give_by_hand_what_a_group_already_gives(sign_in):
    sign_in(groups=["devs", OPS])
    tidepool("user", "role", "nia", "reviewer", "--project", "web")
    tidepool("user", "admin", "nia")
    sign_in(groups=["devs", OPS])
    sign_in()
    assert (roles(), is_admin()) == (["reviewer in web"], True)


def test_saving_a_form_in_admin_unchanged_gives_nothing_by_hand(sign_in, admin):
    sign_in(groups=["devs", OPS])
    site, held = Client(), Membership.objects.get()
    site.force_login(admin.user)
    row = {"TOTAL_FORMS": 1, "INITIAL_FORMS": 1, "0-id": held.pk, "0-project": held.project_id, "0-role": held.role}
    person = {"is_superuser": "on", "is_active": "on"} | {f"memberships-{name}": value for name, value in row.items()}
    assert site.post(f"/admin/auth/user/{held.user_id}/change/", person).url == "/admin/auth/user/"
    assert site.post(f"/admin/workplans/membership/{held.pk}/change/", {"role": held.role}).status_code == 302
    sign_in()
    assert (roles(), is_admin()) == ([], False)


def test_a_disabled_person_stays_out(sign_in, who):
    sign_in()
    tidepool("user", "disable", "nia")
    assert not who()
    page = sign_in(groups=["devs"], preferred_username="someone-new")
    assert (page.status_code, "nia is disabled" in page.text) == (403, True)
    assert (who(), roles(), User.objects.count(), last_event()[0]) == ("", [], 2, "sign_in.refused")
    assert "Enable them first" in tidepool("user", "unlink", "nia").stderr


def test_a_person_who_was_disabled_before_linking_does_not_return_as_a_newcomer(sign_in, who, reviewer):
    tidepool("user", "disable", "ana")
    assert "ana is disabled" in sign_in(preferred_username="Ana", groups=["devs"]).text
    assert (who(), Identity.objects.count(), last_event()[0]) == ("", 0, "sign_in.refused")


def test_a_password_does_not_keep_the_roles_of_a_group(sign_in):
    sign_in(groups=["devs", OPS])
    tidepool("user", "password", "nia", "--password-stdin", input=PASSWORD)
    tidepool("user", "role", "nia", "viewer")
    assert Client().post("/login/", {"username": "nia", "password": PASSWORD}).status_code == 302
    assert (roles(), is_admin()) == (["viewer in default"], False)


def test_only_an_admins_group_gets_in_before_the_first_admin(provider, client, who):
    assert "no admin yet" in client.get(provider.vouch(client.get("/sso/start/").url, groups=["devs"])).text
    assert not User.objects.exists()
    client.get(provider.vouch(client.get("/sso/start/").url, groups=[OPS]))
    assert (who(), is_admin()) == ("nia", True)
