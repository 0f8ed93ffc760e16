"""Label Studio's JSON and JSON-MIN exports, and tasks that it can import."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from cqaal.corpus.documents import Document
from cqaal.corpus.entities import Attributes
from cqaal.corpus.formats import status
from cqaal.corpus.formats.export import count_lost_fields, with_one_labelling
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.formats.offsets import is_in_place
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import (
    Fields,
    Mark,
    Record,
    as_mark,
    as_name,
    as_seconds,
    has_score,
)
from cqaal.corpus.formats.regions import read_details, write_results
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.corpus.schema import Schema
from cqaal.errors import InputError

_MODEL_VERSION = "cqaal-file"
FLAT_ROW_KEYS = frozenset(["annotation_id", "annotator"])  # there even when empty
_NOTE_ID = "note_id"  # JSON-MIN overwrites `id` with the task's
_QUEUE_KEYS = ("assignee", "rank")  # what we add to a task's data to route it
_STATUS = "cqaal"  # in a task's `meta`: where its pre-annotation came from
_AUTHOR = "cqaal_annotator"
_DETAILED = "detailed"  # beside that: more than spans was asked for, though nothing shows it
_FILE_ADDRESS = re.compile(r"(/data/|/tasks/|(https?|s3|gs|azure-blob)://)\S+")
_MODEL_COLUMNS = ("prediction", "predictions", "predicted")


class _FlatRow(NamedTuple):
    note: Record
    marks: list[Mark] | None
    author: str | None
    lead_time: Any


def is_task(fields: Fields) -> bool:
    return isinstance(fields.get("data"), dict) and fields.key("text") is None


def is_flat_row(fields: Fields) -> bool:
    """JSON-MIN and CSV exports have a row for each annotation."""
    keys = fields.rest.keys()
    has_author = keys >= FLAT_ROW_KEYS and keys.isdisjoint(["spans", "annotations"])
    return has_author or any(map(_is_region_list, fields.rest.values()))


def read_task(task: Fields, options: ReadOptions, summary: Summary) -> Record:
    place = task.place
    data = Fields(task.take("data"), place, "'data'")
    annotations = _objects(task.take_list("annotations", "completions"), place, "an annotation")
    predictions = task.take_list("predictions") or []
    targets = [
        result.get("to_name")
        for annotation in annotations
        for result in _results(annotation)
        if result.get("type") == "labels" and isinstance(result.get("to_name"), str)
    ]
    record = _note(data, options.text_column, targets)
    record.id = record.id or task.take_name("id")
    other_texts = {key for key in targets if isinstance(record.extra.get(key), str)}
    for annotation in sorted(annotations, key=lambda item: str(item.get("updated_at") or "")):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            summary.add(Rule.SKIPPED, place)
            continue
        marks, about = _marks(annotation, other_texts, summary)
        marks = [mark._replace(drawn=True) for mark in marks]
        author = None if annotation.get("ground_truth") is True else _author(annotation)
        _credit(record, author, marks, annotation.get("lead_time"), summary)
        _describe(record, author, about)
        if author is None:
            _judge_answer(record, annotation)
    for prediction in predictions:
        if _is_our_own(prediction) and not annotations:
            record.marks, about = _marks(Fields(prediction, place), set(), summary)
            _describe(record, None, about)
        else:
            summary.add(Rule.PREDICTION, place)
    if not annotations:
        status.take_origin(data, record)
        if isinstance(meta := task.get("meta"), dict) and _STATUS in meta:
            ours = Fields(meta[_STATUS], place, f"{_STATUS!r} in 'meta'")
            status.read(ours, record)
            if ours.get(_DETAILED) is True:
                record.note_attributes.setdefault(None, {})
    return record


def read_flat_rows(
    rows: Iterable[Fields], options: ReadOptions, summary: Summary
) -> Iterator[Record]:
    """A note for each task, whose rows are together and come newest first."""
    parsed = _flat_rows(rows, options.text_column, summary)
    for _, task in groupby(parsed, key=lambda row: (row.note.id or row.note.place, row.note.text)):
        oldest_first = list(task)[::-1]
        record = oldest_first[-1].note
        for row in oldest_first:
            if row.marks is not None:
                _credit(record, row.author, row.marks, row.lead_time, summary)
        yield record


def write(
    notes: Iterable[Document],
    summary: Summary,
    schema: Schema | None = None,
    as_annotations: bool = False,
) -> Iterator[str]:
    """Tasks for a config with this schema. Findings are pre-annotations, unless told otherwise."""
    yield "["
    for number, (note, found) in enumerate(with_one_labelling(note, summary) for note in notes):
        people = ("annotations", "seconds") if as_annotations else ()
        count_lost_fields(note, summary, holds=("group", "*", *people))
        data = {"text": note.text, _NOTE_ID: note.id, "group": note.group}
        kept = {f"original {k}" if k in data else k: v for k, v in status.other_keys(note).items()}
        origin = status.of(note)
        data["role"] = origin.pop("role", None)  # the data is in all of Label Studio's exports
        task: dict[str, Any] = {"data": {k: v for k, v in data.items() if v is not None} | kept}
        if found and found.detailed and found.is_flat:
            origin[_DETAILED] = True
        if origin:
            task["meta"] = {_STATUS: origin}
        if as_annotations and note.is_labelled:
            task["annotations"] = [*_annotations(note, schema or Schema())]
        if found is not None and not (as_annotations and note.answer):
            result = write_results(found, note.text, schema or Schema(), "s{number}")
            task["predictions"] = [{"model_version": _MODEL_VERSION, "result": result}]
        yield f"{',' if number else ''}\n{dump(task)}"
    yield "\n]\n"


def _annotations(note: Document, schema: Schema) -> Iterator[dict[str, Any]]:
    """Label Studio refuses an author whom it does not know, so the name has a key of ours."""
    for name, findings in (*note.opinions.items(), (None, note.answer)):
        if findings is not None:
            result = write_results(findings, note.text, schema, "s{number}")
            author = {_AUTHOR: name, "lead_time": note.seconds.get(name)} if name else {}
            yield {"result": result, "ground_truth": name is None, **author}


def _flat_rows(rows: Iterable[Fields], column: str | None, summary: Summary) -> Iterator[_FlatRow]:
    for row in rows:
        with summary.one_record():
            yield _flat_row(row, column, summary)


def _flat_row(row: Fields, text_column: str | None, summary: Summary) -> _FlatRow:
    while row.key(*_MODEL_COLUMNS) and isinstance(row.get(*_MODEL_COLUMNS), list):
        summary.add(Rule.PREDICTION, row.place, count=int(bool(row.take(*_MODEL_COLUMNS))))
    regions = [key for key, value in row.rest.items() if _is_region_list(value)]
    by_control = [
        [
            mark._replace(drawn=True)
            for region in _objects(row.rest.pop(key), row.place, "a span")
            for mark in _region_marks(region, summary)
        ]
        for key in regions
    ]
    author, lead_time = row.take_name("annotator"), row.take("lead_time")
    is_annotated = row.take_name("annotation_id") or author or regions
    for bookkeeping in ("created_at", "updated_at", "agreement"):
        row.take(bookkeeping)
    note = _note(row, text_column)
    ours = [own for own in by_control if not _is_on_other_text(own, note)]
    marks = [mark for own in ours for mark in own]
    summary.add(Rule.OTHER_TEXT, row.place, count=sum(map(len, by_control)) - len(marks))
    if is_annotated and author is None:
        note.may_be_unopened = True
        status.take_origin(row, note)
    return _FlatRow(note, marks if is_annotated else None, author, lead_time)


def _is_on_other_text(marks: Sequence[Mark], note: Record) -> bool:
    """JSON-MIN does not say which text a control is for, so only its spans' words can."""

    def fitting(text: str) -> int:
        return sum(is_in_place(mark, text) for mark in marks)

    others = (value for value in note.extra.values() if isinstance(value, str))
    return max(map(fitting, others), default=0) > fitting(note.text)


