"""The rules that turn what any reader found into documents that the rest can rely on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from cqaal.corpus.documents import Document
from cqaal.corpus.entities import Attributes, Entity, Findings, Pieces
from cqaal.corpus.formats import limits
from cqaal.corpus.formats.ids import Ids, identity_of
from cqaal.corpus.formats.links import linked
from cqaal.corpus.formats.offsets import located
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.ranges import in_passages
from cqaal.corpus.formats.records import Mark, Record, as_name, fold
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.corpus.spans import Span, trimmed, without_overlaps
from cqaal.errors import InputError

OWN_KEYS = ("id", "text", "spans", "group", "annotations", "seconds", "eligible")
DROPPED = "-"  # in `relabel`
MERGE = "merge"  # the annotator of an unsettled merge that has lost its annotations


def checked(
    records: Iterable[Record], options: ReadOptions, summary: Summary, ids: Ids, name: str = ""
) -> Iterator[Document]:
    """The good records. With the `name` of their file, they are taken to be all of it."""
    spans, people = _SpanRules(options, summary), Spellings()
    for record in records:
        with summary.one_record():
            document = _document(record, spans, people, options, summary)
            if unique := ids(identity_of(document, record.place)):
                # After the id is made, which must stay the one that earlier imports gave the note.
                note = replace(document, id=unique, group=record.group and as_patient(record.group))
                yield in_passages(note, record.coverage, record.place) if record.coverage else note
    if name and spans.unknown - {DROPPED} and not spans.any_known:
        raise InputError(
            f"{name}: none of its labels ({_some(spans.unknown)}) is among those accepted "
            f"({_some((options.labels or {}).values())})"
        )


def _document(
    record: Record, spans: "_SpanRules", people: "Spellings", options: ReadOptions, summary: Summary
) -> Document:
    if len(record.text) > limits.NOTE_CHARACTERS:
        raise limits.exceeded(record.place, "the note", limits.NOTE_CHARACTERS)
    about, marks = record.note_attributes, _answer(record, options, summary)
    marked = {
        people[who]: spans(own, record.text, about.get(who))
        for who, own in record.annotations.items()
    }
    summary.add(Rule.SUPERSEDED, record.place, count=len(record.annotations) - len(marked))
    opinions = {who: own for who, own in marked.items() if own is not None}
    answer = None if marks is None else spans(marks, record.text, about.get(None))
    summary.add(Rule.STALE_ENTITIES, record.place, count=int(record.has_stale_entities))
    if record.group is None and (record.is_row or options.expects_groups):
        summary.add(Rule.NO_GROUP, record.place)
    document = Document(
        id=as_name(record.id or "", record.place, "the id"),
        text=record.text,
        seconds={people[who]: seconds for who, seconds in record.seconds.items()},
        group=record.group,
        eligible=None if record.eligible is None else tuple(people[p] for p in record.eligible),
        extra={_free_key(key): value for key, value in record.extra.items()},
        role=record.role,
        parent=record.parent,
        offset=record.offset,
    )
    return _labelled(document, record, opinions, answer, summary)


def as_patient(group: str) -> str:
    """pandas writes patient 601 as 601.0 wherever the column has a gap."""
    return re.sub(r"^(\d+)\.0$", r"\1", group)


def _labelled(
    note: Document,
    record: Record,
    opinions: dict[str, Findings],
    answer: Findings | None,
    summary: Summary,
) -> Document:
    if answer is not None and (record.predicted_by or record.unsettled):
        summary.add(Rule.MODEL_OUTPUT if record.predicted_by else Rule.UNSETTLED, record.place)
        note = note.with_untrusted(answer, record.predicted_by)
        if not (record.predicted_by or opinions):
            opinions = {MERGE: answer}
    elif answer is not None:
        note = note.with_answer(answer)
    return note.with_opinions(opinions) if opinions else note


def _answer(record: Record, options: ReadOptions, summary: Summary) -> list[Mark] | None:
    is_answered = record.marks != [] or record.note_attributes.get(None) or record.predicted_by
    if is_answered or not record.may_be_unopened:
        return record.marks
    summary.add(Rule.NO_MARKS if options.empty_means_none else Rule.UNOPENED, record.place)
    return [] if options.empty_means_none else None


class Spellings:
    """Gives names that differ only in case or spacing the spelling that came first."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        return self._first.setdefault(fold(name), name.strip())


