"""Apprise, which is imported only when it is needed: it loads some two hundred plugins."""

import re
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from apprise import NotifyBase

_HTTP_STATUS = re.compile(r"error=(\d{3})\b")


def send(url: str, title: str, body: str) -> str | None:
    """Why it failed, or None. Apprise's own messages quote parts of the URL, so they are not passed on.

    The body's last line is a link. The rest, and the title, hold no markup: see `messages.inert`.
    """
    from apprise import Apprise, NotifyFormat

    service = service_for(url)
    if service is None:
        return "Apprise can no longer use this URL. Remove the destination and add it again."
    body_format = NotifyFormat.TEXT
    if service.resolve_format(body_format) == NotifyFormat.MARKDOWN:
        # For a service that takes only Markdown, such as Teams, Apprise would escape the link with the text.
        *lines, link = body.split("\n")
        body, body_format = "\n\n".join([*lines, f"[Open in Tidepool]({link})"]), NotifyFormat.MARKDOWN
    with Apprise([service]).notify(body, title, body_format=body_format) as result:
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
