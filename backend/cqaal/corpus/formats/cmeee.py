"""CMeEE, of the CBLUE benchmark. Its first version's ends are inclusive, and its second's not."""

from cqaal.corpus.formats import jsonl
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Fields, Mark, Record, as_mark, as_offset
from cqaal.corpus.formats.summary import Summary


def matches(fields: Fields) -> bool:
    match fields.rest.get("entities"):
        case [{"start_idx": _}, *_]:
            return True
    return False


def read(fields: Fields, options: ReadOptions, summary: Summary) -> Record:
    entities = [Fields(each, fields.place, "a span") for each in fields.take_list("entities") or ()]
    record = jsonl.read(fields, options.text_column)
    record.marks = [_mark(entity) for entity in entities]
    return record


def _mark(entity: Fields) -> Mark:
    start, end = (as_offset(entity.get(key), entity.place) for key in ("start_idx", "end_idx"))
    mention = entity.get("entity")
    is_exclusive = isinstance(mention, str) and len(mention) == end - start
    return as_mark(entity.place, start, end + (not is_exclusive), entity.get("type"), mention)
