import re
from io import BytesIO
from zipfile import ZipFile

import pytest

from cqaal.corpus import Document
from cqaal.domain.assignments import State
from cqaal.errors import NotFoundError
from cqaal.planning.team import Annotator
from cqaal.services import overrides as steering
from cqaal.services import setup
from cqaal.services.downloads import write_model
from cqaal.services.models import publish, retrain_now
from cqaal.taggers import load_tagger
from tests.support.pages import refused, words
from tests.support.projects import ANA, BO, CAI, NOTES, LiveProject, unlabelled


def keys_in(live, name):
    return [task.note_key for task in live.queue(name)]


def job_of(live, name, position=-1):
    return [each for each in live.open_assignments() if each.annotator == name][position]


def test_a_round_reaches_the_queues_only_as_far_as_it_was_approved(live):
    live.hire(ANA)
    live.set(needs_approval=True, queue_length=4)
    live.add(unlabelled(NOTES[:10]))
    live.assign()
    proposed = live.open_assignments()
    assert live.queue(ANA) == []

    live.clock.advance(days=10)
    assert steering.approve(live.context, "maria", proposed[2].key) == 3
    live.assign()
    assert keys_in(live, ANA) == [each.note_key for each in proposed[:3]]


def test_a_reassigned_note_changes_queue_and_never_returns(started):
    job = job_of(started, ANA)
    new = steering.reassign(started.context, "maria", job.key, BO)
    started.assign()
    assert job.note_key not in keys_in(started, ANA)
    assert keys_in(started, BO)[-1] == job.note_key
    assert new.assigned_by == "maria"

    for name in (BO, CAI):
        setup.remove_member(started.context, "maria", name)
    started.set(queue_length=100)
    started.assign()
    assert len(started.queue(ANA)) == 29
    assert job.note_key not in keys_in(started, ANA)


def test_a_note_that_somebody_is_working_on_stays(started):
    started.work(ANA)
    started.assign()
    head, drafted = job_of(started, ANA, 0), job_of(started, BO)
    started.ls_project.drafts.add(drafted.task_id)
    for job, obstacle in ((head, "IN_HAND"), (drafted, "DRAFTED")):
        with refused(obstacle):
            steering.reassign(started.context, "maria", job.key, CAI)
        with refused(obstacle):
            steering.withdraw(started.context, "maria", job.note_key)
    started.clock.advance(minutes=15)
    assert steering.reassign(started.context, "maria", head.key, CAI).annotator == CAI


def test_a_reassignment_keeps_to_eligibility_absence_and_the_budget(live):
    live.hire(Annotator(ANA, per_task=1), budget=5)
    live.add([Document("n", "Fever.", eligible=(ANA, BO))])
    live.assign()
    live.hire(Annotator(ANA, per_task=1), Annotator(BO, per_task=6), CAI)
    job = job_of(live, ANA)
    obstacles = {ANA: "HAD_IT", BO: "OVER_BUDGET", CAI: "INELIGIBLE", "nobody": "UNAVAILABLE"}
    for name, obstacle in obstacles.items():
        with refused(obstacle):
            steering.reassign(live.context, "maria", job.key, name)

    live.set(budget=6)
    assert steering.reassign(live.context, "maria", job.key, BO).estimated_cost == 6
    with refused("CLOSED"):
        steering.reassign(live.context, "maria", job.key, BO)


def test_a_withdrawn_note_stays_out_of_every_round_until_it_is_released(started):
    def handed_out():
        started.assign()
        return {key for name in (ANA, BO, CAI) for key in keys_in(started, name)}

    job = job_of(started, ANA)
    steering.withdraw(started.context, "maria", job.note_key)
    started.set(queue_length=100)
    assert len(handed_out()) == 29
    assert job.note_key not in handed_out()
    steering.release(started.context, "maria", job.note_key)
    assert job.note_key in handed_out()


