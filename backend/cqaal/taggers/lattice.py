"""The dynamic programs of a linear-chain CRF (Lafferty, McCallum and Pereira 2001).

Sequences lie end to end: `emissions` is (positions, tags), and sequence n is the rows
`bounds[n]:bounds[n + 1]`. `transitions` is (tags + 1, tags + 1), from row to column; its last
row scores a sequence's first tag and its last column the last tag. Minus infinity forbids.
"""

import math
from typing import NamedTuple

import numpy as np

from cqaal.taggers.arrays import Doubles, Flags, Floats, Integers
from cqaal.taggers.compiled import compiled
from cqaal.taggers.tags import OUTSIDE, entity_tokens, inside_of, is_inside, legal_steps

# Products of probabilities cannot underflow while the scores of one step lie this close.
_WIDEST_SPREAD = 200.0


class Posterior(NamedTuple):
    """What the forward-backward algorithm knows of each sequence."""

    log_totals: Doubles  # (sequences,): the log of the summed weight of all paths
    marginals: Doubles  # (positions, tags)
    filtered: Doubles  # (positions, tags): the marginals given no later position
    counts: Doubles  # like `transitions`: how often each is expected, by sequence weight
    in_logs: Flags  # (positions,): where scores are so extreme that `filtered` holds logs


def joined_transitions(start: Floats, steps: Floats, end: Floats) -> Floats:
    """The scores of first tags, of steps and of last tags as one matrix."""
    transitions = np.zeros((len(steps) + 1, len(steps) + 1), dtype=np.float32)
    transitions[-1, :-1], transitions[:-1, :-1], transitions[:-1, -1] = start, steps, end
    return transitions


def forbid_illegal(transitions: Floats, *, mid_note: bool = False) -> Floats:
    """The transitions with minus infinity wherever BIO allows no step.

    A window from the middle of a note may start inside an entity.
    """
    tag_count = len(transitions) - 1
    legal = np.ones(transitions.shape, dtype=np.bool_)
    legal[:-1, :-1] = legal_steps(tag_count)
    legal[-1, :-1] = mid_note | ~is_inside(np.arange(tag_count))
    return np.where(legal, transitions, np.float32(-np.inf))


def best_paths(emissions: Floats, bounds: Integers, transitions: Floats) -> Integers:
    """(positions,): the highest-scoring tags of each sequence, by the Viterbi algorithm."""
    tags = np.empty(len(emissions), dtype=np.int64)
    longest = int(np.diff(bounds).max(initial=0))
    scores = np.empty((longest, emissions.shape[1]))
    _viterbi(
        np.ascontiguousarray(emissions), bounds, transitions.T.astype(np.float64, "C"), scores, tags
    )
    return tags


def posterior(
    emissions: Floats, bounds: Integers, transitions: Floats, weights: Doubles | None = None
) -> Posterior:
    """Run forward-backward: on probabilities, or on their logs where scores are extreme."""
    weights = np.ones(len(bounds) - 1) if weights is None else weights
    scores = transitions.astype(np.float64)
    finite = scores[np.isfinite(scores)]
    highest, spread = finite.max(), np.ptp(finite)
    result = Posterior(
        np.zeros(len(weights)),
        np.empty(emissions.shape),
        np.empty(emissions.shape),
        np.zeros(scores.shape),
        np.zeros(len(emissions), dtype=np.bool_),
    )
    factors, extreme = np.exp(scores - highest), np.zeros(len(weights), dtype=np.bool_)
    emissions = np.ascontiguousarray(emissions)
    # Single precision has a fast exp, and fourth roots stay within its range.
    roots = np.empty_like(emissions)
    _centre(emissions, bounds, _WIDEST_SPREAD - spread, extreme, result.log_totals, roots)
    _forward(np.exp(roots, out=roots), bounds, factors.T.copy(), extreme, *result[:3])
    _backward(bounds, factors, weights, extreme, *result[1:4], np.empty((2, len(scores))))
    result.counts[:-1, :-1] *= factors[:-1, :-1]
    lengths = np.diff(bounds)
    result.log_totals[:] += highest * (lengths + (lengths > 0))
    for sequence in np.flatnonzero(extreme):
        rows = slice(bounds[sequence], bounds[sequence + 1])
        exact = _posterior_in_logs(emissions[rows], scores)
        result.log_totals[sequence] = exact.log_totals[0]
        result.marginals[rows], result.filtered[rows] = exact.marginals, exact.filtered
        result.counts[:] += weights[sequence] * exact.counts
        result.in_logs[rows] = True
    return result


