"""CoNLL columns: a token a line, with its tag.

Columns lose a note's spacing, so comments above each note that we write hold its exact text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import json_values, limits, status
from cqaal.corpus.formats.checks import trimmed_with_count
from cqaal.corpus.formats.export import (
    as_spans,
    count_lost_fields,
    flattened,
    label_as_word,
    place_of,
    with_one_labelling,
)
from cqaal.corpus.formats.headings import fold, names_text
from cqaal.corpus.formats.records import Fields, Mark, Record, as_name
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.corpus.spans import Spans
from cqaal.corpus.tokens import tokenize
from cqaal.errors import InputError

_DOCSTART = "-DOCSTART-"
_COMMENT = re.compile(r"# ?(?:newdoc |doc_|sent_)?(?P<key>\w+) ?= ?(?P<value>.*)", re.DOTALL)
_KEYS = ("id", "group", "labelled", "text", "predicted_by", "unsettled", "parent", "offset")
_TAG = re.compile(r"[Oo]|([BIMESLU])(?:[-_](.+))?|(.+)-([BIMES])|([bimes])-(.+)")
_UNSPACED = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_HEADINGS = ("tag", "tags", "label", "labels", "ner")
_SAMPLE_LINES = 2_000
_MOST_COLUMNS = 15


class _Layout(NamedTuple):
    token_column: int
    tag_column: int  # from the right
    has_prefixes: bool  # otherwise a tag is just its label
    by_character: bool


class _Token(NamedTuple):
    line: int
    text: str
    position: str  # O, B (begins), I (inside), E (ends) or S (single)
    label: str
    starts_sentence: bool


@dataclass
class _Note:
    line: int
    comments: dict[str, str] = field(default_factory=dict)
    tokens: list[_Token] = field(default_factory=list)


def matches(head: str) -> bool:
    """Whether these lines end in tags, beyond what a note such as "Blood group O" does."""
    lines = re.split(r"\r\n?|\n", head)
    if lines[0].startswith(("# id = ", _DOCSTART)):
        return True
    rows = _token_rows(lines)
    if len(rows) < 2 or (column := _tag_column(rows)) is None:
        return False
    tags = [row[column] if len(row) > -column else "" for row in rows]
    # A table's column of M and F, or of I and O, has a name above it.
    if not _TAG.fullmatch(tags[0]):
        return False
    has_labels = any(len(tag) > 2 and _TAG.fullmatch(tag) for tag in tags)
    return has_labels or ("O" in tags and len(rows) >= 10)


def read(source: Source, summary: Summary) -> Iterator[Record]:
    rows = _token_rows(islice(source.lines(), _SAMPLE_LINES))
    layout = _layout(rows)
    # A tokenised pool has O on every token, and so do our own notes with no entities.
    has_tags = any(t.position != "O" for note in _notes(source, layout) for t in note.tokens)
    for note in _notes(source, layout):
        place = source.at(note.line)
        comments = {key: _comment_value(value, place) for key, value in note.comments.items()}
        text = comments.get("text")
        text = _joined(note.tokens, layout.by_character) if text is None else text
        if text.strip() and not note.tokens:
            raise InputError(f"{place}: no tokens follow this '# text'")
        marks = list(_marks(note.tokens, text, source))
        unlabelled = comments.get("labelled") == "no" and not marks
        note_id, group = comments.get("id"), comments.get("group")
        record = Record(place, text, note_id, None if unlabelled else marks, group=group or None)
        record.may_be_unopened = not (has_tags or _is_ours(note))
        people = {key: json_values.load(comments.get(key, "{}"), place) for key in status.BY_PERSON}
        status.read(Fields(comments | people, place), record)
        yield record


def write(notes: Iterable[Document], summary: Summary) -> Iterator[str]:
    for note, findings in (with_one_labelling(note, summary) for note in notes):
        spans = findings and as_spans(note, findings, summary)
        count_lost_fields(note, summary, holds=["group"])
        yield f"# id = {_comment_text(note.id)}\n"
        if note.group is not None:
            yield f"# group = {_comment_text(note.group)}\n"
        for key, value in status.of(note).items():
            written = _comment_text(value) if isinstance(value, str) else json_values.dump(value)
            yield f"# {key} = {written}\n"
        if spans is None:
            summary.add(Rule.ALL_OUTSIDE, place_of(note))
            yield "# labelled = no\n"
        yield f"# text = {json_values.dump(note.text)}\n"
        place = place_of(note)
        inner = (trimmed_with_count(span, note.text, place, summary) for span in spans or ())
        flat = flattened(filter(None, inner), place, summary)
        words = tuple(s._replace(label=label_as_word(s.label, note, summary)) for s in flat)
        yield "".join(_token_lines(note.text, words)) + "\n"


def _token_lines(text: str, spans: Spans) -> Iterator[str]:
    """Tokens are cut at the edges of spans, and a blank line follows each line of the note."""
    tags = ["O"] * len(text)
    for start, end, label in spans:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    cuts = {0, len(text), *tokenize(text).ravel().tolist()}
    cuts.update(edge for span in spans for edge in span[:2])
    cuts.update(edge for gap in re.finditer(r"\s+", text) for edge in gap.span())
    previous_end = 0
    for start, end in pairwise(sorted(cuts)):
        if not text[start].isspace():
            new_line = previous_end and re.search(r"[\r\n]", text[previous_end:start])
            if new_line and not tags[start].startswith("I"):
                yield "\n"
            yield f"{text[start:end]}\t{tags[start]}\n"
            previous_end = end


def _comment_text(value: str) -> str:
    return value if re.fullmatch(r"[\w.@~/-]+", value) else json_values.dump(value)


def _comment_value(value: str, place: str) -> str:
    is_quoted = re.fullmatch(r'"(?:[^"\\]++|\\.)*+"', value)
    return str(json_values.load(value, place)) if is_quoted else value


def _key(comment: re.Match[str]) -> str | None:
    """The comment's key, unless it is another tool's."""
    key, value = comment["key"], comment["value"]
    is_role = key == "role" and status.as_role(value)
    is_by_person = key in status.BY_PERSON and value.startswith("{")
    return key if key in _KEYS or is_role or is_by_person else None


def _is_ours(note: _Note) -> bool:
    return "id" in note.comments and note.comments.get("text", "").startswith('"')


def _cells(line: str) -> list[str]:
    """A line's columns. In a file of characters, the first may be a space."""
    line = line.rstrip()
    cells = [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()
    cells = [cell for cell in cells if cell]
    return [line[0].replace("\t", " "), *cells] if len(cells) == 1 and line[0].isspace() else cells


def _is_comment(line: str) -> bool:
    """A line that starts with # may also be that token and its tag."""
    if not line.startswith("#"):
        return False
    return bool(_COMMENT.match(line)) or not ("\t" in line or _TAG.fullmatch(line.split()[-1]))


def _is_heading(cells: Sequence[str]) -> bool:
    """Such as `word tag`, whereas `text label` heads a table of notes."""
    return fold(cells[-1]) in _HEADINGS and not any(map(names_text, cells))


def _token_rows(lines: Iterable[str]) -> list[list[str]]:
    rows = [_cells(line) for line in lines if line.strip() and not _is_comment(line)]
    rows = [row for row in rows if row[0] != _DOCSTART]
    return rows[1:] if rows and _is_heading(rows[0]) else rows


def _tag_column(rows: Sequence[Sequence[str]]) -> int | None:
    """The last column in which nearly every row has a tag, counted from the right."""
    for column in range(-1, -min(max(map(len, rows), default=0), _MOST_COLUMNS), -1):
        tags = sum(len(row) > -column and bool(_TAG.fullmatch(row[column])) for row in rows)
        if tags >= 0.8 * len(rows):
            return column
    return None


def _layout(rows: Sequence[Sequence[str]]) -> _Layout:
    column = _tag_column(rows) or -1
    rows = [row for row in rows if len(row) > -column]
    is_numbered = all(len(row) > 1 - column and row[0].isdigit() for row in rows)
    is_numbered = is_numbered and [row[0] for row in rows[:2]] == ["1", "2"]
    tags = {row[column] for row in rows}
    has_prefixes = (
        "O" not in tags
        or all(map(_TAG.fullmatch, tags))
        or any(tag[0].isupper() and _TAG.fullmatch(tag) for tag in tags - {"O"})
    )
    by_character = all(len(row[is_numbered]) == 1 for row in rows)
    return _Layout(int(is_numbered), column, has_prefixes, by_character)


def _notes(source: Source, layout: _Layout) -> Iterator[_Note]:
    """Notes start at an id, a text or -DOCSTART-. Without those, each sentence is one."""
    # Label Studio writes one -DOCSTART- above all its tasks.
    has_documents = len(list(islice((1 for x in source.lines() if _DOCSTART in x), 2))) == 2
    note, after_gap, size = _Note(1), True, 0
    for number, line in enumerate(source.lines(), 1):
        comment = _COMMENT.match(line.rstrip())
        key = _key(comment) if comment else None
        is_token = bool(line.strip()) and not _is_comment(line) and not line.startswith(_DOCSTART)
        if key:
            starts = bool(note.tokens) or key in note.comments
        elif is_token:
            starts = after_gap and bool(note.tokens) and not (has_documents or note.comments)
        else:
            starts = line.startswith(_DOCSTART) and bool(note.tokens)
        if starts:
            yield note
            note, size = _Note(number), 0
        if comment and key:
            note.comments[key] = comment["value"]
        elif is_token and not (number == 1 and _is_heading(_cells(line))):
            note.tokens.append(_token(_cells(line), number, after_gap, layout, source))
            if (size := size + len(note.tokens[-1].text)) > limits.NOTE_CHARACTERS:
                raise limits.exceeded(source.at(note.line), "the note", limits.NOTE_CHARACTERS)
        after_gap = not line.strip() or (after_gap and not is_token)
    if note.tokens or "text" in note.comments:
        yield note


def _token(cells: list[str], line: int, after_gap: bool, layout: _Layout, source: Source) -> _Token:
    if len(cells) <= layout.token_column - layout.tag_column:
        raise InputError(f"{source.at(line)}: expected a token and its tag")
    text, tag = cells[layout.token_column], cells[layout.tag_column]
    if tag in ("O", "o"):
        return _Token(line, text, "O", "", after_gap)
    if not layout.has_prefixes:
        return _Token(line, text, "I", tag, after_gap)
    if not (parts := _TAG.fullmatch(tag)):
        raise InputError(f"{source.at(line)}: the tag is neither O nor such as B-LABEL or I-LABEL")
    position = (parts[1] or parts[4] or parts[5]).upper().translate(str.maketrans("MLU", "IES"))
    return _Token(line, text, position, parts[2] or parts[3] or parts[6] or "entity", after_gap)


def _joined(tokens: Sequence[_Token], by_character: bool) -> str:
    """A line for each sentence, with spaces only between the words of a script that has them."""
    parts = [token.text for token in tokens[:1]]
    for before, token in pairwise(tokens):
        touch = by_character or _UNSPACED.match(before.text[-1]) or _UNSPACED.match(token.text)
        parts += ["\n" if token.starts_sentence else "" if touch else " ", token.text]
    return "".join(parts)


def _marks(tokens: Sequence[_Token], text: str, source: Source) -> Iterator[Mark]:
    """Entities under any scheme: an I that continues nothing begins one, as in IOB1."""
    placed = list(zip(_entity_numbers(tokens), tokens, _starts(tokens, text, source), strict=True))
    for entity, run in groupby(placed, key=lambda item: item[0]):
        if entity:
            members = list(run)
            (_, first, start), (_, last, last_start) = members[0], members[-1]
            place = source.at(first.line)
            pieces = ((start, last_start + len(last.text)),)
            yield Mark(place, pieces, as_name(first.label, place, "a label"))


def _entity_numbers(tokens: Iterable[_Token]) -> Iterator[int]:
    """For each token, a number that it shares with the rest of its entity, or 0."""
    number, open_label = 0, None
    for token in tokens:
        continues = token.position in "IE" and token.label == open_label
        number += token.starts_sentence or not continues
        open_label = token.label if token.position in "BI" else None
        yield 0 if token.position == "O" else number


def _starts(tokens: Sequence[_Token], text: str, source: Source) -> Iterator[int]:
    position = 0
    for token in tokens:
        start = text.find(token.text, position)
        if start < 0 or text[position:start].strip():
            raise InputError(f"{source.at(token.line)}: the token is not next in its '# text'")
        position = start + len(token.text)
        yield start
    if tokens and text[position:].strip():
        raise InputError(f"{source.at(tokens[-1].line)}: the tokens end before their '# text' does")
