"""Where a server is."""

DEFAULT_URL = "http://127.0.0.1:8000"


def is_loopback(url: str) -> bool:
    from urllib.parse import urlsplit  # slow to import, and the hook needs only the constant

    try:
        return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    except ValueError:
        return False
