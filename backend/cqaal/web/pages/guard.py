"""Who gets in. A view is for managers alone, and takes small forms, unless it is marked."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import (
    Blueprint,
    Flask,
    Response,
    abort,
    after_this_request,
    current_app,
    flash,
    g,
    redirect,
    request,
    session,
)
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_wtf.csrf import CSRFError, generate_csrf, validate_csrf
from wtforms import ValidationError

from cqaal.auth.accounts import DEVICE_LASTS, account_tag
from cqaal.corpus.formats import UPLOAD_BYTES
from cqaal.settings import Settings
from cqaal.web.pages.context import accounts, is_manager, link

View = TypeVar("View", bound=Callable[..., Any])

_FORM_BYTES = 1 << 20
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def public(view: View) -> View:
    vars(view)["public"] = True
    return view


def for_reviewers_too(view: View) -> View:
    vars(view)["for_reviewers"] = True
    return view


def takes_uploads(view: View) -> View:
    vars(view)["most_bytes"] = UPLOAD_BYTES
    return view


def install(app: Flask, pages: Blueprint, settings: Settings) -> None:
    app.config.update(
        SECRET_KEY=settings.reveal("session_secret"),
        SESSION_COOKIE_NAME="cqaal_session",  # Label Studio on the same host shares the cookie jar
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.pages_address.startswith("https:"),
        WTF_CSRF_TIME_LIMIT=None,  # a token lasts as long as its login
    )
    app.add_template_global(generate_csrf, "csrf_token")
    pages.before_request(_admit)
    pages.after_request(_protect)


def start_login(name: str, password: str) -> None:
    """The browser also gets a cookie that outlasts the login, by which it is known next time."""
    cookie = f"cqaal_device_{account_tag(name)}"
    devices = filter(None, (request.args.get("device"), request.cookies.get(cookie)))
    token = accounts().log_in(name, password, request.remote_addr or "", devices)
    session.clear()
    session["login"] = token
    device, secure = accounts().know_device(name), current_app.config["SESSION_COOKIE_SECURE"]

    @after_this_request
    def remember(response: Response) -> Response:
        response.set_cookie(
            cookie, device, DEVICE_LASTS, secure=secure, httponly=True, samesite="Strict"
        )
        return response


def end_login() -> None:
    accounts().log_out(session["login"])
    session.clear()


def _admit() -> ResponseReturnValue | None:
    if request.endpoint == "pages.static":
        return None
    view = current_app.view_functions[request.endpoint or ""]
    g.account = accounts().logged_in(session["login"]) if "login" in session else None
    # The login comes first, so that a stranger's upload is never parsed.
    if not getattr(view, "public", False):
        if g.account is None:
            if request.method == "POST":  # the script asks for the login first, if it runs
                flash(_("Your login had ended, so the form was not saved."), "warn")
            wanted = request.full_path.rstrip("?") if request.method == "GET" else "/"
            return redirect(link("accounts.log_in", next=None if wanted == "/" else wanted))
        if not (is_manager() or getattr(view, "for_reviewers", False)):
            abort(403)
    request.max_content_length = getattr(view, "most_bytes", _FORM_BYTES)
    request.max_form_memory_size = _FORM_BYTES
    if request.method == "POST":
        try:
            validate_csrf(request.form.get("csrf_token"))
        except ValidationError:
            raise CSRFError from None
    # PostgreSQL can neither store nor look for this character.
    if any("\0" in value for _, value in request.values.items(multi=True)):
        abort(400)
    return None


def _protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "pages.static":
        response.headers["Cache-Control"] = "no-store"  # notes stay out of the browser's cache
    return response
