"""A person's name may be typed in any letter case, at every door."""

from unittest import mock

import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from tests.accounts.test_throttle import REFUSED, SIGNED_IN, THROTTLED, attempt, lock
from tests.support.callers import PASSWORD
from tests.support.cast import new_person
from tests.support.operating import last_event, tidepool
from workplans.accounts import people
from workplans.support.errors import Invalid

pytestmark = pytest.mark.django_db


def signed_in_as(name, path="/login/"):
    client = Client()
    client.post(path, {"username": name, "password": PASSWORD})
    return get_user(client).get_username()


@pytest.mark.parametrize("path", ["/login/", "/admin/login/"])
@pytest.mark.parametrize(("stored", "typed"), [("Rita", "rita"), ("rita", " RITA "), ("Émile", "éMILE")])
def test_signing_in(stored, typed, path):
    new_person(stored, admin=True)
    assert signed_in_as(typed, path) == stored


def test_a_name_is_taken_in_every_case_and_alphabet():
    new_person("Émile")
    with pytest.raises(Invalid, match="Émile already exists"):
        people.new_username("émile")


def test_stored_people_whose_names_differ_only_in_case_stay_apart():
    for name in ("Rita", "RITA"):
        User.objects.create_user(name, password=PASSWORD)
    assert [signed_in_as(name) for name in ("Rita", "RITA", "rita")] == ["Rita", "RITA", ""]
    with pytest.raises(Invalid, match="RITA and Rita"):
        people.named("rita")
    lock("Rita")
    assert attempt("RITA", PASSWORD).status_code == SIGNED_IN
    assert attempt("Rita", PASSWORD).status_code == THROTTLED


@pytest.mark.parametrize("exists", [True, False])
def test_changing_case_gives_no_more_guesses_and_does_not_show_who_exists(exists):
    if exists:
        new_person("Rita")
    statuses = [attempt(name, "wrong").status_code for name in ("rita", "Rita", "RITA", "rIta", "ritA")]
    assert statuses == [REFUSED] * 4 + [THROTTLED]


def test_a_new_password_lifts_a_lock_that_another_case_caused():
    new_person("Rita")
    lock("rita")
    tidepool("user", "password", "RITA", "--password-stdin", input=PASSWORD)
    assert last_event()[3]["person"] == "Rita"
    assert attempt("rita", PASSWORD).status_code == SIGNED_IN


def test_manage_py_finds_the_person():
    new_person("Rita")
    with mock.patch("getpass.getpass", return_value="another long password"):
        call_command("changepassword", "rita")
    assert User.objects.get().check_password("another long password")
