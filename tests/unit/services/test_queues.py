from dataclasses import replace

import pytest

from cqaal.corpus import Document
from cqaal.domain.assignments import State
from cqaal.errors import LabelStudioError
from cqaal.planning.jobs import Purpose, WaitReason
from cqaal.planning.team import Annotator
from cqaal.services import setup
from tests.support.projects import ANA, BO, CAI, NOTES, LiveProject, ungrouped, unlabelled


def texts(tasks):
    return [task.text for task in tasks]


def test_each_note_has_one_owner_and_the_queues_survive_a_restart(live):
    live.hire(ANA, BO)
    live.add(unlabelled(NOTES[:6]))
    live.assign()
    queues = live.queue(ANA), live.queue(BO)
    assert all(queues)
    assert sorted(texts(queues[0] + queues[1])) == sorted(note.text for note in NOTES[:6])

    writes = live.ls_project.writes
    live.restart()
    live.catch_up()
    assert (live.queue(ANA), live.queue(BO)) == queues
    assert live.ls_project.writes == writes


def test_capacities_hold_and_the_status_says_why_the_rest_wait(live):
    live.hire(Annotator(ANA, per_task=1, capacity=2), Annotator(BO, per_task=1, capacity=5))
    live.add(unlabelled(NOTES[:10]))
    live.assign()
    assert (len(live.queue(ANA)), len(live.queue(BO))) == (2, 5)
    assert live.status.notes.waiting == 3
    assert live.status.project.waiting_reason == WaitReason.CAPACITY


def test_with_no_labels_the_first_batch_is_marked_as_a_cold_start(live):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:30]))
    live.assign()
    assignments = live.open_assignments()
    assert len(assignments) == len(live.queue(ANA)) == 10
    assert all(each.evidence.cold_start and each.reason for each in assignments)
    assert {each.evidence.candidates[0].annotator for each in assignments} == {ANA}


def test_a_queue_is_topped_up_behind_its_head_without_any_fit(live, fits):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:30]))
    live.assign()
    live.work(ANA, 5)
    left = live.queue(ANA)
    live.assign()
    assert len(live.queue(ANA)) == 10
    assert live.queue(ANA)[:5] == left
    assert fits == []


def test_spent_and_queued_work_together_stay_within_the_budget(live):
    live.hire(Annotator(ANA, per_task=2), budget=15)
    live.add(unlabelled(NOTES[:30]))
    for _ in range(5):
        live.assign()
        assert live.status.money.left >= 0
        live.work(ANA, 10)
    live.assign()
    assert live.status.money.spent == 14
    assert live.status.project.waiting_reason == WaitReason.MONEY


def test_a_skipped_note_goes_to_someone_else_and_never_back(live):
    live.hire(ANA, BO)
    live.add(unlabelled(NOTES[:4]))
    live.assign()
    task = live.queue(ANA)[0]
    live.ls_project.submit(task.id, ANA, skipped=True)
    live.assign()
    assert task.text in texts(live.queue(BO))

    live.ls_project.submit(task.id, BO, skipped=True)
    live.assign()
    assert task.text not in texts(live.queue(ANA) + live.queue(BO))
    assert live.status.project.waiting_reason == WaitReason.NOBODY_SUITS
    assert live.status.money.spent == 0


def test_only_eligible_people_get_a_note(live):
    live.hire(ANA, BO)
    live.add([replace(note, eligible=("BO@example.org",)) for note in unlabelled(NOTES[:4])])
    live.assign()
    assert (len(live.queue(ANA)), len(live.queue(BO))) == (0, 4)


def test_an_abandoned_queue_returns_to_the_pool_but_for_a_draft(live):
    live.hire(ANA, BO)
    live.add(unlabelled(NOTES[:8]))
    live.assign()
    drafted, *abandoned = live.queue(ANA)
    live.ls_project.drafts.add(drafted.id)
    live.clock.advance(hours=73)
    live.work(BO, 10)
    live.assign()
    assert texts(live.queue(ANA)) == [drafted.text]
    assert set(texts(abandoned)) <= set(texts(live.queue(BO)))
    assert live.status.people[0].member.inactive

    live.work(ANA)
    live.assign()
    assert not live.status.people[0].member.inactive


def test_notes_do_not_wait_for_a_best_buy_who_has_stopped_working(live):
    live.hire(Annotator(ANA, per_task=1), Annotator(BO, per_task=100))
    live.add(unlabelled(NOTES[:40]))
    live.assign()
    live.clock.advance(hours=73)
    live.work(BO, 10)
    live.assign()
    assert (len(live.queue(ANA)), len(live.queue(BO))) == (2, 10)
    assert not set(texts(live.queue(ANA))) & set(texts(live.queue(BO)))


