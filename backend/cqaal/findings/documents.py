"""Tagging a whole corpus, a part at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from cqaal.corpus.documents import Document
from cqaal.corpus.entities import Findings
from cqaal.corpus.formats.status import CONFIDENCES
from cqaal.corpus.schema import Schema
from cqaal.findings.assertion import ASSERTION, with_assertions
from cqaal.findings.components import Components
from cqaal.findings.interface import Completion
from cqaal.progress import Progress
from cqaal.taggers import Suggestions, Tagger

Marker = Callable[[Sequence[str], Progress], Sequence[Suggestions | None]]
"""Gives `None` for a text that it failed on."""

_NOTES_AT_ONCE = 1000


def by_tagger(tagger: Tagger, *, with_confidences: bool) -> Marker:
    def mark(texts: Sequence[str], progress: Progress) -> list[Suggestions]:
        if with_confidences:
            return [Suggestions(e.spans, e.confidences) for e in tagger.predict(texts, progress)]
        return [Suggestions(spans, ()) for spans in tagger.tag(texts, progress)]

    return mark


@dataclass(frozen=True, slots=True)
class Tagging:
    name: str  # for `predicted_by`
    marker: Marker | None = None  # without one, each note keeps its own entities
    components: Components = field(default_factory=Components)
    with_confidences: bool = False
    labels: Sequence[str] | None = None  # that the model knows, if it says
    with_rules: bool = False  # for assertion, unless the model has learned it

    def run(self, documents: Sequence[Document], progress: Progress) -> Iterator[Document]:
        """The notes with what the model finds, in place of any answer."""
        first = 0

        def report(done: int, _: int) -> None:
            progress(first + done, len(documents))

        for first in range(0, len(documents), _NOTES_AT_ONCE):
            batch = documents[first : first + _NOTES_AT_ONCE]
            texts = [note.text for note in batch]
            marks = self.marker(texts, report) if self.marker else [None] * len(batch)
            given = [Findings(each.spans) if each else None for each in marks]
            given = given if self.marker else [note.marked for note in batch]
            completions = self.components.complete(texts, [each or Findings() for each in given])
            report(len(batch), 0)
            for note, entities, made, sure in zip(batch, given, completions, marks, strict=True):
                yield self._tagged(note, made if entities else None, sure)

    def _tagged(
        self, note: Document, made: Completion | None, marks: Suggestions | None
    ) -> Document:
        # Confidences from an earlier run were those of other spans.
        extra = {key: value for key, value in note.extra.items() if key != CONFIDENCES}
        if made is None:
            return replace(note.with_untrusted(None), extra=extra)
        found = made.findings
        if self.with_confidences and marks:
            sure = made.nested | dict(zip(*marks, strict=True))
            extra[CONFIDENCES] = [round(sure[span], 4) for span in found.spans]
        if self.with_rules and not any(each.is_assertion for each in self.components.attributes):
            found = with_assertions(note.text, found, Schema((ASSERTION,)))
        return replace(note.with_untrusted(found, self.name), extra=extra)
