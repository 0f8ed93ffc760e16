"""Everything that is published under one version name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cqaal.domain.pre_annotation import PreAnnotation, pre_annotate
from cqaal.findings.components import Components
from cqaal.findings.extractor import Extractor
from cqaal.taggers import Dictionary, Tagger

UNTRAINED = "untrained"
"""The version of a project with no model. Its empty predictions go stale with the first fit."""


@dataclass(frozen=True, slots=True)
class Lineage:
    """How the taggers came about, which decides how the next ones are fitted."""

    fresh_notes: int = 0  # that the learner's last fit from scratch had
    pre_annotator: str = ""  # the model and its BERT, where it is not the learner
    pre_annotator_notes: int = 0
    pool: frozenset[str] = frozenset()  # the digests of the unlabelled notes that it has learned


@dataclass(frozen=True, slots=True)
class ModelSet:
    learner: Tagger | None = None
    pre_annotator: Tagger | None = None
    dictionary: Dictionary = field(default_factory=Dictionary)
    out_of_fold: Mapping[str, PreAnnotation] = field(default_factory=dict)  # by digest
    lineage: Lineage = field(default_factory=Lineage)
    components: Components = field(default_factory=Components)

    @property
    def extractor(self) -> Extractor | None:
        """The learner, which judges notes by its doubt about their details too."""
        return Extractor(self.learner, self.components) if self.learner else None

    @property
    def shown_tagger(self) -> Tagger | None:
        return self.pre_annotator or self.learner

    def pre_annotate(
        self, texts: Sequence[str], drafts: Mapping[str, PreAnnotation] | None = None
    ) -> list[PreAnnotation]:
        return pre_annotate(
            texts, self.shown_tagger, self.dictionary, self.out_of_fold, self.components, drafts
        )
