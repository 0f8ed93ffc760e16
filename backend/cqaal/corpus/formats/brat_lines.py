"""The lines of a brat .ann file: entities, attributes, normalisations, relations and notes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from cqaal.corpus.documents import Document
from cqaal.corpus.entities import Entity, Findings, Mention, Pieces, Value
from cqaal.corpus.formats import json_values
from cqaal.corpus.formats.checks import joined_across_lines, trimmed_with_count
from cqaal.corpus.formats.export import label_as_word, on_one_line, place_of
from cqaal.corpus.formats.json_findings import as_attributes, as_parts
from cqaal.corpus.formats.links import Link
from cqaal.corpus.formats.records import Mark, as_name
from cqaal.corpus.formats.regions import COMMENT
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.corpus.spans import Span
from cqaal.errors import InputError

_ENTITY = re.compile(
    r"(?P<id>T\S*)[ \t]+(?P<label>\S+)[ \t]+"
    r"(?P<pieces>\d{1,12} \d{1,12}(?:; ?\d{1,12} \d{1,12})*)(?:[ \t](?P<mention>.*))?",
    re.DOTALL,
)
_OTHER_MARK = re.compile(r"([REAMN]\d+|#\d*|\*)[ \t]")
_WORD = re.compile(r"[^\s|]+")
_NO_SYSTEM = "code:"  # a normalisation must name a database
_OUR_NOTE = "cqaal "  # begins a note whose JSON holds what no other line can
_CODES = "codes"
_EXACT = "written and exact parts"  # where they differ, which is only at a line end
_LINE = re.compile(r"[^\r\n]+")


def read_marks(source: Source, summary: Summary) -> list[Mark]:
    marks: list[Mark] = []
    others: list[tuple[str, str]] = []
    for number, line in enumerate(source.lines(), 1):
        place = source.at(number)
        if entity := _ENTITY.fullmatch(line.strip()):
            offsets = [int(offset) for offset in re.findall(r"\d+", entity["pieces"])]
            pieces = tuple(zip(offsets[::2], offsets[1::2], strict=True))
            label = as_name(entity["label"], place, "a label")
            marks.append(
                Mark(place, pieces, label, entity["mention"], id=entity["id"], cut_at_lines=True)
            )
        elif _OTHER_MARK.match(line):
            others.append((place, line.strip()))
        elif line.strip():
            raise InputError(f"{place}: not a brat line such as 'T1<tab>LABEL START END<tab>TEXT'")
    details = _Details({mark.id for mark in marks})
    for place, line in others:
        summary.add(Rule.NOT_A_SPAN, place, count=int(not details.take(line, place)))
    return [details.added_to(mark) for mark in marks]


class _Details:
    def __init__(self, ids: set[str]) -> None:
        self._ids = ids
        self._exact: dict[str, tuple[Pieces, Pieces]] = {}
        self._attributes: defaultdict[str, dict[str, Value]] = defaultdict(dict)
        self._codes: defaultdict[str, list[str]] = defaultdict(list)
        self._links: defaultdict[str, list[Link]] = defaultdict(list)

    def take(self, line: str, place: str) -> bool:
        """Returns whether the line was about entities, and not about an event or a relation."""
        _, kind, *words = [*line.split(), ""]
        kind, words = as_name(kind, place, "a type"), words[:-1]
        if line[0] in "R*":
            ends = [word.rpartition(":")[2] for word in words]
            if len(ends) < 2 or not self._ids.issuperset(ends):
                return False
            for source, target in pairwise(ends):
                self._links[source].append(Link(source, target, kind))
        elif line[0] == "E" or not words or words[0] not in self._ids:
            return False
        elif line[0] in "AM":
            self._attributes[words[0]][kind] = " ".join(words[1:]) or True
        elif line[0] == "N" and len(words) > 1:
            self._codes[words[0]].append(
                as_name(words[1].removeprefix(_NO_SYSTEM), place, "a code")
            )
        elif line[0] == "#" and len(words) > 1:
            self._take_note(words[0], line.split(None, 3)[3], place)
        return True

    def added_to(self, mark: Mark) -> Mark:
        written, exact = self._exact.get(mark.id, ((), ()))
        if written == mark.pieces:  # or else somebody has moved it since
            mark = mark._replace(pieces=exact, cut_at_lines=False)
        return mark._replace(
            attributes=self._attributes[mark.id],
            codes=tuple(dict.fromkeys(self._codes[mark.id])),
            links=tuple(self._links[mark.id]),
        )

    def _take_note(self, entity: str, note: str, place: str) -> None:
        if not note.startswith(_OUR_NOTE + "{"):
            self._attributes[entity][COMMENT] = note
            return
        more = json_values.load(note.removeprefix(_OUR_NOTE), place)
        match more.pop(_EXACT, None):
            case [written, exact]:
                self._exact[entity] = as_parts(written, place), as_parts(exact, place)
        codes = more.pop(_CODES) if isinstance(more.get(_CODES), list) else ()
        self._codes[entity] += (as_name(code, place, "a code") for code in codes)
        self._attributes[entity] |= as_attributes(more, place)


class AnnotationWriter:
    """Remembers the types that it has written, since brat wants each declared."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._labels: set[str] = set()
        self._relations: set[str] = set()
        self._values: defaultdict[str, set[str]] = defaultdict(set)
        self._systems: set[str] = set()
        self._overlaps = False

    def lines(self, note: Document, findings: Findings) -> str:
        lines, ids = list[tuple[str, str]](), dict[Mention, str]()
        placed = [(e, pieces) for e in findings.entities if (pieces := self._pieces(e, note))]
        for number, (entity, pieces) in enumerate(placed, 1):
            ids.setdefault(entity.mention, f"T{number}")
            self._labels.add(label := label_as_word(entity.label, note, self._summary))
            offsets = ";".join(f"{start} {end}" for start, end in pieces)
            words = on_one_line(" ".join(note.text[start:end] for start, end in pieces))
            lines.append(("T", f"{label} {offsets}\t{words}"))
            is_changed = (
                findings.detailed and joined_across_lines(pieces, note.text) != entity.pieces
            )
            exact = {_EXACT: [pieces, entity.pieces]} if is_changed else {}
            lines += self._details(entity, f"T{number}", words, exact)
        for source, target, label in findings.relations:
            if source in ids and target in ids:
                self._relations.add(kind := label_as_word(label, note, self._summary))
                lines.append(("R", f"{kind} Arg1:{ids[source]} Arg2:{ids[target]}"))
        self._overlaps |= len(findings.entities) > len(findings.spans)
        written, numbers = [], Counter[str]()
        for letter, rest in lines:
            numbers[letter] += 1
            written.append(f"{letter}{numbers[letter]}\t{rest}\n")
        return "".join(written)

    def configuration(self) -> str:
        any_two = "Arg1:<ENTITY>, Arg2:<ENTITY>"
        relations = [f"{kind}\t{any_two}" for kind in sorted(self._relations)]
        relations += [f"<OVERLAP>\t{any_two}, <OVL-TYPE>:<ANY>"] * self._overlaps
        attributes = [
            f"{name}\tArg:<ENTITY>" + f", Value:{'|'.join(sorted(values))}" * bool(values)
            for name, values in sorted(self._values.items())
        ]
        entities = ["[entities]", *sorted(self._labels)]
        lines = [*entities, "[relations]", *relations, "[events]", "[attributes]", *attributes]
        return "\n".join(lines) + "\n"

    def tools(self) -> str:
        lines = [f"{name}\t<URL>:#, <URLBASE>:#%s\n" for name in sorted(self._systems)]
        return "".join(["[normalization]\n", *lines]) if lines else ""

    def _details(
        self, entity: Entity, name: str, words: str, more: dict[str, Any]
    ) -> Iterator[tuple[str, str]]:
        for key, value in entity.attributes.items():
            if key == COMMENT or not _WORD.fullmatch(key):
                more[key] = value
            elif value is True:
                self._values.setdefault(key, set())
                yield "A", f"{key} {name}"
            elif isinstance(value, str) and _WORD.fullmatch(value):
                self._values[key].add(value)
                yield "A", f"{key} {name} {value}"
            else:
                more[key] = value
        if all(_WORD.fullmatch(code) and not code.startswith(_NO_SYSTEM) for code in entity.codes):
            for code in (code if ":" in code else _NO_SYSTEM + code for code in entity.codes):
                self._systems.add(code.partition(":")[0])
                yield "N", f"Reference {name} {code}\t{words}"
        else:
            more[_CODES] = entity.codes
        if more:
            remark = more.get(COMMENT) if len(more) == 1 else None
            is_plain = isinstance(remark, str) and remark == " ".join(remark.split())
            note = remark if is_plain else _OUR_NOTE + json_values.dump(more)
            yield "#", f"AnnotatorNotes {name}\t{note}"

    def _pieces(self, entity: Entity, note: Document) -> list[tuple[int, int]]:
        """Its part of each line, since no piece may hold a line end."""
        pieces = []
        for start, end in entity.pieces:
            at_line_end = bool({note.text[start], note.text[end - 1]} & {"\r", "\n"})
            span, place = Span(start, end, entity.label), place_of(note)
            if kept := trimmed_with_count(span, note.text, place, self._summary, trim=at_line_end):
                pieces += [line.span() for line in _LINE.finditer(note.text, *kept[:2])]
        return pieces