def loss_and_gradients(
    emissions: Floats,
    bounds: Integers,
    transitions: Floats,
    tags: Integers,
    weights: Doubles,
    unasked: Flags | None = None,
) -> tuple[Doubles, Floats, Floats]:
    """Each sequence's negative log likelihood, and the gradients of their weighted sum.

    `unasked` (sequences, tags) marks tags that the annotator was not asked for. Where they
    left O, any of those may be right, so the likelihood sums over all such paths.
    """
    model = posterior(emissions, bounds, transitions, weights)
    losses, by_emission, by_transition = model.log_totals, model.marginals, model.counts
    lengths = np.diff(bounds)
    emissions = np.ascontiguousarray(emissions)
    if unasked is None or not unasked.any():
        _subtract_paths(
            emissions, bounds, transitions, tags, weights, losses, by_emission, by_transition
        )
    else:
        possible = np.repeat(unasked, lengths, axis=0) & (tags == OUTSIDE)[:, None]
        possible[np.arange(len(tags)), tags] = True
        masked = np.where(possible, emissions, np.float32(-np.inf))
        answer = posterior(masked, bounds, transitions, weights)
        losses -= answer.log_totals
        by_emission -= answer.marginals
        by_emission *= np.repeat(weights, lengths)[:, None]
        by_transition -= answer.counts
    return losses, by_emission.astype(np.float32), by_transition.astype(np.float32)


def entity_probabilities(tags: Integers, known: Posterior, transitions: Floats) -> Doubles:
    """For each entity that legal BIO tags spell, the probability of exactly that entity.

    That is the chance that it ends where it does, times the chance of each of its tags given
    the I tag after it.
    """
    held = np.flatnonzero(tags != OUTSIDE)
    tags, inside = tags[held], inside_of(tags[held])
    either = np.stack([inside - 1, inside])  # (B or I, tokens of entities)
    logs = known.filtered[held, either]
    with np.errstate(divide="ignore"):
        np.log(logs, out=logs, where=~known.in_logs[held])
    logs += transitions[either, inside]
    links = np.where(tags == inside, logs[1], logs[0]) - np.logaddexp(*logs)
    chained = np.concatenate([[0.0], np.cumsum(links)])
    firsts, lasts = entity_tokens(tags)
    # No sequence starts with an I tag, so the position after a sequence's last adds nothing.
    goes_on = known.marginals[(held[lasts] + 1) % len(known.marginals), inside[lasts]]
    ends_here = known.marginals[held[lasts], tags[lasts]] - goes_on * np.exp(links[lasts])
    return np.asarray(np.clip(ends_here * np.exp(chained[lasts] - chained[firsts]), 0, 1))


def _posterior_in_logs(emissions: Floats, transitions: Doubles) -> Posterior:
    """One sequence, slowly but for scores of any size."""
    total = np.logaddexp.reduce
    steps = transitions[:-1, :-1]
    ahead, behind = emissions.astype(np.float64), np.empty(emissions.shape)
    ahead[0] += transitions[-1, :-1]
    for t in range(1, len(emissions)):
        ahead[t] += total(ahead[t - 1, :, None] + steps, axis=0)
    behind[-1] = transitions[:-1, -1]
    log_total = total(ahead[-1] + behind[-1])
    counts = np.zeros(transitions.shape)
    for t in range(len(emissions) - 1, 0, -1):
        onward = steps + (emissions[t] + behind[t])
        behind[t - 1] = total(onward, axis=1)
        counts[:-1, :-1] += np.exp(ahead[t - 1, :, None] + onward - log_total)
    marginals = np.exp(ahead + behind - log_total)
    counts[-1, :-1], counts[:-1, -1] = marginals[0], marginals[-1]
    filtered = ahead - total(ahead, axis=1, keepdims=True)
    return Posterior(np.array([log_total]), marginals, filtered, counts, np.ones(len(ahead), bool))


@compiled
def _centre(
    emissions: Floats,
    bounds: Integers,
    widest: float,
    extreme: Flags,
    log_totals: Doubles,
    quarters: Floats,
) -> None:
    """Move each position's highest score into `log_totals`, and leave a quarter of the rest."""
    for n in range(len(bounds) - 1):
        for t in range(bounds[n], bounds[n + 1]):
            highest = np.float32(-np.inf)
            for j in range(emissions.shape[1]):
                highest = emissions[t, j] if emissions[t, j] > highest else highest
            far = False
            for j in range(emissions.shape[1]):
                below = emissions[t, j] - highest
                far |= (below < -widest) & (below > -np.inf)
                quarters[t, j] = below * np.float32(0.25)
            log_totals[n] += highest
            extreme[n] |= far


