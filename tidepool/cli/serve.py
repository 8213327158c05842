"""`tidepool serve`."""

import errno
import ipaddress
import os
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import click

from tidepool.cli.serverside import Failure, database, say
from tidepool.hooks import local_server
from tidepool.protocol.invocation import command_line

_BACKLOG = 2048  # gunicorn's default


@click.command()
@click.option("--bind", default="127.0.0.1:8000", metavar="HOST:PORT", show_default=True, help="Where to listen.")
@click.option("--workers", default=2, type=click.IntRange(min=1), metavar="N", show_default=True, help="Processes.")
def serve(bind: str, workers: int) -> None:
    """Run the server."""
    host, port = _host_and_port(bind)
    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    everywhere = ipaddress.ip_address(address).is_unspecified
    own_address = ("::1" if ":" in address else "127.0.0.1") if everywhere else address
    if not os.environ.get("TIDEPOOL_URL", "").strip():
        os.environ["TIDEPOOL_URL"] = f"http://{_joined(own_address if everywhere else host, port)}"
        if everywhere:
            say("To open the pages from other machines, set TIDEPOOL_URL to the address that they will use.")
    with database():
        from django.conf import settings

        from tidepool.cli.gunicorn import Server
        from workplans.accounts import first_admin

        url, link = settings.TIDEPOOL_URL, first_admin.new_link()
    if os.environ.get("DATABASE_URL") and not os.environ.get("TIDEPOOL_SECRET_KEY"):
        say("If other servers share this database, give them all one TIDEPOOL_SECRET_KEY.")
    greeting = _greeting(url, _joined(address, port), link)
    proxies = _trusted_proxies(url, port)
    arguments = ["--bind", _joined(host, port), "--workers", str(workers)]
    with suppress(OSError):  # a full disk must not keep the server down
        local_server.remember(str(settings.TIDEPOOL_DATA), own_address, port, arguments)
    Server(f"fd://{listener.detach()}", workers, lambda: click.echo(greeting), proxies).run()


def _host_and_port(bind: str) -> tuple[str, int]:
    host, _, port = bind.rpartition(":")
    bracketed = host.startswith("[") and host.endswith("]")
    if not (port.isdecimal() and len(port) <= 5 and int(port) < 2**16) or (":" in host and not bracketed):
        raise Failure(f"--bind takes HOST:PORT, such as 127.0.0.1:8000 or [::1]:8000, and not {bind!r}.")
    return host.strip("[]") or "127.0.0.1", int(port)


def _listen(host: str, port: int) -> socket.socket:
    """Done here, because gunicorn would retry for five seconds, and the settings need to know the port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG, dualstack_ipv6=host == "::")
    except (OSError, TypeError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise Failure(
                f"{_joined(host, port)} is already in use. Stop what runs there, or choose another port with --bind."
            ) from None
        raise Failure(f"Can't listen on {_joined(host, port)}: {error}. Check --bind.") from None


def _joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _trusted_proxies(url: str, port: int) -> str:
    """Whose X-Forwarded-For is believed. With no proxy in front, only someone dodging the throttle would send one."""
    public = urlsplit(url)
    direct = public.scheme == "http" and (public.port or 80) == port
    proxies = os.environ.get("FORWARDED_ALLOW_IPS", "" if direct else "127.0.0.1,::1")
    try:
        for proxy in filter(None, map(str.strip, proxies.split(","))):
            ipaddress.ip_network(proxy)
    except ValueError as error:
        raise Failure(f"FORWARDED_ALLOW_IPS must list your proxies' addresses or networks: {error}.") from None
    return proxies


def _greeting(url: str, bound: str, link: str | None) -> str:
    lines = [f"Tidepool is at {url}" + ("" if url == f"http://{bound}" else f" (listening on {bound})")]
    if link:
        demo = command_line("demo", url)
        lines += [
            "",
            "Create the first admin with this link, which works once:",
            f"  {link}",
            "",
            "Then, in another terminal, watch an agent ask for your approval:",
            f"  {demo}",
            "",
        ]
    return "\n".join(lines)
