"""The CCKS shared tasks: the folders of 2017, and the JSON lines of later years.

In the folders, NAME-N.txtoriginal.txt is a note of patient N, and each line of NAME-N.txt has a
mention, its start, its last character's offset and its type.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from urllib.parse import unquote

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import jsonl, plain
from cqaal.corpus.formats.export import (
    FileNames,
    as_spans,
    label_as_word,
    on_one_line,
    with_one_labelling,
)
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Fields, Mark, Record, as_mark, as_offset
from cqaal.corpus.formats.sidecar import Sidecar
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError

_TEXT_ENDING = ".txtoriginal.txt"
_PATIENT = re.compile(r"-([0-9]{1,9})\Z")
_TYPES = {
    "body": "身体部位",
    "exam": "检查和检验",
    "symptom": "症状和体征",
    "treatment": "治疗",
    "disease": "疾病和诊断",
}
_SECTIONS = {
    "general": "一般项目",
    "history": "病史特点",
    "course": "诊疗经过",
    "discharge": "出院情况",
}


def is_json_line(fields: Fields) -> bool:
    return fields.key("originalText") is not None and fields.key("text") is None


def read_json_line(fields: Fields, options: ReadOptions, summary: Summary) -> Record:
    return jsonl.read(fields, "originalText", spans_key="entities")


def is_text(file: Source) -> bool:
    return file.path.name.lower().endswith(_TEXT_ENDING)


def matches(files: Sequence[Source], options: ReadOptions) -> bool:
    return any(map(is_text, files))


def read(files: Sequence[Source], options: ReadOptions, summary: Summary) -> Iterator[Record]:
    """The five types get their English names, unless the Chinese ones are accepted."""
    accepted = options.labels or ()
    english = {chinese: name for name, chinese in _TYPES.items() if chinese not in accepted}
    sections = {chinese: name for name, chinese in _SECTIONS.items()}
    others = {plain.id_of(file): file for file in files if file.suffix == ".txt"}
    for file in filter(is_text, files):
        stem = str(file.path)[: -len(_TEXT_ENDING)]
        answer = others.pop(unquote(stem), None)
        name, patient = unquote(stem.rpartition("/")[2]), _PATIENT.search(stem)
        section = sections.get(re.sub(r"[^\u4e00-\u9fff]", "", file.path.parent.name))
        with summary.one_record():
            marks = None if answer is None else list(_marks(answer.beside(file), english))
            yield Record(
                file.name,
                plain.marked_text(file, marks),
                name,
                marks,
                group=_group(int(patient[1])) if patient else None,
                extra={"section": section} if section else {},
            )
    for file in others.values():
        if _PATIENT.search(file.path.stem) and not is_text(file):
            summary.reject(InputError(f"{file.name}: there is no {_TEXT_ENDING} of the same name"))
    left = [file for file in files if file.suffix != ".txt"] + list(others.values())
    for file in left:
        summary.add(Rule.OTHER_FILES, file.name, count=int(not is_text(file)))


def write(notes: Iterable[Document], summary: Summary) -> Iterator[tuple[str, str]]:
    names, patients, sidecar = FileNames(summary), _Patients(), Sidecar(summary)
    for note, findings in (with_one_labelling(note, summary) for note in notes):
        spans = as_spans(note, findings, summary) if findings else None
        number = patients.number(note)
        folder = _SECTIONS.get(str(note.extra.get("section")))
        holds = ["section"] * bool(folder) + ["group"] * (note.group == _group(int(number)))
        name = f"{folder or 'notes'}/{names.unique(note, ending=f'-{number}')}"
        yield name + _TEXT_ENDING, plain.as_marked_file(note.text, bool(spans))
        if spans is not None:
            lines = (
                f"{on_one_line(note.text[start:end])}\t{start}\t{end - 1}\t"
                f"{_TYPES.get(label) or label_as_word(label, note, summary)}\r\n"
                for start, end, label in spans
            )
            yield f"{name}.txt", plain.as_marked_file("".join(lines), has_spans=False)
        sidecar.add(name + _TEXT_ENDING, note, holds=holds)
    yield from sidecar.files()


class _Patients:
    """Numbers the groups, keeping the number at the end of a note's id wherever it can."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._taken: set[int] = set()
        self._unused = (number for number in count(1) if number not in self._taken)

    def number(self, note: Document) -> str:
        own = _PATIENT.search(note.id)
        number = self._numbers.get(note.group) if note.group else None
        if number is None:
            number = int(own[1]) if own and int(own[1]) not in self._taken else next(self._unused)
            self._taken.add(number)
        if note.group:
            self._numbers[note.group] = number
        return own[1] if own and int(own[1]) == number else str(number)


def _group(patient: int) -> str:
    return f"p{patient:03}"


def _marks(source: Source, english: dict[str, str]) -> Iterator[Mark]:
    for number, line in enumerate(source.lines(), 1):
        if not line.strip():
            continue
        place = source.at(number)
        cells = line.rstrip().rsplit("\t" if line.count("\t") >= 3 else None, 3)
        if len(cells) != 4:
            raise InputError(f"{place}: expected a mention, its start, its end and its type")
        if cells[1].startswith('"'):  # saved again by a spreadsheet that quotes every cell
            cells = [cell.removeprefix('"').removesuffix('"').replace('""', '"') for cell in cells]
        mention, start, last, kind = cells
        label = english.get(kind.strip(), kind.strip())
        yield as_mark(place, start, as_offset(last, place) + 1, label, mention)
