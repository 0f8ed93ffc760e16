"""Who is at odds with the others on which phrase."""

import numpy as np
import pytest

from cqaal.campaign.planning import survey_pool
from cqaal.campaign.planning.readings import collect_readings
from cqaal.campaign.planning.votes import Ballot
from cqaal.corpus import Document, Span
from cqaal.routing.agreement import TRUSTED
from cqaal.routing.habits import habitual_faults

TEXT = "has chest pain today"
RIGHT = (Span(4, 14, "symptom"),)
WRONG = {
    "missed": (),
    "mistyped": (Span(4, 14, "disease"),),
    "misbounded": (Span(10, 14, "symptom"),),
    "spurious": (*RIGHT, Span(15, 20, "symptom")),
}


def faults(votes, on=TEXT, skill=(0.9, 0.9, 0.9)):
    """What each of three people is expected to get wrong, after these labellings of `TEXT`."""
    ballots = [Ballot(voter, 0, TEXT, spans) for voter, spans in votes]
    habits = habitual_faults(collect_readings(ballots, ["disease", "symptom"]), np.array(skill))
    return survey_pool([Document("note", on)], None).phrases.sums(np.array([0]), habits)[0]


@pytest.mark.parametrize("fault", WRONG)
def test_the_odd_one_out_is_expected_to_err_again(fault):
    first, second, odd = faults([(0, RIGHT), (1, RIGHT), (2, WRONG[fault])])
    assert odd > 3 * first == 3 * second > 0


def test_a_habit_counts_only_where_its_phrase_occurs():
    votes = [(0, RIGHT), (1, RIGHT), (2, ())]
    assert faults(votes, on="no more chest pain").argmax() == 2
    assert not faults(votes, on="no more back ache").any()


def test_repeating_a_habit_does_not_outvote_two_others():
    assert faults([(0, RIGHT), (1, RIGHT), *[(2, ())] * 50]).argmax() == 2


def test_of_two_who_differ_the_more_skilled_is_believed():
    weaker, stronger, _ = faults([(0, ()), (1, RIGHT)], skill=(0.7, 0.95, 0.9))
    assert weaker > stronger


def test_a_trusted_answer_outweighs_the_best_person():
    against, agreeing, _ = faults([(0, ()), (1, RIGHT), (TRUSTED, RIGHT)], skill=(1, 0, 0))
    assert against > agreeing


def test_someone_known_to_agree_is_a_safer_choice_than_a_stranger_to_the_phrase():
    agreeing, stranger, _ = faults([(0, RIGHT), (TRUSTED, RIGHT)])
    assert agreeing < stranger == 0


@pytest.mark.parametrize("votes", [[], [(0, RIGHT)], [(0, ()), (1, ())]])
def test_with_nothing_to_compare_nobody_has_a_habit(votes):
    assert faults(votes).tolist() == [0, 0, 0]
