"""Who labels the evaluation notes, and when their labels count."""

from dataclasses import replace

import pytest

from cqaal.domain.versions import Scoring
from cqaal.planning.team import Annotator
from cqaal.reports.review import review_case, review_list
from cqaal.services import setup
from cqaal.services.review import adjudicate
from tests.support.projects import ANA, ANSWERS, BO, CAI, NOTES, ungrouped, unlabelled

HELD_OUT = NOTES[:12]


def held_by(live, name):
    return sum(task.text in {note.text for note in HELD_OUT} for task in live.queue(name))


@pytest.fixture
def measured(live):
    """Ana is faultless, and Bo finds half of the entities. Cai is not measured."""
    live.set(queue_length=4)
    live.hire(ANA, BO)
    live.add(
        replace(note, annotations={ANA: note.spans, BO: note.spans[::2]})
        for note in ungrouped(NOTES[20:30])
    )
    return live


def test_they_wait_for_the_most_accurate_person(measured):
    measured.hire(ANA, BO, CAI)
    measured.add(unlabelled(HELD_OUT), evaluation=True)
    for _ in range(3):
        measured.assign()
        assert [held_by(measured, name) for name in (ANA, BO, CAI)] == [4, 0, 0]
        measured.work(ANA, 4)


@pytest.mark.parametrize("absence", ["away", "no capacity", "not eligible"])
def test_they_do_not_wait_for_someone_who_cannot_take_them(measured, absence):
    ana = Annotator(ANA, 60, capacity=0 if absence == "no capacity" else None)
    setup.set_member(measured.context, "test", ana, away=absence == "away")
    eligible = (BO,) if absence == "not eligible" else None
    notes = [replace(note, eligible=eligible) for note in unlabelled(HELD_OUT)]
    measured.add(notes, evaluation=True)
    measured.assign()
    assert held_by(measured, BO) == 4


def test_most_are_kept_until_the_team_is_measured(live):
    live.hire(ANA, BO)
    live.add(ungrouped(NOTES[20:30]) + unlabelled(NOTES[30:90]))
    live.add(unlabelled(HELD_OUT), evaluation=True)
    live.catch_up()
    assert (held_by(live, ANA), held_by(live, BO)) == (2, 2)

    live.work(ANA, 10)
    for task in live.queue(BO):
        live.ls_project.submit(task.id, BO, ANSWERS[task.text][::2])
    live.catch_up()
    assert held_by(live, ANA) > 2
    assert held_by(live, BO) == 0


def test_all_get_labelled_where_nothing_can_measure_anyone(live):
    live.hire(ANA)
    live.add(unlabelled(HELD_OUT), evaluation=True)
    for _ in range(6):
        live.assign()
        live.work(ANA, 2)
    live.assign()
    assert [live.note(note.id).opinions for note in HELD_OUT] == [1] * 12


def test_their_labels_score_a_model_only_after_review(live):
    live.hire(ANA)
    live.add(ungrouped(NOTES[20:30]))
    live.add(unlabelled(NOTES[:2]), evaluation=True)
    live.catch_up()
    live.work(ANA, 2)
    live.catch_up()
    assert live.status.published.scoring is Scoring.CROSS_VALIDATION
    first, second = review_list(live.context, None, 1).page.rows

    case = review_case(live.context, first.key)
    adjudicate(live.context, "rui", first.key, case.first_answer, case.stamp)
    live.catch_up()
    published = live.status.published
    assert (published.scoring, published.scored_notes) == (Scoring.EVALUATION, 1)
    assert [note.id for note in review_list(live.context, None, 1).page.rows] == [second.id]


def test_labels_that_came_in_the_file_go_to_review_too(live):
    notes = [replace(note, spans=None, annotations={ANA: note.spans}) for note in NOTES[:3]]
    live.add(notes, evaluation=True)
    live.catch_up()
    assert review_list(live.context, None, 1).page.total == 3
