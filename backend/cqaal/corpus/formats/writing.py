"""Writing a corpus. A file or folder appears whole, or not at all."""

import gzip
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import jsonl, label_studio, parquet
from cqaal.corpus.formats.checks import checked
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.ranges import without_ranges
from cqaal.corpus.formats.records import Fields
from cqaal.corpus.formats.registry import FORMATS, WRITE_FORMATS
from cqaal.corpus.formats.summary import Summary
from cqaal.corpus.schema import Schema
from cqaal.errors import InputError

HOLD_EVERYTHING = ("jsonl", "parquet")


def check_format(format: str) -> None:
    if format in ("csv", "tsv", "xlsx"):
        raise InputError(
            f"{format} cannot hold a corpus; for a table of findings, use `cqaal extract`"
        )
    if format not in WRITE_FORMATS:
        raise InputError(f"the format to write must be one of {', '.join(WRITE_FORMATS)}")


def download_suffix(format: str) -> str:
    """The extension for what `write_corpus` writes to a stream."""
    return FORMATS[format].suffixes[0] if format in FORMATS and FORMATS[format].write else ".zip"


def write_corpus(
    documents: Iterable[Document],
    format: str,
    destination: Path | IO[bytes],
    schema: Schema | None = None,
    *,
    as_annotations: bool = False,
) -> Summary:
    """Write the notes in UTF-8, and say what the format could not hold.

    brat and CCKS are folders, which must be new or empty. To a stream, or to a path that ends in
    .zip, they are written as a zip. `schema` names the controls in Label Studio's tasks.
    With `as_annotations`, those hold people's work as annotations, and not as pre-annotations.
    """
    check_format(format)
    summary, chosen = Summary(), FORMATS[format]
    documents = documents if format in HOLD_EVERYTHING else without_ranges(documents, summary)
    tasks = partial(label_studio.write, schema=schema, as_annotations=as_annotations)
    write = tasks if format == "label-studio" else chosen.write
    if write:
        write_parts(write(documents, summary), destination)
        return summary
    files = chosen.write_folder(documents, summary) if chosen.write_folder else ()
    if isinstance(destination, Path) and destination.suffix.lower() != ".zip":
        _write_folder(files, destination)
    else:
        with whole_file(destination) as stream, zipfile.ZipFile(stream, "w") as archive:
            for name, text in files:
                archive.writestr(_member(f"{format}/{name}"), text)
    return summary


def write_objects(
    objects: Iterable[dict[str, Any]], format: str, destination: Path | IO[bytes]
) -> Summary:
    """Like `write_corpus`, for notes that are already in the form of our JSON Lines."""
    if format not in HOLD_EVERYTHING:
        summary = Summary()
        records = (jsonl.read(Fields(json.loads(dump(each)), "a note"), None) for each in objects)
        notes = checked(records, ReadOptions(), summary, lambda identity: identity.wanted)
        return write_corpus(notes, format, destination)
    lines = (dump(each) + "\n" for each in objects)
    write_parts(lines if format == "jsonl" else parquet.write_objects(objects), destination)
    return Summary()


def format_named_by(path: Path | None) -> str:
    """JSON Lines, unless the extension says Parquet."""
    return "parquet" if path and path.suffix.lower() == ".parquet" else "jsonl"


def write_parts(parts: Iterable[str | bytes], destination: Path | IO[bytes]) -> None:
    with whole_file(destination) as stream:
        for part in parts:
            stream.write(part.encode() if isinstance(part, str) else part)


@contextmanager
def whole_file(destination: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    """A file that appears once it is written, packed if its name ends in .gz."""
    if not isinstance(destination, Path):
        yield destination
    elif destination.exists() and not destination.is_file():  # a pipe or a device
        with destination.open("wb") as stream:
            yield stream
    else:
        target = destination.resolve()
        with _staged_in(target.parent, destination) as staged:
            opener = gzip.open if destination.suffix.lower() == ".gz" else open
            with opener(staged, "wb") as written:
                yield cast(IO[bytes], written)
            if target.exists():
                shutil.copymode(target, staged)
            staged.replace(target)


def _write_folder(files: Iterable[tuple[str, str]], folder: Path) -> None:
    exists = folder.exists()
    if exists and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: is in the way; name a new or empty folder")
    with _staged_in(folder if exists else folder.parent, folder) as staged:
        staged.mkdir()
        for name, text in files:
            path = staged / os.fsdecode(name.encode())  # UTF-8 whatever the locale
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text.encode())
        if exists:  # it may be someone's working directory or a mount, so it is not replaced
            for child in list(staged.iterdir()):
                child.rename(folder / child.name)
        else:
            staged.rename(folder)


def scratch_prefix(destination: Path) -> str:
    """Of the hidden folder in which it is written, and which only a killed process leaves."""
    return f".cqaal-{zlib.crc32(os.fsencode(destination.name)):08x}-"


@contextmanager
def _staged_in(folder: Path, destination: Path) -> Iterator[Path]:
    """A path to build on, from which a rename is atomic, and which leaves nothing behind."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=scratch_prefix(destination), dir=folder)
    except OSError as error:
        raise InputError(f"{destination}: cannot be written ({error.strerror})") from None
    with scratch:
        yield Path(scratch.name, "staged")


def _member(name: str) -> zipfile.ZipInfo:
    """With no time stamp, so that the same notes give the same zip."""
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED
    member.external_attr = 0o100644 << 16
    return member
