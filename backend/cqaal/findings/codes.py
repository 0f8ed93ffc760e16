"""An entity's codes: those of the nearest mention that annotators coded, or of the nearest term."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from cqaal.corpus.abbreviations import definitions
from cqaal.corpus.entities import Entity
from cqaal.findings.interface import Annotated
from cqaal.findings.synonyms import rewordings
from cqaal.findings.term_index import LEAST_SIMILARITY, TermIndex, highest
from cqaal.findings.terminology import Terminology, folded

Codes = tuple[str, ...]
Chosen = Mapping[str, Mapping[str, Codes]]
"""By label and folded mention, the usual codes, which are none where people left it without."""

# A near match counts as so much nearer if the note names its code outright, or annotators chose it.
_SAME_NOTE, _IN_USE = 0.2, 0.1
_REWORDED = 0.9  # the share of its similarity that a match through a synonym keeps
# Terms that differ in one of these are spelled alike, and mean different things.
_DISTINCTIONS = [
    re.compile(pattern)
    for pattern in (
        r"\d+",
        r"\b(left|right|izquierd|derech)|(左|右)",
        r"\b(h[yi]per|h[yi]po)",
        r"\b(acute|chronic|agud|crónic)|(急|慢)",
    )
]
_ROMAN = dict(zip(("i", "ii", "iii", "iv", "v", "vi", "vii", "viii"), "12345678", strict=True))


class Coding(NamedTuple):
    codes: Codes
    similarity: float
    is_exact: bool = False


Memo = dict[tuple[str, str], list[Coding]]
"""By folded mention and label, the codings to choose among."""


class CodeModel:
    def __init__(self, chosen: Chosen, terminology: Terminology | None = None) -> None:
        self.chosen, self.terminology = chosen, terminology
        self._mentions = {
            label: [mention for mention, codes in known.items() if codes]
            for label, known in chosen.items()
        }
        self._indexes = {label: TermIndex.of(own) for label, own in self._mentions.items() if own}
        self._in_use = {codes for known in chosen.values() for codes in known.values()}

    def predict(
        self, text: str, entities: Sequence[Entity], memo: Memo
    ) -> Iterator[tuple[int, Coding]]:
        """By position, for each entity of a type that has codes. `memo` is shared by a batch."""
        coded_labels = {*self._indexes, *(self.terminology.label_names if self.terminology else ())}
        candidates = {}
        for position, (label, mentions) in enumerate(_mentions(text, entities)):
            if coded_labels & {"", label}:
                for mention in mentions:
                    if (mention, label) not in memo:
                        memo[mention, label] = self._candidates(mention, label)
                candidates[position] = [memo[mention, label] for mention in mentions]
        named = {c.codes for own in candidates.values() for each in own for c in each if c.is_exact}

        def rank(coding: Coding) -> float:
            lead = _SAME_NOTE * (coding.codes in named) + _IN_USE * (coding.codes in self._in_use)
            return coding.similarity + lead * bool(coding.codes)

        for position, own in candidates.items():
            codings = [max(each, key=rank) for each in own]
            yield position, next((each for each in codings if each.codes), codings[0])

    def _candidates(self, mention: str, label: str) -> list[Coding]:
        known, terminology = self.chosen.get(label, {}), self.terminology
        if codes := known.get(mention):
            return [Coding(codes, 1.0, is_exact=True)]
        if terminology and (listed := terminology.exact(mention, label)):
            return [_if_unambiguous(listed, 1.0)._replace(is_exact=True)]
        if mention in known:
            return [Coding((), 1.0)]
        others = rewordings(mention, terminology.synonyms) if terminology else ()
        near = (
            coding._replace(similarity=share * coding.similarity)
            for wording, share in ({mention: 1.0} | dict.fromkeys(others, _REWORDED)).items()
            for term, coding in self._nearest(wording, label)
            if not _contradicts(mention, term)
        )
        return [Coding((), LEAST_SIMILARITY), *near]

    def _nearest(self, mention: str, label: str) -> Iterator[tuple[str, Coding]]:
        if index := self._indexes.get(label):
            for row, similarity in highest(index.similarities(mention)):
                term = self._mentions[label][row]
                yield term, Coding(self.chosen[label][term], similarity)
        if self.terminology:
            for term, similarity in self.terminology.nearest(mention, label):
                yield term, _if_unambiguous(self.terminology.exact(term, label), similarity)


def chosen_in(notes: Sequence[Annotated]) -> Chosen:
    """A blank counts only in a note where something was coded."""
    votes: defaultdict[tuple[str, str], defaultdict[Codes, float]] = defaultdict(
        lambda: defaultdict(float)
    )
    for note in notes:
        entities = note.findings.entities
        if any(entity.codes for entity in entities):
            pairs = zip(entities, _mentions(note.text, entities), strict=True)
            # Once a note, or one long note would outvote all the others.
            for label, mention, codes in dict.fromkeys(
                (label, mention, entity.codes) for entity, (label, own) in pairs for mention in own
            ):
                votes[label, mention][codes] += note.weight
    chosen: dict[str, dict[str, Codes]] = {}
    for (label, mention), weights in sorted(votes.items()):
        chosen.setdefault(label, {})[mention] = max(weights, key=lambda c: (weights[c], len(c)))
    return chosen


def _contradicts(mention: str, term: str) -> bool:
    found = zip(_distinctions(mention), _distinctions(term), strict=True)
    return any(one - other and other - one for one, other in found)


@lru_cache(maxsize=1000)  # a mention meets many terms, and its rewordings find the same ones
def _distinctions(term: str) -> tuple[frozenset[object], ...]:
    in_digits = " ".join(_ROMAN.get(word, word) for word in term.split())
    return tuple(frozenset(pattern.findall(in_digits)) for pattern in _DISTINCTIONS)


def _if_unambiguous(codes: Sequence[str], similarity: float) -> Coding:
    """Which of a term's codes is meant is for an annotator to say."""
    distinct = set(codes)
    return Coding(tuple(distinct) if len(distinct) == 1 else (), similarity / max(len(distinct), 1))


def _mentions(text: str, entities: Sequence[Entity]) -> Iterator[tuple[str, list[str]]]:
    """Each entity's label and folded words: first with the note's abbreviations spelled out."""
    meanings: dict[str, str] = {}
    for short, (start, end) in definitions(text):
        # An entity that ends where the long form does says best where that starts.
        first = min((each.start for each in entities if each.end == end), default=start)
        meanings.setdefault(folded(text[slice(*short)]), folded(text[first:end]))
    for entity in entities:
        mention = spelled_out = folded(entity.words(text))
        for abbreviation, meaning in meanings.items():
            if meaning not in spelled_out:
                spelled_out = f" {spelled_out} ".replace(
                    f" {abbreviation} ", f" {meaning} "
                ).strip()
        yield entity.label, list(dict.fromkeys([spelled_out, mention]))
