"""Tagging a whole corpus, a part at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from cqaal.corpus.documents import Document
from cqaal.corpus.entities import Findings
from cqaal.corpus.formats.status import CONFIDENCES
from cqaal.corpus.schema import Schema
from cqaal.corpus.spans import Span
from cqaal.findings.assertion import ASSERTION, with_assertions
from cqaal.findings.components import Components
from cqaal.findings.interface import Completion
from cqaal.progress import Progress
from cqaal.taggers import Tagger

_NOTES_AT_ONCE = 1000


@dataclass(frozen=True, slots=True)
class Tagging:
    name: str  # for `predicted_by`
    tagger: Tagger | None = None  # without one, each note keeps its own entities
    components: Components = field(default_factory=Components)
    with_confidences: bool = False
    with_rules: bool = False  # for assertion, unless the model has learned it

    def run(self, documents: Sequence[Document], progress: Progress) -> Iterator[Document]:
        """The notes with what the model finds, in place of any answer."""
        first = 0

        def report(done: int, _: int) -> None:
            progress(first + done, len(documents))

        for first in range(0, len(documents), _NOTES_AT_ONCE):
            batch = documents[first : first + _NOTES_AT_ONCE]
            given, confidences = self._entities(batch, report)
            completions = self.components.complete([note.text for note in batch], given)
            report(len(batch), 0)
            for note, made, sure in zip(batch, completions, confidences, strict=True):
                yield self._tagged(note, made, sure)

    def _entities(
        self, notes: Sequence[Document], progress: Progress
    ) -> tuple[list[Findings], list[dict[Span, float]]]:
        texts = [note.text for note in notes]
        if self.tagger is None:
            return [note.marked or Findings() for note in notes], [{}] * len(notes)
        if not self.with_confidences:
            return [*map(Findings, self.tagger.tag(texts, progress))], [{}] * len(notes)
        found = self.tagger.predict(texts, progress)
        return [Findings(each.spans) for each in found], [
            dict(zip(each.spans, each.confidences, strict=True)) for each in found
        ]

    def _tagged(self, note: Document, made: Completion, sure: dict[Span, float]) -> Document:
        if self.tagger is None and note.marked is None:
            return note
        found = made.findings
        # Confidences from an earlier run were those of other spans.
        extra = {key: value for key, value in note.extra.items() if key != CONFIDENCES}
        if self.with_confidences:
            sure = made.nested | sure
            extra[CONFIDENCES] = [round(sure[span], 4) for span in found.spans]
        if self.with_rules and not any(each.is_assertion for each in self.components.attributes):
            found = with_assertions(note.text, found, Schema((ASSERTION,)))
        return replace(note.with_untrusted(found, self.name), extra=extra)
