"""JSON in and out: one value at a time, whether the file has one a line or one long array."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from cqaal.corpus.formats import limits
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Summary
from cqaal.errors import InputError
from cqaal.messages import phrase

_CHUNK = 1 << 16
# Files that were joined end to end have byte-order marks between their values.
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_PAIR = re.compile(r'\[\s*"')  # an array that starts with a text is one record
_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_UNICODE_LINE_ENDS = re.compile("[\x85\u2028\u2029]")


def dump(value: Any) -> str:
    """One line of JSON, even for a reader that also breaks lines at U+2028."""
    line = json.dumps(value, ensure_ascii=False)
    return _UNICODE_LINE_ENDS.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def load(text: str, place: str) -> Any:
    """The JSON value in a cell or a comment."""
    try:
        value, end = _decode(text, 0, place)
    except json.JSONDecodeError as error:
        raise _invalid(place, error) from None
    if text[end:].strip():
        raise InputError(f"{place}: not valid JSON (more follows the value)")
    return value


def read_values(source: Source, summary: Summary | None = None) -> Iterator[tuple[str, Any]]:
    """Each value of the file with its place. An array of objects at the top stands for its items.

    With a `summary`, a broken line of JSON Lines is set aside there, and the rest is read.
    """
    with source.text(newline=None, lenient=True) as characters:
        cursor = _Cursor(source, characters)
        item: int | None = None
        while ahead := cursor.peek():
            if ahead == ("[" if item is None else "]") and not cursor.is_at(_PAIR):
                item = 0 if item is None else None
                cursor.advance(cursor.position + 1)
                continue
            place = source.at(cursor.line)
            if item is not None:
                item += 1
                place = phrase(f"{place}, item {item}")
            try:
                yield place, cursor.value(place)
            except InputError as error:
                if summary is None or item is not None or not cursor.skip_to_next_object():
                    raise
                summary.reject(error)
        if item is not None:
            raise InputError(f"{source.at(cursor.line)}: the JSON array is cut short")


class _Cursor:
    """A position in a stream, of which only the value being read is held in memory."""

    def __init__(self, source: Source, characters: IO[str]) -> None:
        self.source, self.characters = source, characters
        self.buffer, self.position, self.line = "", 0, 1

    def advance(self, position: int) -> None:
        self.line += self.buffer.count("\n", self.position, position)
        self.position = position

    def peek(self) -> str:
        """The first character of the next value, or nothing at the end."""
        while True:
            gap = _BETWEEN_VALUES.match(self.buffer, self.position)
            self.advance(gap.end() if gap else self.position)
            if self.position < len(self.buffer) or not self._read_more():
                return self.buffer[self.position : self.position + 1]

    def value(self, place: str) -> Any:
        while True:
            try:
                value, end = _decode(self.buffer, self.position, place)
            except json.JSONDecodeError as error:
                ran_out = error.msg.startswith("Unterminated") or len(self.buffer) - error.pos < 20
                if ran_out and len(self.buffer) - self.position > limits.LINE_CHARACTERS:
                    raise limits.exceeded(place, "the record", limits.LINE_CHARACTERS) from None
                if not (ran_out and self._read_more()):
                    raise _invalid(self._place_of(error, place), error) from None
            else:
                self.source.check_decoded(self.buffer[self.position : end], place)
                self.advance(end)
                return value

    def is_at(self, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self.buffer, self.position) is not None

    def skip_to_next_object(self) -> bool:
        """One that starts its line, or the end. Returns False if what is in the way is too long."""
        while (found := self.buffer.find("\n{", self.position)) < 0:
            if len(self.buffer) - self.position > limits.LINE_CHARACTERS:
                return False
            if not self._read_more():
                break
        self.advance(len(self.buffer) if found < 0 else found)
        return True

    def _place_of(self, error: json.JSONDecodeError, start: str) -> str:
        line = self.line + self.buffer.count("\n", self.position, error.pos)
        return start if line == self.line else phrase(f"{start} (up to line {line})")

    def _read_more(self) -> bool:
        pending = len(self.buffer) - self.position
        more = self.characters.read(min(max(_CHUNK, pending), limits.LINE_CHARACTERS + 1 - pending))
        if more:
            self.buffer, self.position = self.buffer[self.position :] + more, 0
        return bool(more)


class _RepeatedKeyError(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _RepeatedKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return members


# NaN is how pandas writes a missing value.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None)


def _decode(text: str, start: int, place: str) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise limits.exceeded(place, "the nesting", limits.NESTING, "levels") from None
    except _RepeatedKeyError as error:
        raise InputError(f"{place}: the key {error.args[0][:40]!r} is there twice") from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise InputError(f"{place}: a number has too many digits") from None
    brackets = text.count("[", start, end) + text.count("{", start, end)
    if brackets > limits.NESTING and _is_too_deep(value):
        raise limits.exceeded(place, "the nesting", limits.NESTING, "levels")
    if _SURROGATE_ESCAPE.search(text, start, end) and _SURROGATE.search(dump(value)):
        raise InputError(f"{place}: a \\u escape is half of a character (a lone surrogate)")
    return value, end


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.NESTING + 1):
        level = [item for item in level if isinstance(item, list | dict)]
        if not level:
            return False
        level = [c for item in level for c in (item.values() if isinstance(item, dict) else item)]
    return True


def _invalid(place: str, error: json.JSONDecodeError) -> InputError:
    cause = re.sub(r"( starting)? at$", "", error.msg)
    return InputError(f"{place}: not valid JSON ({cause[0].lower()}{cause[1:]})")
