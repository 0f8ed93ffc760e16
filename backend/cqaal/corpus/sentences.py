"""Where a note's sentences and sections begin. In doubt, a sentence goes on."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

_GAP = regex.compile(
    r"[\r\n]\s*"
    # A short word with a capital is a title or an initial more often than a sentence's end.
    r"|(?<=(?:\p{Ll}{2}\p{L}{3}|\b\p{Ll}{3,4}|\p{Lu}{2}|[\d)\]%])[.!?])[^\S\r\n]+(?=\p{Lu})"
    r"|(?<=[。！？；])(?![”’）」。！？；\r\n])[^\S\r\n]*+(?![\r\n])"
)
_FINISHED = regex.compile(r"(?<!\b\p{Lu}\p{Ll}{0,3})\.$|[!?;。！？；]$")
_HEADING = regex.compile(
    r"[\p{Lu}\p{Han}][^\r\n.,，。:：]{0,40}[:：]|\p{Lu}[\p{Lu} /&]{3,40}+[\r\n]"
)
_LIST_ITEM = regex.compile(r"[-•*#]|\d{1,2}[.)、]")
_BLANK_LINE = regex.compile(r"\n[^\S\n]*\n|\r\r")
_SHORT_LINE = 50  # characters: a longer line may have been wrapped


class Sentence(NamedTuple):
    start: int
    end: int
    opens_section: bool


def sentences(text: str) -> Iterator[Sentence]:
    """They have no white space at their edges, and only that lies between them."""
    start, opens_section, last = len(text) - len(text.lstrip()), True, len(text.rstrip())
    line_start = start
    for gap in _GAP.finditer(text, start, last):
        before, after = text[max(start, line_start) : gap.start()].rstrip(), gap.end()
        is_line_end = gap[0][:1] in ("\r", "\n")
        is_section = is_line_end and bool(_BLANK_LINE.search(gap[0]) or _HEADING.match(text, after))
        is_short = gap.start() - line_start < _SHORT_LINE and not text[after : after + 1].islower()
        end = max(start, line_start) + len(before)
        line_start = after if is_line_end else line_start
        is_over = is_section or is_short or _LIST_ITEM.match(text, after)
        if is_line_end and not (is_over or _FINISHED.search(before[-8:])):
            continue
        if before.endswith((":", "：")) or after == last:
            continue
        yield Sentence(start, end, opens_section)
        start, opens_section = after, is_section
    if start < last:
        yield Sentence(start, last, opens_section)


def heading_before(text: str, place: int) -> tuple[int, int] | None:
    """The range of the last heading that opens a line before this place."""
    starts = [0, *(gap.end() for gap in regex.finditer(r"[\r\n]\s*", text, endpos=place))]
    found = (_HEADING.match(text, start, place) for start in reversed(starts))
    return next((heading.span() for heading in found if heading), None)
