"""Apprise, which is imported only when it is needed: it loads some two hundred plugins."""

import re
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from apprise import NotifyBase

_HTTP_STATUS = re.compile(r"error=(\d{3})\b")


def send(url: str, title: str, body: str) -> str | None:
    """Why it failed, or None. Apprise's own messages quote parts of the URL, so they are not passed on."""
    from apprise import Apprise, NotifyFormat

    service = service_for(url)
    if service is None:
        return "Apprise can no longer use this URL. Remove the destination and add it again."
    with Apprise([service]).notify(body, title, body_format=NotifyFormat.TEXT) as result:
        if result:
            return None
        status = _HTTP_STATUS.search(" ".join(entry.message for entry in result.logs()))
    if status:
        return f"The receiver answered with HTTP status {status[1]}."
    return "The receiver could not be reached, did not answer in time, or refused the message."


def service_for(url: str) -> "NotifyBase | None":
    """None if Apprise can't use the URL."""
    from apprise import Apprise, AppriseAsset

    asset = AppriseAsset(
        app_id="Tidepool",
        app_desc="Tidepool",
        app_url=settings.TIDEPOOL_URL,
        image_url_mask="",
        image_url_logo="",
        async_mode=False,
    )
    return Apprise.instantiate(url, asset=asset)
