"""Finding given words and numbers again, whatever their case, accents, spacing or punctuation."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise
from typing import Generic, TypeVar

import ahocorasick
import regex

from cqaal.deidentification.vocabulary import folded

Meaning = TypeVar("Meaning")

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"
# A capital after a small letter starts a word, as in a file's name.
_WORD = regex.compile(
    rf"{_UNSPACED}|\d+|(?:(?!{_UNSPACED})\p{{L}}\p{{M}}*)(?:(?!{_UNSPACED}|(?<=\p{{Ll}})\p{{Lu}})\p{{L}}\p{{M}}*)*"
)
_WIDEST_GAP = 3  # characters between two words of one term, white space aside
_LONG_NUMBER = 6  # digits, from which it is found inside a longer number too


def words_of(text: str) -> list[str]:
    return [folded(word) for word in _WORD.findall(text)]


class Words:
    """A text's words, laid end to end with nothing between them."""

    def __init__(self, text: str) -> None:
        found = list(_WORD.finditer(text))
        plain = [folded(word[0]) for word in found]
        self.text, self.spans, self.joined = text, [word.span() for word in found], "".join(plain)
        self.edges = list(accumulate(map(len, plain), initial=0))


class Matcher(Generic[Meaning]):
    def __init__(self, terms: Mapping[tuple[str, ...], Meaning]) -> None:
        """Each term is given as its `words_of`. Of those that read alike, the first counts."""
        self._automaton = ahocorasick.Automaton()
        for term, meaning in reversed(list(terms.items())):
            if joined := "".join(term):
                self._automaton.add_word(
                    joined, (joined, len(term) == 1 and joined.isalpha(), meaning)
                )
        self._automaton.make_automaton()

    def find(self, words: Words) -> Iterator[tuple[int, int, Meaning]]:
        for last, (term, is_one_word, meaning) in (
            self._automaton.iter(words.joined) if len(self._automaton) else ()
        ):
            start = last + 1 - len(term)
            first, final = (bisect_right(words.edges, each) - 1 for each in (start, last))
            is_whole = words.edges[first] == start and words.edges[final + 1] == last + 1
            spans = words.spans[first : final + 1]
            gaps = [words.text[one[1] : other[0]] for one, other in pairwise(spans)]
            if is_one_word and any(map(str.isspace, "".join(gaps))):
                continue  # "Ana" is not in "an a"
            is_near = all(len("".join(gap.split())) <= _WIDEST_GAP for gap in gaps)
            if is_near and (is_whole or (term.isdecimal() and len(term) >= _LONG_NUMBER)):
                yield spans[0][0], spans[-1][1], meaning
