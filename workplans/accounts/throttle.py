"""Throttling failed sign-ins, with django-axes."""

import ipaddress
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.helpers import get_client_username
from axes.models import AccessAttempt
from django.conf import settings
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

# Beside AXES_FAILURE_LIMIT, which is for one name from one address.
FAILURES_FOR_A_NAME = 20
FAILURES_FROM_AN_ADDRESS = 100


class Handler(AxesDatabaseHandler):
    def is_locked(self, request: Any, credentials: dict[str, Any] | None = None) -> bool:
        return (
            super().is_locked(request, credentials)
            or _failures(username=get_client_username(request, credentials)) >= FAILURES_FOR_A_NAME
            or _failures(ip_address=request.axes_ip_address) >= FAILURES_FROM_AN_ADDRESS
        )


def _failures(**of: str | None) -> int:
    recent = AccessAttempt.objects.filter(attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME, **of)
    return recent.aggregate(total=Sum("failures_since_start"))["total"] or 0


def client_address(request: HttpRequest) -> str | None:
    """Behind a trusted proxy, uvicorn has put the visitor's address in REMOTE_ADDR. An IPv6 /64 counts as one."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return None
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.IPv6Address(address.packed[:8] + bytes(8)))
    return str(address)


def locked_out(request: HttpRequest, response: HttpResponse, credentials: dict[str, Any] | None) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    page = render(request, "registration/locked_out.html", {"minutes": seconds // 60}, status=429)
    page["Retry-After"] = seconds
    return page
