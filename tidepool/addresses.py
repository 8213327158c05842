"""What a URL says about where a server is."""

from urllib.parse import urlsplit


def is_loopback(url: str) -> bool:
    try:
        return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    except ValueError:
        return False
