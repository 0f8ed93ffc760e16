"""Plain text: a note a file, or a note a line, and a note beside a file of its spans."""

from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from cqaal.corpus.formats import limits
from cqaal.corpus.formats.offsets import is_in_place
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Mark, Record
from cqaal.corpus.formats.sources import BOM, Source
from cqaal.corpus.formats.summary import Rule, Summary


def is_text(source: Source, options: ReadOptions) -> bool:
    return source.suffix == ".txt" or not source.head.strip()


def read_note(source: Source, options: ReadOptions, summary: Summary) -> Iterator[Record]:
    text = source.read(limits.NOTE_CHARACTERS)
    if text.strip():
        yield Record(source.name, text, id=id_of(source))
    else:
        summary.add(Rule.NO_TEXT, source.name)


def read_lines(source: Source, options: ReadOptions, summary: Summary) -> Iterator[Record]:
    for number, line in enumerate(source.lines(lenient=True), 1):
        with summary.one_record():
            source.check_decoded(line, source.at(number))
            if line.strip():
                yield Record(source.at(number), line.rstrip("\r\n"))


def id_of(source: Source) -> str:
    return unquote(str(source.path).removesuffix(source.path.suffix))


def marked_text(source: Source, marks: Sequence[Mark] | None) -> str:
    """The note that these marks refer to. A byte-order mark is part of it if they count it."""
    text = source.read(limits.NOTE_CHARACTERS)
    if marks and source.has_bom:
        with_mark = BOM + text
        if all(is_in_place(mark, with_mark) for mark in marks):
            return with_mark
    return text


def as_marked_file(text: str, has_spans: bool) -> str:
    """What `marked_text` reads back as this text."""
    return BOM + text if text.startswith(BOM) and not has_spans else text
