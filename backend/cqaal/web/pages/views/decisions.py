"""Deciding what a sync may not, and erasing notes."""

from flask import Blueprint, abort, flash, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import StringField

from cqaal.domain.background import JobKind
from cqaal.errors import NotFoundError
from cqaal.reports.decisions import read_decisions
from cqaal.services import decisions
from cqaal.services.erasing import traces_of
from cqaal.web.pages.background import start
from cqaal.web.pages.context import IN_PROJECT, actor, context, done, render
from cqaal.web.pages.fields import Form

views = Blueprint("decisions", __name__, url_prefix=IN_PROJECT)

_ROWS = 100


class EraseForm(Form):
    note = StringField(_l("Note ID"))


@views.get("/decisions")
def index() -> ResponseReturnValue:
    return render("decisions", found=read_decisions(context()), rows=_ROWS)


@views.post("/decisions")
def decide() -> ResponseReturnValue:
    """Only the rows that were ticked, so that nothing is decided unseen."""
    keys, form = set(request.form.getlist("key", type=int)), request.form
    match form["choice"]:
        case "keep":
            decisions.keep_missing(context(), actor())
        case "discard" | "accept" | "reject" | "release" | "leave" if not keys:
            flash(_("Tick the rows first."), "warn")
            return index()
        case "discard":
            decisions.discard_missing(context(), actor(), keys)
        case "accept":
            decisions.accept_extra(context(), actor(), keys)
        case "reject":
            decisions.reject_extra(context(), actor(), keys)
        case "release" | "leave" as choice:
            decisions.decide_withdrawn(context(), actor(), keys, release=choice == "release")
        case "label":
            return start(JobKind.RENAME_LABEL, old=form["old"], new=form["new"] or None)
        case "text":
            return start(JobKind.FOLLOW_TEXT, key=form["field"])
        case "links":
            decisions.dismiss_new_links(context())
        case _:
            abort(400)
    return done(_("Saved."), "decisions.index")


@views.get("/setup/erase")
def erasing() -> ResponseReturnValue:
    form, traces = EraseForm(request.args), None
    if note_id := form.note.data:
        try:
            traces = traces_of(context(), [note_id], quickly=True)
        except NotFoundError:
            form.note.errors = [_("This project has no note with that ID.")]
    return render("setup/erase", form=form, traces=traces)


@views.post("/setup/erase")
def erase() -> ResponseReturnValue:
    return start(JobKind.ERASE, ids=[request.form["note"]])
