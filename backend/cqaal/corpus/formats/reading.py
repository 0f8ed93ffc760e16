"""Reading a corpus: recognising its format and handing it to that format's reader."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import (
    brat,
    ccks,
    conll,
    doccano,
    jsonl,
    label_studio,
    plain,
    predictions,
    sidecar,
    tables,
)
from cqaal.corpus.formats.checks import checked
from cqaal.corpus.formats.grids import is_workbook
from cqaal.corpus.formats.json_findings import are_entities
from cqaal.corpus.formats.json_values import read_values
from cqaal.corpus.formats.options import READ_FORMATS, ReadOptions
from cqaal.corpus.formats.records import Fields, Record
from cqaal.corpus.formats.sources import (
    ZIP_SIGNATURES,
    Source,
    as_folder,
    file_opener,
    folder_files,
    open_file,
    open_zip,
    printable,
    zipped_files,
)
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError

_DEFAULTS = ReadOptions()
_BY_SUFFIX = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".conll", ".bio", ".iob", ".bioes", ".bmes"], "conll"),
    **dict.fromkeys([".csv", ".tsv", ".tab", ".xlsx", ".xlsm"], "csv"),
}
_JSON_START = re.compile(r'[\s\ufeff]*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\]\s*\Z')
_PARTNERS = (".ann", ".txtoriginal.txt")
_ABOUT_THE_FOLDER = re.compile(r"(readme|licen[cs]e)(\.\w+)?", re.IGNORECASE)
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Office file; save it as .xlsx or .csv",
    b"%PDF-": "is a PDF; save its text as .txt",
    b"{\\rtf": "is rich text; save it as plain .txt",
    b"\x1f\x8b\x08": "is compressed with gzip; unpack it first",
    b"Rar!\x1a": "is a RAR archive; unpack it first",
    b"7z\xbc\xaf": "is a 7-Zip archive; unpack it first",
}


def read_corpus(
    path: Path | str, options: ReadOptions = _DEFAULTS, summary: Summary | None = None
) -> list[Document]:
    """All the notes of a file, folder or zip, or an `InputError` and none of them.

    Ids are unique, and spans are sorted and lie inside their note. `summary` is told what was
    repaired or left out.
    """
    return list(iter_corpus(path, options, summary))


def iter_corpus(
    path: Path | str, options: ReadOptions = _DEFAULTS, summary: Summary | None = None
) -> Iterator[Document]:
    """Like `read_corpus`, a note at a time. An error may come even after the last note."""
    _check(options)
    reader = _Reader(options, summary or Summary())
    name = printable(options.name or str(path))
    return checked(reader.path(Path(path), name), name, options, reader.summary)


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of any file, decoded by the same rules as a corpus."""
    _check(ReadOptions(encoding=encoding))
    with open_file(path, encoding=encoding) as source:
        return "".join(source.lines())


def _check(options: ReadOptions) -> None:
    if options.format not in (None, *READ_FORMATS):
        raise InputError(f"--format must be one of {', '.join(READ_FORMATS)}")
    try:
        io.TextIOWrapper(io.BytesIO(b"\n" * 4), options.encoding or "utf-8", "replace").read()
    except UnicodeError:
        pass  # known, but not for these bytes
    except (LookupError, ValueError):
        raise InputError(f"--encoding: {options.encoding!r} is not a known encoding") from None


