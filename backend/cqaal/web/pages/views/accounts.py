"""Logging in and out, the first manager, and the list of accounts."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from flask import Blueprint, abort, g, redirect, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_wtf.csrf import generate_csrf
from wtforms import Field, PasswordField, SelectField, StringField
from wtforms.validators import EqualTo

from cqaal.auth.accounts import TooManyAttemptsError
from cqaal.domain.accounts import Access
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.web.pages.context import account, accounts, actor, done, link, render
from cqaal.web.pages.display import duration
from cqaal.web.pages.failures import explain, failures_beside, local_path
from cqaal.web.pages.fields import Form, Needed
from cqaal.web.pages.guard import end_login, for_reviewers_too, public, start_login
from cqaal.web.pages.words import WORDS, choices

views = Blueprint("accounts", __name__)


class LoginForm(Form):
    name = StringField(_l("Name"), [Needed()], render_kw={"autocomplete": "username"})
    password = PasswordField(
        _l("Password"), [Needed()], render_kw={"autocomplete": "current-password"}
    )


class NewPasswordForm(Form):
    password = PasswordField(
        _l("New password"),
        [Needed()],
        description=_l("At least 10 characters."),
        render_kw={"autocomplete": "new-password"},
    )
    again = PasswordField(
        _l("The same again"),
        [EqualTo("password", _l("The two passwords differ."))],
        render_kw={"autocomplete": "new-password"},
    )


class FirstManagerForm(NewPasswordForm):
    name = StringField(_l("Name"), [Needed()], description=_l("You will log in with it."))


class ChangePasswordForm(NewPasswordForm):
    current = PasswordField(
        _l("Current password"), [Needed()], render_kw={"autocomplete": "current-password"}
    )


class AccountForm(NewPasswordForm):
    name = StringField(_l("Name"), [Needed()], render_kw={"autocomplete": "off"})
    access = SelectField(_l("Role"), choices=choices(WORDS[Access]), default=Access.REVIEWER)


@views.route("/login", methods=["GET", "POST"])
@public
def log_in() -> ResponseReturnValue:
    form = LoginForm()
    if form.validate_on_submit():
        with failures_beside(form.password), _wait_beside(form.password):
            start_login(form.name.data, form.password.data)
            wanted = local_path(request.args.get("next", ""))
            return redirect(request.script_root + wanted if wanted else link("projects.home"), 303)
    return render("login", form=form, has_accounts=bool(accounts().all()))


@views.get("/login/state")
@public
def login_state() -> ResponseReturnValue:
    """The script asks before it sends a form, so that an ended login loses nothing."""
    return {"is_logged_in": g.account is not None, "token": generate_csrf()}


@views.post("/logout")
@for_reviewers_too
def log_out() -> ResponseReturnValue:
    end_login()
    return redirect(link("accounts.log_in"), 303)


@views.route("/welcome/<token>", methods=["GET", "POST"])
@public
def welcome(token: str) -> ResponseReturnValue:
    if not accounts().link_is_open(token):
        return render("failure", 410, message=explain(RefusalError(Obstacle.LINK_SPENT)))
    form = FirstManagerForm()
    if form.validate_on_submit():
        with failures_beside(form.name, short_password=form.password):
            accounts().add_first_manager(token, form.name.data, form.password.data)
            start_login(form.name.data, form.password.data)
            return redirect(link("projects.home"), 303)
    return render("welcome", form=form)


@views.route("/password", methods=["GET", "POST"])
@for_reviewers_too
def password() -> ResponseReturnValue:
    form = ChangePasswordForm()
    if form.validate_on_submit():
        with (
            failures_beside(form.current, short_password=form.password),
            _wait_beside(form.current),
        ):
            start_login(actor(), form.current.data)
            accounts().set_password(actor(), form.password.data, actor())
            start_login(actor(), form.password.data)
            return done(_("Your password is changed."), "accounts.password")
    return render("password", form=form)


@views.route("/accounts", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    form = AccountForm()
    if form.validate_on_submit():
        with failures_beside(form.name, short_password=form.password):
            accounts().add(form.name.data, form.password.data, Access(form.access.data), actor())
            return done(_("The account is added."), "accounts.index")
    return render("accounts", form=form, accounts=accounts().all())


@views.route("/accounts/password", methods=["GET", "POST"])
def reset_password() -> ResponseReturnValue:
    """Of somebody else. One's own takes the current one."""
    others = (each for each in accounts().all() if each.name != account().name)
    theirs = next(
        (each for each in others if each.name == request.args.get("name")), None
    ) or abort(404)
    form = NewPasswordForm()
    if form.validate_on_submit():
        with failures_beside(form.password):
            accounts().set_password(theirs.name, form.password.data, actor())
            return done(_("%(name)s has a new password.", name=theirs.title), "accounts.index")
    return render("reset", form=form, theirs=theirs)


@views.post("/accounts/remove")
def remove() -> ResponseReturnValue:
    accounts().remove(request.form["name"], actor())
    return done(_("The account is removed."), "accounts.index")


@contextmanager
def _wait_beside(field: Field) -> Iterator[None]:
    try:
        yield
    except TooManyAttemptsError as error:
        wait = duration(math.ceil(error.wait.total_seconds()))
        field.errors = [_("Too many attempts. Try again in %(time)s.", time=wait)]
