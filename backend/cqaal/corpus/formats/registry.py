"""Every format, with how it is recognised, read and written."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import (
    bioc,
    brat,
    ccks,
    cmeee,
    conll,
    docbin,
    doccano,
    fhir,
    i2b2_concepts,
    i2b2_xml,
    json_rows,
    jsonl,
    label_studio,
    parquet,
    plain,
    prodigy,
    pubtator,
    spacy_json,
    tables,
    token_rows,
    uima,
)
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.pieces import Piece
from cqaal.corpus.formats.records import Fields, Record
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Summary

Given = TypeVar("Given")
Found = TypeVar("Found")


class Reader(NamedTuple, Generic[Given, Found]):
    matches: Callable[[Given, ReadOptions], bool]
    read: Callable[[Given, ReadOptions, Summary], Iterator[Found]]


class Shape(NamedTuple):
    """One tool's kind of object, be it in JSON, a table or a Parquet file."""

    matches: Callable[[Fields], bool]
    read: Callable[[Iterable[Fields], ReadOptions, Summary], Iterator[Record]]
    joins_rows: bool = False  # into one note, so they cannot be read apart


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    title: str
    suffixes: tuple[str, ...] = ()  # of its files. The first is for those that are written
    folder: Reader[Sequence[Source], Record] | None = None
    file: Reader[Source, Record] | None = None
    rows: Reader[Source, Fields] | None = None  # whose shape is then recognised
    cut: Callable[[Source, ReadOptions, Summary, int], Iterator[Piece] | None] | None = None
    shapes: tuple[Shape, ...] = ()
    write: Callable[[Iterable[Document], Summary], Iterable[str | bytes]] | None = None
    write_folder: Callable[[Iterable[Document], Summary], Iterable[tuple[str, str]]] | None = None


def singly(
    matches: Callable[[Fields], bool], read: Callable[[Fields, ReadOptions, Summary], Record | None]
) -> Shape:
    """A shape whose every object is one note, or none."""

    def read_all(
        rows: Iterable[Fields], options: ReadOptions, summary: Summary
    ) -> Iterator[Record]:
        for fields in rows:
            with summary.one_record():
                if record := read(fields, options, summary):
                    yield record

    return Shape(matches, read_all)


PLAIN_OBJECTS = singly(jsonl.is_ours, jsonl.read_plain)
_TABLE = Reader(tables.matches, tables.read)

# Whichever first matches a folder, a file or an object reads it.
_FORMATS = (
    Format(
        "parquet",
        "Parquet",
        (".parquet",),
        rows=Reader(parquet.matches, parquet.read),
        cut=parquet.cut,
        write=parquet.write,
    ),
    Format("xlsx", "Excel", (".xlsx", ".xlsm"), rows=Reader(tables.is_excel, tables.read)),
    Format(
        "spacy",
        "spaCy",
        (".spacy",),
        file=Reader(docbin.matches, docbin.read),
        shapes=(singly(spacy_json.matches, spacy_json.read),),
        write=docbin.write,
    ),
    Format("prodigy", "Prodigy", shapes=(Shape(prodigy.matches, prodigy.read, joins_rows=True),)),
    Format(
        "jsonl",
        "JSON Lines",
        (".jsonl", ".ndjson", ".json"),
        rows=Reader(json_rows.matches, json_rows.read),
        cut=json_rows.cut,
        shapes=(PLAIN_OBJECTS,),
        write=jsonl.write,
    ),
    Format(
        "label-studio",
        "Label Studio",
        (".json",),
        shapes=(
            Shape(label_studio.is_flat_row, label_studio.read_flat_rows, joins_rows=True),
            singly(label_studio.is_task, label_studio.read_task),
        ),
        write=label_studio.write,
    ),
    Format("fhir", "FHIR", shapes=(singly(fhir.matches, fhir.read),)),
    Format(
        "bioc",
        "BioC",
        (".xml",),
        file=Reader(bioc.is_xml, bioc.read_xml),
        shapes=(singly(bioc.is_json, bioc.read_json),),
        write=bioc.write,
    ),
    Format(
        "ccks",
        "CCKS",
        folder=Reader(ccks.matches, ccks.read),
        shapes=(singly(ccks.is_json_line, ccks.read_json_line),),
        write_folder=ccks.write,
    ),
    Format("brat", "brat", folder=Reader(brat.matches, brat.read), write_folder=brat.write),
    Format(
        "i2b2",
        "i2b2 and n2c2",
        (".xml",),
        folder=Reader(i2b2_concepts.matches, i2b2_concepts.read),
        file=Reader(i2b2_xml.matches, i2b2_xml.read),
    ),
    Format("uima", "UIMA XMI", (".xmi",), folder=Reader(uima.matches, uima.read)),
    Format(
        "hugging-face",
        "Hugging Face token rows",
        (".jsonl",),
        shapes=(singly(token_rows.matches, token_rows.read),),
        write=token_rows.write,
    ),
    Format("cmeee", "CMeEE", shapes=(singly(cmeee.matches, cmeee.read),)),
    Format(
        "doccano",
        "doccano",
        folder=Reader(doccano.is_by_person, doccano.read_by_person),
        shapes=(singly(doccano.matches, doccano.read),),
    ),
    Format(
        "pubtator",
        "PubTator",
        (".pubtator",),
        file=Reader(pubtator.matches, pubtator.read),
        write=pubtator.write,
    ),
    Format(
        "conll",
        "CoNLL",
        (".conll", ".conllu", ".bio", ".iob", ".bioes", ".bmes"),
        file=Reader(conll.matches, conll.read),
        write=conll.write,
    ),
    Format("csv", "CSV", (".csv",), rows=_TABLE, cut=tables.cut),
    Format("tsv", "TSV", (".tsv", ".tab"), rows=_TABLE, cut=tables.cut),
    Format("text", "A note a file", (".txt",), file=Reader(plain.is_text, plain.read_note)),
    Format("lines", "A note a line", file=Reader(lambda *_: False, plain.read_lines)),
)

FORMATS = {format.name: format for format in _FORMATS}
_OURS_FIRST = sorted(FORMATS, key=lambda name: (name != "jsonl", name))
READ_FORMATS = tuple(_OURS_FIRST)
WRITE_FORMATS = tuple(
    name for name in _OURS_FIRST if FORMATS[name].write or FORMATS[name].write_folder
)