class _Reader:
    def __init__(self, options: ReadOptions, summary: Summary) -> None:
        self.options, self.summary = options, summary

    def path(self, path: Path, name: str) -> Iterator[Record]:
        encoding = self.options.encoding
        if path.is_dir():
            yield from self._folder(folder_files(path, name, encoding))
            return
        if self.options.format in (None, "brat", "ccks") and (pair := _standoff_pair(path)):
            files = filter(Path.is_file, [*pair, path.with_name(sidecar.NAME)])
            openers = {file.name: file_opener(file) for file in files}
            yield from self._folder(as_folder(openers, str(path.parent), encoding))
            return
        with open_file(path, name, encoding) as source:
            if source.signature.startswith(ZIP_SIGNATURES) and not is_workbook(source):
                with open_zip(source) as archive:
                    if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
                        raise InputError(f"{name}: save this document as .xlsx, .csv or .txt")
                    yield from self._folder(zipped_files(archive, name, encoding))
            else:
                yield from self._file(source, alone=True)
                self._report_encodings([source])

    def _folder(self, files: Sequence[Source]) -> Iterator[Record]:
        files = [file for file in files if not _ABOUT_THE_FOLDER.fullmatch(file.path.name)]
        has_texts = any(file.suffix == ".txt" for file in files)
        sidecars = [file for file in files if has_texts and file.path.name == sidecar.NAME]
        if sidecars:
            files = [file for file in files if file.path.name != sidecar.NAME]
            return sidecar.applied(sidecars, files, self._files(files))
        return self._files(files)

    def _files(self, files: Sequence[Source]) -> Iterator[Record]:
        format = self.options.format
        if format in (None, "ccks") and any(map(ccks.is_text, files)):
            yield from ccks.read(files, self.options.labels or (), self.summary)
        elif format == "brat" or (not format and any(map(brat.is_own, files))):
            yield from brat.read(files, self.summary)
        else:
            # Beside .txt notes, a table or a JSON file describes them rather than adds to them.
            has_texts = format in (None, "text", "lines") and any(f.suffix == ".txt" for f in files)
            for file in files:
                if file.suffix == ".txt" or (file.suffix in _BY_SUFFIX and not has_texts):
                    yield from self._file(file, alone=False)
                else:
                    self.summary.add(Rule.OTHER_FILES, file.name)
        self._report_encodings(files)

    def _file(self, source: Source, alone: bool) -> Iterator[Record]:
        for signature, advice in _UNREADABLE.items():
            if source.signature.startswith(signature):
                raise InputError(f"{source.name}: {advice}")
        column = self.options.text_column
        match self.options.format or self._recognise(source, alone):
            case "csv" | "tsv" | "xlsx":
                return map(_as_row, self._objects(tables.read(source, column, self.summary), None))
            case "conll":
                return conll.read(source, self.summary)
            case "text":
                return plain.read_note(source, self.summary)
            case "lines":
                return plain.read_lines(source, self.summary)
            case "brat":
                raise InputError(f"{source.name}: brat needs a folder of .txt and .ann files")
            case _:
                return self._objects(_json_objects(source), column)

    def _recognise(self, source: Source, alone: bool) -> str:
        """The content decides. Where it fits nothing, the extension picks who says why."""
        if is_workbook(source):
            return "xlsx"
        head = source.head()
        if _JSON_START.match(head):
            return "jsonl"
        if conll.matches(head):
            return "conll"
        if alone and tables.matches(source, self.options.text_column):
            return "csv"
        if source.suffix == ".txt" or not head.strip():
            self.summary.add(Rule.ONE_NOTE, source.name, count=int(alone))
            return "text"
        if source.suffix in _BY_SUFFIX:
            return _BY_SUFFIX[source.suffix]
        if source.suffix == ".ann":
            raise InputError(f"{source.name}: there is no .txt of the same name")
        raise InputError(f"{source.name}: its format was not recognised; name it with --format")

    def _objects(self, objects: Iterable[Fields], column: str | None) -> Iterator[Record]:
        return predictions.recognised(self._records(objects, column))

    def _records(self, objects: Iterable[Fields], column: str | None) -> Iterator[Record]:
        """Each object's keys say which tool wrote it."""
        for is_flat, run in groupby(objects, key=self._is_flat_row):
            if is_flat:
                yield from label_studio.read_flat_rows(run, column, self.summary)
            else:
                yield from (self._object(fields, column) for fields in run)

    def _is_flat_row(self, fields: Fields) -> bool:
        return self.options.format != "jsonl" and label_studio.is_flat_row(fields)

    def _object(self, fields: Fields, column: str | None) -> Record:
        if not self._is_ours(fields):
            if label_studio.is_task(fields):
                return label_studio.read_task(fields, column, self.summary)
            if ccks.is_json_line(fields):
                return ccks.read_json_line(fields)
            if doccano.matches(fields):
                return doccano.read(fields, column, self.summary)
        record = jsonl.read(fields, column)
        if record.marks is None and (keys := jsonl.stray_span_keys(record.extra)):
            self.summary.add(Rule.STRAY_SPANS, record.place, *keys)
        return record

    def _is_ours(self, fields: Fields) -> bool:
        has_our_labels = fields.key("spans") or isinstance(fields.get("annotations"), dict)
        has_our_entities = fields.get("entities") and are_entities(fields.get("entities"))
        return self.options.format == "jsonl" or bool(has_our_labels or has_our_entities)

    def _report_encodings(self, files: Iterable[Source]) -> None:
        for file in files:
            if encoding := file.inferred_encoding:
                self.summary.add(Rule.ENCODING, file.name, encoding)


def _as_row(record: Record) -> Record:
    record.is_row = True
    return record


def _json_objects(source: Source) -> Iterator[Fields]:
    for place, value in read_values(source):
        fields = Fields(value, place)
        if "text" not in fields.rest and isinstance(tasks := fields.rest.get("tasks"), list):
            # A page saved from Label Studio's API.
            yield from (Fields(task, f"{place}, task {n}") for n, task in enumerate(tasks, 1))
        else:
            yield fields


def _standoff_pair(path: Path) -> list[Path]:
    """The note and the spans of a brat or CCKS pair, given either of them."""
    if path.suffix not in (".txt", ".ann") or not path.is_file():
        return []
    stem = path.stem.removesuffix(".txtoriginal")
    pairs = ([path.with_name(stem + end) for end in (".txt", other)] for other in _PARTNERS)
    return next((pair for pair in pairs if path in pair and all(map(Path.is_file, pair))), [])
