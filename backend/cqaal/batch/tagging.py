"""Notes with a model's findings in place of any answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cqaal.batch.models import ModelChoice
from cqaal.corpus import Document
from cqaal.corpus.formats import Summary, jsonl
from cqaal.corpus.formats.status import CONFIDENCES
from cqaal.findings.interface import Found


@dataclass(frozen=True, slots=True)
class Tagging:
    model: ModelChoice

    def __call__(self, notes: Sequence[Document], summary: Summary) -> list[dict[str, Any]]:
        model = self.model.open()
        pairs = zip(notes, model.find(notes), strict=True)
        return [jsonl.as_object(self._tagged(note, found, model.name)) for note, found in pairs]

    def _tagged(self, note: Document, found: Found | None, name: str) -> Document:
        # Confidences from an earlier run were those of other spans.
        extra = {key: value for key, value in note.extra.items() if key != CONFIDENCES}
        if found is None:
            return replace(note.with_untrusted(None), extra=extra)
        if self.model.with_confidences:
            extra[CONFIDENCES] = [
                round(found.confidences[span], 4) for span in found.findings.spans
            ]
        return replace(note.with_untrusted(found.findings, name), extra=extra)
