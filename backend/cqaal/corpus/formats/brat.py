"""brat's standoff format: NAME.txt holds a note and NAME.ann its annotation."""

from collections.abc import Iterable, Iterator, Sequence

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import plain
from cqaal.corpus.formats.brat_lines import AnnotationWriter, read_marks
from cqaal.corpus.formats.export import FileNames, with_one_labelling
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Record
from cqaal.corpus.formats.sidecar import Sidecar
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError

_CONFIGURATION = "annotation.conf"


def matches(files: Sequence[Source], options: ReadOptions) -> bool:
    is_named = options.format == "brat"
    return is_named or any(f.suffix == ".ann" or f.path.name == _CONFIGURATION for f in files)


def read(files: Sequence[Source], options: ReadOptions, summary: Summary) -> Iterator[Record]:
    answers = {plain.id_of(file): file for file in files if file.suffix == ".ann"}
    texts = [file for file in files if file.suffix == ".txt"]
    for orphan in sorted(answers.keys() - set(map(plain.id_of, texts))):
        summary.reject(InputError(f"{answers[orphan].name}: there is no .txt of the same name"))
    for file in files:
        if file.suffix not in (".txt", ".ann", ".conf"):
            summary.add(Rule.OTHER_FILES, file.name)
    for file in texts:
        with summary.one_record():
            answer = answers.get(plain.id_of(file))
            marks = None if answer is None else read_marks(answer.beside(file), summary)
            text = plain.marked_text(file, marks)
            yield Record(file.name, text, plain.id_of(file), marks, may_be_unopened=True)


def write(notes: Iterable[Document], summary: Summary) -> Iterator[tuple[str, str]]:
    names, writer, sidecar = FileNames(summary), AnnotationWriter(summary), Sidecar(summary)
    for note, findings in (with_one_labelling(note, summary) for note in notes):
        name = names.unique(note)
        lines = writer.lines(note, findings) if findings else ""
        yield f"{name}.txt", plain.as_marked_file(note.text, bool(lines))
        if findings is not None:
            yield f"{name}.ann", lines
        sidecar.add(
            f"{name}.txt", note, is_empty=findings is not None and not lines, about=findings
        )
    yield from sidecar.files()
    yield _CONFIGURATION, writer.configuration()
    if tools := writer.tools():
        yield "tools.conf", tools
