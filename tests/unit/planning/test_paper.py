"""The paper's rule, one equation at a time, against examples small enough to follow by eye."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import sparse

from cqaal.planning import paper
from cqaal.planning.paper import Uncertainty
from cqaal.planning.round_budget import RoundBudget
from cqaal.planning.strategies.baselines import Candidates, select
from cqaal.quality.neighbours import nearest

SPLIT, SURE, EVEN = [0.5, 0.25, 0.25, 0.0], [0.0, 1.0, 0.0, 0.0], [0.25] * 4
TOKENS = np.array([SPLIT, SURE, EVEN])


def test_uncertainty_is_one_less_the_largest_probability():
    assert paper.least_confidence(TOKENS) == approx([0.5, 0, 0.75])


def test_entropy_is_divided_by_that_of_even_odds():
    # 1.5 bits, none and 2 bits, of the 2 that four classes allow
    assert paper.entropy(TOKENS) == approx([0.75, 0, 1])


def test_margin_is_the_gap_between_the_two_largest():
    assert paper.margin(TOKENS) == approx([0.25, 1, 0])


def test_informativeness_is_the_mean_of_the_three():
    # (0.5 + 0.75 + 0.75) / 3, 0, and (0.75 + 1 + 1) / 3
    assert Uncertainty.of_decisions(TOKENS).informativeness == approx([2 / 3, 0, 11 / 12])


def test_a_single_class_leaves_no_uncertainty():
    assert Uncertainty.of_decisions(np.ones((2, 1))).informativeness == approx([0, 0])


def test_a_text_gets_the_mean_of_its_tokens_and_an_empty_one_nothing():
    uncertainty = Uncertainty.of_texts([TOKENS[:2], TOKENS[:0], TOKENS[2:]])
    assert uncertainty.informativeness == approx([1 / 3, 0, 11 / 12])
    assert uncertainty.least_confidence == approx([0.25, 0, 0.75])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("count", "expected"),
    [(1, [1, 0]), (2, [(1 + 0.8) / 2, 0.8 / 2]), (50, [(1 + 0.8) / 3, (0.8 + 0.6) / 3])],
)
def test_quality_averages_the_cosines_of_near_texts_labelled_exactly_right(form, count, expected):
    labelled = form([[3.0, 4.0], [2.0, 0.0], [4.0, 3.0]])  # cosines 0.6, 1 and 0.8
    exact = np.array([[False, True], [True, False], [True, True]])
    assert paper.quality(form([[1.0, 0.0]]), labelled, exact, count)[0] == approx(expected)


def test_quality_is_zero_with_nothing_labelled():
    assert not paper.quality(np.ones((2, 3)), np.ones((0, 3)), np.ones((0, 2), bool)).any()


def test_neighbours_come_nearest_first_and_a_negative_cosine_counts_as_zero():
    anchors = np.array([[-1.0, 0.0], [3.0, 4.0], [2.0, 0.0], [4.0, 3.0]])
    indices, cosines = nearest(np.array([[5.0, 0.0], [0.0, 0.0]]), anchors, 9)
    assert indices[0].tolist() == [2, 3, 1, 0]
    assert cosines.tolist() == [approx([1, 0.8, 0.6, 0]), [0] * 4]


def test_costs_rise_with_f1():
    assert paper.costs_by_rank(np.array([77.9, 67.6, 73.6])) == approx([1.5, 1, 1.2])


def candidates(quality):
    informativeness = np.array([0.6, 0.3, 0.9])
    uncertainty = Uncertainty(np.array([0.1, 0.9, 0.1]), np.array([0.2, 0.1, 0.3]), informativeness)
    return Candidates(uncertainty, np.array([1.0, 1.5]), np.array([0.6, 0.8]), np.array(quality))


WORKED = candidates([[0.5, 1.0], [0.5, 0.5], [0.1, 0.1]])


def pairs(name, given=WORKED, **limits):
    chosen = select(name, given, RoundBudget(2, **limits), np.random.default_rng(0))
    return [(choice.note, choice.person) for choice in chosen]


def test_effectiveness_is_informativeness_times_quality_over_cost():
    scores = paper.effectiveness(WORKED.uncertainty.informativeness, WORKED.quality, WORKED.price)
    assert scores == approx(np.array([[0.3, 0.4], [0.15, 0.1], [0.09, 0.06]]))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cqaal", [(0, 1), (1, 0)]),  # the second-best pair, 0.3, repeats the first note
        ("ceal", [(1, 0), (0, 1)]),
        ("aq", [(2, 1), (0, 1)]),
        ("ac", [(2, 0), (0, 0)]),
        ("uncertain", [(2, 0), (0, 1)]),
        ("certain", [(1, 0), (0, 1)]),
    ],
)
def test_each_strategy_takes_its_top_pairs(name, expected):
    assert pairs(name, jobs=2) == expected


@pytest.mark.parametrize(
    ("name", "people"), [("rq", [1] * 3), ("rc", [0] * 3), ("random", [0, 1, 0])]
)
def test_random_notes_go_to_the_best_the_cheapest_or_each_in_turn(name, people):
    assert [person for _, person in pairs(name)] == people


def test_with_no_quality_the_more_informative_note_goes_to_the_cheaper_labeller():
    chosen = select("cqaal", candidates(np.zeros((3, 2))), RoundBudget(2), np.random.default_rng(0))
    assert [(c.note, c.person, c.tied) for c in chosen] == [(n, 0, True) for n in (2, 0, 1)]


def test_a_note_whose_best_person_is_full_competes_with_its_next_best_score():
    given = candidates([[0.9, 0.0], [0.5, 0.6], [0.5, 0.1]])  # E: 0.54 0, 0.15 0.12, 0.45 0.06
    assert pairs("cqaal", given, free_slots=np.array([1, 5])) == [(0, 0), (1, 1), (2, 1)]