def _judge_answer(record: Record, annotation: Fields) -> None:
    """An annotation with no author was put there by a script, unless it is starred."""
    is_starred = annotation.get("ground_truth") is True
    record.may_be_unopened, record.predicted_by = not is_starred, None
    if is_starred:
        record.marks = [mark._replace(scored=False) for mark in record.marks or ()]
    elif any(each.get("score") is not None for each in (annotation, *_results(annotation))):
        record.predicted_by = annotation.take_name("model_version") or status.UNNAMED_MODEL
    else:
        record.predicted_by = annotation.take_name("model_version")


def _describe(record: Record, author: str | None, about: Attributes) -> None:
    record.note_attributes.pop(author, None)  # that of an earlier annotation
    if about:
        record.note_attributes[author] = about


def _note(data: Fields, text_column: str | None, targets: Sequence[str] = ()) -> Record:
    note_id = data.take_name(_NOTE_ID)
    note_id, group = (note_id or data.take_name("id")), data.take_group()
    role = status.take_role(data)
    strings = [k for k, v in data.rest.items() if isinstance(v, str) and k not in _QUEUE_KEYS]
    likely = [key for key in targets if key in strings]
    if len(strings) == 1 and data.key("text") is None:
        likely = strings
    text = data.take_text(text_column, likely)
    if _FILE_ADDRESS.fullmatch(text):
        raise InputError(
            f"{data.place}: the export holds the address of the note's file, and not its text; "
            "put each file's text in its task first"
        )
    data.take("id")
    return Record(data.place, text, id=note_id, group=group, extra=data.rest, role=role)


