import random

import pytest

from cqaal.corpus import Span
from cqaal.taggers import compare_models

ANSWER = tuple(Span(at, at + 1, "symptom") for at in range(10))


def model(recall, notes, seed):
    chance = random.Random(seed)
    return [tuple(span for span in ANSWER if chance.random() < recall) for _ in range(notes)]


def test_a_clearly_worse_model_is_stopped_and_the_status_says_why():
    comparison = compare_models([ANSWER] * 20, [ANSWER] * 20, [ANSWER[:5]] * 20)

    assert comparison.clearly_worse
    assert (
        str(comparison)
        == "the new model scored F1 66.7 against the published model's 100.0 on 20 notes"
    )


def test_a_better_model_passes():
    assert not compare_models([ANSWER] * 20, model(0.6, 20, 0), model(0.9, 20, 1)).clearly_worse


def test_equally_good_models_seldom_differ_clearly():
    verdicts = [
        compare_models([ANSWER] * 20, model(0.8, 20, seed), model(0.8, 20, 100 + seed))
        for seed in range(40)
    ]

    assert sum(verdict.candidate_f1 < verdict.published_f1 for verdict in verdicts) > 10
    assert sum(verdict.clearly_worse for verdict in verdicts) <= 2


def test_one_bad_note_is_no_proof():
    assert not compare_models([ANSWER] * 20, [ANSWER] * 20, [ANSWER] * 19 + [()]).clearly_worse


@pytest.mark.parametrize("notes", [0, 1, 5, 19])
def test_too_few_notes_show_nothing(notes):
    assert not compare_models([ANSWER] * notes, [ANSWER] * notes, [()] * notes).clearly_worse