@compiled
def _forward(
    roots: Floats,
    bounds: Integers,
    arrivals: Doubles,
    extreme: Flags,
    log_totals: Doubles,
    expected: Doubles,
    filtered: Doubles,
) -> None:
    """Fill `expected` with each position's tag weights given the positions before it.

    `roots` are the fourth roots of the emissions' weights, and `arrivals` is (to, from).
    """
    edge = roots.shape[1]
    for n in range(len(bounds) - 1):
        first, last = bounds[n], bounds[n + 1] - 1
        if extreme[n] or last < first:
            continue
        for j in range(edge):
            expected[first, j] = arrivals[j, edge]
        for t in range(first, last + 1):
            total = 0.0
            for j in range(edge):
                square = np.float64(roots[t, j]) * roots[t, j]
                filtered[t, j] = weight = expected[t, j] * square * square
                total += weight
            log_totals[n] += math.log(total)
            for j in range(edge):
                filtered[t, j] /= total
            for j in range(edge if t < last else 0):
                weight = 0.0
                for i in range(edge):
                    weight += filtered[t, i] * arrivals[j, i]
                expected[t + 1, j] = weight
        total = 0.0
        for i in range(edge):
            total += filtered[last, i] * arrivals[edge, i]
        log_totals[n] += math.log(total)


@compiled
def _backward(
    bounds: Integers,
    factors: Doubles,
    weights: Doubles,
    extreme: Flags,
    marginals: Doubles,
    filtered: Doubles,
    counts: Doubles,
    scratch: Doubles,
) -> None:
    """Turn the `expected` of `_forward`, passed as `marginals`, into marginals."""
    edge = marginals.shape[1]
    ratios, smoothed = scratch[0], scratch[1]
    for n in range(len(bounds) - 1):
        first, last = bounds[n], bounds[n + 1] - 1
        if extreme[n] or last < first:
            continue
        total = 0.0
        for j in range(edge):
            total += filtered[last, j] * factors[j, edge]
        for j in range(edge):
            marginal = filtered[last, j] * factors[j, edge] / total
            ratios[j] = marginal / max(marginals[last, j], 1e-300)
            marginals[last, j] = marginal
            counts[j, edge] += weights[n] * marginal
        for t in range(last - 1, first - 1, -1):
            for i in range(edge):
                weight, onward = weights[n] * filtered[t, i], 0.0
                for j in range(edge):
                    onward += factors[i, j] * ratios[j]
                    counts[i, j] += weight * ratios[j]
                smoothed[i] = filtered[t, i] * onward
            for i in range(edge):
                ratios[i] = smoothed[i] / max(marginals[t, i], 1e-300)
                marginals[t, i] = smoothed[i]
        for j in range(edge):
            counts[edge, j] += weights[n] * marginals[first, j]


@compiled
def _subtract_paths(
    emissions: Floats,
    bounds: Integers,
    transitions: Floats,
    tags: Integers,
    weights: Doubles,
    losses: Doubles,
    by_emission: Doubles,
    by_transition: Doubles,
) -> None:
    """Take the score and the counts of the true paths from the model's expectations."""
    edge = emissions.shape[1]
    for n in range(len(bounds) - 1):
        previous = edge
        for t in range(bounds[n], bounds[n + 1]):
            tag = tags[t]
            losses[n] -= np.float64(emissions[t, tag]) + transitions[previous, tag]
            by_transition[previous, tag] -= weights[n]
            by_emission[t, tag] -= 1.0
            for j in range(edge):
                by_emission[t, j] *= weights[n]
            previous = tag
        if previous != edge:
            losses[n] -= transitions[previous, edge]
            by_transition[previous, edge] -= weights[n]


@compiled
def _viterbi(
    emissions: Floats, bounds: Integers, arrivals: Doubles, scores: Doubles, tags: Integers
) -> None:
    edge = emissions.shape[1]
    for n in range(len(bounds) - 1):
        first, length = bounds[n], bounds[n + 1] - bounds[n]
        for t in range(length):
            for j in range(edge):
                highest = -np.inf if t else arrivals[j, edge]
                for i in range(edge if t else 0):
                    score = scores[t - 1, i] + arrivals[j, i]
                    highest = score if score > highest else highest
                scores[t, j] = highest + emissions[first + t, j]
        # Finding the best step again on the way back is cheaper than keeping them all.
        following = edge
        for t in range(length - 1, -1, -1):
            best, best_score = 0, -np.inf
            for i in range(edge):
                if scores[t, i] + arrivals[following, i] > best_score:
                    best, best_score = i, scores[t, i] + arrivals[following, i]
            tags[first + t] = following = best
