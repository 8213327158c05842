import os
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.support.operating import tidepool
from workplans.sso import config
from workplans.sso.config import Grant


def test_groups_are_read_whatever_their_names_hold(variables):
    groups = "/org/Web team = reviewer:web;cn=admin,ou=groups=admin;\n a:b=viewer:docs;"
    read = config.read(variables | {"TIDEPOOL_OIDC_GROUPS": groups})
    assert read.grants == (
        Grant("/org/Web team", "reviewer", "web"),
        Grant("cn=admin,ou=groups", "admin"),
        Grant("a:b", "viewer", "docs"),
    )
    assert "hush" not in repr(read)


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("CLIENT_SECRET", " ", "also needs TIDEPOOL_OIDC_CLIENT_SECRET"),
        ("ISSUER", "", "also needs TIDEPOOL_OIDC_ISSUER"),
        ("GROUP", "a=admin", "TIDEPOOL_OIDC_GROUP is not a setting"),
        *(("ISSUER", url, "https address") for url in ("id.example.com", "http://id.example.com", "https://[")),
        ("ISSUER", "https://id.example.com/.well-known/openid-configuration", "without /.well-known/"),
        *(("GROUPS", entry, "Write GROUP=") for entry in ("a", "=admin", "a=reviewer", "a=boss:web", "a=admin:web")),
        *(("GROUPS", f"a=admin{gap}b=viewer:web", "Put a semicolon") for gap in (",", " ", "\n")),
        ("GROUPS", "a=viewer:web, b=admin", "Put a semicolon"),
        ("GROUPS", "a=viewer:my web", "can't name a project"),
    ],
)
def test_a_wrong_variable_is_named(name, value, advice, variables):
    with pytest.raises(ImproperlyConfigured, match=advice):
        config.read(variables | {f"TIDEPOOL_OIDC_{name}": value})


def test_a_missing_extra_is_named(variables, monkeypatch):
    monkeypatch.setitem(sys.modules, "authlib", None)
    with pytest.raises(ImproperlyConfigured, match=r"tidepool-workplans\[sso\]"):
        config.read(variables)


def python(*arguments, **variables):
    env = {**os.environ, "DJANGO_SETTINGS_MODULE": "tidepool.settings", **variables}
    return subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("TIDEPOOL_OIDC_CLIENT_ID", "tidepool", "needs TIDEPOOL_OIDC_ISSUER and TIDEPOOL_OIDC_CLIENT_SECRET"),
        ("TIDEPOOL_PASSWORD_SIGN_IN", "off", "nobody could sign in"),
        ("TIDEPOOL_PASSWORD_SIGN_IN", "never", "must be on or off"),
    ],
)
def test_a_command_stops_with_one_line(name, value, advice):
    ran = python("-m", "tidepool", "user", "list", **{name: value})
    [line] = ran.stderr.splitlines()
    assert (ran.returncode, advice in line) == (1, True)


def test_with_passwords_off_no_backend_checks_one_or_keeps_its_session(variables):
    program = "from tidepool.settings import *; print(*AUTHENTICATION_BACKENDS)"
    backends = python("-c", program, TIDEPOOL_PASSWORD_SIGN_IN="off", **variables).stdout.split()
    assert backends == ["axes.backends.AxesStandaloneBackend", "workplans.sso.backend.Backend"]


def test_without_the_variables_none_of_it_is_imported():
    program = "import sys, django; django.setup(); import tidepool.urls; print(*sys.modules)"
    modules = python("-c", program, TIDEPOOL_OIDC_ISSUER="").stdout.split()
    assert "workplans.web.sign_in" in modules
    assert [name for name in modules if {"sso", "authlib", "joserfc"} & set(name.split("."))] == []


def test_without_the_variables_nobody_meets_it(client, admin):
    pages = [client.get("/login/")]
    client.force_login(admin.user)
    pages += [client.get(path) for path in ("/", "/account/", "/admin/", "/admin/auth/user/")]
    assert [page.status_code for page in pages] == [200] * 5
    assert [page for page in pages if "sign-on" in page.text or "/sso/start" in page.text] == []
    assert {client.get(f"/sso/{name}/").status_code for name in ("start", "callback", "link")} == {404}
    assert "not set up" in tidepool("user", "invite", "root").stderr
