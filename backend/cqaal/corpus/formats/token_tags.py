"""Tokens with tags, in any scheme, as entities and back: for CoNLL and Hugging Face's rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from cqaal.corpus.documents import Document
from cqaal.corpus.formats.checks import trimmed_with_count
from cqaal.corpus.formats.export import flattened, place_of
from cqaal.corpus.formats.records import Mark, as_name
from cqaal.corpus.formats.summary import Summary
from cqaal.corpus.spans import Spans
from cqaal.corpus.tokens import tokenize
from cqaal.errors import InputError

TAG = re.compile(r"[Oo]|([BIMESLU])(?:[-_](.+))?|(.+)-([BIMES])|([bimes])-(.+)")
_UNSPACED = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")


class Token(NamedTuple):
    place: str
    text: str
    position: str  # O, B (begins), I (inside), E (ends) or S (single)
    label: str
    starts_sentence: bool


def has_prefixes(tags: set[str]) -> bool:
    """Otherwise a tag is just its label."""
    return (
        "O" not in tags
        or all(map(TAG.fullmatch, tags))
        or any(tag[:1].isupper() and TAG.fullmatch(tag) for tag in tags - {"O"})
    )


def as_token(
    place: str, text: str, tag: str, prefixed: bool, starts_sentence: bool = False
) -> Token:
    if tag in ("O", "o"):
        return Token(place, text, "O", "", starts_sentence)
    if not prefixed:
        return Token(place, text, "I", tag, starts_sentence)
    if not (parts := TAG.fullmatch(tag)):
        raise InputError(f"{place}: the tag is neither O nor such as B-LABEL or I-LABEL")
    position = (parts[1] or parts[4] or parts[5]).upper().translate(str.maketrans("MLU", "IES"))
    return Token(
        place, text, position, parts[2] or parts[3] or parts[6] or "entity", starts_sentence
    )


def joined(tokens: Sequence[Token], by_character: bool) -> str:
    """A line for each sentence, with spaces only between the words of a script that has them."""
    parts = [token.text for token in tokens[:1]]
    for before, token in pairwise(tokens):
        touch = by_character or _UNSPACED.match(before.text[-1:]) or _UNSPACED.match(token.text)
        parts += ["\n" if token.starts_sentence else "" if touch else " ", token.text]
    return "".join(parts)


def marks_of(tokens: Sequence[Token], text: str) -> Iterator[Mark]:
    """An I that continues nothing begins an entity, as in IOB1."""
    placed = list(zip(_entity_numbers(tokens), tokens, _starts(tokens, text), strict=True))
    for entity, run in groupby(placed, key=lambda item: item[0]):
        if entity:
            members = list(run)
            (_, first, start), (_, last, last_start) = members[0], members[-1]
            pieces = ((start, last_start + len(last.text)),)
            yield Mark(first.place, pieces, as_name(first.label, first.place, "a label"))


def taggable(note: Document, spans: Spans | None, summary: Summary) -> Spans:
    """Trimmed, and without overlaps."""
    inner = (trimmed_with_count(span, note.text, place_of(note), summary) for span in spans or ())
    return flattened(filter(None, inner), place_of(note), summary)


def tagged_tokens(text: str, spans: Spans) -> Iterator[tuple[int, int, str]]:
    """Each token's start, end and BIO tag. Tokens are cut at the edges of spans."""
    tags = ["O"] * len(text)
    for start, end, label in spans:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    cuts = {0, len(text), *tokenize(text).ravel().tolist()}
    cuts.update(edge for span in spans for edge in span[:2])
    cuts.update(edge for gap in re.finditer(r"\s+", text) for edge in gap.span())
    return ((a, b, tags[a]) for a, b in pairwise(sorted(cuts)) if not text[a].isspace())


def _entity_numbers(tokens: Iterable[Token]) -> Iterator[int]:
    """For each token, a number that it shares with the rest of its entity, or 0."""
    number, open_label = 0, None
    for token in tokens:
        continues = token.position in "IE" and token.label == open_label
        number += token.starts_sentence or not continues
        open_label = token.label if token.position in "BI" else None
        yield 0 if token.position == "O" else number


def _starts(tokens: Sequence[Token], text: str) -> Iterator[int]:
    position = 0
    for token in tokens:
        start = text.find(token.text, position)
        if start < 0 or text[position:start].strip():
            raise InputError(f"{token.place}: the token is not next in its note's text")
        position = start + len(token.text)
        yield start
    if tokens and text[position:].strip():
        raise InputError(f"{tokens[-1].place}: the tokens end before their note's text does")
