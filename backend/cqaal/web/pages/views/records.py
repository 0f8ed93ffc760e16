"""The audit log."""

from flask import Blueprint
from flask.typing import ResponseReturnValue

from cqaal.web.pages.audit_words import ACTIONS, details_of
from cqaal.web.pages.context import IN_PROJECT, context, page_asked, render

views = Blueprint("records", __name__, url_prefix=IN_PROJECT)


@views.get("/audit")
def audit() -> ResponseReturnValue:
    page = context().read(lambda repo: repo.reports.audit(page_asked()))
    return render("audit", page=page, actions=ACTIONS, details_of=details_of)
