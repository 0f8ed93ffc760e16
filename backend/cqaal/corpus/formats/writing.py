"""Writing a corpus. A file or folder appears whole, or not at all."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import brat, ccks, conll, jsonl, label_studio
from cqaal.corpus.formats.options import WRITE_FORMATS
from cqaal.corpus.formats.ranges import without_ranges
from cqaal.corpus.formats.summary import Summary
from cqaal.corpus.schema import Schema
from cqaal.errors import InputError

_FOLDER_WRITERS = {"brat": brat.write, "ccks": ccks.write}


def check_format(format: str) -> None:
    if format not in WRITE_FORMATS:
        raise InputError(f"the format to write must be one of {', '.join(WRITE_FORMATS)}")


def download_suffix(format: str) -> str:
    """The extension for what `write_corpus` writes to a stream."""
    return {"jsonl": ".jsonl", "conll": ".conll", "label-studio": ".json"}.get(format, ".zip")


def write_corpus(
    documents: Iterable[Document],
    format: str,
    destination: Path | IO[bytes],
    schema: Schema | None = None,
) -> Summary:
    """Write the notes in UTF-8, and say what the format could not hold.

    brat and CCKS are folders, which must be new or empty. To a stream, or to a path that ends in
    .zip, they are written as a zip. `schema` names the controls in Label Studio's tasks.
    """
    check_format(format)
    summary = Summary()
    documents = documents if format == "jsonl" else without_ranges(documents, summary)
    writers: dict[str, Callable[[Iterable[Document], Summary], Iterable[str]]] = {
        "jsonl": jsonl.write,
        "conll": conll.write,
        "label-studio": partial(label_studio.write, schema=schema or Schema()),
    }
    if write := writers.get(format):
        with _stream(destination) as stream:
            for part in write(documents, summary):
                stream.write(part.encode())
        return summary
    files = _FOLDER_WRITERS[format](documents, summary)
    if isinstance(destination, Path) and destination.suffix.lower() != ".zip":
        _write_folder(files, destination)
    else:
        with _stream(destination) as stream, zipfile.ZipFile(stream, "w") as archive:
            for name, text in files:
                archive.writestr(_member(f"{format}/{name}"), text)
    return summary


@contextmanager
def _stream(destination: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    if not isinstance(destination, Path):
        yield destination
    elif destination.exists() and not destination.is_file():  # a pipe or a device
        with destination.open("wb") as stream:
            yield stream
    else:
        target = destination.resolve()
        with _staged_in(target.parent, destination) as staged:
            with staged.open("wb") as stream:
                yield stream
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


@contextmanager
def _staged_in(folder: Path, destination: Path) -> Iterator[Path]:
    """A path to build on, from which a rename is atomic, and which leaves nothing behind."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".cqaal-", dir=folder)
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
