"""Settling doubtful notes."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from flask import Blueprint, abort, flash, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from pydantic import TypeAdapter, ValidationError

from cqaal.corpus.entities import Attributes, Entity, Findings, Relation
from cqaal.domain.notes import ReviewReason
from cqaal.domain.refusals import RefusalError
from cqaal.domain.review import fitting
from cqaal.reports.review import review_case, review_list
from cqaal.services.overrides import ask_second_opinion
from cqaal.services.review import adjudicate
from cqaal.web.pages.context import (
    IN_PROJECT,
    accounts,
    actor,
    context,
    done,
    is_manager,
    number_asked,
    page_asked,
    project,
    render,
)
from cqaal.web.pages.failures import explain
from cqaal.web.pages.guard import for_reviewers_too
from cqaal.web.pages.words import member_asked

views = Blueprint("review", __name__, url_prefix=f"{IN_PROJECT}/review")


@dataclass(frozen=True, slots=True)
class _Answer:
    entities: tuple[Entity, ...]
    relations: tuple[Relation, ...] = ()
    note_attributes: Attributes = field(default_factory=dict)


_answers = TypeAdapter(_Answer)


@views.get("")
@for_reviewers_too
def index() -> ResponseReturnValue:
    kind = member_asked(ReviewReason, "kind")
    past = request.args.get("kind") == "settled"
    found = review_list(context(), kind, page_asked(), settled=past)
    values: dict[str, Any] = {"past": past, "settled": number_asked("settled")}
    return render("review", found=found, kind=kind, kinds=ReviewReason, **values)


@views.route("/<key:key>", methods=["GET", "POST"])
@for_reviewers_too
def note(key: int) -> ResponseReturnValue:
    kind = member_asked(ReviewReason, "kind")
    case = review_case(context(), key, kind, any_note=is_manager())
    answer, opened = case.first_answer, _opened()
    if request.method == "POST":
        sent = _answer_sent()
        try:
            adjudicate(context(), actor(), key, sent, request.form["stamp"], opened)
        except RefusalError as error:
            if not (is_manager() or _is_an_account(error.values.get("name"))):
                error.values = {"name": _("An annotator")}  # a reviewer is told no names
            flash(explain(error), "bad")
            answer = fitting(sent, case.note.text, project().label_names)
        else:
            if "note" in request.args:
                return done(_("The answer is saved."), "notes.one", key=key)
            view = "review.note" if case.next_key else "review.index"
            return done(_("The answer is saved."), view, key=case.next_key, kind=kind, settled=key)
    values: dict[str, Any] = {"opened": opened.timestamp(), "settled": number_asked("settled")}
    return render("case", case=case, answer=answer, kind=kind, **values)


@views.post("/<key:key>/second-opinion")
def second_opinion(key: int) -> ResponseReturnValue:
    ask_second_opinion(context(), actor(), key)
    return done(_("The next round will ask one more person."), "review.note", key=key)


@views.app_template_filter()
def as_answer(findings: Findings) -> object:
    """For the script, which sends it back in the same form."""
    answer = _Answer(findings.entities, findings.relations, findings.note_attributes)
    return _answers.dump_python(answer, mode="json")


def _is_an_account(name: object) -> bool:
    return any(name in (each.name, each.title) for each in accounts().all())


def _opened() -> datetime:
    """When the page was first shown, which a form that is sent back keeps."""
    now, sent = context().now(), request.form.get("opened", 0.0, type=float)
    return datetime.fromtimestamp(sent, UTC) if 0 < sent < now.timestamp() else now


def _answer_sent() -> Findings:
    try:
        sent = _answers.validate_json(request.form["answer"], strict=True)
    except ValidationError:
        abort(400)
    return Findings.of(sent.entities, sent.relations, sent.note_attributes)
