"""The XML of the i2b2 and n2c2 tasks, MAE and MedTator: a note in TEXT, and its TAGS."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from cqaal.corpus.entities import Pieces, Value
from cqaal.corpus.formats import plain, xml_trees
from cqaal.corpus.formats.links import Link
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Mark, Record, as_name, as_offset
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Summary
from cqaal.corpus.schema import names_a_code
from cqaal.errors import InputError

_PLACE_KEYS = ("id", "start", "end", "spans", "text", "type")
_PATIENT = re.compile(r"(\d+)-\d+")  # the 2014 task names a note PATIENT-NUMBER


def matches(source: Source, options: ReadOptions) -> bool:
    return xml_trees.starts_with(source, r"<[^<>]+>\s*<TEXT>\s*(?:<!\[CDATA\[|[^<]*(?:</TEXT>|\Z))")


def read(source: Source, options: ReadOptions, summary: Summary) -> Iterator[Record]:
    root, place = xml_trees.whole(source), source.name
    text, tags = root.findtext("TEXT"), root.find("TAGS")
    if text is None:
        raise InputError(f"{place}: there is no TEXT element")
    marks, about, links = list[Mark](), dict[str, Value](), defaultdict[str, list[Link]](list)
    for tag in () if tags is None else tags.iterfind(".//*"):
        keys = {key.lower(): value for key, value in tag.attrib.items() if value.strip()}
        ends = [value for key, value in tag.attrib.items() if key.endswith("ID") and key != "ID"]
        if pieces := _pieces(keys, place):
            marks.append(_mark(tag, keys, pieces, place))
        elif len(ends) == 2:
            source_id, target_id = keys.get("fromid", ends[0]), keys.get("toid", ends[1])
            links[source_id].append(Link(source_id, target_id, keys.get("type", tag.tag)))
        elif not len(tag):  # about the whole note, as in n2c2 2018's cohort selection
            values = [value for key, value in keys.items() if key not in _PLACE_KEYS]
            about[tag.tag] = " ".join(values) or True
    marks = [mark._replace(links=tuple(links[mark.id])) for mark in marks]
    patient = _PATIENT.fullmatch(source.path.stem)
    record = Record(place, text, plain.id_of(source), marks, group=patient and patient[1])
    record.may_be_unopened, record.note_attributes = True, {None: about} if about else {}
    yield record


def _pieces(keys: Mapping[str, str], place: str) -> Pieces:
    if "spans" in keys:
        pairs = [piece.partition("~")[::2] for piece in keys["spans"].split(",")]
    else:
        pairs = [(keys["start"], keys.get("end", ""))] if "start" in keys else []
    pieces = ((as_offset(start, place), as_offset(end, place)) for start, end in pairs)
    return tuple(piece for piece in pieces if piece != (-1, -1))


def _mark(tag: Element, keys: Mapping[str, str], pieces: Pieces, place: str) -> Mark:
    others = {key: value for key, value in keys.items() if key not in _PLACE_KEYS}
    return Mark(
        place,
        pieces,
        as_name(keys.get("type", tag.tag), place, "a label"),
        keys.get("text") if len(pieces) == 1 else None,
        id=keys.get("id", ""),
        attributes={key: value for key, value in others.items() if not names_a_code(key)},
        codes=tuple(value for key, value in others.items() if names_a_code(key)),
    )
