"""One seed of the protocol: fit a forest, let it pick a batch, fit again, test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from cqaal.errors import InputError
from cqaal.planning.paper import Uncertainty
from cqaal.planning.round_budget import RoundBudget
from cqaal.planning.strategies.baselines import Candidates, select
from cqaal.quality.arrays import Floats, Integers
from simulators.deid.metrics import measure
from simulators.deid.tokens import TokenTable
from simulators.shared.cache import cached, fingerprint

STRATEGIES = ("uncertain", "random", "certain")
INITIAL_TOKENS, POOL_TOKENS, TEST_TOKENS = 10_000, 90_000, 98_820
FEWEST_TOKENS = 200
_TREES = 100


@dataclass(frozen=True, slots=True)
class Sizes:
    """The tokens in each part. The study's batch is as large as its initial part."""

    initial: int
    pool: int
    test: int


@dataclass(frozen=True, slots=True)
class Trial:
    """One batch. A balanced one takes from each predicted class as evenly as the pool allows."""

    strategy: str
    batch: int
    balanced: bool = False


@dataclass(frozen=True, slots=True)
class Outcome:
    scores: dict[str, float]
    mix: list[int]  # the batch's tokens in each true class


def sizes_for(tokens: int) -> Sizes:
    """The study's sizes, or its proportions where the corpus is smaller."""
    study = INITIAL_TOKENS, POOL_TOKENS, TEST_TOKENS
    return Sizes(*(min(size, size * tokens // sum(study)) for size in study))


def split(table: TokenTable, seed: int) -> Sequence[Integers]:
    """Shuffle whole documents, then cut the stream of tokens into initial, pool and test."""
    sizes = sizes_for(len(table.labels))
    places = np.random.default_rng(seed).permutation(table.document[-1] + 1)
    stream = np.argsort(places[table.document], kind="stable")
    return np.split(stream, np.cumsum([sizes.initial, sizes.pool, sizes.test]))[:3]


def run_seed(table: TokenTable, trials: Sequence[Trial], seed: int) -> dict[Trial, Outcome]:
    experiment = _Experiment(table, seed)
    data = fingerprint(table)
    return {
        trial: Outcome(**cached("deid", [data, seed, trial], partial(experiment.run, trial)))
        for trial in trials
    }


def choose(trial: Trial, probabilities: Floats, seed: int) -> Integers:
    """The batch, from nothing but the forest's probabilities for the pool."""
    rng = np.random.default_rng([seed, 1])
    uncertainty = Uncertainty.of_decisions(probabilities)
    # The same votes for other classes have the same entropy, and must tie despite rounding.
    uncertainty = replace(uncertainty, entropy=uncertainty.entropy.round(12))
    groups = probabilities.argmax(axis=1) * trial.balanced
    chosen = []
    for group, quota in enumerate(even_quotas(np.bincount(groups), trial.batch)):
        members = np.flatnonzero(groups == group)
        candidates = Candidates(uncertainty.take(members), price=np.ones(1), skill=np.ones(1))
        choices = select(trial.strategy, candidates, RoundBudget(1, jobs=quota), rng)
        chosen += [members[choice.note] for choice in choices]
    return np.sort(chosen)


def even_quotas(available: Integers, total: int) -> list[int]:
    """Equal parts of the total, with what small groups cannot fill passed on to larger ones."""
    quotas = [0] * len(available)
    for place, group in enumerate(np.argsort(available, kind="stable")):
        quotas[group] = min(int(available[group]), (total - sum(quotas)) // (len(quotas) - place))
    return quotas


class _Experiment:
    """All trials of a seed share its split and its initial forest."""

    def __init__(self, table: TokenTable, seed: int) -> None:
        self._table, self._seed = table, seed
        self._initial, self._pool, self._test = split(table, seed)
        if len(np.unique(table.labels[self._test])) < 2:
            raise InputError(f"the test tokens of seed {seed} are all of one class")

    def run(self, trial: Trial) -> dict[str, Any]:
        labels = self._table.labels
        batch = self._pool[choose(trial, self._pool_probabilities, self._seed)]
        probabilities = self._probabilities(np.concatenate([self._initial, batch]), self._test)
        return {
            "scores": measure(labels[self._test], probabilities),
            "mix": np.bincount(labels[batch], minlength=len(self._table.classes)),
        }

    @cached_property
    def _pool_probabilities(self) -> Floats:
        return self._probabilities(self._initial, self._pool)

    def _probabilities(self, learned: Integers, asked: Integers) -> Floats:
        """(asked, classes), with 0 for a class that the learned tokens lack."""
        table = self._table
        forest = RandomForestClassifier(_TREES, random_state=self._seed)
        forest.fit(table.features[learned], table.labels[learned])
        probabilities = np.zeros((len(asked), len(table.classes)))
        probabilities[:, forest.classes_] = forest.predict_proba(table.features[asked])
        return probabilities
