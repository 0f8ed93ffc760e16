"""Set-up: making a gold set."""

from flask import Blueprint
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import SelectField, ValidationError

from cqaal.domain.background import JobKind
from cqaal.domain.options import LARGEST_GOLD_SET
from cqaal.domain.refusals import Obstacle
from cqaal.planning.reserve import GOLD_NOTES
from cqaal.services.gold import gold_set, split_gold
from cqaal.store.repository import Repository
from cqaal.web.pages.background import as_typed, blame, ended_job, start
from cqaal.web.pages.context import IN_PROJECT, actor, context, done, project, render
from cqaal.web.pages.failures import failures_beside
from cqaal.web.pages.fields import Form, Needed, NumberField

views = Blueprint("gold", __name__, url_prefix=f"{IN_PROJECT}/setup/gold")


class DrawForm(Form):
    count = NumberField(_l("Notes"), [Needed()], whole=True, least=1, most=LARGEST_GOLD_SET)
    first = SelectField(_l("First person"), [Needed()], validate_choice=False)
    second = SelectField(_l("Second person"), [Needed()], validate_choice=False)

    def validate_second(self, field: SelectField) -> None:
        if field.data == self.first.data:
            raise ValidationError(_(Obstacle.SAME_PERSON.value))


class SplitForm(Form):
    share = NumberField(_l("For evaluation (per cent)"), [Needed()], most=100, default=50)


@views.get("")
def index() -> ResponseReturnValue:
    job = ended_job(JobKind.GOLD_PRICE, JobKind.GOLD)
    form = DrawForm(as_typed(job)) if job else _blank_draw_form()
    if job:
        form.validate()
        blame(form.count, job)
    return _page(form, SplitForm(), job.result.get("cost") if job else None)


@views.post("/price")
def price() -> ResponseReturnValue:
    return _start(JobKind.GOLD_PRICE)


@views.post("/draw")
def draw() -> ResponseReturnValue:
    return _start(JobKind.GOLD)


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


def _start(kind: JobKind) -> ResponseReturnValue:
    form = DrawForm()
    if form.validate():
        return start(kind, count=form.count.data, first=form.first.data, second=form.second.data)
    return _page(form, SplitForm(formdata=None))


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
        cost=cost,
        draw_form=draw_form,
        split_form=split_form,
        gold=context().read(gold_set),
        counts=context().read(lambda repo: repo.notes.counts()),
    )
