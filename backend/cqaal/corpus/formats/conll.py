"""CoNLL columns: a token a line, with its tag.

Columns lose a note's spacing, so comments above each note that we write hold its exact text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from cqaal.corpus.documents import Document
from cqaal.corpus.formats import json_values, limits, status
from cqaal.corpus.formats.export import (
    as_spans,
    count_lost_fields,
    label_as_word,
    place_of,
    with_one_labelling,
)
from cqaal.corpus.formats.headings import fold, names_text
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Fields, Record
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.corpus.formats.token_tags import (
    TAG,
    Token,
    as_token,
    has_prefixes,
    joined,
    marks_of,
    taggable,
    tagged_tokens,
)
from cqaal.corpus.spans import Spans
from cqaal.errors import InputError

_DOCSTART = "-DOCSTART-"
_COMMENT = re.compile(r"# ?(?:newdoc |doc_|sent_)?(?P<key>\w+) ?= ?(?P<value>.*)", re.DOTALL)
_KEYS = ("id", "group", "labelled", "text", "predicted_by", "unsettled", "parent", "offset")
_CONLL_U = re.compile(
    r"(?P<first>\d{1,6})(-(?P<last>\d{1,6})|(?P<empty>\.\d+))?\t(?P<form>[^\t]+)"
    r"(\t[^\t]+){7}[^\n]*\t(?P<misc>[^\t]+)"
)
_TAG_IN_MISC = re.compile(r"(?i)(?:^|\|)(?:ner?|name|entity)=([^|]+)")
_LABEL_STUDIO_COLUMNS = " -X- _ "  # after which a label may have spaces
_HEADINGS = ("tag", "tags", "label", "labels", "ner")
_SAMPLE_LINES = 2_000
_MOST_COLUMNS = 15


class _Layout(NamedTuple):
    token_column: int
    tag_column: int  # from the right
    has_prefixes: bool  # otherwise a tag is just its label
    by_character: bool


class _Line(NamedTuple):
    place: str
    text: str
    after_gap: bool


@dataclass
class _Note:
    line: int
    comments: dict[str, str] = field(default_factory=dict)
    tokens: list[_Line] = field(default_factory=list)


def matches(source: Source, options: ReadOptions) -> bool:
    """Whether these lines end in tags, beyond what a note such as "Blood group O" does."""
    lines = list(_plain_lines(re.split(r"\r\n?|\n", source.head)))
    if lines[0].startswith(("# id = ", _DOCSTART)):
        return True
    rows = _token_rows(lines)
    if len(rows) < 2 or (column := _tag_column(rows)) is None:
        return False
    tags = [row[column] if len(row) > -column else "" for row in rows]
    # A table's column of M and F, or of I and O, has a name above it.
    if not TAG.fullmatch(tags[0]):
        return False
    has_labels = any(len(tag) > 2 and TAG.fullmatch(tag) for tag in tags)
    return has_labels or ("O" in tags and len(rows) >= 10)


def read(source: Source, options: ReadOptions, summary: Summary) -> Iterator[Record]:
    layout = _layout(_token_rows(islice(_plain_lines(source.lines()), _SAMPLE_LINES)))
    # A tokenised pool has O on every token, and so do our own notes with no entities.
    rows = (_cells(line.text) for note in _notes(source) for line in note.tokens)
    has_tags = any(row[layout.tag_column :][:1] not in (["O"], ["o"]) for row in rows)
    for note in _notes(source):
        with summary.one_record():
            record = _record(note, source.at(note.line), layout)
            record.may_be_unopened = not (has_tags or _is_ours(note))
            yield record


def _record(note: _Note, place: str, layout: _Layout) -> Record:
    tokens = [_token(line, layout) for line in note.tokens]
    comments = {key: _comment_value(value, place) for key, value in note.comments.items()}
    text = comments["text"] if "text" in comments else joined(tokens, layout.by_character)
    if text.strip() and not tokens:
        raise InputError(f"{place}: no tokens follow this '# text'")
    marks = list(marks_of(tokens, text))
    unlabelled = comments.get("labelled") == "no" and not marks
    note_id, group = comments.get("id"), comments.get("group")
    record = Record(place, text, note_id, None if unlabelled else marks, group=group or None)
    people = {key: json_values.load(comments.get(key, "{}"), place) for key in status.BY_PERSON}
    status.read(Fields(comments | people, place), record)
    return record


def write(notes: Iterable[Document], summary: Summary) -> Iterator[str]:
    for note, findings in (with_one_labelling(note, summary) for note in notes):
        spans = as_spans(note, findings, summary) if findings else None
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
        flat = taggable(note, spans, summary)
        words = tuple(s._replace(label=label_as_word(s.label, note, summary)) for s in flat)
        yield "".join(_token_lines(note.text, words)) + "\n"


def _token_lines(text: str, spans: Spans) -> Iterator[str]:
    """A blank line follows each line of the note."""
    previous_end = 0
    for start, end, tag in tagged_tokens(text, spans):
        if previous_end and re.search(r"[\r\n]", text[previous_end:start]) and tag[0] != "I":
            yield "\n"
        yield f"{text[start:end]}\t{tag}\n"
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
    if _LABEL_STUDIO_COLUMNS in line:
        token, _, tag = line.partition(_LABEL_STUDIO_COLUMNS)
        return [token, *_LABEL_STUDIO_COLUMNS.split(), tag]
    cells = [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()
    cells = [cell for cell in cells if cell]
    return [line[0].replace("\t", " "), *cells] if len(cells) == 1 and line[0].isspace() else cells


def _is_comment(line: str) -> bool:
    """A line that starts with # may also be that token and its tag."""
    if not line.startswith("#"):
        return False
    return bool(_COMMENT.match(line)) or not ("\t" in line or TAG.fullmatch(line.split()[-1]))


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
        tags = sum(len(row) > -column and bool(TAG.fullmatch(row[column])) for row in rows)
        if tags >= 0.8 * len(rows):
            return column
    return None


