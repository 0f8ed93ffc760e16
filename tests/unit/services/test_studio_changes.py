"""Whatever happens in Label Studio, the record here stays whole."""

from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cqaal.corpus import Findings, Span
from cqaal.domain.labels import Label
from cqaal.domain.model_set import ModelSet
from cqaal.domain.review import stamp_of
from cqaal.planning.team import Annotator
from cqaal.reports.decisions import read_decisions
from cqaal.services import decisions, setup
from cqaal.services.export import export_documents
from cqaal.services.history import note_history
from cqaal.services.review import adjudicate
from tests.support.projects import ANA, BO, NOTES, LiveProject, all_notes, ungrouped, unlabelled

FIRST_WORD = (Span(0, 3, "symptom"),)
OTHER_WORD = (Span(4, 7, "symptom"),)


@pytest.fixture
def done(live):
    """The four tasks that Ana has labelled, at 2 each. Six notes came with trusted answers."""
    live.hire(Annotator(ANA, per_task=2))
    live.add([*ungrouped(NOTES[:6]), *unlabelled(NOTES[6:40])])
    live.assign()
    tasks = live.work(ANA, 4)
    live.catch_up()
    live.clock.advance(minutes=5)
    live.assign()
    return tasks


def record(live):
    notes = [(each.id, each.text) for each in all_notes(live.context)]
    return notes, live.labels(), live.status.money.spent


def entities(live, label):
    answers = [
        spans
        for trusted, by_person in live.labels().values()
        for spans in (trusted or (), *by_person.values())
    ]
    return sum(span.label == label for spans in answers for span in spans)


def relabel(live, old, new):
    """Edit the label config."""
    live.ls_project.labels = tuple(
        Label(new, new) if label.name == old else label for label in live.ls_project.labels
    )


def review(live, task, spans):
    note = live.note_of(task)
    with live.context.reading() as repo:
        stamp = stamp_of(note, repo.annotations.of_notes([note.key]))
    adjudicate(live.context, "maria", note.key, Findings(spans), stamp)


def test_deleting_every_task_loses_nothing_and_the_manager_is_told(live, done):
    before, model, queue = record(live), live.status.published.name, live.queue(ANA)
    live.ls_project.tasks.clear()
    live.catch_up()
    assert record(live) == before
    assert live.status.published.name == model
    assert live.models().learner is not None
    assert [task.text for task in live.queue(ANA)] == [task.text for task in queue]
    assert live.status.to_decide == {"missing": 4}
    assert "lose-tasks" in live.audit_actions()


def test_a_deleted_annotation_counts_until_the_manager_discards_it(live, done):
    task = next(task for task in done if live.note_of(task).spans is None)
    note_id = live.note_of(task).id
    live.ls_project.delete_answers(task.id)
    live.assign()
    assert ANA in live.labels()[note_id][1]

    (case,) = read_decisions(live.context).missing
    decisions.discard_missing(live.context, "maria", [case.annotation.key])
    live.assign()
    assert note_id not in live.labels()
    assert (live.status.money.spent, live.status.to_decide) == (8, {})
    assert len(note_history(live.context, "maria", note_id)["submissions"]) == 1


def test_what_the_manager_keeps_is_not_asked_about_again(live, done):
    live.ls_project.tasks.clear()
    live.assign()
    before = record(live)
    assert decisions.keep_missing(live.context, "maria") == 4
    live.assign()
    assert (record(live), live.status.to_decide) == (before, {})


def test_a_restore_and_its_undoing_lose_nothing_and_pay_nothing_twice(live, done):
    yesterday = live.ls_project.backup()
    for _ in range(2):
        live.work(ANA, 6)
        live.assign()
    today, before = live.ls_project.backup(), record(live)
    assert before[2] == 32

    live.clock.advance(hours=1)
    live.ls_project.restore(yesterday)
    live.assign()
    assert record(live) == before
    labelled = {note.text for note in export_documents(live.context) if note.annotations}
    assert not labelled & {task.text for task in live.queue(ANA)}

    live.work(ANA, 2)  # under ids that today's state has given to others
    live.assign()
    between = record(live)
    assert between[2] == 36
    live.clock.advance(hours=1)
    live.ls_project.restore(today)
    live.assign()
    assert record(live) == between
    assert live.status.to_decide == {"missing": 2}


