"""The production server behind `cqaal serve`."""

from collections.abc import Callable

from flask import Flask
from waitress import create_server

from cqaal.errors import InputError
from cqaal.settings import Settings

_THREADS = 32


def listen(app: Flask, settings: Settings) -> Callable[[], None]:
    """Take the port, and return what serves it until the process is told to stop."""
    try:
        server = create_server(
            app,
            host=settings.host,
            port=settings.port,
            threads=_THREADS,
            connection_limit=500,
            asyncore_use_poll=True,
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot listen on {settings.host}:{settings.port}: {cause}") from None
    run: Callable[[], None] = server.run
    return run
