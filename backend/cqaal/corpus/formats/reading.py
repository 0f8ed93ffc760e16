"""Reading a corpus: finding its files, and handing each to its format's reader."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import predictions, sidecar
from cqaal.corpus.formats.checks import checked
from cqaal.corpus.formats.grids import is_workbook
from cqaal.corpus.formats.ids import UniqueIds
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.recognition import SUFFIXES, format_of_file, format_of_folder, shape_of
from cqaal.corpus.formats.records import Fields, Record
from cqaal.corpus.formats.registry import FORMATS, READ_FORMATS, Format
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
from cqaal.corpus.formats.summary import MOST_LISTED, Rule, Summary
from cqaal.corpus.formats.unreadable import refuse_annotations_beside, refuse_tools
from cqaal.errors import BadRecordsError, InputError

_DEFAULTS = ReadOptions()
_PARTNERS = (".ann", ".con", ".txtoriginal.txt")
_COMPANIONS = (".ast", ".rel")
_ABOUT_THE_FOLDER = re.compile(r"(readme|licen[cs]e)(\.\w+)?", re.IGNORECASE)


class Files(NamedTuple):
    sources: list[Source]
    is_folder: bool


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
    check_options(options)
    name, summary = printable(options.name or str(path)), summary or Summary()
    records = read_records(Path(path), name, options, summary)
    notes = checked(records, options, summary, UniqueIds(summary), name)
    return _all_or_refused(notes, name, options, summary)


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of any file, decoded by the same rules as a corpus."""
    check_options(ReadOptions(encoding=encoding))
    with open_file(path, encoding=encoding) as source:
        return "".join(source.lines())


def check_options(options: ReadOptions) -> None:
    if options.format not in (None, *READ_FORMATS):
        raise InputError(f"--format must be one of {', '.join(READ_FORMATS)}")
    try:
        io.TextIOWrapper(io.BytesIO(b"\n" * 4), options.encoding or "utf-8", "replace").read()
    except UnicodeError:
        pass  # known, but not for these bytes
    except (LookupError, ValueError):
        raise InputError(f"--encoding: {options.encoding!r} is not a known encoding") from None


@contextmanager
def open_corpus(path: Path, name: str, options: ReadOptions) -> Iterator[Files]:
    """The files of a folder or a zip, or one file with any that belong to it."""
    encoding = options.encoding
    with ExitStack() as stack:
        if path.is_dir():
            files = folder_files(path, name, encoding)
        elif beside := _belonging_together(path, options):
            files = as_folder({f.name: file_opener(f) for f in beside}, str(path.parent), encoding)
        else:
            source = stack.enter_context(open_file(path, name, encoding))
            source = source.unpacked(options.most_unpacked)
            if not source.signature.startswith(ZIP_SIGNATURES) or is_workbook(source):
                yield Files([source], is_folder=source.suffix == ".xmi")
                return
            archive = stack.enter_context(open_zip(source))
            if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
                raise InputError(f"{name}: save this document as .xlsx, .csv or .txt")
            files = zipped_files(archive, name, encoding)
        kept = (file for file in files if not _ABOUT_THE_FOLDER.fullmatch(file.path.name))
        unpacked = [f.unpacked(options.most_unpacked) if f.suffix == ".gz" else f for f in kept]
        yield Files(unpacked, is_folder=True)


def read_rows(
    rows: Iterable[Fields], format: Format, options: ReadOptions, summary: Summary
) -> Iterator[Record]:
    """Each object's keys say which tool wrote it."""
    if format.name in ("csv", "tsv", "xlsx"):  # whose reader has found the notes' column
        options = replace(options, text_column=None)
    runs = groupby(rows, key=lambda fields: shape_of(fields, options))
    records = (record for shape, run in runs for record in shape.read(run, options, summary))
    for record in predictions.recognised(records):
        record.is_row = format is not FORMATS["jsonl"]
        yield record