def _credit(
    record: Record, author: str | None, marks: list[Mark], lead_time: Any, summary: Summary
) -> None:
    """Add an annotation to its note. One that is nobody's is the trusted answer."""
    if author is None:
        summary.add(Rule.SUPERSEDED, record.place, count=int(record.marks is not None))
        record.marks = marks
        return
    summary.add(Rule.SUPERSEDED, record.place, count=int(author in record.annotations))
    record.annotations[author] = marks
    if (seconds := as_seconds(lead_time)) is not None:
        record.seconds[author] = seconds


def _author(annotation: Fields) -> str | None:
    """The e-mail where the export has it, and otherwise the user's number."""
    user = annotation.get("completed_by", _AUTHOR)
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    elif email := re.search(r"\S+@\S+(?=, \d+$)", str(annotation.get("created_username"))[-300:]):
        user = email[0]
    if user in (None, ""):
        return "unknown" if annotation.get("ground_truth") is False else None
    return as_name(user, annotation.place, "'completed_by'")


def _marks(
    annotation: Fields, other_texts: set[str], summary: Summary
) -> tuple[list[Mark], Attributes]:
    """Its entities, and what it says about the whole note."""
    place, marks, regions = annotation.place, [], {}
    results = _results(annotation)
    ours = [each for each in results if str(each.get("to_name")) not in other_texts]
    summary.add(Rule.OTHER_TEXT, place, count=len(results) - len(ours))
    for position, result in enumerate(ours):
        kind = str(result.get("type") or "labels").lower()
        if kind != "labels" and kind.endswith("labels"):
            raise InputError(f"{place}: only Labels on a Text can be read, not {kind[:40]!r}")
        if kind == "labels":
            regions[position] = region = str(result.get("id") or f"#{position}")
            value = Fields(result.get("value"), place, "a span's 'value'")
            marks += [mark._replace(id=region) for mark in _region_marks(value, summary)]
    details = read_details([each.rest for each in ours], regions)
    summary.add(Rule.NOT_A_SPAN, place, count=details.left_out)
    links = defaultdict(list)
    for link in details.links:
        links[link.source].append(link)
    marks = [
        mark._replace(
            attributes=details.attributes[mark.id],
            codes=tuple(details.codes[mark.id]),
            links=tuple(links.pop(mark.id, ())),
        )
        for mark in marks
    ]
    return marks, details.note_attributes


def _region_marks(region: Fields, summary: Summary) -> list[Mark]:
    labels = region.take_list("labels") or []
    summary.add(Rule.NOT_A_SPAN, region.place, count=int(not labels))
    start, end, mention = region.get("start"), region.get("end"), region.get("text")
    marks = (as_mark(region.place, start, end, label, mention) for label in labels)
    return [mark._replace(scored=has_score(region)) for mark in marks]


def _results(annotation: Fields) -> list[Fields]:
    results = annotation.get("result")
    if not isinstance(results, list):
        raise InputError(f"{annotation.place}: an annotation must have a 'result' list")
    return _objects(results, annotation.place, "a result")


def _objects(items: list[Any] | None, place: str, subject: str) -> list[Fields]:
    return [Fields(item, place, subject) for item in items or ()]


def _is_region_list(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(item, dict) and "labels" in item and "start" in item for item in value
    )


def _is_our_own(prediction: Any) -> bool:
    """Written by `write`, and not yet given an id by a Label Studio."""
    return (
        isinstance(prediction, dict)
        and prediction.get("model_version") == _MODEL_VERSION
        and "id" not in prediction
    )
