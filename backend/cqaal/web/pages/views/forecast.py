"""Set-up: what the budget will buy."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import lazy_gettext as _l
from pydantic import TypeAdapter

from cqaal.domain.background import JobKind
from cqaal.planning.expected_f1 import FEWEST_NOTES, ExpectedF1
from cqaal.planning.spending import Spending
from cqaal.web.pages.background import as_typed, blame, ended_job, start
from cqaal.web.pages.context import IN_PROJECT, project, render
from cqaal.web.pages.fields import BudgetField, Form

views = Blueprint("forecast", __name__, url_prefix=f"{IN_PROJECT}/setup/forecast")


_spendings, _f1s = TypeAdapter(Spending), TypeAdapter[ExpectedF1 | None](ExpectedF1 | None)


class BudgetForm(Form):
    budget = BudgetField(_l("Budget"), description=_l("Trying another one here changes nothing."))


@views.route("", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    job = ended_job(JobKind.FORECAST)
    form = BudgetForm(request.form or as_typed(job), budget=project().options.budget)
    if form.validate_on_submit():
        return start(JobKind.FORECAST, budget=form.budget.data, with_f1="f1" in request.form)
    blame(form.budget, job)
    made = job.result if job else {}
    return render(
        "setup/forecast",
        form=form,
        spending=_spendings.validate_python(made["spending"]) if made else None,
        f1=_f1s.validate_python(made.get("f1")),
        with_f1=bool(job and job.arguments["with_f1"]),
        fewest=FEWEST_NOTES,
    )