@pytest.mark.parametrize(("is_mended", "waiting"), [(False, 0), (True, 1)])
def test_a_skipped_note_that_a_restore_queues_again_is_paid_or_decided(live, is_mended, waiting):
    live.hire(Annotator(ANA, per_task=2))
    live.add(unlabelled(NOTES[:1]))
    live.assign()
    (task,), backup = live.queue(ANA), live.ls_project.backup()
    live.ls_project.submit(task.id, ANA, skipped=True)
    live.hire(Annotator(ANA, per_task=2), Annotator(BO, per_task=1))
    live.assign()
    assert live.work(BO)
    live.assign()
    live.clock.advance(hours=1)
    live.ls_project.restore(backup)
    if is_mended:  # while she has the task on her screen
        live.assign()
    live.ls_project.submit(task.id, ANA, FIRST_WORD)
    live.assign()
    assert live.status.to_decide.get("extra", 0) == waiting
    assert live.status.money.spent == (1 if waiting else 3)


def test_a_restore_does_not_undo_an_edit(live, done):
    backup = live.ls_project.backup()
    live.ls_project.correct(done[0].id, ANA, spans=FIRST_WORD)
    live.assign()
    live.clock.advance(hours=1)
    live.ls_project.restore(backup)
    live.assign()
    note_id = live.note_of(done[0]).id
    assert live.labels()[note_id][1] == {ANA: FIRST_WORD}
    assert len(note_history(live.context, "maria", note_id)["submissions"]) == 2


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["work", "work", "delete", "wait", 0, 1, 2, 3]), min_size=6))
def test_after_any_history_each_note_done_is_kept_and_paid_once(live, steps):
    live = LiveProject(live.settings, live.label_studio)
    live.hire(Annotator(ANA, per_task=1))
    live.set(queue_length=2)
    live.add(unlabelled(NOTES[:40]))
    live.assign()
    worked, backups = [], [live.ls_project.backup()]
    for step in steps[:14]:
        if step == "work":
            worked += [task.text for task in live.work(ANA)]
        elif step == "delete":
            live.ls_project.tasks.clear()
        elif step == "wait":
            live.clock.advance(minutes=1)
        else:
            live.ls_project.restore(backups[step * (len(backups) - 1) // 3])
        live.assign()
        backups.append(live.ls_project.backup())
        assert len(live.queue(ANA)) == 2
    assert sorted(note.text for note in export_documents(live.context)) == sorted(worked)
    assert live.status.money.spent == len(worked)
    assert len(list(all_notes(live.context))) == 40


def test_a_rewritten_text_is_a_new_note_and_the_old_one_is_kept_but_not_sent_again(live, done):
    labels, queued = live.labels(), live.queue(ANA)[0]
    for task in (done[0], queued):
        live.ls_project.edit(task.id, text=f"Invented, with name {task.id} taken out.")
    live.catch_up()
    assert live.labels() == labels
    assert not {done[0].text, queued.text} & {each.text for each in live.ls_project.tasks.values()}
    assert (live.status.to_decide["withdrawn"], live.status.money.spent) == (2, 8)
    assert sum("taken out" in text for _, text in record(live)[0]) == 2


def test_a_label_that_leaves_the_config_and_returns_has_lost_nothing(live, done):
    before = live.labels()
    relabel(live, "symptom", "finding")
    live.assign()
    assert live.status.to_decide == {"labels": 1}
    for task in done:
        live.ls_project.correct(task.id, ANA)
    live.assign()
    relabel(live, "finding", "symptom")
    live.assign()
    assert (live.labels(), live.status.to_decide) == (before, {})


@pytest.mark.parametrize("config_first", [True, False])
def test_rename_labels_reaches_trusted_answers_terms_and_models(live, done, config_first):
    setup.set_terms(live.context, "test", {"an invented ache": "symptom"})
    count = entities(live, "symptom")
    steps = [live.ls_project.rename_labels, lambda old, new: relabel(live, old, new)]
    for step in steps[::-1] if config_first else steps:
        step("symptom", "finding")
        live.catch_up()
    assert (entities(live, "symptom"), entities(live, "finding")) == (0, count)
    pre_annotations = live.models().pre_annotate([NOTES[60].text, "Has an invented ache."])
    assert all(
        "finding" in {span.label for span in pre_annotation.spans}
        for pre_annotation in pre_annotations
    )
    assert live.status.to_decide == {}


def test_the_manager_says_what_a_label_that_left_is_now_called(live, done):
    count = entities(live, "symptom")
    relabel(live, "symptom", "finding")
    live.assign()
    decisions.decide_dropped_label(live.context, "maria", "symptom", "finding")
    live.ls_project.correct(done[0].id, ANA)  # which still has the old name there
    live.assign()
    assert (entities(live, "symptom"), entities(live, "finding")) == (0, count)


def test_a_restore_from_before_a_rename_brings_the_old_name_back_everywhere(live, done):
    before, backup = live.labels(), live.ls_project.backup()
    relabel(live, "symptom", "finding")
    live.ls_project.rename_labels("symptom", "finding")
    live.assign()
    live.clock.advance(hours=1)
    live.ls_project.restore(backup)
    live.assign()
    assert live.labels() == before


@pytest.fixture
def starred(live):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:3]))
    live.assign()
    task = live.queue(ANA)[0]
    live.ls_project.submit(task.id, ANA, FIRST_WORD, ground_truth=True)
    live.assign()
    assert live.note_of(task).spans == FIRST_WORD
    live.clock.advance(minutes=1)
    return task


