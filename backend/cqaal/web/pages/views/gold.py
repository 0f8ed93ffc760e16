"""Set-up: making a gold set."""

from flask import Blueprint
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import SelectField

from cqaal.domain.options import LARGEST_GOLD_SET
from cqaal.planning.reserve import GOLD_NOTES
from cqaal.services.gold import draw_gold, gold_price, gold_set, split_gold
from cqaal.store.repository import Repository
from cqaal.web.pages.context import IN_PROJECT, actor, context, done, project, render
from cqaal.web.pages.failures import failures_beside
from cqaal.web.pages.fields import Form, Needed, NumberField

views = Blueprint("gold", __name__, url_prefix=f"{IN_PROJECT}/setup/gold")


class DrawForm(Form):
    count = NumberField(_l("Notes"), [Needed()], whole=True, least=1, most=LARGEST_GOLD_SET)
    first = SelectField(_l("First person"), [Needed()], validate_choice=False)
    second = SelectField(_l("Second person"), [Needed()], validate_choice=False)


class SplitForm(Form):
    share = NumberField(_l("For evaluation (per cent)"), [Needed()], most=100, default=50)


@views.get("")
def index() -> ResponseReturnValue:
    return _page(_blank_draw_form(), SplitForm())


@views.post("/price")
def price() -> ResponseReturnValue:
    form, cost = DrawForm(), None
    if form.validate():
        with failures_beside(form.count, same_person=form.second, unavailable=form.first):
            cost = gold_price(
                context(), int(form.count.data or 0), form.first.data, form.second.data
            )
    return _page(form, SplitForm(formdata=None), cost)


@views.post("/draw")
def draw() -> ResponseReturnValue:
    form = DrawForm()
    if form.validate():
        with failures_beside(form.count, same_person=form.second, unavailable=form.first):
            count = int(form.count.data or 0)
            draw_gold(context(), actor(), count, form.first.data, form.second.data)
            return done(_("The notes are on their way to both queues."), "gold.index")
    return _page(form, SplitForm(formdata=None))


@views.post("/split")
def split() -> ResponseReturnValue:
    form = SplitForm()
    if form.validate():
        with failures_beside(form.share):
            calibration, evaluation = split_gold(context(), actor(), (form.share.data or 0) / 100)
            message = _(
                "For calibration: %(calibration)s. For evaluation: %(evaluation)s.",
                calibration=calibration,
                evaluation=evaluation,
            )
            return done(message, "gold.index")
    return _page(_blank_draw_form(), form)


def _blank_draw_form() -> DrawForm:
    return DrawForm(formdata=None, count=project().reserve.gold_notes or GOLD_NOTES)


def _page(
    draw_form: DrawForm, split_form: SplitForm, cost: tuple[float, float] | None = None
) -> ResponseReturnValue:
    present = [
        name for name, member in context().read(Repository.people).items() if not member.away
    ]
    draw_form.first.choices = present
    draw_form.second.choices = present[1:] + present[:1]
    return render(
        "setup/gold",
        200 if cost else None,
        cost=cost,
        draw_form=draw_form,
        split_form=split_form,
        gold=context().read(gold_set),
        counts=context().read(lambda repo: repo.notes.counts()),
    )
