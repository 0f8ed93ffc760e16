"""The team's skill, pace and cost, and the spreadsheet of what is owed."""

from datetime import date, datetime, time, timedelta

from flask import Blueprint
from flask.typing import ResponseReturnValue
from flask_babel import get_timezone
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import DateField, ValidationError
from wtforms.validators import Optional

from cqaal.domain.background import JobKind
from cqaal.reports.team import read_team
from cqaal.services.pay_sheet import WORDS, PaySheet
from cqaal.store.paging import Page
from cqaal.web.pages.background import start
from cqaal.web.pages.context import IN_PROJECT, context, page_asked, render
from cqaal.web.pages.fields import Form
from cqaal.web.pages.sentences import what_was_confused

views = Blueprint("team", __name__, url_prefix=f"{IN_PROJECT}/team")


def _plausible(_form: Form, field: DateField) -> None:
    if field.data and not 2000 <= field.data.year < 3000:
        raise ValidationError(_("Check the year."))


class PeriodForm(Form):
    first = DateField(_l("From"), [Optional(), _plausible])
    last = DateField(_l("To"), [Optional(), _plausible])

    def validate_last(self, field: DateField) -> None:
        if field.errors:
            return
        if field.data and self.first.data and field.data < self.first.data:
            raise ValidationError(_("The last day comes before the first."))
        if field.data and _midnight(field.data) > context().now():
            raise ValidationError(_("That day has not come yet. Leave it empty for all so far."))


@views.get("")
def index() -> ResponseReturnValue:
    return _page(PeriodForm())


@views.post("/hours")
def hours() -> ResponseReturnValue:
    form = PeriodForm()
    if not form.validate():
        return _page(form)
    since = form.first.data and _midnight(form.first.data)
    until = form.last.data and _midnight(form.last.data + timedelta(days=1))
    sheet = PaySheet(since, until, str(get_timezone()), {each: _(each) for each in WORDS})
    return start(JobKind.PAY_SHEET, sheet=sheet)


def _midnight(day: date) -> datetime:
    """In the reader's zone."""
    moment: datetime = get_timezone().localize(datetime.combine(day, time()))
    return moment


def _page(form: PeriodForm) -> ResponseReturnValue:
    people, report = read_team(context())
    pairs = Page.cut(report.pairs if report else (), page_asked())
    return render(
        "team", form=form, people=people, report=report, pairs=pairs, confused=what_was_confused
    )