CHANGES = {
    "edit": lambda space, task: space.correct(task.id, ANA, spans=OTHER_WORD),
    "unstar": lambda space, task: space.correct(task.id, ANA, ground_truth=False),
    "delete": lambda space, task: space.delete_answers(task.id),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_trusted_answer_follows_its_ground_truth(live, starred, change):
    CHANGES[change](live.ls_project, starred)
    live.assign()
    note = live.note_of(starred)
    assert note.spans == (OTHER_WORD if change == "edit" else None)
    history = note_history(live.context, "maria", note.id)["answers"]
    assert [each["spans"] for each in history] == [FIRST_WORD, note.spans]


@pytest.mark.parametrize("change", CHANGES)
def test_a_reviewer_s_answer_does_not(live, starred, change):
    review(live, starred, ())
    CHANGES[change](live.ls_project, starred)
    live.assign()
    assert live.note_of(starred).spans == ()


def test_a_person_whose_e_mail_changes_keeps_her_rate_queue_and_record(live, done):
    new = "ana.invented@example.org"
    live.label_studio.change_email(ANA, new)
    live.ls_project.submit(live.ls_project.assigned(ANA)[0].id, new)
    live.assign()
    (person,) = live.status.people
    assert (person.name, person.tally.amount, person.tally.submitted) == (new, 10, 5)
    assert len(live.queue(new)) == person.queued > 0


def test_somebody_who_takes_over_an_e_mail_takes_over_nothing_else(live, done):
    live.label_studio.change_email(ANA, "ana.invented@example.org")
    live.label_studio.change_email(BO, ANA)
    live.assign()
    assert [(p.name, p.tally.amount) for p in live.status.people] == [
        ("ana.invented@example.org", 8)
    ]


def test_a_rate_set_by_a_clock_that_was_ahead_is_in_force(live, done):
    services = live.services
    live.services = replace(services, now=lambda: live.clock() + timedelta(days=30))
    setup.set_member(live.context, "test", Annotator(ANA, per_task=5))
    live.services = services
    live.work(ANA)
    live.assign()
    assert live.status.money.spent == 8 + 5


def test_tasks_are_written_before_any_note_is_predicted(live, done, monkeypatch):
    live.work(ANA, 10)
    lengths, pre_annotations = [], ModelSet.pre_annotate

    def watched(models, *arguments):
        lengths.append(len(live.queue(ANA)))
        return pre_annotations(models, *arguments)

    monkeypatch.setattr(ModelSet, "pre_annotate", watched)
    live.assign()
    assert lengths == [10]
