"""A note as the components read it: folded words, in sentences."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate

from cqaal.corpus.entities import Entity
from cqaal.corpus.spans import Span
from cqaal.corpus.tokens import tokenize
from cqaal.taggers.dictionary import folded_words

LINE_END = "\n"

_STOPS = frozenset(".!?。")
_GOES_ON = frozenset([",", "、", "and", "or", "nor", "y", "o", "ni"])


class Context:
    """Nothing is worked out until it is asked for, since codes need only the text."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _offsets(self) -> list[list[int]]:
        offsets: list[list[int]] = tokenize(self.text).tolist()
        return offsets

    @cached_property
    def starts(self) -> list[int]:
        return [start for start, _ in self._offsets]

    @cached_property
    def ends(self) -> list[int]:
        return [end for _, end in self._offsets]

    @cached_property
    def words(self) -> list[str]:
        return [
            "0" if word.isdecimal() else word for word in folded_words(self.text, self._offsets)
        ]

    @cached_property
    def _sentences(self) -> list[int]:
        return [0, *accumulate(map(self._ends_a_sentence, range(len(self.words))))]

    def tokens(self, entity: Entity | Span) -> range:
        """Those that it touches."""
        return range(bisect_right(self.ends, entity.start), bisect_left(self.starts, entity.end))

    def sentence(self, token: int) -> range:
        number = self._sentences[token]
        last = min(bisect_right(self._sentences, number), len(self.words))
        return range(bisect_left(self._sentences, number), last)

    def sentences_between(self, first: int, second: int) -> int:
        return abs(self._sentences[second] - self._sentences[first])

    def before(self, tokens: range, most: int) -> list[str]:
        """The words of its sentence, the nearest first."""
        first = max(self.sentence(tokens.start).start, tokens.start - most)
        return self.words[first : tokens.start][::-1]

    def after(self, tokens: range, most: int) -> list[str]:
        stop = min(self.sentence(max(tokens.stop - 1, 0)).stop, tokens.stop + most)
        return self.words[tokens.stop : stop]

    def _ends_a_sentence(self, token: int) -> bool:
        word, following = self.words[token], self.text[self.ends[token] : self.ends[token] + 1]
        if word == LINE_END:  # unless the note was wrapped at a fixed width
            is_single = self.ends[token] - self.starts[token] <= len("\r\n")
            return not (is_single and (following.islower() or self.words[token - 1] in _GOES_ON))
        return word in _STOPS and not (word == "." and following.isascii() and following.isalnum())
