"""The exchange with the provider: the code flow with discovery and PKCE, through Authlib.

Authlib keeps the state, nonce and verifier in the browser's session for an hour. It checks the state, and the ID
token's signature, issuer, audience, expiry and nonce.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import requests
from authlib.integrations.django_client import DjangoIntegration, DjangoOAuth2App, OAuthError
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from joserfc.errors import JoseError

from workplans.sso.identities import Claims
from workplans.support.errors import Forbidden, Refusal
from workplans.support.text import shortened, storable

logger = logging.getLogger(__name__)

_NAME = "provider"
_WAIT_SECONDS = 5
_SUBJECT_CHARACTERS = 255  # OpenID Connect's own limit


class ProviderFailed(Refusal):
    # Not 502, which some proxies replace with a page of their own.
    status, code = 503, "unavailable"


def begin(request: HttpRequest, errand: dict[str, Any], *, ask_again: bool = False) -> str:
    """Where to send the browser. `ask_again` has the provider ask who they are, even if it knows."""
    client, redirect_uri = _client(), settings.TIDEPOOL_URL + reverse("sso-callback")
    with _explained():
        scope = _scope(client.load_server_metadata())
        started = client.create_authorization_url(redirect_uri, scope=scope, prompt="login" if ask_again else None)
    client.save_authorize_data(request, redirect_uri=redirect_uri, errand=errand, **started)
    return str(started["url"])


def errand_of(request: HttpRequest) -> dict[str, Any] | None:
    """What `begin` was given, if this browser began the sign-in that it comes back from, and has not ended it."""
    started = DjangoIntegration(_NAME).get_state_data(request.session, request.GET.get("state"))
    return started["errand"] if started else None


def finish(request: HttpRequest) -> Claims:
    """Who the provider says that this is."""
    config, client = settings.TIDEPOOL_OIDC, _client()
    if error := request.GET.get("error"):
        client.framework.clear_state_data(request.session, request.GET.get("state"))
        reason = shortened(request.GET.get("error_description") or error).rstrip(".")
        raise Forbidden(f"{config.host} did not sign you in. It says: “{reason}”. Try again, or ask whoever runs it.")
    with _explained():
        token = client.authorize_access_token(request)
        if "id_token" not in token:  # Authlib has then checked nothing
            raise ValueError("It sent no ID token.")
        said = dict(token["userinfo"])
        if "userinfo_endpoint" in client.server_metadata:  # many providers give names and groups only there
            said = {**client.userinfo(token=token), **said}
        return _claims(said)


def _client() -> DjangoOAuth2App:
    """A new one each time, so that the provider's keys are never stale, and nobody is sent to one that is down."""
    config = settings.TIDEPOOL_OIDC
    return DjangoOAuth2App(
        DjangoIntegration(_NAME),
        _NAME,
        client_id=config.client_id,
        client_secret=config.client_secret,
        issuer=config.issuer,
        server_metadata_url=f"{config.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"code_challenge_method": "S256", "default_timeout": _WAIT_SECONDS},
    )


def _scope(metadata: Mapping[str, Any]) -> str:
    """Some providers name groups only if asked for that scope, and others refuse a scope that they don't list."""
    config = settings.TIDEPOOL_OIDC
    groups = ["groups"] if config.grants and "groups" in metadata.get("scopes_supported", ()) else []
    return " ".join(dict.fromkeys(["openid", *(config.scopes or ["profile", "email", *groups])]))


def _claims(said: Mapping[str, Any]) -> Claims:
    subject = said["sub"]
    if not 0 < len(subject) <= _SUBJECT_CHARACTERS or subject != storable(subject):
        raise ValueError("Its subject is empty, too long or not text.")
    email = said.get("email") if said.get("email_verified") is True else None
    groups = said.get(settings.TIDEPOOL_OIDC.groups_claim)
    return Claims(
        issuer=said["iss"],
        subject=subject,
        names=_texts([said.get("preferred_username"), email, said.get("name")]),
        groups=_texts(groups if isinstance(groups, list) else [groups]),
    )


def _texts(values: list[Any]) -> tuple[str, ...]:
    return tuple(value for value in values if isinstance(value, str))


@contextmanager
def _explained() -> Iterator[None]:
    """The page says what kind of failure it was, and the log has the cause."""
    config = settings.TIDEPOOL_OIDC
    try:
        yield
    # Authlib raises the built-in ones when an answer lacks a part, or has another shape.
    except (OAuthError, JoseError, OSError, ValueError, RuntimeError, LookupError, TypeError, AttributeError) as error:
        logger.warning("Single sign-on through %s failed. %s: %s", config.issuer, type(error).__name__, error)
        raise ProviderFailed(f"{_advice(error, config.host)} The server’s log has the cause.") from None


def _advice(error: Exception, host: str) -> str:
    code = error.error if isinstance(error, OAuthError) else None
    status = error.response.status_code if isinstance(error, requests.HTTPError) and error.response is not None else 0
    if isinstance(error, requests.exceptions.SSLError):
        return f"Tidepool does not trust the certificate of {host}. Tell an admin."
    if isinstance(error, requests.ConnectionError | requests.Timeout) or status >= 500:
        return f"Tidepool can’t reach {host}. Try again in a minute, and tell an admin if it lasts."
    if code == "invalid_grant":
        return f"{host} says that this sign-in has expired or has been used. Try again."
    if code in ("invalid_client", "unauthorized_client"):
        return f"{host} refused Tidepool. Ask an admin to check TIDEPOOL_OIDC_CLIENT_ID and its secret."
    if code == "mismatching_issuer" or status == 404:
        return f"{host} is not the provider that Tidepool expects. Ask an admin to check TIDEPOOL_OIDC_ISSUER."
    return f"The answer from {host} did not pass Tidepool’s checks, so you were not signed in. Tell an admin."
