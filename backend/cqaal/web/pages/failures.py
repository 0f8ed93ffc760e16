"""Telling the reader what went wrong: beside the field, above the page, or as a page of its own."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from urllib.parse import urlsplit

from flask import Blueprint, flash, redirect, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException
from wtforms import Field

from cqaal.domain.refusals import RefusalError
from cqaal.errors import CqaalError, InputError, LabelStudioError, NotFoundError, StorageError
from cqaal.labelstudio.api import RefusedError
from cqaal.web.pages.causes import cause
from cqaal.web.pages.context import link, render
from cqaal.web.pages.language import gettext as _

log = logging.getLogger(__name__)


def install(pages: Blueprint) -> None:
    pages.register_error_handler(CqaalError, _on_failure)
    pages.register_error_handler(HTTPException, _on_http_error)


def explain(error: CqaalError) -> str:
    if isinstance(error, RefusalError):
        return _(error.obstacle.value, **error.values)
    if isinstance(error, LabelStudioError):
        return _("Label Studio could not be used: %(cause)s", cause=cause(error))
    if isinstance(error, StorageError):
        return _("The server's storage could not be used: %(cause)s", cause=cause(error))
    return _("This could not be used: %(cause)s", cause=cause(error))


@contextmanager
def failures_beside(field: Field, **elsewhere: Field) -> Iterator[None]:
    """Put a failure beside this field, or beside the one given under its obstacle's name."""
    try:
        yield
    except (InputError, LabelStudioError) as error:
        if isinstance(error, RefusalError):
            field = elsewhere.get(error.obstacle.name.lower(), field)
        elif isinstance(error, RefusedError) and error.status == HTTPStatus.UNAUTHORIZED:
            field = elsewhere.get("token", field)
        field.errors = [*field.errors, explain(error)]


@contextmanager
def studio_may_be_down() -> Iterator[None]:
    """The page is shown all the same, without what Label Studio would have added."""
    try:
        yield
    except LabelStudioError as error:
        flash(explain(error), "warn")


def local_path(address: str) -> str | None:
    """The address, if no browser could take it for one on another site."""
    plain = address.isprintable() and "\\" not in address
    return address if plain and address.startswith("/") and not address.startswith("//") else None


def _on_failure(error: CqaalError) -> ResponseReturnValue:
    if isinstance(error, NotFoundError):
        return _failure_page(404)
    if request.method == "GET" or isinstance(error, StorageError):
        log.warning("a page could not be served: %s", error)
        status = 409 if isinstance(error, InputError) else 503
        return render("failure", status, message=explain(error))
    flash(explain(error), "bad")
    try:
        came_from = urlsplit(request.referrer or "")._replace(scheme="", netloc="").geturl()
    except ValueError:
        came_from = ""
    return redirect(local_path(came_from) or link("projects.home"), 303)


def _on_http_error(error: HTTPException) -> ResponseReturnValue:
    if isinstance(error, CSRFError):
        return render("failure", 400, message=_("This form has expired. Go back and reload it."))
    return _failure_page(error.code or 500)


def _failure_page(status: int) -> ResponseReturnValue:
    messages = {
        403: _("This page is for managers."),
        404: _("There is nothing at this address."),
        413: _("That is too large to send through the browser. Split it, or pack it as a zip."),
        500: _("Something failed on the server. Its log says where."),
    }
    return render("failure", status, message=messages.get(status, _("The request was not valid.")))
