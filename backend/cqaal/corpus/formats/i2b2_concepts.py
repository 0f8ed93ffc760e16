"""i2b2's 2010 files: NAME.txt, with concepts in .con, assertions in .ast and relations in .rel.

A place is a line, from 1, and a word of it, from 0. The files may be in folders of their own.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from cqaal.corpus.formats import limits, plain
from cqaal.corpus.formats.links import Link
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Mark, Record, as_mark
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError

_KINDS = (".con", ".ast", ".rel")
_CONCEPT = r'c="(.*?)" (\d{1,9}):(\d{1,9}) (\d{1,9}):(\d{1,9})'
_TYPED = re.compile(rf'{_CONCEPT}\|\|t="([^"]*)"(?:\|\|a="([^"]*)")?')
_RELATED = re.compile(rf'{_CONCEPT}\|\|r="([^"]*)"\|\|{_CONCEPT}')

_Words = Sequence[Sequence[tuple[int, int]]]  # each line's


def matches(files: Sequence[Source], options: ReadOptions) -> bool:
    return any(file.suffix in (".con", ".ast") for file in files)


def read(files: Sequence[Source], options: ReadOptions, summary: Summary) -> Iterator[Record]:
    texts = [file for file in files if file.suffix == ".txt"]
    by_name, answers = defaultdict[str, list[Source]](list), defaultdict[str, list[Source]](list)
    for file in texts:
        by_name[file.path.stem].append(file)
    for file in files:
        if file.suffix not in _KINDS:
            summary.add(Rule.OTHER_FILES, file.name, count=int(file.suffix != ".txt"))
        elif notes := by_name[file.path.name.partition(".")[0]] or by_name[file.path.stem]:
            nearest = max(notes, key=lambda note: len({*note.path.parents} & {*file.path.parents}))
            answers[nearest.name].append(file)
        else:
            summary.reject(InputError(f"{file.name}: there is no .txt of the same name"))
    for file in texts:
        with summary.one_record():
            text, own = file.read(limits.NOTE_CHARACTERS), answers[file.name]
            marks = _marks([each.beside(file) for each in own], text) if own else None
            is_unique = len(by_name[file.path.stem]) == 1
            name = file.path.stem if is_unique else plain.id_of(file)
            yield Record(file.name, text, name, marks, may_be_unopened=True)


def _marks(files: Sequence[Source], text: str) -> list[Mark]:
    lines = re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text)
    words = [[w.span() for w in re.compile(r"\S+").finditer(text, *line.span(1))] for line in lines]
    marks, links = dict[tuple[str, str], Mark](), defaultdict[str, list[Link]](list)
    for file in sorted(files, key=lambda file: _KINDS.index(file.suffix)):
        for number, line in enumerate(map(str.strip, file.lines()), 1):
            place = file.at(number)
            if typed := _TYPED.fullmatch(line):
                start, end = _range(typed.groups()[:5], words, text, place)
                mark = as_mark(place, start, end, typed[6])._replace(id=str((start, end)))
                attributes = {"assertion": typed[7]} if typed[7] else {}
                marks[mark.id, mark.label] = mark._replace(attributes=attributes)
            elif related := _RELATED.fullmatch(line):
                ends = related.groups()[:5], related.groups()[6:]
                source, target = (str(_range(end, words, text, place)) for end in ends)
                links[source].append(Link(source, target, related[6]))
            elif line:
                raise InputError(
                    f"{place}: not an i2b2 line of a concept, an assertion or a relation"
                )
    return [mark._replace(links=tuple(links.pop(mark.id, ()))) for mark in marks.values()]


def _range(concept: Sequence[str], words: _Words, text: str, place: str) -> tuple[int, int]:
    first_line, first, last_line, last = map(int, concept[1:])
    try:
        start, end = words[first_line - 1][first][0], words[last_line - 1][last][1]
    except IndexError:
        raise InputError(f"{place}: its note has no such line or word") from None
    if "".join(text[start:end].split()).casefold() != "".join(concept[0].split()).casefold():
        raise InputError(
            f"{place}: the span {start}-{end} does not cover the text stored with it; "
            "was the note edited?"
        )
    return start, end
