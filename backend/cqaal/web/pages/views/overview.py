"""A project's first page."""

from flask import Blueprint
from flask.typing import ResponseReturnValue

from cqaal.domain.activity import WorkerKind
from cqaal.reports.overview import read_overview
from cqaal.web.pages.context import IN_PROJECT, context, render
from cqaal.web.pages.sentences import advice_on_stopping, why_waiting

views = Blueprint("overview", __name__)


@views.get(IN_PROJECT)
def index() -> ResponseReturnValue:
    overview = read_overview(context())
    return render(
        "overview",
        overview=overview,
        kinds=(WorkerKind.QUEUES, WorkerKind.TRAINING),
        advice=advice_on_stopping(overview.advice),
        why_waiting=why_waiting(),
    )
