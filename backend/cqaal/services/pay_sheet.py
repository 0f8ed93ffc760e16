"""What is owed for a period, as a workbook: a sheet of totals, and one of every job."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import pytz
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from cqaal.batch.table_files import text_cell
from cqaal.domain.annotations import Outcome
from cqaal.domain.ledger import PaidWork
from cqaal.messages import N_
from cqaal.progress import Progress, counted, unwatched
from cqaal.services.context import ProjectContext

_TOTALS = (N_("Annotator"), N_("Tasks"), N_("Raw hours"), N_("Capped hours"), N_("Amount"))
_JOBS = (
    *(N_("Annotator"), N_("Note"), N_("Submitted"), N_("Outcome"), N_("Raw seconds")),
    *(N_("Capped seconds"), N_("Rate per hour"), N_("Rate per note"), N_("Amount"), N_("Booked")),
)
_OUTCOMES = {Outcome.SKIPPED: N_("Skipped"), Outcome.REVIEWED: N_("Reviewed")}
WORDS = (
    *(*_TOTALS, *_JOBS, *_OUTCOMES.values(), N_("Edited"), N_("Totals"), N_("All")),
    *(N_("Project"), N_("From"), N_("To"), N_("Time zone"), N_("The start")),
)


@dataclass(frozen=True, slots=True)
class PaySheet:
    since: datetime | None = None
    until: datetime | None = None  # by default, now
    zone: str = "UTC"
    words: Mapping[str, str] | None = None  # `WORDS`, in the reader's language

    def say(self, english: str) -> str:
        return (self.words or {}).get(english, english)

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(pytz.timezone(self.zone)).replace(tzinfo=None, microsecond=0)


class _Cents(int):
    pass


class _Total(NamedTuple):
    tasks: int
    raw_seconds: float
    paid_seconds: float
    cents: int

    def row(self, name: str) -> list[object]:
        hours = (round(each / 3600, 3) for each in (self.raw_seconds, self.paid_seconds))
        return [name, self.tasks, *hours, _Cents(self.cents)]


def close_period(
    context: ProjectContext, actor: str, since: datetime | None, until: datetime | None
) -> datetime:
    """Book nothing more before `until`, or before now, so that a pay sheet stays true."""
    with context.writing() as repo:
        end = until or context.now()
        repo.project.pay_closed = max(end, repo.project.pay_closed or end)
        period = {"since": since and since.isoformat(), "until": end.isoformat(timespec="seconds")}
        context.audit(repo, actor, "download-pay", **period)
    return end


def write_pay_sheet(
    context: ProjectContext, actor: str, path: Path, sheet: PaySheet, progress: Progress = unwatched
) -> None:
    end, workbook = (
        close_period(context, actor, sheet.since, sheet.until),
        Workbook(write_only=True),
    )
    with context.reading() as repo:
        project, totals = repo.project, list[_Total]()
        summary = _sheet(workbook, sheet, "Totals", _TOTALS, project.options.currency)
        jobs = _sheet(workbook, sheet, "Tasks", _JOBS, project.options.currency)
        payments = counted(repo.annotations.payments(sheet.since, sheet.until), progress)
        for name, theirs in groupby(payments, key=lambda each: each.annotator):
            totals.append(_add_jobs(jobs, sheet, theirs))
            _append(summary, totals[-1].row(name))
    _append(
        summary,
        _Total(*map(sum, zip(_Total(0, 0, 0, 0), *totals, strict=True))).row(sheet.say("All")),
    )
    _append(summary, [])
    for name, value in {
        "Project": project.title,
        "From": sheet.local(sheet.since) if sheet.since else sheet.say("The start"),
        "To": sheet.local(end - timedelta(seconds=bool(sheet.until))),
        "Time zone": sheet.zone,
    }.items():
        _append(summary, [sheet.say(name), value])
    workbook.save(path)


def _add_jobs(rows: Any, sheet: PaySheet, work: Iterable[PaidWork]) -> _Total:
    """The running sum is what is rounded, so that the cents add up to what is owed."""
    tasks, raw, capped, owed, cents = 0, 0.0, 0.0, 0.0, 0
    for paid, name, note_id, outcome in work:
        tasks += not paid.is_edit and outcome is not Outcome.SKIPPED
        raw, capped, owed = raw + paid.raw_seconds, capped + paid.paid_seconds, owed + paid.amount
        own, cents = round(100 * owed) - cents, round(100 * owed)
        kind = sheet.say("Edited" if paid.is_edit else _OUTCOMES.get(outcome, "Submitted"))
        times = round(paid.raw_seconds, 1), round(paid.paid_seconds, 1)
        prices = paid.hourly_rate, paid.per_task, _Cents(own)
        worked, booked = map(sheet.local, (paid.worked, paid.booked))
        _append(rows, [name, note_id, worked, kind, *times, *prices, booked])
    return _Total(tasks, raw, capped, cents)


def _sheet(
    workbook: Any, sheet: PaySheet, title: str, headings: Iterable[str], currency: str
) -> Any:
    rows = workbook.create_sheet(sheet.say(title))
    rows.freeze_panes = "A2"
    names = (f"{sheet.say(each)} {currency * (each == 'Amount')}".strip() for each in headings)
    cells = [text_cell(rows, name) for name in names]
    for column, cell in enumerate(cells, 1):
        cell.font = Font(bold=True)
        rows.column_dimensions[get_column_letter(column)].width = 32 if column == 1 else 20
    rows.append(cells)
    return rows


def _append(rows: Any, values: list[object]) -> None:
    rows.append([_cell(rows, value) for value in values])


def _cell(rows: Any, value: object) -> object:
    if isinstance(value, _Cents):
        cell = WriteOnlyCell(rows, value / 100)
        cell.number_format = "#,##0.00"
        return cell
    return text_cell(rows, value) if isinstance(value, str) else value
