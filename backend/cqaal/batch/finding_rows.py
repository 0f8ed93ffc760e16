"""The table of findings, a row an entity, and the table of their relations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cqaal.batch.layers import Layer
from cqaal.batch.table_files import Columns, Row
from cqaal.corpus import Document, Entity, Mention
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
        text, group, blanks = note.text, note.group, (None,) * (len(self.attributes) + 1)
        own = {fold(key): value for key, value in note.extra.items()} if self.carried else {}
        carried = [_cell(own.get(fold(name))) for name in self.carried]
        rows, relations, numbers = list[Row](), list[Row](), dict[Mention, Row]()
        for findings, origin, model, confidences in layers:
            source = origin.value
            for each in findings.details or findings.spans:
                start, end, label = span = each.span if isinstance(each, Entity) else each
                sure = confidences.get(span)
                words, details, parts = text[start:end], blanks, None
                if isinstance(each, Entity):
                    words, details = each.words(text), self._details(each)
                    parts = ";".join(f"{a}-{b}" for a, b in each.parts) or None
                    numbers[each.mention] = len(rows) + 1, start, end, words, label
                rows.append(
                    (
                        group,
                        start,
                        end,
                        words,
                        label,
                        sure and round(sure, 4),
                        *details,
                        source,
                        model,
                        len(rows) + 1,
                        parts,
                        *carried,
                    )
                )
            relations += (
                (group, label, *numbers[one], *numbers[other], source, model)
                for one, other, label in findings.relations
            )
        return rows, relations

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