class _SpanRules:
    def __init__(self, options: ReadOptions, summary: Summary) -> None:
        self._options, self._summary = options, summary
        self._spellings = Spellings()
        self._known = {fold(name): label for name, label in (options.labels or {}).items()}
        self._renamed = {fold(old): new for old, new in (options.relabel or {}).items()}
        self.unknown: set[str] = set()
        self.any_known = False

    def __call__(
        self, marks: Sequence[Mark], text: str, about: Attributes | None
    ) -> Findings | None:
        """`None` where every label is unknown, which says nothing about the known ones."""
        if self._options.labels is not None:
            self._summary.labels.update(mark.label for mark in marks)
        if self._renamed:
            marks = [m._replace(label=self._renamed.get(fold(m.label), m.label)) for m in marks]
            self.unknown.update(mark.label for mark in marks if mark.label == DROPPED)
        placed = (self._entity(mark, text) for mark in located(marks, text, self._summary))
        found = [entity for entity in placed if entity]
        if marks and not found and all(mark.label in self.unknown for mark in marks):
            self._summary.add(Rule.NO_KNOWN_LABEL, marks[0].place)
            return None
        links = [link for mark in marks for link in mark.links]
        if about is None and not (links or any(e.parts or e.attributes or e.codes for e in found)):
            spans = {entity.span for entity in found}
            place = marks[0].place if marks else ""
            self._summary.add(Rule.REPEATED_SPAN, place, count=len(found) - len(spans))
            if len(flat := without_overlaps(spans)) == len(spans):
                return Findings(flat)
            found = [Entity(*span) for span in spans]
        return linked(found, links, about, detailed=about is not None)

    def _entity(self, mark: Mark, text: str) -> Entity | None:
        if (label := self._label(mark)) is None:
            return None
        pieces = joined_across_lines(mark.pieces, text) if mark.cut_at_lines else mark.pieces
        spans = (Span(start, end, label) for start, end in pieces)
        kept = [trimmed_with_count(s, text, mark.place, self._summary, mark.drawn) for s in spans]
        if not (parts := [(span.start, span.end) for span in kept if span]):
            return None
        entity = Entity(*parts[0], label, (), dict(mark.attributes), mark.codes, mark.id)
        return entity.at(parts) if len(parts) > 1 else entity

    def _label(self, mark: Mark) -> str | None:
        if not mark.label.strip():
            raise InputError(f"{mark.place}: a span has no label")
        if mark.label == DROPPED:
            self._summary.add(Rule.DROPPED_LABEL, mark.place)
            return None
        accepted = self._options.labels
        if accepted is not None and mark.label in accepted:
            self.any_known = True
            return accepted[mark.label]
        label = (
            self._spellings[mark.label] if accepted is None else self._known.get(fold(mark.label))
        )
        if label is None:
            self.unknown.add(mark.label)
            self._summary.add(Rule.UNKNOWN_LABEL, mark.place, mark.label)
            return None
        self.any_known = True
        if label != mark.label:
            self._summary.add(Rule.LABEL_CASE, mark.place, mark.label)
        return label


def trimmed_with_count(
    span: Span, text: str, place: str, summary: Summary, trim: bool = True
) -> Span | None:
    """The span, without white space at its edges if `trim`, or `None` if that is all it has."""
    if not (text[span.start].isspace() or text[span.end - 1].isspace()):
        return span
    inner = trimmed(span, text)
    if inner is None:
        summary.add(Rule.BLANK_SPAN, place)
        return None
    if trim:
        summary.add(Rule.TRIMMED, place)
        return inner
    return span


def joined_across_lines(pieces: Iterable[tuple[int, int]], text: str) -> Pieces:
    parts: list[tuple[int, int]] = []
    for start, end in sorted(pieces):
        gap = text[parts[-1][1] : start] if parts else ""
        if gap.isspace() and re.search(r"[\r\n]", gap):
            parts[-1] = (parts[-1][0], max(end, parts[-1][1]))
        else:
            parts.append((start, end))
    return tuple(parts)


def _free_key(key: str) -> str:
    """A kept key must not pass for one of ours when the corpus is written and read again."""
    return f"original {key}" if fold(key) in OWN_KEYS else key


def _some(labels: Iterable[str]) -> str:
    return ", ".join(map(repr, sorted(set(labels))[:8]))
