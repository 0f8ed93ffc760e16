"""A period that was downloaded never changes."""

from io import BytesIO

import pytest
from openpyxl import load_workbook

from tests.support.pages import error_beside
from tests.support.projects import ANA


def amounts(manager, day):
    manager.logged_in_as("maria")  # days pass
    period = {"first": f"2030-01-{day:02}", "last": f"2030-01-{day:02}"}
    sheet = load_workbook(BytesIO(manager.get("/projects/1/team/hours", query_string=period).data))
    return [row[8] for row in sheet["Jobs"].iter_rows(min_row=2, values_only=True)]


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
    page = manager.get("/projects/1/team/hours?last=2030-02-01")
    assert "has not come yet" in error_beside(page, "last")
