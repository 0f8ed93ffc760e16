"""People's names: after a title, a form's label or a relative, or led by a common first name."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

import regex

from cqaal.deidentification.kinds import Identifier, Kind
from cqaal.deidentification.vocabulary import (
    HAN,
    common_words,
    folded,
    language_of,
    listed_names,
    pattern,
    patterns,
    word_set,
)

_LETTERS = r"\p{Latin}[\p{Latin}\p{M}]*+"
_WORD = regex.compile(rf"{_LETTERS}(?:(?:-|['’](?![sS]\b)){_LETTERS})*+(?![\d/@])")
_GAP = regex.compile(r"[^\S\r\n]|(?<=\b\p{L})\.[^\S\r\n]?")
_IN_A_SENTENCE = regex.compile(r"(?r)[\p{Ll},] \(?")
_ORDINARY_ENDING = regex.compile(
    r"...(ed|ing|ly|tion|sion|ment|ness|itis|osis|emia|oma|pathy|ic|etes|ive"
    r"|cion|ciones|ic[oa]s?|[^i]al|ales|iv[oa]s?|os[oa]s?|ente|ante|ular|ares|[fmps]ia|ina|ario|orio)$"
)
_MOST_WORDS = 5


class _Evidence(Enum):
    SURE = auto()  # whatever follows is a name
    LIKELY = auto()  # a word with a capital is
    POSSIBLE = auto()  # a listed name is


def find_names(text: str) -> Iterator[Identifier]:
    title = pattern(r"${titles}\.?${space}*")
    for evidence in _Evidence:
        for match in _matches(evidence.name.lower(), text):
            inner = title.match(text, match.end())
            start = inner.end() if inner else match.end()
            if end := _end_of_name(text, start, evidence, is_field=":" in match[0]):
                yield Identifier.of(start, end, Kind.NAME)
    for match in _matches("whole", text):
        own = match["it"].split()
        if not any(map(_is_no_name, own)) and (len(own) > 1 or not _is_ordinary(own[0])):
            yield Identifier.of(match.start("it"), match.end("it"), Kind.NAME)
    yield from _led_by_first_names(text)
    for match in _matches("chinese", text) if HAN.search(text) else ():
        yield Identifier.of(match.start("it"), match.end("it"), Kind.NAME)


def _matches(key: str, text: str) -> Iterator[Any]:
    return (match for form in patterns("names", key) for match in form.finditer(text))


def is_listed(word: str) -> bool:
    parts = folded(word).split("-")
    return any(
        part in listed_names(each) for part in parts for each in ("first_names", "last_names")
    )


def may_be_a_name(word: str) -> bool:
    return not (_is_no_name(word) or _is_ordinary(word))


def _led_by_first_names(text: str) -> Iterator[Identifier]:
    """A first name alone is too often a word, but for an English one with its capital."""
    end, is_english = 0, language_of(text) == "en"
    for word in _WORD.finditer(text):
        if word.start() >= end and folded(word[0]) in listed_names("first_names"):
            found = _name_words(text, word.start(), _Evidence.POSSIBLE, is_field=False)
            is_inside = _IN_A_SENTENCE.match(text, 0, word.start())
            is_enough = len(found) > 1 or (is_english and is_inside and len(word[0]) > 3)
            if (found and is_enough and word[0].istitle()) or (
                len(found) > 1 and is_listed(found[1][0])
            ):
                end = found[-1].end()
                yield Identifier.of(word.start(), end, Kind.NAME)


def _end_of_name(text: str, start: int, evidence: _Evidence, is_field: bool) -> int | None:
    found = _name_words(text, start, evidence, is_field)
    return found[-1].end() if found and (len(found) > 1 or len(found[0][0]) > 1) else None


def _name_words(text: str, start: int, evidence: _Evidence, is_field: bool) -> list[Any]:
    around = text[max(start - 40, 0) : start + 40]
    has_case = not (around.islower() or around.isupper())
    found, position, after_comma = list[Any](), start, False
    while len(found) < _MOST_WORDS + 2 and (word := _WORD.match(text, position)):
        is_label = text[word.end() : word.end() + 1] == ":" and bool(found)
        if is_label or not (
            _continues(word[0], found[0][0], has_case, after_comma)
            if found
            else _starts(word[0], evidence, has_case)
        ):
            break
        found.append(word)
        after_comma = is_field and len(found) == 1 and text.startswith(", ", word.end())
        if not (gap := _GAP.match(text, word.end() + after_comma)):
            break
        position = gap.end()
    while found and folded(found[-1][0]) in word_set("particles"):
        found.pop()
    is_doubtful = evidence is _Evidence.POSSIBLE and found and not found[0][0].istitle()
    if is_doubtful and (len(found) < 2 or (has_case and not is_listed(found[1][0]))):
        return []
    return found


def _starts(word: str, evidence: _Evidence, has_case: bool) -> bool:
    is_capital = has_case and word[0].isupper()
    if len(word) == 1:
        return is_capital and evidence is not _Evidence.POSSIBLE
    if _is_no_name(word) and not (
        word.istitle() and len(word) > 3 and is_listed(word) and evidence is _Evidence.SURE
    ):
        return False
    if evidence is _Evidence.SURE:
        return is_capital or is_listed(word) or not _is_ordinary(word)
    if evidence is _Evidence.LIKELY and is_capital and (len(word) > 3 or not word.isupper()):
        return is_listed(word) or not _is_ordinary(word)
    return is_listed(word) and not _is_ordinary(word) and (len(word) > 3 or word.istitle())


def _continues(word: str, first: str, has_case: bool, after_comma: bool) -> bool:
    if folded(word) in word_set("particles") or (len(word) == 1 and word.isupper() and has_case):
        return True
    if after_comma and (is_listed(word) or (word.istitle() and first.istitle() and len(word) > 3)):
        return True
    if _is_no_name(word) or len(word) == 1:
        return False
    if has_case and first[0].isupper():
        return word[0].isupper() and (first.isupper() or not word.isupper() or len(word) > 3)
    return not _is_ordinary(word) and (is_listed(word) or is_listed(first))


def _is_no_name(word: str) -> bool:
    return any(folded(word) in word_set(key) for key in ("not_names", "relatives", "titles"))


def _is_ordinary(word: str) -> bool:
    plain = folded(word)
    is_common = plain in common_words() or plain.removesuffix("s") in common_words()
    return is_common or (_ORDINARY_ENDING.search(plain) is not None and not is_listed(word))
