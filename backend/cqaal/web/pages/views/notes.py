"""Finding any note, seeing its story, and steering it."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import SearchField, SelectField

from cqaal.domain.notes import NoteStage
from cqaal.reports.notes import list_notes, note_story
from cqaal.services import overrides
from cqaal.store.notes import NoteFilter
from cqaal.web.pages.context import (
    IN_PROJECT,
    actor,
    context,
    done,
    number_asked,
    page_asked,
    render,
)
from cqaal.web.pages.display import money
from cqaal.web.pages.failures import failures_beside
from cqaal.web.pages.fields import Form, Needed
from cqaal.web.pages.sentences import what_happened
from cqaal.web.pages.words import WORDS, choices, member_asked

views = Blueprint("notes", __name__, url_prefix=f"{IN_PROJECT}/notes")

_LONGEST_SEARCH = 200
_OTHER_STATES = {"settled": _l("Settled in Review"), "withdrawn": _l("Withdrawn")}


class SearchForm(Form):
    words = SearchField(_l("Words, ID or patient"))
    state = SelectField(
        _l("State"), choices=choices({"": _l("All"), **WORDS[NoteStage], **_OTHER_STATES})
    )


class GiveForm(Form):
    annotator = SelectField(_l("Give it to"), [Needed()], validate_choice=False)


@views.get("")
def index() -> ResponseReturnValue:
    form = SearchForm(request.args)
    wanted = NoteFilter(
        words=(form.words.data or "").strip()[:_LONGEST_SEARCH],
        stage=member_asked(NoteStage, "state"),
        settled=form.state.data == "settled",
        withdrawn=form.state.data == "withdrawn",
        import_key=number_asked("import"),
    )
    page = list_notes(context(), wanted, page_asked())
    return render("notes", form=form, page=page, wanted=wanted, narrowed=wanted != NoteFilter())


@views.route("/<key:key>", methods=["GET", "POST"])
def one(key: int) -> ResponseReturnValue:
    form = GiveForm()
    if form.validate_on_submit():
        with failures_beside(form.annotator):
            given = overrides.give(context(), actor(), key, form.annotator.data)
            return done(
                _("The note now goes to %(name)s.", name=given.annotator), "notes.one", key=key
            )
    story = note_story(context(), key)
    prices = story.takers.items()
    form.annotator.choices = choices({name: f"{name} ({money(price)})" for name, price in prices})
    return render("note", form=form, story=story, what_happened=what_happened)


@views.post("/<key:key>/withdraw")
def withdraw(key: int) -> ResponseReturnValue:
    overrides.withdraw(context(), actor(), key)
    return done(_("The note is withdrawn until you release it."), "notes.one", key=key)


@views.post("/<key:key>/release")
def release(key: int) -> ResponseReturnValue:
    overrides.release(context(), actor(), key)
    return done(_("The note is back in the pool."), "notes.one", key=key)
