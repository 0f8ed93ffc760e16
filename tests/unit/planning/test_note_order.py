"""How the default strategy weighs what a note teaches against how well it would be labelled."""

import numpy as np
import pytest
from scipy import sparse

from cqaal.planning.coverage import Coverage
from cqaal.planning.estimates import Estimates
from cqaal.planning.phrases import BUCKETS, Phrases
from cqaal.planning.round_budget import RoundBudget
from cqaal.planning.strategies.value import Market, choose_by_value


def first_of(*notes):
    """Each note is its doubt, the F1 to expect on it, and the F1 of the labels that it has."""
    uncertainty, quality, existing = np.array(notes).T
    rows, nothing = np.arange(len(notes)), np.array([], dtype=int)
    phrases = Phrases.stacked([sparse.csr_array((uncertainty, (rows, rows)), (len(rows), BUCKETS))])

    def estimate(some):
        ones, rubber_stamps = np.ones((len(some), 1)), np.array([False])
        ease = np.zeros(len(some))
        return Estimates(
            quality[some, None], 0 * ones, ones, ones > 0, rubber_stamps, ease, existing[some]
        )

    coverage = Coverage(phrases, nothing, nothing, nothing)
    market = Market(rows, np.ones(len(rows)), rows < 0, coverage, estimate, np.array([np.inf]))
    budget = RoundBudget(
        1, jobs=1, money=np.inf, free_slots=np.array([np.inf]), assigned=np.zeros(1)
    )
    return next(choose_by_value(market, budget, np.random.default_rng(0))).note


@pytest.mark.parametrize(("doubt", "first"), [(0.55, 0), (0.75, 1)])
def test_a_hard_note_comes_first_if_it_teaches_clearly_more(uncertainty, first):
    assert first_of((0.5, 0.95, 0), (uncertainty, 0.85, 0)) == first


@pytest.mark.parametrize(("existing", "first"), [(0.93, 0), (0.75, 1)])
def test_poor_labels_leave_most_of_a_notes_worth_to_gain(existing, first):
    assert first_of((0.5, 0.95, 0), (0.6, 0.95, existing)) == first
