"""Set-up: the budget, and how it is to be spent."""

from babel.numbers import is_currency
from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, SelectField, StringField, ValidationError
from wtforms.validators import Length

from cqaal.domain.background import JobKind
from cqaal.domain.options import LARGEST_GOLD_SET, LONGEST_QUEUE
from cqaal.planning.jobs import Objective, Policy
from cqaal.services import setup
from cqaal.web.pages.background import start
from cqaal.web.pages.context import IN_PROJECT, actor, context, done, project, render
from cqaal.web.pages.failures import failures_beside
from cqaal.web.pages.fields import BudgetField, Form, Needed, NumberField
from cqaal.web.pages.words import SHARES, STRATEGY_NAMES, WORDS, choices

views = Blueprint("rules", __name__, url_prefix=f"{IN_PROJECT}/setup/rules")

_OPTIONS = (
    "budget",
    "queue_length",
    "abandon_after_hours",
    "needs_approval",
    "target_f1",
    "stop_on_plateau",
)


class RulesForm(Form):
    budget = BudgetField(_l("Budget"), description=_l("Leave it empty for no limit."))
    currency = StringField(
        _l("Currency"), [Length(max=12)], description=_l("For example EUR or 元")
    )
    gold_notes = NumberField(
        _l("Notes for the gold set"),
        whole=True,
        most=LARGEST_GOLD_SET,
        description=_l("Money for them is set aside until you draw it. With 0, none is."),
    )
    needs_approval = BooleanField(
        _l("Hold each round for my approval"),
        description=_l("Nothing reaches a queue until you approve it under Assignments."),
    )
    objective = SelectField(_l("Spend it on"), choices=choices(WORDS[Objective]))
    strategy = SelectField(_l("Strategy"), choices=choices(STRATEGY_NAMES))
    quality_floor = NumberField(
        _l("Quality floor (F1)"),
        most=100,
        description=_l("Nobody gets a note on which their expected F1 is lower."),
    )
    minimum_share = NumberField(
        _l("Minimum share (per cent)"), most=100, description=_l("Of the work, for each person.")
    )
    double_share = NumberField(
        _l("Labelled twice (per cent)"), most=100, description=_l("Of notes, to measure agreement.")
    )
    queue_length = NumberField(
        _l("Queue length"),
        [Needed()],
        whole=True,
        least=1,
        most=LONGEST_QUEUE,
        description=_l("A queue is filled up when half of it is done."),
    )
    abandon_after_hours = NumberField(
        _l("Take back after (hours)"),
        [Needed()],
        least=1,
        most=24 * 365,
        description=_l("A queue left alone this long goes back to the pool."),
    )
    target_f1 = NumberField(
        _l("Target F1"),
        most=100,
        description=_l(
            "Planning stops once the lower bound of the F1, on 20 or more notes, reaches it."
        ),
    )
    stop_on_plateau = BooleanField(
        _l("Stop on a plateau"),
        description=_l("When half as much money again would add under half a point of F1."),
    )

    def validate_budget(self, field: BudgetField) -> None:
        codes = {field.currency.upper(), (self.currency.data or "").strip().upper()}
        if len(codes) > 1 and all(map(is_currency, codes)):
            raise ValidationError(_("That is not the currency beside it."))

    def policy(self) -> Policy:
        shares = {name: (self[name].data or 0) / 100 for name in SHARES}
        return Policy(self.strategy.data, Objective(self.objective.data), **shares)


@views.route("", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    options = project().options
    form = RulesForm(
        obj=options,
        strategy=options.policy.strategy,
        objective=options.policy.objective,
        **{name: 100 * getattr(options.policy, name) for name in SHARES},
    )
    if form.validate_on_submit():
        with failures_beside(form.strategy):
            changes = {name: form[name].data for name in _OPTIONS}
            changes["gold_notes"] = form.gold_notes.data or 0
            currency = (form.currency.data or "").strip() or form.budget.currency
            setup.set_options(
                context(), actor(), policy=form.policy(), currency=currency, **changes
            )
            return done(_("Saved."), "rules.index")
    return render("setup/rules", form=form)


@views.post("/passages")
def passages() -> ResponseReturnValue:
    return start(JobKind.PASSAGES, passages=request.form["passages"] == "on")
