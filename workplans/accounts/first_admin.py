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


def check(code: str) -> None:
    if not is_valid(code):
        raise NotFound(
            "This set-up link is wrong or has been used. Sign in, or if nobody has an account yet, "
            "use the link that `tidepool serve` printed when it last started."
        )


def create(code: str, username: str, password: str | None) -> User:
    with writing(None):
        check(code)
        return people.add_person(SystemActor("setup"), username, password, admin=True, project=projects.DEFAULT)


def _code() -> str:
    return salted_hmac("tidepool.first_admin", "", algorithm="sha256").hexdigest()[:32]
