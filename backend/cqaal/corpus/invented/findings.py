"""Invented notes for the `findings` label config."""

from collections.abc import Iterator
from itertools import count, islice, pairwise

from cqaal.corpus.documents import Document
from cqaal.corpus.entities import Entity, Findings, Relation
from cqaal.corpus.invented.notes import Writer

_LABELS = {"symptom": "problem", "disease": "problem", "exam": "test", "infusion": "procedure"}
_LABELS |= {label: label for label in ("drug", "dose", "procedure")}
_NOTES_A_PATIENT = 3


def invented_findings(count: int, language: str = "zh", seed: int = 0) -> list[Document]:
    """As `invented_notes`, with assertions, nested drugs, doses' relations and made-up codes."""
    return list(islice(_FindingsWriter(language, seed).notes(), count))


class _FindingsWriter(Writer):
    def notes(self) -> Iterator[Document]:
        for number in count():
            text, *rest = self._template(self._grammar.findings)
            entities: list[Entity] = []
            for slot, following in zip(rest[::2], rest[1::2], strict=True):
                kind, _, assertion = slot.partition(":")
                word = self._word(kind)
                entities += self._entities(kind, assertion or "present", len(text), word)
                text += word + following
            relations = (
                Relation(drug.mention, dose.mention, "has-dose")
                for drug, dose in pairwise(entities)
                if dose.label == "dose"
            )
            patient = f"{self._prefix}-p{number // _NOTES_A_PATIENT + 1:04}"
            note = Document(f"{self._prefix}-{number + 1:05}", text, group=patient)
            yield note.with_answer(Findings.of(entities, relations))

    def _entities(self, kind: str, assertion: str, start: int, word: str) -> Iterator[Entity]:
        if kind in _LABELS:
            attributes = {} if kind == "dose" else {"assertion": assertion}
            known = self._grammar.common["disease"]
            codes = (f"DEMO-{known.index(word) + 1:02}",) if word in known else ()
            yield Entity(start, start + len(word), _LABELS[kind], (), attributes, codes)
        if kind == "infusion":
            yield from self._entities(
                "drug", assertion, start, word.removesuffix(self._grammar.infusion)
            )

    def _word(self, slot: str) -> str:
        if slot == "dose":
            return f"{5 * self._rng.randint(1, 100)}{self._grammar.separator}mg"
        if slot == "infusion":
            return self._word("drug") + self._grammar.infusion
        return super()._word(slot)
