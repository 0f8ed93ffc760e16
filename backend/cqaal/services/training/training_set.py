"""What one fit learns from and is scored on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cqaal.domain.notes import Note, Role
from cqaal.domain.project import Project
from cqaal.domain.text import digest_of
from cqaal.quality.aggregation import Labelling, training_examples
from cqaal.quality.denoising import denoise
from cqaal.services.planning_input import AnnotatedNotes
from cqaal.store.repository import Repository
from cqaal.taggers import Example


@dataclass(frozen=True)
class TrainingSet:
    project: Project
    notes: Sequence[Note]
    examples: Sequence[Labelling]  # one for each note
    evaluation: Sequence[Example]  # with trusted answers only
    terms: Mapping[str, str]
    spent: float

    @classmethod
    def read(cls, repo: Repository) -> "TrainingSet":
        notes = repo.notes.labelled()
        held_out = [n for n in repo.notes.with_role(Role.EVALUATION) if n.spans is not None]
        labels = repo.project.label_names
        terms = {term: label for term, label in repo.terms.all().items() if label in labels}
        examples, evaluation = _examples(repo, notes), _examples(repo, held_out)
        return cls(repo.project, notes, examples, evaluation, terms, repo.annotations.spent())

    @cached_property
    def denoised(self) -> Sequence[Example]:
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
        return digest_of(repr((answers, self.terms, settings)))


def _examples(repo: Repository, notes: Sequence[Note]) -> list[Labelling]:
    annotated = AnnotatedNotes.of(repo, notes)
    examples = training_examples(annotated.documents(), annotated.history()) if notes else []
    return [
        replace(example, labels=annotated.asked(note))
        for note, example in zip(notes, examples, strict=True)
    ]
