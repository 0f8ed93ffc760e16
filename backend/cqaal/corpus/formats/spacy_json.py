"""spaCy's JSON: `Doc.to_json`, training pairs, and the training files of its second version."""

from collections.abc import Sequence
from typing import Any

from cqaal.corpus.formats import jsonl
from cqaal.corpus.formats.json_findings import as_marks
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Fields, Record
from cqaal.corpus.formats.summary import Summary
from cqaal.corpus.formats.token_tags import Token, as_token, joined, marks_of
from cqaal.errors import InputError


def matches(fields: Fields) -> bool:
    match fields.rest:
        case {"ents": list()} | {"paragraphs": [{"sentences": list()}, *_]}:
            return True
        case {"text": str(), "tokens": list(), "spans": dict()}:
            return True
    return False


def read(fields: Fields, options: ReadOptions, summary: Summary) -> Record:
    place = fields.place
    if paragraphs := fields.take_list("paragraphs"):
        return _from_paragraphs(paragraphs, fields)
    groups = fields.take("spans") if isinstance(fields.get("spans"), dict) else {}
    lists = [fields.take_list("ents") or [], *groups.values()]
    fields.take("tokens"), fields.take("sents")
    record = jsonl.read(fields, options.text_column)
    marks = (mark for spans in lists for mark in as_marks(spans, place))
    record.marks = list({(mark.pieces, mark.label): mark for mark in marks}.values())
    return record


def _from_paragraphs(paragraphs: Sequence[Any], fields: Fields) -> Record:
    place, tokens, raws = fields.place, list[Token](), list[Any]()
    for paragraph in (Fields(each, place, "a paragraph") for each in paragraphs):
        raws.append(paragraph.get("raw"))
        for sentence in paragraph.take_list("sentences") or ():
            words = Fields(sentence, place, "a sentence").take_list("tokens") or ()
            for number, word in enumerate(Fields(each, place, "a token") for each in words):
                if (tag := word.take_name("ner")) in (None, "-"):
                    raise InputError(
                        f"{place}: a token has no entity tag, so the note is not wholly labelled"
                    )
                if text := (word.take_name("orth") or "").strip():
                    tokens.append(
                        as_token(place, text, tag or "", True, starts_sentence=not number)
                    )
    has_text = all(isinstance(raw, str) for raw in raws)
    text = "\n".join(raws) if has_text else joined(tokens, by_character=False)
    return Record(place, text, fields.take_name("id"), list(marks_of(tokens, text)))
