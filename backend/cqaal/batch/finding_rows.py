"""The table of findings, a row an entity, and the table of their relations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cqaal.batch.layers import Layer
from cqaal.batch.table_files import Columns, Row
from cqaal.corpus import Document, Entity, Findings, Span
from cqaal.corpus.entities import Value
from cqaal.corpus.facts import as_words
from cqaal.corpus.formats.headings import fold
from cqaal.corpus.formats.json_values import dump

_BEFORE: Columns = {
    "note_id": str,
    "group": str,
    "start": int,
    "end": int,
    "text": str,
    "label": str,
    "confidence": float,
}
_AFTER: Columns = {"code": str, "source": str, "model": str, "finding": int, "parts": str}
_END: Columns = {"finding": int, "start": int, "end": int, "text": str, "label": str}
RELATIONS: Columns = {
    "note_id": str,
    "group": str,
    "relation": str,
    **{f"{end}_{name}": kind for end in ("from", "to") for name, kind in _END.items()},
    "source": str,
    "model": str,
}


@dataclass(frozen=True, slots=True)
class FindingRows:
    """Rows lack their first cell, since a note's id is settled only when all are in order."""

    attributes: tuple[str, ...] = ()
    carried: tuple[str, ...] = ()  # the note's own columns

    @property
    def tables(self) -> dict[str, Columns]:
        taken = {*_BEFORE, *_AFTER}
        attributes = [_free(name, "attribute", taken) for name in self.attributes]
        carried = [_free(name, "note", taken) for name in self.carried]
        columns = {
            **_BEFORE,
            **dict.fromkeys(attributes, str),
            **_AFTER,
            **dict.fromkeys(carried, str),
        }
        return {"findings": columns, "relations": RELATIONS}

    def of(self, note: Document, layers: Sequence[Layer]) -> tuple[list[Row], ...]:
        own = {fold(key): value for key, value in note.extra.items()} if self.carried else {}
        carried = [_cell(own.get(fold(name))) for name in self.carried]
        rows, relations = list[Row](), list[Row]()
        for findings, origin, model, confidences in layers:
            first, source = len(rows) + 1, (origin.value, model)
            described = self._described(note.text, findings)
            rows += [
                (
                    note.group,
                    *span[:2],
                    words,
                    span[2],
                    confidences.get(span),
                    *details,
                    *source,
                    number,
                    parts,
                    *carried,
                )
                for number, (span, words, details, parts) in enumerate(described, first)
            ]
            ends = {
                each.mention: (number, each.start, each.end, each.words(note.text), each.label)
                for number, each in enumerate(
                    findings.entities if findings.relations else (), first
                )
            }
            relations += (
                (note.group, label, *ends[one], *ends[other], *source)
                for one, other, label in findings.relations
            )
        return rows, relations

    def _described(self, text: str, findings: Findings) -> list[tuple[Span, str, Row, str | None]]:
        """Each entity's span, words, attributes and codes, and parts."""
        if findings.details is None:
            blanks = (None,) * (len(self.attributes) + 1)
            return [(span, text[span[0] : span[1]], blanks, None) for span in findings.spans]
        return [
            (
                e.span,
                e.words(text),
                self._details(e),
                ";".join(f"{a}-{b}" for a, b in e.parts) or None,
            )
            for e in findings.details
        ]

    def _details(self, entity: Entity) -> tuple[Any, ...]:
        values = (entity.attributes.get(name) for name in self.attributes)
        return *map(as_text, values), "|".join(entity.codes) or None


def as_text(value: Value | None) -> str | None:
    return None if value is None else "|".join(as_words(value))


def _cell(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else dump(value)


def _free(name: str, kind: str, taken: set[str]) -> str:
    while fold(name).replace(" ", "_") in taken:
        name = f"{kind}_{name}"
    taken.add(fold(name).replace(" ", "_"))
    return name
