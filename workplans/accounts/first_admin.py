"""The link that creates the first admin. It comes from the secret key, so every server on a database agrees on it."""

from django.conf import settings
from django.contrib.auth.models import User
from django.utils.crypto import constant_time_compare, salted_hmac

from workplans.accounts import people, projects
from workplans.events.actors import SystemActor
from workplans.support.database import writing
from workplans.support.errors import NotFound


def new_link() -> str | None:
    """None once there is a user."""
    return None if User.objects.exists() else f"{settings.TIDEPOOL_URL}/setup/{_code()}/"


def is_valid(code: str) -> bool:
    return constant_time_compare(code, _code()) and not User.objects.exists()


def create(code: str, username: str, password: str) -> User:
    with writing(None):
        if not is_valid(code):
            raise NotFound(
                "This link has been used, or is not this server's. "
                "Sign in, or add an admin with `tidepool user add NAME --admin`."
            )
        return people.add_person(SystemActor("setup"), username, password, admin=True, project=projects.DEFAULT)


def _code() -> str:
    return salted_hmac("tidepool.first_admin", "", algorithm="sha256").hexdigest()[:32]
