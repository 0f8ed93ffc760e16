"""Errors and warnings in the reader's language, naming the pages' fields in place of flags.

They are written once, in English, and reach a page as plain text: from a worker, the database
or a file. So they are recognised by their wording, in which `{0}` stands for whatever varies.
"""

import re
from functools import cache
from typing import NamedTuple

from babel.messages.pofile import read_po

from cqaal.web.pages.language import CATALOGS, current_language

_LONGEST = 2000  # characters; no message of ours is near it
_QUOTED = re.compile(r"""['"].*['")…]""", re.DOTALL)
_PLACEHOLDER = re.compile(r"\{(\d)\}")


class _Wording(NamedTuple):
    pieces: list[str]  # the fixed ones
    pattern: re.Pattern[str]
    translation: str


def cause(message: object, language: str | None = None) -> str:
    """What another program said, or a user typed, stays as it is."""
    text, language = str(message)[:_LONGEST], language or current_language()
    for pieces, pattern, translation in _wordings(language):
        if all(piece in text for piece in pieces) and (found := pattern.fullmatch(text)):
            parts = [e if _QUOTED.fullmatch(e) else cause(e, language) for e in found.groups()]
            return _filled(translation, parts)
    return text


def _filled(translation: str, parts: list[str]) -> str:
    return _PLACEHOLDER.sub(lambda place: parts[int(place[1])], translation)


@cache
def _wordings(language: str) -> list[_Wording]:
    """Those that say the most come first, so that a sentence is not taken for one of its parts."""
    # The English catalog has only those that name a flag, which may be part of any other.
    catalog, wordings = {english: english for english in _catalog("zh")} | _catalog(language), []
    for english, translation in catalog.items():
        pieces = _PLACEHOLDER.split(english)[::2]
        pattern = re.compile("(.*?)".join(map(re.escape, pieces)), re.DOTALL)
        wordings.append(_Wording(pieces, pattern, translation))
    return sorted(wordings, key=lambda each: -sum(map(len, each.pieces)))


def _catalog(language: str) -> dict[str, str]:
    with (CATALOGS / "causes" / f"{language}.po").open("rb") as stream:
        return {str(each.id): str(each.string) for each in read_po(stream) if each.id}
