"""A period that was downloaded never changes."""

from io import BytesIO

import pytest
from openpyxl import load_workbook

from tests.support.pages import error_beside
from tests.support.projects import ANA, BO


def amounts(manager, day):
    manager.logged_in_as("maria")  # days pass
    period = {"first": f"2030-01-{day:02}", "last": f"2030-01-{day:02}"}
    return [row[8] for row in pay_sheet(manager, **period)["Tasks"][1:]]


def pay_sheet(manager, **period):
    workbook = load_workbook(BytesIO(manager.fetch("/projects/1/team/hours", **period).data))
    return {sheet.title: list(sheet.values) for sheet in workbook}


@pytest.fixture
def task(started):
    started.clock.advance(hours=12)
    return started.queue(ANA)[0]


def test_an_edit_to_a_paid_period_is_a_new_entry(started, task, manager):
    started.ls_project.submit(task.id, ANA, seconds=60)
    started.assign()
    started.clock.advance(days=1)
    assert amounts(manager, 1) == [1]
    started.ls_project.correct(task.id, ANA, seconds=180)
    started.assign()
    assert (amounts(manager, 1), amounts(manager, 2)) == ([1], [2])


def test_a_submission_after_a_skip_is_dated_when_it_was_made(started, task, manager):
    started.ls_project.submit(task.id, ANA, skipped=True)
    started.assign()
    started.clock.advance(days=1)
    before = amounts(manager, 1)
    started.ls_project.submit(task.id, ANA, seconds=120)
    started.assign()
    assert (amounts(manager, 1), amounts(manager, 2)) == (before, [2])


def test_work_that_is_synced_after_its_day_was_downloaded_goes_on_the_next(started, task, manager):
    started.ls_project.submit(task.id, ANA, seconds=60)
    started.clock.advance(days=1)
    assert amounts(manager, 1) == []
    started.assign()
    assert (amounts(manager, 1), amounts(manager, 2)) == ([], [1])


def test_a_download_is_audited(started, task, manager):
    amounts(manager, 1)
    assert started.audit_actions()[0] == "download-pay"


def test_a_period_cannot_end_on_a_day_that_has_not_come(started, task, manager):
    manager.logged_in_as("maria")
    page = manager.post("/projects/1/team/hours", last="2030-02-01")
    assert "has not come yet" in error_beside(page, "last")
    page = manager.post("/projects/1/team/hours", first="0001-01-01", last="9999-12-31")
    assert error_beside(page, "first") == error_beside(page, "last") == "Check the year."


def test_the_sheet_has_cents_that_add_up_a_grand_total_and_its_period(started, manager):
    first, second, skipped = started.queue(ANA)
    for task, name in ((first, ANA), (second, ANA), (started.queue(BO)[0], BO)):
        started.ls_project.submit(task.id, name, seconds=20)  # a third of a unit each
    started.ls_project.submit(skipped.id, ANA, skipped=True)
    started.assign()
    started.clock.advance(days=1)

    sheets = pay_sheet(manager.logged_in_as("maria"), first="2030-01-01", last="2030-01-01")
    totals = {row[0]: row[1:] for row in sheets["Totals"]}
    assert [totals[name][::3] for name in (ANA, BO, "All")] == [(2, 0.67), (1, 0.33), (3, 1.0)]
    assert [row[8] for row in sheets["Tasks"][1:]] == [0.33, 0.34, 0.33]
    period = [str(totals[name][0]) for name in ("From", "To")]
    assert period == ["2030-01-01 00:00:00", "2030-01-01 23:59:59"]

    manager.get("/projects/1?lang=zh")
    assert "Totals" not in pay_sheet(manager)
