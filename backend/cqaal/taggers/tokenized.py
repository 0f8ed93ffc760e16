"""Texts as the taggers see them: tokens laid end to end, each with a few hashed features."""

import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cqaal.corpus.tokens import APOSTROPHES, CharacterMap, Offsets, tokenize
from cqaal.taggers.arrays import Integers, Keys, bounds_of
from cqaal.taggers.compiled import compiled
from cqaal.taggers.windows import cut_windows, pauses_after

Scalar = TypeVar("Scalar", bound=np.generic)


class TokenFeature(IntEnum):
    """The columns of `TokenizedNotes.features`. A token that lacks a feature has 0."""

    WORD = 0  # in lower case and normal width, with 0 for every digit
    SHAPE = 1  # the classes of its first and last character, and whether a space precedes it
    PREFIX = 2
    SUFFIX = 3
    LENGTH = 4
    LINE = 5  # the first word of its line, which in a form names the field
    NOTE = 6  # the first word of its note, which tells one kind of note from another
    STEM = 7  # a longer prefix
    ENDING = 8  # a longer suffix
    TAIL = 9  # a shorter one
    CASE = 10  # its shape, without the space
    # These are there only once `WordClusters` has marked the notes.
    COARSE = 11
    MIDDLING = 12
    FINE = 13
    # And these once `WordClasses` has.
    CLASS = 14
    HEAD = 15  # the class of the word that its phrase leads to: "disease" for "Graves"
    MEANING = 16  # for an abbreviation that the note defines, the class of its long form's head


CLUSTERS = [TokenFeature.COARSE, TokenFeature.MIDDLING, TokenFeature.FINE]
CLASSES = [TokenFeature.CLASS, TokenFeature.HEAD, TokenFeature.MEANING]


def _fold(character: str) -> int:
    if character.isdecimal():
        return ord("0")
    plain = unicodedata.normalize("NFKC", character).translate(APOSTROPHES)
    return ord(plain.lower().replace("\r", "\n")[0])


def _classify(character: str) -> int:
    category = unicodedata.category(character)
    return _fold(character) if category[0] in "PC" else int.from_bytes(category.encode())


_FOLDED, _CATEGORIES = CharacterMap(_fold), CharacterMap(_classify)
_LINE_END = ord("\n")
_AFFIX, ROOT = 3, 5
MIXER = np.uint64(0x9E3779B97F4A7C15)


class TokenizedNotes:
    """The tokens of several texts. Those of text n are the rows `bounds[n]:bounds[n + 1]`."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts, self.has_clusters, self.has_classes = texts, False, False
        joined = " ".join(texts)  # one pass over all is much quicker than one over each
        places = tokenize(joined)
        text_starts = bounds_of(np.array([len(text) + 1 for text in texts], dtype=np.int64))
        self.bounds = np.searchsorted(places[:, 0], text_starts)
        shifts = np.repeat(text_starts[:-1], np.diff(self.bounds)).astype(np.int32)
        self.offsets: Offsets = places - shifts[:, None]
        folded = _FOLDED.apply(joined)
        initials = folded[places[:, 0]]
        self.line_ends = initials == _LINE_END
        # 1 where a bracket opens, and -1 where one closes.
        self.brackets = (initials == ord("(")).astype(np.int8) - (initials == ord(")"))
        self.features = np.zeros((len(places), len(TokenFeature)), dtype=np.uint64)
        _fill_features(folded, _CATEGORIES.apply(joined), places, self.bounds, self.features)
        self._pauses = pauses_after(joined, places)

    def __len__(self) -> int:
        return len(self.features)

    @property
    def are_words(self) -> bool:
        """Whether a token is usually a word, and not one character as in Chinese."""
        return bool(self.features[:, TokenFeature.LENGTH].sum() > 2 * len(self))

    def by_note(self, values: NDArray[Scalar]) -> list[NDArray[Scalar]]:
        """An array with a row for each token, cut into one for each note."""
        return [values[first:stop] for first, stop in pairwise(self.bounds.tolist())]

    def words(self, *, spaced: bool = False) -> list[str]:
        """Each token as it is written, and if `spaced` with any space before it."""
        pairs = zip(self.texts, self.by_note(self.offsets), strict=True)
        return [
            text[start - (spaced and text[start - 1 : start] == " ") : end]
            for text, offsets in pairs
            for start, end in offsets.tolist()
        ]

    def windows(self, size: int) -> Integers:
        """(windows, 2): ranges of at most `size` tokens, none of which crosses two notes."""
        windows = [
            (first + start, first + stop)
            for first, pauses in zip(self.bounds.tolist(), self.by_note(self._pauses), strict=False)
            for start, stop in cut_windows(pauses, size)
        ]
        return np.array(windows, dtype=np.int64).reshape(-1, 2)

    def note_of(self, tokens: Integers) -> Integers:
        return np.searchsorted(self.bounds, tokens, side="right") - 1


@compiled
def _hash(folded: NDArray[np.uint32], start: int, end: int) -> np.uint64:
    key = np.uint64(0)
    for at in range(start, end):
        key = (key + folded[at]) * MIXER
    return key


@compiled
def _fill_features(
    folded: NDArray[np.uint32],
    classes: NDArray[np.uint32],
    places: Offsets,
    bounds: Integers,
    features: Keys,
) -> None:
    for note in range(len(bounds) - 1):
        line = first = bounds[note]
        for token in range(first, bounds[note + 1]):
            start, end = places[token, 0], places[token, 1]
            if folded[start] == _LINE_END:
                end = start + 1
            length, word = end - start, _hash(folded, start, end)
            prefix = suffix = stem = ending = tail = np.uint64(0)
            if length > _AFFIX:
                prefix, suffix = (
                    _hash(folded, start, start + _AFFIX),
                    _hash(folded, end - _AFFIX, end),
                )
                tail = _hash(folded, end - 2, end)
            if length >= ROOT:
                stem, ending = _hash(folded, start, start + ROOT), _hash(folded, end - ROOT, end)
            spaced = token > first and places[token - 1, 1] < start
            shape = ((classes[start] + MIXER) * MIXER + classes[end - 1]) * MIXER
            features[token, 0] = word  # the columns are those of `TokenFeature`
            features[token, 1] = shape + np.uint64(spaced)
            features[token, 2] = prefix
            features[token, 3] = suffix
            features[token, 4] = min(length, 12)
            features[token, 5] = features[line, 0]
            features[token, 6] = features[first, 0]
            features[token, 7], features[token, 8], features[token, 9] = stem, ending, tail
            features[token, 10] = shape
            if folded[start] == _LINE_END:
                line = token + 1
