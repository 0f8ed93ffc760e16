"""Reading a corpus."""

import json
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from cqaal.corpus.documents import Document, Span, Spans
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.summary import Summary

_DEFAULTS = ReadOptions()


def read_corpus(
    path: Path | str, options: ReadOptions = _DEFAULTS, summary: Summary | None = None
) -> list[Document]:
    return list(iter_corpus(path, options, summary))


def iter_corpus(
    path: Path | str, options: ReadOptions = _DEFAULTS, summary: Summary | None = None
) -> Iterator[Document]:
    with Path(path).open(encoding=options.encoding or "utf-8-sig") as lines:
        for number, row in enumerate(map(json.loads, filter(str.strip, lines))):
            text = row.pop("text")
            marked = row.pop("annotations", {})
            yield Document(
                id=str(row.pop("id", sha256(f"{number} {text}".encode()).hexdigest()[:16])),
                text=text,
                spans=_spans(row.pop("spans")) if "spans" in row else None,
                annotations={name: _spans(spans) for name, spans in marked.items()},
                seconds=row.pop("seconds", {}),
                group=row.pop("group", None),
                eligible=tuple(row.pop("eligible")) if "eligible" in row else None,
                extra=row,
            )


def _spans(rows: Any) -> Spans:
    return tuple(sorted(Span(*row) for row in rows))