def _layout(rows: Sequence[Sequence[str]]) -> _Layout:
    column = _tag_column(rows) or -1
    rows = [row for row in rows if len(row) > -column]
    is_numbered = all(len(row) > 1 - column and row[0].isdigit() for row in rows)
    is_numbered = is_numbered and [row[0] for row in rows[:2]] == ["1", "2"]
    by_character = all(len(row[is_numbered]) == 1 for row in rows)
    return _Layout(
        int(is_numbered), column, has_prefixes({row[column] for row in rows}), by_character
    )


def _notes(source: Source) -> Iterator[_Note]:
    """Notes start at an id, a text or -DOCSTART-. Without those, each sentence is one."""
    # Label Studio writes one -DOCSTART- above all its tasks.
    has_documents = len(list(islice((1 for x in source.lines() if _DOCSTART in x), 2))) == 2
    note, after_gap, size = _Note(1), True, 0
    for number, line in enumerate(_plain_lines(source.lines()), 1):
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
            note.tokens.append(_Line(source.at(number), line, after_gap))
            if (size := size + len(_cells(line)[0])) > limits.NOTE_CHARACTERS:
                raise limits.exceeded(source.at(note.line), "the note", limits.NOTE_CHARACTERS)
        after_gap = not line.strip() or (after_gap and not is_token)
    if note.tokens or "text" in note.comments:
        yield note


def _token(line: _Line, layout: _Layout) -> Token:
    cells = _cells(line.text)
    if len(cells) <= layout.token_column - layout.tag_column:
        raise InputError(f"{line.place}: expected a token and its tag")
    text, tag = cells[layout.token_column], cells[layout.tag_column]
    return as_token(line.place, text, tag, layout.has_prefixes, line.after_gap)


def _plain_lines(lines: Iterable[str]) -> Iterator[str]:
    """With each CoNLL-U line as its token and tag, and `del` in place of its `de` and `el`."""
    word, waiting = "", 0
    for line in lines:
        if not (found := _CONLL_U.fullmatch(line.rstrip())):
            yield line
            continue
        named = _TAG_IN_MISC.search(found["misc"])
        tag = named[1] if named else found["misc"] if TAG.fullmatch(found["misc"]) else "O"
        if found["last"]:
            word, waiting = found["form"], int(found["last"]) - int(found["first"]) + 1
            yield "#"
        elif found["empty"] or (waiting and not word):
            waiting -= not found["empty"]
            yield "#"
        elif waiting > 1 and tag == "O":
            waiting -= 1
            yield "#"
        else:
            yield f"{word or found['form']}\t{tag}"
            word, waiting = "", max(waiting - 1, 0)
