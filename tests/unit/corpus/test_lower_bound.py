import random

import pytest

from cqaal.corpus import Span
from cqaal.corpus.metrics import f1_lower_bound

ANSWER = tuple(Span(at, at + 1, "symptom") for at in range(5))


def test_notes_without_entities_do_not_make_a_handful_enough():
    notes = [ANSWER] * 19 + [()] * 100
    assert f1_lower_bound(notes, notes) is None


def test_a_faultless_sample_does_not_prove_a_faultless_model():
    few, many = ([ANSWER[:1]] * notes for notes in (20, 500))
    assert 90 < f1_lower_bound(few, few) < 95 < f1_lower_bound(many, many) < 100


@pytest.mark.parametrize("whole_notes", [False, True], ids=["single misses", "whole notes missed"])
def test_the_bound_is_seldom_above_the_true_f1(whole_notes):
    chance, recall = random.Random(0), 0.8
    true_f1 = 200 * recall / (1 + recall)

    def guess():
        if whole_notes:
            return ANSWER if chance.random() < recall else ()
        return tuple(span for span in ANSWER if chance.random() < recall)

    bounds = [f1_lower_bound([ANSWER] * 40, [guess() for _ in range(40)]) for _ in range(100)]
    assert sum(bound > true_f1 for bound in bounds) <= 10
    assert sum(bounds) / len(bounds) > true_f1 - 10
