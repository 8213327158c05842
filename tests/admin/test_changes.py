"""What an admin may change goes through the same rules as the command, and is on the record."""

import re

import pytest
from django.contrib.auth.models import User

from tests.support.callers import PASSWORD, Caller
from tests.support.operating import last_event
from tests.support.receivers import SECRET, Receiver
from workplans.models import Agent, AllowedPattern, Destination, Event, Membership, Project

PEOPLE, AGENTS = "/admin/auth/user/", "/admin/workplans/agent/"


def roles_form(*rows, stored=0):
    form = {"memberships-TOTAL_FORMS": len(rows), "memberships-INITIAL_FORMS": stored}
    return form | {
        f"memberships-{place}-{name}": value for place, row in enumerate(rows) for name, value in row.items()
    }


def by_admin():
    return [*Event.objects.filter(actor="root", via="admin").order_by("pk").values_list("action", flat=True)]


def act(site, url, action, row, **form):
    return site.post(url, {"action": action, "_selected_action": row.pk, **form})


def test_adding_a_person_with_a_role(site, agent):
    role = {"project": Project.objects.get().pk, "role": "viewer"}
    form = {"username": "bo", "password1": PASSWORD, "password2": PASSWORD, **roles_form(role, {"role": "reviewer"})}
    assert site.post(f"{PEOPLE}add/", form).status_code == 302
    added = User.objects.get(username="bo")
    assert (added.is_active, added.is_superuser, added.check_password(PASSWORD)) == (True, False, True)
    assert (added.memberships.get().role, by_admin()) == ("viewer", ["person.added", "person.role_changed"])


@pytest.mark.parametrize(
    ("form", "error"),
    [
        ({"username": "ROOT"}, "already exists"),
        ({"username": "bo", "password1": "short", "password2": "short"}, "too short"),
        ({"username": "bo", "password1": PASSWORD}, "differ"),
    ],
)
def test_a_rules_refusal_is_the_fields_error(form, error, site):
    assert error in site.post(f"{PEOPLE}add/", {**form, **roles_form()}).text
    assert (User.objects.count(), by_admin()) == (1, [])


def test_changing_a_person(site, reviewer, outsider):
    url, membership = f"{PEOPLE}{reviewer.user.pk}/change/", reviewer.user.memberships.get()
    moved = {"id": membership.pk, "project": Project.objects.get(name="elsewhere").pk, "role": "viewer"}
    form = {"username": "renamed", "is_superuser": "on", "password1": "another one!", "password2": "another one!"}
    assert site.post(url, {**form, **roles_form(moved, stored=1)}).status_code == 302
    changed = User.objects.get(username="ana")
    assert (changed.is_staff, changed.is_active, changed.check_password("another one!")) == (True, False, True)
    assert str(changed.memberships.get()) == "ana, viewer in elsewhere"
    assert by_admin() == [
        "person.made_admin",
        "person.disabled",
        "person.password_changed",
        *["person.role_changed"] * 2,
    ]
    removed = {**moved, "id": changed.memberships.get().pk, "DELETE": "on"}
    site.post(url, {"is_superuser": "on", **roles_form(removed, stored=1)})
    assert (changed.memberships.count(), last_event()[3]["role"]) == (0, None)


def test_an_admin_keeps_their_own_access_and_session(site, admin):
    url = f"{PEOPLE}{admin.user.pk}/change/"
    assert "Ask another admin" in site.post(url, {"is_active": "on", **roles_form()}, follow=True).text
    form = {"is_active": "on", "is_superuser": "on", "password1": "another one!", "password2": "another one!"}
    site.post(url, {**form, **roles_form()})
    assert (site.get("/admin/").status_code, by_admin()) == (200, ["person.password_changed"])
    assert site.post("/admin/password_change/").url == "/account/"


