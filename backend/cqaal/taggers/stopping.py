"""Watching a model's F1 on held-out examples while it trains."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cqaal.corpus.metrics import score_spans
from cqaal.taggers.interface import Example, Tagger


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """The model as it was after so many epochs. Further training does not change it."""

    epoch: float
    f1: float
    tagger: Tagger


@dataclass(frozen=True, slots=True)
class Validation:
    """Held-out examples that are scored during training, which then returns its best checkpoint.

    Training stops early after `patience` checks in a row that beat no earlier one (`None`:
    never), or once `watch`, which is shown every checkpoint, returns true.
    """

    examples: Sequence[Example]
    checks_per_epoch: float = 1.0
    patience: int | None = 4
    watch: Callable[[Checkpoint], bool | None] | None = None


class EarlyStopping:
    def __init__(self, validation: Validation) -> None:
        self._validation = validation
        self._stale = 0
        self.best: Checkpoint | None = None

    def should_stop(self, epoch: float, tagger: Tagger) -> bool:
        """Score the tagger as it is now."""
        examples, watch = self._validation.examples, self._validation.watch
        found = tagger.tag([example.text for example in examples])
        asked = [
            [span for span in spans if example.labels is None or span.label in example.labels]
            for example, spans in zip(examples, found, strict=True)
        ]
        f1 = score_spans((example.spans for example in examples), asked).overall.f1
        checkpoint = Checkpoint(epoch, f1, tagger)
        # A model that finds nothing yet has not begun to learn, let alone stopped.
        self._stale = self._stale + 1 if self.best and 0 < self.best.f1 >= f1 else 0
        if self.best is None or f1 >= self.best.f1:
            self.best = checkpoint
        return bool(watch and watch(checkpoint)) or self._stale == self._validation.patience
