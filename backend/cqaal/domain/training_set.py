"""What one fit learns from and is scored on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cqaal.domain.notes import Note
from cqaal.domain.project import Project
from cqaal.domain.text import digest_of
from cqaal.findings.terminology import Terminology
from cqaal.quality.aggregation import Labelling
from cqaal.quality.denoising import denoise


@dataclass(frozen=True)
class TrainingSet:
    project: Project
    notes: Sequence[Note]
    examples: Sequence[Labelling]  # one for each note
    evaluation: Sequence[Labelling]  # with trusted answers only
    terms: Mapping[str, str]
    spent: float
    terminology: Terminology | None = None
    pool: Sequence[str] = ()  # a sample of the unlabelled notes, where they are worth learning
    evaluation_keys: Sequence[int] = ()  # of their notes

    @cached_property
    def denoised(self) -> Sequence[Labelling]:
        """The examples as a model learns them, which takes a few quick fits to find."""
        return denoise(self.examples)

    @property
    def digests(self) -> set[str]:
        return {note.digest for note in self.notes}

    @property
    def fingerprint(self) -> str:
        """Equal for two training sets if a new fit on the second would be no different."""
        options = self.project.options
        answers = [
            [
                (each.text, each.spans, round(each.weight, 1), sorted(each.labels or ()))
                for each in examples
            ]
            for examples in (self.examples, self.evaluation)
        ]
        settings = self.project.label_names, options.pre_annotator, options.bert
        details = [each.findings for each in (*self.examples, *self.evaluation)]
        beyond_spans = self.project.schema, self.project.terminology, details
        is_flat = self.project.schema.is_flat and all(each.is_flat for each in details)
        more = () if is_flat and not self.project.terminology else beyond_spans
        taught = (self.pool, options.teacher) if self.pool else ()
        return digest_of(repr((answers, self.terms, settings, *more, *taught)))
