from dataclasses import replace

import pytest

from cqaal.corpus import Span
from cqaal.domain.activity import Lane
from cqaal.domain.ledger import most_paid_seconds
from cqaal.domain.notes import Doubt
from cqaal.errors import StudioError
from cqaal.planning.team import Annotator
from cqaal.reports.decisions import read_decisions
from cqaal.services import setup
from cqaal.services.decisions import accept_extra
from cqaal.services.export import export_documents
from tests.support.projects import ANA, BO, CAI, NOTES, unlabelled

FIRST_WORD = (Span(0, 3, "symptom"),)


@pytest.fixture
def task(live):
    """The head of Ana's queue. She is paid 1 a minute, and Bo 5 a task."""
    live.hire(ANA, Annotator(BO, per_task=5, capacity=0))
    live.add(unlabelled(NOTES[:3]))
    live.tend()
    return live.queue(ANA)[0]


def earnings(live):
    return {person.name: person.tally.amount for person in live.status.people}


def annotations(live):
    return [dict(document.annotations) for document in export_documents(live.campaign)]


def test_work_done_while_we_were_down_is_picked_up_and_paid_once(live, task):
    live.work(ANA, 3)
    live.clock.advance(hours=1)
    live.restart()
    live.tend()
    with live.campaign.writing() as book:
        book.project.synced_to = None
    live.tend()
    assert len(annotations(live)) == 3
    assert live.status.money.spent == pytest.approx(3)


def test_work_is_credited_to_whoever_did_it(live, task):
    live.workspace.submit(task.id, BO, FIRST_WORD)
    live.tend()
    assert earnings(live) == {ANA: 0, BO: 5}
    assert annotations(live) == [{BO: FIRST_WORD}]
    assert [person.queued for person in live.status.people] == [2, 0]


def test_an_outsider_s_labels_count_but_cost_nothing(live, task):
    live.workspace.submit(task.id, CAI, FIRST_WORD)
    live.tend()
    assert annotations(live) == [{CAI: FIRST_WORD}]
    assert earnings(live) == {ANA: 0, BO: 0, CAI: 0}


def test_an_edit_replaces_the_labels_and_pays_the_new_total_time(live, task):
    live.workspace.submit(task.id, ANA, seconds=60)
    live.tend()
    live.workspace.correct(task.id, ANA, spans=FIRST_WORD, seconds=90)
    live.tend()
    assert annotations(live) == [{ANA: FIRST_WORD}]
    assert live.status.money.spent == pytest.approx(1.5)


def test_a_second_submission_by_one_person_replaces_the_first_and_adds_no_fee(live, task):
    live.workspace.submit(task.id, BO)
    live.tend()
    live.workspace.submit(task.id, BO, FIRST_WORD)
    live.tend()
    assert annotations(live) == [{BO: FIRST_WORD}]
    assert earnings(live)[BO] == 5


def test_a_tab_left_open_is_paid_only_up_to_the_cap(live, task):
    live.workspace.submit(task.id, ANA, seconds=86_400)
    live.tend()
    assert live.status.money.spent == pytest.approx(most_paid_seconds(task.text) / 60)


def test_work_is_paid_at_the_rate_of_its_day_even_if_read_later(live, task):
    live.work(ANA)
    setup.set_member(live.campaign, "test", Annotator(ANA, hourly_rate=600))
    live.work(ANA)
    live.tend()
    assert live.status.money.spent == pytest.approx(1 + 10)


def test_tasks_already_in_label_studio_become_notes_and_keep_their_data(live):
    first = live.workspace.add_task(NOTES[0].text, data={"id": "n1", "ward": "3B"})
    live.workspace.add_task(NOTES[1].text, data={"id": "n1"})
    for unusable in (None, "a\0b", "\ud83e"):
        live.workspace.add_task(unusable)
    live.hire(ANA)
    live.tend()
    ids = [each.id for each in export_documents(live.campaign, unlabelled=True)]
    assert ids == ["n1", f"task-{first + 1}"]
    assert len(live.queue(ANA)) == 2
    assert len(live.workspace.tasks) == 5
    assert live.workspace.tasks[first].data == {"id": "n1", "ward": "3B"}


def test_an_annotation_that_did_not_mark_its_task_as_changed_is_still_found(live, task):
    live.clock.advance(minutes=5)
    live.tend()
    before = live.workspace.tasks[task.id].updated
    live.work(ANA)
    live.workspace.tasks[task.id] = replace(live.workspace.tasks[task.id], updated=before)
    live.tend()
    live.tend()
    assert len(annotations(live)) == 1


def test_a_quiet_project_is_not_read_again(live, task, monkeypatch):
    live.clock.advance(minutes=5)
    live.tend()
    read = []
    changed = live.workspace.changed_tasks
    monkeypatch.setattr(live.workspace, "changed_tasks", lambda s: read.extend(changed(s)) or ())
    live.tend()
    live.tend()
    assert read == []


def test_an_outage_is_reported_and_loses_nothing(live, task):
    live.work(ANA)
    live.studio.is_down = True
    with pytest.raises(StudioError):
        live.tend()
    assert "cannot be reached" in live.status.activities[Lane.QUEUES].error
    live.studio.is_down = False
    live.tend()
    assert live.status.activities[Lane.QUEUES].error is None
    assert len(annotations(live)) == 1


def test_another_label_studio_s_project_with_the_same_id_erases_nothing(live, task):
    live.studio.workspaces[live.id] = replace(live.workspace, created=live.clock(), tasks={})
    with pytest.raises(StudioError, match="not the one that was connected"):
        live.tend()
    assert live.status.notes.queued == 3


def test_flags_and_disagreements_are_put_up_for_review(live, task):
    note_id = next(note.id for note in NOTES if note.text == task.text)
    live.workspace.submit(task.id, ANA)
    live.workspace.submit(task.id, BO, FIRST_WORD)
    live.tend()
    accept_extra(live.campaign, "test", [read_decisions(live.campaign).extra[0].annotation.key])
    assert live.note(note_id).doubt is Doubt.DISAGREEMENT
    live.workspace.correct(task.id, BO, flagged=True)
    live.tend()
    assert live.note(note_id).doubt is Doubt.FLAGGED
