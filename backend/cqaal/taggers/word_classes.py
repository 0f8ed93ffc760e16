"""Medical words by class, so that a tagger that has learned "gastritis" knows "otitis" too."""

import tomllib
from collections.abc import Mapping
from functools import cache
from itertools import product
from pathlib import Path
from string import ascii_lowercase
from typing import Self

import numpy as np

from cqaal.corpus.abbreviations import definitions
from cqaal.taggers.arrays import Arrays, Flags, Integers, Keys, under
from cqaal.taggers.compiled import compiled
from cqaal.taggers.features import Vocabulary
from cqaal.taggers.tokenized import ROOT, TokenFeature, TokenizedNotes

_PREFIX = "classes/"
_LEAST_SHARE = 0.01  # of the tokens, or the notes are in a language that the lists lack
_REACH = 3  # the words before a head that belong to it
_NO_HEAD = 1 << 32


class WordClasses:
    def __init__(self, arrays: Arrays) -> None:
        """`word_classes` and `ending_classes` start with a 0, for what is not listed.

        `heads` and `breaks` say of each class whether it ends a name, or stands between two.
        """
        self._arrays = arrays
        self._words, self._endings = Vocabulary(arrays["words"]), Vocabulary(arrays["endings"])
        self._of_words, self._of_endings = arrays["word_classes"], arrays["ending_classes"]
        self._heads, self._breaks = arrays["heads"], arrays["breaks"]

    @staticmethod
    def suited_to(notes: TokenizedNotes) -> "WordClasses | None":
        is_word = notes.features[:, TokenFeature.LENGTH] > 1
        known = np.count_nonzero(_built_in()._classes(notes)[is_word])
        return _built_in() if known > _LEAST_SHARE * len(notes) else None

    def mark(self, notes: TokenizedNotes) -> None:
        features, classes = notes.features, self._classes(notes)
        heads, breaks = classes * self._heads[classes], self._breaks[classes] | notes.line_ends
        features[:, TokenFeature.CLASS] = classes
        is_word = features[:, TokenFeature.LENGTH] > 1
        _fill_heads(heads, breaks, is_word, notes.bounds, features[:, TokenFeature.HEAD])
        spellings = features[:, TokenFeature.WORD] ^ features[:, TokenFeature.CASE]
        _fill_meanings(heads, spellings, _defined(notes), features[:, TokenFeature.MEANING])
        notes.has_classes = True

    def arrays(self) -> Arrays:
        return {_PREFIX + name: array for name, array in self._arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self | None:
        own = under(_PREFIX, arrays)
        return cls(own) if own else None

    def _classes(self, notes: TokenizedNotes) -> Keys:
        words = self._words.rows(notes.features[:, TokenFeature.WORD].copy())
        endings = self._endings.rows(notes.features[:, TokenFeature.ENDING].copy())
        return np.where(words, self._of_words[words], self._of_endings[endings])


@cache
def _built_in() -> WordClasses:
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))

    def listed(key: str) -> dict[str, int]:
        return {
            form: number
            for number, own in enumerate(lists.values())
            for word in own.get(key, "").split()
            for form in ([word] if own.get("breaks") else [word, *_plurals(word)])
        }

    # Each is made as long as a token's `ENDING`, in every way, so that one look-up finds it.
    endings = {
        ("".join(start) + ending)[-ROOT:]: number
        for ending, number in sorted(listed("endings").items(), key=lambda each: len(each[0]))
        for start in product(ascii_lowercase, repeat=max(ROOT - len(ending), 0))
    }
    roles = {
        role: np.array([own.get(role, False) for own in lists.values()])
        for role in ("heads", "breaks")
    }
    return WordClasses(_table("word", listed("words")) | _table("ending", endings) | roles)


def _plurals(word: str) -> list[str]:
    if word.endswith("y"):
        return [word[:-1] + "ies", word + "s"]
    return [word + "s", word + "es"] if word[-1] in "dhlnrsx" else [word + "s"]


def _table(name: str, classes: Mapping[str, int]) -> Arrays:
    keys = TokenizedNotes([" ".join(classes)]).features[:, TokenFeature.WORD].copy()
    return {f"{name}s": keys, f"{name}_classes": np.array([0, *classes.values()], np.uint64)}


def _defined(notes: TokenizedNotes) -> Integers:
    """(abbreviations, 6): the ranges of tokens of each one's note, short form and long form."""
    rows = [np.empty((0, 6), dtype=np.int64)]
    for number, text in enumerate(notes.texts):
        latest = {text[slice(*short)]: (*short, *long) for short, long in definitions(text)}
        if places := [(0, len(text), *each) for each in latest.values()]:
            first, stop = notes.bounds[number : number + 2]
            rows.append(first + np.searchsorted(notes.offsets[first:stop, 0], places))
    return np.concatenate(rows)


@compiled
def _fill_heads(heads: Keys, breaks: Flags, is_word: Flags, bounds: Integers, found: Keys) -> None:
    for note in range(len(bounds) - 1):
        head, reach = np.uint64(0), 0
        for token in range(bounds[note + 1] - 1, bounds[note] - 1, -1):
            reach *= not breaks[token]
            if reach > 0:
                found[token] = head
            reach -= is_word[token]
            if heads[token]:
                head, reach = heads[token], _REACH


@compiled
def _fill_meanings(heads: Keys, spellings: Keys, defined: Integers, found: Keys) -> None:
    for first, stop, short, short_stop, long, long_stop in defined:
        meaning, length = np.uint64(_NO_HEAD), short_stop - short
        for token in range(long, long_stop):
            meaning = heads[token] or meaning
        for token in range(first, stop - length + 1):
            same = 0
            while same < length and spellings[token + same] == spellings[short + same]:
                same += 1
            if same == length:
                found[token : token + length] = meaning
