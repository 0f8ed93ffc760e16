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
    """With no `validation`, it never checks and never stops."""

    def __init__(self, validation: Validation | None, steps_per_epoch: int, steps: int) -> None:
        self._validation, self._steps_per_epoch, self._steps = validation, steps_per_epoch, steps
        self._stale = 0
        self.best: Checkpoint | None = None

    def should_stop(self, step: int, snapshot: Callable[[], Tagger]) -> bool:
        """Score the model after this step, if a check is due."""
        if (validation := self._validation) is None:
            return False
        interval = max(1, round(self._steps_per_epoch / validation.checks_per_epoch))
        if step % interval and step < self._steps:
            return False
        tagger = snapshot()
        now = Checkpoint(step / self._steps_per_epoch, _f1(tagger, validation.examples), tagger)
        # A model that finds nothing yet has not begun to learn, let alone stopped.
        is_stale = self.best is not None and self.best.f1 > 0 and now.f1 <= self.best.f1
        self._stale = self._stale + 1 if is_stale else 0
        if self.best is None or now.f1 >= self.best.f1:
            self.best = now
        is_enough = validation.watch is not None and validation.watch(now)
        return bool(is_enough) or self._stale == validation.patience


def _f1(tagger: Tagger, examples: Sequence[Example]) -> float:
    found = tagger.tag([example.text for example in examples])
    asked = [
        [span for span in spans if example.labels is None or span.label in example.labels]
        for example, spans in zip(examples, found, strict=True)
    ]
    return score_spans((example.spans for example in examples), asked).overall.f1
