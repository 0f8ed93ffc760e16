"""The production server behind `cqaal serve`."""

from collections.abc import Callable

from flask import Flask
from waitress import create_server

from cqaal.errors import InputError
from cqaal.settings import Settings

_THREADS = 32
_BEHIND_A_PROXY = {
    "trusted_proxy": "*",
    "trusted_proxy_count": 1,
    "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
}


def listen(app: Flask, settings: Settings) -> Callable[[], None]:
    """Take the port, and return what serves it until the process is told to stop."""
    # Pages with an https address sit behind a proxy, and logins are throttled by who is behind it.
    proxy = _BEHIND_A_PROXY if settings.pages_address.startswith("https:") else {}
    try:
        server = create_server(
            app,
            host=settings.host,
            port=settings.port,
            threads=_THREADS,
            connection_limit=500,
            asyncore_use_poll=True,
            **proxy,
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot listen on {settings.host}:{settings.port}: {cause}") from None
    run: Callable[[], None] = server.run
    return run
