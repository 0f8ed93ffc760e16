"""Findings as the NOTE_NLP table of the OMOP Common Data Model, version 5.4."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import count

from cqaal.batch.finding_rows import as_text
from cqaal.batch.layers import Layer
from cqaal.batch.table_files import Columns, Row
from cqaal.corpus import Document, Entity
from cqaal.corpus.formats import Summary
from cqaal.errors import InputError
from cqaal.findings.assertion import PRESENT, choices_by_status

NOTE_NLP: Columns = {
    "note_nlp_id": int,
    "note_id": int,
    "section_concept_id": int,
    "snippet": str,
    "offset": str,
    "lexical_variant": str,
    "note_nlp_concept_id": int,
    "note_nlp_source_concept_id": int,
    "nlp_system": str,
    "nlp_date": date,
    "nlp_datetime": datetime,
    "term_exists": str,
    "term_temporal": str,
    "term_modifiers": str,
}
_LARGEST = 2**31 - 1  # the tables' ids are integers
_TEXT, _MODIFIERS, _AROUND = 250, 2000, 60  # characters
_NO_CONCEPT = 0
_CONCEPT = re.compile(r"(?i)OMOP:(\d{1,10})", re.ASCII)
_MEANING = {PRESENT: ("Y", "present"), "past": ("Y", "past")}


@dataclass(frozen=True, slots=True)
class OmopRows:
    """Rows lack their ids and their time, which `numbered` adds."""

    @property
    def tables(self) -> dict[str, Columns]:
        return {"note_nlp": NOTE_NLP}

    def of(self, note: Document, layers: Sequence[Layer]) -> tuple[list[Row], ...]:
        text = note.text.replace("\0", " ")  # PostgreSQL cannot store it
        return ([_row(text, each, layer) for layer in layers for each in layer.findings.entities],)


def numbered(
    notes: Iterable[tuple[str, Sequence[Sequence[Row]]]],
    first: int,
    now: datetime,
    summary: Summary,
) -> Iterator[Sequence[Sequence[Row]]]:
    numbers, is_first = count(first), True
    for name, (rows,) in notes:
        if (
            not (found := re.fullmatch(r"(-?[0-9]{1,10})(\.0)?", name))
            or abs(int(found[1])) > _LARGEST
        ):
            error = InputError(
                f"note {name!r}: OMOP needs its id to be the whole number that it has in NOTE, "
                "and no other note's; name that column with --id-column"
            )
            if is_first:
                raise error
            summary.reject(error)
            continue
        is_first = False
        yield ([(next(numbers), int(found[1]), *r[:7], now.date(), now, *r[7:]) for r in rows],)


def _row(text: str, entity: Entity, layer: Layer) -> Row:
    snippet = " ".join(text[max(entity.start - _AROUND, 0) : entity.end + _AROUND].split())
    concepts = (int(found[1]) for code in entity.codes if (found := _CONCEPT.fullmatch(code)))
    concept = next((each for each in concepts if each <= _LARGEST), _NO_CONCEPT)
    system = f"cqaal {layer.model or layer.origin}"
    status = _status(entity)
    exists, temporal = _MEANING.get(status, ("N", None)) if status else (None, None)
    words, modifiers = entity.words(text)[:_TEXT], _modifiers(text, entity, layer)
    place = snippet[:_TEXT], str(entity.start), words
    return None, *place, concept, _NO_CONCEPT, system[:_TEXT], exists, temporal, modifiers


def _status(entity: Entity) -> str | None:
    """`None` where nothing has judged whether the patient has it."""
    for name, value in entity.attributes.items():
        if isinstance(value, str):
            # Under an assertion's name, "present" needs no other choice beside it to be read.
            others = ["possible"] if choices_by_status(name, ["possible"]) else []
            for status, choice in choices_by_status(name, [*others, value]).items():
                if choice == value:
                    return status
        elif name.casefold() in ("negated", "negation"):
            return "absent" if value else PRESENT
    return None


def _modifiers(text: str, entity: Entity, layer: Layer) -> str:
    words = {
        each.mention: each.words(text)
        for each in layer.findings.entities
        if layer.findings.relations
    }
    pairs = [
        *(("label", entity.label), ("end", entity.end), ("source", layer.origin)),
        ("confidence", layer.confidences.get(entity.span)),
        ("code", "|".join(entity.codes) or None),
        *((name, as_text(value)) for name, value in entity.attributes.items()),
        *((label, words[to]) for of, to, label in layer.findings.relations if of == entity.mention),
    ]
    parts = (
        "=".join(re.sub(r"[,=\s\0]+", " ", str(x)) for x in p) for p in pairs if p[1] is not None
    )
    return ",".join(parts)[:_MODIFIERS]
