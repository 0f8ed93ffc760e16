"""Hours and amounts as a workbook: a sheet of totals, and one of every job."""

from collections.abc import Iterable
from itertools import groupby
from typing import IO, Any

from flask_babel import gettext as _
from flask_babel import to_user_timezone
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from cqaal.campaign.records import Annotation
from cqaal.web.pages.display import word


def write_timesheet(
    stream: IO[bytes], jobs: Iterable[tuple[Annotation, str | None]], currency: str
) -> None:
    """`jobs` come by annotator, each with its note's id."""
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
        ],
    )
    for name, theirs in groupby(jobs, key=lambda pair: pair[0].annotator):
        count, raw, capped, owed = 0, 0.0, 0.0, 0.0
        for job, note_id in theirs:
            _append(details, _job_row(job, note_id))
            count += 1
            raw += job.raw_seconds or 0
            capped += job.paid_seconds
            owed += job.amount
        _append(
            totals, [name, count, round(raw / 3600, 3), round(capped / 3600, 3), round(owed, 2)]
        )
    workbook.save(stream)


def _job_row(job: Annotation, note_id: str | None) -> list[object]:
    submitted = to_user_timezone(job.created).replace(tzinfo=None, microsecond=0)
    times = (job.raw_seconds, job.paid_seconds)
    rates = (job.hourly_rate, job.per_task)
    return [job.annotator, note_id, submitted, word(job.outcome), *times, *rates, job.amount]


def _sheet(workbook: Workbook, title: str, headings: list[str]) -> Any:
    sheet = workbook.create_sheet(title)
    sheet.freeze_panes = "A2"
    cells = [_text(sheet, heading) for heading in headings]
    for column, cell in enumerate(cells, 1):
        cell.font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(column)].width = 32 if column == 1 else 20
    sheet.append(cells)
    return sheet


def _append(sheet: Any, values: list[object]) -> None:
    sheet.append([_text(sheet, value) if isinstance(value, str) else value for value in values])


def _text(sheet: Any, value: str) -> Any:
    """A cell that no spreadsheet takes for a formula, whatever it starts with."""
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\N{REPLACEMENT CHARACTER}", value))
    cell.data_type = "s"
    return cell
