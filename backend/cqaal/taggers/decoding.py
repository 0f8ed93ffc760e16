"""From a note's scores to its best tags, with what the rest of the note says about each word."""

import re
from dataclasses import dataclass

import numpy as np

from cqaal.taggers import lattice
from cqaal.taggers.arrays import Floats, Integers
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

    @classmethod
    def after(cls, entities: int) -> "Decoding":
        """A tagger that has seen few entities takes too many new words for none."""
        penalty = 0.6 / (1 + entities / 3000) if entities else 0.0
        return cls(penalty, abbreviation_bonus=1.0, repeat_bonus=4.0)

    def best_tags(self, notes: TokenizedNotes, emissions: Floats, transitions: Floats) -> Integers:
        """The emissions are left with the penalty and the bonuses in them."""
        emissions[:, OUTSIDE] -= self.outside_penalty
        tags = _best_tags(notes, emissions, transitions)
        bonuses = (_abbreviations, self.abbreviation_bonus), (_repeats, self.repeat_bonus)
        for find, bonus in bonuses:
            if bonus and (places := find(notes, tags)):
                for first, stop, tag, share in places:
                    emissions[first, tag] += bonus * share
                    emissions[first + 1 : stop, tag + 1] += bonus * share
                tags = _best_tags(notes, emissions, transitions)
        return tags


# A range of tokens, the B tag that it should have, and each token's share of the bonus.
_Place = tuple[int, int, int, float]


def _abbreviations(notes: TokenizedNotes, tags: Integers) -> list[_Place]:
    firsts, lasts = entity_tokens(tags)
    bracketed = np.append(notes.open_brackets[1:], False)[lasts]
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


def _best_tags(notes: TokenizedNotes, emissions: Floats, transitions: Floats) -> Integers:
    """The best legal tags, with any line ends taken off the end of an entity."""
    tags = lattice.best_paths(emissions, notes.bounds, transitions)
    while True:
        _, lasts = entity_tokens(tags)
        trailing = lasts[notes.line_ends[lasts]]
        if not len(trailing):
            return tags
        tags[trailing] = 0
