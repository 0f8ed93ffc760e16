"""Terms that are marked wherever they stand: the user's own, and those learned from labels."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import ahocorasick

from cqaal.corpus.spans import Span, Spans, trimmed, without_overlaps
from cqaal.corpus.tokens import APOSTROPHES, tokenize
from cqaal.errors import InputError
from cqaal.taggers.files import read_versioned, write_versioned
from cqaal.taggers.interface import Example

FORMAT = 1
FILE_NAME = "dictionary.json"
_LISTED_CONFIDENCE = 0.9
_LONGEST_ACRONYM = 4  # letters
_GAP = "\x1f"  # white space to the tokenizer, so never part of a token


class Entry(NamedTuple):
    label: str
    confidence: float  # the smoothed share of the term's occurrences that had this label
    listed: bool  # given by the user
    seen: int  # how often it occurred in labelled notes


class Match(NamedTuple):
    span: Span
    entry: Entry


class Dictionary:
    """Matches whole tokens, whatever their case, width or spacing. The longest term wins.

    A short term in capitals matches only capitals, so that `ALL` does not mark "all".

    `terms` maps the user's terms to labels. From `examples` it learns each mention that is
    marked in at least half of the places where it occurs.
    """

    def __init__(
        self, terms: Mapping[str, str] | None = None, examples: Iterable[Example] = ()
    ) -> None:
        self._set(_learn(terms or {}, [example for example in examples if example.weight > 0]))

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def labels(self) -> list[str]:
        return sorted({entry.label for entry in self._entries.values()})

    def tag(self, texts: Sequence[str]) -> list[Spans]:
        """The terms in each text."""
        return [tuple(match.span for match in self.matches(text)) for text in texts]

    def matches(self, text: str) -> list[Match]:
        found = {
            Span(start, end, self._entries[key].label): self._entries[key]
            for start, end, key in _occurrences(self._automaton, text)
        }
        return [Match(span, found[span]) for span in without_overlaps(found)]

    def with_terms(self, terms: Mapping[str, str]) -> "Dictionary":
        """A copy that also lists these. A term that it lists already keeps what it has learned."""
        known = {key: entry for key, entry in self._entries.items() if entry.listed}
        dictionary = Dictionary()
        dictionary._set(self._entries | _learn(terms, ()) | known)
        return dictionary

    def save(self, folder: Path) -> None:
        """Write `dictionary.json`, which may share a folder with a tagger."""
        entries = [[key.strip(_GAP).split(_GAP), *entry] for key, entry in self._entries.items()]
        write_versioned(Path(folder) / FILE_NAME, FORMAT, {"entries": entries})

    @classmethod
    def load(cls, folder: Path) -> "Dictionary":
        path = Path(folder) / FILE_NAME
        content = read_versioned(path, FORMAT, "dictionary")
        dictionary = cls()
        try:
            dictionary._set(
                {_plain(_joined(words)): Entry(*entry) for words, *entry in content["entries"]}
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: damaged, or not the file of a dictionary") from error
        return dictionary

    def _set(self, entries: dict[str, Entry]) -> None:
        self._entries, self._automaton = entries, _automaton_of(entries)
        self.has_listed_terms = any(entry.listed for entry in entries.values())


def _learn(terms: Mapping[str, str], examples: Sequence[Example]) -> dict[str, Entry]:
    listed = {_key(term): label for term, label in terms.items()}
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for start, end, label in example.spans:
            votes[_key(example.text[start:end])][label] += 1
    labels = {key: count.most_common(1)[0][0] for key, count in votes.items()} | listed
    labels.pop(_joined([]), None)
    seen, marked, total = _tally(labels, examples)
    entries = {}
    for key, label in labels.items():
        if key in listed:
            confidence = (marked[key] + _LISTED_CONFIDENCE) / (total[key] + 1)
            entries[key] = Entry(label, confidence, listed=True, seen=seen[key])
        elif 0 < total[key] <= 2 * marked[key]:
            confidence = (marked[key] + 0.5) / (total[key] + 1)
            entries[key] = Entry(label, confidence, listed=False, seen=seen[key])
    return entries


def _tally(
    labels: Mapping[str, str], examples: Sequence[Example]
) -> tuple[Counter[str], defaultdict[str, float], defaultdict[str, float]]:
    """How often each term occurs, and the weight of its marked and of all its occurrences."""
    automaton = _automaton_of(labels)
    seen = Counter[str]()
    marked, total = defaultdict[str, float](float), defaultdict[str, float](float)
    for example in examples:
        found = {
            Span(start, end, labels[key]): key
            for start, end, key in _occurrences(automaton, example.text)
        }
        answer = {trimmed(span, example.text) for span in example.spans}
        # Part of a longer term is never shown, so it counts neither for nor against.
        for span in without_overlaps(found):
            if span in answer or example.labels is None or span.label in example.labels:
                seen[found[span]] += 1
                total[found[span]] += example.weight
                marked[found[span]] += example.weight * (span in answer)
    return seen, marked, total


def folded_words(text: str, offsets: Sequence[Sequence[int]]) -> list[str]:
    """The tokens without their case or width."""
    words = (text[start:end] for start, end in offsets)
    return ["\n" if word.isspace() else _plain(word).casefold() for word in words]


def _plain(word: str) -> str:
    return word if word.isascii() else unicodedata.normalize("NFKC", word).translate(APOSTROPHES)


def _joined(words: Iterable[str]) -> str:
    return f"{_GAP}{_GAP.join(words)}{_GAP}"


def term_words(term: str) -> list[str]:
    term = term.strip()
    words = folded_words(term, tokenize(term).tolist())
    is_acronym = term.isupper() and sum(map(str.isalpha, term)) <= _LONGEST_ACRONYM
    is_alphabetic = all(letter.isupper() for letter in term if letter.isalpha())
    return [word.upper() for word in words] if is_acronym and is_alphabetic else words


def _key(term: str) -> str:
    return _joined(term_words(term))


def _automaton_of(keys: Iterable[str]) -> ahocorasick.Automaton:
    automaton = ahocorasick.Automaton()
    for key in keys:
        automaton.add_word(key, key)
    automaton.make_automaton()
    return automaton


def _occurrences(automaton: ahocorasick.Automaton, text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and key of every term in the text, overlapping or not. Some come twice."""
    if not len(automaton):
        return
    offsets = tokenize(text).tolist()
    folded = folded_words(text, offsets)
    capitals = [
        word.upper() if text[start:end].isupper() else word
        for word, (start, end) in zip(folded, offsets, strict=True)
    ]
    for words in [folded] + [capitals] * (capitals != folded):
        gaps = accumulate((len(word) + 1 for word in words), initial=0)
        token_after = {gap: token for token, gap in enumerate(gaps)}
        for last, key in automaton.iter(_joined(words)):
            first, stop = token_after[last - len(key) + 1], token_after[last]
            yield offsets[first][0], offsets[stop - 1][1], key
