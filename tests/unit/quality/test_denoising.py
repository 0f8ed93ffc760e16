from dataclasses import replace

import pytest

from cqaal.corpus import Span, score_spans
from cqaal.corpus.spans import without_overlaps
from cqaal.quality.aggregation import Labelling, training_examples
from cqaal.quality.denoising import denoise
from cqaal.simulated_annotators import Errors
from cqaal.taggers import NGRAM_MODEL, train
from tests.support.planning import Project, answers, person

TEXT = "Denies cough. Has a fever."
COUGH, FEVER = Span(7, 12, "symptom"), Span(20, 25, "symptom")
A_FEVER = FEVER._replace(start=18)
OTHERS = [Labelling(TEXT, (COUGH, FEVER), author=name, quality=0.9) for name in "ab" * 6]


def corrected(spans, text=TEXT, **traits):
    suspect = Labelling(text, spans, **{"author": "c", "quality": 0.85} | traits)
    return denoise([suspect, *OTHERS])[0].spans


@pytest.mark.parametrize(
    "marked",
    [(COUGH,), (COUGH, FEVER._replace(label="disease")), (COUGH, A_FEVER)],
    ids=["missed", "mistyped", "misbounded"],
)
def test_a_habit_is_overruled_by_the_others_however_often_it_recurs(marked):
    habit = [Labelling(TEXT, marked, author="c", quality=0.85)] * 14
    rare = Labelling("Known asthma.", (Span(6, 12, "disease"),))
    assert {e.spans for e in denoise([*habit, *OTHERS, rare])[:14]} == {(COUGH, FEVER)}


@pytest.mark.parametrize(
    "traits",
    [{"author": None}, {"quality": 0.99}, {"labels": frozenset(["disease"])}],
    ids=["trusted", "flawless", "never asked"],
)
def test_some_labels_are_never_overruled(traits):
    assert corrected(()) == (COUGH, FEVER)
    assert corrected((), **traits) == ()


def test_the_best_annotator_who_did_most_of_the_notes_loses_a_habit_too():
    habit = [Labelling(TEXT, (COUGH,), author="c", quality=0.99)] * 40
    assert {e.spans for e in denoise([*habit, *OTHERS])} == {(COUGH, FEVER)}


@pytest.mark.parametrize(
    ("confidence", "marked", "learned"),
    [
        (0.7, (), ()),
        (0.9, (), (FEVER,)),
        (0.9, (A_FEVER,), (A_FEVER,)),
        (0.99, (A_FEVER,), (FEVER,)),
    ],
)
def test_the_tagger_must_be_surer_to_replace_an_entity_than_to_add_one(
    monkeypatch, confidence, marked, learned
):
    tagger = train(OTHERS, NGRAM_MODEL)
    [found] = tagger.predict([TEXT])
    assert found.spans == (COUGH, FEVER)
    found = replace(found, confidences=(1, confidence))
    monkeypatch.setattr(type(tagger), "predict", lambda _, texts: [found] * len(texts))
    assert corrected((COUGH, *marked)) == (COUGH, *learned)


def test_an_entity_or_a_label_that_is_new_to_the_others_stays():
    rash = Span(32, 36, "symptom")
    assert corrected((COUGH, FEVER, rash), f"{TEXT} Also rash") == (COUGH, FEVER, rash)
    sign = FEVER._replace(label="sign")
    assert corrected((COUGH, sign)) == (COUGH, sign)


@pytest.mark.parametrize("texts", [[], [""], [" ", "x"], ["x", "y", "z", "w"]])
def test_with_nothing_to_learn_from_nothing_changes(texts):
    examples = [Labelling(text, (), author="a", quality=0.5) for text in texts]
    assert denoise(examples) == examples


@pytest.mark.parametrize("names", ["abc", "a"])
def test_a_teams_labels_get_better_with_no_note_shared(names):
    people = [person(name, errors=Errors(0.1, 0, 0.04, 0.06), habitual=0.3) for name in names]
    project = Project(*people).calibrated(4)
    for turn, name in enumerate(names):
        project.work(name, *project.ids[12 + turn :: len(names)])
    before = training_examples(project.inputs.notes, project.history)
    after = denoise(before)
    f1 = [
        score_spans([note.spans for note in answers()], [e.spans for e in examples]).overall.f1
        for examples in (before, after)
    ]
    assert f1[1] > f1[0] + 3
    assert [replace(e, spans=()) for e in after] == [replace(e, spans=()) for e in before]
    assert all(e.spans == without_overlaps(e.spans) for e in after)
