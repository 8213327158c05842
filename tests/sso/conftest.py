from importlib.util import find_spec

import pytest
from django.contrib import auth

from tests.support.needs import need
from workplans.audit.chains import Verification
from workplans.sso import config

GROUPS = "devs=reviewer:web; staff=viewer:Web; staff=viewer:docs; cn=ops,ou=groups=admin"


@pytest.fixture
def variables():
    need(find_spec("authlib"), "the extra [sso]")
    return {
        "TIDEPOOL_OIDC_ISSUER": "https://id.example.com",
        "TIDEPOOL_OIDC_CLIENT_ID": "tidepool",
        "TIDEPOOL_OIDC_CLIENT_SECRET": "hush-hush",
    }


@pytest.fixture
def provider(db, settings, variables):
    """Switches single sign-on on, in this process."""
    from tests.sso import urls  # before the setting, or later tests would find these addresses too
    from tests.sso.scripted import ScriptedProvider

    with ScriptedProvider() as running:
        given = {"TIDEPOOL_OIDC_ISSUER": running.issuer, "TIDEPOOL_OIDC_GROUPS": GROUPS}
        settings.TIDEPOOL_OIDC = config.read(variables | given)
        settings.ROOT_URLCONF = urls.__name__
        settings.AUTHENTICATION_BACKENDS = [*settings.AUTHENTICATION_BACKENDS, "workplans.sso.backend.Backend"]
        yield running
        running.shutdown()


@pytest.fixture
def verified(db):
    """Whatever the test did, the record must account for it."""
    yield
    assert list(Verification().problems()) == []


@pytest.fixture
def sign_in(provider, admin, client):
    """Goes to the provider and back, on a server that has its first admin."""
    return lambda next="", **claims: client.get(provider.vouch(client.get("/sso/start/", {"next": next}).url, **claims))


@pytest.fixture
def who(client):
    """The name of whoever is signed in, or ""."""
    return lambda browser=client: auth.get_user(browser).username
