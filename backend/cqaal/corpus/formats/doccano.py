"""doccano's JSONL exports, old and new: one file, or a file for each person."""

from collections.abc import Iterator, Sequence

from cqaal.corpus.formats import json_rows, jsonl
from cqaal.corpus.formats.json_findings import are_relations, as_marks
from cqaal.corpus.formats.offsets import browser_countings
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Fields, Mark, Record, as_name
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.corpus.tokens import tokenize

_SPAN_KEYS = ("entities", "label", "labels", "annotations")
_SPAN_FIELDS = ("start", "start_offset", "start_pos", "start_char")


def matches(fields: Fields) -> bool:
    return _span_key(fields) is not None


def read(fields: Fields, options: ReadOptions, summary: Summary) -> Record:
    key = _span_key(fields) or "label"
    place, spans = fields.place, fields.take_list(key) or []
    relations = fields.take_list("relations") or []
    has_ids = all(isinstance(span, dict) and "id" in span and "user" not in span for span in spans)
    if not (has_ids and are_relations(relations)):
        summary.add(Rule.NOT_A_SPAN, place, count=len(relations))
        relations = []
    record = jsonl.read(fields, options.text_column or fields.key("text", "data"))
    # Programs write `entities` as lists too, and they count code points.
    is_drawn = key != "entities" or any(isinstance(span, dict) for span in spans)
    marks = _counted(as_marks(spans, place, relations), record.text, is_drawn, summary)
    if spans and all(isinstance(span, dict) and "user" in span for span in spans):
        for span, mark in zip(spans, marks, strict=True):
            record.annotations.setdefault(as_name(span["user"], place, "'user'"), []).append(mark)
    else:
        record.marks, record.may_be_unopened = marks, True
    record.extra = {key: value for key, value in record.extra.items() if value not in ([], {})}
    return record


def is_by_person(files: Sequence[Source], options: ReadOptions) -> bool:
    """Whether there are several files, which all begin with the same note."""
    if len(files) < 2 or any(file.suffix != ".jsonl" for file in files):
        return False
    notes = set()
    for file in files:
        first = next(json_rows.read(file, options, Summary()), None)
        if first is None or not matches(first):
            return False
        notes.add(repr((first.get("id"), first.get("text", "data"))))
    return len(notes) == 1


def read_by_person(
    files: Sequence[Source], options: ReadOptions, summary: Summary
) -> Iterator[Record]:
    """Each file has every note, opened or not, and the name of its annotator."""
    notes: dict[tuple[str | None, str], Record] = {}
    for file in files:
        for fields in json_rows.read(file, options, summary):
            with summary.one_record():
                own = read(fields, options, summary)
                marks, own.marks = own.marks, None
                note = notes.setdefault((own.id, own.text), own)
                if marks or (marks is not None and options.empty_means_none):
                    note.annotations[file.path.stem] = marks
    for note in notes.values():
        summary.add(Rule.UNOPENED, note.place, count=int(not note.annotations))
        yield note


def _counted(marks: list[Mark], text: str, is_drawn: bool, summary: Summary) -> list[Mark]:
    """doccano counts as a browser does, and stores no text that could prove it.

    So the counting that puts the most edges on those of words wins, and in a tie the browser's.
    """
    countings = list(browser_countings(text)) if marks and not marks[0].mention else []
    if not countings:
        return marks
    starts, ends = map(set, tokenize(text).T.tolist())
    readings = [
        (rule, [m._replace(pieces=move(m.pieces)) for m in marks]) for rule, move in countings
    ]
    readings.insert(len(readings) if is_drawn else 0, (Rule.UTF16_OFFSETS, marks))

    def fit(reading: tuple[Rule, list[Mark]]) -> int:
        return sum((a in starts) + (b in ends) for mark in reading[1] for a, b in mark.pieces)

    rule, moved = max(readings, key=fit)
    summary.add(rule, marks[0].place, count=sum(map(Mark.__ne__, marks, moved)))
    return moved


def _span_key(fields: Fields) -> str | None:
    """The key with the most spans. A list of strings classifies the whole note instead."""
    counts = {}
    for key in _SPAN_KEYS:
        match fields.get(key):
            # No annotations means that nobody has looked, not that there is nothing to find.
            case [] if key != "annotations":
                counts[key] = 0
            case [list(), *_] as spans:
                counts[key] = len(spans)
            case [dict(first), *_] as spans if Fields(first, fields.place).key(*_SPAN_FIELDS):
                counts[key] = len(spans)
    return max(counts, key=counts.__getitem__, default=None)
