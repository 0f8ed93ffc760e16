"""Moving labels between a note and its passages."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from cqaal.corpus.documents import Document
from cqaal.corpus.entities import Entity, Findings

Range = tuple[int, int]


def passage_id(parent: str, start: int, end: int) -> str:
    return f"{parent}#{start}-{end}"


def range_of(passage: Document) -> Range:
    return passage.offset, passage.offset + len(passage.text)


def passage_of(note: Document, start: int, end: int) -> Document:
    """With the labels that lie in it, and its share of the time."""
    share = (end - start) / len(note.text)
    passage = Document(
        passage_id(note.parent or note.id, note.offset + start, note.offset + end),
        note.text[start:end],
        seconds={name: share * seconds for name, seconds in note.seconds.items()},
        group=note.group,
        eligible=note.eligible,
        extra=note.extra,
        role=note.role,
        parent=note.parent or note.id,
        offset=note.offset + start,
    ).with_opinions({name: within(each, start, end) for name, each in note.opinions.items()})
    marked = note.marked and within(note.marked, start, end)
    if note.spans is None:
        return passage.with_untrusted(marked, note.predicted_by)
    return passage.with_answer(marked)


def within(findings: Findings, start: int, end: int) -> Findings:
    """What lies wholly in this range, counted from its start."""
    return findings.changed(
        lambda each: _moved(each, -start) if start <= each.start and each.end <= end else None
    )


def crosses(findings: Findings, start: int, end: int) -> bool:
    """Whether an entity lies partly in this range."""
    return any(each.start < edge < each.end for each in findings.entities for edge in (start, end))


def joined(parts: Iterable[tuple[int, Findings]]) -> Findings:
    """From the findings of passages, each with its offset."""
    moved = [each.changed(partial(_moved, by=offset)) for offset, each in parts]
    return Findings.of(
        (replace(entity, id="") for each in moved for entity in each.entities),
        (relation for each in moved for relation in each.relations),
        {name: value for each in moved for name, value in each.note_attributes.items()},
        detailed=any(each.detailed for each in moved),
    )


def replaced(findings: Findings, start: int, end: int, part: Findings) -> Findings:
    """With a passage's findings in place of what they had in its range."""
    rest = findings.changed(lambda each: None if each.start < end and start < each.end else each)
    return joined([(0, rest), (start, part)])


def gaps(text: str, ranges: Iterable[Range]) -> list[Range]:
    """What these ranges, which must not overlap, leave of the text."""
    edges = [0, *(edge for each in sorted(ranges) for edge in each), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def put_together(note: Document) -> Document:
    """With its passages' labels as its own, which then say nothing of the text between them."""
    passages = note.passages
    names = dict.fromkeys(name for each in passages for name in each.annotations)
    opinions = {
        name: joined((e.offset, e.opinions[name]) for e in passages if name in e.annotations)
        for name in names
    }
    times = {name: math.fsum(each.seconds.get(name, 0) for each in passages) for name in names}
    seconds = {**{name: total for name, total in times.items() if total}, **note.seconds}
    whole = replace(note, seconds=seconds, passages=()).with_opinions(opinions | note.opinions)
    marked = [(each.offset, each.marked) for each in passages if each.marked]
    if note.marked or not marked:
        return whole
    if any(each.spans is None and each.marked for each in passages):
        models = (each.predicted_by for each in passages if each.predicted_by)
        return whole.with_untrusted(joined(marked), next(models, None))
    return whole.with_answer(joined(marked))


def as_whole(note: Document) -> Document | None:
    """As a plain note with one labelling, unless that would leave a part of it unlabelled."""
    if note.marked or note.annotations:
        return replace(note, passages=())
    rest = gaps(note.text, (range_of(each) for each in note.passages if each.marked))
    if any(note.text[start:end].strip() for start, end in rest):
        return None
    return replace(put_together(note).with_opinions({}), seconds={})


def parts_of(note: Document) -> list[Document]:
    """Its labelled passages, which share its role, or the note itself if its labels are its own."""
    if note.is_labelled or not note.passages:
        return [replace(note, passages=()) if note.passages else note]
    return [replace(each, role=note.role, group=note.group) for each in note.passages]


def labelled_parts(notes: Iterable[Document]) -> list[Document]:
    """The `parts_of` each note. A passage that was labelled once and reused comes once."""
    parts: dict[object, Document] = {}
    for note in notes:
        for each in parts_of(note):
            is_passage = bool(each.parent and each.is_labelled)
            labels = each.spans, *each.annotations.items()
            parts.setdefault((each.text, each.role, labels) if is_passage else len(parts), each)
    return list(parts.values())


def with_parts(notes: Iterable[Document], changed: Iterable[Document]) -> list[Document]:
    """The notes, after a change to some of their `labelled_parts`. A repeat follows its twin."""
    by_id = {each.id: each for each in changed}
    by_text = {each.text: each for each in by_id.values() if each.parent}

    def current(part: Document) -> Document:
        twin = by_text.get(part.text) if part.parent and part.annotations else None
        if part.id in by_id or twin is None or twin.annotations != part.annotations:
            return by_id.get(part.id, part)
        return part if part.spans is not None else part.with_untrusted(twin.marked)

    return [replace(current(note), passages=tuple(map(current, note.passages))) for note in notes]


def _moved(entity: Entity, by: int) -> Entity:
    return entity.at((start + by, end + by) for start, end in entity.pieces)
