"""The dynamic programs against a list of every path."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from cqaal.taggers import lattice
from cqaal.taggers.arrays import bounds_of
from cqaal.taggers.tags import entity_tokens, tag_names

TAGS = 5


@st.composite
def lattices(draw, bio=None):
    """One short sequence, with scores from mild to far beyond what `exp` can take."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    scales = st.sampled_from([0.1, 3, 40, 3000])
    emissions = random.normal(0, draw(scales), (draw(st.integers(1, 4)), TAGS)).astype(np.float32)
    transitions = random.normal(0, draw(scales), (TAGS + 1, TAGS + 1)).astype(np.float32)
    if bio or draw(st.booleans()):
        transitions = lattice.forbid_illegal(transitions)
    return emissions, np.array([0, len(emissions)]), transitions


def every_path(emissions, transitions):
    paths = np.array(list(product(range(TAGS), repeat=len(emissions))))
    states = np.pad(paths, [(0, 0), (1, 1)], constant_values=TAGS)
    scores = emissions[np.arange(len(emissions)), paths].sum(axis=1, dtype=float)
    return paths, scores + transitions[states[:, :-1], states[:, 1:]].sum(axis=1, dtype=float)


def expectations(paths, scores):
    chances = np.exp(scores - logsumexp(scores))
    states = np.pad(paths, [(0, 0), (1, 1)], constant_values=TAGS)
    counts = np.zeros((TAGS + 1, TAGS + 1))
    np.add.at(counts, (states[:, :-1], states[:, 1:]), chances[:, None])
    return np.tensordot(chances, np.eye(TAGS)[paths], 1), counts


@given(lattices())
def test_the_total_the_marginals_and_the_best_path(case):
    emissions, _, transitions = case
    paths, scores = every_path(emissions, transitions)
    marginals, counts = expectations(paths, scores)

    known = lattice.posterior(*case)

    assert known.log_totals[0] == pytest.approx(logsumexp(scores), abs=1e-4)
    assert known.marginals == pytest.approx(marginals, abs=1e-5)
    assert known.counts == pytest.approx(counts, abs=1e-5)
    assert lattice.best_paths(*case).tolist() == paths[scores.argmax()].tolist()


@given(lattices(bio=True), st.booleans())
def test_the_loss_sums_over_the_labels_that_were_not_asked_for(case, partial):
    emissions, _, transitions = case
    tags = np.array([0, 0, 1, 2][: len(emissions)])
    unasked = np.array([[False, False, False, partial, partial]])
    paths, scores = every_path(emissions, transitions)
    fits = ((paths == tags) | ((tags == 0) & unasked[0, paths])).all(axis=1)
    model, answer = expectations(paths, scores), expectations(paths[fits], scores[fits])

    losses, *gradients = lattice.loss_and_gradients(*case, tags, np.array([2.0]), unasked)

    assert losses[0] == pytest.approx(logsumexp(scores) - logsumexp(scores[fits]), abs=1e-3)
    for gradient, expected, observed in zip(gradients, model, answer, strict=True):
        assert gradient == pytest.approx(2 * (expected - observed), abs=1e-4)


@given(lattices(bio=True))
def test_an_entitys_probability_is_that_of_all_paths_that_spell_it(case):
    emissions, _, transitions = case
    paths, scores = every_path(emissions, transitions)
    chances = np.exp(scores - logsumexp(scores))
    best = lattice.best_paths(*case)

    def entities(path):
        return [
            (first, last, path[first]) for first, last in zip(*entity_tokens(path), strict=True)
        ]

    likely = [
        (entities(path), chance)
        for path, chance in zip(paths, chances, strict=True)
        if chance > 1e-9
    ]
    expected = [
        sum(chance for held, chance in likely if entity in held) for entity in entities(best)
    ]

    found = lattice.entity_probabilities(best, lattice.posterior(*case), transitions)
    assert found == pytest.approx(expected, abs=1e-4)


def test_scores_that_favour_an_illegal_sequence_give_a_legal_one():
    names = tag_names(["DRUG"])
    emissions = np.array([[5, 0, 0], [0, 1, 4]], dtype=np.float32)  # O, then I-DRUG
    case = emissions, np.array([0, 2]), lattice.forbid_illegal(np.zeros((4, 4), np.float32))

    known = lattice.posterior(*case)

    assert [names[tag] for tag in lattice.best_paths(*case)] == ["O", "B-DRUG"]
    assert known.marginals[0, names.index("I-DRUG")] == 0
    assert known.counts[names.index("O"), names.index("I-DRUG")] == 0


def test_sequences_laid_end_to_end_do_not_touch():
    random = np.random.default_rng(0)
    bounds = bounds_of(np.array([3, 0, 1, 4, 2]))
    emissions = random.normal(size=(bounds[-1], TAGS)).astype(np.float32)
    emissions[4:8] *= 1000
    transitions = random.normal(size=(TAGS + 1, TAGS + 1)).astype(np.float32)
    apart = [(emissions[a:b], np.array([0, b - a]), transitions) for a, b in pairwise(bounds)]

    known = lattice.posterior(emissions, bounds, transitions)

    alone = [lattice.posterior(*case) for case in apart]
    assert known.log_totals == pytest.approx([one.log_totals[0] for one in alone])
    assert known.marginals == pytest.approx(np.concatenate([one.marginals for one in alone]))
    assert known.counts == pytest.approx(sum(one.counts for one in alone))
    best = lattice.best_paths(emissions, bounds, transitions)
    assert best.tolist() == [tag for case in apart for tag in lattice.best_paths(*case)]


@pytest.mark.parametrize("scale", [10, 10_000])
def test_ten_thousand_positions_stay_exact(scale):
    # With no transition scores the positions are independent, so the answer is a softmax.
    emissions = np.random.default_rng(0).normal(0, scale, (10_000, TAGS)).astype(np.float32)
    case = emissions, np.array([0, 10_000]), np.zeros((TAGS + 1, TAGS + 1), np.float32)
    totals = logsumexp(emissions.astype(float), axis=1)

    known = lattice.posterior(*case)

    assert known.log_totals[0] == pytest.approx(totals.sum(), rel=1e-7)
    np.testing.assert_allclose(known.marginals, np.exp(emissions - totals[:, None]), atol=1e-5)
    assert (lattice.best_paths(*case) == emissions.argmax(axis=1)).all()
