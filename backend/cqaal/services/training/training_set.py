"""What one fit learns from and is scored on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cqaal.domain.notes import Note, Role
from cqaal.domain.project import Project
from cqaal.domain.text import digest_of
from cqaal.quality.aggregation import Labelling, training_examples
from cqaal.quality.denoising import proofread
from cqaal.services.planning_input import Dossier
from cqaal.store.repository import Book
from cqaal.taggers import Example


@dataclass(frozen=True)
class Material:
    project: Project
    notes: Sequence[Note]
    examples: Sequence[Labelling]  # one for each note
    evaluation: Sequence[Example]  # with trusted answers only
    terms: Mapping[str, str]
    spent: float

    @classmethod
    def read(cls, book: Book) -> "Material":
        notes = book.notes.labelled()
        held_out = [n for n in book.notes.with_role(Role.EVALUATION) if n.spans is not None]
        labels = book.project.label_names
        terms = {term: label for term, label in book.terms.all().items() if label in labels}
        examples, evaluation = _examples(book, notes), _examples(book, held_out)
        return cls(book.project, notes, examples, evaluation, terms, book.annotations.spent())

    @cached_property
    def proofread(self) -> Sequence[Example]:
        """The examples as a model learns them, which takes a few quick fits to find."""
        return proofread(self.examples)

    @property
    def digests(self) -> set[str]:
        return {note.digest for note in self.notes}

    @property
    def fingerprint(self) -> str:
        """Equal for two lots of material if a new fit on the second would be no different."""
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


def _examples(book: Book, notes: Sequence[Note]) -> list[Labelling]:
    dossier = Dossier.of(book, notes)
    examples = training_examples(dossier.documents(), dossier.history()) if notes else []
    return [
        replace(example, labels=dossier.asked(note))
        for note, example in zip(notes, examples, strict=True)
    ]
