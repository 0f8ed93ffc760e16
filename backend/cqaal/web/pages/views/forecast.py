"""Set-up: what the budget will buy."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import lazy_gettext as _l

from cqaal.planning.expected_f1 import FEWEST_NOTES
from cqaal.reports.forecast import read_forecast
from cqaal.web.pages.context import IN_PROJECT, context, project, render
from cqaal.web.pages.fields import Form, NumberField

views = Blueprint("forecast", __name__, url_prefix=f"{IN_PROJECT}/setup/forecast")


class BudgetForm(Form):
    budget = NumberField(_l("Budget"), description=_l("Trying another one here changes nothing."))


@views.get("")
def index() -> ResponseReturnValue:
    is_tried, budget = "budget" in request.args, project().options.budget
    form = BudgetForm(request.args if is_tried else None, budget=budget)
    if is_tried and form.validate():
        budget = form.budget.data
    with_f1 = "f1" in request.args
    spending, f1 = read_forecast(context(), budget, with_f1=with_f1)
    return render(
        "setup/forecast", form=form, spending=spending, f1=f1, with_f1=with_f1, fewest=FEWEST_NOTES
    )
