"""What every tagger takes and gives. Importing this loads no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cqaal.corpus.spans import Spans
from cqaal.corpus.tokens import Offsets
from cqaal.progress import Progress, unwatched

LEARNER = "bigru-crf"


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled note to learn from.

    `labels` are the entity types that its annotator was asked for, `None` for all. The note
    says nothing about any other type, so it is no negative example of a label added later.
    """

    text: str = field(repr=False)
    spans: Spans
    weight: float = 1.0
    labels: frozenset[str] | None = None


@dataclass(frozen=True, slots=True)
class Prediction:
    """The best legal labelling of one note, and how sure the tagger is."""

    spans: Spans
    confidences: tuple[float, ...]  # for each span, the probability that it is exactly right
    offsets: Offsets
    marginals: NDArray[np.float32]  # (tokens, tags): O, then B and I of each of `Tagger.labels`
    # A start and an end, and the probability that a detail of the entity there is wrong.
    doubts: tuple[tuple[int, int, float], ...] = ()

    @property
    def detail_uncertainty(self) -> NDArray[np.float64]:
        """(tokens,): `doubts`, each on the tokens of its entity."""
        certainty = np.ones(len(self.offsets))
        for start, end, doubt in self.doubts:
            first, stop = np.searchsorted(self.offsets[:, 0], (start, end))
            certainty[first:stop] *= 1 - doubt
        return 1 - certainty

    @property
    def token_uncertainty(self) -> NDArray[np.float64]:
        """(tokens,): the probability that each one's tag, or a detail of its entity, is wrong."""
        tags = (1 - self.marginals.max(axis=1, initial=0)).clip(0).astype(np.float64)
        return np.asarray(tags + (1 - tags) * self.detail_uncertainty) if self.doubts else tags


class Tagger(Protocol):
    """A trained entity tagger."""

    @property
    def labels(self) -> tuple[str, ...]: ...

    def tag(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Spans]:
        """The entities of each text."""

    def predict(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Prediction]:
        """The entities with their probabilities, which costs more than `tag`."""

    def save(self, folder: Path) -> None:
        """Write the model as safetensors and JSON."""
