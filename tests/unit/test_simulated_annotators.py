from dataclasses import replace

import pytest

from cqaal.corpus import Document, Span, score_spans
from cqaal.corpus.invented import LABELS
from cqaal.corpus.spans import without_overlaps
from cqaal.simulated_annotators import Errors, ready_team, usual_seconds
from tests.support.planning import answers, person


def score(annotator, **options):
    marked = [annotator.annotate(note, **options).spans for note in answers()]
    assert all(spans == without_overlaps(spans) for spans in marked)
    return score_spans([note.spans for note in answers()], marked).overall


@pytest.mark.parametrize(
    ("errors", "precision", "recall"),
    [(Errors(), 100, 100), (Errors(missed=0.2), 100, 80), (Errors(mistyped=0.2), 80, 80)],
)
def test_faults_come_at_the_stated_rates(errors, precision, recall):
    found = score(person("ana", errors=errors, habitual=0))
    assert (found.precision, found.recall) == pytest.approx((precision, recall), abs=3)


@pytest.mark.parametrize("errors", [Errors(spurious=0.3), Errors(misbounded=0.3)])
def test_spurious_and_misbounded_spans_cost_precision(errors):
    assert 60 < score(person("ana", errors=errors)).precision < 92


@pytest.mark.parametrize(("habitual", "ways"), [(1, 1), (0, 2)])
def test_a_habit_recurs_in_every_note_and_a_slip_does_not(habitual, ways):
    ana = person("ana", errors=Errors(missed=0.5), habitual=habitual)
    notes = [Document(str(n), "fever", (Span(0, 5, "symptom"),)) for n in range(20)]
    assert len({ana.annotate(note).spans for note in notes}) == ways


def test_a_wrong_pre_annotation_is_kept_as_readily_as_stated():
    note, shown = answers()[0], (Span(0, 1, "exam"),)
    assert person("ana", errors=Errors(), acceptance=1).annotate(note, shown).spans == shown
    assert person("ana", errors=Errors(), acceptance=0).annotate(note, shown).spans == note.spans


def test_a_note_with_no_marks_is_labelled_unaided_or_submitted_empty():
    note = answers()[0]
    assert person("ana", errors=Errors(), acceptance=0.9).annotate(note).spans == note.spans != ()
    assert person("ana", errors=Errors(), acceptance=1).annotate(note).spans == ()


def test_time_follows_length_entities_and_pace():
    taken = sum(person("ana", pace=2).annotate(note).seconds for note in answers())
    usual = sum(usual_seconds(note) for note in answers())
    assert taken == pytest.approx(2 * usual, rel=0.05)


def test_the_ready_team_differs_and_anyone_can_decline():
    expert, specialist, careless = ready_team("abc", LABELS)
    assert score(expert).f1 > score(specialist).f1 > score(careless).f1
    tiring = replace(expert, declines_after=5, decline=8)
    assert score(tiring, tasks_done=4).f1 > score(tiring, tasks_done=5).f1 + 10


def test_a_right_mark_saves_time_and_a_wrong_one_costs_it():
    note, ana = Document("1", "fever and cough", (Span(0, 5, "symptom"),)), person("ana")
    wrong = (Span(6, 9, "symptom"),)
    right, unaided, misled = (ana.annotate(note, each).seconds for each in (note.spans, (), wrong))
    assert right < unaided < misled
