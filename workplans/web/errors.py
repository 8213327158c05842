"""Refusals and outages, as pages that say what to do next."""

import logging

from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from workplans.support.database import OUTAGES
from workplans.support.errors import Forbidden, Refusal, Unavailable
from workplans.web.pages import HtmxRequest

logger = logging.getLogger(__name__)

_TITLES = {
    400: "That didn’t go through",
    403: "You can’t do that",
    404: "Not found",
    409: "That no longer applies",
    503: "Tidepool is busy",
}
_TYPED_FIELDS = ("note", "comment_text", "content", "answer")


class RefusalMiddleware(MiddlewareMixin):
    def process_exception(self, request: HtmxRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, OUTAGES):
            logger.error("The database failed a page: %s", exception)
            exception = Unavailable()
        return refused(request, exception) if isinstance(exception, Refusal) else None


def csrf_failure(request: HtmxRequest, reason: str = "") -> HttpResponse:
    advice = (
        "This form has expired, so nothing was changed. Reload the page and try again. If it keeps happening, allow "
        "cookies for this site, and check that TIDEPOOL_URL is the address in your browser."
    )
    return refused(request, Forbidden(advice), "The form has expired")


def refused(request: HtmxRequest, refusal: Refusal, title: str = "") -> HttpResponse:
    """The error as a page, or as plain text for htmx. It reads nothing from the database, which may be down."""
    headers = {**refusal.headers(), "Vary": "HX-Request"}
    if request.htmx:
        return HttpResponse(refusal.message, "text/plain; charset=utf-8", refusal.status, headers=headers)
    context = {
        "title": title or _TITLES.get(refusal.status, _TITLES[400]),
        "status": refusal.status,
        "message": refusal.message,
        "typed": [text for name in _TYPED_FIELDS for text in request.POST.getlist(name) if text.strip()],
    }
    return HttpResponse(render_to_string("error.html", context), status=refusal.status, headers=headers)
