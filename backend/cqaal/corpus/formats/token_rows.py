"""Hugging Face's rows for token classification: a list of tokens, and one of their tags."""

from collections.abc import Iterable, Iterator

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import jsonl, status
from cqaal.corpus.formats.export import as_spans, count_lost_fields, with_one_labelling
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Fields, Record
from cqaal.corpus.formats.summary import Summary
from cqaal.corpus.formats.token_tags import (
    as_token,
    has_prefixes,
    joined,
    marks_of,
    taggable,
    tagged_tokens,
)
from cqaal.errors import InputError

_TOKENS, _TAGS = ("tokens", "words"), ("ner_tags", "tags", "labels", "ner", "label")


def matches(fields: Fields) -> bool:
    match fields.get(*_TOKENS), fields.get(*_TAGS):
        case list(tokens), list(tags):
            return all(isinstance(each, str | int) for each in (*tokens[:1], *tags[:1]))
        case [] | [str(), *_], None:
            return fields.key("spans", "entities") is None
    return False


def read(fields: Fields, options: ReadOptions, summary: Summary) -> Record:
    place, words, tags = fields.place, fields.take_list(*_TOKENS) or [], fields.take_list(*_TAGS)
    names = ["O"] * len(words) if tags is None else tags
    if len(names) != len(words):
        raise InputError(f"{place}: there are {len(words)} tokens, but {len(names)} tags")
    if not all(isinstance(each, str) for each in (*words, *names)):
        raise InputError(
            f"{place}: Hugging Face token rows need tokens and tags as text, such as B-disease; "
            "if the tags are numbers, save the data set as Parquet, which keeps their names"
        )
    prefixed = has_prefixes({"O", *names})
    pairs = zip(words, names, strict=True)
    tokens = [as_token(place, word, tag, prefixed) for word, tag in pairs if word.strip()]
    if fields.key(options.text_column or "text") is None:
        by_character = all(len(word) == 1 for word in words) and not "".join(words).isascii()
        fields.rest[options.text_column or "text"] = joined(tokens, by_character)
    record = jsonl.read(fields, options.text_column)
    record.marks = None if tags is None else list(marks_of(tokens, record.text))
    return record


def write(notes: Iterable[Document], summary: Summary) -> Iterator[str]:
    """An unlabelled note has no tags."""
    for note, findings in (with_one_labelling(note, summary) for note in notes):
        count_lost_fields(note, summary, holds=["group"])
        spans = taggable(note, as_spans(note, findings, summary) if findings else (), summary)
        tokens = list(tagged_tokens(note.text, spans))
        row = {
            "id": note.id,
            "text": note.text,
            "tokens": [note.text[start:end] for start, end, _ in tokens],
            "ner_tags": findings and [tag for _, _, tag in tokens],
            "group": note.group,
        }
        yield dump({k: v for k, v in row.items() if v is not None} | status.of(note)) + "\n"