def test_a_second_opinion_goes_to_somebody_else(started):
    with refused("NOT_ANNOTATED"):
        steering.ask_second_opinion(started.context, "maria", job_of(started, ANA).note_key)
    (task,) = started.work(ANA)
    started.assign()
    steering.ask_second_opinion(started.context, "maria", task.note_key)
    started.set(queue_length=8)
    started.assign()
    (second,) = [each for each in started.open_assignments() if each.note_key == task.note_key]
    assert (second.purpose, second.state) == ("second-opinion", State.QUEUED)
    assert second.annotator != ANA


def test_one_project_cannot_steer_another_s_assignments(started):
    other = LiveProject(started.settings, started.label_studio)
    with pytest.raises(NotFoundError):
        steering.withdraw(other.context, "maria", job_of(started, ANA).note_key)


def test_a_roll_back_holds_until_the_manager_retrains(live, tmp_path):
    def learn(notes):
        live.add(notes)
        live.fit()
        return live.status.latest.name

    first, _ = learn(NOTES[:3]), learn(NOTES[3:6])
    publish(live.context, "maria", first, pin=True)
    third = learn(NOTES[6:9])
    assert live.status.project.published == first

    retrain_now(live.context, "maria")
    live.fit()
    assert live.status.project.published == live.status.latest.name != third

    write_model(live.context, "maria", stream := BytesIO(), first)
    ZipFile(stream).extractall(tmp_path)
    assert load_tagger(tmp_path / first / "learner").labels == live.status.project.label_names
    with pytest.raises(NotFoundError):
        write_model(live.context, "maria", BytesIO(), "../..")


def test_a_round_is_rejected_whole_and_its_proposals_never_count_as_handed_out(live, manager):
    live.hire(ANA)
    live.set(needs_approval=True, queue_length=4)
    live.add(unlabelled(NOTES[:10]))
    live.assign()
    assert (live.status.notes.queued, live.status.work.proposed) == (0, 4)
    for path in ("", "/assignments"):
        assert words(manager.get(f"/projects/1{path}")).count("for your approval") == 1

    last = live.open_assignments()[-1].key
    manager.post("/projects/1/assignments/reject", up_to=last)
    live.assign()
    assert (live.open_assignments(), live.status.notes.waiting) == ([], 10)

    manager.post("/projects/1/assignments/resume")
    live.assign()
    page = manager.post("/projects/1/assignments/approve", up_to=live.open_assignments()[-1].key)
    assert "for your approval" not in words(page) + words(manager.get("/projects/1"))


def test_a_first_note_that_is_open_on_a_screen_stays(started):
    head = job_of(started, ANA, 0)
    started.ls_project.shown.add(head.task_id)
    with refused("IN_HAND"):
        steering.reassign(started.context, "maria", head.key, BO)


def test_a_reassigned_note_keeps_its_reason_and_is_done_by_whoever_was_paid(started, manager):
    job = job_of(started, ANA, 0)
    reason = re.search(r"Why (.*?\.) ", words(manager.get(f"/projects/1/assignments/{job.key}")))[1]
    new = steering.reassign(started.context, "maria", job.key, BO)
    assert reason in words(manager.get(f"/projects/1/assignments/{new.key}"))

    started.ls_project.submit(job.task_id, ANA)  # it was on her screen all the same
    started.assign()
    assert started.status.money.spent == 1
    assert f"{ANA} Done" in words(manager.get(f"/projects/1/assignments/{job.key}"))


def test_reasons_are_in_f1_time_and_money(live, manager):
    live.hire(Annotator(ANA, per_task=1), Annotator(BO, per_task=10))
    live.add([*NOTES[:12], *unlabelled(NOTES[12:40])])
    live.catch_up()
    jobs = [each for each in live.open_assignments() if each.purpose == "label"]
    for job in jobs:
        page = words(manager.get(f"/projects/1/assignments/{job.key}"))
        assert "Candidate Expected F1 Time Estimate" in page
        assert not re.search(r"\de[-+]\d|Score|Informativeness", page)
    assert jobs[0].annotator == ANA  # nothing yet tells them apart but the price
