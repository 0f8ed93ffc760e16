"""spaCy's DocBin, from which it trains. All its notes are held in memory at once."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from cqaal import extras
from cqaal.corpus.documents import Document
from cqaal.corpus.formats import json_values, limits, status
from cqaal.corpus.formats.checks import trimmed_with_count
from cqaal.corpus.formats.export import as_spans, count_lost_fields, place_of, with_one_labelling
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Fields, Record, as_mark
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Summary
from cqaal.corpus.spans import without_overlaps
from cqaal.corpus.tokens import tokenize
from cqaal.errors import InputError
from cqaal.messages import phrase

_OURS = "cqaal"  # in `user_data`
_GROUP = "sc"  # the span categoriser's default


def matches(source: Source, options: ReadOptions) -> bool:
    return source.signature.startswith(b"\x78\x9c")  # zlib's, and never UTF-8


def read(source: Source, options: ReadOptions, summary: Summary) -> Iterator[Record]:
    extras.require("spacy")
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        with source.binary() as stream:
            packed = stream.read(limits.UPLOAD_BYTES)
        if (
            len(zlib.decompressobj().decompress(packed, limits.UNPACKED_BYTES))
            == limits.UNPACKED_BYTES
        ):
            raise limits.exceeded(source.name, "unpacked, it", limits.UNPACKED_BYTES, "bytes")
        docs = list(DocBin(store_user_data=True).from_bytes(packed).get_docs(Vocab()))
    except InputError:
        raise
    except Exception:  # spaCy lets through whatever unpacking raises
        raise InputError(f"{source.name}: damaged, or not a DocBin") from None
    for number, doc in enumerate(docs, 1):
        place = phrase(f"{source.name}, item {number}")
        with summary.one_record():
            spans = (span for group in (doc.ents, *doc.spans.values()) for span in group)
            found = dict.fromkeys((s.start_char, s.end_char, s.label_, s.kb_id_) for s in spans)
            marks = [
                as_mark(place, *span)._replace(codes=(code,) * bool(code)) for *span, code in found
            ]
            record = Record(
                place, doc.text, marks=marks, may_be_unopened=not doc.has_annotation("ENT_IOB")
            )
            if _OURS in doc.user_data:
                stated = json_values.load(str(doc.user_data[_OURS]), place)
                status.read_statement(stated, record)
                record.id = Fields(stated, place).take_name("id")
            yield record


def write(notes: Iterable[Document], summary: Summary) -> Iterator[bytes]:
    """The flat view is in `doc.ents`, and every span in `doc.spans["sc"]`."""
    extras.require("spacy")
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    vocabulary, docs = Vocab(), DocBin(store_user_data=True)
    for note, findings in (with_one_labelling(note, summary) for note in notes):
        count_lost_fields(note, summary, holds=["group"])
        given = as_spans(note, findings, summary) if findings else ()
        trimmed = (trimmed_with_count(span, note.text, place_of(note), summary) for span in given)
        spans = sorted(set(filter(None, trimmed)))
        doc: Any = Doc(
            vocabulary, *_words(note.text, {edge for span in spans for edge in span[:2]})
        )
        if findings:
            doc.spans[_GROUP] = [doc.char_span(*span) for span in spans]
            doc.set_ents([doc.char_span(*span) for span in without_overlaps(spans)])
        doc.user_data[_OURS] = dump({"id": note.id} | status.statement(note, bool(findings)))
        docs.add(doc)
    yield docs.to_bytes()


def _words(text: str, edges: set[int]) -> tuple[list[str], list[bool]]:
    """spaCy keeps one space after a word as a flag, and any other white space as a word."""
    words, spaces = list[str](), list[bool]()
    for start, end in pairwise(sorted({0, len(text), *edges, *tokenize(text).ravel().tolist()})):
        if text[start:end] == " " and spaces[-1:] == [False]:
            spaces[-1] = True
        else:
            words.append(text[start:end])
            spaces.append(False)
    return words, spaces