def test_a_team_of_one_still_has_work_after_a_long_break(live):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:3]))
    live.assign()
    live.clock.advance(days=30)
    live.assign()
    assert len(live.queue(ANA)) == 2


@pytest.mark.parametrize("leaves", [False, True])
def test_the_queue_of_someone_away_or_gone_passes_to_the_others(live, leaves):
    live.hire(ANA, BO)
    live.add(unlabelled(NOTES[:4]))
    live.assign()
    if leaves:
        live.hire(BO)
    else:
        setup.set_member(live.context, "test", Annotator(ANA, hourly_rate=60), away=True)
    live.assign()
    assert (len(live.queue(ANA)), len(live.queue(BO))) == (0, 4)
    assert len(live.ls_project.tasks) == 4


def test_tasks_made_just_before_a_crash_are_not_made_again(live, monkeypatch):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:4]))
    create = live.ls_project.create_tasks

    def create_and_lose_the_reply(specs):
        create(specs)
        raise LabelStudioError("the connection broke")

    with monkeypatch.context() as patch:
        patch.setattr(live.ls_project, "create_tasks", create_and_lose_the_reply)
        with pytest.raises(LabelStudioError):
            live.assign()
    live.catch_up()
    assert len(live.ls_project.tasks) == len(live.queue(ANA)) == 4
    assert live.status.is_caught_up


def test_a_task_that_someone_moved_or_emptied_is_put_right(live):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:2]))
    live.assign()
    queue = live.queue(ANA)
    live.ls_project.edit(queue[0].id, assignee=CAI)
    live.ls_project.edit(queue[1].id, text=None)
    live.assign()
    assert texts(task for task in live.queue(ANA) if task.text) == texts(queue)
    assert live.queue(ANA)[0].id == queue[0].id


def test_each_person_gets_a_copy_of_a_calibration_note_without_its_answer(live):
    live.hire(ANA, BO)
    live.add([*ungrouped(NOTES[:3]), *unlabelled(NOTES[3:60])])
    live.assign()
    checks = [each for each in live.open_assignments() if each.purpose is Purpose.CALIBRATION]
    assert {each.annotator for each in checks} == {ANA, BO}
    assert len({each.task_id for each in checks}) == len(checks)
    assert not any(task.answers or task.data for task in live.ls_project.tasks.values())


def test_a_round_held_for_approval_reaches_no_queue(live):
    live.hire(ANA)
    live.set(needs_approval=True)
    live.add(unlabelled(NOTES[:4]))
    live.assign()
    live.add(unlabelled(NOTES[4:8]))
    live.assign()
    assert [each.state for each in live.open_assignments()] == [State.PROPOSED] * 4
    assert live.queue(ANA) == []
    assert live.status.project.waiting_reason == WaitReason.APPROVAL


def test_planning_stops_at_the_target_f1(live):
    live.add(ungrouped(NOTES[:30]))
    live.add(ungrouped(NOTES[30:60]), evaluation=True)
    live.add(unlabelled(NOTES[60:80]))
    live.set(target_f1=5)
    live.catch_up()
    live.hire(ANA)
    live.assign()
    assert live.queue(ANA) == []
    assert live.status.project.waiting_reason == WaitReason.TARGET


def test_projects_are_kept_apart(live):
    other = LiveProject(live.settings, live.label_studio)
    live.hire(ANA)
    other.hire(Annotator(ANA, per_task=5))
    live.add(unlabelled(NOTES[:3]))
    other.add(unlabelled(NOTES[2:4]))
    live.assign()
    other.assign()
    other.work(ANA, 2)
    other.catch_up()
    live.catch_up()
    assert (live.status.money.spent, other.status.money.spent) == (0, 10)
    assert (len(live.queue(ANA)), live.status.published) == (3, None)
    assert other.status.published.notes == 2


def test_held_out_notes_are_priced_at_the_pace_that_a_person_has_shown(live):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:4]))
    live.assign()
    for task in live.queue(ANA):
        live.ls_project.submit(task.id, ANA, (), seconds=300)
    live.add([Document("held-out", NOTES[4].text)], evaluation=True)
    live.assign()
    (job,) = live.open_assignments()
    assert job.estimated_cost > 3  # minutes, where the usual pace would take about one
