"""What is asked of the provider, and which of its answers are believed."""

import dataclasses
import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.test import Client

from tests.support.states import everything_stored

pytestmark = pytest.mark.usefixtures("admin")
DISCOVERY = "/.well-known/openid-configuration"


def start(client):
    return client.get("/sso/start/").url


def asked(client):
    return dict(parse_qsl(urlsplit(start(client)).query))


def test_the_request_has_pkce_a_nonce_and_the_public_address(provider, client, settings):
    settings.TIDEPOOL_URL = "https://tidepool.example.com"
    first, second = asked(client), asked(client)
    assert first["redirect_uri"] == "https://tidepool.example.com/sso/callback/"
    assert (first["response_type"], first["code_challenge_method"], "prompt" in first) == ("code", "S256", False)
    assert all(first[name] != second[name] for name in ("state", "nonce", "code_challenge"))


def test_scopes(provider, client, settings):
    assert asked(client)["scope"] == "openid profile email"
    provider.metadata["scopes_supported"] = ["openid", "groups"]
    assert asked(client)["scope"] == "openid profile email groups"
    settings.TIDEPOOL_OIDC = dataclasses.replace(settings.TIDEPOOL_OIDC, scopes=("roles",))
    assert asked(client)["scope"] == "openid roles"


@pytest.mark.parametrize(
    "claims",
    [
        {"iss": "https://other.example.com"},
        {"aud": "another-client"},
        {"exp": 1_000_000_000},
        {"nonce": "another"},
        *({name: None} for name in ("iss", "aud", "exp", "nonce", "sub")),
        *({"subject": subject} for subject in ("", "a\0", "a" * 256, 7)),
    ],
    ids=lambda claims: str(claims)[:30],
)
def test_a_token_with_a_wrong_claim_is_refused(claims, sign_in, who):
    before = everything_stored()
    assert "did not pass" in sign_in(**claims).text
    assert (who(), everything_stored()) == ("", before)


def test_a_token_that_another_key_signed_is_refused(provider, sign_in, who):
    assert "did not pass" in sign_in(key=provider.other_key).text
    assert not who()


def test_a_token_that_is_unsigned_or_missing_is_refused(provider, client, who):
    callback = provider.vouch(start(client))
    answer = provider.answers["/token"]
    answer["id_token"] = f"eyJhbGciOiJub25lIn0.{answer['id_token'].split('.')[1]}."  # {"alg":"none"}
    assert "did not pass" in client.get(callback).text
    callback = provider.vouch(start(client))
    provider.answers["/token"] = {"access_token": "a", "userinfo": {"iss": provider.issuer, "sub": "s1"}}
    assert "did not pass" in client.get(callback).text
    assert not who()


@pytest.mark.parametrize(
    ("path", "answer", "advice"),
    [
        (DISCOVERY, 404, "check TIDEPOOL_OIDC_ISSUER"),
        (DISCOVERY, {"issuer": "https://other.example.com"}, "check TIDEPOOL_OIDC_ISSUER"),
        (DISCOVERY, ["no", "object"], "did not pass"),
        ("/token", 502, "can’t reach"),
        ("/token", {"error": "invalid_client"}, "check TIDEPOOL_OIDC_CLIENT_ID"),
        ("/token", {"error": "invalid_grant"}, "has expired or has been used"),
        ("/keys", {}, "did not pass"),
        ("/userinfo", 500, "can’t reach"),
        ("/userinfo", {"sub": "someone-else", "groups": ["devs"]}, "did not pass"),
    ],
)
def test_a_provider_that_fails_is_explained(path, answer, advice, provider, client, who, caplog):
    callback = provider.vouch(start(client))
    provider.answers[path] = answer
    page = client.get(callback)
    assert (page.status_code, advice in page.text, who()) == (503, True, "")
    assert "Single sign-on through" in caplog.text
    assert "hush" not in caplog.text + page.text


def test_a_callback_counts_once_in_its_own_browser_and_for_an_hour(provider, client, who, monkeypatch):
    callback, other = provider.vouch(start(client)), Client()
    start(other)
    assert (other.get(callback).status_code, who(other)) == (400, "")
    later = time.time() + 3601
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        assert "That sign-in is over" in client.get(callback).text
    assert client.get(callback).status_code == 302
    before = everything_stored()
    assert "still signed in as <strong>nia" in client.get(callback).text
    assert everything_stored() == before


def test_only_a_refusal_that_was_asked_for_is_quoted(provider, client):
    refusal = "&error=access_denied&error_description=<b>Call+us"
    assert "Call us" not in client.get(f"/sso/callback/?state=guess{refusal}").text
    page = client.get(provider.vouch(start(client)) + refusal)
    assert (page.status_code, "&lt;b&gt;Call us" in page.text) == (403, True)


def test_next_stays_on_this_server(sign_in):
    assert sign_in(next="/history/?q=a&b=c", groups=["devs"]).url == "/history/?q=a&b=c"
    elsewhere = ["https://x.example/", "//x.example", "/\\x.example", "/\t/x.example", "javascript:alert(1)"]
    for bad in [*elsewhere, "logout", "/" + "a" * 20_000]:
        assert sign_in(next=bad, groups=["devs"]).url == "/", bad
