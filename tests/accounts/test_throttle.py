from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client

from tests.support.callers import PASSWORD
from tests.support.operating import last_event, tidepool
from tests.support.visitors import Visitor
from workplans.accounts import throttle

SIGNED_IN, REFUSED, THROTTLED = 302, 200, 429


def attempt(name, password, address="192.0.2.1", path="/login/"):
    return Client(REMOTE_ADDR=address).post(path, {"username": name, "password": password})


def lock(name, **options):
    statuses = [attempt(name, "wrong", **options).status_code for _ in range(5)]
    assert statuses == [REFUSED] * 4 + [THROTTLED]


@pytest.mark.parametrize("path", ["/login/", "/admin/login/"])
def test_five_failures_lock_that_name_at_that_address(path, admin, reviewer):
    lock("root", path=path)
    for door in ("/login/", "/admin/login/"):
        locked = attempt("root", PASSWORD, path=door)
        assert (locked.status_code, locked["Retry-After"]) == (THROTTLED, "600")
    assert attempt(" ｒｏｏｔ", PASSWORD).status_code == THROTTLED
    assert attempt("ana", PASSWORD).status_code == SIGNED_IN
    assert attempt("root", PASSWORD, "192.0.2.2").status_code == SIGNED_IN


def test_an_unknown_name_is_treated_the_same(db):
    lock("nobody")


def test_a_lock_ends_on_time_however_often_it_is_tried(reviewer):
    lock("ana")
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=9))
    assert attempt("ana", "wrong").status_code == THROTTLED
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=1))
    assert attempt("ana", PASSWORD).status_code == SIGNED_IN


@pytest.mark.parametrize(("name", "person"), [("ana", "ana"), ("a-password-by-mistake", None)])
def test_an_admin_lifts_a_lock_on_the_record(name, person, admin, reviewer, client):
    lock(name)
    client.force_login(admin.user)
    client.post("/admin/axes/accessattempt/", {"action": "unlock", "_selected_action": AccessAttempt.objects.get().pk})
    assert last_event() == ("sign_in.unlocked", "root", "admin", {"person": person, "address": "192.0.2.1"})
    assert attempt(name, "wrong").status_code == REFUSED


def test_a_new_password_lifts_the_lock(reviewer):
    lock("ana")
    tidepool("user", "password", "ana", "--password-stdin", input=PASSWORD)
    assert attempt("ana", PASSWORD).status_code == SIGNED_IN


def test_changing_address_gives_only_so_many_more_guesses(reviewer):
    for number in range(throttle.FAILURES_FOR_A_NAME):
        attempt("ana", "wrong", f"192.0.2.{number}")
    assert attempt("ana", PASSWORD, "192.0.2.200").status_code == THROTTLED


def test_changing_name_gives_only_so_many_more_guesses(reviewer, monkeypatch):
    monkeypatch.setattr(throttle, "FAILURES_FROM_AN_ADDRESS", 6)
    for number in range(6):
        attempt(f"name-{number}", "wrong")
    assert attempt("ana", PASSWORD).status_code == THROTTLED
    assert attempt("ana", PASSWORD, "192.0.2.2").status_code == SIGNED_IN


@pytest.mark.parametrize(
    ("first", "second"), [("2001:db8::1", "2001:db8::2:3"), ("192.0.2.1", "::ffff:192.0.2.1"), ("junk", "")]
)
def test_addresses_that_count_as_one(first, second, reviewer):
    lock("ana", address=first)
    assert attempt("ana", PASSWORD, second).status_code == THROTTLED


def test_with_no_proxy_a_forwarded_address_is_ignored(server, live_reviewer):
    def forwarded(number):
        return Visitor(server.url, headers={"X-Forwarded-For": f"192.0.2.{number}"})

    for number in range(5):
        forwarded(number).sign_in(live_reviewer.name, "wrong")
    assert forwarded(9).sign_in(live_reviewer.name) == THROTTLED
