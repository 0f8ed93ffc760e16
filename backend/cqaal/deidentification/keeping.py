"""The keep-list: drugs and eponyms, which look like names and which research needs."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from pathlib import Path

from cqaal.corpus.formats.grids import Grid, open_grids
from cqaal.corpus.formats.sources import open_file
from cqaal.deidentification.kinds import Identifier, Kind, Layer
from cqaal.deidentification.matching import Matcher, Words, words_of
from cqaal.deidentification.vocabulary import folded, one_of, pattern, word_set, words

_NEAR = 30  # characters, within which an eponym's head stands
_LONGEST = 200  # of a kept term
_INTRODUCED = r"(?r)(?:${titles}\.?|${relatives},?|:)${space}*"


class _Strength(IntEnum):
    EPONYM = 0  # a person's name too, so it counts only as part of a phrase
    WORD = 1  # may still be this patient's name, so it does not outrank that name's repeats
    PHRASE = 2
    OWN = 3  # the user's, which outranks all but what is known or labelled


class KeepList:
    def __init__(self, own: Sequence[str] = ()) -> None:
        lists = {
            _Strength.EPONYM: words("eponyms", "keep"),
            _Strength.WORD: (*words("drugs", "keep"), *words("eponyms_alone", "keep")),
            _Strength.OWN: own,
        }
        self._matcher = Matcher(
            {tuple(words_of(t)): s for s, terms in lists.items() for t in terms}
        )
        heads = one_of({*words("heads", "keep"), *map(folded, words("heads", "keep"))})
        self._head_after = pattern(rf"(?:['’]s?)?[ -]?{heads}")
        self._head_before = pattern(rf"(?r){heads} de (?:la |von )?")
        stems = "|".join(words("stems", "keep"))
        self._by_stem = pattern(rf"\b\p{{L}}{{6,30}}+(?<=...(?:{stems}))")

    def sifted(self, found: Iterable[Identifier], text: Words) -> list[Identifier]:
        """Whatever is left of each identifier once the kept words are cut out of it."""
        kept, sifted = sorted(self._kept(text)), list[Identifier]()
        for each in found:
            near = kept[
                bisect_left(kept, (each.start - _LONGEST,)) : bisect_left(kept, (each.end,))
            ]
            cuts = [
                (a, b)
                for a, b, strength in near
                if b > each.start and _yields(each, strength, text.text)
            ]
            sifted += _rest(each, cuts, text.text) if cuts else [each]
        return sifted

    def _kept(self, text: Words) -> Iterator[tuple[int, int, _Strength]]:
        for start, end, strength in self._matcher.find(text):
            after = self._head_after.match(text.text, end)
            before = self._head_before.match(text.text, max(start - _NEAR, 0), start)
            if strength is not _Strength.OWN and (after or before):
                start, end = before.start() if before else start, after.end() if after else end
                yield start, end, _Strength.PHRASE
            elif strength:
                yield start, end, strength
        for match in self._by_stem.finditer(text.text):
            yield match.start(), match.end(), _Strength.WORD


def read_keep_list(path: Path) -> tuple[str, ...]:
    """A term a line, or in a table's first column. A line that starts with # is a comment."""
    with open_file(path) as source, open_grids(source) as grids:
        tables = [grid for grid in grids if grid.is_sheet] or [max(grids, key=_regular_width)]
        terms = (row.cells[0].strip() for grid in tables for row in grid.rows())
        return tuple(dict.fromkeys(term for term in terms if term and not term.startswith("#")))


def _regular_width(grid: Grid) -> int:
    return min((len(row.cells) for row in grid.top if not row.cells[0].startswith("#")), default=0)


@lru_cache(maxsize=2)
def keep_list(own: tuple[str, ...] = ()) -> KeepList:
    return KeepList(own)


def _yields(found: Identifier, strength: _Strength, text: str) -> bool:
    if found.layer in (Layer.KNOWN, Layer.LABELLED):
        return False
    if strength is _Strength.OWN or found.layer is Layer.UNSURE:
        return True
    if found.kind not in (Kind.NAME, Kind.PLACE, Kind.OTHER):
        return False  # an address or an e-mail may have any word in it
    if pattern(_INTRODUCED).match(text, max(found.start - _NEAR, 0), found.start):
        return found.layer is Layer.MODEL
    return strength is _Strength.PHRASE or found.layer is not Layer.REPEAT


def _rest(found: Identifier, cuts: Sequence[tuple[int, int]], text: str) -> Iterator[Identifier]:
    position = found.start
    for start, end in (*cuts, (found.end, found.end)):
        rest = text[position:start]
        if any(len(word) > 1 and word not in word_set("particles") for word in words_of(rest)):
            first = start - len(rest.lstrip(" -,'’"))
            yield found._replace(start=first, end=position + len(rest.rstrip(" -,")))
        position = max(position, end)
