"""Sending a file that is made for one request."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from flask import Response, send_file

from cqaal.web.pages.context import project, settings


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    """A nameless file. It stays open for `download`, unless writing it fails."""
    with ExitStack() as on_failure:
        yield on_failure.enter_context(tempfile.TemporaryFile(dir=settings().home))
        on_failure.pop_all()


def download(stream: IO[bytes], name: str) -> Response:
    stream.seek(0)
    return send_file(stream, as_attachment=True, download_name=f"project-{project().id}-{name}")
