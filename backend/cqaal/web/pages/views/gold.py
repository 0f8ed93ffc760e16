"""Set-up: making a gold set."""

from flask import Blueprint
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import SelectField

from cqaal.services.gold import LARGEST_DRAW, draw_gold, gold_set, split_gold
from cqaal.store.repository import Repository
from cqaal.web.pages.context import IN_PROJECT, actor, context, done, render
from cqaal.web.pages.failures import failures_beside
from cqaal.web.pages.fields import Form, Needed, NumberField

views = Blueprint("gold", __name__, url_prefix=f"{IN_PROJECT}/setup/gold")


class DrawForm(Form):
    count = NumberField(_l("Notes"), [Needed()], whole=True, least=1, most=LARGEST_DRAW, default=40)
    first = SelectField(_l("First person"), [Needed()], validate_choice=False)
    second = SelectField(_l("Second person"), [Needed()], validate_choice=False)


class SplitForm(Form):
    share = NumberField(_l("For evaluation (per cent)"), [Needed()], most=100, default=50)


@views.get("")
def index() -> ResponseReturnValue:
    return _page(DrawForm(), SplitForm())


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
    return _page(DrawForm(formdata=None), form)


def _page(draw_form: DrawForm, split_form: SplitForm) -> ResponseReturnValue:
    present = [
        name for name, member in context().read(Repository.people).items() if not member.away
    ]
    draw_form.first.choices = present
    draw_form.second.choices = present[1:] + present[:1]
    return render(
        "setup/gold",
        draw_form=draw_form,
        split_form=split_form,
        gold=context().read(gold_set),
        counts=context().read(lambda repo: repo.notes.counts()),
    )
