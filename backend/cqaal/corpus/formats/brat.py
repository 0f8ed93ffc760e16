"""brat's standoff format: NAME.txt holds a note and NAME.ann its spans."""

import re
from collections.abc import Iterable, Iterator, Sequence

from cqaal.corpus.documents import Document, Span
from cqaal.corpus.formats import plain
from cqaal.corpus.formats.checks import trimmed_with_count
from cqaal.corpus.formats.export import (
    FileNames,
    label_as_word,
    on_one_line,
    place_of,
    with_one_labelling,
)
from cqaal.corpus.formats.records import Mark, Record, as_name
from cqaal.corpus.formats.sidecar import Sidecar
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError

_CONFIGURATION = "annotation.conf"
_ENTITY = re.compile(
    r"T\S*[ \t]+(?P<label>\S+)[ \t]+(?P<pieces>\d{1,12} \d{1,12}(?:; ?\d{1,12} \d{1,12})*)"
    r"(?:[ \t](?P<mention>.*))?",
    re.DOTALL,
)
_OTHER_MARK = re.compile(r"([REAMN]\d+|#\d*|\*)[ \t]")


def is_own(file: Source) -> bool:
    return file.suffix == ".ann" or file.path.name == _CONFIGURATION


def read(files: Sequence[Source], summary: Summary) -> Iterator[Record]:
    answers = {plain.id_of(file): file for file in files if file.suffix == ".ann"}
    texts = [file for file in files if file.suffix == ".txt"]
    if orphans := answers.keys() - set(map(plain.id_of, texts)):
        raise InputError(f"{answers[min(orphans)].name}: there is no .txt of the same name")
    for file in files:
        if file.suffix not in (".txt", ".ann", ".conf"):
            summary.add(Rule.OTHER_FILES, file.name)
    for file in texts:
        answer = answers.get(plain.id_of(file))
        marks = None if answer is None else list(_marks(answer.beside(file), summary))
        text = plain.marked_text(file, marks)
        yield Record(file.name, text, plain.id_of(file), marks, may_be_unopened=True)


def write(notes: Iterable[Document], summary: Summary) -> Iterator[tuple[str, str]]:
    names, labels, sidecar = FileNames(summary), set[str](), Sidecar(summary)
    for note, spans in (with_one_labelling(note, summary) for note in notes):
        name = names.unique(note)
        lines: list[str] = []
        for span in spans or ():
            if pieces := _pieces(span, note, summary):
                labels.add(label := label_as_word(span.label, note, summary))
                offsets = ";".join(f"{start} {end}" for start, end in pieces)
                mention = on_one_line(" ".join(note.text[start:end] for start, end in pieces))
                lines.append(f"T{len(lines) + 1}\t{label} {offsets}\t{mention}\n")
        yield f"{name}.txt", plain.as_marked_file(note.text, bool(lines))
        if spans is not None:
            yield f"{name}.ann", "".join(lines)
        sidecar.add(f"{name}.txt", note, is_empty=spans is not None and not lines)
    yield from sidecar.files()
    sections = ["[entities]", *sorted(labels), "[relations]", "[events]", "[attributes]"]
    yield _CONFIGURATION, "\n".join(sections) + "\n"


def _marks(source: Source, summary: Summary) -> Iterator[Mark]:
    for number, line in enumerate(source.lines(), 1):
        place = source.at(number)
        if entity := _ENTITY.fullmatch(line.strip()):
            offsets = [int(offset) for offset in re.findall(r"\d+", entity["pieces"])]
            pieces = tuple(zip(offsets[::2], offsets[1::2], strict=True))
            yield Mark(place, pieces, as_name(entity["label"], place, "a label"), entity["mention"])
        elif _OTHER_MARK.match(line):
            summary.add(Rule.NOT_A_SPAN, place)
        elif line.strip():
            raise InputError(f"{place}: not a brat line such as 'T1<tab>LABEL START END<tab>TEXT'")


def _pieces(span: Span, note: Document, summary: Summary) -> list[tuple[int, int]]:
    """The span's part of each line, since no piece may hold a line end."""
    at_line_end = bool({note.text[span.start], note.text[span.end - 1]} & {"\r", "\n"})
    kept = trimmed_with_count(span, note.text, place_of(note), summary, trim=at_line_end)
    if kept is None:
        return []
    return [line.span() for line in re.compile(r"[^\r\n]+").finditer(note.text, *kept[:2])]
