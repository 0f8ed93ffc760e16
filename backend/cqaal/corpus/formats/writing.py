"""Writing a corpus."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from cqaal.corpus.documents import Document
from cqaal.corpus.formats.summary import Summary


def download_suffix(format: str) -> str:
    return f".{format}"


def write_corpus(
    documents: Iterable[Document], format: str, destination: Path | IO[bytes]
) -> Summary:
    if isinstance(destination, Path):
        with destination.open("wb") as stream:
            return write_corpus(documents, format, stream)
    for note in documents:
        row = {
            "id": note.id,
            "text": note.text,
            "spans": note.spans,
            "group": note.group,
            "annotations": dict(note.annotations) or None,
            "seconds": dict(note.seconds) or None,
            "eligible": note.eligible,
        }
        row = {key: value for key, value in row.items() if value is not None} | dict(note.extra)
        destination.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")
    return Summary()
