"""Seeing and overruling who has which note."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_babel import ngettext
from wtforms import SelectField, StringField

from cqaal.domain.assignments import OPEN_STATES, State
from cqaal.planning.jobs import Purpose
from cqaal.reports.assignments import assignment_detail, list_assignments
from cqaal.services import overrides, setup
from cqaal.store.reports import AssignmentFilter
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
from cqaal.web.pages.sentences import why_assigned, why_waiting
from cqaal.web.pages.words import WORDS, choices, member_asked

views = Blueprint("assignments", __name__, url_prefix=f"{IN_PROJECT}/assignments")

_ANY = {"": _l("All")}


class FilterForm(Form):
    state = SelectField(
        _l("State"),
        choices=choices(
            {"open": _l("Open"), **_ANY, **WORDS[State], "withdrawn": _l("Withdrawn notes")}
        ),
        default="open",
    )
    annotator = SelectField(_l("Annotator"))
    purpose = SelectField(_l("Purpose"), choices=choices({**_ANY, **WORDS[Purpose]}))
    round = StringField(_l("Round"), render_kw={"inputmode": "numeric"})
    note = StringField(_l("Note ID"))


class ReassignForm(Form):
    annotator = SelectField(_l("Give it to"), [Needed()], validate_choice=False)


@views.get("")
def index() -> ResponseReturnValue:
    form = FilterForm(request.args)
    state = member_asked(State, "state")
    wanted = AssignmentFilter(
        states=OPEN_STATES if form.state.data == "open" else (state,) if state else (),
        annotator=form.annotator.data or None,
        purpose=member_asked(Purpose, "purpose"),
        round=number_asked("round"),
        note_id=(form.note.data or "").strip() or None,
        withdrawn=form.state.data == "withdrawn",
    )
    found = list_assignments(context(), wanted, page_asked())
    names = [*found.annotators, *filter(None, [wanted.annotator])]
    form.annotator.choices = choices(_ANY | {name: name for name in names})
    return render(
        "assignments",
        form=form,
        found=found,
        narrowed=wanted != AssignmentFilter(OPEN_STATES),
        why=why_assigned,
        why_waiting=why_waiting(),
    )


@views.route("/<key:key>", methods=["GET", "POST"])
def one(key: int) -> ResponseReturnValue:
    form = ReassignForm()
    if form.validate_on_submit():
        with failures_beside(form.annotator):
            new = overrides.reassign(context(), actor(), key, form.annotator.data)
            message = _("The note now goes to %(name)s.", name=new.annotator)
            return done(message, "assignments.one", key=new.key)
    detail = assignment_detail(context(), key)
    form.annotator.choices = choices(
        {name: f"{name} ({money(price)})" for name, price in detail.takers.items()}
    )
    return render("assignment", form=form, detail=detail, why=why_assigned)


@views.post("/approve")
def approve() -> ResponseReturnValue:
    count = overrides.approve(context(), actor(), number_asked("up_to") or 0)
    message = ngettext(
        "%(num)s assignment is approved.", "%(num)s assignments are approved.", count
    )
    return done(message, "assignments.index")


@views.post("/reject")
def reject() -> ResponseReturnValue:
    count = overrides.reject(context(), actor(), number_asked("up_to") or 0)
    message = _("The round is rejected, and planning is paused. Change the rules, and resume it.")
    return done(message if count else _("No round waits for approval."), "assignments.index")


@views.post("/pause")
def pause() -> ResponseReturnValue:
    setup.set_options(context(), actor(), paused=True)
    return done(_("Planning is paused. People can finish their queues."), "assignments.index")


@views.post("/resume")
def resume() -> ResponseReturnValue:
    setup.set_options(context(), actor(), paused=False)
    return done(_("Planning goes on."), "assignments.index")


@views.post("/<key:key>/second-opinion")
def second_opinion(key: int) -> ResponseReturnValue:
    overrides.ask_second_opinion(context(), actor(), assignment_detail(context(), key).note.key)
    return done(_("The next round will ask one more person."), "assignments.one", key=key)
