"""The BiGRU-CRF that the bought labels teach. It is trained only if an answer is not cached."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cqaal.corpus import Span, Spans
from cqaal.planning.paper import Uncertainty
from cqaal.taggers import LEARNER, Example, Tagger, load_tagger, train
from cqaal.taggers.configs import TrainingConfig
from simulators.ccks.data import Parts
from simulators.ccks.models import (
    TRAINING_SHARE,
    Models,
    Setting,
    examples_of,
    target_f1,
    train_until,
)
from simulators.shared.cache import cached, cached_folder, fingerprint


@dataclass(frozen=True, slots=True)
class Schedule:
    """`epochs` from random weights in every round, or only in the first and then `warm_epochs`."""

    config: TrainingConfig
    seed: int
    epochs: float
    warm_epochs: float | None


class Learner:
    def __init__(
        self, schedule: Schedule, examples: Sequence[Example], previous: "Learner | None" = None
    ) -> None:
        self.schedule, self._examples, self._previous = schedule, examples, previous
        self._identity: str = fingerprint([schedule, examples, previous and previous._identity])

    def retrained(self, examples: Sequence[Example]) -> "Learner":
        """The next round's learner, given all of its examples."""
        return Learner(self.schedule, examples, self if self.schedule.warm_epochs else None)

    def tag(self, texts: Sequence[str]) -> list[Spans]:
        stored = cached("ccks-tags", [self._identity, texts], lambda: self.tagger.tag(texts))
        return [tuple(Span(*span) for span in spans) for spans in stored]

    def uncertainty(self, texts: Sequence[str]) -> Uncertainty:
        def measure() -> object:
            return Uncertainty.of_texts(
                each.marginals for each in self.tagger.predict(texts)
            ).measures

        return Uncertainty(*np.array(cached("ccks-uncertainty", [self._identity, texts], measure)))

    @cached_property
    def tagger(self) -> Tagger:
        if not self.schedule.warm_epochs:
            return self._train()
        # The next round starts from these weights, so a resumed run needs them.
        folder = cached_folder("ccks-learners", self._identity, lambda to: self._train().save(to))
        return load_tagger(folder)

    def _train(self) -> Tagger:
        schedule, previous = self.schedule, self._previous
        return train(
            self._examples,
            preset=schedule.config,
            seed=schedule.seed,
            start_from=previous.tagger if previous else None,
            epochs=schedule.warm_epochs if previous else schedule.epochs,
        )


def first_learner(models: Models, setting: Setting, parts: Parts) -> Learner:
    """The learner on all of L, trained as long as suited a validation part of L."""
    config, target = models.configs[LEARNER], target_f1(LEARNER, setting)
    examples = examples_of(parts.initial)
    epochs = cached(
        "ccks-epochs",
        [config, target, parts.seed, examples, [note.group for note in parts.initial]],
        lambda: train_until(target, config, parts.initial, parts.seed).epoch,
    )
    epochs *= TRAINING_SHARE  # an epoch of all of L has more steps, and would overshoot
    warm_epochs = models.warm_epochs if setting is Setting.CONVERGED else None
    return Learner(Schedule(config, parts.seed, epochs, warm_epochs), examples)
