"""From a note's scores to its best tags, with what the rest of the note says about each word."""

import re
from dataclasses import dataclass

import numpy as np

from cqaal.taggers import lattice
from cqaal.taggers.arrays import Flags, Floats, Integers, bounds_of
from cqaal.taggers.features import Vocabulary
from cqaal.taggers.tags import OUTSIDE, entity_tokens
from cqaal.taggers.tokenized import MIXER, TokenFeature, TokenizedNotes

_ABBREVIATION = re.compile(r"\s*[(（]\s*([^\W\d_][\w-]{1,9})\s*[)）;,]")


@dataclass(frozen=True, slots=True)
class Decoding:
    """In log odds. Its fields are stored in `tagger.json`."""

    outside_penalty: float = 0.0  # for each token that is in no entity
    abbreviation_bonus: float = 0.0  # for a short word in brackets after an entity
    repeat_bonus: float = 0.0  # for words that are an entity elsewhere in their note
    bracket_penalty: float = 0.0  # for a bracket in an entity that lacks the other one

    @classmethod
    def after(cls, entities: int) -> "Decoding":
        """A tagger that has seen few entities takes too many new words for none."""
        inexperience = 1 / (1 + entities / 3000) if entities else 0.0
        return cls(0.6 * inexperience, 1.0, repeat_bonus=4 * inexperience, bracket_penalty=3.0)

    def best_tags(self, notes: TokenizedNotes, emissions: Floats, transitions: Floats) -> Integers:
        """The emissions are left with the penalty and the bonuses in them."""
        emissions[:, OUTSIDE] -= self.outside_penalty
        tags = _best_tags(emissions, notes.bounds, notes.line_ends, transitions)
        for find, bonus in (
            (_abbreviations, self.abbreviation_bonus),
            (_lone_brackets, self.bracket_penalty),
            (_repeats, self.repeat_bonus),
        ):
            if bonus and (places := find(notes, tags)):
                for first, stop, tag, share in places:
                    emissions[first, tag] += bonus * share
                    emissions[first + 1 : stop, tag + 1] += bonus * share
                changed = notes.note_of(np.array([place[0] for place in places]))
                again, lengths = np.isin(range(len(notes.texts)), changed), np.diff(notes.bounds)
                rows, bounds = np.repeat(again, lengths), bounds_of(lengths[again])
                tags[rows] = _best_tags(emissions[rows], bounds, notes.line_ends[rows], transitions)
        return tags


# A range of tokens, the tag that it should start with, and each token's share of the bonus.
_Place = tuple[int, int, int, float]


def _abbreviations(notes: TokenizedNotes, tags: Integers) -> list[_Place]:
    firsts, lasts = entity_tokens(tags)
    bracketed = np.append(notes.brackets[1:] > 0, False)[lasts]
    places = []
    for first, last in zip(firsts[bracketed].tolist(), lasts[bracketed].tolist(), strict=True):
        note = int(notes.note_of(np.array(first)))
        text, start, end = notes.texts[note], notes.offsets[first, 0], notes.offsets[last, 1]
        found = _ABBREVIATION.match(text, end)
        if found and found[1][0].lower() in text[start:end].lower():
            starts = notes.offsets[last : notes.bounds[note + 1], 0]
            short, stop = (last + np.searchsorted(starts, found.span(1))).tolist()
            places.append((short, stop, int(tags[first]), 1.0))
    return places


def _lone_brackets(notes: TokenizedNotes, tags: Integers) -> list[_Place]:
    firsts, lasts = entity_tokens(tags)
    depths = np.append(0, np.cumsum(notes.brackets))
    unclosed = np.sign(depths[lasts + 1] - depths[firsts])
    places = []
    for entity in np.flatnonzero(unclosed).tolist():
        first, stop, kind = firsts[entity], lasts[entity] + 1, unclosed[entity]
        alike = first + np.flatnonzero(notes.brackets[first:stop] == kind)
        lone = int(alike[-1] if kind > 0 else alike[0])
        places.append((lone, lone + 1, OUTSIDE, 1.0))
    return places


def _repeats(notes: TokenizedNotes, tags: Integers) -> list[_Place]:
    """An entity of single characters, as in Chinese, stands inside too many other words."""
    words = notes.features[:, TokenFeature.WORD]
    long_words = np.append(0, np.cumsum(notes.features[:, TokenFeature.LENGTH] > 1))
    firsts, lasts = entity_tokens(tags)
    spelled = long_words[lasts + 1] > long_words[firsts]
    firsts, lasts = firsts[spelled], lasts[spelled]
    owners = np.repeat(np.arange(len(notes.texts), dtype=np.uint64), np.diff(notes.bounds))
    keys = words * MIXER + owners  # equal for one word in one note
    mentions: dict[int, dict[bytes, int]] = {}
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        mentions.setdefault(int(keys[first]), {})[keys[first : last + 1].tobytes()] = tags[first]
    places, free, may_repeat = (
        [],
        0,
        Vocabulary(np.unique(keys[firsts] * MIXER)).rows(keys * MIXER) > 0,
    )
    for first in np.flatnonzero(may_repeat & (tags == OUTSIDE)).tolist():
        for mention, tag in sorted(
            mentions.get(int(keys[first]), {}).items(), key=lambda m: -len(m[0])
        ):
            stop = first + len(mention) // keys.itemsize
            if (
                first >= free
                and keys[first:stop].tobytes() == mention
                and not tags[first:stop].any()
            ):
                places.append((first, stop, tag, 1 / (stop - first)))
                free = stop
    return places


def _best_tags(
    emissions: Floats, bounds: Integers, line_ends: Flags, transitions: Floats
) -> Integers:
    """The best legal tags, with any line ends taken off the end of an entity."""
    tags = lattice.best_paths(emissions, bounds, transitions)
    while True:
        _, lasts = entity_tokens(tags)
        trailing = lasts[line_ends[lasts]]
        if not len(trailing):
            return tags
        tags[trailing] = 0
