"""A tagger with its components: the whole model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from cqaal.corpus.entities import Findings
from cqaal.corpus.spans import Spans
from cqaal.findings.components import Components
from cqaal.findings.interface import Completion
from cqaal.findings.storage import load_components, save_components
from cqaal.progress import Progress, unwatched
from cqaal.taggers import Prediction, Tagger, load_tagger


@dataclass(frozen=True, slots=True)
class Extractor:
    """It is a `Tagger` too, whose predictions also say how unsure it is of the details."""

    tagger: Tagger
    components: Components = field(default_factory=Components)

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        """Any model that `cqaal train` wrote."""
        return cls(load_tagger(folder), load_components(Path(folder)))

    def save(self, folder: Path) -> None:
        self.tagger.save(folder)
        save_components(self.components, Path(folder))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.tagger.labels

    def extract(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Findings]:
        """Each text's entities, with every part that the model has learned."""
        found = [Findings(spans) for spans in self.tag(texts, progress)]
        return [each.findings for each in self.components.complete(texts, found)]

    def tag(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Spans]:
        return self.tagger.tag(texts, progress)

    def predict(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Prediction]:
        predictions = self.tagger.predict(texts, progress)
        if not self.components.parts:
            return predictions
        completions = self.components.complete(texts, [Findings(p.spans) for p in predictions])
        return list(map(_with_doubts, predictions, completions))


def _with_doubts(prediction: Prediction, completion: Completion) -> Prediction:
    doubts = tuple((each.start, each.end, 1 - p) for each, p in completion.certainty.items())
    return replace(prediction, doubts=doubts)
