"""PubTator: a title, an abstract, and a tab-separated line for each coded mention."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from urllib.parse import quote, unquote

from cqaal.corpus.documents import Document
from cqaal.corpus.facts import Kind
from cqaal.corpus.formats import json_values, status
from cqaal.corpus.formats.export import (
    count_lost_details,
    count_lost_fields,
    on_one_line,
    with_one_labelling,
    with_spaces_for,
)
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Mark, Record, as_mark
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError

_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.DOTALL)
_MENTION = re.compile(r"[^\t]+\t\d+\t\d+\t")
_MESH = re.compile(r"[CD]\d{6}(\d{3})?")
_NO_CODE = ("", "-", "-1")
_OURS = "cqaal"  # a line of four columns, which other tools take for a relation
_LINE_BREAKING = re.compile(r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")

_Line = tuple[str, str]  # its place and its text


def matches(source: Source, options: ReadOptions) -> bool:
    return re.match(r"\s*([^|\t\r\n]+)\|t\|[^\r\n]*\s+\1(\|a\||\t)", source.head) is not None


def read(source: Source, options: ReadOptions, summary: Summary) -> Iterator[Record]:
    is_annotated = any(map(_MENTION.match, source.lines()))
    lines = ((source.at(n), line.rstrip("\r\n")) for n, line in enumerate(source.lines(), 1))
    filled = (each for each in lines if each[1].strip())
    for name, own in groupby(filled, key=lambda each: re.split(r"[|\t]", each[1], maxsplit=1)[0]):
        for article in _articles(own):
            with summary.one_record():
                yield _record(unquote(name.strip()), article, is_annotated, summary)


def write(notes: Iterable[Document], summary: Summary) -> Iterator[str]:
    for note, findings in (with_one_labelling(note, summary) for note in notes):
        count_lost_fields(note, summary, holds=["group"])
        name, text = quote(note.id), with_spaces_for(_LINE_BREAKING, note, summary)
        gap = re.search(r"(?<=[.!?。]) (?=.)", text)
        title, abstract = (text[: gap.start()], text[gap.end() :]) if gap else (text, "")
        yield f"{name}|t|{title}\n{name}|a|{abstract}\n"
        for entity in findings.entities if findings else ():
            label, codes = on_one_line(entity.label), on_one_line("|".join(entity.codes))
            for start, end in entity.pieces:
                yield f"{name}\t{start}\t{end}\t{text[start:end]}\t{label}\t{codes or '-'}\n"
        if findings:
            count_lost_details(note, findings, summary, holds=Kind.CODE)
        if status.of(note) or note.group or not (findings and findings.entities):
            yield f"{name}\t{_OURS}\tstatus\t{dump(status.statement(note, bool(findings)))}\n"
        yield "\n"


def _articles(lines: Iterable[_Line]) -> Iterator[list[_Line]]:
    """The same id may come twice in a row."""
    article: list[_Line] = []
    for line in lines:
        if article and (part := _TEXT.match(line[1])) and part[2] == "t":
            yield article
            article = []
        article.append(line)
    yield article


def _record(name: str, lines: Sequence[_Line], is_annotated: bool, summary: Summary) -> Record:
    parts, marks, stated = dict[str, str](), list[Mark](), None
    for place, line in lines:
        cells = line.split("\t")
        if part := _TEXT.match(line):
            parts[part[2]] = part[3].rstrip("\t")  # a spreadsheet pads every row
        elif _MENTION.match(line) and len(cells) > 4:
            mark = as_mark(place, cells[1], cells[2], cells[4].strip(), cells[3])
            marks.append(mark._replace(codes=codes_in("".join(cells[5:6]))))
        elif len(cells) > 3 and cells[1] == _OURS:
            stated = json_values.load(cells[3], place)
        elif len(cells) > 3 and not cells[1].strip().isdigit():
            summary.add(Rule.NOT_A_SPAN, place)  # between two concepts, wherever they stand
        else:
            raise InputError(f"{place}: not a PubTator line of text, a mention or a relation")
    if "t" not in parts:
        raise InputError(f"{lines[0][0]}: there is no title line, ID|t|, for this id")
    text = _joined(parts["t"], parts.get("a", ""), marks)
    record = Record(lines[0][0], text, name, marks, may_be_unopened=not is_annotated)
    if stated is not None:
        status.read_statement(stated, record)
    return record


def _joined(title: str, abstract: str, marks: Sequence[Mark]) -> str:
    """Only the offsets can tell whether the spaces after a title are part of it."""
    if not abstract:
        return title
    written, trimmed = f"{title} {abstract}", f"{title.rstrip()} {abstract}"

    def fitting(text: str) -> int:
        return sum(text[slice(*mark.pieces[0])] == mark.mention for mark in marks)

    return max(written, trimmed, key=fitting)


def codes_in(cell: str) -> tuple[str, ...]:
    """The older corpora give MeSH's codes without its name."""
    codes = (code.strip() for code in re.split(r"[|+;]", cell))
    named = (f"MESH:{c}" if _MESH.fullmatch(c) else c for c in codes if c not in _NO_CODE)
    return tuple(dict.fromkeys(named))
