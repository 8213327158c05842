"""Every error of the API has one shape."""

import logging
from typing import Any, NotRequired

import orjson
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.http import HttpResponse
from rest_framework.exceptions import MethodNotAllowed
from typing_extensions import TypedDict

from workplans.support import database
from workplans.support.errors import Invalid, Refusal, TooLarge, Unavailable, WrongMethod

logger = logging.getLogger(__name__)


class Error(TypedDict):
    code: str
    message: str
    fields: NotRequired[dict[str, str]]


class ErrorAnswer(TypedDict):
    error: Error


def handle_exception(exception: Exception, context: Any = None) -> HttpResponse | None:
    refusal = as_refusal(exception)
    if refusal is None:
        return None
    return HttpResponse(orjson.dumps(refusal.body()), "application/json", refusal.status, headers=refusal.headers())


def as_refusal(exception: Exception) -> Refusal | None:
    if isinstance(exception, Refusal):
        return exception
    if isinstance(exception, database.OUTAGES):
        logger.error("The database failed a request: %s", exception)
        return Unavailable()
    if isinstance(exception, RequestDataTooBig):
        return TooLarge()
    if isinstance(exception, TooManyFieldsSent):
        return Invalid("The address has too many parameters. See /api/docs/ for the ones that it takes.")
    if isinstance(exception, MethodNotAllowed):
        return WrongMethod(f"{exception.detail} See /api/docs/ for the method to use.")
    return None
