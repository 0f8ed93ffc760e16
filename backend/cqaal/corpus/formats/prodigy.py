"""Prodigy's JSON Lines: a line for each time that somebody answered a task."""

from collections.abc import Iterable, Iterator

from cqaal.corpus.formats import jsonl
from cqaal.corpus.formats.json_findings import as_marks
from cqaal.corpus.formats.links import UNNAMED_RELATION, Link
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Fields, Mark, Record
from cqaal.corpus.formats.summary import Rule, Summary

_ANSWERS = ("accept", "reject", "ignore")
_BOOKKEEPING = ("tokens", "_input_hash", "_task_hash", "_timestamp", "_is_binary", "_view_id")
_ONE_SPAN_VIEWS = ("ner", "spans")  # which ask only whether a suggestion is right


def matches(fields: Fields) -> bool:
    keys = fields.rest
    return keys.get("answer") in _ANSWERS and ("spans" in keys or any(k[:1] == "_" for k in keys))


def read(rows: Iterable[Fields], options: ReadOptions, summary: Summary) -> Iterator[Record]:
    """One note's answers may be anywhere in the file, so all are held until its end."""
    notes: dict[tuple[str | None, str | None, str], Record] = {}
    for fields in rows:
        with summary.one_record():
            person = fields.take_name("_annotator_id") or fields.take_name("_session_id")
            marks = _marks(fields, summary)
            for key in (*_BOOKKEEPING, "_session_id"):
                fields.take(key)
            if isinstance(fields.rest.get("meta"), dict):
                fields.rest = fields.rest.pop("meta") | fields.rest
            own = jsonl.read(fields, options.text_column)
            note = notes.setdefault((own.id, own.group, own.text), own)
            if marks is not None:
                earlier = note.annotations.get(person) if person else note.marks
                summary.add(Rule.SUPERSEDED, own.place, count=int(earlier is not None))
                if person:
                    note.annotations[person] = marks
                else:
                    note.marks = marks
    yield from notes.values()


def _marks(fields: Fields, summary: Summary) -> list[Mark] | None:
    place, answer = fields.place, fields.take("answer")
    spans, relations = fields.take_list("spans") or [], fields.take_list("relations") or []
    is_binary = fields.get("_is_binary") is True or fields.get("_view_id") in _ONE_SPAN_VIEWS
    if answer != "accept" or is_binary:
        summary.add(Rule.SKIPPED if answer != "accept" else Rule.PARTIAL, place)
        return None
    kept = [s for s in spans if not (isinstance(s, dict) and s.get("answer") in _ANSWERS[1:])]
    links = [_link(Fields(each, place, "a relation")) for each in relations]
    marks = [mark._replace(scored=False, id=str(mark.pieces[0])) for mark in as_marks(kept, place)]
    ids = {mark.id for mark in marks}
    summary.add(Rule.NOT_A_SPAN, place, count=sum(not ids >= {*link[:2]} for link in links))
    return [m._replace(links=tuple(link for link in links if link.source == m.id)) for m in marks]


def _link(relation: Fields) -> Link:
    ends = (Fields(relation.get(key), relation.place, key) for key in ("head_span", "child_span"))
    source, target = (str((end.get("start"), end.get("end"))) for end in ends)
    return Link(source, target, relation.take_name("label") or UNNAMED_RELATION)
