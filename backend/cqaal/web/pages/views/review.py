"""Settling doubtful notes."""

from flask import Blueprint, abort, flash, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from pydantic import TypeAdapter, ValidationError

from cqaal.corpus.documents import Spans, without_overlaps
from cqaal.domain.notes import ReviewReason
from cqaal.domain.refusals import RefusalError
from cqaal.reports.review import review_case, review_list
from cqaal.services.overrides import ask_second_opinion
from cqaal.services.review import adjudicate
from cqaal.web.pages.context import (
    IN_PROJECT,
    actor,
    context,
    done,
    number_asked,
    page_asked,
    project,
    render,
)
from cqaal.web.pages.failures import explain
from cqaal.web.pages.guard import for_reviewers_too
from cqaal.web.pages.words import member_asked

views = Blueprint("review", __name__, url_prefix=f"{IN_PROJECT}/review")


@views.get("")
@for_reviewers_too
def index() -> ResponseReturnValue:
    kind = member_asked(ReviewReason, "kind")
    found = review_list(context(), kind, page_asked())
    return render(
        "review", found=found, kind=kind, kinds=ReviewReason, settled=number_asked("settled")
    )


@views.route("/<key:key>", methods=["GET", "POST"])
@for_reviewers_too
def note(key: int) -> ResponseReturnValue:
    kind = member_asked(ReviewReason, "kind")
    case = review_case(context(), key, kind)
    answer = case.first_answer
    if request.method == "POST":
        sent = _spans_sent()
        try:
            adjudicate(context(), actor(), key, sent, request.form["stamp"])
        except RefusalError as error:
            flash(explain(error), "bad")
            answer = without_overlaps(
                span
                for span in sent
                if span.label in project().label_names
                and 0 <= span.start < span.end <= len(case.note.text)
            )
        else:
            view = "review.note" if case.next_key else "review.index"
            return done(_("The answer is saved."), view, key=case.next_key, kind=kind, settled=key)
    return render("case", case=case, answer=answer, kind=kind, settled=number_asked("settled"))


@views.post("/<key:key>/second-opinion")
def second_opinion(key: int) -> ResponseReturnValue:
    ask_second_opinion(context(), actor(), key)
    return done(_("The next round will ask one more person."), "review.note", key=key)


def _spans_sent() -> Spans:
    try:
        return TypeAdapter(Spans).validate_json(request.form["spans"], strict=True)
    except ValidationError:
        abort(400)
