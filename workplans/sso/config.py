"""Reading the `TIDEPOOL_OIDC_` variables. The settings call this, so it imports no models."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from workplans.accounts import names
from workplans.support.errors import Invalid

_PREFIX = "TIDEPOOL_OIDC_"
_REQUIRED = ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
_OPTIONAL = ("GROUPS", "GROUPS_CLAIM", "SCOPES")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Two entries with no semicolon between them. `cn=admin,ou=groups` is one LDAP name.
_RUN_TOGETHER = re.compile(r"=(viewer:|reviewer:|admin[,\s][^=]*$)")
_MOST_CHARACTERS = 255  # of an issuer or a group, as the database holds them


@dataclass(frozen=True)
class Grant:
    """What the members of one group get. With no project, they are admins."""

    group: str
    role: str
    project: str | None = None


@dataclass(frozen=True)
class Config:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    grants: tuple[Grant, ...]
    groups_claim: str
    scopes: tuple[str, ...]

    @property
    def host(self) -> str:
        """What the pages call the provider."""
        return urlsplit(self.issuer).netloc


def read(environment: Mapping[str, str]) -> Config:
    given = {
        name.removeprefix(_PREFIX): value.strip()
        for name, value in environment.items()
        if name.startswith(_PREFIX) and value.strip()
    }
    if unknown := sorted(given.keys() - {*_REQUIRED, *_OPTIONAL}):
        known = ", ".join(_PREFIX + name for name in _REQUIRED + _OPTIONAL)
        raise ImproperlyConfigured(f"{_PREFIX}{unknown[0]} is not a setting. Those of single sign-on are {known}.")
    if missing := [_PREFIX + name for name in _REQUIRED if name not in given]:
        raise ImproperlyConfigured(
            f"Single sign-on also needs {' and '.join(missing)}. To do without it, unset every {_PREFIX} variable."
        )
    if not find_spec("authlib"):
        raise ImproperlyConfigured("Single sign-on needs its library. Install `tidepool-workplans[sso]`.")
    return Config(
        issuer=_issuer(given["ISSUER"]),
        client_id=given["CLIENT_ID"],
        client_secret=given["CLIENT_SECRET"],
        grants=tuple(_grant(entry.strip()) for entry in given.get("GROUPS", "").split(";") if entry.strip()),
        groups_claim=given.get("GROUPS_CLAIM", "groups"),
        scopes=tuple(given.get("SCOPES", "").split()),
    )


def _issuer(url: str) -> str:
    try:
        address = urlsplit(url)
        is_private = address.scheme == "https" or (address.scheme == "http" and address.hostname in _LOOPBACK)
        has_more = address.query or address.fragment or address.username or "/.well-known/" in address.path
        if not is_private or not address.hostname or has_more or address.port == 0 or len(url) > _MOST_CHARACTERS:
            raise ValueError
    except ValueError:
        raise ImproperlyConfigured(
            f"{_PREFIX}ISSUER must be the provider's https address, without /.well-known/ and what follows it: "
            "https://login.example.com/realms/staff"
        ) from None
    return url


def _grant(entry: str) -> Grant:
    group, _, right = (part.strip() for part in entry.rpartition("="))  # an LDAP group's name has its own "="
    role, _, project = (part.strip() for part in right.partition(":"))
    if not 0 < len(group) <= _MOST_CHARACTERS or not (right == "admin" or (role in ("viewer", "reviewer") and project)):
        raise ImproperlyConfigured(
            f"{_PREFIX}GROUPS has {entry!r}. Write GROUP=viewer:PROJECT, GROUP=reviewer:PROJECT or GROUP=admin, "
            "with a semicolon between entries."
        )
    if _RUN_TOGETHER.search(group):
        raise ImproperlyConfigured(f"{_PREFIX}GROUPS has {entry!r}. Put a semicolon between entries.")
    if role == "admin":
        return Grant(group, role)
    try:
        names.check_slug(project, "project")
    except Invalid:
        raise ImproperlyConfigured(f"{_PREFIX}GROUPS has {entry!r}, and {project!r} can't name a project.") from None
    return Grant(group, role, project)
