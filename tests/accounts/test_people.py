import pytest
from django.contrib.auth.models import User

from tests.support.callers import PASSWORD, Caller
from tests.support.operating import OPERATOR, last_event, tidepool
from tests.support.states import everything_stored
from workplans.accounts import agents, first_admin, people, projects
from workplans.alerts import destinations
from workplans.events.actors import AgentActor, PersonActor
from workplans.models import Agent, Event, Project
from workplans.support.errors import Forbidden, Invalid, NotFound

pytestmark = pytest.mark.django_db


def roles(name):
    return list(User.objects.get(username=name).memberships.values_list("project__name", "role").order_by("pk"))


def test_a_person_is_a_reviewer_in_the_default_project():
    added = tidepool("user", "add", "ana", "--password-stdin", input=f"{PASSWORD}\n")
    assert (added.exit_code, added.stdout) == (0, "")
    assert roles("ana") == [("default", "reviewer")]
    assert [*Event.objects.order_by("pk").values_list("action", flat=True)] == [
        "person.added",
        "project.added",
        "person.role_changed",
    ]


@pytest.mark.parametrize("piped", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n", "{}\nanother line\n"])
def test_a_password_is_the_first_line_however_it_was_saved(piped):
    password = " côte d’azur "
    tidepool("user", "add", "ana", "--password-stdin", input=piped.format(password).encode())
    assert User.objects.get().check_password(password)


def test_with_nobody_to_ask_there_is_no_password_until_one_is_set():
    assert "tidepool user password ana" in tidepool("user", "add", "ana").stderr
    assert not User.objects.get().has_usable_password()
    assert "--password-stdin" in tidepool("user", "password", "ana").stderr
    assert tidepool("user", "password", "ana", "--password-stdin", input=PASSWORD).exit_code == 0
    assert User.objects.get().check_password(PASSWORD)
    assert last_event() == ("person.password_changed", "system", "cli", {"person": "ana"})


@pytest.mark.parametrize(
    ("arguments", "piped", "cause"),
    [
        (["add", "ANA"], None, "already exists"),
        (["add", "ａｎａ"], None, "already exists"),
        (["add", "two words"], None, "no spaces"),
        (["add", ""], None, "1 to 150"),
        (["add", "x" * 151], None, "1 to 150"),
        (["add", "bad\udcff\x1b[31m"], None, "1 to 150"),
        (["add", "bo", "--project", "a/b"], None, "1 to 64"),
        (["add", "bo", "--password-stdin"], "", "too short"),
        (["add", "bo", "--password-stdin"], "password123", "too common"),
        (["add", "bo", "--password-stdin"], PASSWORD.encode("utf-16"), "UTF-8"),
        (["token", "nobody\udcff\x1b"], None, "no person named"),
        (["token", "ana", "--label", "x" * 101], None, "limit of 100"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(arguments, piped, cause, reviewer):
    before = everything_stored()
    refused = tidepool("user", *arguments, input=piped)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert cause in refused.stderr
    assert refused.stderr.rstrip("\n").isprintable()
    assert (everything_stored(), User.objects.count()) == (before, 1)


def test_a_token_is_alone_on_stdout_and_stored_only_as_a_hash(reviewer):
    [token] = tidepool("user", "token", "ana").stdout.splitlines()
    Caller(token).get("plans").ok()
    assert token not in repr(everything_stored())
    tidepool("user", "revoke", "ana")
    assert Caller(token).get("plans").status == reviewer.get("plans").status == 401


def test_roles_take_effect_at_once(agent, reviewer):
    plan_id = agent.submit()
    tidepool("user", "role", "ana", "viewer")
    assert last_event()[3] == {"person": "ana", "project": "default", "role": "viewer", "before": "reviewer"}
    assert reviewer.decide(plan_id, "approve").status == 403
    tidepool("user", "role", "ana", "none")
    assert reviewer.decide(plan_id, "approve").status == 404
    tidepool("user", "admin", "ana")
    reviewer.decide(plan_id, "approve").ok()
    tidepool("user", "admin", "ana", "--remove")
    assert reviewer.get("plans")["results"] == []
    assert tidepool("user", "list").stdout.splitlines() == ["NAME  ROLES", "ana   no role"]


def test_disabling_stops_sessions_and_tokens(reviewer, client):
    client.force_login(reviewer.user)
    tidepool("user", "disable", "ana")
    assert (reviewer.get("plans").status, client.get("/live/").status_code) == (401, 401)
    assert "is disabled" in tidepool("user", "token", "ana").stderr
    tidepool("user", "enable", "ana")
    reviewer.get("plans").ok()


def test_a_change_that_changes_nothing_is_no_event(reviewer):
    events = Event.objects.count()
    for arguments in (["role", "ana", "reviewer"], ["enable", "ana"], ["role", "ana", "none", "--project", "typo"]):
        assert tidepool("user", *arguments).exit_code == 0
    assert (Event.objects.count(), Project.objects.count()) == (events, 1)


def test_a_projects_name_is_the_same_in_any_case():
    assert projects.named(OPERATOR, "Web") == projects.named(OPERATOR, "web")


ADMINS_ONLY = [
    lambda actor, user, agent: people.add_person(actor, "bo", None),
    lambda actor, user, agent: people.set_role(actor, user, "default", "reviewer"),
    lambda actor, user, agent: people.set_admin(actor, user, True),
    lambda actor, user, agent: people.set_active(actor, user, False),
    lambda actor, user, agent: people.set_password(actor, user, PASSWORD),
    lambda actor, user, agent: people.create_token(actor, user, ""),
    lambda actor, user, agent: people.revoke_token(actor, user, user.tokens.get().pk),
    lambda actor, user, agent: projects.named(actor, "new"),
    lambda actor, user, agent: agents.add_agent(actor, "new"),
    lambda actor, user, agent: agents.rotate_token(actor, agent),
    lambda actor, user, agent: agents.revoke(actor, agent),
    lambda actor, user, agent: agents.set_policies(actor, agent, relay=True),
    lambda actor, user, agent: destinations.add(actor, "json://127.0.0.1:9/", "default"),
]


@pytest.mark.parametrize("change", ADMINS_ONLY)
def test_only_an_admin_changes_others_and_it_is_recorded(change, agent, reviewer, viewer, admin):
    stored = Agent.objects.get()
    for actor in (PersonActor(reviewer.user, "web"), AgentActor(stored, "api")):
        with pytest.raises(Forbidden):
            change(actor, viewer.user, stored)
    change(PersonActor(admin.user, "admin"), viewer.user, stored)
    assert last_event()[1:3] == ("root", "admin")


def test_a_person_revokes_only_their_own_tokens(reviewer, viewer):
    with pytest.raises(NotFound):
        people.revoke_token(PersonActor(viewer.user, "web"), viewer.user, reviewer.user.tokens.get().pk)


@pytest.mark.parametrize("change", [people.set_admin, people.set_active])
def test_an_admin_cannot_lock_themselves_out(change, admin):
    with pytest.raises(Forbidden, match="another admin"):
        change(PersonActor(admin.user, "admin"), admin.user, False)


def test_the_first_admin_link_works_once(agent):
    code = first_admin.new_link().split("/")[-2]
    assert not any(map(first_admin.is_valid, ["", code[:-1], "é"]))
    with pytest.raises(Invalid):
        first_admin.create(code, "root", "short")
    assert first_admin.create(code, "root", PASSWORD).is_superuser
    assert (first_admin.new_link(), first_admin.is_valid(code)) == (None, False)
    with pytest.raises(NotFound):
        first_admin.create(code, "second", PASSWORD)