def _all_or_refused(
    notes: Iterable[Document], name: str, options: ReadOptions, summary: Summary
) -> Iterator[Document]:
    """Past a bad record it reads on, so that one refusal names them all."""
    good, known, is_whole = 0, summary.bad_count, True
    try:
        for note in notes:
            good += 1
            if options.skip_bad_records or summary.bad_count == known:
                yield note
            elif summary.bad_count > MOST_LISTED:
                break
    except InputError as error:
        if options.skip_bad_records or summary.bad_count == known:
            raise
        summary.reject(error)
        is_whole = False
    if (bad := summary.bad_count - known) and not (good and options.skip_bad_records):
        raise BadRecordsError(summary.bad_records[known:], bad, bool(good) and is_whole)
    if not good:
        raise InputError(f"{name}: holds no notes")


def read_records(path: Path, name: str, options: ReadOptions, summary: Summary) -> Iterator[Record]:
    with open_corpus(path, name, options) as (files, is_folder):
        if is_folder:
            yield from _folder(files, options, summary)
        else:
            yield from _file(files[0], options, summary, alone=True)
        for file in files:
            if encoding := file.inferred_encoding:
                summary.add(Rule.ENCODING, file.name, encoding)


def _folder(files: Sequence[Source], options: ReadOptions, summary: Summary) -> Iterator[Record]:
    has_texts = any(file.suffix == ".txt" for file in files)
    sidecars = [file for file in files if has_texts and file.path.name == sidecar.NAME]
    files = [file for file in files if file.path.name != sidecar.NAME] if sidecars else files
    format = format_of_folder(files, options)
    read = format.folder.read if format and format.folder else _separate_files
    records = read(files, options, summary)
    return sidecar.applied(sidecars, files, records) if sidecars else records


def _separate_files(
    files: Sequence[Source], options: ReadOptions, summary: Summary
) -> Iterator[Record]:
    """Beside .txt notes, a table or a JSON file describes them rather than adds to them."""
    texts = [file for file in files if file.suffix == ".txt"]
    marked = [] if options.format else _marked_copies(files, options)
    suffixes = {".txt"} if texts and options.format in (None, "text", "lines") else SUFFIXES
    chosen = {file.path: file for file in files if file.suffix in suffixes}
    for file in marked:
        chosen.pop(file.path.with_suffix(".txt"), None)
        chosen[file.path] = file
    if not options.format:
        refuse_annotations_beside(texts, (file for file in files if file.path not in chosen))
    for file in files:
        if file.path in chosen:
            with summary.one_record():
                yield from _file(file, options, summary, alone=False)
        else:
            summary.add(Rule.OTHER_FILES, file.name)


def _marked_copies(files: Sequence[Source], options: ReadOptions) -> list[Source]:
    """XML files that hold a note with its annotations, as i2b2 ships them beside its .txt."""
    readers = [each.file for each in FORMATS.values() if each.file and ".xml" in each.suffixes]
    xml = (file for file in files if file.suffix == ".xml")
    return [file for file in xml if any(reader.matches(file, options) for reader in readers)]


def _file(source: Source, options: ReadOptions, summary: Summary, alone: bool) -> Iterator[Record]:
    format = format_of_file(source, options, alone=alone)
    if not options.format and format.name in ("jsonl", "conll", "csv", "tsv"):
        refuse_tools(source)
    if format.name == "text" and alone and not options.format:
        summary.add(Rule.ONE_NOTE, source.name)
    if format.rows:
        yield from read_rows(format.rows.read(source, options, summary), format, options, summary)
    elif format.file:
        yield from format.file.read(source, options, summary)


def _belonging_together(path: Path, options: ReadOptions) -> list[Path]:
    """A note and the files of its annotations, given any of them."""
    if not path.is_file() or options.format not in (None, "brat", "ccks", "i2b2", "uima"):
        return []
    if path.suffix == ".xmi":
        return [path, *filter(Path.is_file, [path.with_name("TypeSystem.xml")])]
    stem = path.stem.removesuffix(".txtoriginal")
    for partner in _PARTNERS:
        pair = [path.with_name(stem + end) for end in (".txt", partner)]
        if path in pair and all(map(Path.is_file, pair)):
            others = [path.with_name(sidecar.NAME), *map(path.with_suffix, _COMPANIONS)]
            return [*pair, *filter(Path.is_file, others)]
    return []
