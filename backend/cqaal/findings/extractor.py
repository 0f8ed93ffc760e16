"""A tagger with its components: the whole model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from cqaal.corpus.entities import Findings
from cqaal.corpus.spans import Spans
from cqaal.findings.components import Components
from cqaal.findings.interface import Completion, Found
from cqaal.findings.storage import load_components, save_components
from cqaal.progress import Progress, unwatched
from cqaal.taggers import Prediction, Suggestions, Tagger, load_tagger
from cqaal.taggers.published import LEARNER_FOLDER, PublishedTagger, is_published, model_folder


@dataclass(frozen=True, slots=True)
class Extractor:
    """It is a `Tagger` too, whose predictions also say how unsure it is of the details."""

    tagger: Tagger
    components: Components = field(default_factory=Components)

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        """Any model that `cqaal train` wrote, or a project's download, zipped or not."""
        with model_folder(Path(folder)) as own:
            parts = own / LEARNER_FOLDER if is_published(own) else own
            return cls(load_tagger(own), load_components(parts))

    def save(self, folder: Path) -> None:
        self.tagger.save(folder)
        inner = LEARNER_FOLDER if isinstance(self.tagger, PublishedTagger) else ""
        save_components(self.components, Path(folder, inner))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.tagger.labels

    def extract(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Findings]:
        """Each text's entities, with every part that the model has learned."""
        return [each.findings for each in self.find(texts, progress, with_confidences=False)]

    def find(
        self, texts: Sequence[str], progress: Progress = unwatched, *, with_confidences: bool = True
    ) -> list[Found]:
        tagger = self.tagger
        if isinstance(tagger, PublishedTagger):
            marks = tagger.suggest(texts, progress)
        elif with_confidences:
            marks = [Suggestions(e.spans, e.confidences) for e in tagger.predict(texts, progress)]
        else:
            marks = [Suggestions(spans, ()) for spans in tagger.tag(texts, progress)]
        made = self.components.complete(texts, [Findings(each.spans) for each in marks])
        found = [
            Found(each.findings, each.nested | dict(zip(*own, strict=False)))
            for each, own in zip(made, marks, strict=True)
        ]
        if isinstance(tagger, PublishedTagger):
            return [_as_shown(*pair, tagger) for pair in zip(found, marks, strict=True)]
        return found

    def tag(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Spans]:
        return self.tagger.tag(texts, progress)

    def predict(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Prediction]:
        predictions = self.tagger.predict(texts, progress)
        if not self.components.parts:
            return predictions
        completions = self.components.complete(texts, [Findings(p.spans) for p in predictions])
        return list(map(_with_doubts, predictions, completions))


def _as_shown(found: Found, marks: Suggestions, tagger: PublishedTagger) -> Found:
    """As in the project, where the floor is applied after the components have run."""
    unsure = [span for span, sure in zip(*marks, strict=True) if sure < tagger.floor]
    names = tagger.renames
    confidences = {
        span._replace(label=names.get(span.label, span.label)): sure
        for span, sure in found.confidences.items()
    }
    return Found(found.findings.without(unsure).renamed(names), confidences)


def _with_doubts(prediction: Prediction, completion: Completion) -> Prediction:
    doubts = tuple((each.start, each.end, 1 - p) for each, p in completion.certainty.items())
    return replace(prediction, doubts=doubts)
