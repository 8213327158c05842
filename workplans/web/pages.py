"""What every page shares: who is asking, and whether they get the whole page or its fragment."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, wraps
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django.views.decorators.vary import vary_on_headers
from django_htmx.middleware import HtmxDetails

from workplans.events.actors import PersonActor
from workplans.support.database import snapshot
from workplans.support.errors import Unauthenticated
from workplans.support.text import storable
from workplans.web import queue

View = Callable[..., HttpResponse]


class HtmxRequest(HttpRequest):
    """For annotations: a request that has passed through `HtmxMiddleware`."""

    htmx: HtmxDetails


def for_people(*methods: str, may_write: bool = False) -> Callable[[View], View]:
    """The view needs sign-in, and takes the person as its second argument. A GET reads one snapshot,
    unless it `may_write`, as a search does to bring its index up to date.
    """

    def decorate(view: View) -> View:
        @never_cache
        @vary_on_headers("HX-Request")
        @require_http_methods([*methods, "HEAD"] if "GET" in methods else methods)
        @wraps(view)
        def signed_in(request: HtmxRequest, **path: Any) -> HttpResponse:
            if isinstance(request.user, User):
                reading = nullcontext() if may_write or request.method == "POST" else snapshot()
                with reading, timezone.override(_zone_of(request)):
                    if request.method != "POST" and not request.user.is_superuser:
                        prefetch_related_objects([request.user], "memberships")  # most queries ask for them
                    return view(request, PersonActor(request.user, "web"), **path)
            if request.htmx:
                raise Unauthenticated("You have been signed out. Reload the page and sign in; your drafts are kept.")
            # After sign-in the browser sends a GET, so a POST-only address is replaced by the page above it.
            return redirect_to_login(request.get_full_path() if "GET" in methods else _page_above(request.path))

        return signed_in

    return decorate


def show(request: HtmxRequest, actor: PersonActor, template: str, status: int = 200, **context: Any) -> HttpResponse:
    """The template extends `layout`, so one file gives both the page and the fragment that updates it."""
    if request.htmx:
        return render(request, template, {"layout": "fragment.html", **context}, status=status)
    if "waiting_count" not in context:
        context["waiting_count"] = queue.count(actor)
    return render(request, template, {"layout": "base.html", **context}, status=status)


def typed(text: str) -> str:
    """A form field as it was typed: a browser sends each line break as CRLF."""
    return storable(text).replace("\r\n", "\n")


def number(text: str | None) -> int | None:
    """A whole number from an address or a form, if the database could hold it."""
    return int(text) if text and text.isdecimal() and len(text) < 19 else None


def questions_to_keep(request: HttpRequest) -> list[int]:
    """Those that the page wants to go on showing even if they are closed. See questions.js."""
    return [int(digits) for digits in re.findall(r"[0-9]{1,18}", request.headers.get("Tidepool-Keep", ""))[:100]]


def without_link(message: str, plan_url: str) -> str:
    """A rule's message ends with a link to the plan or its changes, which is of no use on those very pages."""
    return re.sub(rf": {re.escape(plan_url)}\S*", ".", message)


def _zone_of(request: HttpRequest) -> ZoneInfo | None:
    """The reader's time zone, as zone.js has said."""
    name = request.COOKIES.get("tidepool_zone")
    return ZoneInfo(name) if name and name in _zones() else None


@cache
def _zones() -> set[str]:
    return available_timezones()


def _page_above(path: str) -> str:
    return path.rstrip("/").rpartition("/")[0] + "/"
