from dataclasses import replace

import pytest

from cqaal.corpus import Span
from cqaal.domain.activity import WorkerKind
from cqaal.domain.ledger import most_paid_seconds
from cqaal.domain.notes import ReviewReason
from cqaal.errors import LabelStudioError
from cqaal.planning.team import Annotator
from cqaal.reports.decisions import read_decisions
from cqaal.services import setup
from cqaal.services.decisions import accept_extra
from cqaal.services.export import export_documents
from tests.support.projects import ANA, BO, CAI, NOTES, all_notes, unlabelled

FIRST_WORD = (Span(0, 3, "symptom"),)


@pytest.fixture
def task(live):
    """The head of Ana's queue. She is paid 1 a minute, and Bo 5 a task."""
    live.hire(ANA, Annotator(BO, per_task=5, capacity=0))
    live.add(unlabelled(NOTES[:3]))
    live.assign()
    return live.queue(ANA)[0]


def earnings(live):
    return {person.name: person.tally.amount for person in live.status.people}


def annotations(live):
    return [dict(document.annotations) for document in export_documents(live.context)]


def test_work_done_while_we_were_down_is_picked_up_and_paid_once(live, task):
    live.work(ANA, 3)
    live.clock.advance(hours=1)
    live.restart()
    live.assign()
    with live.context.writing() as repo:
        repo.project.synced_to = None
    live.assign()
    assert len(annotations(live)) == 3
    assert live.status.money.spent == pytest.approx(3)


def test_work_is_credited_to_whoever_did_it(live, task):
    live.ls_project.submit(task.id, BO, FIRST_WORD)
    live.assign()
    assert earnings(live) == {ANA: 0, BO: 5}
    assert annotations(live) == [{BO: FIRST_WORD}]
    assert [person.queued for person in live.status.people] == [2, 0]


def test_an_outsider_s_labels_count_but_cost_nothing(live, task):
    live.ls_project.submit(task.id, CAI, FIRST_WORD)
    live.assign()
    assert annotations(live) == [{CAI: FIRST_WORD}]
    assert earnings(live) == {ANA: 0, BO: 0, CAI: 0}


def test_an_edit_replaces_the_labels_and_pays_the_new_total_time(live, task):
    live.ls_project.submit(task.id, ANA, seconds=60)
    live.assign()
    live.ls_project.correct(task.id, ANA, spans=FIRST_WORD, seconds=90)
    live.assign()
    assert annotations(live) == [{ANA: FIRST_WORD}]
    assert live.status.money.spent == pytest.approx(1.5)


def test_a_second_submission_by_one_person_replaces_the_first_and_adds_no_fee(live, task):
    live.ls_project.submit(task.id, BO)
    live.assign()
    live.ls_project.submit(task.id, BO, FIRST_WORD)
    live.assign()
    assert annotations(live) == [{BO: FIRST_WORD}]
    assert earnings(live)[BO] == 5


def test_a_tab_left_open_is_paid_only_up_to_the_cap(live, task):
    live.ls_project.submit(task.id, ANA, seconds=86_400)
    live.assign()
    assert live.status.money.spent == pytest.approx(most_paid_seconds(task.text) / 60)


def test_work_is_paid_at_the_rate_of_its_day_even_if_read_later(live, task):
    live.work(ANA)
    setup.set_member(live.context, "test", Annotator(ANA, hourly_rate=600))
    live.work(ANA)
    live.assign()
    assert live.status.money.spent == pytest.approx(1 + 10)


def test_tasks_already_in_label_studio_become_notes_and_keep_their_data(live):
    first = live.ls_project.add_task(NOTES[0].text, data={"id": "n1", "ward": "3B"})
    live.ls_project.add_task(NOTES[1].text, data={"id": "n1"})
    for unusable in (None, "a\0b", "\ud83e"):
        live.ls_project.add_task(unusable)
    live.hire(ANA)
    live.assign()
    ids = [each.id for each in all_notes(live.context)]
    assert ids == ["n1", f"task-{first + 1}"]
    assert len(live.queue(ANA)) == 2
    assert len(live.ls_project.tasks) == 5
    assert live.ls_project.tasks[first].data == {"id": "n1", "ward": "3B"}


def test_an_annotation_that_did_not_mark_its_task_as_changed_is_still_found(live, task):
    live.clock.advance(minutes=5)
    live.assign()
    before = live.ls_project.tasks[task.id].updated
    live.work(ANA)
    live.ls_project.tasks[task.id] = replace(live.ls_project.tasks[task.id], updated=before)
    live.assign()
    live.assign()
    assert len(annotations(live)) == 1


def test_a_quiet_project_is_not_read_again(live, task, monkeypatch):
    live.clock.advance(minutes=5)
    live.assign()
    read = []
    changed = live.ls_project.changed_tasks
    monkeypatch.setattr(live.ls_project, "changed_tasks", lambda s: read.extend(changed(s)) or ())
    live.assign()
    live.assign()
    assert read == []


def test_an_outage_is_reported_and_loses_nothing(live, task):
    live.work(ANA)
    live.label_studio.is_down = True
    with pytest.raises(LabelStudioError):
        live.assign()
    assert "cannot be reached" in live.status.activities[WorkerKind.QUEUES].error
    live.label_studio.is_down = False
    live.assign()
    assert live.status.activities[WorkerKind.QUEUES].error is None
    assert len(annotations(live)) == 1


def test_another_label_studio_s_project_with_the_same_id_erases_nothing(live, task):
    live.label_studio.ls_projects[live.id] = replace(
        live.ls_project, created=live.clock(), tasks={}
    )
    with pytest.raises(LabelStudioError, match="not the one that was connected"):
        live.assign()
    assert live.status.notes.queued == 3


def test_flags_and_disagreements_are_put_up_for_review(live, task):
    note_id = next(note.id for note in NOTES if note.text == task.text)
    live.ls_project.submit(task.id, ANA)
    live.ls_project.submit(task.id, BO, FIRST_WORD)
    live.assign()
    accept_extra(live.context, "test", [read_decisions(live.context).extra[0].annotation.key])
    assert live.note(note_id).review_reason is ReviewReason.DISAGREEMENT
    live.ls_project.correct(task.id, BO, flagged=True)
    live.assign()
    assert live.note(note_id).review_reason is ReviewReason.FLAGGED
