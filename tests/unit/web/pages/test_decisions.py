import re

import pytest

from tests.support.pages import Visitor, error_beside, words
from tests.support.projects import ANA, BO

PAGE = "/projects/1/decisions"


@pytest.fixture
def task(started):
    (task,) = started.work(ANA)
    started.assign()
    return task


def ticks(page):
    return re.findall(r'name="key" value="(\d+)"', page.text)


def test_the_overview_leads_to_lost_annotations_and_she_keeps_them(started, task, manager):
    started.ls_project.tasks.clear()
    started.assign()
    assert "wait for your decision" in words(manager.get("/projects/1"))
    assert started.note_of(task).id in words(manager.get(PAGE))
    assert "Nothing waits for a decision" in words(manager.post(PAGE, choice="keep"))
    assert started.note_of(task).opinions == 1


def test_only_ticked_work_is_accepted(started, task, manager):
    started.ls_project.submit(task.id, BO)
    started.assign()
    assert "Tick the rows first." in words(manager.post(PAGE, choice="accept"))
    assert started.status.money.spent == 1
    manager.post(PAGE, choice="accept", key=ticks(manager.get(PAGE)))
    assert started.status.money.spent == 2
    assert "Accepted" in words(manager.get("/projects/1/audit"))


def test_a_note_is_erased_after_she_has_seen_what_goes(started, task, manager):
    note_id, page = started.note_of(task).id, "/projects/1/setup/erase"
    assert "no note with that ID" in error_beside(manager.get(f"{page}?note=typo"), "note")
    assert "Tasks in Label Studio 1" in words(manager.get(f"{page}?note={note_id}"))
    assert started.note(note_id)
    assert "The note is erased." in words(manager.post(page, note=note_id))
    assert (started.note(note_id), task.id in started.ls_project.tasks) == (None, False)


def test_a_reviewer_neither_decides_nor_erases(started, task, app):
    reviewer = Visitor(app).logged_in_as("rui")
    erasing = reviewer.post("/projects/1/setup/erase", note=started.note_of(task).id)
    assert (erasing.status_code, reviewer.post(PAGE, choice="keep").status_code) == (403, 403)