def test_people_agents_and_projects_are_never_deleted(site, agent, reviewer):
    for url, row in [(PEOPLE, reviewer.user), (AGENTS, Agent.objects.get())]:
        assert site.post(f"{url}{row.pk}/delete/", {"post": "yes"}).status_code == 403
    assert site.post(f"/admin/workplans/project/{Project.objects.get().pk}/delete/").status_code == 403


def test_projects_and_roles(site, reviewer):
    roles = "/admin/workplans/membership/"
    site.post("/admin/workplans/project/add/", {"name": "web"})
    site.post(
        f"{roles}add/", {"user": reviewer.user.pk, "project": Project.objects.get(name="web").pk, "role": "viewer"}
    )
    assert site.get(f"{PEOPLE}{reviewer.user.pk}/change/?_to_field=id&_popup=1").status_code == 200
    membership = Membership.objects.get(role="viewer")
    site.post(f"{roles}{membership.pk}/change/", {"role": "reviewer"})
    assert last_event()[3] == {"person": "ana", "project": "web", "role": "reviewer", "before": "viewer"}
    act(site, roles, "delete_selected", membership, post="yes")
    assert (Membership.objects.count(), by_admin()) == (1, ["project.added", *["person.role_changed"] * 3])


def test_an_agents_token_is_shown_once(site, reviewer):
    def token_on(page):
        assert "no-store" in page["Cache-Control"]
        return Caller(re.search(r"tpa_\w+", page.text)[0])

    first = token_on(site.post(f"{AGENTS}add/", {"name": "bot", "project": Project.objects.get().pk}))
    first.call("todo_read").ok()
    stored = Agent.objects.get()
    site.post(f"{AGENTS}{stored.pk}/change/", {"strict": "on", "name": "renamed"})
    assert not first.gate("write_file", path="a.py")["allow"]
    second = token_on(act(site, AGENTS, "rotate", stored))
    assert (first.call("todo_read").status, second.call("todo_read").status) == (401, 200)
    assert "tpa_" not in site.get(f"{AGENTS}{stored.pk}/change/").text
    act(site, AGENTS, "revoke", stored)
    assert (second.call("todo_read").status, Agent.objects.get().name) == (401, "bot")
    assert by_admin() == ["agent.added", "agent.policies_changed", "agent.token_rotated", "agent.revoked"]


def test_revoking_a_personal_token(site, reviewer):
    act(site, "/admin/workplans/personaltoken/", "revoke", reviewer.user.tokens.get())
    assert (reviewer.get("plans").status, by_admin()) == (401, ["token.revoked"])


def test_allowing_a_tool(site, agent):
    url = "/admin/workplans/allowedpattern/"
    agent.submit()
    assert "any command" in site.post(f"{url}add/", {"project": Project.objects.get().pk, "pattern": "bash *"}).text
    site.post(f"{url}add/", {"project": Project.objects.get().pk, "pattern": "lookup"})
    assert agent.gate("lookup")["allow"]
    site.post(f"{url}{AllowedPattern.objects.get().pk}/delete/", {"post": "yes"})
    assert not agent.gate("lookup")["allow"]
    assert by_admin() == ["pattern.allowed", "pattern.removed"]


def test_a_destinations_url_is_never_shown_again(site, agent):
    url, project = "/admin/workplans/destination/", Project.objects.get().pk
    with Receiver() as receiver:
        pages = [
            site.post(f"{url}add/", {"apprise_url": f"nosuch://{SECRET}", "project": project}),
            site.post(f"{url}add/", {"apprise_url": receiver.url}),
            site.post(f"{url}add/", {"apprise_url": receiver.url, "project": project}, follow=True),
        ]
        act(site, url, "send_test", Destination.objects.get())
    assert "use this URL" in pages[0].text
    assert not [page for page in pages if SECRET in page.text]
    assert receiver.titles == ["A test from Tidepool"]
    agent.submit()
    act(site, url, "delete_selected", Destination.objects.get(), post="yes")
    assert (Destination.objects.count(), by_admin()) == (0, ["destination.added", "destination.removed"])
