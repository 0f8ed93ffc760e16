"""Hours and amounts as a workbook: a sheet of totals, and one of every job."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import IO, Any

from flask_babel import gettext as _
from flask_babel import to_user_timezone
from openpyxl import Workbook
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from cqaal.batch.table_files import text_cell
from cqaal.domain.ledger import Payment


def write_timesheet(
    stream: IO[bytes], payments: Iterable[tuple[Payment, str, str | None]], currency: str
) -> None:
    """`payments` come by annotator, each with that name and its note's id."""
    workbook = Workbook(write_only=True)
    amount = f"{_('Amount')} {currency}".strip()
    totals = _sheet(
        workbook,
        _("Totals"),
        [_("Annotator"), _("Jobs"), _("Raw hours"), _("Capped hours"), amount],
    )
    details = _sheet(
        workbook,
        _("Jobs"),
        [
            _("Annotator"),
            _("Note"),
            _("Submitted"),
            _("Outcome"),
            _("Raw seconds"),
            _("Capped seconds"),
            _("Rate per hour"),
            _("Rate per note"),
            amount,
            _("Booked"),
        ],
    )
    for name, theirs in groupby(payments, key=itemgetter(1)):
        count, raw, capped, owed = 0, 0.0, 0.0, 0.0
        for payment, _name, note_id in theirs:
            _append(details, [name, note_id, *_figures(payment)])
            count += not payment.is_edit
            raw += payment.raw_seconds
            capped += payment.paid_seconds
            owed += payment.amount
        _append(
            totals, [name, count, round(raw / 3600, 3), round(capped / 3600, 3), round(owed, 2)]
        )
    workbook.save(stream)


def _figures(payment: Payment) -> list[object]:
    worked, booked = (
        to_user_timezone(moment).replace(tzinfo=None, microsecond=0)
        for moment in (payment.worked, payment.booked)
    )
    kind = _("Edited") if payment.is_edit else _("Submitted")
    times = (payment.raw_seconds, payment.paid_seconds)
    return [worked, kind, *times, payment.hourly_rate, payment.per_task, payment.amount, booked]


def _sheet(workbook: Workbook, title: str, headings: list[str]) -> Any:
    sheet = workbook.create_sheet(title)
    sheet.freeze_panes = "A2"
    cells = [text_cell(sheet, heading) for heading in headings]
    for column, cell in enumerate(cells, 1):
        cell.font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(column)].width = 32 if column == 1 else 20
    sheet.append(cells)
    return sheet


def _append(sheet: Any, values: list[object]) -> None:
    sheet.append([text_cell(sheet, value) if isinstance(value, str) else value for value in values])
