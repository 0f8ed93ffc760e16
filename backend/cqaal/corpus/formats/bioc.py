"""BioC (Comeau et al. 2013), as XML or JSON. A document's passages become one note."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import tostring

from cqaal.corpus.documents import Document
from cqaal.corpus.entities import Entity, Findings, Value
from cqaal.corpus.formats import json_values, limits, status, xml_trees
from cqaal.corpus.formats.export import count_lost_fields, with_one_labelling, with_spaces_for
from cqaal.corpus.formats.json_findings import as_attributes
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.formats.links import UNNAMED_RELATION, Link, entity_ids
from cqaal.corpus.formats.offsets import located
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.pubtator import codes_in
from cqaal.corpus.formats.records import Fields, Mark, Record, as_name, as_offset, fold
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.corpus.schema import names_a_code
from cqaal.errors import InputError

_OURS = "cqaal"  # an infon whose JSON holds what plain ones cannot
_BOOKKEEPING = ("annotator", "updated at", "valid")
_NOT_IN_XML = re.compile(r"[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]")
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)


def is_xml(source: Source, options: ReadOptions) -> bool:
    return xml_trees.starts_with(source, r"<collection[\s>]")


def is_json(fields: Fields) -> bool:
    return isinstance(fields.rest.get("passages"), list) and "infons" in fields.rest


def read_xml(source: Source, options: ReadOptions, summary: Summary) -> Iterator[Record]:
    from bioc import biocxml

    is_annotated = any("<annotation" in line for line in source.lines())
    for number, element in enumerate(xml_trees.each(source, "document"), 1):
        place = f"{source.name}, item {number}"
        xml = tostring(element, "unicode").replace("\r", "&#13;")
        with summary.one_record():
            try:
                (document,) = biocxml.loads(f"<collection>{xml}</collection>").documents
            except _MALFORMED:
                raise InputError(f"{place}: not a BioC document") from None
            yield _record(document, place, is_annotated, summary)


def read_json(fields: Fields, options: ReadOptions, summary: Summary) -> Record:
    from bioc.biocjson.decoder import parse_doc

    try:
        return _record(parse_doc({"relations": []} | fields.rest), fields.place, False, summary)
    except InputError:
        raise
    except _MALFORMED:
        raise InputError(f"{fields.place}: not a BioC document") from None


def write(notes: Iterable[Document], summary: Summary) -> Iterator[str]:
    from bioc.biocxml.encoder import encode_document
    from lxml import etree

    yield '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n'
    yield "<collection><source>cqaal</source><date/><key/>\n"
    for note, findings in (with_one_labelling(note, summary) for note in notes):
        count_lost_fields(note, summary, holds=["group"])
        document = _document(note, findings, with_spaces_for(_NOT_IN_XML, note, summary))
        yield etree.tostring(encode_document(document), encoding="unicode") + "\n"
    yield "</collection>\n"


def _record(document: Any, place: str, is_annotated: bool, summary: Summary) -> Record:
    text, marks, relations = "", list[Mark](), list(document.relations)
    for passage in document.passages:
        pieces = [passage] if passage.text or not passage.sentences else passage.sentences
        for piece in pieces:
            offset, words = as_offset(piece.offset, place), piece.text or ""
            if offset > limits.NOTE_CHARACTERS:
                raise limits.exceeded(place, "the note", limits.NOTE_CHARACTERS)
            text += "\n" * max(offset - len(text), 0)
            # Within a passage offsets may count bytes, as the specification says, or characters.
            own = located(
                [_mark(each, place, -offset) for each in piece.annotations], words, summary
            )
            marks += (_shifted(mark, len(text)) for mark in own)
            text += words
        for holder in {id(each): each for each in (passage, *passage.sentences)}.values():
            relations += holder.relations
            if holder not in pieces:
                marks += (_mark(each, place) for each in holder.annotations)
    marks += (_mark(each, place) for each in document.annotations)
    marks = _with_relations(marks, relations, place, summary)
    record = Record(place, text, document.id, marks, may_be_unopened=not is_annotated)
    record.extra = {key: value for key, value in document.infons.items() if key != _OURS and value}
    if _OURS in document.infons:
        status.read_statement(stated := json_values.load(document.infons[_OURS], place), record)
        if "note_attributes" in stated:
            record.note_attributes[None] = as_attributes(stated["note_attributes"], place)
    return record


def _mark(annotation: Any, place: str, shift: int = 0) -> Mark:
    infons = Fields(annotation.infons, place)
    label = as_name(infons.take("type", "label") or "", place, "a label")
    pieces = sorted((each.offset, each.offset + each.length) for each in annotation.locations)
    if not pieces:
        raise InputError(f"{place}: an annotation has no location")
    exact = Fields(json_values.load(infons.take(_OURS) or "{}", place), place)
    attributes, codes = dict[str, Value](), list[str]()
    for key, value in as_attributes(infons.rest, place).items():
        if fold(key) == "identifier" or names_a_code(key):
            codes += codes_in(str(value))
        elif fold(key) not in _BOOKKEEPING:
            attributes[key] = value
    attributes |= as_attributes(exact.rest, place)
    mention = annotation.text if len(pieces) == 1 else None  # tools join the parts in many ways
    mark = Mark(place, tuple(pieces), label, mention or None, id=str(annotation.id or ""))
    return _shifted(mark._replace(attributes=attributes, codes=tuple(dict.fromkeys(codes))), shift)


def _shifted(mark: Mark, shift: int) -> Mark:
    pieces = ((as_offset(a, mark.place), as_offset(b, mark.place)) for a, b in mark.pieces)
    return mark._replace(pieces=tuple((start + shift, end + shift) for start, end in pieces))


def _with_relations(
    marks: list[Mark], relations: Iterable[Any], place: str, summary: Summary
) -> list[Mark]:
    links: dict[str, list[Link]] = {mark.id: [] for mark in marks if mark.id}
    for relation in relations:
        ends = [str(node.refid) for node in relation.nodes]
        if len(ends) == 2 and links.keys() >= set(ends):
            label = relation.infons.get("type") or relation.infons.get("relation")
            links[ends[0]].append(Link(ends[0], ends[1], str(label or UNNAMED_RELATION)))
        else:
            summary.add(Rule.NOT_A_SPAN, place)
    return [mark._replace(links=tuple(links.get(mark.id, ()))) for mark in marks]


def _document(note: Document, findings: Findings | None, text: str) -> Any:
    import bioc

    document, passage = bioc.BioCDocument(), bioc.BioCPassage.of_text(text, 0)
    stated = status.statement(note, bool(findings))
    if findings and findings.detailed:
        stated["note_attributes"] = dict(findings.note_attributes)
    document.id, document.infons = _in_xml(note.id), {_OURS: _in_xml(dump(stated))}
    document.add_passage(passage)
    findings = findings or Findings()
    ids, id_of = entity_ids(findings, "T")
    for entity, name in zip(findings.entities, ids, strict=True):
        annotation = bioc.BioCAnnotation()
        annotation.id, annotation.text = _in_xml(name), entity.words(text)
        annotation.infons = {_in_xml(key): _in_xml(value) for key, value in _infons(entity).items()}
        annotation.locations = [bioc.BioCLocation(a, b - a) for a, b in entity.pieces]
        passage.add_annotation(annotation)
    for number, (source, target, label) in enumerate(findings.relations, 1):
        relation = bioc.BioCRelation()
        relation.id, relation.infons = f"R{number}", {"type": _in_xml(label)}
        ends = {"Arg1": id_of[source], "Arg2": id_of[target]}
        relation.nodes = [bioc.BioCNode(_in_xml(name), role) for role, name in ends.items()]
        passage.add_relation(relation)
    return document


def _infons(entity: Entity) -> dict[str, str]:
    reserved = ("type", "label", "identifier", _OURS, *_BOOKKEEPING)
    plain = {
        key: value
        for key, value in entity.attributes.items()
        if isinstance(value, str) and fold(key) not in reserved and not names_a_code(key)
    }
    others = {key: value for key, value in entity.attributes.items() if key not in plain}
    more = {"identifier": "|".join(entity.codes), _OURS: dump(others) if others else ""}
    return {"type": entity.label} | plain | {key: value for key, value in more.items() if value}


def _in_xml(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)
