"""Everything that is published under one version name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.domain.text import digest_of
from cqaal.taggers import Dictionary, Prediction, Tagger, suggest

UNTRAINED = "untrained"
"""The version of a project with no model. Its empty predictions go stale with the first fit."""


@dataclass(frozen=True, slots=True)
class Lineage:
    """How the taggers came about, which decides how the next ones are fitted."""

    fresh_notes: int = 0  # that the learner's last fit from scratch had
    pre_annotator: str = ""  # the model and its BERT, where it is not the learner
    pre_annotator_notes: int = 0


@dataclass(frozen=True, slots=True)
class ModelSet:
    """`blind` holds, by digest, a hint for each learned note from a model that never saw it.

    Otherwise a calibration task would arrive with its answer marked, and a second opinion with
    the first.
    """

    learner: Tagger | None = None
    pre_annotator: Tagger | None = None
    dictionary: Dictionary = field(default_factory=Dictionary)
    out_of_fold: Mapping[str, PreAnnotation] = field(default_factory=dict)
    lineage: Lineage = field(default_factory=Lineage)

    @property
    def shown_tagger(self) -> Tagger | None:
        return self.pre_annotator or self.learner

    def pre_annotate(self, texts: Sequence[str]) -> list[PreAnnotation]:
        known = {text: self.out_of_fold.get(digest_of(text)) for text in texts}
        unseen = [text for text, pre_annotation in known.items() if pre_annotation is None]
        predictions = self.shown_tagger.predict(unseen) if self.shown_tagger and unseen else None
        made = {
            text: self._pre_annotation(text, predictions[index] if predictions else None)
            for index, text in enumerate(unseen)
        }
        return [known[text] or made[text] for text in texts]

    def _pre_annotation(self, text: str, prediction: Prediction | None) -> PreAnnotation:
        spans, confidences = suggest(text, prediction, self.dictionary)
        if prediction is None:
            return PreAnnotation(spans, confidences)
        terms = {span for span, entry in self.dictionary.matches(text) if entry.listed}
        listed = tuple(span for span in spans if span in terms)
        return PreAnnotation(spans, confidences, prediction.expected_f1, listed)
